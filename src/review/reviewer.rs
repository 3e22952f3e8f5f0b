//! The summaries and findings of one timeline.

use std::sync::Arc;

use index_vec::IndexVec;

use crate::check::{Checker, Finding, RuleSet};
use crate::model::{Digest, Model};
use crate::simulate::{Given, Simulator};
use crate::trace::{StageIdx, Timeline};

/// Everything that is derived from stages. The UI and the subcommands read the same.
pub struct Reviewer {
    pub model: Model,
    checker: Checker,
}

/// What to compute for each changed stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub digests: bool,
    pub faults: bool,
}

/// What is known about the first `digests.len()` stages of a timeline.
pub struct Review {
    pub timeline: Arc<Timeline>,
    pub digests: IndexVec<StageIdx, Digest>,
    pub findings: Vec<Finding>,
}

impl Review {
    pub fn covers(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline) && self.digests.len() == timeline.stages.len()
    }
}

impl Default for Reviewer {
    fn default() -> Self {
        Self::new(RuleSet::default())
    }
}

impl Reviewer {
    pub fn new(rules: RuleSet) -> Self {
        Self { model: Model::default(), checker: Checker::new(rules) }
    }

    /// Sets the inputs on which stages are run.
    pub fn with_inputs(mut self, given: Given) -> Self {
        self.checker.simulator = Simulator::new(given);
        self
    }

    pub fn simulator(&self) -> &Simulator {
        &self.checker.simulator
    }

    pub fn rules(&self) -> RuleSet {
        self.checker.rules()
    }

    pub fn findings(&self, timeline: &Timeline) -> Vec<Finding> {
        self.checker.review(&self.model, timeline, timeline.stages.len_idx())
    }

    /// Fills the caches for one stage.
    pub(super) fn prepare(&self, timeline: &Timeline, stage: StageIdx, work: Work) {
        if work.digests {
            self.model.digest(timeline, stage);
        }
        if work.faults {
            self.checker.faults(&self.model, timeline, stage);
        }
    }

    pub(super) fn review(&self, timeline: &Arc<Timeline>, end: StageIdx) -> Review {
        let mut digests: IndexVec<StageIdx, Digest> = IndexVec::with_capacity(end.index());
        for stage in timeline.stages[..end].indices() {
            let digest = match digests.last() {
                Some(last) if !timeline.stages[stage].changed => Digest { summary: None, ..*last },
                _ => self.model.digest(timeline, stage),
            };
            digests.push(digest);
        }
        let findings = self.checker.review(&self.model, timeline, end);
        Review { timeline: timeline.clone(), digests, findings }
    }
}
