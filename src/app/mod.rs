//! The UI's state, without a terminal. Keys and [`Message`]s change it, and it leaves [`Effect`]s for the terminal
//! loop to carry out. It never waits, and it computes no facts.
//!
//! It has three main parts, none of which knows the others' state:
//!
//! - the [`Session`] has the runs, and what is known about them;
//! - the [`Position`] is where the user wants to be;
//! - the [`Viewport`] is what is shown.
//!
//! [`App`] keeps them in step. Whatever changes the session or the position, [`App::refresh`] then asks for the scene
//! that they call for, and that scene later arrives in the viewport.

mod action;
mod debugger;
mod detail;
mod effect;
mod latest;
mod list;
mod loading;
mod message;
mod navigation;
mod opening;
mod pins;
mod position;
mod scene;
mod search;
mod session;
mod side;
mod source;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod viewport;

use std::sync::Arc;

pub use action::Action;
pub use debugger::{RunStep, Runs, ShownStep};
pub use effect::{Effect, Job, Queue, WhichRun};
pub use latest::Ticket;
pub use list::{Choice, Item, List};
pub use message::Message;
pub use pins::ShownPin;
pub use position::Left;
pub use scene::{Scene, SceneLine, SetLine};
pub use search::WantedMatch;
pub use session::{RunFinding, Session, Sighting};
pub use side::Side;
pub use viewport::{Direction, Viewport, VisibleRow};

use crate::diff::Summary;
use crate::lit::Updated;
use crate::model::{Anchor, Blame, DebugLines, Model, Pairing, Place};
use crate::plan::Request;
use crate::simulate::Given;
use crate::target::RegPart;
use crate::trace::{StageIdx, Timeline};
use crate::view::{Pane, Room, Tone};
use debugger::Debugger;
use detail::{CursorDetail, Detail};
use latest::Latest;
use pins::Pins;
use position::Position;
use scene::SceneRequests;
use search::Searching;
use source::SourceView;

/// What the command line asks for.
pub struct Start {
    pub request: Request,
    /// The second run of `compare`.
    pub other: Option<Request>,
    pub pass: Option<String>,
    pub watch: bool,
    /// The inputs on which stages are run.
    pub given: Given,
}

/// How the user wants the code shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    pub exact: bool,
    pub debug_lines: DebugLines,
    pub blame: Option<Blame>,
    /// `None` leaves it to the layout.
    pub pressure: Option<bool>,
    /// `None` leaves it to the layout.
    pub unified: Option<bool>,
    /// Whether each instruction has its value beside it.
    pub values: bool,
}

/// A sentence that is shown until the next key. In it, `{action-name}` stands for that action's key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub tone: Tone,
    pub text: String,
}

impl Remark {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }
}

/// The last time that the test's CHECK lines were regenerated.
pub enum CheckUpdate {
    None,
    Running,
    Failed(String),
    Done(Box<Updated>),
}

pub struct App {
    session: Session,
    position: Position,
    viewport: Viewport,
    pins: Pins,
    debugger: Debugger,
    detail: CursorDetail,
    scene_requests: SceneRequests,
    list_requests: Latest,
    searching: Searching,
    source: SourceView,
    room: Room,
    effects: Vec<Effect>,
    // No other state depends on these, so panels set them as they like.
    pub switches: Switches,
    pub remark: Option<Remark>,
    pub check_update: CheckUpdate,
}

/// Reading.
impl App {
    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn position(&self) -> &Position {
        &self.position
    }

    pub fn viewport(&self) -> &Viewport {
        &self.viewport
    }

    pub fn pins(&self) -> &Pins {
        &self.pins
    }

    pub fn detail(&self) -> &Detail {
        self.detail.get()
    }

    /// The function in view. It has the stage of the position.
    pub fn timeline(&self) -> Option<&Arc<Timeline>> {
        self.position.timeline_in(self.session.run())
    }

    /// How the function in view pairs with the baseline's.
    pub fn pairing(&self) -> Option<&Pairing> {
        self.session.baseline().pairing_of(self.timeline()?)
    }

    /// A pass that only reordered live-ins, or only touched hidden lines, has no change to show.
    pub fn shows_change(&self, timeline: &Timeline, stage: StageIdx) -> bool {
        let summary = self.session.reviews().summary_at(timeline, stage, self.switches.debug_lines);
        timeline.stages[stage].changed && summary != Some(Summary::default())
    }

    /// Whether keys that act on the code in view must wait.
    pub fn is_busy(&self) -> bool {
        self.scene_requests.is_awaited() || self.debugger.is_awaited() || self.awaits_answer()
    }

    /// Whether a list or a search is on its way, which any key must wait for.
    pub fn awaits_answer(&self) -> bool {
        self.list_requests.is_awaited() || self.searching.is_awaited()
    }

    /// The cursor's line, in the latest snapshot of its function that has this stage.
    pub fn cursor_anchor(&self) -> Option<Anchor> {
        let cursor = self.viewport.cursor();
        let side = self.viewport.cursor_side()?;
        side.line(cursor.line)?;
        let timeline = self.timeline_shown_in(cursor.pane).unwrap_or(&side.timeline);
        Some(Anchor { timeline: timeline.clone(), place: Place { stage: side.at, line: cursor.line } })
    }

