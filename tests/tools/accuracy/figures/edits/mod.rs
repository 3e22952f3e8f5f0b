//! Makes a real pass miscompile, by one edit to one line of its dump, and asks whether `check` names that pass.
//!
//! Each case is a log of two stages: the dump before the pass, and the edited one.

mod kinds;

use fastrand::Rng;
use serde_json::Value;

use super::{NOT_SIMULATED, alarms, describe_finding, split_flags};
use crate::corpus::Corpus;
use crate::dumps::{Dump, dumps};
use crate::harness::Folder;
use crate::limited;
use crate::measures::Score;
use crate::report::{Report, cell, miss_count, right_of_total};
use crate::sample::Omission;
use crate::targets::{SeededProgram, Target};
use kinds::Edit;

const NAMED: &str = "One-line edits to real dumps that are named";
const PLACED: &str = "Of those, findings that stand on the edited line";
const ALARMS: &str = "Dumps that get a finding before the edit";
const AMDGPU_SEEDS: u64 = 30;
const CPU_SEEDS: u64 = 24;
const PASSES_PER_SEED: usize = 5;

pub fn measure(_: &Corpus, report: &mut Report) {
    for target in Target::ALL {
        let seed_count = if target == Target::Amdgpu { AMDGPU_SEEDS } else { CPU_SEEDS };
        let Some(programs) = target.programs(seed_count) else {
            for measure in [NAMED, PLACED, ALARMS] {
                report.target_cell(measure, target, NOT_SIMULATED.into());
            }
            continue;
        };
        let [named, placed, silent] =
            report.measure(&format!("One-line edits, {}", target.name()), &programs, score_program);
        report.target_cell(NAMED, target, cell(&named, right_of_total));
        report.target_cell(PLACED, target, cell(&placed, right_of_total));
        report.target_cell(ALARMS, target, cell(&silent, miss_count));
    }
}

fn score_program(program: &SeededProgram) -> Result<[Score; 3], Omission> {
    let flags = split_flags(&program.setup.llc_flags());
    let folder = Folder::new();
    let log = limited::llc(&folder.write("a.ll", program.text()), &flags, &["-print-changed=quiet"])?.err;
    // An edit would leave these flags stale, which would give it away without any reasoning about values.
    let dumps = dumps(&log.replace("killed ", "").replace("dead ", ""));

    let mut rng = Rng::with_seed(program.seed);
    let mut pairs: Vec<&[Dump]> = dumps.windows(2).collect();
    rng.shuffle(&mut pairs);
    let mut named = Score::default();
    let mut placed = Score::default();
    let mut silent = Score::default();
    for pair in pairs.into_iter().take(PASSES_PER_SEED) {
        let (before, after) = (&pair[0], &pair[1]);
        let early_findings = findings_of_pass(before, after, &flags)?;
        silent
            .record(early_findings.is_empty(), || format!("before the edit, {}", describe_finding(&early_findings[0])));
        // A finding that is there anyway would say nothing about the edit.
        if !early_findings.is_empty() {
            continue;
        }
        let edit = pick_edit(after, &mut rng);
        let mut edited = after.clone();
        edited.lines[edit.line].clone_from(&edit.text);
        let findings = findings_of_pass(before, &edited, &flags)?;
        let (old, new) = (after.lines[edit.line].trim(), edit.text.trim());
        let described = format!("{} after {}: `{old}` to `{new}`", edit.kind, after.pass());
        named.record(!findings.is_empty(), || described.clone());
        // A dropped instruction leaves no line to stand on.
        if let Some(first) = findings.first()
            && !new.is_empty()
        {
            let is_on_line = findings.iter().any(|finding| finding["text"] == new);
            placed.record(is_on_line, || format!("{described}, but {} stands on {}", first["rule"], first["text"]));
        }
    }
    Ok([named, placed, silent])
}

/// Picks the kind first, since nearly every line could get another register.
fn pick_edit(dump: &Dump, rng: &mut Rng) -> Edit {
    let mut edits = kinds::possible_edits(&dump.lines);
    let mut kinds: Vec<&str> = edits.iter().map(|edit| edit.kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let Some(kind) = rng.choice(kinds) else { panic!("no edit fits the dump of {}", dump.pass()) };
    edits.retain(|edit| edit.kind == kind);
    rng.choice(edits).unwrap()
}

fn findings_of_pass(before: &Dump, after: &Dump, flags: &[String]) -> Result<Vec<Value>, Omission> {
    let folder = Folder::new();
    let log = folder.write("a.log", before.text() + &after.text());
    let mut findings = alarms(&limited::mirdbg(&["check", &log], flags)?);
    findings.retain(|finding| finding["stage"] == 1);
    Ok(findings)
}
