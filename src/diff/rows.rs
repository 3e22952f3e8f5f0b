//! The rows of a side-by-side view. Each line of each side stands in exactly one.

use super::sequence::{Stretch, stretches_between};
use super::{Change, Diff};
use crate::mir::{LineIdx, indices};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub old: Option<LineIdx>,
    pub new: Option<LineIdx>,
    pub change: Change,
    /// The row holds one end of a move; [`Diff::old_of`] or [`Diff::new_of`] gives the other.
    pub moved: bool,
}

impl Row {
    /// A line that is compared with nothing.
    pub fn alone(line: LineIdx) -> Self {
        Self { old: None, new: Some(line), change: Change::Kept, moved: false }
    }

    pub fn is_change(&self) -> bool {
        self.moved || !matches!(self.change, Change::Kept | Change::Translated)
    }
}

impl Diff {
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::with_capacity(self.fates.len());
        let unmoved = self.pairs.iter().filter(|&(_, new_line)| !self.is_moved(new_line));
        for stretch in stretches_between(unmoved, self.pairs.old_end(), self.new_end()) {
            let old_line = stretch.old.end;
            let new_line = stretch.new.end;
            if self.translated.is_some() {
                self.push_side_by_side(&mut rows, stretch);
            } else {
                self.push_old_then_new(&mut rows, stretch);
            }
            // Every stretch but the last ends at a pair.
            if new_line < self.new_end() {
                rows.push(Row {
                    old: Some(old_line),
                    new: Some(new_line),
                    change: self.change(new_line),
                    moved: false,
                });
            }
        }
        rows
    }

    fn push_old_then_new(&self, rows: &mut Vec<Row>, stretch: Stretch<LineIdx>) {
        for old_line in indices(stretch.old) {
            let moved_to = self.new_of(old_line);
            let change = moved_to.map_or(Change::Removed, |new_line| self.change(new_line));
            rows.push(Row { old: Some(old_line), new: None, change, moved: moved_to.is_some() });
        }
        for new_line in indices(stretch.new) {
            let change = self.change(new_line);
            rows.push(Row { old: None, new: Some(new_line), change, moved: self.is_moved(new_line) });
        }
    }

    /// Nothing is added or removed between two languages, so unpaired lines share their rows.
    fn push_side_by_side(&self, rows: &mut Vec<Row>, stretch: Stretch<LineIdx>) {
        let mut old_lines = indices(stretch.old);
        let row = |old, new| Row { old, new, change: Change::Translated, moved: false };
        for new_line in indices(stretch.new) {
            // The rest of what one instruction became stands beside nothing else.
            let old_line = if self.source_of(new_line).is_none() { old_lines.next() } else { None };
            rows.push(row(old_line, Some(new_line)));
        }
        rows.extend(old_lines.map(|old_line| row(Some(old_line), None)));
    }
}
