//! The summaries and findings of one timeline.

use std::sync::Arc;

use index_vec::IndexVec;

use crate::check::{Checker, Finding, RuleSet};
use crate::model::{Digest, Model};
use crate::simulate::{Given, Simulator, Task, Verdicts};
use crate::trace::{StageIdx, Timeline};

/// Everything that is derived from stages. The UI and the subcommands read the same.
pub struct Reviewer {
    pub model: Model,
    /// The inputs on which stages are run, unless the user sets others in the UI.
    pub given: Arc<Given>,
    checker: Checker,
    simulator: Simulator,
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
    /// `None` until the stages have been run, and if they are not.
    pub verdicts: Option<Arc<Verdicts>>,
    /// Nothing is left to do for this snapshot.
    pub is_final: bool,
}

impl Review {
    pub fn covers(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline) && self.is_final
    }
}

impl Default for Reviewer {
    fn default() -> Self {
        Self::new(RuleSet::default())
    }
}

impl Reviewer {
    pub fn new(rules: RuleSet) -> Self {
        Self {
            model: Model::default(),
            given: Arc::default(),
            checker: Checker::new(rules),
            simulator: Simulator::default(),
        }
    }

    pub fn with_inputs(self, given: Given) -> Self {
        Self { given: Arc::new(given), ..self }
    }

    pub fn rules(&self) -> RuleSet {
        self.checker.rules()
    }

    pub fn findings(&self, timeline: &Timeline) -> Vec<Finding> {
        let verdicts = self.verdicts(timeline, &self.given, &|| false);
        self.checker.review(&self.model, timeline, timeline.stages.len_idx(), verdicts.as_deref())
    }

    /// `None` if its stages are not run unasked, or once `is_cancelled` holds.
    pub(super) fn verdicts(
        &self,
        timeline: &Timeline,
        given: &Given,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Option<Arc<Verdicts>> {
        let end = self.checker.stages_to_run(timeline)?;
        self.simulator.verdicts(Task { model: &self.model, timeline, given }, end, is_cancelled)
    }

    /// What to call the target of these functions, if nothing that a rule needs is modelled for it.
    pub fn target_without_rules<'a>(&self, timelines: impl Iterator<Item = &'a Timeline>) -> Option<&'static str> {
        let mut stages = timelines.flat_map(|timeline| &timeline.stages);
        let architecture = stages.find_map(|stage| self.model.function(stage))?.target.architecture;
        let is_modelled = architecture.registers.are_modelled()
            || architecture.semantics.is_modelled()
            || !architecture.waves.is_empty();
        if is_modelled { None } else { Some(architecture.title()) }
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

    pub(super) fn review(&self, timeline: &Arc<Timeline>, end: StageIdx, verdicts: Option<Arc<Verdicts>>) -> Review {
        let mut digests: IndexVec<StageIdx, Digest> = IndexVec::with_capacity(end.index());
        for stage in timeline.stages[..end].indices() {
            let digest = match digests.last() {
                Some(last) if !timeline.stages[stage].changed => Digest { summary: None, ..*last },
                _ => self.model.digest(timeline, stage),
            };
            digests.push(digest);
        }
        let findings = self.checker.review(&self.model, timeline, end, verdicts.as_deref());
        Review { timeline: timeline.clone(), digests, findings, verdicts, is_final: false }
    }
}
