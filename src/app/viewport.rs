//! What is shown: a scene, the cursor in it, and the part of it that the screen has room for.

use std::ops::Range;

use super::{Scene, SceneLine, Side};
use crate::analysis::Analysed;
use crate::mir::{InstrIdx, LineIdx};
use crate::model::{RegisterOperand, Search};
use crate::view::{Pane, RowIdx};

/// Rows kept in view around the cursor.
const MARGIN: usize = 2;
const SIDEWAYS_STEP: usize = 16;
/// Holds until the first frame tells the real height.
const ASSUMED_HEIGHT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub struct SearchMatch {
    pub row: RowIdx,
    pub line: SceneLine,
    /// The byte of the line's exact text at which it starts.
    pub offset: usize,
}

pub struct Viewport {
    scene: Option<Scene>,
    cursor: SceneLine,
    /// Which of the registers on the cursor's line. It may lie beyond the last, and then means that one.
    register: usize,
    /// The pane that the cursor returns to after rows that have only the other.
    preferred_pane: Pane,
    top: RowIdx,
    /// How many columns of code are scrolled out to the left.
    sideways: usize,
    height: usize,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            scene: None,
            cursor: SceneLine { pane: Pane::Right, line: LineIdx::FIRST },
            register: 0,
            preferred_pane: Pane::Right,
            top: RowIdx::new(0),
            sideways: 0,
            height: ASSUMED_HEIGHT,
        }
    }
}

/// Reading.
impl Viewport {
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_ref()
    }

    pub fn top(&self) -> RowIdx {
        self.top
    }

    pub fn sideways(&self) -> usize {
        self.sideways
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn visible_rows(&self) -> Range<RowIdx> {
        self.top..self.top + self.height
    }

    pub fn cursor(&self) -> SceneLine {
        self.cursor
    }

    pub fn cursor_row(&self) -> RowIdx {
        self.scene().and_then(|scene| scene.row_of(self.cursor)).unwrap_or(RowIdx::new(0))
    }

    pub fn cursor_side(&self) -> Option<&Side> {
        self.scene()?.side(self.cursor.pane)
    }

    pub fn cursor_instr(&self) -> Option<(&Analysed, InstrIdx)> {
        self.cursor_side()?.instr(self.cursor.line)
    }

    pub fn cursor_register(&self) -> Option<RegisterOperand<'_>> {
        let registers = self.registers_on_cursor_line();
        registers.get(self.register).or(registers.last()).copied()
    }

    /// The start of the nearest change below or above the cursor.
    pub fn next_change(&self, direction: Direction) -> Option<SceneLine> {
        let scene = self.scene()?;
        let row = self.cursor_row();
        let hunk = match direction {
            Direction::Forward => scene.hunks.iter().find(|&&start| start > row)?,
            Direction::Backward => scene.hunks.iter().rfind(|&&start| start < row)?,
        };
        scene.line_on(*hunk, self.preferred_pane)
    }

    /// The first match on each row, from the top.
    pub fn matches(&self, search: &Search) -> Vec<SearchMatch> {
        let mut matches = Vec::new();
        let Some(scene) = self.scene() else { return matches };
        for (index, row) in scene.rows.iter() {
            for pane in [self.preferred_pane, self.preferred_pane.other()] {
                let (Some(side), Some(line)) = (scene.side(pane), pane.line_in(row)) else { continue };
                if let Some(first) = search.ranges(side.stage(), side.function(), line).first() {
                    matches.push(SearchMatch { row: index, line: SceneLine { pane, line }, offset: first.start });
                    break;
                }
            }
        }
        matches
    }

    fn registers_on_cursor_line(&self) -> Vec<RegisterOperand<'_>> {
        match self.cursor_side() {
            Some(side) => side.registers(self.cursor.line),
            None => Vec::new(),
        }
    }

    fn row_count(&self) -> usize {
        self.scene().map_or(0, |scene| scene.rows.len())
    }

    /// The top at which the last row is the last on the screen.
    fn last_top(&self) -> usize {
        self.row_count().saturating_sub(self.height)
    }

    fn longest_visible_line(&self) -> usize {
        let Some(scene) = self.scene() else { return 0 };
        let mut longest = 0;
        for (_, row) in scene.rows.window(self.top, self.height) {
            for pane in [Pane::Left, Pane::Right] {
                let (Some(side), Some(line)) = (scene.side(pane), pane.line_in(row)) else { continue };
                longest = longest.max(side.line(line).map_or(0, |line| line.text().len()));
            }
        }
        longest
    }
}

/// Changing the scene and the window on it.
impl Viewport {
    pub(super) fn clear(&mut self) {
        self.scene = None;
    }

    pub(super) fn show_centred(&mut self, scene: Scene, cursor: SceneLine) {
        self.show(scene, cursor);
        self.centre();
    }

    /// The cursor keeps its height on the screen and its register, so that the eye need not move.
    pub(super) fn show_in_place(&mut self, scene: Scene, cursor: SceneLine) {
        let rows_above = self.cursor_row().index().saturating_sub(self.top.index());
        let register = self.register;
        self.show(scene, cursor);
        self.top = RowIdx::new(self.cursor_row().index().saturating_sub(rows_above));
        self.register = register;
    }

    fn show(&mut self, scene: Scene, cursor: SceneLine) {
        self.scene = Some(scene);
        self.preferred_pane = Pane::Right;
        self.put_cursor(cursor);
    }

