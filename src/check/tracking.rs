//! Tells a fault that goes on from an earlier stage from a new one, so that each is reported once.
//!
//! Each finding keeps the lines of its instructions, which the diff carries from stage to stage. A fault continues a
//! finding if the two share a line and their rules are of one family. A fault that is left over continues a finding of
//! its own rule that has just ended, since a pass may have rewritten all of its instructions. Any other is a new
//! finding, unless it may be one of those that an earlier stage had too many of to keep.

use rustc_hash::FxHashSet;

use super::fault::Nature;
use super::finding::Sighting;
use super::rules::MOST_FAULTS_OF_A_RULE;
use super::table::Family;
use super::{Fault, Finding, Rule, Severity};
use crate::mir::LineIdx;
use crate::trace::StageIdx;

/// A finding, with the lines that its instructions have in the current stage.
struct Tracked {
    finding: Finding,
    lines: FxHashSet<LineIdx>,
}

fn can_be_excused(fault: &Fault) -> bool {
    fault.severity < Severity::Error || fault.nature == Nature::Excusable
}

impl Tracked {
    fn has_line_of(&self, fault: &Fault) -> bool {
        fault.line.is_some_and(|line| self.lines.contains(&line))
    }

    /// Whether the fault is this one, told by the instructions that they share.
    fn covers(&self, rule: Rule, fault: &Fault) -> bool {
        let first = &self.finding.fault;
        if first.nature == Nature::Excused {
            return can_be_excused(fault) && self.has_line_of(fault);
        }
        let outgrew_note = first.severity == Severity::Note && fault.severity > Severity::Note;
        let shares_line = rule.family() == Family::Limits || fault.lines().any(|line| self.lines.contains(&line));
        self.finding.rule.family() == rule.family() && !outgrew_note && shares_line
    }

    /// Where a pass rewrote all instructions of a fault, it ends just as another of its rule begins.
    fn may_have_become(&self, rule: Rule, fault: &Fault, previous_stage: StageIdx) -> bool {
        self.finding.last_seen() == previous_stage
            && self.finding.rule == rule
            && self.finding.fault.nature.is_like(fault.nature)
            && self.finding.fault.severity >= fault.severity
            && rule.family() != Family::Transition
    }

    fn see(&mut self, stage: StageIdx, fault: &Fault) {
        self.finding.gone_at = None;
        self.finding.sightings.push(Sighting { stage, fault: fault.clone() });
        self.lines.extend(fault.lines());
    }
}

#[derive(Default)]
pub struct Tracker {
    tracked: Vec<Tracked>,
    previous_stage: StageIdx,
    /// The last fault that was kept of a rule, each time that it had too many. The gravest are kept.
    last_kept: Vec<(Rule, Fault)>,
}

impl Tracker {
    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty()
    }

    /// Goes on to the next stage. `successors` gives the lines that a line became.
    pub fn carry_lines(&mut self, successors: impl Fn(LineIdx) -> Vec<LineIdx>) {
        for known in &mut self.tracked {
            known.lines = known.lines.iter().flat_map(|&line| successors(line)).collect();
        }
    }

    /// Gives each fault of a stage to the finding that it continues, or makes it a new one.
    pub fn add_stage(&mut self, stage: StageIdx, faults: &[(Rule, Fault)]) {
        let mut unmatched = Vec::new();
        for (rule, fault) in faults {
            let candidates = self.tracked.iter_mut().filter(|known| known.covers(*rule, fault));
            match candidates.min_by_key(|known| (known.finding.last_seen() == stage, !known.has_line_of(fault))) {
                Some(known) => known.see(stage, fault),
                None => unmatched.push((*rule, fault)),
            }
        }
        let mut new = Vec::new();
        unmatched.retain(|&(rule, fault)| !self.may_have_been_cut_off(rule, fault));
        for (rule, fault) in unmatched {
            match self.tracked.iter_mut().find(|known| known.may_have_become(rule, fault, self.previous_stage)) {
                Some(known) => known.see(stage, fault),
                None => new.push(Tracked {
                    finding: Finding::new(rule, stage, fault.clone()),
                    lines: fault.lines().collect(),
                }),
            }
        }
        for known in &mut self.tracked {
            if known.finding.last_seen() < stage {
                known.finding.gone_at.get_or_insert(stage);
            }
        }
        self.tracked.extend(new);
        self.previous_stage = stage;
        for of_one_rule in faults.chunk_by(|(rule, _), (next, _)| rule == next) {
            self.last_kept.extend(of_one_rule.get(MOST_FAULTS_OF_A_RULE - 1).cloned());
        }
    }

    fn may_have_been_cut_off(&self, rule: Rule, fault: &Fault) -> bool {
        let is_as_light = |last: &Fault| match last.nature {
            Nature::Excused => can_be_excused(fault),
            _ => fault.severity <= last.severity,
        };
        rule.family() != Family::Transition
            && self.last_kept.iter().any(|(own, last)| *own == rule && is_as_light(last))
    }

    pub fn into_findings(self) -> Vec<Finding> {
        let findings = self.tracked.into_iter().map(|known| known.finding);
        findings.filter(|finding| finding.fault.nature != Nature::Excused).collect()
    }
}
