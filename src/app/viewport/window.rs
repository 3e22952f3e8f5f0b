//! The rows that the screen has room for. A fold takes one line of it, and a wrapped row several.

use super::{Direction, Viewport};
use crate::view::{Fold, RowIdx, symbols_width};

const SIDEWAYS_STEP: usize = 16;

pub struct VisibleRow<'a> {
    /// Of a fold, its first row.
    pub index: RowIdx,
    pub fold: Option<&'a Fold>,
    /// In lines of the screen. The last row may reach below it.
    pub height: usize,
}

/// Walking.
impl Viewport {
    pub fn visible_rows(&self) -> Vec<VisibleRow<'_>> {
        let mut visible = Vec::new();
        let mut used = 0;
        let mut next = if self.top < self.row_count() { Some(self.start_of(self.top)) } else { None };
        while let Some(index) = next
            && used < self.height
        {
            let height = self.height_of(index);
            visible.push(VisibleRow { index, fold: self.folds.around(index), height });
            used += height;
            next = self.neighbour(index, Direction::Forward);
        }
        visible
    }

    pub fn lines_above_cursor(&self) -> usize {
        let above = self.visible_rows().into_iter().take_while(|row| row.index < self.cursor_row);
        above.map(|row| row.height).sum()
    }

    pub(super) fn row_count(&self) -> usize {
        self.scene().map_or(0, |scene| scene.rows.len())
    }

    pub(super) fn last_row(&self) -> RowIdx {
        self.start_of(RowIdx::new(self.row_count().saturating_sub(1)))
    }

    /// The row itself, or the first of the fold that it is in.
    pub(super) fn start_of(&self, row: RowIdx) -> RowIdx {
        self.folds.around(row).map_or(row, |fold| fold.rows.start)
    }

    pub(super) fn height_of(&self, row: RowIdx) -> usize {
        match self.scene() {
            Some(scene) if self.folds.around(row).is_none() => scene.height_of(row),
            _ => 1,
        }
    }

    pub fn neighbour(&self, row: RowIdx, direction: Direction) -> Option<RowIdx> {
        if direction == Direction::Backward {
            return Some(self.start_of(RowIdx::new(self.start_of(row).index().checked_sub(1)?)));
        }
        let next = self.folds.around(row).map_or(row + 1, |fold| fold.rows.end);
        if next < self.row_count() { Some(next) } else { None }
    }

    /// It stops at the ends of the function.
    pub(super) fn rows_on(&self, mut row: RowIdx, count: isize) -> RowIdx {
        let direction = if count < 0 { Direction::Backward } else { Direction::Forward };
        for _ in 0..count.unsigned_abs().min(self.row_count()) {
            row = self.neighbour(row, direction).unwrap_or(row);
        }
        row
    }

    /// The earliest top from which no more than `lines` lie above `row`.
    pub(super) fn top_with_lines_above(&self, row: RowIdx, lines: usize) -> RowIdx {
        let mut top = self.start_of(row);
        let mut used = 0;
        while let Some(above) = self.neighbour(top, Direction::Backward) {
            used += self.height_of(above);
            if used > lines {
                break;
            }
            top = above;
        }
        top
    }

    /// The top at which `row` ends the screen.
    fn top_ending_with(&self, row: RowIdx) -> RowIdx {
        self.top_with_lines_above(row, self.height.saturating_sub(self.height_of(row)))
    }

    pub(super) fn last_top(&self) -> RowIdx {
        self.top_ending_with(self.last_row())
    }
}

/// Scrolling.
impl Viewport {
    pub(in crate::app) fn scroll_home(&mut self) {
        self.top = RowIdx::new(0);
        self.sideways = 0;
    }

    /// A little above the middle, since what follows a line is of more interest than what leads up to it.
    pub(in crate::app) fn centre(&mut self) {
        self.top = self.top_with_lines_above(self.cursor_row, self.height * 2 / 5).min(self.last_top());
        self.scroll_to_cursor(0);
    }

    /// Keeps the cursor in view.
    pub(in crate::app) fn set_height(&mut self, height: usize) {
        self.height = height.max(1);
        self.scroll_to_cursor(0);
    }

    /// Says whether there was anything to scroll to.
    pub(in crate::app) fn scroll_sideways(&mut self, direction: Direction) -> bool {
        let before = self.sideways;
        self.sideways = match direction {
            Direction::Forward if self.columns_out_of_sight() > self.sideways => self.sideways + SIDEWAYS_STEP,
            Direction::Forward => self.sideways,
            Direction::Backward => self.sideways.saturating_sub(SIDEWAYS_STEP),
        };
        self.sideways != before
    }

    /// By how much the longest line in view, with all its operands, is wider than its pane.
    fn columns_out_of_sight(&self) -> usize {
        let Some(scene) = self.scene() else { return 0 };
        let mut most = 0;
        for visible in self.visible_rows() {
            let (Some(row), None) = (scene.rows.get(visible.index), visible.fold) else { continue };
            for &pane in scene.panes_on(row) {
                let Some(set) = scene.set_line(row, pane) else { continue };
                let width = symbols_width(&set.text.whole(scene.layout.brevity));
                most = most.max(width.saturating_sub(scene.layout.code_width(pane)));
            }
        }
        most
    }

    /// Scrolls no further than it takes to have `margin` rows on either side of the cursor.
    pub(super) fn scroll_to_cursor(&mut self, margin: isize) {
        let latest_top = self.rows_on(self.cursor_row, -margin);
        let earliest_top = self.top_ending_with(self.rows_on(self.cursor_row, margin));
        self.top = self.start_of(self.top.min(latest_top).max(earliest_top).min(self.cursor_row));
    }

    /// How many rows there are in this many lines of the screen, from the top on. There is at least one.
    pub fn rows_in(&self, lines: usize, direction: Direction) -> isize {
        let mut count = 0;
        let mut used = 0;
        let mut row = self.top;
        while used < lines {
            let next = self.neighbour(row, direction).unwrap_or(row);
            used += self.height_of(row.min(next));
            if used <= lines {
                count += 1;
            }
            row = next;
        }
        if direction == Direction::Forward { count.max(1) } else { -count.max(1) }
    }
}
