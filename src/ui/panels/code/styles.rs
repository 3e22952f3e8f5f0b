//! The colours of a line of code. Later layers lie over earlier ones.

use std::ops::Range;

use ratatui::style::Style;

use super::line::ShownLine;
use crate::diff::Change;
use crate::ui::theme::Role;
use crate::view::{Pane, shown_part};

pub struct LineStyles {
    /// For each byte of the exact text, as far as that is shown.
    pub by_byte: Vec<Style>,
    /// The operands of faults, and the matches of the search.
    pub pointed_out: Vec<Range<usize>>,
}

impl LineStyles {
    pub fn new(line: &ShownLine) -> Self {
        let by_byte = line.view.painter.syntax(line.shown.side.stage().form, shown_part(line.set.text.line.text()));
        let mut styles = Self { by_byte, pointed_out: Vec::new() };
        styles.paint_registers(line);
        styles.mark_changes(line);
        styles.mark_faults(line);
        styles.mark_matches(line);
        styles.mark_cursor(line);
        styles
    }

    fn paint(&mut self, range: Range<usize>, style: Style) {
        for own in self.by_byte.iter_mut().take(range.end).skip(range.start) {
            *own = own.patch(style);
        }
    }

    fn mark(&mut self, range: Range<usize>, style: Style) {
        self.paint(range.clone(), style);
        self.pointed_out.push(range);
    }

    /// Dead defs fade, and registers that hold a pinned value take the pin's colour.
    fn paint_registers(&mut self, line: &ShownLine) {
        let Some((stage, at)) = line.shown.side.instr(line.set.at.line) else { return };
        let painter = line.view.painter;
        for register in stage.function.instr(at).regs() {
            if register.name.range().start >= self.by_byte.len() {
                break;
            }
            let Some(part) = stage.function.part(register) else { continue };
            if register.is_def() && stage.liveness().is_dead_def(&stage.function, at, part) {
                self.paint(register.name.range(), painter.style(Role::Faded));
            } else if let Some(pin) = line.shown.pins.iter().find(|pin| pin.value.overlaps(part)) {
                self.paint(register.name.range(), painter.style(Role::of_pin(pin.colour)).bold());
            }
        }
    }

    fn mark_changes(&mut self, line: &ShownLine) {
        for mark in &line.set.changes {
            let role = if mark.is_flag || line.row.change == Change::Renumbered {
                Role::FlagOperand
            } else if line.shown.pane == Pane::Left {
                Role::RemovedOperand
            } else {
                Role::ChangedOperand
            };
            self.paint(mark.range.clone(), line.view.painter.style(role));
        }
    }

    fn mark_faults(&mut self, line: &ShownLine) {
        for fault in &line.shown.faults {
            if fault.line == Some(line.set.at.line)
                && let Some(operand) = &fault.operand
            {
                self.mark(operand.clone(), line.view.painter.style(Role::Error).underlined());
            }
        }
    }

    fn mark_matches(&mut self, line: &ShownLine) {
        let Some(search) = line.view.app.search() else { return };
        let side = line.shown.side;
        let brevity = line.view.scene.layout.brevity;
        for range in side.matches(search, line.set.at.line, &line.set.text, brevity) {
            self.mark(range, line.view.painter.style(Role::Match));
        }
    }

    fn mark_cursor(&mut self, line: &ShownLine) {
        if line.has_cursor
            && let Some(span) = line.view.app.viewport().cursor_span()
        {
            self.paint(span, line.view.painter.style(Role::CursorOperand));
        }
    }
}
