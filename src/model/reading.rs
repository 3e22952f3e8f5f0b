//! Diffs and their sizes as the screen shows them, with or without debug instructions.

use std::sync::Arc;

use super::Model;
use crate::diff::{Diff, Numbering, ReadStage, Summary};
use crate::mir::LineIdx;
use crate::target::Op;
use crate::trace::Stage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugLines {
    #[default]
    Hidden,
    Shown,
}

/// The size of one change, for either choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadSummaries {
    without_debug_lines: Summary,
    with_debug_lines: Summary,
}

impl ReadSummaries {
    pub fn get(self, debug_lines: DebugLines) -> Summary {
        match debug_lines {
            DebugLines::Hidden => self.without_debug_lines,
            DebugLines::Shown => self.with_debug_lines,
        }
    }
}

impl Model {
    /// In order.
    pub fn hidden_lines(&self, stage: &Stage, debug_lines: DebugLines) -> Vec<LineIdx> {
        let mut hidden = Vec::new();
        if debug_lines == DebugLines::Shown {
            return hidden;
        }
        if let Some(function) = self.function(stage) {
            for at in function.instr_indices() {
                if function.op(at) == Op::Debug {
                    hidden.push(function.line_of(at));
                }
            }
            return hidden;
        }
        for (index, line) in stage.body.lines.iter_enumerated() {
            if stage.form.is_debug_line(line.text()) {
                hidden.push(index);
            }
        }
        hidden
    }

    /// As [`Self::diff`], but a reordered `liveins:` is no change, and hidden lines play no part.
    pub fn diff_as_read(&self, old: &Stage, new: &Stage, numbering: Numbering, debug_lines: DebugLines) -> Arc<Diff> {
        let diff = self.diff(old, new, numbering);
        let old_function = self.function(old);
        let new_function = self.function(new);
        let old_hidden = self.hidden_lines(old, debug_lines);
        let new_hidden = self.hidden_lines(new, debug_lines);
        let old = ReadStage { body: &old.body, function: old_function.as_deref(), hidden: &old_hidden };
        let new = ReadStage { body: &new.body, function: new_function.as_deref(), hidden: &new_hidden };
        match diff.as_read(old, new) {
            Some(read) => Arc::new(read),
            None => diff,
        }
    }

    pub(super) fn read_summaries(&self, old: &Stage, new: &Stage) -> ReadSummaries {
        let summary = |debug_lines| self.diff_as_read(old, new, Numbering::Shared, debug_lines).summary;
        ReadSummaries { without_debug_lines: summary(DebugLines::Hidden), with_debug_lines: summary(DebugLines::Shown) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::testing::function;
    use crate::target::TargetHint;
    use crate::trace::Form;
    use crate::trace::Pass;

    /// Plain, with debug lines, and without.
    fn summaries(old: &str, new: &str) -> [String; 3] {
        let hint = TargetHint { architecture: Some(crate::mir::testing::amdgpu()), ..TargetHint::default() };
        let [old, new] = [old, new].map(|text| Stage::new(Pass::input(), Form::Mir, function(text).body, hint));
        let model = Model::default();
        let read = model.read_summaries(&old, &new);
        [model.diff(&old, &new, Numbering::Shared).summary, read.with_debug_lines, read.without_debug_lines]
            .map(|summary| summary.to_string())
    }

    #[test]
    fn reordered_live_ins_are_no_change_but_a_new_one_is() {
        let old = "bb.0:\nliveins: $vgpr1, $vgpr0\nA";
        assert_eq!(summaries(old, "bb.0:\nliveins: $vgpr0, $vgpr1\nA"), ["·1", "", ""]);
        assert_eq!(summaries(old, "bb.0:\nliveins: $vgpr0, $vgpr2, $vgpr1\nA"), ["·1", "·1", "·1"]);
    }

    #[test]
    fn an_instruction_that_only_passed_hidden_lines_has_not_moved() {
        let old = "bb.0:\nA\nDBG_VALUE 1\nDBG_VALUE 2\nB\nDBG_VALUE 3";
        assert_eq!(summaries(old, "bb.0:\nDBG_VALUE 1\nDBG_VALUE 2\nA\nB"), ["-1 ↕1", "-1 ↕1", ""]);
    }
}
