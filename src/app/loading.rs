//! Loads and reloads: when a new run takes the place of the one in view, and where the view opens.

use super::scene::Landing;
use super::stepping::first_of_interest;
use super::{App, Effect, Left, Queue, Tone};
use crate::load::Loaded;
use crate::plan::InputKind;
use crate::trace::Run;

impl App {
    pub(super) fn load(&mut self) {
        self.generation += 1;
        let is_first = self.generation == 1;
        let mut request = self.start.request.clone();
        request.focus = if is_first { request.focus.or(Some(String::new())) } else { Some(self.function.clone()) };
        self.incoming = (!is_first).then(Loaded::default);
        let other = self.start.other.clone().map(|other| crate::plan::Request { focus: None, ..other });
        self.effects.push(Effect::Load(self.generation, [request].into_iter().chain(other).collect()));
    }

    /// A pipe that held a log has nothing more to give.
    fn can_reload(&mut self) -> bool {
        let is_spent = self.loaded.info.kind == InputKind::Log && self.start.request.input.file().is_none();
        if is_spent {
            self.say(Tone::Warning, "a log from a pipe cannot be read again");
        }
        !is_spent
    }

    pub fn files_changed(&mut self) {
        if self.can_reload() {
            self.opening &= !self.loaded.done;
            self.remember_build();
            self.load();
        }
    }

    /// Runs llc with other settings. The run before is no earlier build of it.
    pub(super) fn rerun(&mut self, change: impl FnOnce(&mut crate::plan::Request)) {
        if self.loaded.info.llc.is_none() {
            return self.say(Tone::Warning, "this needs llc and the file that it compiles");
        }
        change(&mut self.start.request);
        self.forget_build();
        self.load();
    }

    /// Takes a snapshot of a load. `position` is that of its request.
    pub fn snapshot(&mut self, generation: u64, position: usize, loaded: Loaded) {
        match position {
            _ if generation != self.generation => return,
            0 => self.own_snapshot(loaded),
            _ => self.other_snapshot(loaded),
        }
        self.open();
        self.refresh();
    }

    fn own_snapshot(&mut self, loaded: Loaded) {
        if let Some(error) = loaded
            .error
            .clone()
            .filter(|_| self.generation == 1 && !loaded.run.functions.iter().any(|timeline| timeline.compiled))
        {
            return self.effects.push(Effect::Quit(Some(error)));
        }
        let label = self.timeline().map(|timeline| timeline.stages[self.stage].label());
        if self.incoming.is_some() {
            let reached = loaded.run.function(&self.function).is_some_and(|timeline| {
                let stage = label.as_ref().and_then(|label| timeline.find_stage(label));
                timeline.stages.len() > 1 && stage.is_some() && timeline.diagnostics.is_empty()
            });
            let has_good_view = !self.loaded.is_broken() && !self.loaded.run.functions.is_empty();
            // A save that lost every function is as broken as one that llc refuses.
            if loaded.done
                && has_good_view
                && (loaded.is_broken() || loaded.run.functions.is_empty())
                && self.baseline.is_rebuild
            {
                return (self.incoming, self.broken) = (None, Some(loaded));
            } else if !loaded.done && !reached {
                return self.incoming = Some(loaded);
            }
            (self.incoming, self.broken) = (None, None);
            self.switches.hide_notices &= loaded.info.notices == self.loaded.info.notices;
            self.outcomes.retain(|&position, _| Some(position) == loaded.info.run_line);
        }
        let fixed = if let Left::Fixed(stage) = self.left {
            self.timeline().and_then(|timeline| Some(timeline.stages.get(stage)?.label()))
        } else {
            None
        };
        self.loaded = loaded;
        self.keep_position(label, fixed);
        self.effects.push(Effect::Review(self.loaded.run.clone(), self.function.clone()));
        if self.loaded.done {
            self.reviews.retain(|name, _| self.loaded.run.function(name).is_some());
            self.ask_outcomes(self.loaded.info.run_line.into_iter().collect());
            self.pair_with_baseline();
            self.retrace_pins();
        }
    }

    /// Stages are known by their labels, since a reload may add or drop some.
    fn keep_position(&mut self, label: Option<String>, fixed: Option<String>) {
        match self.loaded.run.function(&self.function).filter(|timeline| !timeline.stages.is_empty() && label.is_some())
        {
            Some(timeline) => {
                let find = |label: Option<String>| timeline.find_stage(&label?);
                self.stage = find(label).unwrap_or_else(|| {
                    if self.baseline.is_rebuild {
                        self.stage.min(timeline.stages.len() - 1)
                    } else {
                        first_of_interest(timeline)
                    }
                });
                self.left = find(fixed).map_or(self.left, Left::Fixed);
            }
            None => {
                let first = self.loaded.run.functions.iter().find(|timeline| !timeline.stages.is_empty());
                (self.function, self.stage, self.anchor) =
                    (first.map(|timeline| timeline.name.clone()).unwrap_or_default(), 0, None);
            }
        }
    }

