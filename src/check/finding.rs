//! One fault, across all the stages that show it.

use super::fault::Nature;
use super::table::Family;
use super::{Fault, Rule};
use crate::model::Location;
use crate::simulate::Witness;
use crate::trace::{DiagnosticKind, StageIdx, Timeline};

/// The fault as it stands in one changed stage.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub stage: StageIdx,
    pub fault: Fault,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// Where it first appears.
    pub stage: StageIdx,
    pub fault: Fault,
    /// The first included.
    pub sightings: Vec<Sighting>,
    /// The stage from which it no longer shows.
    pub gone_at: Option<StageIdx>,
    /// The line of the user's file that holds its instruction.
    pub file_line: Option<usize>,
    /// Where its instruction comes from, in code with debug information.
    pub location: Location,
    /// llc's own lines.
    pub detail: Vec<String>,
    /// An input on which the fault changes what the function does.
    pub witness: Option<Witness>,
}

impl Finding {
    pub(super) fn new(rule: Rule, stage: StageIdx, fault: Fault) -> Self {
        let sightings = vec![Sighting { stage, fault: fault.clone() }];
        Self {
            rule,
            stage,
            fault,
            sightings,
            gone_at: None,
            file_line: None,
            location: Location::default(),
            detail: Vec::new(),
            witness: None,
        }
    }

    pub(super) fn last_seen(&self) -> StageIdx {
        self.sightings.last().map_or(self.stage, |sighting| sighting.stage)
    }

    /// Whether `detail` shows the line of the file, as llc's own errors do.
    pub fn quotes_its_line(&self) -> bool {
        self.rule == Rule::for_diagnostic(DiagnosticKind::Error)
    }

    /// Where it comes from and what becomes of it, in a sentence.
    pub fn course(&self, timeline: &Timeline) -> String {
        let label = |stage: StageIdx| timeline.stages[stage].label();
        let is_in_input = self.stage == StageIdx::FIRST;
        if self.rule.is_llcs() && is_in_input {
            return "Reported by llc for the input.".into();
        }
        if self.rule.is_llcs() {
            return format!("Reported by llc at {}.", label(self.stage));
        }
        let start = if is_in_input { "Already in the input".into() } else { format!("New in {}", label(self.stage)) };
        match self.gone_at {
            Some(gone) if self.rule.family() != Family::Transition && self.fault.nature != Nature::OfStep => {
                format!("{start}; no longer seen after {}.", label(gone))
            }
            None if self.last_seen() > self.stage && timeline.complete => format!("{start}; no later pass removes it."),
            _ => format!("{start}."),
        }
    }
}
