//! The pass that answers for each line of a stage.

use index_vec::{IndexVec, index_vec};

use super::Transition;
use crate::diff::Change;
use crate::mir::{Function, LineIdx};
use crate::model::Model;
use crate::trace::{Form, StageIdx, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The pass that last made, changed or moved it. After allocation, that is the same for nearly all.
    LastChange,
    /// The pass that added it or gave it its operation, whatever later happened to its operands and its place.
    Maker,
}

impl Model {
    pub fn blame(&self, timeline: &Timeline, last_stage: StageIdx, kind: Blame) -> IndexVec<LineIdx, StageIdx> {
        let mut blame = index_vec![StageIdx::FIRST; timeline.stages[StageIdx::FIRST].body.lines.len()];
        for stage in timeline.changed_stages().take_while(|&stage| stage <= last_stage) {
            let Some(transition) = self.transition(timeline, stage) else { continue };
            let old_function = self.function(transition.old);
            let new_function = self.function(transition.new);
            let functions = old_function.as_deref().zip(new_function.as_deref());
            let mut new_blame = IndexVec::with_capacity(transition.new.body.lines.len());
            for line in transition.new.body.lines.indices() {
                let inherits_from = match kind {
                    Blame::LastChange => untouched_line(&transition, line),
                    Blame::Maker => line_with_same_operation(&transition, functions, line),
                };
                new_blame.push(inherits_from.map_or(stage, |old_line| blame[old_line]));
            }
            blame = new_blame;
        }
        blame
    }
}

fn untouched_line(transition: &Transition, line: LineIdx) -> Option<LineIdx> {
    let diff = &transition.diff;
    let is_untouched =
        matches!(diff.change(line), Change::Kept | Change::Renumbered | Change::Translated) && !diff.is_moved(line);
    if is_untouched { diff.source_of(line) } else { None }
}

fn line_with_same_operation(
    transition: &Transition,
    functions: Option<(&Function, &Function)>,
    line: LineIdx,
) -> Option<LineIdx> {
    let is_instruction_selection = transition.old.form == Form::Ir && !transition.keeps_form();
    if is_instruction_selection {
        return None;
    }
    let old_line = transition.diff.source_of(line)?;
    if transition.diff.change(line) == Change::Changed
        && let Some((old, new)) = functions
        && let (Some(before), Some(after)) = (old.instr_on_line(old_line), new.instr_on_line(line))
        && old.instr(before).opcode.stem != new.instr(after).opcode.stem
    {
        return None;
    }
    Some(old_line)
}