    /// Until the user takes over: goes to what `-f` and `-p` name, else to the first finding, else to the first change.
    pub(super) fn open(&mut self) {
        if !self.opening || self.incoming.is_some() {
            return;
        }
        let is_final = self.loaded.done && !self.loaded.info.failed;
        match self.start.request.focus.as_ref().map(|name| self.loaded.run.find(name)) {
            Some(Ok(timeline)) => self.go_to_function(&timeline.name.clone()),
            Some(Err(error)) if is_final => return self.effects.push(Effect::Quit(Some(error.to_string()))),
            _ => {}
        }
        if let Some(pass) = self.start.pass.clone() {
            return self.open_at_pass(&pass, is_final);
        }
        if self.start.other.is_some() || self.open_at_finding() {
            return;
        }
        if let Some(stage) =
            self.timeline().map(|timeline| first_of_interest(timeline)).filter(|&stage| stage != self.stage)
        {
            self.stage = stage;
            self.show(Landing::FirstChange);
        }
    }

    fn open_at_pass(&mut self, pass: &str, is_final: bool) {
        let candidates = self
            .timeline()
            .into_iter()
            .chain(self.loaded.run.functions.iter().filter(|_| is_final && self.start.request.focus.is_none()));
        let may_be_ir = matches!(self.loaded.info.kind, InputKind::Ir | InputKind::Bitcode)
            && !self.start.request.ir
            && self.loaded.info.llc.is_some();
        match candidates.clone().find_map(|timeline| Some((timeline.name.clone(), timeline.find_stage(pass)?))) {
            Some((function, stage)) if (&function, stage) != (&self.function, self.stage) => {
                self.go_to_function(&function);
                self.stage = stage;
                self.show(Landing::FirstChange);
            }
            None if is_final && may_be_ir => self.load_ir(),
            None if is_final => self.effects.push(Effect::Quit(Some(Run::no_such_pass(pass, candidates)))),
            _ => {}
        }
    }

    pub fn go_on(&mut self) {
        if self.loaded.info.stops_early {
            self.rerun(|request| request.full = true)
        } else {
            self.say(Tone::Dim, "this run has no further passes")
        }
    }

    pub(super) fn load_ir(&mut self) {
        match self.loaded.info.kind {
            InputKind::Ir | InputKind::Bitcode => self.rerun(|request| request.ir ^= true),
            _ => self.say(Tone::Dim, "only a .ll or .bc file has IR passes to load"),
        }
    }

    pub(super) fn verify(&mut self) {
        if self.loaded.info.args.has("verify-machineinstrs") {
            return self.say(Tone::Dim, "llc runs with -verify-machineinstrs already");
        }
        self.say(Tone::Dim, "rerunning with -verify-machineinstrs");
        self.rerun(|request| request.verify = true);
    }

    /// Runs these RUN lines as lit would, one after the other.
    pub(super) fn ask_outcomes(&mut self, mut positions: Vec<usize>) {
        let Some(position) = positions.pop().filter(|_| self.loaded.info.llc.is_some()) else { return };
        let (request, info, generation) = (self.start.request.clone(), self.loaded.info.clone(), self.generation);
        // Without FileCheck, the run in view has told all there is.
        if info.run_line == Some(position)
            && info.run_lines[position].check.is_none()
            && info.run_lines[position].blocked.is_none()
        {
            self.outcomes.insert(
                position,
                if info.failed { crate::lit::Outcome::WrongEnd("llc failed".into()) } else { crate::lit::Outcome::Ran },
            );
            self.judged = generation;
            return self.ask_outcomes(positions);
        }
        self.work(
            Queue::Llc,
            if info.run_line == Some(position) { "outcome" } else { "outcomes" },
            move |_, cancel| {
                let outcome = crate::lit::outcome(&request, &info, position, cancel);
                move |app: &mut App| {
                    if generation == app.generation {
                        app.outcomes.insert(position, outcome);
                        app.judged = if info.run_line == Some(position) { generation } else { app.judged };
                        app.update_run_picker();
                        app.ask_outcomes(positions);
                    }
                }
            },
        );
    }
}
