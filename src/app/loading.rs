//! Keeps the position, and all that hangs on it, in step with the session's loads.

use super::latest::Ticket;
use super::session::Arrival;
use super::{App, Effect, Left, WhichRun, opening};
use crate::load::Loaded;
use crate::model::PairedFunction;
use crate::plan::Request;
use crate::review::Assignment;
use crate::view::Tone;

impl App {
    pub fn files_changed(&mut self) {
        if !self.session.can_reload() {
            self.say(Tone::Warning, "a log from a pipe cannot be read again");
            return;
        }
        // Someone who saves has seen the view, and would not want it to move, unless to the place that they named.
        let awaits_other_run = self.session.is_comparison() && self.session.baseline().loaded().is_none();
        if self.session.shown().done && !awaits_other_run && opening::missing_name(self).is_none() {
            self.position.end_opening();
        }
        let load = self.session.rebuild(self.position.chosen_function());
        self.emit(load);
    }

    /// The function or pass that the user chose, if the run has ended without it.
    pub fn missing_place(&self) -> Option<String> {
        if !self.session.shown().done {
            return None;
        }
        opening::missing_name(self).or_else(|| self.position.missing_from(self.session.run()))
    }

    /// Runs llc with other settings.
    pub fn rerun(&mut self, change: impl FnOnce(&mut Request)) {
        if self.session.info().llc.is_none() && self.session.info().build.is_none() {
            self.say(Tone::Warning, "this needs llc and the file that it compiles");
            return;
        }
        let load = self.session.rerun(self.position.chosen_function(), change);
        self.emit(load);
        if self.position.left() == Left::Baseline && !self.session.is_comparison() {
            self.position.set_left(Left::Previous);
        }
    }

    /// Runs the passes that follow the RUN line's, up to assembly.
    pub fn go_on(&mut self) {
        if self.session.info().stops_early {
            self.rerun(|request| request.full = true);
        } else {
            self.say(Tone::Dim, "this run has no further passes");
        }
    }

    /// Runs these RUN lines as lit would, one after the other.
    pub fn judge_run_lines(&mut self, positions: Vec<usize>) {
        let job = self.session.judge(positions);
        self.start(job);
    }

    pub fn stop_watching(&mut self) {
        self.session.stop_watching();
    }

    pub(super) fn receive_snapshot(&mut self, ticket: Ticket, run: WhichRun, loaded: Loaded) {
        if !self.session.accept(ticket) {
            return;
        }
        match run {
            WhichRun::Own => self.receive_own_snapshot(loaded),
            WhichRun::Other => self.receive_other_snapshot(loaded),
        }
        opening::steer(self);
    }

    fn receive_own_snapshot(&mut self, loaded: Loaded) {
        let bookmark = self.position.bookmark(self.session.run());
        let is_reloading = self.session.incoming().is_some() || self.session.broken().is_some();
        let arrival = self.session.receive_snapshot(loaded, bookmark.as_ref());
        tracing::debug!(?arrival, "snapshot");
        match arrival {
            Arrival::Fatal(error) => self.emit(Effect::Fail(error)),
            Arrival::HeldBack => {}
            Arrival::Shown => {
                self.position.restore(bookmark, self.session.run());
                // Equal code needs no new scene, but it may stand on other lines of the file, and its source is unread.
                if is_reloading {
                    self.ask_for_detail();
                }
                self.review_run();
                if self.session.shown().done {
                    self.judge_run_lines(Vec::from_iter(self.session.info().run_line));
                    self.pair_with_baseline();
                    self.trace_pins();
                    // The verifier's run may end after the last function is checked.
                    self.tell_of_new_findings();
                }
            }
        }
    }

    pub(super) fn tell_of_new_findings(&mut self) {
        // A comparison that is still opening says whether the runs differ, and a bare "reloaded" must not hide that.
        let keeps_verdict = self.session.is_comparison() && self.position.is_opening();
        if let Some(remark) = self.session.compare_findings()
            && !(keeps_verdict && remark.tone == Tone::Dim)
        {
            self.remark = Some(remark);
        }
    }

    fn receive_other_snapshot(&mut self, loaded: Loaded) {
        if let Some(error) = &loaded.error {
            let text = format!("the other run: {error}");
            if self.session.has_rebuilt() || self.session.baseline().loaded().is_some() {
                self.say(Tone::Error, text);
            } else {
                self.emit(Effect::Fail(text));
            }
            return;
        }
        if !loaded.done {
            return;
        }
        if loaded.info.failed
            && let Some(diagnostic) = loaded.run.all_diagnostics().next()
        {
            self.say(Tone::Error, format!("the other run fails: {}", diagnostic.message));
        }
        self.session.set_other_run(loaded);
        self.pair_with_baseline();
    }

    /// The function in view comes first.
    pub(super) fn review_run(&mut self) {
        let (run, focus) = (self.session.run().clone(), self.position.function().into());
        self.emit(Effect::Review(Assignment { run, focus, given: self.debugger.typed_inputs() }));
    }

    pub(super) fn pair_with_baseline(&mut self) {
        let mut candidates = Vec::from_iter(self.timeline().cloned());
        if opening::seeks_differing_function(self) {
            candidates.extend_from_slice(&self.session.run().functions);
        }
        let job = self.session.pair(candidates);
        self.start(job);
    }

    pub(super) fn receive_pairing(&mut self, paired: Option<PairedFunction>) {
        let parting = paired.as_ref().and_then(opening::Parting::of);
        self.session.receive_pairing(paired);
        opening::steer_comparison(self, parting);
    }
}
