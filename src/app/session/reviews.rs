//! The latest review of each function. Reviews lag behind the run, so each is checked against it before use.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::check::{Fault, Finding, Severity};
use crate::diff::Summary;
use crate::mir::LineIdx;
use crate::model::{DebugLines, Place};
use crate::review::Review;
use crate::simulate::{Verdict, Verdicts};
use crate::trace::{Run, StageIdx, Timeline};

/// A finding with the function that it is in.
#[derive(Clone, Copy)]
pub struct RunFinding<'a> {
    /// Among the functions of the run.
    pub function_position: usize,
    pub timeline: &'a Timeline,
    pub finding: &'a Finding,
}

impl RunFinding<'_> {
    /// Where it first appears.
    pub fn place(&self) -> Place {
        Place { stage: self.finding.stage, line: self.finding.fault.line.unwrap_or(LineIdx::FIRST) }
    }
}

/// A finding as it stands in one stage.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub finding: &'a Finding,
    pub fault: &'a Fault,
}

#[derive(Default)]
pub struct Reviews {
    by_function: FxHashMap<String, Arc<Review>>,
}

impl Reviews {
    pub(super) fn insert(&mut self, reviews: Vec<Arc<Review>>) {
        for review in reviews {
            self.by_function.insert(review.timeline.name.clone(), review);
        }
    }

    pub(super) fn keep_only(&mut self, run: &Run) {
        self.by_function.retain(|name, _| run.function(name).is_some());
    }

    /// The review of a timeline, or of an earlier snapshot of it. One of an earlier run would give wrong marks.
    pub fn of(&self, timeline: &Timeline) -> Option<&Review> {
        let review = self.by_function.get(&timeline.name)?;
        if holds_for(review, timeline) { Some(review) } else { None }
    }

    /// Whether this very snapshot is checked to its end.
    pub fn covers(&self, timeline: &Arc<Timeline>) -> bool {
        self.by_function.get(&timeline.name).is_some_and(|review| review.covers(timeline))
    }

    /// In the order of the functions.
    pub(super) fn findings<'a>(&'a self, run: &'a Run) -> Vec<RunFinding<'a>> {
        let mut all = Vec::new();
        for (function_position, timeline) in run.functions.iter().enumerate() {
            for finding in self.findings_in(timeline) {
                all.push(RunFinding { function_position, timeline, finding });
            }
        }
        all
    }

    /// The size of a stage's change. `None` until the review has got that far, and if there is nothing to count.
    pub fn summary_at(&self, timeline: &Timeline, stage: StageIdx, debug_lines: DebugLines) -> Option<Summary> {
        let digest = self.of(timeline)?.digests.get(stage)?;
        digest.summary.map(|_| digest.read_summaries.get(debug_lines))
    }

    /// `None` until the function's stages have been run, and if they are not.
    pub fn verdicts_of(&self, timeline: &Timeline) -> Option<&Verdicts> {
        self.of(timeline)?.verdicts.as_deref()
    }

    pub fn verdict_at(&self, timeline: &Timeline, stage: StageIdx) -> Option<&Verdict> {
        self.verdicts_of(timeline)?.of(stage)
    }

    pub fn gravest_in(&self, timeline: &Timeline) -> Option<Severity> {
        self.findings_in(timeline).iter().map(|finding| finding.fault.severity).max()
    }

    /// Of the findings that first appear at a stage.
    pub fn gravest_at(&self, timeline: &Timeline, stage: StageIdx) -> Option<Severity> {
        let new_here = self.findings_in(timeline).iter().filter(|finding| finding.stage == stage);
        new_here.map(|finding| finding.fault.severity).max()
    }

    /// The findings that show at a stage.
    pub fn sightings_at(&self, timeline: &Timeline, stage: StageIdx) -> Vec<Sighting<'_>> {
        // Few stages are checked that changed nothing.
        let checked_stage = timeline.last_change(stage);
        let mut sightings = Vec::new();
        for finding in self.findings_in(timeline) {
            for sighting in &finding.sightings {
                if (checked_stage..=stage).contains(&sighting.stage) && finding.stage <= stage {
                    sightings.push(Sighting { finding, fault: &sighting.fault });
                }
            }
        }
        sightings
    }

    fn findings_in(&self, timeline: &Timeline) -> &[Finding] {
        match self.by_function.get(&timeline.name) {
            // Most functions have none, and every frame asks for all of them.
            Some(review) if !review.findings.is_empty() && holds_for(review, timeline) => &review.findings,
            _ => &[],
        }
    }
}

fn holds_for(review: &Review, timeline: &Timeline) -> bool {
    if std::ptr::eq(&*review.timeline, timeline) {
        return true;
    }
    let reviewed = &review.timeline.stages[..review.digests.len_idx()];
    let Some(own) = timeline.stages.get(..reviewed.len_idx()) else { return false };
    own.iter().zip(reviewed).all(|(own, reviewed)| own.key == reviewed.key)
}
