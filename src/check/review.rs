//! Checks every stage, reports each fault once, where it first appears, and follows it through the later stages.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::rule::Family;
use super::{Fault, RuleSet, Severity, rules, verdicts};
use crate::model::{Memo, Model, Place};
use crate::text::Fingerprint;
use crate::trace::{DiagnosticKind, Form, Timeline};

#[derive(Clone, Debug)]
pub struct Finding {
    /// Where it first appears.
    pub stage: usize,
    pub fault: Fault,
    /// The fault as it stands in each changed stage that shows it, the first included.
    pub sightings: Vec<(usize, Fault)>,
    /// The stage from which it no longer shows.
    pub gone_at: Option<usize>,
    /// The line of the user's file that holds its instruction.
    pub file_line: Option<usize>,
    /// llc's own lines.
    pub detail: Vec<String>,
}

impl Finding {
    pub(super) fn new(stage: usize, fault: Fault) -> Self {
        Self {
            stage,
            sightings: vec![(stage, fault.clone())],
            fault,
            gone_at: None,
            file_line: None,
            detail: Vec::new(),
        }
    }

    /// Where it comes from and what becomes of it, in a sentence.
    pub fn course(&self, timeline: &Timeline) -> String {
        let label = |stage: usize| timeline.stages[stage].label();
        let start = match self.fault.rule.family() {
            Family::Llc if self.stage == 0 => return "Reported by llc for the input.".into(),
            Family::Llc => return format!("Reported by llc at {}.", label(self.stage)),
            _ if self.stage == 0 => "Already in the input".into(),
            _ => format!("New in {}", label(self.stage)),
        };
        match (self.gone_at, self.sightings.last()) {
            (Some(gone), _) if self.fault.rule.family() != Family::Transition => {
                format!("{start}; no longer seen after {}.", label(gone))
            }
            (None, Some((last, _))) if *last > self.stage && timeline.complete => {
                format!("{start}; no later pass removes it.")
            }
            _ => format!("{start}."),
        }
    }
}

pub struct Checker {
    faults: Memo<(Option<Fingerprint>, Fingerprint), Arc<[Fault]>>,
}

impl Default for Checker {
    fn default() -> Self {
        Self { faults: Memo::new(200_000) }
    }
}

/// A finding, with the lines that its instructions have in the current stage.
struct Tracked {
    finding: Finding,
    lines: FxHashSet<usize>,
}

impl Tracked {
    fn last_seen(&self) -> usize {
        self.finding.sightings.last().map_or(0, |sighting| sighting.0)
    }

    fn covers(&self, fault: &Fault) -> bool {
        let first = &self.finding.fault;
        if first.is_excused {
            return fault.severity < Severity::Error && fault.line.is_some_and(|line| self.lines.contains(&line));
        }
        let promoted = first.severity == Severity::Note && fault.severity > Severity::Note;
        let shares_line = fault.rule.family() == Family::Limits || fault.lines().any(|line| self.lines.contains(&line));
        first.rule.family() == fault.rule.family() && !promoted && shares_line
    }
}

impl Checker {
    /// All that the rules say about one changed stage.
    pub fn faults(&self, model: &Model, timeline: &Timeline, at: usize) -> Arc<[Fault]> {
        let (stage, previous) = (&timeline.stages[at], at.checked_sub(1).map(|before| &timeline.stages[before]));
        self.faults.get((previous.map(|previous| previous.key), stage.key), 1, || {
            let before = previous.and_then(|previous| model.analysed(previous));
            let Some(now) = model.analysed(stage).filter(|now| now.function.target.is_amdgpu()) else {
                return Arc::default();
            };
            let step = before.and_then(|before| Some((before, model.step(timeline, at)?)));
            rules::apply(&now, step.as_ref().map(|(before, diff)| (&**before, &**diff))).into()
        })
    }

