//! Where the user wants to be: the function, the pass and the instruction. What is shown follows, and may lag behind.

use std::sync::Arc;

use crate::model::{Anchor, first_stage_of_interest};
use crate::trace::{Run, StageIdx, Timeline};

/// What the left pane shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Left {
    Previous,
    Fixed(StageIdx),
    Baseline,
}

/// A position by its names, which hold in any run. A reload may add or drop stages, and so change their numbers.
pub struct Bookmark {
    function: String,
    pass: String,
    fixed_pass: Option<String>,
}

impl Bookmark {
    /// Whether a run that is still loading can show it already, and nothing has gone wrong on the way.
    pub fn is_reached_by(&self, run: &Run) -> bool {
        let Some(timeline) = run.function(&self.function) else { return false };
        timeline.stages.len() > 1 && timeline.find_stage(&self.pass).is_some() && timeline.diagnostics.is_empty()
    }
}

/// Why one run takes the place of another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadCause {
    /// The flags are new, so the passes may be quite different.
    #[default]
    Settings,
    /// A file changed, so the passes are much the same.
    Rebuild,
}

/// A place that the user jumped away from.
pub struct Departure {
    pub function: String,
    pub anchor: Anchor,
}

pub struct Position {
    function: String,
    stage: StageIdx,
    left: Left,
    /// The instruction that the user last put the cursor on, which steps keep it on.
    anchor: Option<Anchor>,
    departures: Vec<Departure>,
    /// From `-p`.
    opening_pass: Option<String>,
    is_opening: bool,
}

impl Position {
    pub(super) fn new(opening_pass: Option<String>) -> Self {
        Self {
            function: String::new(),
            stage: StageIdx::FIRST,
            left: Left::Previous,
            anchor: None,
            departures: Vec::new(),
            opening_pass,
            is_opening: true,
        }
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    pub fn stage(&self) -> StageIdx {
        self.stage
    }

    pub fn left(&self) -> Left {
        self.left
    }

    pub(super) fn anchor(&self) -> Option<&Anchor> {
        self.anchor.as_ref()
    }

    pub(super) fn opening_pass(&self) -> Option<&str> {
        self.opening_pass.as_deref()
    }

    /// Nothing has been pressed yet, so the view may still move to what matters most.
    pub(super) fn is_opening(&self) -> bool {
        self.is_opening
    }

    pub(super) fn is_at(&self, function: &str, stage: StageIdx) -> bool {
        self.function == function && self.stage == stage
    }

    /// `None` unless the run has both the function and the stage.
    pub(super) fn timeline_in<'a>(&self, run: &'a Run) -> Option<&'a Arc<Timeline>> {
        run.function(&self.function).filter(|timeline| self.stage < timeline.stages.len())
    }

    pub(super) fn end_opening(&mut self) {
        self.is_opening = false;
    }

    pub(super) fn set_stage(&mut self, stage: StageIdx) {
        self.stage = stage;
    }

    pub(super) fn set_left(&mut self, left: Left) {
        self.left = left;
    }

    pub(super) fn set_anchor(&mut self, anchor: Option<Anchor>) {
        self.anchor = anchor;
    }

    /// The cursor has followed its instruction to `landed`. The anchor stays, so that stepping on and back returns to
    /// the same instruction, also across a pass that deleted it. Only between IR and machine code is there no way back.
    pub(super) fn followed_to(&mut self, landed: Option<Anchor>) {
        let Some(landed) = landed else { return };
        let still_holds = self.anchor.as_ref().is_some_and(|anchor| anchor.is_in_ir() == landed.is_in_ir());
        if !still_holds {
            self.anchor = Some(landed);
        }
    }

    /// Stays at the same pass, if the function `entered` has it.
    pub(super) fn enter_function(&mut self, run: &Run, entered: &Timeline) {
        let same_pass = self.bookmark(run).and_then(|bookmark| entered.find_stage(&bookmark.pass));
        self.stage = same_pass.unwrap_or_else(|| first_stage_of_interest(entered));
        self.function = entered.name.clone();
        self.anchor = None;
        if let Left::Fixed(_) = self.left {
            self.left = Left::Previous;
        }
    }

    /// `None` while there is nothing to show.
    pub(super) fn bookmark(&self, run: &Run) -> Option<Bookmark> {
        let timeline = self.timeline_in(run)?;
        let fixed_pass = match self.left {
            Left::Fixed(stage) => timeline.stages.get(stage).map(|stage| stage.label()),
            Left::Previous | Left::Baseline => None,
        };
        Some(Bookmark { function: self.function.clone(), pass: timeline.stages[self.stage].label(), fixed_pass })
    }

    /// Finds the place again in a new run, or else the nearest thing to it.
    pub(super) fn restore(&mut self, bookmark: Option<&Bookmark>, run: &Run, cause: LoadCause) {
        if let Some(bookmark) = bookmark
            && let Some(timeline) = run.function(&bookmark.function)
            && !timeline.stages.is_empty()
        {
            self.restore_stages(bookmark, timeline, cause);
        } else {
            self.go_to_start_of(run);
        }
    }

    fn restore_stages(&mut self, bookmark: &Bookmark, timeline: &Timeline, cause: LoadCause) {
        self.stage = match (timeline.find_stage(&bookmark.pass), cause) {
            (Some(stage), _) => stage,
            (None, LoadCause::Rebuild) => self.stage.min(timeline.stages.last_idx()),
            (None, LoadCause::Settings) => first_stage_of_interest(timeline),
        };
        if let Some(pass) = &bookmark.fixed_pass
            && let Some(stage) = timeline.find_stage(pass)
        {
            self.left = Left::Fixed(stage);
        }
    }

    fn go_to_start_of(&mut self, run: &Run) {
        let first = run.functions.iter().find(|timeline| !timeline.stages.is_empty());
        self.function = first.map(|timeline| timeline.name.clone()).unwrap_or_default();
        self.stage = StageIdx::FIRST;
        self.anchor = None;
    }

    /// Remembers the way back to `cursor`, or without one to the anchor. The moves of the opening are not the user's.
    pub(super) fn depart(&mut self, cursor: Option<Anchor>) {
        if let Some(anchor) = &self.anchor
            && !self.is_opening
        {
            let anchor = cursor.unwrap_or_else(|| anchor.clone());
            self.departures.push(Departure { function: self.function.clone(), anchor });
        }
    }

    pub(super) fn take_last_departure(&mut self) -> Option<Departure> {
        self.departures.pop()
    }
}
