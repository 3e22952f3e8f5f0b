//! One stage of a scene.

use std::ops::Range;
use std::sync::Arc;

use index_vec::IndexVec;

use crate::analysis::Analysed;
use crate::analysis::waits::Waits;
use crate::diff::Diff;
use crate::mir::{Function, InstrIdx, Line, LineIdx};
use crate::model::{
    DebugLines, Location, Model, RegisterOperand, branches, selectable_in_assembly, selectable_registers,
};
use crate::trace::{Form, Stage, StageIdx, Timeline};
use crate::view::{
    BranchRail, Brevity, CodeText, ExecExtent, Importance, LaneExtent, Pane, RowIdx, Rows, Search, block_name,
    text_labels,
};

/// A stage of some run.
#[derive(Clone)]
pub struct StageRef {
    pub timeline: Arc<Timeline>,
    pub at: StageIdx,
}

impl StageRef {
    pub fn new(timeline: &Arc<Timeline>, at: StageIdx) -> Self {
        Self { timeline: timeline.clone(), at }
    }

    pub fn stage(&self) -> &Stage {
        &self.timeline.stages[self.at]
    }
}

/// By content, so that a later snapshot of the same run needs no new scene.
impl PartialEq for StageRef {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && self.stage().key == other.stage().key && self.timeline.name == other.timeline.name
    }
}

pub struct Side {
    pub timeline: Arc<Timeline>,
    pub at: StageIdx,
    /// `None` unless the stage is MIR.
    pub analysed: Option<Arc<Analysed>>,
    printed_from: Option<PrintedFrom>,
    shows_waits: bool,
    pub exec_extent: ExecExtent,
    pub lane_extent: LaneExtent,
    /// The debug instructions, in order, unless they are shown.
    pub hidden_lines: Vec<LineIdx>,
    /// Where the blocks of IR or assembly start.
    pub labels: Vec<(LineIdx, String)>,
    pub branch_rails: Vec<BranchRail>,
    row_of_line: IndexVec<LineIdx, RowIdx>,
}

/// The MIR that a stage of assembly was printed from. Its marks hold for the assembly too.
struct PrintedFrom {
    stage: Arc<Analysed>,
    diff: Arc<Diff>,
}

impl PrintedFrom {
    fn find(model: &Model, source: &StageRef) -> Option<Self> {
        if source.stage().form != Form::Asm {
            return None;
        }
        let stage = model.analysed(&source.timeline.stages[source.at.previous()?])?;
        Some(Self { stage, diff: model.step(&source.timeline, source.at)? })
    }
}

impl Side {
    /// Runs the analyses that drawing reads, so that the UI thread finds them done.
    pub(super) fn analyse(model: &Model, source: &StageRef, debug_lines: DebugLines) -> Self {
        let mut side = Self {
            timeline: source.timeline.clone(),
            at: source.at,
            analysed: model.analysed(source.stage()),
            printed_from: PrintedFrom::find(model, source),
            shows_waits: false,
            exec_extent: ExecExtent::default(),
            lane_extent: LaneExtent::default(),
            hidden_lines: model.hidden_lines(source.stage(), debug_lines),
            labels: Vec::new(),
            branch_rails: Vec::new(),
            row_of_line: IndexVec::new(),
        };
        if let Some(stage) = side.marked_stage() {
            stage.pressures();
            // Before the pass that inserts them, only fences have left waits.
            let shows_waits = source.timeline.wait_stage().is_none_or(|first| first <= source.at)
                && stage.waits().is_some_and(|waits| waits.all().next().is_some());
            let exec_extent = ExecExtent::of(stage);
            let lane_extent = LaneExtent::of(stage);
            side.exec_extent = exec_extent;
            side.lane_extent = lane_extent;
            side.shows_waits = shows_waits;
        }
        if side.analysed.is_none() {
            side.labels = text_labels(source.stage());
        }
        // The first of these reads the module's metadata.
        side.location(LineIdx::FIRST);
        side
    }

    pub(super) fn place_in(&mut self, rows: &Rows, pane: Pane) {
        self.row_of_line = rows.by_line(pane, self.stage().body.lines.len());
        if let Some(function) = self.function() {
            self.branch_rails = BranchRail::lay_out(&branches(function), &self.row_of_line);
        }
    }

    pub fn stage(&self) -> &Stage {
        &self.timeline.stages[self.at]
    }

    /// Whether `timeline`, which may be a later snapshot or another run, has this same stage in the same place.
    pub fn is_stage_of(&self, timeline: &Timeline) -> bool {
        timeline.stages.get(self.at).is_some_and(|stage| stage.key == self.stage().key)
    }

