//! Moves the cursor from row to row, and from operand to operand.

use super::{Direction, Viewport};
use crate::app::SceneLine;
use crate::target::Reg;
use crate::view::{Pane, RowIdx};

/// Rows kept in view around the cursor.
const MARGIN: usize = 2;

impl Viewport {
    /// A fold counts as one row.
    pub fn move_by(&mut self, rows: isize) {
        self.put_cursor(self.rows_on(self.cursor_row, rows), self.preferred_pane);
        self.scroll_to_cursor(MARGIN.min(self.height / 4) as isize);
    }

    /// Moves the window, and the cursor with it.
    pub fn scroll_by(&mut self, rows: isize) {
        // Following an instruction may have left the window beyond the last top, and it must not snap back.
        let furthest = self.last_top().max(self.top);
        self.top = self.rows_on(self.top, rows).min(furthest);
        self.move_by(rows);
    }

    pub(in crate::app) fn reveal(&mut self, line: SceneLine) {
        if let Some(row) = self.scene().and_then(|scene| scene.row_of(line)) {
            self.reveal_row(row, line.pane);
        }
    }

    /// Opens a fold that holds the row, and scrolls only if the row is out of sight.
    pub(in crate::app) fn reveal_row(&mut self, row: RowIdx, pane: Pane) {
        self.folds.open_around(row);
        self.put_cursor(row, pane);
        if !self.visible_rows().iter().any(|visible| visible.index == row) {
            self.centre();
        }
    }

    /// Scrolls also if the row is near an edge, where the rest of a change would be cut off.
    pub fn reveal_with_context(&mut self, row: RowIdx) {
        self.reveal_row(row, self.preferred_pane);
        if !(MARGIN..self.height.saturating_sub(2 * MARGIN)).contains(&self.lines_above_cursor()) {
            self.centre();
        }
    }

    pub fn go_to_row_in(&mut self, pane: Pane, row: RowIdx) {
        self.preferred_pane = pane;
        self.put_cursor(self.start_of(row.min(self.last_row())), pane);
    }

    /// Says whether the other pane has this line. If not, the cursor goes there on the next row that has one.
    pub fn switch_pane(&mut self) -> bool {
        self.preferred_pane = self.cursor.pane.other();
        let counterpart = self.scene().and_then(|scene| scene.counterpart(self.cursor));
        if let Some(line) = counterpart
            && self.cursor_fold().is_none()
        {
            self.reveal(line);
        }
        self.move_by(0);
        counterpart.is_some()
    }

    /// Goes round at the ends of the line.
    pub(in crate::app) fn step_register(&mut self, direction: Direction) {
        let count = self.registers_on_cursor_line().len().max(1);
        let current = self.register.min(count - 1);
        self.operand = None;
        self.register = match direction {
            Direction::Forward => (current + 1) % count,
            Direction::Backward => (current + count - 1) % count,
        };
    }

    /// Goes round at the end of the line, and says whether there is any source.
    pub fn step_operand(&mut self) -> bool {
        let Some((stage, at)) = self.cursor_instr() else { return false };
        let next = self.cursor_operand().map_or(0, |(position, _)| position + 1);
        let instr = stage.function.instr(at);
        let Some(source) = instr.source(next).or(instr.source(0)) else { return false };
        self.select_operand_at(source.span.range().start);
        true
    }

    /// Puts the cursor on the operand at this byte of its line's exact text, if there is one.
    pub fn select_operand_at(&mut self, offset: usize) {
        self.operand = self.cursor_instr().and_then(|(stage, at)| {
            stage.function.instr(at).sources().position(|source| source.span.range().contains(&offset))
        });
        let registers = self.registers_on_cursor_line();
        if let Some(register) = registers.iter().position(|own| own.span.contains(&offset)) {
            self.register = register;
        }
    }

    pub(in crate::app) fn select_first_register(&mut self) {
        self.select_register(None);
    }

    fn put_cursor(&mut self, row: RowIdx, pane: Pane) {
        let Some(line) = self.scene().and_then(|scene| scene.line_on(row, pane)) else { return };
        // Moving along a register's uses keeps its lane strip up.
        let previous = self.strip_register(line.pane).map(|part| part.reg);
        self.cursor = line;
        self.cursor_row = row;
        self.select_register(previous);
    }

    /// Without `wanted` on the line, it takes the first register that is not exec.
    fn select_register(&mut self, wanted: Option<Reg>) {
        let mut first_ordinary = None;
        let mut found = None;
        for (position, operand) in self.registers_on_cursor_line().iter().enumerate() {
            let reg = operand.strip.map_or(operand.reg, |strip| strip.reg);
            if reg.is_exec() {
                continue;
            }
            first_ordinary = first_ordinary.or(Some(position));
            if Some(reg) == wanted {
                found = Some(position);
                break;
            }
        }
        self.register = found.or(first_ordinary).unwrap_or(0);
        self.operand = None;
    }
}
