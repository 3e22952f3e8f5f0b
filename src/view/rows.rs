//! Which lines of two stages stand on which row of the screen.

use index_vec::{IndexVec, index_vec};

use crate::diff::{Change, Diff, Row};
use crate::mir::LineIdx;
use crate::trace::Stage;

index_vec::define_index_type! {
    /// A row of the code view. It is no line number: lines are folded away, and one pane gives a changed line two rows.
    pub struct RowIdx = u32;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Takes lines of one side out. A row that has no other line goes with them.
    pub fn hide(&mut self, pane: Pane, sorted_lines: &[LineIdx]) {
        if sorted_lines.is_empty() {
            return;
        }
        for row in &mut self.0 {
            let line = if pane == Pane::Left { &mut row.old } else { &mut row.new };
            line.take_if(|line| sorted_lines.binary_search(line).is_ok());
        }
        self.0.retain(|row| row.old.is_some() || row.new.is_some());
    }

    /// Leaves out the lines that say nothing.
    pub fn drop_boilerplate(&mut self, left: Option<&Stage>, right: &Stage) {
        self.0.retain(|row| {
            let text = match (row.new, row.old, left) {
                (Some(line), ..) => right.body.lines[line].text(),
                (None, Some(line), Some(left)) => left.body.lines[line].text(),
                _ => return true,
            };
            // The branch rails show where control comes from, but not that this changed.
            if text.starts_with("; predecessors:") {
                return row.is_change() && (row.moved || row.change != Change::Renumbered);
            }
            // `save points are empty` may take the place of real ones, and that is news.
            row.change == Change::Changed || !is_frame_boilerplate(text)
        });
    }

    /// For a single pane, in which the old form of a changed line stands above the new.
    pub fn unify(&mut self, diff: &Diff) {
        for row in std::mem::take(&mut self.0) {
            let old_line = match row.new {
                // The old place of a moved line holds only a note, so its old form comes along.
                Some(new_line) if row.moved => diff.old_of(new_line),
                _ => row.old,
            };
            let has_two_forms = matches!(row.change, Change::Changed | Change::Flags) && row.new.is_some();
            if has_two_forms {
                self.0.push(Row { old: old_line, new: None, moved: false, ..row });
                self.0.push(Row { old: None, ..row });
            } else if row.change != Change::Translated {
                self.0.push(row);
            } else if row.new.is_some() {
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

    /// The row of each line of a pane's stage. A line that is left out goes with the one above it.
    pub fn by_line(&self, pane: Pane, line_count: usize) -> IndexVec<LineIdx, RowIdx> {
        let mut own_rows: IndexVec<LineIdx, Option<RowIdx>> = index_vec![None; line_count];
        for (index, row) in self.iter() {
            // In one pane, an old line that moved and changed has two rows. It belongs where it stood.
            if let Some(line) = pane.line_in(row)
                && (row.moved || own_rows[line].is_none())
            {
                own_rows[line] = Some(index);
            }
        }
        let mut rows = IndexVec::with_capacity(line_count);
        let mut latest = RowIdx::new(0);
        for own in own_rows {
            latest = own.unwrap_or(latest);
            rows.push(latest);
        }
        rows
    }
}

/// Whether one pane shows this row as the note that a line has moved away.
pub fn is_move_note(row: &Row) -> bool {
    row.moved && row.new.is_none()
}

/// Every frame has these lines, and shrink-wrapping is rare.
fn is_frame_boilerplate(text: &str) -> bool {
    text == "save/restore points:" || text.ends_with(" points are empty")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::Numbering;
    use crate::mir::testing::function;

    fn unified(old: &str, new: &str) -> Rows {
        let diff = Diff::of_functions(&function(old), &function(new), Numbering::Shared);
        let mut rows = Rows(diff.rows().into());
        rows.unify(&diff);
        rows
    }

    #[test]
    fn one_pane_gives_a_changed_line_two_rows_in_one_hunk() {
        let rows = unified("bb.0:\nA 1\nB", "bb.0:\nA 2\nB");
        assert_eq!(rows.by_line(Pane::Left, 3), [0, 1, 3]);
        assert_eq!(rows.by_line(Pane::Right, 3), [0, 2, 3]);
        assert_eq!(rows.hunks(), [1]);
    }

    #[test]
    fn a_line_that_moved_and_changed_leaves_a_note_and_takes_its_old_form_along() {
        let rows = unified("bb.0:\n%0 = A 1\nB\nC", "bb.0:\nB\nC\n%0 = A 2");
        let with_old_line: Vec<_> = rows.iter().filter(|(_, row)| row.old == Some(LineIdx::new(1))).collect();
        let notes: Vec<_> = with_old_line.iter().map(|(index, row)| (index.index(), is_move_note(row))).collect();
        assert_eq!(notes, [(1, true), (4, false)]);
        assert_eq!(rows.by_line(Pane::Left, 4), [0, 1, 2, 3]);
    }

    #[test]
    fn a_line_without_a_row_goes_with_the_one_above() {
        let rows =
            Rows(vec![Row::alone(LineIdx::new(0)), Row::alone(LineIdx::new(1)), Row::alone(LineIdx::new(3))].into());
        assert_eq!(rows.by_line(Pane::Right, 4), [0, 1, 1, 2]);
    }
}
