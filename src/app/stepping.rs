//! Which function and stages are in view.

use std::sync::Arc;

use super::scene::{Anchor, Key, Landing};
use super::{App, Effect, Left, Pane, Queue, Scene, Tone};
use crate::model::Place;
use crate::trace::Timeline;

impl App {
    pub(super) fn step(&mut self, forward: bool, changed_only: bool) {
        let Some(timeline) = self.timeline() else { return };
        let is_stop = |&stage: &usize| !changed_only || self.is_listed(timeline, stage);
        let next = if forward {
            (self.stage + 1..timeline.stages.len()).find(is_stop)
        } else {
            (0..self.stage).rfind(is_stop)
        };
        match next {
            Some(stage) => self.stage = stage,
            None if !forward => self.say(Tone::Dim, "this is the first stage"),
            None if !timeline.complete && !self.loaded.done => self.say(Tone::Dim, "llc has not got further yet"),
            None if self.loaded.info.stops_early => {
                self.say(Tone::Dim, "the RUN line's passes end here; {go-on} goes on to assembly")
            }
            None => self.say(Tone::Dim, "no later pass changes this function"),
        }
    }

    /// Whether a stage has a row of its own in the pass list, and is stepped to.
    pub fn is_listed(&self, timeline: &Timeline, stage: usize) -> bool {
        let is_parting = self.left == Left::Baseline
            && self.pairing().and_then(|pairing| pairing.parting).is_some_and(|parting| parting.this == stage);
        timeline.stages[stage].changed
            || is_parting
            || timeline.diagnostics.iter().any(|diagnostic| diagnostic.stage == stage)
    }

    pub fn go_to_stage(&mut self, stage: usize) {
        self.stage = stage;
        self.refresh();
    }

    pub(super) fn go_to_function(&mut self, name: &str) {
        let label = self.timeline().map(|timeline| timeline.stages[self.stage].label());
        let Some(timeline) = self.loaded.run.function(name).filter(|_| name != self.function || self.scene.is_none())
        else {
            return;
        };
        self.stage = label.and_then(|label| timeline.find_stage(&label)).unwrap_or_else(|| first_of_interest(timeline));
        self.function = name.into();
        (self.anchor, self.top, self.indent) = (None, 0, 0);
        self.left = if self.left == Left::Baseline { Left::Baseline } else { Left::Previous };
        self.pins.clear();
        self.effects.push(Effect::Review(self.loaded.run.clone(), self.function.clone()));
        self.pair_with_baseline();
    }

    /// Goes to a line of any stage, and remembers the way back.
    pub(super) fn jump(&mut self, function: &str, place: Place) {
        self.remember_position();
        self.go_to_function(function);
        self.stage = place.stage;
        self.show(Landing::Line(Pane::Right, place.line));
    }

    pub(super) fn remember_position(&mut self) {
        self.jumps.extend(
            self.anchor
                .clone()
                .filter(|_| !self.opening)
                .map(|anchor| (self.function.clone(), self.here().unwrap_or(anchor))),
        );
    }

    pub(super) fn jump_back(&mut self) {
        let Some((function, anchor)) = self.jumps.pop() else {
            return self.say(Tone::Dim, "there is no jump to go back from");
        };
        self.go_to_function(&function);
        self.stage = self
            .timeline()
            .and_then(|timeline| timeline.find_stage(&anchor.timeline.stages[anchor.place.stage].label()))
            .unwrap_or(self.stage);
        self.anchor = Some(anchor.clone());
        self.show(Landing::Follow(anchor));
    }

    pub(super) fn fix_left(&mut self) {
        self.left = if matches!(self.left, Left::Fixed(_)) { Left::Previous } else { Left::Fixed(self.stage) };
        let text = if self.left == Left::Previous {
            "the left pane shows the stage before again"
        } else {
            "this stage stays on the left while you step; {fix-left} lets it go"
        };
        self.say(Tone::Dim, text);
    }

