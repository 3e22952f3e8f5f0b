//! Which lines of two stages stand on which row of the screen.

use index_vec::{IndexVec, index_vec};

use crate::diff::{Change, Diff, Row};
use crate::mir::LineIdx;
use crate::trace::Stage;

index_vec::define_index_type! {
    /// A row of the code view. It is no line number: lines are folded away, and one pane gives a changed line two rows.
    pub struct RowIdx = u32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Left,
    Right,
}

impl Pane {
    pub fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }

    pub fn line_in(self, row: &Row) -> Option<LineIdx> {
        match self {
            Self::Left => row.old,
            Self::Right => row.new,
        }
    }
}

pub struct Rows(IndexVec<RowIdx, Row>);

impl Rows {
    /// `diff` leads to `right`, if there is a stage to compare it with.
    pub fn new(diff: Option<&Diff>, right: &Stage) -> Self {
        match diff {
            Some(diff) => Self(diff.rows().into()),
            None => Self(right.body.lines.indices().map(Row::alone).collect()),
        }
    }

    /// Leaves out the lines that say nothing, unless the pass changed them.
    pub fn fold(&mut self, right: &Stage) {
        self.0.retain(|row| {
            let is_only_renumbered = row.change == Change::Renumbered && !row.moved;
            if row.is_change() && !is_only_renumbered {
                return true;
            }
            !row.new.is_some_and(|line| says_nothing(right.body.lines[line].text()))
        });
    }

    /// For a single pane, in which the old form of a changed line stands above the new.
    pub fn unify(&mut self) {
        for row in std::mem::take(&mut self.0) {
            let is_translated = row.change == Change::Translated;
            if !is_translated && !row.is_change() {
                self.0.push(row);
                continue;
            }
            if row.old.is_some() && !is_translated {
                self.0.push(Row { new: None, ..row });
            }
            if row.new.is_some() {
                self.0.push(Row { old: None, ..row });
            }
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, row: RowIdx) -> Option<&Row> {
        self.0.get(row)
    }

    pub fn iter(&self) -> impl Iterator<Item = (RowIdx, &Row)> {
        self.0.iter_enumerated()
    }

    /// At most `count` rows, from `first` on.
    pub fn window(&self, first: RowIdx, count: usize) -> impl Iterator<Item = (RowIdx, &Row)> {
        let end = (first.index() + count).min(self.len());
        (first.index()..end).map(RowIdx::new).map(|row| (row, &self.0[row]))
    }

    /// The first row of each run of changed rows.
    pub fn hunks(&self) -> Vec<RowIdx> {
        let mut hunks = Vec::new();
        let mut is_in_hunk = false;
        for (index, row) in self.iter() {
            if row.is_change() && !is_in_hunk {
                hunks.push(index);
            }
            is_in_hunk = row.is_change();
        }
        hunks
    }

    /// The row of each line of a pane's stage. A line that is folded away goes with the one above it.
    pub fn by_line(&self, pane: Pane, line_count: usize) -> IndexVec<LineIdx, RowIdx> {
        let mut rows = index_vec![RowIdx::new(0); line_count];
        for (index, row) in self.iter() {
            if let Some(line) = pane.line_in(row) {
                rows[line] = index;
            }
        }
        for line in rows.indices().skip(1) {
            rows[line] = rows[line].max(rows[line - 1]);
        }
        rows
    }
}

/// The branch rails show where control comes from, and shrink-wrapping is rare.
fn says_nothing(text: &str) -> bool {
    text.starts_with("; predecessors:") || text == "save/restore points:" || text.ends_with(" points are empty")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(old: usize, new: usize, change: Change) -> Row {
        Row { old: Some(old.into()), new: Some(new.into()), change, moved: false }
    }

    #[test]
    fn one_pane_gives_a_changed_line_two_rows_in_one_hunk() {
        let mut rows = Rows(vec![row(0, 0, Change::Kept), row(1, 1, Change::Changed), row(2, 2, Change::Kept)].into());
        rows.unify();
        assert_eq!(rows.by_line(Pane::Left, 3), [0, 1, 3]);
        assert_eq!(rows.by_line(Pane::Right, 3), [0, 2, 3]);
        assert_eq!(rows.hunks(), [1]);
    }

    #[test]
    fn a_line_without_a_row_goes_with_the_one_above() {
        let rows =
            Rows(vec![Row::alone(LineIdx::new(0)), Row::alone(LineIdx::new(1)), Row::alone(LineIdx::new(3))].into());
        assert_eq!(rows.by_line(Pane::Right, 4), [0, 1, 1, 2]);
    }
}