    /// The findings of the first `stages` stages, in the order of their stages.
    pub fn review(&self, model: &Model, timeline: &Timeline, enabled: RuleSet, stages: usize) -> Vec<Finding> {
        let end = timeline.unfit_from.unwrap_or(usize::MAX).min(stages);
        // After an error such as running out of registers, llc goes on with code that it knows to be wrong.
        let errors = timeline
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.kind == DiagnosticKind::Error && diagnostic.stage > 0);
        let checked = errors.map(|diagnostic| diagnostic.stage).fold(end, usize::min);
        let (mut tracked, mut previous) = (Vec::<Tracked>::new(), 0);
        for stage in timeline
            .changed_stages()
            .take_while(|&stage| stage < checked)
            .filter(|&stage| timeline.stages[stage].form == Form::Mir)
        {
            if let Some(diff) = (!tracked.is_empty()).then(|| model.step(timeline, stage)).flatten() {
                let (old, new) = (&timeline.stages[stage - 1], &timeline.stages[stage]);
                let onward = |&line: &usize| {
                    diff.new_of(line).map_or_else(|| model.replacements(old, new, &diff, line), |line| vec![line])
                };
                tracked.iter_mut().for_each(|known| known.lines = known.lines.iter().flat_map(onward).collect());
            }
            let faults = self.faults(model, timeline, stage);
            follow(&mut tracked, faults.iter().filter(|fault| enabled.has(fault.rule)), previous, stage);
            previous = stage;
        }
        let diagnostics = timeline.diagnostics.iter().filter(|diagnostic| diagnostic.stage < end);
        let verdicts = diagnostics
            .map(|diagnostic| verdicts::placed(model, timeline, diagnostic))
            .filter(|finding| enabled.has(finding.fault.rule));
        let mut findings: Vec<Finding> = tracked
            .into_iter()
            .map(|known| known.finding)
            .filter(|finding| !finding.fault.is_excused)
            .chain(verdicts)
            .collect();
        findings.sort_by_key(|finding| (finding.stage, std::cmp::Reverse(finding.fault.severity), finding.fault.line));
        let origin = findings.first().and_then(|_| model.origin(timeline));
        for (finding, origin) in findings.iter_mut().zip(origin.iter().cycle()) {
            let birth = finding.fault.line.map(|line| model.birth(timeline, Place { stage: finding.stage, line }));
            finding.file_line = finding.file_line.or_else(|| origin.line(birth.filter(|birth| birth.stage == 0)?.line));
            finding.fault.message = origin.explain(&finding.fault.message);
        }
        findings
    }
}

/// Gives each fault of a stage to the finding that it continues, or makes it a new one.
fn follow<'a>(tracked: &mut Vec<Tracked>, faults: impl Iterator<Item = &'a Fault>, previous: usize, stage: usize) {
    let earlier = tracked.len();
    let see = |known: &mut Tracked, fault: &Fault| {
        known.finding.gone_at = None;
        known.finding.sightings.push((stage, fault.clone()));
        known.lines.extend(fault.lines());
    };
    let mut strangers = Vec::new();
    for fault in faults {
        let candidates = (0..earlier).filter(|&at| tracked[at].covers(fault));
        let own_line = |&at: &usize| fault.line.is_some_and(|line| tracked[at].lines.contains(&line));
        match candidates.min_by_key(|at| (tracked[*at].last_seen() == stage, !own_line(at))) {
            Some(at) => see(&mut tracked[at], fault),
            None => strangers.push(fault),
        }
    }
    for fault in strangers {
        // Where a pass rewrote all instructions of a fault, it ends just as another of its rule begins.
        let lost = |known: &&mut Tracked| {
            known.last_seen() == previous
                && known.finding.fault.is_excused == fault.is_excused
                && known.finding.fault.rule == fault.rule
                && known.finding.fault.severity >= fault.severity
                && fault.rule.family() != Family::Transition
        };
        match tracked[..earlier].iter_mut().find(lost) {
            Some(known) => see(known, fault),
            None => {
                tracked.push(Tracked { finding: Finding::new(stage, fault.clone()), lines: fault.lines().collect() })
            }
        }
    }
    for known in tracked.iter_mut().filter(|known| known.last_seen() < stage) {
        known.finding.gone_at.get_or_insert(stage);
    }
}
