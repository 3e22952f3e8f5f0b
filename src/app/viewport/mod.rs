//! What is shown: a scene, the cursor in it, and the part of it that the screen has room for.

mod cursor;
mod folds;
mod window;

use std::ops::Range;
use std::sync::Arc;

pub use window::VisibleRow;

use super::{Scene, SceneLine, Side};
use crate::analysis::Analysed;
use crate::mir::{InstrIdx, LineIdx, Operand};
use crate::model::RegisterOperand;
use crate::target::RegPart;
use crate::trace::Form;
use crate::view::{FoldedRows, Pane, RowIdx};

/// Holds until the first frame tells the real height.
const ASSUMED_HEIGHT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub struct Viewport {
    /// Shared with the jobs that search it.
    scene: Option<Arc<Scene>>,
    cursor: SceneLine,
    /// In one pane a line may have two rows, so the cursor's line does not tell it.
    cursor_row: RowIdx,
    /// Which of the registers on the cursor's line. It may lie beyond the last, and then means that one.
    register: usize,
    /// Which source of the cursor's instruction, once the user has gone to one that may be no register.
    operand: Option<usize>,
    /// The pane that the cursor returns to after rows that have only the other.
    preferred_pane: Pane,
    folds: FoldedRows,
    /// The first and the last line of each fold that the user has opened. A new layout keeps those open.
    opened_folds: Vec<[SceneLine; 2]>,
    /// It holds for later scenes too.
    are_all_folds_open: bool,
    top: RowIdx,
    /// How many columns of code are scrolled out to the left.
    sideways: usize,
    /// In lines of the screen.
    height: usize,
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            scene: None,
            cursor: SceneLine { pane: Pane::Right, line: LineIdx::FIRST },
            cursor_row: RowIdx::new(0),
            register: 0,
            operand: None,
            preferred_pane: Pane::Right,
            folds: FoldedRows::default(),
            opened_folds: Vec::new(),
            are_all_folds_open: false,
            top: RowIdx::new(0),
            sideways: 0,
            height: ASSUMED_HEIGHT,
        }
    }
}

/// Reading.
impl Viewport {
    pub fn scene(&self) -> Option<&Scene> {
        self.scene.as_deref()
    }

    pub fn shared_scene(&self) -> Option<Arc<Scene>> {
        self.scene.clone()
    }

    pub fn sideways(&self) -> usize {
        self.sideways
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn cursor(&self) -> SceneLine {
        self.cursor
    }

    pub fn cursor_row(&self) -> RowIdx {
        self.cursor_row
    }

    pub fn cursor_side(&self) -> Option<&Side> {
        self.scene()?.side(self.cursor.pane)
    }

    /// `None` on a fold, whose instructions are out of sight.
    pub fn cursor_instr(&self) -> Option<(&Analysed, InstrIdx)> {
        if self.cursor_fold().is_some() {
            return None;
        }
        self.cursor_side()?.instr(self.cursor.line)
    }

    /// The same, but on a line of assembly it is the instruction that was printed there.
    pub fn marked_instr(&self) -> Option<(&Analysed, InstrIdx)> {
        if self.cursor_fold().is_some() {
            return None;
        }
        self.cursor_side()?.marked_instr(self.cursor.line)
    }

    /// The source under the cursor, with its position among the sources.
    pub fn cursor_operand(&self) -> Option<(usize, &Operand)> {
        let (stage, at) = self.cursor_instr()?;
        let mut sources = stage.function.instr(at).sources().enumerate();
        match self.operand {
            Some(position) => sources.nth(position),
            None => {
                let register = self.cursor_register()?;
                sources.find(|(_, source)| source.span.range() == register.span)
            }
        }
    }

    /// What is marked as the cursor within its line.
    pub fn cursor_span(&self) -> Option<Range<usize>> {
        match self.cursor_operand() {
            Some((_, source)) if self.operand.is_some() => {
                Some(source.reg().map_or(source.span, |reg| reg.name).range())
            }
            _ => Some(self.cursor_register()?.name_span),
        }
    }

    pub fn cursor_register(&self) -> Option<RegisterOperand<'_>> {
        let registers = self.registers_on_cursor_line();
        registers.get(self.register).or(registers.last()).cloned()
    }

    /// The register under the cursor, or in the other pane the one that stands for it.
    pub fn strip_register(&self, pane: Pane) -> Option<RegPart> {
        let (_, at) = self.marked_instr()?;
        let operand = self.cursor_register()?;
        // A slot has the same number in every stage, and assembly has the registers of its MIR.
        let has_assembly = self.scene()?.sides().any(|side| side.stage().form == Form::Asm);
        if pane == self.cursor.pane || operand.reg.is_slot() || has_assembly && operand.reg.is_unit() {
            operand.strip
        } else {
            self.scene()?.paired_register(self.cursor.pane, at, operand.position)
        }
    }

    /// The start of the nearest change below or above the cursor.
    pub fn next_change(&self, direction: Direction) -> Option<RowIdx> {
        let hunks = &self.scene()?.hunks;
        match direction {
            Direction::Forward => hunks.iter().copied().find(|&start| start > self.cursor_row),
            Direction::Backward => hunks.iter().copied().rfind(|&start| start < self.cursor_row),
        }
    }

    pub fn registers_on_cursor_line(&self) -> Vec<RegisterOperand<'_>> {
        match self.cursor_side() {
            Some(side) if self.cursor_fold().is_none() => side.registers(self.cursor.line),
            _ => Vec::new(),
        }
    }
}

/// Changing the scene.
impl Viewport {
    pub(super) fn clear(&mut self) {
        self.scene = None;
        self.folds = FoldedRows::default();
    }

    pub(super) fn show_centred(&mut self, scene: Scene, cursor: SceneLine) {
        self.opened_folds.clear();
        self.preferred_pane = Pane::Right;
        self.show(scene, cursor);
        self.select_first_register();
        self.centre();
    }

    /// The cursor keeps its height on the screen and its register, so that the eye need not move.
    pub(super) fn show_in_place(&mut self, scene: Scene, cursor: SceneLine) {
        let lines_above = self.lines_above_cursor();
        self.opened_folds.clear();
        self.preferred_pane = Pane::Right;
        self.show(scene, cursor);
        self.open_enough_above_cursor(lines_above);
        self.top = self.top_with_lines_above(self.cursor_row, lines_above);
    }

    /// For the same stages in another layout.
    pub(super) fn show_anew(&mut self, scene: Scene) {
        let lines_above = self.lines_above_cursor();
        let mut cursor = self.cursor;
        if scene.side(cursor.pane).is_none() {
            let beside = self.scene().and_then(|old| old.line_on(self.cursor_row, Pane::Right));
            let line = beside.filter(|line| line.pane == Pane::Right).map_or(LineIdx::FIRST, |line| line.line);
            cursor = SceneLine { pane: Pane::Right, line };
        }
        self.show(scene, cursor);
        self.top = self.top_with_lines_above(self.cursor_row, lines_above);
    }

    fn show(&mut self, scene: Scene, cursor: SceneLine) {
        self.cursor_row = scene.row_of(cursor).unwrap_or(RowIdx::new(0));
        self.cursor = scene.line_on(self.cursor_row, cursor.pane).unwrap_or(cursor);
        self.scene = Some(Arc::new(scene));
        self.operand = None;
        self.reset_folds();
    }
}
