//! Gives each branch a column beside the code, so that no two rails run over each other.

use std::collections::BTreeMap;

use index_vec::IndexVec;

use super::RowIdx;
use crate::mir::LineIdx;
use crate::model::Branch;

const COLUMNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BranchRail {
    pub from: RowIdx,
    pub to: RowIdx,
    /// From 0, next to the code. Short rails lie inside long ones.
    pub column: usize,
}

impl BranchRail {
    /// A branch for which no column is free gets no rail.
    pub fn lay_out(branches: &[Branch], row_of_line: &IndexVec<LineIdx, RowIdx>) -> Vec<Self> {
        let mut unplaced = Vec::new();
        for branch in branches {
            let falls_through = branch.from_line + 1 == branch.to_line;
            if !falls_through {
                unplaced.push(Self { from: row_of_line[branch.from_line], to: row_of_line[branch.to_line], column: 0 });
            }
        }
        unplaced.sort_by_key(|rail| rail.bottom() - rail.top());

        let mut columns: [Column; COLUMNS] = Default::default();
        let mut rails = Vec::new();
        for rail in unplaced {
            if let Some(column) = columns.iter().position(|column| column.has_room_for(rail)) {
                columns[column].bottom_by_top.insert(rail.top(), rail.bottom());
                rails.push(Self { column, ..rail });
            }
        }
        rails
    }

    /// `None` if it does not pass this row.
    pub fn glyph_on(self, row: RowIdx) -> Option<&'static str> {
        if row < self.top() || row > self.bottom() {
            None
        } else if row == self.top() {
            Some("╭")
        } else if row == self.bottom() {
            Some("╰")
        } else if self.to < self.from {
            Some("┆")
        } else {
            Some("│")
        }
    }

    /// For the gap between this row and the next, as beside the rest of a wrapped line.
    pub fn glyph_below(self, row: RowIdx) -> Option<&'static str> {
        if row < self.top() || row >= self.bottom() {
            None
        } else if self.to < self.from {
            Some("┆")
        } else {
            Some("│")
        }
    }

    fn top(self) -> RowIdx {
        self.from.min(self.to)
    }

    fn bottom(self) -> RowIdx {
        self.from.max(self.to)
    }
}

#[derive(Default)]
struct Column {
    bottom_by_top: BTreeMap<RowIdx, RowIdx>,
}

impl Column {
    fn has_room_for(&self, rail: BranchRail) -> bool {
        match self.bottom_by_top.range(..=rail.bottom()).next_back() {
            Some((_, &bottom)) => bottom < rail.top(),
            None => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_rails_lie_inside_long_ones_and_falling_through_needs_none() {
        let branches = [(0, 9), (2, 4), (5, 6), (8, 6)]
            .map(|(from, to)| Branch { from_line: LineIdx::new(from), to_line: LineIdx::new(to) });
        let rows: IndexVec<LineIdx, RowIdx> = (0..10).map(RowIdx::new).collect();
        let rails = BranchRail::lay_out(&branches, &rows);
        let columns: Vec<_> = rails.iter().map(|rail| (rail.from.index(), rail.column)).collect();
        assert_eq!(columns, [(2, 0), (8, 0), (0, 1)]);
        assert_eq!(rails[1].glyph_on(RowIdx::new(7)), Some("┆"));
    }
}
