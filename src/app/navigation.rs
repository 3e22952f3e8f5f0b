//! Keeps the position and the viewport in step: a new position asks for a scene, and a moved cursor sets the anchor.

use std::sync::Arc;

use super::position::Departure;
use super::scene::{BuiltScene, Cursor, Landing, SceneRequest};
use super::side::StageRef;
use super::{App, Choice, Direction, Effect, Job, Left, SceneLine, Viewport};
use crate::model::Place;
use crate::trace::{StageIdx, Timeline};
use crate::view::{GutterWishes, LayoutWishes, Pane, Room, Tone};

/// From stage to stage.
impl App {
    /// The cursor stays on its instruction.
    pub fn go_to_stage(&mut self, stage: StageIdx) {
        let last = self.timeline().map_or(StageIdx::FIRST, |timeline| timeline.stages.last_idx());
        self.position.set_stage(stage.min(last));
    }

    pub fn go_to_first_change_in(&mut self, stage: StageIdx) {
        self.position.set_stage(stage);
        self.ask_for_scene(Landing::FirstChange);
    }

    pub fn set_left(&mut self, left: Left) {
        self.position.set_left(left);
    }

    pub(super) fn go_to_function(&mut self, name: &str) {
        if name == self.position.function() && self.viewport.scene().is_some() {
            return;
        }
        let run = self.session.run();
        let Some(timeline) = run.function(name) else { return };
        self.position.enter_function(run, timeline);
        self.viewport.scroll_home();
        self.pins.clear();
        self.review_run();
        self.pair_with_baseline();
    }

    /// Goes to a line of any stage, and remembers the way back.
    pub fn jump(&mut self, function: &str, place: Place) {
        self.position.depart(self.cursor_anchor());
        self.go_to_function(function);
        self.position.set_stage(place.stage);
        self.ask_for_scene(Landing::Line(place.line));
    }

    pub fn jump_back(&mut self) {
        let Some(Departure { function, anchor }) = self.position.take_last_departure() else {
            self.say(Tone::Dim, "there is no jump to go back from");
            return;
        };
        self.go_to_function(&function);
        if let Some(stage) = self.timeline().and_then(|timeline| timeline.find_stage(&anchor.stage().label())) {
            self.position.set_stage(stage);
        }
        self.position.set_anchor(Some(anchor.clone()));
        self.ask_for_scene(Landing::Follow(anchor));
    }

    pub fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Function(name) => self.go_to_function(&name),
            Choice::Stage(stage) => self.go_to_stage(stage),
            Choice::RunLine(position) => self.rerun(|request| {
                request.run = Some(position + 1);
                request.args_replace_run_line = false;
            }),
            Choice::GoOn => self.go_on(),
            Choice::Place { function, place } => self.jump(&function, place),
            Choice::Line(line) => self.jump_in_scene(line),
            Choice::SourceLine(line) => self.mark_source_line(line),
            Choice::Thread(thread) => self.pick_thread(thread),
        }
    }
}

/// Within the scene.
impl App {
    /// Lets `movement` move the cursor. Where it then stands is the instruction that later steps stay on.
    pub fn move_cursor<R>(&mut self, movement: impl FnOnce(&mut Viewport) -> R) -> R {
        let result = movement(&mut self.viewport);
        self.position.set_anchor(self.cursor_anchor());
        self.ask_for_detail();
        result
    }

    /// Remembers the way back.
    pub fn jump_in_scene(&mut self, line: SceneLine) {
        self.position.depart(self.cursor_anchor());
        self.move_cursor(|viewport| viewport.reveal(line));
    }

    pub fn step_register(&mut self, direction: Direction) {
        self.viewport.step_register(direction);
        self.ask_for_detail();
    }

    pub fn scroll_sideways(&mut self, direction: Direction) {
        if self.viewport.scroll_sideways(direction) {
            return;
        }
        match direction {
            Direction::Forward => self.say(Tone::Dim, "no line in view goes on further to the right"),
            Direction::Backward => self.say(Tone::Dim, "the lines are shown from their start"),
        }
    }

    /// Tells the app what the code has of the screen. Another room needs another layout.
    pub fn set_room(&mut self, room: Room) {
        if self.room != room {
            self.room = room;
            self.refresh();
        }
    }

    /// A finding may be on a line that the pass did not change.
    pub fn unfold_findings(&mut self) {
        let mut lines = Vec::new();
        for pane in [Pane::Left, Pane::Right] {
            for seen in self.sightings_in(pane) {
                lines.extend(seen.fault.lines().map(|line| SceneLine { pane, line }));
            }
        }
        self.viewport.keep_open(&lines);
    }

