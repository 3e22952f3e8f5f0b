//! Follows a line from stage to stage, forwards and backwards.

use super::{Place, Transition};
use crate::diff::Diff;
use crate::mir::{LineIdx, indices};
use crate::model::Model;
use crate::trace::{Form, Stage, StageIdx, Timeline};

impl Model {
    /// The line of `new` that is, replaced, or stands nearest to a line of `old`.
    pub fn carry(&self, old: &Stage, new: &Stage, diff: &Diff, old_line: LineIdx) -> LineIdx {
        if let Some(new_line) = diff.new_of(old_line) {
            return new_line;
        }
        if let Some(&likeliest) = self.replacements(old, new, diff, old_line).first() {
            return likeliest;
        }
        let last_line = new.body.last_line();
        diff.new_gap(old_line).start.min(last_line)
    }

    /// The reverse of [`Self::carry`].
    fn carry_back(&self, transition: &Transition, new_line: LineIdx) -> LineIdx {
        if let Some(old_line) = self.predecessor(transition, new_line) {
            return old_line;
        }
        let last_line = transition.old.body.last_line();
        transition.diff.old_gap(new_line).start.min(last_line)
    }

    /// The old line that a new one was, or was expanded from.
    fn predecessor(&self, transition: &Transition, new_line: LineIdx) -> Option<LineIdx> {
        transition.diff.source_of(new_line).or_else(|| self.expanded_from(transition, new_line))
    }

    /// The line in `to_stage` that is, replaced, or stands nearest to this one.
    pub fn follow(&self, timeline: &Timeline, from: Place, to_stage: StageIdx) -> LineIdx {
        let mut line = from.line;
        if to_stage >= from.stage {
            for stage in indices(from.stage + 1..to_stage + 1) {
                let Some(transition) = self.transition(timeline, stage) else { continue };
                line = self.carry(transition.old, transition.new, &transition.diff, line);
            }
        } else {
            for stage in indices(to_stage + 1..from.stage + 1).rev() {
                let Some(transition) = self.transition(timeline, stage) else { continue };
                line = self.carry_back(&transition, line);
            }
        }
        line
    }

    /// Where an instruction, or the one that it was expanded from, first stands.
    pub fn birth(&self, timeline: &Timeline, from: Place) -> Place {
        let mut place = Place { stage: timeline.last_change(from.stage), line: from.line };
        while let Some(transition) = self.transition(timeline, place.stage) {
            let is_instruction_selection = transition.old.form == Form::Ir && transition.new.form != Form::Ir;
            if is_instruction_selection {
                break;
            }
            let Some(line) = self.predecessor(&transition, place.line) else { break };
            place = Place { stage: timeline.last_change(transition.stage - 1), line };
        }
        place
    }
}
