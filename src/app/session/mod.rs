//! The runs: the one that is shown, a reload on its way, and all that is known about them. It has no cursor.

mod baseline;
mod outcomes;
mod reviews;
mod run_names;

use std::sync::Arc;

pub use baseline::Baseline;
pub use outcomes::Judgement;
pub use reviews::{Reviews, RunFinding, Sighting};

use super::latest::{Latest, Ticket};
use super::position::Bookmark;
use super::{Effect, Job, Remark, WhichRun};
use crate::check::Severity;
use crate::lit::Outcome;
use crate::load::{Loaded, RunInfo};
use crate::model::PairedFunction;
use crate::plan::{InputKind, Request};
use crate::review::Review;
use crate::trace::{Run, Timeline};
use outcomes::Outcomes;
use run_names::RunNames;

/// What became of a snapshot of the session's own run.
#[derive(Debug, PartialEq, Eq)]
pub enum Arrival {
    /// It is now the run that is shown.
    Shown,
    /// The run before stays, since this one is not far enough yet, or is broken.
    HeldBack,
    /// The first load gave nothing but this error.
    Fatal(String),
}

/// Why one run takes the place of another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum LoadCause {
    /// The flags are new, or this is the first load.
    #[default]
    Settings,
    /// A file changed.
    Rebuild,
}

pub struct Session {
    request: Request,
    /// The second run of `compare`.
    other_request: Option<Request>,
    is_watching: bool,
    loads: Latest,
    cause: LoadCause,
    shown: Loaded,
    /// A reload that is not yet far enough to take its place.
    incoming: Option<Loaded>,
    /// A reload that failed, so that the run shown is out of date.
    broken: Option<Loaded>,
    notices_are_hidden: bool,
    reviews: Reviews,
    outcomes: Outcomes,
    baseline: Baseline,
}

/// Reading.
impl Session {
    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn other_request(&self) -> Option<&Request> {
        self.other_request.as_ref()
    }

    pub fn is_comparison(&self) -> bool {
        self.other_request.is_some()
    }

    /// What the user is told that the baseline is.
    pub fn baseline_name(&self) -> &'static str {
        if self.is_comparison() { "other run" } else { "previous build" }
    }

    /// The names of the two runs of a comparison.
    pub fn run_names(&self) -> Option<RunNames> {
        let other = (self.other_request.as_ref()?, &self.baseline.loaded()?.info);
        Some(RunNames::new((&self.request, self.info()), other))
    }

    pub fn is_watching(&self) -> bool {
        self.is_watching
    }

    pub fn shown(&self) -> &Loaded {
        &self.shown
    }

    pub fn run(&self) -> &Run {
        &self.shown.run
    }

    pub fn info(&self) -> &RunInfo {
        &self.shown.info
    }

    pub fn incoming(&self) -> Option<&Loaded> {
        self.incoming.as_ref()
    }

    pub fn broken(&self) -> Option<&Loaded> {
        self.broken.as_ref()
    }

    /// The load whose messages are about the files as they are now.
    pub fn latest_attempt(&self) -> &Loaded {
        self.broken().unwrap_or(&self.shown)
    }

    pub fn reviews(&self) -> &Reviews {
        &self.reviews
    }

    pub fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    pub fn findings(&self) -> Vec<RunFinding<'_>> {
        self.reviews.findings(self.run())
    }

    /// How many functions are checked to their end.
    pub fn checked_count(&self) -> usize {
        self.run().functions.iter().filter(|timeline| self.reviews.covers(timeline)).count()
    }

    pub fn is_fully_checked(&self) -> bool {
        self.shown.done && self.checked_count() == self.run().functions.len()
    }

    /// Empty once the user has dismissed them.
    pub fn notices(&self) -> &[String] {
        if self.notices_are_hidden { &[] } else { &self.info().notices }
    }

    /// What lit would say of a RUN line, once that is known. A broken save has no verdict.
    pub fn outcome_of(&self, position: usize) -> Option<&Outcome> {
        if self.broken.is_some() {
            return None;
        }
        self.outcomes.get(position)
    }

    /// That of the RUN line in use. It may be from the load before.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome_of(self.info().run_line?)
    }

    pub fn awaits_outcome(&self) -> bool {
        let info = self.info();
        let has_ended_broken = self.broken.is_some() && self.incoming.is_none();
        info.run_line.is_some()
            && info.llc.is_some()
            && !has_ended_broken
            && !self.outcomes.is_judged_in(self.loads.current())
    }

    /// A pipe that held a log has nothing more to give.
    pub(super) fn can_reload(&self) -> bool {
        self.info().kind != InputKind::Log || self.request.input.file().is_some()
    }

    /// The run shown is whole, and no other is on its way.
    fn is_at_rest(&self) -> bool {
        self.shown.done && self.incoming.is_none()
    }
}

