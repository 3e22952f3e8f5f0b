//! Runs the rules that are on over every stage, and reports each fault where it first appears.

use std::cmp::Reverse;
use std::sync::Arc;

use super::fault::Nature;
use super::rules::MOST_FAULTS_OF_A_RULE;
use super::subject::Subject;
use super::table::{Judge, Needs};
use super::tracking::Tracker;
use super::{Fault, Finding, Rule, RuleSet, behaviour, diagnostics};
use crate::model::{Location, Memo, Model, Place};
use crate::simulate::Verdicts;
use crate::target::Op;
use crate::text::Fingerprint;
use crate::trace::{DiagnosticKind, Form, StageIdx, Timeline};

type Faults = Arc<[(Rule, Fault)]>;

pub struct Checker {
    rules: RuleSet,
    faults: Memo<Situation, Faults>,
}

/// All that the faults of a stage depend on.
#[derive(PartialEq, Eq, Hash)]
struct Situation {
    stage_before: Option<Fingerprint>,
    stage: Fingerprint,
    starts_from_file: bool,
    met_by_passes: Needs,
}

impl Checker {
    pub fn new(rules: RuleSet) -> Self {
        Self { rules, faults: Memo::new(200_000) }
    }

    pub fn rules(&self) -> RuleSet {
        self.rules
    }

    /// All that the rules say about one changed stage.
    pub fn faults(&self, model: &Model, timeline: &Timeline, stage: StageIdx) -> Faults {
        let situation = Situation {
            stage_before: stage.previous().map(|before| timeline.stages[before].key),
            stage: timeline.stages[stage].key,
            starts_from_file: timeline.source.is_some(),
            met_by_passes: Needs::met_by_passes(timeline, stage),
        };
        self.faults.get(situation, 1, || {
            let mut faults = self.run_rules(model, timeline, stage);
            faults.retain(|&(rule, _)| self.rules.has(rule));
            faults.into()
        })
    }

    fn run_rules(&self, model: &Model, timeline: &Timeline, stage: StageIdx) -> Vec<(Rule, Fault)> {
        let mut faults = Vec::new();
        if self.rules.iter().all(Rule::is_llcs) {
            return faults;
        }
        let Some(analysed) = model.analysed(&timeline.stages[stage]) else { return faults };
        let subject = Subject::new(&analysed, model, timeline, stage);
        let available = subject.available();
        if !available.intersects(Needs::EXEC | Needs::LANES) {
            return faults;
        }
        // A line that is not understood may write any register, so no rule could prove anything.
        if let Some(at) = subject.instrs().find(|&at| subject.function.op(at) == Op::Unparsed) {
            return vec![(Rule::for_limits(), Fault::limit("this line was not understood").at(subject.function, at))];
        }
        for rule in self.rules.iter() {
            let Judge::Mirdbg { needs, check } = rule.judge() else { continue };
            if !available.contains(*needs) {
                continue;
            }
            for fault in gravest(check(&subject)) {
                tracing::debug!(function = timeline.name, pass = timeline.stages[stage].label(), ?rule, fault.message);
                faults.push((if fault.nature == Nature::Limit { Rule::for_limits() } else { rule }, fault));
            }
        }
        // The next stage is compared with this one.
        model.keep(&timeline.stages[stage], &analysed);
        faults
    }

    /// The end of the stages that are run without being asked. `None` if none are.
    pub fn stages_to_run(&self, timeline: &Timeline) -> Option<StageIdx> {
        // Stages are run in the frame that a late pass lays out, so all must be there.
        let is_ready = timeline.complete && behaviour::too_large(timeline).is_none();
        if is_ready && self.rules.has(Rule::for_behaviour()) { Some(end_of_sound_stages(timeline)) } else { None }
    }

    /// The findings of the stages before `end`, in the order of their stages.
    pub fn review(
        &self,
        model: &Model,
        timeline: &Timeline,
        end: StageIdx,
        verdicts: Option<&Verdicts>,
    ) -> Vec<Finding> {
        let end = timeline.unfit_from.unwrap_or(end).min(end);
        let mut findings = self.own_findings(model, timeline, end.min(end_of_sound_stages(timeline)), verdicts);
        for diagnostic in &timeline.diagnostics {
            if diagnostic.stage < end && self.rules.has(Rule::for_diagnostic(diagnostic.kind)) {
                findings.push(diagnostics::placed(model, timeline, diagnostic));
            }
        }
        findings.sort_by_key(|finding| (finding.stage, Reverse(finding.fault.severity), finding.fault.line));
        if !findings.is_empty() {
            relate_to_file(model, timeline, &mut findings);
        }
        for finding in &mut findings {
            if let Some(line) = finding.fault.line {
                let function = model.function(&timeline.stages[finding.stage]);
                finding.location = Location::of(timeline, finding.stage, function.as_deref(), line);
            }
        }
        findings
    }

    fn own_findings(
        &self,
        model: &Model,
        timeline: &Timeline,
        end: StageIdx,
        verdicts: Option<&Verdicts>,
    ) -> Vec<Finding> {
        let mut tracker = Tracker::default();
        let inserting_stages = [timeline.wait_stage(), timeline.vector_type_stage()];
        for stage in timeline.stages.indices().take_while(|&stage| stage < end) {
            // A pass that inserts waits or `vsetvli` can go wrong by doing nothing.
            let is_checked = timeline.stages[stage].changed || inserting_stages.contains(&Some(stage));
            if !is_checked || timeline.stages[stage].form != Form::Mir {
                continue;
            }
            if !tracker.is_empty()
                && let Some(diff) = model.step(timeline, stage)
            {
                tracker.carry_lines(|line| match diff.new_of(line) {
                    Some(line) => vec![line],
                    None => model.replacements(&timeline.stages[stage - 1], &timeline.stages[stage], &diff, line),
                });
            }
            tracker.add_stage(stage, &self.faults(model, timeline, stage));
        }
        let mut findings = tracker.into_findings();
        if let Some(verdicts) = verdicts {
            behaviour::add_finding(verdicts, model, timeline, &mut findings);
        } else if self.rules.has(Rule::for_behaviour()) && self.rules.has(Rule::for_limits()) {
            findings.extend(behaviour::too_large(timeline).filter(|note| note.stage < end));
        }
        findings
    }
}

/// After an error such as running out of registers, llc goes on with code that it knows to be wrong.
fn end_of_sound_stages(timeline: &Timeline) -> StageIdx {
    let mut end = timeline.unfit_from.unwrap_or(timeline.stages.len_idx());
    for diagnostic in &timeline.diagnostics {
        if diagnostic.kind == DiagnosticKind::Error && diagnostic.stage > StageIdx::FIRST {
            end = end.min(diagnostic.stage);
        }
    }
    end
}

fn gravest(mut faults: Vec<Fault>) -> Vec<Fault> {
    faults.sort_by_key(|fault| (Reverse(fault.severity), fault.line));
    faults.dedup_by_key(|fault| fault.line);
    faults.truncate(MOST_FAULTS_OF_A_RULE);
    faults
}

/// Adds the lines and register names of the user's `.mir` file, if there is one.
fn relate_to_file(model: &Model, timeline: &Timeline, findings: &mut [Finding]) {
    let Some(origin) = model.origin(timeline) else { return };
    for finding in findings {
        if let (None, Some(line)) = (finding.file_line, finding.fault.line) {
            let birth = model.birth(timeline, Place { stage: finding.stage, line });
            if birth.stage == StageIdx::FIRST {
                finding.file_line = origin.line(birth.line);
            }
        }
        finding.fault.message = origin.explain(&finding.fault.message);
    }
}
