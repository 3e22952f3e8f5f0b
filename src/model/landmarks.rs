//! Where a reader would start: the first pass of interest, and the first function in which two runs differ.

use std::sync::Arc;

use super::{Model, Pairing};
use crate::diff::Strictness;
use crate::trace::{Form, Run, StageIdx, Timeline};

/// The first machine pass that changed the function, else the first pass of any kind that did, else the input.
pub fn first_stage_of_interest(timeline: &Timeline) -> StageIdx {
    let is_machine_pass = |stage: StageIdx| stage > StageIdx::FIRST && timeline.stages[stage].form == Form::Mir;
    if let Some(stage) = timeline.changed_stages().find(|&stage| is_machine_pass(stage)) {
        return stage;
    }
    timeline.changed_stages().nth(1).unwrap_or(StageIdx::FIRST)
}

/// One function in two runs.
pub struct PairedFunction {
    pub own: Arc<Timeline>,
    pub other: Arc<Timeline>,
    pub pairing: Pairing,
}

/// The first of `candidates` that differs in the other run, else the first that the other run has at all.
pub fn first_differing_function(
    model: &Model,
    candidates: Vec<Arc<Timeline>>,
    other_run: &Run,
    strictness: Strictness,
) -> Option<PairedFunction> {
    let mut first = None;
    for own in candidates {
        let Some(other) = other_run.function(&own.name) else { continue };
        let pairing = model.pairing(&own, other, strictness);
        let paired = PairedFunction { own, other: other.clone(), pairing };
        if paired.pairing.parting.is_some() {
            return Some(paired);
        }
        if first.is_none() {
            first = Some(paired);
        }
    }
    first
}