/// Loading.
impl Session {
    pub(super) fn new(mut request: Request, other_request: Option<Request>, is_watching: bool) -> Self {
        // The user can go to any function later.
        request.focus_only = false;
        Self {
            request,
            other_request,
            is_watching,
            loads: Latest::default(),
            cause: LoadCause::default(),
            shown: Loaded::default(),
            incoming: None,
            broken: None,
            notices_are_hidden: false,
            reviews: Reviews::default(),
            outcomes: Outcomes::default(),
            baseline: Baseline::default(),
        }
    }

    /// From then on, what is wrong with a load may be mended by the next save, and is no reason to quit.
    pub(super) fn has_rebuilt(&self) -> bool {
        self.cause == LoadCause::Rebuild
    }

    pub(super) fn stop_watching(&mut self) {
        self.is_watching = false;
    }

    pub(super) fn hide_notices(&mut self) {
        self.notices_are_hidden = true;
    }

    pub(super) fn first_load(&mut self) -> Effect {
        // The empty name asks for the first function.
        self.load(self.request.focus.clone().unwrap_or_default())
    }

    /// Loads again after a file has changed. The run shown becomes the build before, if it is a good one.
    pub(super) fn rebuild(&mut self, function: &str) -> Effect {
        self.cause = LoadCause::Rebuild;
        if self.is_at_rest() && !self.shown.is_broken() {
            // A save before the last one was checked is compared with the one before that.
            if let Some(names) = self.finding_names() {
                self.baseline.remember_findings(names);
            }
            if !self.is_comparison() {
                self.baseline.set_run(self.shown.clone());
            }
        }
        self.reload(function)
    }

    /// Runs llc with other settings. The run before is no earlier build of that.
    pub(super) fn rerun(&mut self, function: &str, change: impl FnOnce(&mut Request)) -> Effect {
        change(&mut self.request);
        if !self.is_comparison() {
            self.cause = LoadCause::Settings;
            self.baseline = Baseline::default();
        }
        self.reload(function)
    }

    fn reload(&mut self, function: &str) -> Effect {
        self.incoming = Some(Loaded::default());
        self.load(function.into())
    }

    fn load(&mut self, first_function: String) -> Effect {
        let mut requests = vec![(WhichRun::Own, Request { focus: Some(first_function), ..self.request.clone() })];
        if let Some(other) = &self.other_request {
            requests.push((WhichRun::Other, Request { focus: None, ..other.clone() }));
        }
        Effect::Load { ticket: self.loads.issue(), requests }
    }

    /// Whether a result belongs to the latest load.
    pub(super) fn accept(&mut self, ticket: Ticket) -> bool {
        self.loads.accept(ticket)
    }

