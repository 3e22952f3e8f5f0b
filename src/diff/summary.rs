//! The size of a change, as in `+2 -1 ~5`.

use std::fmt;
use std::ops::AddAssign;

use super::{Change, Diff, ReadStage};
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

impl AddAssign for Summary {
    fn add_assign(&mut self, more: Self) {
        self.added += more.added;
        self.removed += more.removed;
        self.changed += more.changed;
        self.moved += more.moved;
        self.flags += more.flags;
        self.renumbered += more.renumbered;
        self.other += more.other;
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
        let old = ReadStage { body: &old.body, function: Some(old), hidden: &[] };
        let new = ReadStage { body: &new.body, function: Some(new), hidden: &[] };
        self.summary_of_stages(&counted_lines(old), &counted_lines(new))
    }

    pub(super) fn summary_of_stages(&self, old: &CountedLines, new: &CountedLines) -> Summary {
        let mut summary = self.summary_of(old.code.iter().copied(), new.code.iter().copied());
        summary.other = self.summary_of(old.other.iter().copied(), new.other.iter().copied()).total_without_other();
        summary
    }
}

/// The lines of a stage that are not hidden.
#[derive(Default)]
pub(super) struct CountedLines {
    /// In MIR the instructions, and otherwise all lines.
    code: Vec<LineIdx>,
    other: Vec<LineIdx>,
}

pub(super) fn counted_lines(stage: ReadStage) -> CountedLines {
    let mut counted = CountedLines::default();
    let mut instr_lines = stage.function.into_iter().flat_map(instruction_lines).peekable();
    for line in stage.body.lines.indices() {
        let is_code = stage.function.is_none() || instr_lines.next_if_eq(&line).is_some();
        if stage.hides(line) {
            continue;
        }
        if is_code {
            counted.code.push(line);
        } else {
            counted.other.push(line);
        }
    }
    counted
}

fn instruction_lines(function: &Function) -> impl Iterator<Item = LineIdx> {
    function.instr_indices().map(|instr| function.line_of(instr))
}
