//! The UI's state. Events change it and leave effects for the terminal loop to carry out. It never waits.

mod action;
mod baseline;
mod explore;
mod findings;
mod history;
mod loading;
mod movement;
mod overlay;
mod pickers;
mod pins;
mod scene;
mod search;
mod stepping;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use action::Action;
pub use overlay::{Overlay, Picker, Text, Tone, Typed};
pub use pins::Pin;
pub use scene::{Pane, Scene, Side};

use crate::lit::Outcome;
use crate::llc::Cancel;
use crate::load::Loaded;
use crate::plan::Request;
use crate::review::{Review, Reviewer};
use crate::trace::{Run, Timeline};
use baseline::Baseline;
use explore::Detail;
use scene::Anchor;
use search::Search;

/// What the command line asks for.
pub struct Start {
    pub request: Request,
    /// The second run of `compare`.
    pub other: Option<Request>,
    pub pass: Option<String>,
    pub watch: bool,
}

/// The result of background work, as the change that it makes.
pub type Finish = Box<dyn FnOnce(&mut App) + Send>;
pub type Job = Box<dyn FnOnce(&Reviewer, &Cancel) -> Finish + Send>;

/// Each has a thread of its own, so that slow work never holds up a step.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Scene,
    Query,
    Llc,
}

pub enum Effect {
    /// Ends the loads in progress, and starts these: the run in view, then the other run of a comparison.
    Load(u64, Vec<Request>),
    Review(Run, String),
    /// A job replaces a waiting one with the same name.
    Work(Queue, &'static str, Job),
    Copy(String),
    Edit(PathBuf, usize),
    Suspend,
    /// With the error to end on, if there is one.
    Quit(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub pane: Pane,
    pub line: usize,
    /// Which of the line's registers.
    pub register: usize,
}

/// What the left pane shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Left {
    Previous,
    Fixed(usize),
    Baseline,
}

/// The switches of the view. A `flip` reverses what the size of the terminal would choose.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switches {
    pub exact: bool,
    pub blame: bool,
    pub flip_pressure: bool,
    pub flip_unified: bool,
    pub flip_pass_list: bool,
    pub hide_notices: bool,
}

pub struct App {
    pub start: Start,
    effects: Vec<Effect>,

    generation: u64,
    /// The run in view.
    pub loaded: Loaded,
    /// A reload that is not yet far enough to take its place.
    pub incoming: Option<Loaded>,
    /// A reload that failed, so that the run in view is out of date.
    pub broken: Option<Loaded>,
    /// Nothing has been pressed yet, so the view may still move to what matters most.
    opening: bool,
    pub reviews: FxHashMap<String, Arc<Review>>,
    /// By position among the RUN lines.
    pub outcomes: FxHashMap<usize, Outcome>,
    /// The load that the outcome of the RUN line in use is from.
    judged: u64,
    pub baseline: Baseline,

    pub function: String,
    pub stage: usize,
    pub left: Left,
    pub scene: Option<Scene>,
    /// The key of the scene that was last asked for, and whether it is still to come.
    wanted: Option<scene::Key>,
    scene_number: u64,
    awaits_scene: bool,
    /// An overlay is being worked out.
    pub awaits_answer: bool,

    pub cursor: Cursor,
    /// The pane that the cursor returns to after rows that have only the other.
    preferred_pane: Pane,
    /// The instruction that the user last put the cursor on, which steps keep it on.
    anchor: Option<Anchor>,
    jumps: Vec<(String, Anchor)>,
    pub top: usize,
    pub indent: usize,
    height: usize,
    is_narrow: bool,

    pub switches: Switches,
    pub overlay: Option<Overlay>,
    pub search: Option<Search>,
    pub pins: Vec<Pin>,
    pub detail: Detail,
    /// Shown until the next key.
    pub message: Option<(String, Tone)>,
}

impl App {
    pub fn new(mut start: Start, is_narrow: bool) -> Self {
        start.request.focus_only = false;
        let mut app = Self {
            start,
            effects: Vec::new(),
            generation: 0,
            loaded: Loaded::default(),
            incoming: None,
            broken: None,
            opening: true,
            reviews: FxHashMap::default(),
            outcomes: FxHashMap::default(),
            judged: 0,
            baseline: Baseline::default(),
            function: String::new(),
            stage: 0,
            left: Left::Previous,
            scene: None,
            wanted: None,
            scene_number: 0,
            awaits_scene: false,
            awaits_answer: false,
            cursor: Cursor { pane: Pane::Right, line: 0, register: 0 },
            preferred_pane: Pane::Right,
            anchor: None,
            jumps: Vec::new(),
            top: 0,
            indent: 0,
            height: 20,
            is_narrow,
            switches: Switches::default(),
            overlay: None,
            search: None,
            pins: Vec::new(),
            detail: Detail::default(),
            message: None,
        };
        app.load();
        app
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn timeline(&self) -> Option<&Arc<Timeline>> {
        self.loaded.run.function(&self.function).filter(|timeline| self.stage < timeline.stages.len())
    }

    /// Whether keys that act on the code in view must wait.
    pub fn is_busy(&self) -> bool {
        self.awaits_scene || self.awaits_answer
    }

    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.message = Some((text.into(), tone));
    }

