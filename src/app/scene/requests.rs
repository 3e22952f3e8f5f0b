//! Asking for a scene, and where the cursor lands in it.

use super::{Scene, SceneLine};
use crate::app::latest::{Latest, Ticket};
use crate::app::side::StageRef;
use crate::app::{Job, Message, Queue};
use crate::mir::LineIdx;
use crate::model::{Anchor, Blame, DebugLines, Model};
use crate::trace::Form;
use crate::view::{LayoutWishes, Pane, Room, is_move_note};

/// What a scene shows. An equal request needs no new scene.
#[derive(Clone, PartialEq)]
pub struct SceneRequest {
    pub left: Option<StageRef>,
    pub right: StageRef,
    pub left_is_foreign: bool,
    pub room: Room,
    pub wishes: LayoutWishes,
    pub debug_lines: DebugLines,
    pub blame: Option<Blame>,
}

impl SceneRequest {
    fn has_same_stages(&self, other: &Self) -> bool {
        self.left == other.left && self.right == other.right
    }
}

/// Where the cursor goes in a new scene.
#[derive(Clone)]
pub enum Landing {
    FirstChange,
    /// A line of the right side.
    Line(LineIdx),
    Follow(Anchor),
    /// The stages are those in view, and only their layout is new.
    Stay,
}

pub enum Cursor {
    Centred(SceneLine),
    /// It has followed its instruction, and so is to keep its height on the screen.
    Followed(SceneLine),
    Unmoved,
}

pub struct BuiltScene {
    pub scene: Scene,
    pub cursor: Cursor,
}

impl Scene {
    fn land(&self, model: &Model, landing: &Landing) -> Cursor {
        let shows_ir = self.right.stage().form == Form::Ir;
        match landing {
            Landing::Stay => Cursor::Unmoved,
            Landing::FirstChange => Cursor::Centred(self.first_line_of_interest()),
            Landing::Line(line) => Cursor::Centred(SceneLine { pane: Pane::Right, line: *line }),
            // No line can be followed between IR and machine code.
            Landing::Follow(anchor) if anchor.is_in_ir() != shows_ir => Cursor::Followed(self.first_line_of_interest()),
            Landing::Follow(anchor) => {
                let place = anchor.within(model, &self.right.timeline, self.right.at);
                let line = model.follow(&self.right.timeline, place, self.right.at);
                Cursor::Followed(SceneLine { pane: Pane::Right, line })
            }
        }
    }

    /// The first changed instruction, else the first changed line, else the first instruction.
    fn first_line_of_interest(&self) -> SceneLine {
        let mut first_change = None;
        let mut first_code = None;
        for (index, row) in self.rows.iter() {
            if !row.is_change() && first_code.is_some() || self.is_unified() && is_move_note(row) {
                continue;
            }
            let Some(mut line) = self.line_on(index, Pane::Right) else { continue };
            if line.pane == Pane::Left && self.is_unified() {
                line = self.counterpart(line).unwrap_or(line);
            }
            match (row.is_change(), self.is_code(line)) {
                (true, true) => return line,
                (true, false) => first_change = first_change.or(Some(line)),
                (false, true) => first_code = Some(line),
                (false, false) => {}
            }
        }
        first_change.or(first_code).unwrap_or(SceneLine { pane: Pane::Right, line: LineIdx::FIRST })
    }
}

/// Remembers which scene was last asked for.
#[derive(Default)]
pub struct SceneRequests {
    last: Option<(SceneRequest, Landing)>,
    tickets: Latest,
}

impl SceneRequests {
    pub fn last(&self) -> Option<&SceneRequest> {
        self.last.as_ref().map(|(request, _)| request)
    }

    /// For a request that differs from the last only in its layout. It keeps the aim of one that is still on its way.
    /// So it does while the view is opening, since where the cursor lands depends on the layout.
    pub fn landing_for_new_layout(&self, request: &SceneRequest, is_opening: bool) -> Option<Landing> {
        let (last, landing) = self.last.as_ref()?;
        if !last.has_same_stages(request) {
            None
        } else if self.is_awaited() || is_opening {
            Some(landing.clone())
        } else {
            Some(Landing::Stay)
        }
    }

    pub fn is_awaited(&self) -> bool {
        self.tickets.is_awaited()
    }

    pub fn ask(&mut self, request: SceneRequest, landing: Landing) -> Job {
        self.last = Some((request.clone(), landing.clone()));
        let ticket = self.tickets.issue();
        Job::new(Queue::Scene, "scene", move |reviewer, _| {
            let scene = Scene::new(&reviewer.model, &request);
            let cursor = scene.land(&reviewer.model, &landing);
            Message::Scene(ticket, Box::new(BuiltScene { scene, cursor }))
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
