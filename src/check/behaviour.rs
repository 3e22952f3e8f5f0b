//! The finding for the first pass after which the function does something else.

use super::{Fault, Finding, Rule, Severity};
use crate::model::Model;
use crate::simulate::Verdicts;
use crate::trace::{Form, Timeline};

/// Running a larger function takes many times the time and memory of all other rules, so the user must ask for it.
const MOST_LINES: usize = 3_000;

/// The note that says so, for a function whose stages are not run unasked.
pub fn too_large(timeline: &Timeline) -> Option<Finding> {
    let stage = timeline.stages.position(|stage| {
        let is_runnable = stage.hint.likely_architecture().semantics.is_modelled();
        is_runnable && stage.form == Form::Mir && stage.body.lines.len() > MOST_LINES
    })?;
    let reason = format!("it has more than {MOST_LINES} lines, so its stages are run only by `mirdbg simulate`");
    Some(Finding::new(Rule::for_limits(), stage, Fault::limit(&reason)))
}

/// Later passes work on wrong code, so their differences say nothing new.
pub fn add_finding(verdicts: &Verdicts, model: &Model, timeline: &Timeline, findings: &mut Vec<Finding>) {
    let Some((stage, witness)) = verdicts.witnesses().next() else { return };
    let severity = if witness.is_certain { Severity::Error } else { Severity::Warning };

    // A rule that sees a fault in this stage says better what it is. An error from an earlier stage may show only now.
    let explains = |finding: &&mut Finding| {
        let is_still_there = finding.stage < stage && finding.gone_at.is_none_or(|gone| gone >= stage);
        finding.stage == stage && finding.fault.severity > Severity::Note
            || is_still_there && finding.fault.severity == Severity::Error
    };
    if let Some(finding) =
        findings.iter_mut().filter(explains).max_by_key(|finding| (finding.stage, finding.fault.severity))
    {
        finding.fault.severity = finding.fault.severity.max(severity);
        finding.witness = Some(witness.clone());
        return;
    }

    let mut fault = Fault::new(severity, witness.sentence.trim_end_matches('.').into());
    if let (Some(function), Some(at)) = (model.function(&timeline.stages[stage]), witness.blame.at) {
        fault = fault.at(&function, at).with(&function, witness.blame.observed_at, "shows it");
        if witness.blame.has_lost_branch {
            fault.message += ". The branch that followed this instruction is gone";
        }
    }
    findings.push(Finding { witness: Some(witness.clone()), ..Finding::new(Rule::for_behaviour(), stage, fault) });
}
