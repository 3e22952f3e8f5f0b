//! Seeded property tests: no cut or mutated input makes mirdbg panic, hang or take much memory.
//!
//! `MIRDBG_TEST_SEEDS=0..20000` runs those seeds in place of the usual ones. The text comes from the real llc, so a seed
//! gives the same case only with the same version. What a seed has found is kept in `regressions`.

mod bounds;
mod corpus;
mod exercise;
mod mutation;
mod regressions;

use std::ops::Range;

use bounds::within_bounds;
use corpus::{CORPORA, Corpus};
use exercise::{Case, Reach, exercise};
use fastrand::Rng;
use mutation::{mutated, mutated_line, pick, saved};

/// A broken build would fail on every seed.
const MOST_FAILURES: usize = 200;

fn seeds(usual_count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("MIRDBG_TEST_SEEDS") else { return 0..usual_count };
    let (start, end) = range.split_once("..").expect("MIRDBG_TEST_SEEDS is a range, such as 0..20000");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Runs the case of each seed, with the targets in turn, and gives how far each got.
fn survive(name: &str, usual_count: u64, make_case: impl Fn(&Corpus, &mut Rng) -> Case) -> Vec<Reach> {
    let mut reaches = Vec::new();
    let mut failures = Vec::new();
    for seed in seeds(usual_count) {
        let case = make_case(&CORPORA[seed as usize % CORPORA.len()], &mut Rng::with_seed(seed));
        let own_case = case.clone();
        match within_bounds(&format!("{name}, seed {seed}"), move || exercise(&own_case)) {
            Ok(reach) => reaches.push(reach),
            Err(breach) => {
                println!("==== {name}, seed {seed}: {breach:?}\n{case}\n====");
                failures.push((seed, breach));
            }
        }
        if failures.len() == MOST_FAILURES {
            break;
        }
    }
    assert!(failures.is_empty(), "these seeds failed, and their input is above: {failures:?}");
    reaches
}

/// Mutants that are all refused at the door would prove nothing.
#[track_caller]
fn assert_share(reaches: &[Reach], least_percent: usize, what: &str, holds: impl Fn(&Reach) -> bool) {
    let count = reaches.iter().filter(|reach| holds(reach)).count();
    println!("{count} of {} {what}", reaches.len());
    assert!(count * 100 >= least_percent * reaches.len(), "under {least_percent}% {what}");
}

#[test]
fn mutated_instructions_stay_within_bounds() {
    let reaches = survive("instructions", 2500, |corpus, rng| {
        let excerpt = pick(rng.choice(corpus.excerpts.values()).unwrap(), rng);
        let mut line = excerpt.instruction.clone();
        for _ in 0..rng.usize(1..=3) {
            line = mutated_line(&line, &corpus.vocabulary, rng);
        }
        let log = format!("{}{line}{}", excerpt.above, excerpt.below);
        Case { flags: excerpt.flags.clone(), log: log.into(), ..Case::default() }
    });
    assert_share(&reaches, 50, "parse", |reach| reach.parses);
    assert_share(&reaches, 20, "have an operand decoded", |reach| reach.decodes_an_operand);
    assert_share(&reaches, 50, "run", |reach| reach.runs);
    assert_share(&reaches, 25, "return", |reach| reach.returns);
}

/// A sound stage comes first, so that the diff, the rules on two stages and the comparison of runs have work to do.
#[test]
fn mutated_logs_stay_within_bounds() {
    let reaches = survive("logs", 125, |corpus, rng| {
        let compilation = pick(&corpus.compilations, rng);
        let at = rng.usize(1..compilation.dumps.len());
        let log = compilation.dumps[at - 1].clone() + &mutated(&compilation.dumps[at], &corpus.vocabulary, rng);
        let module = if rng.bool() { compilation.module.clone() } else { String::new() };
        // A log that was saved comes without its flags.
        let flags = if rng.u8(..4) == 0 { String::new() } else { compilation.flags.clone() };
        Case { flags, module, log: saved(&log, rng), ..Case::default() }
    });
    assert_share(&reaches, 50, "parse", |reach| reach.parses);
    assert_share(&reaches, 50, "run", |reach| reach.runs);
    assert_share(&reaches, 25, "return", |reach| reach.returns);
}

#[test]
fn mutated_documents_stay_within_bounds() {
    let reaches = survive("documents", 300, |corpus, rng| {
        // The project's own files are all for the first target, which therefore gets more turns.
        let corpus = if rng.bool() { &CORPORA[0] } else { corpus };
        let (flags, document) = pick(&corpus.documents, rng);
        let document = saved(&mutated(document, &corpus.vocabulary, rng), rng);
        Case { flags: flags.clone(), document, ..Case::default() }
    });
    assert_share(&reaches, 50, "parse", |reach| reach.parses);
    assert_share(&reaches, 50, "run", |reach| reach.runs);
    assert_share(&reaches, 25, "return", |reach| reach.returns);
}

#[test]
fn mutated_assembly_and_debug_information_stay_within_bounds() {
    let reaches = survive("assembly", 125, |corpus, rng| {
        // The last has the debug information.
        let compilation =
            if rng.bool() { corpus.compilations.last().unwrap() } else { pick(&corpus.compilations, rng) };
        let [module, assembly] = [&compilation.module, &compilation.assembly].map(|text| {
            let twice_mutated = mutated(&mutated(text, &corpus.vocabulary, rng), &corpus.vocabulary, rng);
            decode_or_nothing(&saved(&twice_mutated, rng))
        });
        let log = compilation.dumps.last().unwrap().clone().into();
        // The code is sound here. All that a run takes from the mutated module is the parameters of a kernel.
        let skips_simulation = !module.contains("_kernel ");
        Case { flags: compilation.flags.clone(), module, log, assembly, skips_simulation, ..Case::default() }
    });
    assert_share(&reaches, 50, "have assembly", |reach| reach.has_assembly);
    assert_share(&reaches, 25, "have source lines", |reach| reach.has_source_lines);
}

fn decode_or_nothing(bytes: &[u8]) -> String {
    crate::text::decode(bytes).unwrap_or_default()
}
