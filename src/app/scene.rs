//! One or two stages with all that drawing them needs, built off the UI thread.

use std::sync::Arc;

use index_vec::IndexVec;

use super::latest::{Latest, Ticket};
use super::side::{Side, StageRef};
use super::{Job, Message, Queue};
use crate::diff::{Diff, Numbering};
use crate::mir::LineIdx;
use crate::model::{Anchor, Model};
use crate::trace::{Form, StageIdx};
use crate::view::{Pane, RowIdx, Rows};

/// A line of one of the two stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SceneLine {
    pub pane: Pane,
    pub line: LineIdx,
}

/// What a scene shows. An equal request needs no new scene.
#[derive(Clone, PartialEq)]
pub struct SceneRequest {
    pub left: Option<StageRef>,
    pub right: StageRef,
    pub left_is_foreign: bool,
    pub unified: bool,
    pub exact: bool,
    pub blame: bool,
}

impl SceneRequest {
    fn diff(&self, model: &Model) -> Option<Arc<Diff>> {
        let numbering = if self.left_is_foreign { Numbering::Separate } else { Numbering::Shared };
        Some(model.diff(self.left.as_ref()?.stage(), self.right.stage(), numbering))
    }

    fn sides(&self, model: &Model) -> (Option<Side>, Side) {
        let left = || self.left.as_ref().map(|left| Side::analyse(model, left));
        rayon::join(left, || Side::analyse(model, &self.right))
    }
}

/// Where the cursor goes in a new scene.
#[derive(Clone)]
pub enum Landing {
    FirstChange,
    /// A line of the right side.
    Line(LineIdx),
    Follow(Anchor),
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
    pub unified: bool,
    /// For each line of the right side, the stage that last changed it.
    pub blame: Option<IndexVec<LineIdx, StageIdx>>,
}

impl Scene {
    pub fn new(model: &Model, request: &SceneRequest) -> Self {
        let (diff, (mut left, mut right)) = rayon::join(|| request.diff(model), || request.sides(model));
        let mut rows = Rows::new(diff.as_deref(), right.stage());
        if !request.exact {
            rows.fold(right.stage());
        }
        if request.unified {
            rows.unify();
            // One pane does not mix two languages.
            left.take_if(|left| left.stage().form != right.stage().form);
        }
        if let Some(left) = &mut left {
            left.place_in(&rows, Pane::Left);
        }
        right.place_in(&rows, Pane::Right);
        let blame = if request.blame { Some(model.blame(&right.timeline, right.at)) } else { None };
        let hunks = rows.hunks();
        let SceneRequest { left_is_foreign, unified, .. } = *request;
        Self { left, right, left_is_foreign, diff, rows, hunks, unified, blame }
    }

    pub fn side(&self, pane: Pane) -> Option<&Side> {
        match pane {
            Pane::Left => self.left.as_ref(),
            Pane::Right => Some(&self.right),
        }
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

    /// The line that the cursor takes on a row.
    pub fn line_on(&self, row: RowIdx, preferred: Pane) -> Option<SceneLine> {
        let row = self.rows.get(row)?;
        let preferred = if self.unified { Pane::Right } else { preferred };
        for pane in [preferred, preferred.other()] {
            if let Some(line) = pane.line_in(row) {
                return Some(SceneLine { pane, line });
            }
        }
        None
    }

    fn land(&self, model: &Model, landing: &Landing) -> SceneLine {
        let Side { timeline, at, .. } = &self.right;
        let shows_ir = self.right.stage().form == Form::Ir;
        match landing {
            Landing::Line(line) => SceneLine { pane: Pane::Right, line: *line },
            // No line can be followed between IR and machine code.
            Landing::Follow(anchor) if anchor.is_in_ir() == shows_ir => {
                let place = anchor.within(model, timeline, *at);
                SceneLine { pane: Pane::Right, line: model.follow(timeline, place, *at) }
            }
            Landing::Follow(_) | Landing::FirstChange => self.first_line_of_interest(),
        }
    }

    /// The first changed instruction, else the first changed line, else the first instruction.
    fn first_line_of_interest(&self) -> SceneLine {
        let mut first_change = None;
        let mut first_code = None;
        for (index, row) in self.rows.iter() {
            if !row.is_change() && first_code.is_some() {
                continue;
            }
            let Some(line) = self.line_on(index, Pane::Right) else { continue };
            match (row.is_change(), self.is_code(line)) {
                (true, true) => return line,
                (true, false) => first_change = first_change.or(Some(line)),
                (false, true) => first_code = Some(line),
                (false, false) => {}
            }
        }
        first_change.or(first_code).unwrap_or(SceneLine { pane: Pane::Right, line: LineIdx::FIRST })
    }

    /// In IR and assembly, which are not parsed, every line counts.
    fn is_code(&self, at: SceneLine) -> bool {
        self.side(at.pane).is_some_and(|side| side.analysed.is_none() || side.instr(at.line).is_some())
    }
}

pub struct BuiltScene {
    pub scene: Scene,
    pub cursor: SceneLine,
    /// The cursor was asked to follow its instruction, and so is to keep its height on the screen.
    pub follows_cursor: bool,
}

/// Remembers which scene was last asked for.
#[derive(Default)]
pub struct SceneRequests {
    last: Option<SceneRequest>,
    tickets: Latest,
}

impl SceneRequests {
    pub fn last(&self) -> Option<&SceneRequest> {
        self.last.as_ref()
    }

    pub fn is_awaited(&self) -> bool {
        self.tickets.is_awaited()
    }

    pub fn ask(&mut self, request: SceneRequest, landing: Landing) -> Job {
        self.last = Some(request.clone());
        let ticket = self.tickets.issue();
        Job::new(Queue::Scene, "scene", move |reviewer, _| {
            let scene = Scene::new(&reviewer.model, &request);
            let cursor = scene.land(&reviewer.model, &landing);
            let follows_cursor = matches!(landing, Landing::Follow(_));
            Message::Scene(ticket, Box::new(BuiltScene { scene, cursor, follows_cursor }))
        })
    }

    pub fn cancel(&mut self) {
        self.last = None;
        self.tickets.cancel();
    }

    pub fn accept(&mut self, ticket: Ticket) -> bool {
        self.tickets.accept(ticket)
    }
}
