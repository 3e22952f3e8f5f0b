//! For the UI: a thread that reviews the latest run that it was given, the function in view first.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Review, Reviewer, Work};
use crate::simulate::Given;
use crate::trace::{Run, StageIdx, Timeline};

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub struct ReviewThread(Sender<Assignment>);

pub struct Assignment {
    pub run: Run,
    /// The name of the function in view.
    pub focus: String,
    /// The inputs that the user has set in the UI.
    pub given: Option<Arc<Given>>,
}

impl ReviewThread {
    /// `report` is called on that thread.
    pub fn new(reviewer: Arc<Reviewer>, report: impl Fn(Vec<Arc<Review>>) + Send + 'static) -> Self {
        let (sender, assignments) = mpsc::channel();
        let worker = Worker {
            reviewer,
            assignments,
            newer: RefCell::default(),
            report,
            reviewed: FxHashMap::default(),
            unreported: Vec::new(),
        };
        thread::spawn(move || worker.run());
        Self(sender)
    }

    pub fn review(&self, assignment: Assignment) {
        // The thread ends only with the program.
        let _ = self.0.send(assignment);
    }
}

struct Worker<F> {
    reviewer: Arc<Reviewer>,
    assignments: Receiver<Assignment>,
    /// The newest that has come while another was worked on.
    newer: RefCell<Option<Assignment>>,
    report: F,
    /// For each function, the timeline that was last reviewed to its end, and on which inputs.
    reviewed: FxHashMap<String, (Arc<Timeline>, Option<Arc<Given>>)>,
    unreported: Vec<Arc<Review>>,
}

impl Assignment {
    /// Whether it asks for this same work. A later snapshot of a run keeps the functions that llc is done with.
    fn includes(&self, timeline: &Arc<Timeline>, given: &Option<Arc<Given>>) -> bool {
        self.given == *given && self.run.function(&timeline.name).is_some_and(|own| Arc::ptr_eq(own, timeline))
    }
}

impl<F: Fn(Vec<Arc<Review>>)> Worker<F> {
    fn run(mut self) {
        while let Some(assignment) = self.newer.take().or_else(|| self.assignments.recv().ok()) {
            self.work_through(&assignment);
            self.send_reviews();
            self.take_newest_assignment();
        }
    }

    /// A newer assignment cuts the work short.
    fn work_through(&mut self, Assignment { run, focus, given }: &Assignment) {
        let mut last_report = Instant::now();
        for timeline in run.function(focus).into_iter().chain(&run.functions) {
            if !self.needs_review(timeline, given) {
                continue;
            }
            for stage in timeline.changed_stages() {
                self.reviewer.prepare(timeline, stage, Work { digests: true, faults: true });
                if last_report.elapsed() <= REPORT_EVERY {
                    continue;
                }
                self.add_partial_review(timeline, stage + 1);
                self.send_reviews();
                last_report = Instant::now();
                if self.has_newer_assignment() {
                    return;
                }
            }
            let is_in_view = timeline.name == *focus;
            if is_in_view {
                // What the rules say must not wait for the runs.
                self.add_partial_review(timeline, timeline.stages.len_idx());
                self.send_reviews();
            }
            if !self.finish_review(timeline, given) {
                return;
            }
            if is_in_view {
                self.send_reviews();
            }
        }
    }

    /// Runs the stages. Says whether it got through, which it does not after a reload or with new inputs.
    fn finish_review(&mut self, timeline: &Arc<Timeline>, given: &Option<Arc<Given>>) -> bool {
        let is_outdated = || {
            self.has_newer_assignment()
                && !self.newer.borrow().as_ref().is_some_and(|newer| newer.includes(timeline, given))
        };
        let verdicts = self.reviewer.verdicts(timeline, given.as_ref().unwrap_or(&self.reviewer.given), &is_outdated);
        if verdicts.is_none() && is_outdated() {
            return false;
        }
        let review = self.reviewer.review(timeline, timeline.stages.len_idx(), verdicts);
        self.unreported.push(Arc::new(Review { is_final: true, ..review }));
        self.reviewed.insert(timeline.name.clone(), (timeline.clone(), given.clone()));
        true
    }

    fn needs_review(&self, timeline: &Arc<Timeline>, given: &Option<Arc<Given>>) -> bool {
        // The file's own text is about to give way to llc's reading of it.
        let is_provisional = !timeline.compiled && !timeline.complete;
        let known = self.reviewed.get(&timeline.name);
        let is_reviewed = known.is_some_and(|(known, inputs)| Arc::ptr_eq(known, timeline) && inputs == given);
        !is_provisional && !is_reviewed
    }

    fn take_newest_assignment(&self) {
        if let Some(newest) = self.assignments.try_iter().last() {
            self.newer.replace(Some(newest));
        }
    }

    fn has_newer_assignment(&self) -> bool {
        self.take_newest_assignment();
        self.newer.borrow().is_some()
    }

    fn add_partial_review(&mut self, timeline: &Arc<Timeline>, end: StageIdx) {
        // It takes the place of the final one that the UI may have, which is then owed again.
        self.reviewed.remove(&timeline.name);
        self.unreported.push(Arc::new(self.reviewer.review(timeline, end, None)));
    }

    fn send_reviews(&mut self) {
        if !self.unreported.is_empty() {
            (self.report)(std::mem::take(&mut self.unreported));
        }
    }
}
