//! The cursor and the scroll position within one scene.

use super::scene::Anchor;
use super::{App, Cursor, Pane, Side, Tone};
use crate::mir::{Operand, RegOperand};
use crate::model::Place;

/// Rows kept in view around the cursor.
const MARGIN: usize = 2;
const SIDEWAYS_STEP: usize = 16;

impl App {
    pub fn cursor_side(&self) -> Option<&Side> {
        self.scene.as_ref()?.side(self.cursor.pane)
    }

    pub fn cursor_row(&self) -> usize {
        self.cursor_side().and_then(|side| side.row_of.get(self.cursor.line).copied()).unwrap_or(0)
    }

    /// The register under the cursor, with its position among the operands.
    pub fn cursor_register(&self) -> Option<(usize, &Operand, &RegOperand)> {
        let registers = self.cursor_side()?.registers(self.cursor.line);
        registers.get(self.cursor.register).or(registers.last()).copied()
    }

    /// The cursor's line, in the latest snapshot of its function that has this stage.
    pub(super) fn here(&self) -> Option<Anchor> {
        let side = self.cursor_side().filter(|side| side.line(self.cursor.line).is_some())?;
        let is_foreign = self.cursor.pane == Pane::Left && self.scene.as_ref()?.left_is_foreign;
        let latest = self.timeline().filter(|timeline| {
            !is_foreign && timeline.stages.get(side.at).is_some_and(|stage| stage.key == side.stage().key)
        });
        Some(Anchor {
            timeline: latest.unwrap_or(&side.timeline).clone(),
            place: Place { stage: side.at, line: self.cursor.line },
        })
    }

    pub(super) fn put_cursor(&mut self, pane: Pane, line: usize) {
        let followed = self.cursor_register().map(|(_, _, reg)| *reg).filter(|reg| !reg.reg.is_exec());
        // The row may show another line: the right side's in a single pane, or the one above a folded line.
        let shared = self.scene.as_ref().and_then(|scene| scene.on_row(*scene.side(pane)?.row_of.get(line)?, pane));
        let (pane, line) = shared.unwrap_or((pane, line));
        self.cursor = Cursor { pane, line, register: 0 };
        // Moving along a register's uses keeps its lane strip up.
        let registers = self.cursor_side().map(|side| side.registers(line)).unwrap_or_default();
        self.cursor.register = registers
            .iter()
            .position(|(_, _, reg)| followed.is_some_and(|followed| followed.reg == reg.reg))
            .or_else(|| registers.iter().position(|(_, _, reg)| !reg.reg.is_exec()))
            .unwrap_or(0);
        self.anchor = self.here();
        self.ask_detail();
    }

    /// Moves within the scene, and remembers the way back.
    pub(super) fn leap(&mut self, pane: Pane, line: usize) {
        self.remember_position();
        self.put_cursor(pane, line);
        if !(self.top..self.top + self.height).contains(&self.cursor_row()) {
            self.centre();
        }
    }

    fn row_count(&self) -> usize {
        self.scene.as_ref().map_or(0, |scene| scene.rows.len())
    }

    fn go_to_row(&mut self, row: usize) {
        if let Some((pane, line)) = self
            .scene
            .as_ref()
            .and_then(|scene| scene.on_row(row.min(scene.rows.len().saturating_sub(1)), self.preferred_pane))
        {
            self.put_cursor(pane, line);
        }
    }

    pub(super) fn move_by(&mut self, rows: isize) {
        self.go_to_row(self.cursor_row().saturating_add_signed(rows));
        let (row, margin) = (self.cursor_row(), MARGIN.min(self.height / 4));
        let below = (row + margin + 1).min(self.row_count()).saturating_sub(self.height);
        self.top = self.top.min(row.saturating_sub(margin)).max(below);
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows).min(self.row_count().saturating_sub(self.height).max(self.top));
        self.move_by(rows);
    }

    pub fn scroll_sideways(&mut self, right: bool) {
        let shown = self
            .scene
            .iter()
            .flat_map(|scene| scene.rows.iter().skip(self.top).take(self.height).map(move |row| (scene, row)));
        let lengths = shown.flat_map(|(scene, row)| {
            [Pane::Left, Pane::Right].map(|pane| Some(scene.side(pane)?.line(pane.line_in(row)?)?.text().len()))
        });
        let most = lengths.flatten().max().unwrap_or(0).saturating_sub(SIDEWAYS_STEP);
        self.indent = if right {
            (self.indent + SIDEWAYS_STEP).min(most.max(self.indent))
        } else {
            self.indent.saturating_sub(SIDEWAYS_STEP)
        };
    }

    pub(super) fn centre(&mut self) {
        self.top =
            self.cursor_row().saturating_sub(self.height * 2 / 5).min(self.row_count().saturating_sub(self.height));
    }

    /// Tells the app how many rows of code the screen has room for, and keeps the cursor among them.
    pub fn set_height(&mut self, height: usize) {
        self.height = height.max(1);
        // The banner may still grow, and the first scene may have come before the first frame.
        if self.opening {
            self.centre();
        }
        let row = self.cursor_row();
        self.top = self.top.min(row).max((row + 1).saturating_sub(self.height));
    }

    /// `offset` is a byte of the line's exact text.
    pub fn click(&mut self, pane: Pane, row: usize, offset: Option<usize>) {
        self.touch();
        self.preferred_pane = pane;
        self.go_to_row(row);
        self.select_register_at(offset);
    }

    /// Puts the cursor on the register at this byte of its line, if there is one.
    pub(super) fn select_register_at(&mut self, offset: Option<usize>) {
        let registers = self.cursor_side().map(|side| side.registers(self.cursor.line)).unwrap_or_default();
        let clicked = registers
            .iter()
            .position(|(_, operand, _)| offset.is_some_and(|offset| operand.span.range().contains(&offset)));
        self.cursor.register = clicked.unwrap_or(self.cursor.register);
        self.ask_detail();
    }

    pub(super) fn go_to_change(&mut self, forward: bool) {
        let Some(scene) = &self.scene else { return };
        let row = self.cursor_row();
        let hunk = if forward {
            scene.hunks.iter().find(|&&start| start > row)
        } else {
            scene.hunks.iter().rfind(|&&start| start < row)
        };
        match hunk.and_then(|&start| scene.on_row(start, self.preferred_pane)) {
            Some((pane, line)) => {
                self.put_cursor(pane, line);
                if !(self.top + MARGIN..(self.top + self.height).saturating_sub(2 * MARGIN))
                    .contains(&self.cursor_row())
                {
                    self.centre();
                }
            }
            None if scene.hunks.is_empty() => self.say(Tone::Dim, "nothing changed here"),
            None => {
                self.say(Tone::Dim, format!("no {} change in this pass", if forward { "further" } else { "earlier" }))
            }
        }
    }

    pub(super) fn go_to_register(&mut self, forward: bool) {
        let count = self.cursor_side().map_or(0, |side| side.registers(self.cursor.line).len()).max(1);
        self.cursor.register = (self.cursor.register.min(count - 1) + if forward { 1 } else { count - 1 }) % count;
        self.ask_detail();
    }

    pub(super) fn go_to_other_pane(&mut self) {
        let Some(scene) = self.scene.as_ref().filter(|scene| scene.left.is_some()) else { return };
        self.preferred_pane = self.cursor.pane.other();
        match scene.counterpart(self.cursor.pane, self.cursor.line) {
            Some(line) => self.put_cursor(self.preferred_pane, line),
            None => self.say(Tone::Dim, "the other side has no such line"),
        }
        self.move_by(0);
    }
}
