//! The exec analysis and the simulator share no code, so each checks the other: a mark must hold in every run.

#[allow(dead_code, reason = "the suite uses the rest of it")]
#[path = "../../tests/support/program/mod.rs"]
mod program;

use std::collections::BTreeMap;

use super::{Reviewer, Work};
use crate::analysis::exec::Kind;
use crate::llc::Args;
use crate::llc::testing::real_llc;
use crate::mir::{Function, InstrIdx};
use crate::plan::{Input, Request};
use crate::simulate::{Given, Recording, StepIdx, Task};
use crate::target::Op;
use program::{Dialect, Features, Program};

fn holds(kind: Kind, exec: u64, recording: &Recording) -> bool {
    let entry = recording.exec_on_entry();
    match kind {
        Kind::Entry => exec == entry,
        Kind::Partial => exec & !entry == 0,
        Kind::None => exec == 0,
        Kind::All => exec.count_ones() as usize == recording.threads,
        Kind::Constant(value) => exec == value,
        Kind::Wqm | Kind::Other | Kind::Unknown => true,
    }
}

/// A mark takes `SI_END_CF` where it stands, and a run takes it at the top of its block, where lowering will put it.
fn is_above_pseudo_restore(function: &Function, at: InstrIdx) -> bool {
    let mut rest = function.instrs_of(function.block_of(at)).filter(|&later| later >= at);
    rest.any(|later| matches!(function.op(later), Op::EndCf | Op::Else))
}

/// Counts the steps under each kind of mark.
fn hold_marks_against_runs(request: Request, counts: &mut BTreeMap<&str, usize>) {
    let reviewer = Reviewer::default();
    let request = Request { llc: Some(real_llc().path), full: true, ..request };
    let loaded = reviewer.load(&request, Work::default());
    for timeline in &loaded.run.functions {
        let stages: Vec<_> = timeline.changed_stages().map(|stage| (&**timeline, stage)).collect();
        // These two give small numbers under a sparse mask.
        for seed in [2, 5] {
            let task = Task { model: &reviewer.model, timeline, given: &Given { seed, ..Given::default() } };
            for (recording, &(_, stage)) in task.record(&stages).iter().zip(&stages) {
                let (Some(recording), Some(analysed)) = (recording, reviewer.model.analysed(&timeline.stages[stage]))
                else {
                    continue;
                };
                for step in (0..recording.step_count()).map(StepIdx::new) {
                    let at = recording.instr_of(step);
                    if is_above_pseudo_restore(&analysed.function, at) {
                        continue;
                    }
                    let kind = analysed.exec().unwrap().before(at).kind;
                    let [exec, _] = recording.exec_around(step).unwrap();
                    let (pass, line) = (timeline.stages[stage].label(), analysed.function.text(at));
                    assert!(holds(kind, exec, recording), "{request:?}, {pass}: {kind:?} but {exec:#x} at {line}");
                    *counts.entry(kind.name()).or_default() += 1;
                }
            }
        }
    }
}

#[test]
fn every_exec_mark_holds_in_every_step_of_a_run() {
    let mut counts = BTreeMap::new();
    let folder = tempfile::tempdir().unwrap();
    let flags = ["-mcpu=gfx900", "-mcpu=gfx1100", "-mcpu=gfx900 -O0", "-mcpu=gfx1030 -global-isel"];
    for (seed, flags) in (0..).zip(flags) {
        let path = folder.path().join(format!("{seed}.ll"));
        std::fs::write(&path, Program { seed, statements: 12, features: Features::ALL }.text(Dialect::AMDGPU)).unwrap();
        let args = Args::parse(flags.split(' ').chain(["-mtriple=amdgcn-amd-amdhsa"]));
        hold_marks_against_runs(Request { args, ..Request::new(Input::path(path)) }, &mut counts);
    }
    for sample in ["samples/sgpr-spill.mir", "samples/divergent-loop.mir", "samples/indirect-insert.ll"] {
        hold_marks_against_runs(Request::new(Input::path(sample)), &mut counts);
    }
    for kind in ["entry", "partial", "all", "constant"] {
        assert!(counts.contains_key(kind), "no step ran under `{kind}`: {counts:?}");
    }
}
