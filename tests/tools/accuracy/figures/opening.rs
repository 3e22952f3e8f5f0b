//! Whether each `.mir` test opens with no flags, and ends on the code that llc writes for its first RUN line.

use super::Stage;
use crate::corpus::{Corpus, Test};
use crate::dumps::Instruction;
use crate::harness::Ran;
use crate::limited::{self, LLC_SECONDS};
use crate::measures::Score;
use crate::report::{Report, percent};
use crate::sample::Omission;

pub fn measure(corpus: &Corpus, report: &mut Report) {
    let title = "Files that open";
    let [opened, compared] = report.measure(title, &corpus.tests("", ".mir"), score_test);
    report.row(title, &opened, "`.mir` tests", percent);
    report.row("Files that end on llc's opcodes", &compared, "of those, for which llc writes MIR", percent);
}

fn score_test(test: &Test) -> Result<[Score; 2], Omission> {
    let mut opened = Score::default();
    let mut compared = Score::default();
    // Many tests are meant to fail. For those it is enough that mirdbg says so, and neither crashes nor hangs.
    let reference = test.llc_flags().and_then(|flags| limited::llc(&test.path, &flags, &[])).ok();
    let llc_seconds = if reference.is_some() { limited::MIRDBG_SECONDS } else { LLC_SECONDS };
    let shown = match limited::try_mirdbg(&["show", &test.path], &[], llc_seconds) {
        Ok(shown) => shown,
        Err(problem) => {
            opened.record(false, || problem);
            return Ok([opened, compared]);
        }
    };
    let stages = Stage::all_in(&shown);
    let problem = if reference.is_some() { problem_with_valid_file(&shown, &stages) } else { None };
    opened.record(problem.is_none(), || problem.unwrap());

    let written = reference.map(|reference| opcodes_by_function(&reference.out)).unwrap_or_default();
    if !written.is_empty() {
        let differing = written.iter().find(|(function, opcodes)| last_opcodes(&stages, function) != *opcodes);
        compared.record(differing.is_none(), || format!("{} does not end as llc writes it", differing.unwrap().0));
    }
    Ok([opened, compared])
}

fn problem_with_valid_file(shown: &Ran, stages: &[Stage]) -> Option<String> {
    if shown.status != 0 {
        return Some(format!("llc succeeds, but mirdbg ends with status {}: {}", shown.status, shown.err));
    }
    let unknown = stages.iter().flat_map(Stage::instructions).find(|instruction| instruction.opcode.is_none())?;
    Some(format!("not understood: {}", unknown.text))
}

fn last_opcodes(stages: &[Stage], function: &str) -> Vec<String> {
    let Some(last) = stages.iter().rfind(|stage| stage.function == function) else { return Vec::new() };
    last.instructions().iter().map(|instruction| instruction.opcode.clone().unwrap_or_default()).collect()
}

/// The functions of a `.mir` text that have instructions. Assembly gives none.
fn opcodes_by_function(mir: &str) -> Vec<(String, Vec<String>)> {
    let mut functions = Vec::new();
    for document in mir.split("\nname:").skip(1) {
        let Some((head, body)) = document.split_once("\nbody:") else { continue };
        let name = head.lines().next().unwrap().trim().trim_matches(['\'', '"']);
        // A block's label is indented by two spaces, and its instructions by more.
        let lines = body.lines().filter(|line| line.starts_with("    "));
        let opcodes: Vec<String> = lines.filter_map(Instruction::parse).map(|own| own.opcode().to_owned()).collect();
        if !opcodes.is_empty() {
            functions.push((name.to_owned(), opcodes));
        }
    }
    functions
}