    fn work<R: FnOnce(&mut App) + Send + 'static>(
        &mut self,
        queue: Queue,
        name: &'static str,
        job: impl FnOnce(&Reviewer, &Cancel) -> R + Send + 'static,
    ) {
        self.effects.push(Effect::Work(queue, name, Box::new(|reviewer, cancel| Box::new(job(reviewer, cancel)))));
    }

    /// Works out an answer that the next keys are meant for.
    fn answer<R: FnOnce(&mut App) + Send + 'static>(&mut self, job: impl FnOnce(&Reviewer) -> R + Send + 'static) {
        self.awaits_answer = true;
        self.work(Queue::Query, "answer", |reviewer, _| {
            let finish = job(reviewer);
            |app: &mut App| {
                if std::mem::take(&mut app.awaits_answer) {
                    finish(app);
                }
            }
        });
    }

    /// Notes that the user has taken over.
    pub fn touch(&mut self) {
        (self.opening, self.message) = (false, None);
    }

    pub fn act(&mut self, action: Action) {
        let page = self.height.max(2) as isize - 1;
        self.opening &= matches!(action, Action::Help | Action::Suspend);
        self.message = None;
        match action {
            Action::NextPass => self.step(true, true),
            Action::PreviousPass => self.step(false, true),
            Action::NextAnyPass => self.step(true, false),
            Action::PreviousAnyPass => self.step(false, false),
            Action::PickPass => self.pick_pass(),
            Action::PickFunction => self.pick_function(),
            Action::PickRun => self.pick_run(),
            Action::GoOn => self.go_on(),
            Action::LoadIr => self.load_ir(),
            Action::FixLeft => self.fix_left(),
            Action::Baseline => self.toggle_baseline(),
            Action::Down => self.move_by(1),
            Action::Up => self.move_by(-1),
            Action::PageDown => self.scroll_by(page),
            Action::PageUp => self.scroll_by(-page),
            Action::HalfDown => self.scroll_by(page / 2 + 1),
            Action::HalfUp => self.scroll_by(-page / 2 - 1),
            Action::Top => self.move_by(isize::MIN),
            Action::Bottom => self.move_by(isize::MAX),
            Action::NextChange => self.go_to_change(true),
            Action::PreviousChange => self.go_to_change(false),
            Action::NextRegister => self.go_to_register(true),
            Action::PreviousRegister => self.go_to_register(false),
            Action::OtherPane => self.go_to_other_pane(),
            Action::ScrollRight => self.scroll_sideways(true),
            Action::ScrollLeft => self.scroll_sideways(false),
            Action::Search => self.ask_search(),
            Action::NextMatch => self.go_to_match(true, false),
            Action::PreviousMatch => self.go_to_match(false, false),
            Action::Follow => self.follow_branch(),
            Action::Back => self.jump_back(),
            Action::NextFinding => self.next_finding(),
            Action::Findings => self.list_findings(),
            Action::Verify => self.verify(),
            Action::Messages => self.show_messages(),
            Action::Defs => self.go_to_defs_or_uses(true),
            Action::NextUse => self.go_to_defs_or_uses(false),
            Action::Refs => self.ask_refs(),
            Action::Pin => self.toggle_pin(),
            Action::PinByName => self.ask_pin(),
            Action::Chart => self.chart(),
            Action::Peak => self.go_to_peak(),
            Action::Partner => self.go_to_partner(),
            Action::Explain => self.explain_mask(),
            Action::History => self.history(),
            Action::BlockHistory => self.block_history(),
            Action::Exact => self.switches.exact ^= true,
            Action::Blame => self.switches.blame ^= true,
            Action::Pressure => self.switches.flip_pressure ^= true,
            Action::Unified => self.switches.flip_unified ^= true,
            Action::PassList => self.switches.flip_pass_list ^= true,
            Action::Dismiss => self.dismiss(),
            Action::FileCheck => self.overlay = Some(Overlay::FileCheck { scroll: 0 }),
            Action::Export => self.ask_export(),
            Action::Command => self.show_command(),
            Action::Copy => self.copy_line(),
            Action::Edit => self.edit(),
            Action::Reload => self.files_changed(),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Action::Quit => self.effects.push(Effect::Quit(None)),
        }
        self.refresh();
    }

    /// One thing at a time, the most fleeting first.
    fn dismiss(&mut self) {
        let hides_notices = !self.loaded.info.notices.is_empty() && !self.switches.hide_notices;
        match self.search.take() {
            Some(_) => {}
            None if hides_notices => self.switches.hide_notices = true,
            None => self.pins.clear(),
        }
    }
}
