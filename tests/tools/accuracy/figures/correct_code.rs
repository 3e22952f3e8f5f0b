//! What mirdbg says of code that LLVM is believed to compile correctly: its `.ll` tests, and generated code for AMDGPU.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde::Deserialize;

use super::{alarms, describe_finding};
use crate::corpus::{Corpus, Test};
use crate::harness::Folder;
use crate::limited;
use crate::measures::Score;
use crate::report::{Report, cell, grouped, miss_count, percent};
use crate::sample::Omission;
use crate::support::kernel;
use crate::targets::Target;

/// Each gives a program and a kernel.
const SEEDS: u64 = 15;

/// The names of the inputs that llc's verifier has accepted. Both figures need to know.
static VERIFIED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn measure_findings(corpus: &Corpus, report: &mut Report) {
    let folder = Folder::new();
    for target in Target::ALL {
        let title = format!("Findings, {}", target.name());
        let [errors, warnings] = report.measure(&title, &inputs(corpus, target, &folder), score_findings);
        report.target_cell("Functions believed correct", target, grouped(errors.total));
        report.target_cell("Those in which `check` reports an error", target, cell(&errors, miss_count));
        report.target_cell("Those in which it reports a warning", target, cell(&warnings, miss_count));
    }
}

pub fn measure_judged(corpus: &Corpus, report: &mut Report) {
    let folder = Folder::new();
    for target in Target::ALL {
        let title = format!("Judged stages, {}", target.name());
        let [judged] = report.measure(&title, &inputs(corpus, target, &folder), score_judged);
        report.target_cell("Their changed stages that have anything to observe", target, grouped(judged.total));
        report.target_cell("Share of their stages that are judged `same` or `differs`", target, cell(&judged, percent));
    }
}

/// Generated code is written to `folder`, as tests with a RUN line.
fn inputs(corpus: &Corpus, target: Target, folder: &Folder) -> Vec<Test> {
    let mut tests = corpus.tests(target.folder(), ".ll");
    if target != Target::Amdgpu {
        return tests;
    }
    for program in target.programs(SEEDS).unwrap() {
        for (kind, code) in [("program", program.text()), ("kernel", kernel::module(program.seed, 2, 12))] {
            let text = format!("; RUN: llc {} %s\n{code}", program.setup.llc_flags());
            let path = folder.write(&format!("{kind}{}.ll", program.seed), text);
            tests.push(Test { name: format!("{kind} of {program}"), path });
        }
    }
    tests
}

/// Code that llc's own verifier refuses is not believed correct.
fn verify(test: &Test) -> Result<(), Omission> {
    if VERIFIED.lock().unwrap().contains(&test.name) {
        return Ok(());
    }
    let mut flags = test.llc_flags()?;
    // Some tests turn the verifier off.
    flags.retain(|flag| !flag.contains("-verify-machineinstrs"));
    limited::llc(&test.path, &flags, &["-verify-machineinstrs"])?;
    VERIFIED.lock().unwrap().insert(test.name.clone());
    Ok(())
}

fn score_findings(test: &Test) -> Result<[Score; 2], Omission> {
    verify(test)?;
    let function_count = test.text().lines().filter(|line| line.trim_start().starts_with("define ")).count();
    // The verifier has just had its say.
    let findings = alarms(&limited::mirdbg(&["check", "--no-rule", "llc-verifier", &test.path], &[])?);
    Ok(["error", "warning"].map(|severity| {
        let mut functions = BTreeSet::new();
        let mut misses = Vec::new();
        for finding in &findings {
            let counts = finding["source"] == "mirdbg" && finding["severity"] == severity;
            if counts && functions.insert(finding["function"].as_str()) {
                misses.push(describe_finding(finding));
            }
        }
        Score { total: function_count, misses }
    }))
}

/// A record of `simulate --json` without the stores, which are most of its size.
#[derive(Deserialize)]
struct SimulatedStage {
    function: String,
    pass: String,
    verdict: Option<String>,
    reason: Option<String>,
}

fn score_judged(test: &Test) -> Result<[Score; 1], Omission> {
    verify(test)?;
    let mut score = Score::default();
    for line in limited::mirdbg(&["simulate", &test.path], &[])?.out.lines() {
        let stage: SimulatedStage = serde_json::from_str(line).unwrap();
        match stage.verdict.as_deref() {
            None | Some("vacuous") => {}
            Some(verdict) => score.record(matches!(verdict, "same" | "differs"), || {
                format!("{} after {}: {}", stage.function, stage.pass, stage.reason.unwrap_or_default())
            }),
        }
    }
    Ok([score])
}
