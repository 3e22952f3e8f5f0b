//! For the UI: a thread that reviews the latest run that it was given, the function in view first.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Review, Reviewer, Work};
use crate::trace::{Run, StageIdx, Timeline};

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub struct ReviewThread(Sender<Assignment>);

struct Assignment {
    run: Run,
    /// The name of the function in view.
    focus: String,
}

impl ReviewThread {
    /// `report` is called on that thread.
    pub fn new(reviewer: Arc<Reviewer>, report: impl Fn(Vec<Arc<Review>>) + Send + 'static) -> Self {
        let (sender, assignments) = mpsc::channel();
        let worker = Worker { reviewer, assignments, report, reviewed: FxHashMap::default(), unreported: Vec::new() };
        thread::spawn(move || worker.run());
        Self(sender)
    }

    pub fn review(&self, run: Run, focus: String) {
        // The thread ends only with the program.
        let _ = self.0.send(Assignment { run, focus });
    }
}

struct Worker<F> {
    reviewer: Arc<Reviewer>,
    assignments: Receiver<Assignment>,
    report: F,
    /// For each function, the timeline that was last reviewed to its end.
    reviewed: FxHashMap<String, Arc<Timeline>>,
    unreported: Vec<Arc<Review>>,
}

impl<F: Fn(Vec<Arc<Review>>)> Worker<F> {
    fn run(mut self) {
        while let Ok(mut assignment) = self.assignments.recv() {
            while let Some(newer) = self.work_through(&assignment) {
                assignment = newer;
            }
        }
    }

    /// Gives the newest assignment that came meanwhile. That may have cut the work short.
    fn work_through(&mut self, Assignment { run, focus }: &Assignment) -> Option<Assignment> {
        let mut last_report = Instant::now();
        for timeline in run.function(focus).into_iter().chain(&run.functions) {
            if !self.needs_review(timeline) {
                continue;
            }
            for stage in timeline.changed_stages() {
                self.reviewer.prepare(timeline, stage, Work { digests: true, faults: true });
                if last_report.elapsed() <= REPORT_EVERY {
                    continue;
                }
                self.add_review(timeline, stage + 1);
                self.send_reviews();
                last_report = Instant::now();
                if let Some(newer) = self.newest_assignment() {
                    return Some(newer);
                }
            }
            self.add_review(timeline, timeline.stages.len_idx());
            self.reviewed.insert(timeline.name.clone(), timeline.clone());
            if timeline.name == *focus {
                self.send_reviews();
            }
        }
        self.send_reviews();
        self.newest_assignment()
    }

    fn needs_review(&self, timeline: &Arc<Timeline>) -> bool {
        // The file's own text is about to give way to llc's reading of it.
        let is_provisional = !timeline.compiled && !timeline.complete;
        let is_reviewed = self.reviewed.get(&timeline.name).is_some_and(|known| Arc::ptr_eq(known, timeline));
        !is_provisional && !is_reviewed
    }

    fn newest_assignment(&self) -> Option<Assignment> {
        self.assignments.try_iter().last()
    }

    fn add_review(&mut self, timeline: &Arc<Timeline>, end: StageIdx) {
        self.unreported.push(Arc::new(self.reviewer.review(timeline, end)));
    }

    fn send_reviews(&mut self) {
        if !self.unreported.is_empty() {
            (self.report)(std::mem::take(&mut self.unreported));
        }
    }
}
