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
#[derive(Clone)]
pub struct Bookmark {
    /// As it was when the user was there.
    timeline: Arc<Timeline>,
    /// Among the run's functions. One that was renamed is still there.
    function_number: usize,
    stage: StageIdx,
    fixed_pass: Option<String>,
    anchor: Option<Anchor>,
}

impl Bookmark {
    /// Whether a run that is still loading can show it already, and nothing has gone wrong on the way.
    pub fn is_reached_by(&self, run: &Run) -> bool {
        let Some(timeline) = run.function(&self.timeline.name) else { return false };
        timeline.stages.len() > 1 && timeline.diagnostics.is_empty() && self.missing_from(run).is_none()
    }

    fn pass(&self) -> String {
        self.timeline.stages[self.stage].label()
    }

    /// The name of the function or pass that the run lacks.
    fn missing_from(&self, run: &Run) -> Option<String> {
        let Some(timeline) = self.timeline_in(run) else { return Some(format!("@{}", self.timeline.display_name())) };
        let mut passes = [self.pass()].into_iter().chain(self.fixed_pass.clone());
        passes.find(|pass| timeline.find_stage(pass).is_none())
    }

    fn timeline_in<'a>(&self, run: &'a Run) -> Option<&'a Arc<Timeline>> {
        run.function(&self.timeline.name).filter(|timeline| !timeline.stages.is_empty())
    }

    /// Its function, or else the one that stands in its place.
    fn nearest_timeline<'a>(&self, run: &'a Run) -> Option<&'a Arc<Timeline>> {
        let (up_to_it, later) = run.functions.split_at(run.functions.len().min(self.function_number + 1));
        let mut nearest_first = up_to_it.iter().rev().chain(later);
        self.timeline_in(run).or_else(|| nearest_first.find(|timeline| !timeline.stages.is_empty()))
    }

    /// Its pass, or else the last one before it that `timeline` has too.
    fn nearest_stage(&self, timeline: &Timeline) -> StageIdx {
        if let Some(stage) = timeline.find_stage(&self.pass()) {
            return stage;
        }
        let mut earlier = self.timeline.stages[..self.stage].iter().rev();
        match earlier.find_map(|stage| timeline.find_stage(&stage.label())) {
            Some(stage) if stage > StageIdx::FIRST => stage,
            // The two runs have no pass in common.
            _ => first_stage_of_interest(timeline),
        }
    }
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
    /// Where the user was before a reload took that place away, until they choose another function or pass.
    lost_place: Option<Bookmark>,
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
            lost_place: None,
            departures: Vec::new(),
            opening_pass,
            is_opening: true,
        }
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    /// The function that the user chose, which the run may lack.
    pub(super) fn chosen_function(&self) -> &str {
        self.lost_place.as_ref().map_or(&self.function, |place| &place.timeline.name)
    }

    /// The name of the function or pass that the user chose and the run lacks.
    pub(super) fn missing_from(&self, run: &Run) -> Option<String> {
        self.lost_place.as_ref()?.missing_from(run)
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
        self.lost_place = None;
    }

    pub(super) fn set_left(&mut self, left: Left) {
        self.left = left;
        if let Some(place) = &mut self.lost_place {
            place.fixed_pass = None;
        }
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
        let same_pass = self.bookmark(run).and_then(|bookmark| entered.find_stage(&bookmark.pass()));
        self.stage = same_pass.unwrap_or_else(|| first_stage_of_interest(entered));
        self.function = entered.name.clone();
        self.anchor = None;
        self.lost_place = None;
        if let Left::Fixed(_) = self.left {
            self.left = Left::Previous;
        }
    }

    /// The place that the user chose. `None` while there has been nothing to show.
    pub(super) fn bookmark(&self, run: &Run) -> Option<Bookmark> {
        if self.lost_place.is_some() {
            return self.lost_place.clone();
        }
        let timeline = self.timeline_in(run)?;
        let fixed_pass = match self.left {
            Left::Fixed(stage) => timeline.stages.get(stage).map(|stage| stage.label()),
            Left::Previous | Left::Baseline => None,
        };
        Some(Bookmark {
            timeline: timeline.clone(),
            function_number: run.functions.iter().position(|other| Arc::ptr_eq(other, timeline))?,
            stage: self.stage,
            fixed_pass,
            anchor: self.anchor.clone(),
        })
    }

    /// Finds the place again in a new run. Failing that, it goes to the nearest thing and keeps the bookmark.
    pub(super) fn restore(&mut self, bookmark: Option<Bookmark>, run: &Run) {
        let Some(bookmark) = bookmark else {
            self.go_to_start_of(run);
            return;
        };
        match bookmark.nearest_timeline(run) {
            Some(timeline) => self.go_near(&bookmark, timeline),
            None => self.go_to_start_of(run),
        }
        // While the view is opening, the place is mirdbg's choice and not the user's.
        let is_lost = !self.is_opening && bookmark.missing_from(run).is_some();
        self.lost_place = if is_lost { Some(bookmark) } else { None };
    }

    fn go_near(&mut self, bookmark: &Bookmark, timeline: &Timeline) {
        self.function = timeline.name.clone();
        self.stage = bookmark.nearest_stage(timeline);
        self.anchor = if timeline.name == bookmark.timeline.name { bookmark.anchor.clone() } else { None };
        if let Some(pass) = &bookmark.fixed_pass {
            self.left = timeline.find_stage(pass).map_or(Left::Previous, Left::Fixed);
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