    /// Tells the app how many rows of code the screen has room for.
    pub fn set_height(&mut self, height: usize) {
        self.viewport.set_height(height);
        // The banner may still grow, and the first scene may have come before the first frame.
        if self.position.is_opening() {
            self.viewport.centre();
        }
    }

    pub(super) fn ask_for_detail(&mut self) {
        self.follow_cursor_in_source();
        self.detail.clear();
        if self.viewport.cursor_instr().is_some()
            && let Some(instr) = self.cursor_anchor()
        {
            let job = self.detail.ask(instr, self.viewport.cursor_register());
            self.start(job);
        }
    }
}

/// From the position to a scene.
impl App {
    /// Asks for what is no longer the right thing to show. This follows every message and every key.
    pub fn refresh(&mut self) {
        self.refresh_scene();
        self.refresh_runs();
    }

    fn refresh_scene(&mut self) {
        let wanted = self.wanted_scene();
        if wanted.as_ref() == self.scene_requests.last() {
            return;
        }
        let for_new_layout =
            wanted.and_then(|request| self.scene_requests.landing_for_new_layout(&request, self.position.is_opening()));
        let landing = match (for_new_layout, self.position.anchor()) {
            (Some(landing), _) => landing,
            (None, Some(anchor)) => Landing::Follow(anchor.clone()),
            (None, None) => Landing::FirstChange,
        };
        self.ask_for_scene(landing);
    }

    fn ask_for_scene(&mut self, landing: Landing) {
        let Some(request) = self.wanted_scene() else {
            self.scene_requests.cancel();
            self.viewport.clear();
            return;
        };
        tracing::debug!(function = self.position.function(), stage = ?self.position.stage(), "asking for a scene");
        let job = self.scene_requests.ask(request, landing);
        self.emit(Effect::Work(job));
    }

    fn wanted_scene(&self) -> Option<SceneRequest> {
        let timeline = self.timeline()?;
        Some(SceneRequest {
            left: self.left_stage(timeline),
            right: StageRef::new(timeline, self.position.stage()),
            left_is_foreign: self.position.left() == Left::Baseline,
            room: self.room,
            wishes: LayoutWishes {
                exact: self.switches.exact,
                unified: self.switches.unified,
                gutter: GutterWishes {
                    pressure: self.switches.pressure,
                    pins: self.pins.lane_counts(),
                    values: self.switches.values,
                },
            },
            debug_lines: self.switches.debug_lines,
            blame: self.switches.blame,
        })
    }

    fn left_stage(&self, timeline: &Arc<Timeline>) -> Option<StageRef> {
        let stage = self.position.stage();
        match self.position.left() {
            Left::Fixed(fixed) => Some(StageRef::new(timeline, fixed.min(timeline.stages.last_idx()))),
            Left::Baseline => self.session.baseline().stage_beside(timeline, stage),
            Left::Previous if stage == StageIdx::FIRST || !timeline.stages[stage].changed => None,
            Left::Previous => Some(StageRef::new(timeline, timeline.last_change(stage - 1))),
        }
    }

    pub(super) fn install_scene(&mut self, built: BuiltScene) {
        match built.cursor {
            Cursor::Centred(line) => {
                self.viewport.show_centred(built.scene, line);
                self.position.set_anchor(self.cursor_anchor());
            }
            Cursor::Followed(line) => {
                self.viewport.show_in_place(built.scene, line);
                self.position.followed_to(self.cursor_anchor());
            }
            Cursor::Unmoved => self.viewport.show_anew(built.scene),
        }
        // Which scenes come and go while a run comes in is a matter of timing, and must leave no trace.
        if self.position.is_opening() {
            self.viewport.select_first_register();
        }
        self.searching.forget_matches();
        self.unfold_findings();
        self.unfold_marked_lines();
        self.ask_for_detail();
        self.start(self.prepare_next_step());
    }

    /// The next key is most likely a step forward.
    fn prepare_next_step(&self) -> Option<Job> {
        let timeline = self.timeline()?.clone();
        // While the stages are still being checked, there is no core to spare.
        if !self.session.reviews().covers(&timeline) {
            return None;
        }
        let next = timeline.changed_stages().find(|&stage| stage > self.position.stage())?;
        Some(Job::warming("next step", move |reviewer| {
            reviewer.model.step(&timeline, next);
            if let Some(stage) = reviewer.model.analysed(&timeline.stages[next]) {
                stage.exec();
                stage.pressures();
            }
        }))
    }
}