    pub fn function(&self) -> Option<&Function> {
        Some(&self.analysed.as_ref()?.function)
    }

    pub fn line(&self, line: LineIdx) -> Option<&Line> {
        self.stage().body.lines.get(line)
    }

    /// With nothing marked on it yet.
    pub fn code_text(&self, index: LineIdx, importance: Importance) -> Option<CodeText<'_>> {
        let mut text = CodeText { line: self.line(index)?, target: None, indent: 0, importance, kept: Vec::new() };
        if let Some(function) = self.function()
            && let Some(block) = function.block_on_line(index)
        {
            text.target = Some(function.target);
            let is_in_bundle = function.instr_on_line(index).is_some_and(|at| function.bundle_head(at) != at);
            if is_in_bundle {
                text.indent = 3;
            } else if index != function.header_line(block) {
                text.indent = 1;
            }
        }
        Some(text)
    }

    /// The name of the block that holds a line.
    pub fn block_name(&self, line: LineIdx) -> Option<String> {
        if let Some(function) = self.function() {
            return Some(block_name(function, function.block_on_line(line)?));
        }
        let started = self.labels.partition_point(|(start, _)| *start <= line);
        self.labels[..started].last().map(|(_, name)| name.clone())
    }

    pub fn row_of(&self, line: LineIdx) -> Option<RowIdx> {
        self.row_of_line.get(line).copied()
    }

    pub fn instr(&self, line: LineIdx) -> Option<(&Analysed, InstrIdx)> {
        let stage = self.analysed.as_deref()?;
        Some((stage, stage.function.instr_on_line(line)?))
    }

    /// The operands of a line that the cursor can stand on.
    pub fn registers(&self, line: LineIdx) -> Vec<RegisterOperand<'_>> {
        match (self.marked_instr(line), self.line(line)) {
            (Some((stage, at)), Some(text)) if self.printed_from.is_some() => {
                selectable_in_assembly(stage, at, text.text())
            }
            (Some((stage, at)), _) => selectable_registers(stage, at),
            (None, _) => Vec::new(),
        }
    }
}

/// What the marks are read from: the stage itself, or for assembly the MIR that it was printed from.
impl Side {
    pub fn marked_stage(&self) -> Option<&Analysed> {
        self.analysed.as_deref().or(self.printed_from.as_ref().map(|from| &*from.stage))
    }

    pub fn marked_at(&self) -> StageIdx {
        if self.printed_from.is_some() { self.at - 1 } else { self.at }
    }

    /// A line of assembly whose instruction is a guess has no marks.
    pub fn marked_line(&self, line: LineIdx) -> Option<(&Analysed, LineIdx)> {
        let Some(PrintedFrom { stage, diff }) = &self.printed_from else {
            return Some((self.analysed.as_deref()?, line));
        };
        let source = diff.source_of(line)?;
        if diff.is_guess(line) { None } else { Some((stage, source)) }
    }

    pub fn marked_instr(&self, line: LineIdx) -> Option<(&Analysed, InstrIdx)> {
        let (stage, line) = self.marked_line(line)?;
        Some((stage, stage.function.instr_on_line(line)?))
    }

    /// Where in the source a line comes from.
    pub fn location(&self, line: LineIdx) -> Location {
        match self.marked_line(line) {
            Some((stage, line)) => Location::of(&self.timeline, self.marked_at(), Some(&stage.function), line),
            None => Location::of(&self.timeline, self.at, None, line),
        }
    }

    /// The parts of a line's exact text that a search finds. `shown` is that line on the screen.
    pub fn matches(&self, search: &Search, line: LineIdx, shown: &CodeText, brevity: Brevity) -> Vec<Range<usize>> {
        let Some(source_line) = search.source_line() else {
            return search.ranges(self.stage(), self.function(), line, shown, brevity);
        };
        if !self.location(line).involves(source_line) {
            return Vec::new();
        }
        let range = match self.instr(line) {
            Some((stage, at)) => stage.function.instr(at).opcode_span.range(),
            None => {
                let text = shown.line.text();
                let start = text.len() - text.trim_start().len();
                start..start + text.split_whitespace().next().map_or(0, str::len)
            }
        };
        vec![range]
    }

    /// The reverse of [`Self::marked_instr`].
    pub fn line_showing(&self, at: InstrIdx) -> Option<LineIdx> {
        let line = self.marked_stage()?.function.line_of(at);
        self.printed_from.as_ref().map_or(Some(line), |from| from.diff.new_of(line))
    }

    pub fn waits(&self) -> Option<&Waits> {
        if self.shows_waits { self.marked_stage()?.waits() } else { None }
    }
}
