//! One or two stages with all that drawing them needs, built off the UI thread.

mod lines;
mod measure;
mod requests;

use std::sync::{Arc, OnceLock};

use index_vec::{IndexVec, index_vec};

pub use lines::SetLine;
pub use requests::{BuiltScene, Cursor, Landing, SceneRequest, SceneRequests};

use super::side::Side;
use crate::diff::{Diff, Numbering};
use crate::mir::{InstrIdx, LineIdx};
use crate::model::{Model, StagePair};
use crate::target::RegPart;
use crate::trace::{Form, StageIdx};
use crate::view::{FoldedRows, GutterContent, Layout, Pane, RowIdx, Rows};

/// A line of one of the two stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SceneLine {
    pub pane: Pane,
    pub line: LineIdx,
}

pub struct Scene {
    pub left: Option<Side>,
    pub right: Side,
    /// The left side is another run's.
    pub left_is_foreign: bool,
    pub diff: Option<Arc<Diff>>,
    pub rows: Rows,
    /// The first row of each run of changed rows.
    pub hunks: Vec<RowIdx>,
    /// Before the user has opened any.
    pub folds: FoldedRows,
    pub gutter_content: GutterContent,
    pub layout: Layout,
    /// A width that nearly all of its lines have room in, with nothing left out.
    pub usual_line_width: usize,
    /// For each line of the right side, the stage that answers for it.
    pub blame: Option<IndexVec<LineIdx, StageIdx>>,
    /// How many lines of the screen each row takes. Only the rows that come into view are ever measured.
    heights: IndexVec<RowIdx, OnceLock<u16>>,
    marked_lines: lines::MarkedLines,
}

impl Scene {
    pub fn new(model: &Model, request: &SceneRequest) -> Self {
        let mut scene = Self::side_by_side(model, request);
        scene.choose_layout(request);
        if scene.is_unified()
            && let Some(diff) = &scene.diff
        {
            scene.rows.unify(diff);
            // One pane does not mix two languages.
            scene.left.take_if(|left| left.stage().form != scene.right.stage().form);
            scene.place_sides();
        }
        scene.hunks = scene.rows.hunks();
        scene.folds = scene.fold_quiet_rows();
        scene.heights = index_vec![OnceLock::new(); scene.rows.len()];
        scene
    }

    /// It has its rows, and no layout yet.
    fn side_by_side(model: &Model, request: &SceneRequest) -> Self {
        let numbering = if request.left_is_foreign { Numbering::Separate } else { Numbering::Shared };
        let diff = || {
            let old = request.left.as_ref()?.stage();
            Some(model.diff_as_read(old, request.right.stage(), numbering, request.debug_lines))
        };
        let left = || request.left.as_ref().map(|left| Side::analyse(model, left, request.debug_lines));
        let right = || Side::analyse(model, &request.right, request.debug_lines);
        let (diff, (left, right)) = rayon::join(diff, || rayon::join(left, right));

        let mut rows = Rows::new(diff.as_deref(), right.stage());
        if let Some(left) = &left {
            rows.hide(Pane::Left, &left.hidden_lines);
        }
        rows.hide(Pane::Right, &right.hidden_lines);
        if !request.wishes.exact {
            rows.drop_boilerplate(left.as_ref().map(Side::stage), right.stage());
        }
        let mut scene = Self {
            blame: request.blame.map(|kind| model.blame(&right.timeline, right.at, kind)),
            left,
            right,
            left_is_foreign: request.left_is_foreign,
            diff,
            rows,
            hunks: Vec::new(),
            folds: FoldedRows::default(),
            gutter_content: GutterContent::default(),
            layout: Layout::bare(request.room),
            usual_line_width: 0,
            heights: IndexVec::new(),
            marked_lines: lines::MarkedLines::default(),
        };
        scene.place_sides();
        scene
    }

    fn place_sides(&mut self) {
        if let Some(left) = &mut self.left {
            left.place_in(&self.rows, Pane::Left);
        }
        self.right.place_in(&self.rows, Pane::Right);
    }

    pub fn is_unified(&self) -> bool {
        self.layout.left_width.is_none()
    }

    pub fn side(&self, pane: Pane) -> Option<&Side> {
        match pane {
            Pane::Left => self.left.as_ref(),
            Pane::Right => Some(&self.right),
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        self.left.iter().chain([&self.right])
    }

    pub fn row_of(&self, at: SceneLine) -> Option<RowIdx> {
        self.side(at.pane)?.row_of(at.line)
    }

    /// The line of the other pane that this one is paired with.
    pub fn counterpart(&self, at: SceneLine) -> Option<SceneLine> {
        let (Some(diff), Some(_)) = (&self.diff, &self.left) else { return None };
        let line = match at.pane {
            Pane::Left => diff.new_of(at.line)?,
            Pane::Right => diff.old_of(at.line)?,
        };
        Some(SceneLine { pane: at.pane.other(), line })
    }

    /// The register of the other pane that stands for an operand of an instruction in `pane`.
    pub fn paired_register(&self, pane: Pane, at: InstrIdx, position: usize) -> Option<RegPart> {
        let keeps_numbers = !self.left_is_foreign && self.diff.as_ref()?.summary.renumbered == 0;
        let pair = StagePair {
            here: self.side(pane)?.analysed.as_ref()?,
            there: self.side(pane.other())?.analysed.as_ref()?,
            numbering: if keeps_numbers { Numbering::Shared } else { Numbering::Separate },
            partner_of: &|line| Some(self.counterpart(SceneLine { pane, line })?.line),
        };
        pair.paired_register(at, position)
    }

    /// The line that the cursor takes on a row.
    pub fn line_on(&self, row: RowIdx, preferred: Pane) -> Option<SceneLine> {
        let row = self.rows.get(row)?;
        let preferred = if self.is_unified() { Pane::Right } else { preferred };
        for pane in [preferred, preferred.other()] {
            if let Some(line) = pane.line_in(row) {
                return Some(SceneLine { pane, line });
            }
        }
        None
    }

    /// In IR, which is not parsed, every line counts.
    fn is_code(&self, at: SceneLine) -> bool {
        self.side(at.pane).is_some_and(|side| side.marked_stage().is_none() || side.marked_instr(at.line).is_some())
    }

    /// Whether all of the right side is new, since it was made from IR.
    fn is_instruction_selection(&self) -> bool {
        let right = &self.right;
        let follows_ir = right.at.previous().is_some_and(|before| right.timeline.stages[before].form == Form::Ir);
        follows_ir && right.stage().form == Form::Mir
    }
}
