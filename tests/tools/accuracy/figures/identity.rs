//! Whether an instruction keeps its `id` from pass to pass, against the addresses that `-print-mi-addrs` gives.
//!
//! mirdbg reads the same log without the addresses.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Stage;
use crate::corpus::{Corpus, Test};
use crate::dumps::{Dump, Instruction, dumps};
use crate::harness::{Folder, run};
use crate::limited;
use crate::measures::Score;
use crate::report::{Report, percent};
use crate::sample::Omission;
use crate::support::LLC;

/// An instruction's address and opcode. LLVM reuses freed addresses, and the opcode tells most such cases apart.
type Identity = (String, String);

/// A run of a function's dumps in which the instructions read the same.
struct Step {
    /// The first dump, without its addresses.
    dump: Dump,
    code: Vec<String>,
    /// These two differ if a pass has replaced an instruction with an equal one.
    identities_at_start: Vec<Identity>,
    identities_at_end: Vec<Identity>,
}

pub fn measure(corpus: &Corpus, report: &mut Report) {
    let prints_addresses = run(&LLC.path, &["--help-hidden"], &[], b"").out.contains("-print-mi-addrs");
    let title = "Instruction identity";
    let [score] = report.measure(title, &corpus.tests("AMDGPU/GlobalISel", ".ll"), |test| {
        if prints_addresses { score_test(test) } else { Err(Omission::left_out("this llc has no `-print-mi-addrs`")) }
    });
    report.row(title, &score, "instructions that survive a pass", percent);
}

fn score_test(test: &Test) -> Result<[Score; 1], Omission> {
    let log = limited::llc(&test.path, &test.llc_flags()?, &["-print-changed=quiet", "-print-mi-addrs"])?.err;
    let steps_by_function = steps_by_function(&log);
    if steps_by_function.is_empty() {
        return Err(Omission::left_out("llc prints no MIR for it"));
    }
    let plain_log: String = steps_by_function.values().flatten().map(|step| step.dump.text()).collect();
    let folder = Folder::new();
    let all_stages = Stage::all_in(&limited::mirdbg(&["show", &folder.write("a.log", plain_log)], &[])?);

    let mut score = Score::default();
    for (function, steps) in &steps_by_function {
        let stages: Vec<&Stage> = all_stages.iter().filter(|stage| stage.function == *function).collect();
        let shown_lengths: Vec<usize> = stages.iter().map(|stage| stage.instructions().len()).collect();
        let dumped_lengths: Vec<usize> = steps.iter().map(|step| step.code.len()).collect();
        assert_eq!(shown_lengths, dumped_lengths, "the instructions in each stage of {function}");
        for (steps, stages) in steps.windows(2).zip(stages.windows(2)) {
            score_pass([&steps[0], &steps[1]], [stages[0], stages[1]], &mut score);
        }
    }
    Ok([score])
}

fn steps_by_function(log: &str) -> BTreeMap<String, Vec<Step>> {
    let mut steps_by_function: BTreeMap<String, Vec<Step>> = BTreeMap::new();
    for mut dump in dumps(log) {
        let mut code = Vec::new();
        let mut identities = Vec::new();
        for line in &mut dump.lines {
            let Some((plain, address)) = take_address(line) else { continue };
            identities.push((address, Instruction::parse(&plain).unwrap().opcode().to_owned()));
            code.push(plain.clone());
            *line = plain;
        }
        let steps = steps_by_function.entry(dump.function.clone()).or_default();
        match steps.last_mut() {
            Some(last) if last.code == code => last.identities_at_end = identities,
            _ => {
                steps.push(Step { dump, code, identities_at_start: identities.clone(), identities_at_end: identities })
            }
        }
    }
    steps_by_function
}

/// Parts `S_NOP 0 ; 0x55d0c8` into the instruction and the address. A bundle's `{` follows the address.
fn take_address(line: &str) -> Option<(String, String)> {
    let (instruction, rest) = line.rsplit_once(" ; 0x")?;
    let (address, brace) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    Some((format!("{instruction}{brace}"), address.into()))
}

fn score_pass([step_before, step_after]: [&Step; 2], [stage_before, stage_after]: [&Stage; 2], score: &mut Score) {
    let identities_before = step_before.identities_at_end.iter();
    let ids_before: HashMap<&Identity, u64> =
        identities_before.zip(stage_before.instructions()).map(|(identity, shown)| (identity, shown.id)).collect();
    let after = stage_after.instructions();
    // One id for everything would otherwise be a perfect answer.
    let distinct_ids: BTreeSet<u64> = after.iter().map(|shown| shown.id).collect();
    assert_eq!(distinct_ids.len(), after.len(), "distinct ids in {} after {}", stage_after.function, stage_after.pass);

    for (identity, shown) in step_after.identities_at_start.iter().zip(after) {
        let Some(&id_before) = ids_before.get(identity) else { continue };
        score.record(shown.id == id_before, || {
            format!("{} in {} loses {}", stage_after.pass, stage_after.function, shown.text)
        });
    }
}
