//! A line that can be found again after a reload.

use std::sync::Arc;

use super::{Model, Place, Trail};
use crate::diff::Numbering;
use crate::target::RegPart;
use crate::trace::{Form, Stage, StageIdx, Timeline};

/// A line in some run, perhaps an earlier one.
#[derive(Clone)]
pub struct Anchor {
    pub timeline: Arc<Timeline>,
    pub place: Place,
}

impl Anchor {
    pub fn stage(&self) -> &Stage {
        &self.timeline.stages[self.place.stage]
    }

    pub fn is_in_ir(&self) -> bool {
        self.stage().form == Form::Ir
    }

    /// The same line in another run or a later snapshot of the function. If that lacks the pass, it is looked for at
    /// `fallback_stage`.
    pub fn within(&self, model: &Model, timeline: &Timeline, fallback_stage: StageIdx) -> Place {
        let old = self.stage();
        let stage = timeline.find_stage(&old.label()).unwrap_or(fallback_stage);
        let new = &timeline.stages[stage];
        if new.body.key == old.body.key {
            return Place { stage, line: self.place.line };
        }
        let diff = model.diff(old, new, Numbering::Separate);
        Place { stage, line: model.carry(old, new, &diff, self.place.line) }
    }

    /// Where the value that `part` holds on this line is in each stage of `timeline`, which may be of a later run.
    pub fn trail_in(&self, model: &Model, timeline: &Timeline, part: RegPart) -> Trail {
        let place = self.within(model, timeline, StageIdx::FIRST);
        let new = &timeline.stages[place.stage];
        let renamed = model.renamed_part(self.stage(), self.place.line, new, place.line, part);
        model.trail(timeline, place, renamed)
    }
}
