//! The colours of a line of code. Later layers lie over earlier ones.

use std::ops::Range;

use ratatui::style::Style;

use super::row::ShownLine;
use crate::app::SceneLine;
use crate::diff::{Change, Mark, changed_words};
use crate::ui::theme::Role;
use crate::view::Pane;

pub struct LineStyles {
    /// For each byte of the exact text.
    pub by_byte: Vec<Style>,
    /// The parts that are pointed out, and so must not be folded away.
    pub marks: Vec<Mark>,
}

impl LineStyles {
    pub fn new(line: &ShownLine, text: &str) -> Self {
        let by_byte = line.view.painter.syntax(line.shown.side.stage().form, text);
        let mut styles = Self { by_byte, marks: Vec::new() };
        styles.paint_registers(line);
        styles.mark_changes(line, text);
        styles.mark_faults(line);
        styles.mark_matches(line);
        styles.mark_cursor(line);
        styles
    }

    fn paint(&mut self, range: Range<usize>, style: Style) {
        for own in &mut self.by_byte[range] {
            *own = own.patch(style);
        }
    }

    fn mark(&mut self, range: Range<usize>, style: Style) {
        self.paint(range.clone(), style);
        self.marks.push(Mark { range, is_flag: false });
    }

    /// Dead defs fade, and registers that hold a pinned value take the pin's colour.
    fn paint_registers(&mut self, line: &ShownLine) {
        let Some((stage, at)) = line.shown.side.instr(line.line) else { return };
        let painter = line.view.painter;
        for register in stage.function.instr(at).regs() {
            let Some(part) = stage.function.part(register) else { continue };
            if register.is_def() && stage.liveness().is_dead_def(&stage.function, at, part) {
                self.paint(register.name.range(), painter.style(Role::Faded));
            } else if let Some(pin) = line.shown.pins.iter().find(|pin| pin.value.overlaps(part)) {
                self.paint(register.name.range(), painter.style(Role::of_pin(pin.colour)).bold());
            }
        }
    }

    fn mark_changes(&mut self, line: &ShownLine, text: &str) {
        for mark in changed_parts(line, text).unwrap_or_default() {
            let role = if mark.is_flag || line.row.change == Change::Renumbered {
                Role::FlagOperand
            } else if line.shown.pane == Pane::Left {
                Role::RemovedOperand
            } else {
                Role::ChangedOperand
            };
            self.mark(mark.range, line.view.painter.style(role));
        }
    }

    fn mark_faults(&mut self, line: &ShownLine) {
        for fault in &line.shown.faults {
            if fault.line == Some(line.line)
                && let Some(operand) = &fault.operand
            {
                self.mark(operand.clone(), line.view.painter.style(Role::Error).underlined());
            }
        }
    }

    fn mark_matches(&mut self, line: &ShownLine) {
        let Some(search) = &line.view.app.search else { return };
        let side = line.shown.side;
        for range in search.ranges(side.stage(), side.function(), line.line) {
            self.mark(range, line.view.painter.style(Role::Match));
        }
    }

    fn mark_cursor(&mut self, line: &ShownLine) {
        if line.has_cursor
            && let Some(operand) = line.view.app.viewport().cursor_register()
        {
            self.mark(operand.register.name.range(), line.view.painter.style(Role::CursorOperand));
        }
    }
}

/// The words in which the line differs from its counterpart in the other pane.
fn changed_parts(line: &ShownLine, text: &str) -> Option<Vec<Mark>> {
    if !matches!(line.row.change, Change::Changed | Change::Flags | Change::Renumbered) {
        return None;
    }
    let scene = line.view.scene;
    let other = scene.counterpart(SceneLine { pane: line.shown.pane, line: line.line })?;
    let other_text = scene.side(other.pane)?.line(other.line)?.text();
    match line.shown.pane {
        Pane::Left => {
            let [old, _] = changed_words(text, other_text);
            Some(old)
        }
        Pane::Right => {
            let [_, new] = changed_words(other_text, text);
            Some(new)
        }
    }
}
