//! The size of a change, as in `+2 -1 ~5`.

use std::fmt;

use super::{Change, Diff};
use crate::mir::{Function, LineIdx};

/// What a pass did, counted in instructions; `other` counts block headers, live-ins, frame objects and the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Summary {
    pub added: u32,
    pub removed: u32,
    pub changed: u32,
    pub moved: u32,
    pub flags: u32,
    pub renumbered: u32,
    pub other: u32,
}

impl Summary {
    /// Each count that is not 0, with its sign. `other` shows only where no instruction changed.
    pub fn terms(self) -> impl Iterator<Item = (char, u32)> {
        let other = if self.total_without_other() == 0 { self.other } else { 0 };
        let terms = [
            ('+', self.added),
            ('-', self.removed),
            ('~', self.changed),
            ('↕', self.moved),
            ('^', self.flags),
            ('#', self.renumbered),
            ('·', other),
        ];
        terms.into_iter().filter(|&(_, count)| count > 0)
    }

    fn total_without_other(self) -> u32 {
        self.added + self.removed + self.changed + self.moved + self.flags + self.renumbered
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<String> = self.terms().map(|(sign, count)| format!("{sign}{count}")).collect();
        f.pad(&terms.join(" "))
    }
}

impl Diff {
    /// Sums up what happened to some lines of each side. A line counts once, for the weightiest thing done to it.
    pub fn summary_of(
        &self,
        old_lines: impl IntoIterator<Item = LineIdx>,
        new_lines: impl IntoIterator<Item = LineIdx>,
    ) -> Summary {
        let mut summary = Summary::default();
        for old_line in old_lines {
            if self.new_of(old_line).is_none() {
                summary.removed += 1;
            }
        }
        for new_line in new_lines {
            match self.change(new_line) {
                Change::Added => summary.added += 1,
                Change::Changed => summary.changed += 1,
                _ if self.is_moved(new_line) => summary.moved += 1,
                Change::Flags => summary.flags += 1,
                Change::Renumbered => summary.renumbered += 1,
                Change::Kept | Change::Removed | Change::Translated => {}
            }
        }
        summary
    }

    pub(super) fn summary_of_functions(&self, old: &Function, new: &Function) -> Summary {
        let of_all_lines = self.summary_of(old.body.lines.indices(), new.body.lines.indices());
        let mut summary = self.summary_of(instruction_lines(old), instruction_lines(new));
        summary.other = of_all_lines.total_without_other() - summary.total_without_other();
        summary
    }
}

fn instruction_lines(function: &Function) -> impl Iterator<Item = LineIdx> {
    function.instr_indices().map(|instr| function.line_of(instr))
}
