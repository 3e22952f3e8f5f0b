//! The rows of a side-by-side view. Each line of each side stands in exactly one.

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
    pub fn alone(line: usize) -> Self {
        Self { old: None, new: Some(line), change: Change::Kept, moved: false }
    }

    pub fn is_change(&self) -> bool {
        self.moved || !matches!(self.change, Change::Kept | Change::Translated)
    }
}

impl Diff {
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::with_capacity(self.fates.len());
        let fixed = self.pairs.iter().filter(|&(_, new)| !self.is_moved(new));
        let (ends, mut from) = ((self.pairs.old_len(), self.fates.len()), (0, 0));
        for to in fixed.chain([ends]) {
            if self.translated {
                rows.extend((0..(to.0 - from.0).max(to.1 - from.1)).map(|n| Row {
                    old: Some(from.0 + n).filter(|&old| old < to.0),
                    new: Some(from.1 + n).filter(|&new| new < to.1),
                    change: Change::Translated,
                    moved: false,
                }));
            } else {
                rows.extend((from.0..to.0).map(|old| {
                    let change = self.new_of(old).map_or(Change::Removed, |new| self.change(new));
                    Row { old: Some(old), new: None, change, moved: change != Change::Removed }
                }));
                rows.extend((from.1..to.1).map(|new| Row {
                    change: self.change(new),
                    moved: self.is_moved(new),
                    ..Row::alone(new)
                }));
            }
            rows.extend((to != ends).then(|| Row { old: Some(to.0), change: self.change(to.1), ..Row::alone(to.1) }));
            from = (to.0 + 1, to.1 + 1);
        }
        rows
    }
}