    pub(super) fn scroll_home(&mut self) {
        self.top = RowIdx::new(0);
        self.sideways = 0;
    }

    /// A little above the middle, since what follows a line is of more interest than what leads up to it.
    pub(super) fn centre(&mut self) {
        let top = self.cursor_row().index().saturating_sub(self.height * 2 / 5);
        self.top = RowIdx::new(top.min(self.last_top()));
    }

    /// Keeps the cursor in view.
    pub(super) fn set_height(&mut self, height: usize) {
        self.height = height.max(1);
        self.scroll_to_cursor(0);
    }

    pub(super) fn scroll_sideways(&mut self, direction: Direction) {
        self.sideways = match direction {
            Direction::Forward => {
                let furthest = self.longest_visible_line().saturating_sub(SIDEWAYS_STEP);
                (self.sideways + SIDEWAYS_STEP).min(furthest.max(self.sideways))
            }
            Direction::Backward => self.sideways.saturating_sub(SIDEWAYS_STEP),
        };
    }

    /// Scrolls no further than it takes to have `margin` rows on either side of the cursor.
    fn scroll_to_cursor(&mut self, margin: usize) {
        let row = self.cursor_row().index();
        let latest_top = row.saturating_sub(margin);
        let earliest_top = (row + margin + 1).min(self.row_count()).saturating_sub(self.height);
        self.top = RowIdx::new(self.top.index().min(latest_top).max(earliest_top));
    }
}

/// Moving the cursor.
impl Viewport {
    pub fn move_by(&mut self, rows: isize) {
        self.go_to_row(self.cursor_row().index().saturating_add_signed(rows));
        self.scroll_to_cursor(MARGIN.min(self.height / 4));
    }

    /// Moves the window, and the cursor with it.
    pub fn scroll_by(&mut self, rows: isize) {
        // Following an instruction may have left the window beyond the last top, and it must not snap back.
        let furthest = self.last_top().max(self.top.index());
        self.top = RowIdx::new(self.top.index().saturating_add_signed(rows).min(furthest));
        self.move_by(rows);
    }

    /// Scrolls only if the line is out of sight.
    pub(super) fn reveal(&mut self, line: SceneLine) {
        self.put_cursor(line);
        if !self.visible_rows().contains(&self.cursor_row()) {
            self.centre();
        }
    }

    /// Scrolls also if the line is near an edge, where the rest of a change would be cut off.
    pub fn reveal_with_context(&mut self, line: SceneLine) {
        self.put_cursor(line);
        let top = self.top.index();
        let comfortable = top + MARGIN..(top + self.height).saturating_sub(2 * MARGIN);
        if !comfortable.contains(&self.cursor_row().index()) {
            self.centre();
        }
    }

    pub fn go_to_row_in(&mut self, pane: Pane, row: RowIdx) {
        self.preferred_pane = pane;
        self.go_to_row(row.index());
    }

    /// Says whether the other pane has this line. If not, the cursor goes there on the next row that has one.
    pub fn switch_pane(&mut self) -> bool {
        self.preferred_pane = self.cursor.pane.other();
        let counterpart = self.scene().and_then(|scene| scene.counterpart(self.cursor));
        if let Some(line) = counterpart {
            self.put_cursor(line);
        }
        self.move_by(0);
        counterpart.is_some()
    }

    /// Goes round at the ends of the line.
    pub(super) fn step_register(&mut self, direction: Direction) {
        let count = self.registers_on_cursor_line().len().max(1);
        let current = self.register.min(count - 1);
        self.register = match direction {
            Direction::Forward => (current + 1) % count,
            Direction::Backward => (current + count - 1) % count,
        };
    }

    /// Puts the cursor on the register at this byte of its line's exact text, if there is one.
    pub fn select_register_at(&mut self, offset: usize) {
        let registers = self.registers_on_cursor_line();
        if let Some(register) = registers.iter().position(|own| own.operand.span.range().contains(&offset)) {
            self.register = register;
        }
    }

    fn go_to_row(&mut self, row: usize) {
        let row = RowIdx::new(row.min(self.row_count().saturating_sub(1)));
        if let Some(line) = self.scene().and_then(|scene| scene.line_on(row, self.preferred_pane)) {
            self.put_cursor(line);
        }
    }

    fn put_cursor(&mut self, line: SceneLine) {
        let previous = self.cursor_register().map(|operand| operand.register.reg);
        self.cursor = self.line_shown_for(line).unwrap_or(line);
        let mut first_ordinary = None;
        let mut same_as_previous = None;
        for (position, operand) in self.registers_on_cursor_line().iter().enumerate() {
            let reg = operand.register.reg;
            if reg.is_exec() {
                continue;
            }
            first_ordinary = first_ordinary.or(Some(position));
            if Some(reg) == previous {
                same_as_previous = Some(position);
                break;
            }
        }
        // Moving along a register's uses keeps its lane strip up.
        self.register = same_as_previous.or(first_ordinary).unwrap_or(0);
    }

    /// A line's row may show another: the right side's in a single pane, or the one above a folded line.
    fn line_shown_for(&self, line: SceneLine) -> Option<SceneLine> {
        let scene = self.scene()?;
        scene.line_on(scene.row_of(line)?, line.pane)
    }
}
