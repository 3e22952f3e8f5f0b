//! Sets two pipelines side by side, though passes were added, dropped or renamed, and finds where they part.

use rustc_hash::FxHashSet;

use super::Model;
use crate::diff::{Strictness, common_subsequence};
use crate::text::Fingerprint;
use crate::trace::{Form, Stage, Timeline};

/// Passes that go by two names. Others that were renamed pair up by standing between the same neighbours.
const RENAMED: [(&str, &str); 2] =
    [("simple-register-coalescing", "register-coalescer"), ("amdgpu-regbankselect", "regbankselect")];

pub struct Pairing {
    /// For each stage of this run, the stage of the other that stands at the same point.
    pub other: Vec<usize>,
    /// For each stage of this run, whether the two differ there by more than renumbering.
    pub differs: Vec<bool>,
    /// The first stage of each run at which they differ, and whether it is the other run's pass that makes them.
    pub parting: Option<Parting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parting {
    pub this: usize,
    pub other: usize,
    /// The pass runs in the other pipeline only.
    pub by_other: bool,
}

fn names(timeline: &Timeline) -> impl Iterator<Item = &str> {
    let names = timeline.stages.iter().map(|stage| stage.pass.name.as_str());
    names.map(|name| RENAMED.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1))
}

/// A log has no assembly, and may stop anywhere.
fn may_be_cut(timeline: &Timeline) -> bool {
    timeline.source.is_none()
        && timeline.defined_at.is_none()
        && timeline.stages.last().is_some_and(|last| last.form != Form::Asm)
}

/// Only one of the runs may have its IR stages loaded, and a log may start at any pass.
fn common_start(this: &Timeline, other: &Timeline) -> (usize, usize) {
    let first_mir = |timeline: &Timeline| timeline.stages.iter().position(|stage| stage.form != Form::Ir).unwrap_or(0);
    let (a, b) = if this.stages[0].form == other.stages[0].form && !may_be_cut(this) && !may_be_cut(other) {
        (0, 0)
    } else {
        (first_mir(this), first_mir(other))
    };
    let found = |timeline: &Timeline, stage: &Stage| {
        timeline.stages.iter().position(|own| own.pass.name == stage.pass.name).filter(|_| stage.pass.name != "input")
    };
    match (
        found(this, &other.stages[b]).filter(|_| may_be_cut(other)),
        found(other, &this.stages[a]).filter(|_| may_be_cut(this)),
    ) {
        (Some(a), _) => (a, b),
        (_, Some(b)) => (a, b),
        _ => (a, b),
    }
}

impl Model {
    pub fn pairing(&self, this: &Timeline, other: &Timeline, strictness: Strictness) -> Pairing {
        let keys = |timeline: &Timeline| -> Vec<Fingerprint> {
            timeline.stages.iter().map(|stage| self.canonical_key(stage, strictness)).collect()
        };
        let (own, theirs) = (keys(this), keys(other));
        let mut pairing = Pairing { other: Vec::new(), differs: Vec::new(), parting: None };
        if own.is_empty() || theirs.is_empty() {
            return pairing;
        }
        let mut at = common_start(this, other);
        let mut path = vec![(at, false)];
        // Passes that changed nothing in either run would only mislead the pairing.
        let changing: FxHashSet<&str> = [this, other]
            .into_iter()
            .flat_map(|timeline| names(timeline).zip(&timeline.stages))
            .filter(|(_, stage)| stage.changed)
            .map(|(name, _)| name)
            .collect();
        // Where one run repeats a pass more often, as it may the allocator, only the changes say which run is which.
        let count = |timeline: &Timeline, name: &str| names(timeline).filter(|own| *own == name).count();
        let alike: FxHashSet<&str> =
            changing.into_iter().filter(|name| count(this, name) == count(other, name)).collect();
        let [ours, others] = [this, other].map(|timeline| {
            names(timeline)
                .enumerate()
                .filter(|&(at, name)| timeline.stages[at].changed || alike.contains(name))
                .collect::<Vec<_>>()
        });
        let shared = common_subsequence(ours.iter().map(|pass| pass.1), others.iter().map(|pass| pass.1));
        let shared = shared.into_iter().map(|(a, b)| (ours[a].0, others[b].0));
        let start = at;
        for to in shared.filter(|to| to.0 > start.0 && to.1 > start.1).chain([(own.len(), theirs.len())]) {
            // Between two shared passes, each side's own passes advance alone, or together if they do the same.
            loop {
                let next = |keys: &[Fingerprint], from: usize, end: usize| {
                    (from + 1..end).find(|&stage| keys[stage] != keys[from])
                };
                let (step, by_other) = match (next(&own, at.0, to.0), next(&theirs, at.1, to.1)) {
                    (Some(a), Some(b)) => ((a, b), false),
                    (Some(a), None) if to.0 < own.len() || !may_be_cut(other) => ((a, at.1), false),
                    (None, Some(b)) if to.0 < own.len() || !may_be_cut(this) => ((at.0, b), true),
                    _ => break,
                };
                at = step;
                path.push((at, by_other));
            }
            if to.0 < own.len() {
                at = to;
                path.push((at, false));
            }
        }
        // Only `-print-changed` shows the flags that this analysis sets. The other dumps give them to a neighbour.
        let is_unseen =
            |stage: &Stage| matches!(stage.pass.name.as_str(), "liveintervals" | "slotindexes" | "(earlier passes)");
        let differ = |(a, b): (usize, usize)| {
            own[a] != theirs[b]
                && (this.stages[a].pass.name == other.stages[b].pass.name
                    || !is_unseen(&this.stages[a]) && !is_unseen(&other.stages[b]))
        };
        pairing.parting =
            path.iter().find(|step| differ(step.0)).map(|&((this, other), by_other)| Parting { this, other, by_other });
        let paired =
            |stage: usize| path.iter().rfind(|step| step.0.0 <= stage).map_or((stage, 0), |step| (stage, step.0.1));
        pairing.other = (0..own.len()).map(|stage| paired(stage).1).collect();
        pairing.differs = (0..own.len())
            .map(|stage| stage >= start.0 && (stage <= at.0 || !may_be_cut(other)) && differ(paired(stage)))
            .collect();
        pairing
    }
}
