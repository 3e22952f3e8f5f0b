//! Works through the stages of a run, so that their summaries and findings are ready when they are asked for.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::check::{Checker, Finding, RuleSet};
use crate::load::Loaded;
use crate::model::{Digest, Model};
use crate::plan::Request;
use crate::trace::{Run, Timeline};

/// Everything that is derived from stages. The UI and the subcommands read the same.
#[derive(Default)]
pub struct Reviewer {
    pub model: Model,
    checker: Checker,
    rules: RuleSet,
}

/// What to compute for each changed stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub digests: bool,
    pub faults: bool,
}

impl Reviewer {
    pub fn new(rules: RuleSet) -> Self {
        Self { rules, ..Self::default() }
    }

    pub fn rules(&self) -> RuleSet {
        self.rules
    }

    pub fn findings(&self, timeline: &Timeline) -> Vec<Finding> {
        self.checker.review(&self.model, timeline, self.rules, timeline.stages.len())
    }

    fn prepare(&self, timeline: &Timeline, stage: usize, work: Work) {
        if work.digests {
            self.model.digest(timeline, stage);
        }
        if work.faults {
            self.checker.faults(&self.model, timeline, stage);
        }
    }

    /// Loads to the end, doing the work while llc still runs, and the rest of it on all cores.
    pub fn load(&self, request: &Request, work: Work) -> Loaded {
        const TURN: Duration = Duration::from_millis(40);
        let mut progress = Vec::<usize>::new();
        let wanted = |run: &Run| {
            request.focus.as_ref().and_then(|name| run.find(name).ok()).map(|timeline| timeline.name.clone())
        };
        let open = |run: &'_ Run, progress: &[usize], is_final: bool| -> Vec<(usize, usize)> {
            let only = wanted(run);
            let timelines = run.functions.iter().enumerate().filter(|(_, timeline)| {
                (timeline.compiled || is_final) && only.as_ref().is_none_or(|only| *only == timeline.name)
            });
            let stages = timelines.flat_map(|(at, timeline)| {
                (progress.get(at).copied().unwrap_or(0)..timeline.stages.len()).map(move |stage| (at, stage))
            });
            stages.filter(|&(at, stage)| run.functions[at].stages[stage].changed).collect()
        };
        let loaded = crate::load::load(request, |snapshot| {
            let (run, started) = (&snapshot.run, Instant::now());
            progress.resize(run.functions.len(), 0);
            for (at, stage) in
                open(run, &progress, false).into_iter().take_while(|_| !snapshot.done && started.elapsed() < TURN)
            {
                self.prepare(&run.functions[at], stage, work);
                progress[at] = stage + 1;
            }
        });
        open(&loaded.run, &progress, true)
            .into_par_iter()
            .with_min_len(4)
            .for_each(|(at, stage)| self.prepare(&loaded.run.functions[at], stage, work));
        loaded
    }

    fn review(&self, timeline: &Arc<Timeline>, stages: usize) -> Review {
        let mut digests: Vec<Digest> = Vec::with_capacity(stages);
        for stage in 0..stages {
            let unchanged = digests
                .last()
                .filter(|_| !timeline.stages[stage].changed)
                .map(|last| Digest { summary: None, ..*last });
            digests.push(unchanged.unwrap_or_else(|| self.model.digest(timeline, stage)));
        }
        Review {
            timeline: timeline.clone(),
            digests,
            findings: self.checker.review(&self.model, timeline, self.rules, stages),
        }
    }
}

/// What is known about the first `digests.len()` stages of a timeline.
pub struct Review {
    pub timeline: Arc<Timeline>,
    pub digests: Vec<Digest>,
    pub findings: Vec<Finding>,
}

impl Review {
    pub fn covers(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline) && self.digests.len() == timeline.stages.len()
    }
}

/// A thread that studies the latest run it was given, the function in view first.
pub struct ReviewThread(Sender<(Run, String)>);

impl ReviewThread {
    pub fn new(reviewer: Arc<Reviewer>, report: impl Fn(Vec<Arc<Review>>) + Send + 'static) -> Self {
        let (sender, runs) = mpsc::channel::<(Run, String)>();
        thread::spawn(move || {
            let (mut reviewed, mut next) = (FxHashMap::default(), None);
            while let Some((run, focus)) = next.take().or_else(|| runs.recv().ok()) {
                next = work_through(&reviewer, &run, &focus, &mut reviewed, &runs, &report);
            }
        });
        Self(sender)
    }

    pub fn review(&self, run: Run, focus: String) {
        // The thread ends only with the program.
        _ = self.0.send((run, focus));
    }
}

/// Gives the newer run that cut it short, if one did.
fn work_through(
    reviewer: &Reviewer,
    run: &Run,
    focus: &str,
    reviewed: &mut FxHashMap<String, Arc<Timeline>>,
    runs: &Receiver<(Run, String)>,
    report: &impl Fn(Vec<Arc<Review>>),
) -> Option<(Run, String)> {
    const REPORT_EVERY: Duration = Duration::from_millis(100);
    let (mut batch, mut reported) = (Vec::new(), Instant::now());
    for timeline in
        run.function(focus).into_iter().chain(&run.functions).filter(|timeline| timeline.compiled || timeline.complete)
    {
        if reviewed.get(&timeline.name).is_some_and(|known| Arc::ptr_eq(known, timeline)) {
            continue;
        }
        for stage in timeline.changed_stages() {
            reviewer.prepare(timeline, stage, Work { digests: true, faults: true });
            if reported.elapsed() > REPORT_EVERY {
                batch.push(Arc::new(reviewer.review(timeline, stage + 1)));
                report(std::mem::take(&mut batch));
                reported = Instant::now();
                if let Some(newer) = runs.try_iter().last() {
                    return Some(newer);
                }
            }
        }
        batch.push(Arc::new(reviewer.review(timeline, timeline.stages.len())));
        reviewed.insert(timeline.name.clone(), timeline.clone());
        if timeline.name == focus {
            report(std::mem::take(&mut batch));
        }
    }
    if !batch.is_empty() {
        report(batch);
    }
    runs.try_iter().last()
}