    /// A reload takes the place of the run shown only once it has reached `place`, or has ended.
    pub(super) fn receive_snapshot(&mut self, loaded: Loaded, place: Option<&Bookmark>) -> Arrival {
        let may_be_mended = self.is_watching && loaded.info.compile_error().is_some();
        if let Some(error) = &loaded.error
            && self.loads.current().is_first()
            && !may_be_mended
            && !loaded.run.functions.iter().any(|timeline| timeline.compiled)
        {
            return Arrival::Fatal(error.clone());
        }
        // A log that was written anew is broken until it has grown enough.
        if self.incoming.is_some() || self.broken.is_some() {
            if self.is_broken_save(&loaded) {
                self.incoming = None;
                self.broken = Some(loaded);
                return Arrival::HeldBack;
            }
            if !loaded.done && !loaded.is_verifying && !place.is_some_and(|place| place.is_reached_by(&loaded.run)) {
                self.incoming = Some(loaded);
                return Arrival::HeldBack;
            }
            self.end_reload(&loaded.info);
        }
        self.shown = loaded;
        if self.shown.done {
            self.reviews.keep_only(&self.shown.run);
        }
        Arrival::Shown
    }

    /// A save that lost every function is as broken as one that llc refuses.
    fn is_broken_save(&self, loaded: &Loaded) -> bool {
        let is_good = |loaded: &Loaded| !loaded.is_broken() && !loaded.run.functions.is_empty();
        // A mistyped compile command is no reason to lose the view either.
        let is_new_code = self.cause == LoadCause::Rebuild || loaded.info.build.is_some();
        is_new_code && loaded.done && is_good(&self.shown) && !is_good(loaded)
    }

    fn end_reload(&mut self, new: &RunInfo) {
        self.incoming = None;
        self.broken = None;
        if new.notices != self.info().notices {
            self.notices_are_hidden = false;
        }
        self.outcomes.keep_only(new.run_line);
    }
}

/// What is worked out once a run is there.
impl Session {
    pub(super) fn receive_reviews(&mut self, reviews: Vec<Arc<Review>>) {
        self.reviews.insert(reviews);
    }

    /// Gives what to tell the user, once the findings of a rebuild are all known.
    pub(super) fn compare_findings(&mut self) -> Option<Remark> {
        if !self.baseline.remembers_findings() || self.broken.is_some() {
            return None;
        }
        let names = self.finding_names()?;
        Some(self.baseline.compare_findings(names))
    }

    /// Names that stay the same from build to build. `None` until every function is checked.
    fn finding_names(&self) -> Option<Vec<String>> {
        if !self.is_at_rest() || !self.is_fully_checked() {
            return None;
        }
        let mut names = Vec::new();
        for RunFinding { timeline, finding, .. } in self.findings() {
            if finding.fault.severity > Severity::Note {
                let pass = timeline.stages[finding.stage].label();
                names.push(format!("{} at {pass} in @{}", finding.rule.name(), timeline.display_name()));
            }
        }
        Some(names)
    }

    /// Starts on these RUN lines. Each result leads to the job for the next.
    pub(super) fn judge(&mut self, positions: Vec<usize>) -> Option<Job> {
        if self.broken.is_some() {
            return None;
        }
        Outcomes::judge(positions, &self.request, &self.shown.info, self.loads.current())
    }

    pub(super) fn receive_judgement(&mut self, ticket: Ticket, judgement: Judgement) -> Option<Job> {
        if !self.accept(ticket) {
            return None;
        }
        let remaining = self.outcomes.receive(ticket, judgement);
        self.judge(remaining)
    }

    pub(super) fn set_other_run(&mut self, loaded: Loaded) {
        self.baseline.set_run(loaded);
    }

    /// Pairs the first of `candidates` that differs from the baseline. `None` until both runs are whole.
    pub(super) fn pair(&self, candidates: Vec<Arc<Timeline>>) -> Option<Job> {
        if !self.is_at_rest() {
            return None;
        }
        self.baseline.pair(candidates, self.info())
    }

    pub(super) fn receive_pairing(&mut self, paired: Option<PairedFunction>) {
        self.baseline.set_paired(paired);
    }
}
