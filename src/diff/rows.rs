//! The rows of a side-by-side view. Each line of each side stands in exactly one.

use super::sequence::{Stretch, stretches_between};
use super::{Change, Diff};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub old: Option<usize>,
    pub new: Option<usize>,
    pub change: Change,
    /// The row holds one end of a move; [`Diff::old_of`] or [`Diff::new_of`] gives the other.
    pub moved: bool,
}

impl Row {
    /// A line that is compared with nothing.
    pub fn alone(line: usize) -> Self {
        Self { old: None, new: Some(line), change: Change::Kept, moved: false }
    }

    pub fn is_change(&self) -> bool {
        self.moved || !matches!(self.change, Change::Kept | Change::Translated)
    }
}

impl Diff {
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::with_capacity(self.line_count());
        let unmoved = self.pairs.iter().filter(|&(_, new_line)| !self.is_moved(new_line));
        for stretch in stretches_between(unmoved, self.pairs.old_len(), self.line_count()) {
            let old_line = stretch.old.end;
            let new_line = stretch.new.end;
            if self.translated {
                push_side_by_side(&mut rows, stretch);
            } else {
                self.push_old_then_new(&mut rows, stretch);
            }
            // Every stretch but the last ends at a pair.
            if new_line < self.line_count() {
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

    fn push_old_then_new(&self, rows: &mut Vec<Row>, stretch: Stretch) {
        for old_line in stretch.old {
            let moved_to = self.new_of(old_line);
            let change = moved_to.map_or(Change::Removed, |new_line| self.change(new_line));
            rows.push(Row { old: Some(old_line), new: None, change, moved: moved_to.is_some() });
        }
        for new_line in stretch.new {
            let change = self.change(new_line);
            rows.push(Row { old: None, new: Some(new_line), change, moved: self.is_moved(new_line) });
        }
    }
}

/// Nothing is added or removed between two languages, so unpaired lines share their rows.
fn push_side_by_side(rows: &mut Vec<Row>, mut stretch: Stretch) {
    while !stretch.old.is_empty() || !stretch.new.is_empty() {
        rows.push(Row { old: stretch.old.next(), new: stretch.new.next(), change: Change::Translated, moved: false });
    }
}
