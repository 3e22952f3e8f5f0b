//! The recorded runs of a scene's two stages, and where their values differ.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::app::side::StageRef;
use crate::diff::Diff;
use crate::mir::InstrIdx;
use crate::model::Model;
use crate::simulate::{Given, Product, Recording, StepIdx, Task};
use crate::view::Pane;

/// A step in one pane looks back this far for one that the other pane has too.
const MOST_STEPS_BACK: usize = 1_000;

/// What to run. An equal request needs no new runs.
#[derive(Clone, PartialEq)]
pub struct RunsRequest {
    pub left: Option<StageRef>,
    pub right: StageRef,
    pub inputs: Inputs,
    /// The frame's layout comes from a late pass, so a run is made again once all passes are there.
    pub is_complete: bool,
}

#[derive(Clone, PartialEq)]
pub struct Inputs {
    pub given: Arc<Given>,
    /// The pass whose difference they show, unless they are the user's or merely seeded.
    pub witness_of: Option<String>,
    pub thread: Option<usize>,
}

/// One execution of one instruction, in one of the two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunStep {
    pub pane: Pane,
    pub step: StepIdx,
}

struct SideRun {
    recording: Recording,
    /// The instruction of the other run whose rounds go with this one's.
    partners: FxHashMap<InstrIdx, InstrIdx>,
}

pub struct Runs {
    left: Option<SideRun>,
    right: Option<SideRun>,
    /// For an instruction of the right run, its first step whose value is not that of the left run.
    differences: FxHashMap<InstrIdx, StepIdx>,
    pub inputs: Inputs,
}

impl Runs {
    pub fn record(model: &Model, request: RunsRequest, diff: Option<&Diff>) -> Self {
        let RunsRequest { left, right, inputs, .. } = request;
        let stages: Vec<_> = [&right].into_iter().chain(&left).map(|side| (&*side.timeline, side.at)).collect();
        let recordings = Task { model, timeline: &right.timeline, given: &inputs.given }.record(&stages);
        let mut sides = recordings
            .into_iter()
            .map(|own| own.map(|recording| SideRun { recording, partners: FxHashMap::default() }));
        let right = sides.next().flatten();
        let left = sides.next().flatten();
        let mut runs = Self { left, right, differences: FxHashMap::default(), inputs };
        if let Some(diff) = diff {
            runs.pair_instructions(diff);
            runs.find_differences();
        }
        runs
    }

    fn pair_instructions(&mut self, diff: &Diff) {
        let (Some(left), Some(right)) = (&mut self.left, &mut self.right) else { return };
        let (before, after) = (left.recording.function(), right.recording.function());
        for new in after.instr_indices() {
            let Some(old) = diff.old_of(after.line_of(new)).and_then(|line| before.instr_on_line(line)) else {
                continue;
            };
            // An instruction that was moved out of a loop has no round that goes with each of its old ones.
            let stays_in_block = before.block_number_of(old) == after.block_number_of(new);
            if stays_in_block || left.recording.rounds(old).len() == right.recording.rounds(new).len() {
                left.partners.insert(old, new);
                right.partners.insert(new, old);
            }
        }
    }

    fn find_differences(&mut self) {
        let Some(right) = &self.right else { return };
        let mut differences = FxHashMap::default();
        for &at in right.partners.keys() {
            let mut steps = right.recording.rounds(at).iter().copied();
            if let Some(step) = steps.find(|&step| self.differing_threads(RunStep { pane: Pane::Right, step }) != 0) {
                differences.insert(at, step);
            }
        }
        self.differences = differences;
    }

    fn side(&self, pane: Pane) -> Option<&SideRun> {
        match pane {
            Pane::Left => self.left.as_ref(),
            Pane::Right => self.right.as_ref(),
        }
    }

    /// `None` for a pane without MIR of a target that is modelled.
    pub fn recording(&self, pane: Pane) -> Option<&Recording> {
        Some(&self.side(pane)?.recording)
    }

    pub fn partner(&self, pane: Pane, at: InstrIdx) -> Option<InstrIdx> {
        self.side(pane)?.partners.get(&at).copied()
    }

    /// The same round of the same instruction in the other run.
    pub fn counterpart(&self, RunStep { pane, step }: RunStep) -> Option<RunStep> {
        let own = self.recording(pane)?;
        let rounds = self.recording(pane.other())?.rounds(self.partner(pane, own.instr_of(step))?);
        Some(RunStep { pane: pane.other(), step: *rounds.get(own.round_of(step))? })
    }

    /// Where the other run is when this one is at `now`.
    pub fn meanwhile(&self, now: RunStep) -> Option<RunStep> {
        let earlier = (0..=now.step.index()).rev().take(MOST_STEPS_BACK);
        earlier.map(StepIdx::new).find_map(|step| self.counterpart(RunStep { step, ..now }))
    }

    /// The threads in which a step gives another value than its counterpart.
    pub fn differing_threads(&self, own: RunStep) -> u64 {
        let product = |at: RunStep| Some(self.recording(at.pane)?.product(at.step));
        match (product(own), self.counterpart(own).and_then(product)) {
            (Some(Product::Value(value)), Some(Product::Value(other))) => value.threads_differing_from(&other),
            _ => 0,
        }
    }

    /// The first step of the right run at which this instruction's value differs, in any thread.
    pub fn first_difference(&self, pane: Pane, at: InstrIdx) -> Option<RunStep> {
        let in_right = if pane == Pane::Right { at } else { self.partner(pane, at)? };
        Some(RunStep { pane: Pane::Right, step: *self.differences.get(&in_right)? })
    }
}