    /// The findings that show in a pane.
    pub fn sightings_in(&self, pane: Pane) -> Vec<Sighting<'_>> {
        let side = self.viewport.scene().and_then(|scene| scene.side(pane));
        let (Some(side), Some(timeline)) = (side, self.timeline_shown_in(pane)) else { return Vec::new() };
        self.session.reviews().sightings_at(timeline, side.at)
    }

    /// The function in view, unless the pane shows another run, or a scene that is out of date.
    fn timeline_shown_in(&self, pane: Pane) -> Option<&Arc<Timeline>> {
        let scene = self.viewport.scene()?;
        if pane == Pane::Left && scene.left_is_foreign {
            return None;
        }
        let side = scene.side(pane)?;
        self.timeline().filter(|timeline| side.is_stage_of(timeline))
    }
}

/// Messages in, and effects out.
impl App {
    /// `room` holds until the first frame tells the real one.
    pub fn new(start: Start, room: Room) -> Self {
        let mut session = Session::new(start.request, start.other, start.watch);
        let first_load = session.first_load();
        Self {
            session,
            position: Position::new(start.pass),
            viewport: Viewport::default(),
            pins: Pins::default(),
            debugger: Debugger::new(start.given),
            detail: CursorDetail::default(),
            scene_requests: SceneRequests::default(),
            list_requests: Latest::default(),
            effects: vec![first_load],
            switches: Switches::default(),
            searching: Searching::default(),
            source: SourceView::default(),
            check_update: CheckUpdate::None,
            room,
            remark: None,
        }
    }

    pub fn receive(&mut self, message: Message) {
        tracing::debug!(kind = message.name(), "message");
        match message {
            Message::Snapshot { ticket, run, loaded } => self.receive_snapshot(ticket, run, *loaded),
            Message::Reviewed(reviews) => {
                self.session.receive_reviews(reviews);
                self.tell_of_new_findings();
                opening::steer(self);
                self.unfold_findings();
            }
            Message::Judged(ticket, judgement) => {
                let next = self.session.receive_judgement(ticket, judgement);
                self.start(next);
            }
            Message::Paired(paired) => self.receive_pairing(paired),
            Message::Scene(ticket, built) => {
                if self.scene_requests.accept(ticket) {
                    self.install_scene(*built);
                }
            }
            Message::Detail(ticket, detail) => self.detail.receive(ticket, detail),
            Message::Runs(ticket, runs) => self.receive_runs(ticket, *runs),
            Message::PinsTraced(traced) => self.pins.receive(traced),
            Message::Matches(ticket, matches, wanted) => self.receive_matches(ticket, matches, wanted),
            Message::List(ticket, list) => {
                if self.list_requests.accept(ticket) {
                    self.emit(Effect::Offer(list));
                }
            }
            Message::Remark(remark) => self.remark = Some(remark),
            // The next frame finds the file.
            Message::SourceRead => {}
            Message::ChecksUpdated(update) => {
                self.check_update = update;
                self.say(Tone::Dim, "the script has ended; {update-checks} shows what it did");
            }
        }
        self.refresh();
    }

    pub fn emit(&mut self, effect: Effect) {
        tracing::debug!(kind = effect.name(), "effect");
        self.effects.push(effect);
    }

    pub fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Builds a list on another thread, and then offers it. Keys wait until then, since they are meant for the list.
    pub fn work_out_list(&mut self, build: impl FnOnce(&Model) -> List + Send + 'static) {
        let ticket = self.list_requests.issue();
        let job = Job::new(Queue::Query, "list", move |reviewer, _| Message::List(ticket, build(&reviewer.model)));
        self.emit(Effect::Work(job));
    }

    fn start(&mut self, job: Option<Job>) {
        if let Some(job) = job {
            self.emit(Effect::Work(job));
        }
    }
}

/// What the user does, apart from moving and loading.
impl App {
    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.remark = Some(Remark::new(tone, text));
    }

    /// Notes that the user has taken over.
    pub fn touch(&mut self) {
        self.position.end_opening();
        self.remark = None;
    }

    /// Comes before each action.
    pub fn begin(&mut self, action: Action) {
        tracing::debug!(?action, "action");
        // Reading the help while llc runs is no choice of where to be.
        if matches!(action, Action::Help | Action::Suspend) {
            self.remark = None;
        } else {
            self.touch();
        }
    }

    /// One thing at a time, the most fleeting first.
    pub fn dismiss(&mut self) {
        if self.search().is_some() {
            self.set_search(None);
        } else if !self.session.notices().is_empty() {
            self.session.hide_notices();
        } else if !self.pins.is_empty() {
            self.pins.clear();
        } else {
            self.say(Tone::Dim, "there is no search, notice or pin to clear");
        }
    }

    /// Pins the value that `part` holds on the anchor's line.
    pub fn pin(&mut self, name: String, anchor: Anchor, part: RegPart) {
        self.pins.add(name, anchor, part);
        self.trace_pins();
    }

    /// Says whether `part` held a pinned value in the cursor's pane.
    pub fn unpin(&mut self, part: RegPart) -> bool {
        let Some(side) = self.viewport.cursor_side() else { return false };
        self.pins.remove_held_by(side, part)
    }

    fn trace_pins(&mut self) {
        let job = self.timeline().and_then(|timeline| self.pins.trace(timeline));
        self.start(job);
    }
}
