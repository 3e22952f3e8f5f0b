//! Opens the scene's folds: for the user, for the cursor, and for findings.

use super::Viewport;
use crate::app::SceneLine;
use crate::view::{Fold, FoldedRows, Pane, RowIdx};

impl Viewport {
    pub fn cursor_fold(&self) -> Option<&Fold> {
        self.folds.around(self.cursor_row)
    }

    pub fn has_folds(&self) -> bool {
        !self.folds.all().is_empty()
    }

    pub fn are_all_folds_open(&self) -> bool {
        self.are_all_folds_open
    }

    /// Of those in view, the one nearest to the cursor. Says whether there was one.
    pub fn open_nearest_fold(&mut self) -> bool {
        let visible = self.visible_rows();
        let cursor = visible.iter().position(|row| row.index == self.cursor_row).unwrap_or(0);
        let folds = visible.iter().enumerate().filter_map(|(position, row)| Some((position, row.fold?)));
        let Some((_, nearest)) = folds.min_by_key(|(position, _)| position.abs_diff(cursor)) else { return false };
        let rows = nearest.rows.clone();
        let lines_above = self.lines_above_cursor();
        if let Some(scene) = self.scene()
            && let (Some(first), Some(last)) =
                (scene.line_on(rows.start, Pane::Right), scene.line_on(rows.end - 1, Pane::Right))
        {
            self.opened_folds.push([first, last]);
        }
        self.folds.open(rows);
        self.top = self.top_with_lines_above(self.cursor_row, lines_above);
        true
    }

    pub fn set_all_folds_open(&mut self, are_open: bool) {
        let lines_above = self.lines_above_cursor();
        self.are_all_folds_open = are_open;
        self.opened_folds.clear();
        self.reset_folds();
        self.top = self.top_with_lines_above(self.cursor_row, lines_above);
    }

    /// For lines that must be seen, though they did not change.
    pub(in crate::app) fn keep_open(&mut self, lines: &[SceneLine]) {
        let Some(scene) = self.shared_scene() else { return };
        let mut rows: Vec<RowIdx> = lines.iter().filter_map(|&line| scene.row_of(line)).collect();
        rows.retain(|&row| self.folds.around(row).is_some());
        if rows.is_empty() {
            return;
        }
        let lines_above = self.lines_above_cursor();
        for row in rows {
            self.folds.open_around(row);
        }
        self.top = self.top_with_lines_above(self.cursor_row, lines_above);
    }

    /// To those of the scene, less what the user has opened and what would hide the cursor.
    pub(super) fn reset_folds(&mut self) {
        let Some(scene) = self.shared_scene() else { return };
        self.folds = if self.are_all_folds_open { FoldedRows::default() } else { scene.folds.clone() };
        for &[first, last] in &self.opened_folds {
            if let (Some(start), Some(end)) = (scene.row_of(first), scene.row_of(last))
                && start <= end
            {
                self.folds.open(start..end + 1);
            }
        }
        self.folds.open_around(self.cursor_row);
    }

    /// With too much folded above it, the cursor could not keep its height on the screen.
    pub(super) fn open_enough_above_cursor(&mut self, lines: usize) {
        loop {
            self.top = self.top_with_lines_above(self.cursor_row, lines);
            let lacking = lines.saturating_sub(self.lines_above_cursor());
            let Some(fold) = self.folds.all().iter().rfind(|fold| fold.rows.end <= self.cursor_row) else { return };
            if lacking == 0 || self.top > RowIdx::new(0) {
                return;
            }
            let end = fold.rows.end;
            self.folds.open(end - lacking.min(fold.row_count())..end);
        }
    }
}
