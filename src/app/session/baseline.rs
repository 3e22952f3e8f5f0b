//! The run that the one shown is set against: the other run of `compare`, or else the build before the last change.

use std::sync::Arc;

use crate::app::side::StageRef;
use crate::app::{Job, Message, Queue, Remark};
use crate::load::{Loaded, RunInfo};
use crate::model::{PairedFunction, Pairing, first_differing_function};
use crate::trace::{StageIdx, Timeline};
use crate::view::{Tone, counted};

#[derive(Default)]
pub struct Baseline {
    loaded: Option<Loaded>,
    /// For one function only, which is the one in view unless a newer pairing is on its way.
    paired: Option<PairedFunction>,
    /// The findings before a rebuild, until those after it are known.
    finding_names: Option<Vec<String>>,
}

impl Baseline {
    pub fn loaded(&self) -> Option<&Loaded> {
        self.loaded.as_ref()
    }

    /// `None` unless it was made for this very snapshot, whose stages it counts.
    pub fn pairing_of(&self, timeline: &Arc<Timeline>) -> Option<&Pairing> {
        let paired = self.paired.as_ref()?;
        if Arc::ptr_eq(&paired.own, timeline) { Some(&paired.pairing) } else { None }
    }

    /// The baseline's stage at the same point. It goes by name, so that the left pane stays up during a reload.
    pub fn stage_beside(&self, timeline: &Timeline, stage: StageIdx) -> Option<StageRef> {
        let paired = self.paired.as_ref()?;
        if paired.own.name != timeline.name {
            return None;
        }
        let own_stage = paired.own.find_stage(&timeline.stages[stage].label())?;
        Some(StageRef::new(&paired.other, *paired.pairing.other.get(own_stage)?))
    }

    pub(super) fn set_run(&mut self, loaded: Loaded) {
        self.loaded = Some(loaded);
    }

    pub(super) fn pair(&self, candidates: Vec<Arc<Timeline>>, own_info: &RunInfo) -> Option<Job> {
        let loaded = self.loaded.as_ref()?;
        let strictness = own_info.strictness_against(&loaded.info);
        let other_run = loaded.run.clone();
        Some(Job::new(Queue::Query, "pairing", move |reviewer, _| {
            Message::Paired(first_differing_function(&reviewer.model, candidates, &other_run, strictness))
        }))
    }

    pub(super) fn set_paired(&mut self, paired: Option<PairedFunction>) {
        self.paired = paired;
    }

    pub(super) fn remember_findings(&mut self, names: Vec<String>) {
        self.finding_names = Some(names);
    }

    pub(super) fn remembers_findings(&self) -> bool {
        self.finding_names.is_some()
    }

    /// Says which findings came and went, and forgets the old ones, so that it is said once.
    pub(super) fn compare_findings(&mut self, new_names: Vec<String>) -> Remark {
        let mut came = new_names;
        let mut went = Vec::new();
        // Several findings may have one name, so each old one cancels a single new one.
        for name in self.finding_names.take().unwrap_or_default() {
            if let Some(position) = came.iter().position(|new| *new == name) {
                came.remove(position);
            } else {
                went.push(name);
            }
        }
        match (came.is_empty(), went.is_empty()) {
            (true, true) => Remark::new(Tone::Dim, "reloaded"),
            (true, false) => Remark::new(Tone::Good, format!("reloaded. {}", listed(&went, "went"))),
            (false, true) => Remark::new(Tone::Warning, format!("reloaded. {}", listed(&came, "came"))),
            (false, false) => {
                Remark::new(Tone::Warning, format!("reloaded. {}; {}", listed(&came, "came"), listed(&went, "went")))
            }
        }
    }
}

fn listed(names: &[String], verb: &str) -> String {
    const MOST_NAMED: usize = 3;
    format!("{} {verb}: {}", counted(names.len(), "finding"), names[..names.len().min(MOST_NAMED)].join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(old: &[&str], new: &[&str]) -> Remark {
        let owned = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let mut baseline = Baseline::default();
        baseline.remember_findings(owned(old));
        baseline.compare_findings(owned(new))
    }

    #[test]
    fn findings_with_one_name_are_counted() {
        assert_eq!(compare(&["a"], &["a"]), Remark::new(Tone::Dim, "reloaded"));
        assert_eq!(compare(&["a", "a"], &["a"]), Remark::new(Tone::Good, "reloaded. 1 finding went: a"));
        assert_eq!(
            compare(&["a", "b"], &["b", "b", "c"]),
            Remark::new(Tone::Warning, "reloaded. 2 findings came: b, c; 1 finding went: a")
        );
    }
}