    fn left_stage(&self, timeline: &Arc<Timeline>) -> Option<(Arc<Timeline>, usize)> {
        match self.left {
            Left::Fixed(stage) => Some((timeline.clone(), stage.min(timeline.stages.len() - 1))),
            Left::Baseline => self.baseline_stage(),
            Left::Previous => Some((timeline.clone(), timeline.last_change(self.stage.checked_sub(1)?)))
                .filter(|_| timeline.stages[self.stage].changed),
        }
    }

    fn scene_key(&self) -> Option<Key> {
        let timeline = self.timeline()?;
        let side = |timeline: &Timeline, stage: usize| (stage, timeline.stages[stage].key);
        Some(Key {
            function: self.function.clone(),
            sides: [
                self.left_stage(timeline).map(|(timeline, stage)| side(&timeline, stage)),
                Some(side(timeline, self.stage)),
            ],
            left_is_foreign: self.left == Left::Baseline,
            unified: self.is_narrow != self.switches.flip_unified,
            exact: self.switches.exact,
            blame: self.switches.blame,
        })
    }

    /// Asks for a new scene if the one in view is no longer the right one.
    pub(super) fn refresh(&mut self) {
        if self.scene_key() != self.wanted {
            self.show(self.anchor.clone().map_or(Landing::FirstChange, Landing::Follow));
        }
    }

    pub(super) fn show(&mut self, landing: Landing) {
        self.wanted = self.scene_key();
        self.scene_number += 1;
        self.awaits_scene = self.wanted.is_some();
        let Some((key, timeline)) = self.wanted.clone().zip(self.timeline().cloned()) else { return self.scene = None };
        let (left, right, number) = (self.left_stage(&timeline), (timeline, self.stage), self.scene_number);
        self.work(Queue::Scene, "scene", move |reviewer, _| {
            let scene = Scene::new(&reviewer.model, &key, left, right);
            let landed = scene.land(&reviewer.model, &landing);
            move |app: &mut App| {
                if number == app.scene_number {
                    app.install(scene, landed, &landing);
                }
            }
        });
    }

    fn install(&mut self, scene: Scene, (pane, line): (Pane, usize), landing: &Landing) {
        let height = self.cursor_row().saturating_sub(self.top);
        let register = self.cursor.register;
        self.scene = Some(scene);
        (self.awaits_scene, self.preferred_pane) = (false, Pane::Right);
        let anchor = self.anchor.take();
        self.put_cursor(pane, line);
        match landing {
            Landing::Follow(_) => {
                self.top = self.cursor_row().saturating_sub(height);
                self.cursor.register = register;
                // Stepping on and back must return to the same instruction, also across one that was deleted.
                let is_ir = |anchor: &Anchor| anchor.timeline.stages[anchor.place.stage].form == crate::trace::Form::Ir;
                self.anchor = anchor
                    .filter(|old| self.anchor.as_ref().is_none_or(|new| is_ir(old) == is_ir(new)))
                    .or(self.anchor.take());
                self.ask_detail();
            }
            _ => self.centre(),
        }
        self.prepare_neighbours();
    }

    /// The next step is most likely one of these.
    fn prepare_neighbours(&mut self) {
        // While the stages are still being checked, there is no core to spare.
        let is_idle =
            |timeline: &&Arc<Timeline>| self.reviews.get(&timeline.name).is_some_and(|review| review.covers(timeline));
        let Some(timeline) = self.timeline().filter(is_idle).cloned() else { return };
        let Some(next) = timeline.changed_stages().find(|&stage| stage > self.stage) else { return };
        self.work(Queue::Query, "neighbours", move |reviewer, _| {
            reviewer.model.step(&timeline, next);
            reviewer.model.analysed(&timeline.stages[next]).inspect(|stage| _ = (stage.exec(), stage.pressures()));
            |_: &mut App| {}
        });
    }

    pub fn resize(&mut self, is_narrow: bool) {
        self.is_narrow = is_narrow;
        self.refresh();
    }
}

/// The first machine pass that changed the function, else its last changed stage.
pub(super) fn first_of_interest(timeline: &Timeline) -> usize {
    let is_machine = |&stage: &usize| stage > 0 && timeline.stages[stage].form == crate::trace::Form::Mir;
    timeline.changed_stages().find(is_machine).or_else(|| timeline.changed_stages().nth(1)).unwrap_or(0)
}
