//! Sets two pipelines side by side, though passes were added, dropped or renamed, and finds where they part.

use super::{Cache, Form, Timeline};
use crate::diff::{Strictness, common_subsequence};

/// Passes that LLVM has renamed, each with its current name.
const RENAMED: [(&str, &str); 5] = [
    ("simple-register-coalescing", "register-coalescer"),
    ("amdgpu-regbankselect", "regbankselect"),
    ("si-insert-delay-alu", "amdgpu-insert-delay-alu"),
    ("postrapseudos", "post-ra-pseudos"),
    ("machinelicm", "machine-licm"),
];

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

impl Cache {
    pub fn pairing(&self, this: &Timeline, other: &Timeline, strictness: Strictness) -> Pairing {
        let keys = |timeline: &Timeline| -> Vec<u64> {
            timeline.stages.iter().map(|stage| self.canonical_key(stage, strictness)).collect()
        };
        let (own, theirs) = (keys(this), keys(other));
        let mut pairing = Pairing { other: Vec::new(), differs: Vec::new(), parting: None };
        if own.is_empty() || theirs.is_empty() {
            return pairing;
        }
        // Only one of the runs may have its IR stages loaded, and one may be a log without an input stage.
        let first_mir =
            |timeline: &Timeline| timeline.stages.iter().position(|stage| stage.form != Form::Ir).unwrap_or(0);
        let mut at =
            if this.stages[0].form == other.stages[0].form { (0, 0) } else { (first_mir(this), first_mir(other)) };
        let mut path = vec![(at, false)];
        let shared = common_subsequence(names(this), names(other));
        let start = at;
        for to in shared.into_iter().filter(|to| to.0 > start.0 && to.1 > start.1).chain([(own.len(), theirs.len())]) {
            // Between two shared passes, each side's own passes advance alone, or together if they do the same.
            loop {
                let next =
                    |keys: &[u64], from: usize, end: usize| (from + 1..end).find(|&stage| keys[stage] != keys[from]);
                let (step, by_other) = match (next(&own, at.0, to.0), next(&theirs, at.1, to.1)) {
                    (Some(a), Some(b)) => ((a, b), false),
                    (Some(a), None) => ((a, at.1), false),
                    (None, Some(b)) => ((at.0, b), true),
                    (None, None) => break,
                };
                at = step;
                path.push((at, by_other));
            }
            if to.0 < own.len() {
                at = to;
                path.push((at, false));
            }
        }
        let differ = |(a, b): (usize, usize)| own[a] != theirs[b];
        pairing.parting =
            path.iter().find(|step| differ(step.0)).map(|&((this, other), by_other)| Parting { this, other, by_other });
        let paired =
            |stage: usize| path.iter().rfind(|step| step.0.0 <= stage).map_or((stage, 0), |step| (stage, step.0.1));
        pairing.other = (0..own.len()).map(|stage| paired(stage).1).collect();
        pairing.differs = (0..own.len()).map(|stage| stage >= start.0 && differ(paired(stage))).collect();
        pairing
    }
}
