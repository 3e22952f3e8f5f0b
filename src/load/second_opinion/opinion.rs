//! What the verifier's runs found, and how that gets to the stages of the run that is shown.

use std::sync::Arc;

use crate::diff::{Strictness, canonical_key};
use crate::load::Loaded;
use crate::mir::Body;
use crate::trace::{Diagnostic, DiagnosticKind, Stage, StageIdx, Timeline};

const VERIFIER: &str = "LLVM's verifier, which mirdbg asked for,";

pub enum Opinion {
    Refused(Refusal),
    /// It refuses this function, and there was no way on to those that llc had not finished.
    StoppedAt(String),
    /// llc failed for this other reason.
    Unfinished(String),
}

pub struct Refusal {
    /// The function in the verifier's run, up to the stage that it refuses.
    pub timeline: Arc<Timeline>,
    /// It makes the same complaints of the input.
    pub is_in_input: bool,
    /// Functions that it refused earlier lost their bodies in that run, which can change the code of their callers.
    pub others_were_emptied: bool,
}

impl Opinion {
    /// Gives the pass that it blames, as in `greedy in @f`, if it makes a finding.
    pub fn add_to(self, loaded: &mut Loaded) -> Option<String> {
        match self {
            Self::Refused(refusal) => return refusal.add_to(loaded),
            // The run that is shown has ended early too, and says why.
            Self::StoppedAt(_) | Self::Unfinished(_) if loaded.info.failed => {}
            Self::StoppedAt(function) => {
                if loaded.run.functions.len() > 1 {
                    loaded.info.notice(format!("{VERIFIER} stopped at @{function}; other functions may be unverified"));
                }
            }
            Self::Unfinished(reason) => loaded.info.notice(format!("{VERIFIER} did not get to the end: {reason}")),
        }
        None
    }
}

impl Refusal {
    fn add_to(&self, loaded: &mut Loaded) -> Option<String> {
        let mut complaints = self.timeline.diagnostics.clone();
        complaints.retain(|diagnostic| diagnostic.kind == DiagnosticKind::Verifier);
        let first = complaints.first()?;
        let refused = &self.timeline.stages[first.stage];
        let shown = loaded.run.functions.iter_mut().find(|shown| shown.name == self.timeline.name)?;
        let stage = self.counterpart(first.stage, shown)?;
        if has_verdict_by(shown, stage) {
            return None;
        }

        let name = shown.display_name();
        // Tests are often invalid on purpose, in ways that do not matter to the pass under test.
        let no_pass_changed_it = shown.source.is_some() && shown.last_change(stage) == StageIdx::FIRST;
        if self.is_in_input || no_pass_changed_it {
            let reason = &first.message;
            loaded.info.notice(format!("{VERIFIER} refuses the input of @{name} ({reason}); that is no finding"));
            return None;
        }
        let is_same = is_same_code(refused, &shown.stages[stage]);
        if self.others_were_emptied && !is_same {
            loaded.info.notice(format!("@{name} was not verified: its code rests on a function that fails before it"));
            return None;
        }

        let shown = Arc::make_mut(shown);
        for mut complaint in complaints {
            if is_same {
                respell_instruction(&mut complaint, &refused.body, &shown.stages[stage].body);
            }
            shown.diagnostics.push(Diagnostic { stage, is_second_opinion: true, ..complaint });
        }
        let blamed = format!("{} in @{name}", shown.stages[stage].label());
        if !is_same {
            loaded.info.notice(format!("with the verifier on, llc has other code than is shown after {blamed}"));
        }
        Some(blamed)
    }

    /// The stage of `shown` that stands for the one refused. `None` if that run did not get so far.
    fn counterpart(&self, refused: StageIdx, shown: &Timeline) -> Option<StageIdx> {
        let stages = &self.timeline.stages;
        let same_run_of_pass = shown.find_stage(&stages[refused].label());
        if same_run_of_pass.is_some_and(|stage| is_same_code(&stages[refused], &shown.stages[stage])) {
            return same_run_of_pass;
        }
        // Where the verifier prints other code than the last dump, that is a stage more, with the name of the last.
        if let Some(previous) = refused.previous()
            && stages[previous].pass.name == stages[refused].pass.name
        {
            return shown.find_stage(&stages[previous].label());
        }
        same_run_of_pass
    }
}

/// Some flags verify at a few points only, as `-verify-coalescing` does.
fn has_verdict_by(timeline: &Timeline, stage: StageIdx) -> bool {
    let mut diagnostics = timeline.diagnostics.iter();
    diagnostics.any(|diagnostic| diagnostic.kind == DiagnosticKind::Verifier && diagnostic.stage <= stage)
}

fn is_same_code(refused: &Stage, shown: &Stage) -> bool {
    let key = |stage: &Stage| canonical_key(&stage.body, true, Strictness::Code);
    refused.body.key == shown.body.key || key(refused) == key(shown)
}

/// A finding is placed by the text of its instruction. The same code in two runs can differ in that, as by the
/// numbers of its metadata.
fn respell_instruction(complaint: &mut Diagnostic, refused: &Body, shown: &Body) {
    if refused.lines.len() != shown.lines.len() {
        return;
    }
    for (refused_line, shown_line) in refused.lines.iter().zip(&shown.lines) {
        if complaint.instruction.as_deref() == Some(refused_line.text()) {
            complaint.instruction = Some(shown_line.text().into());
            return;
        }
    }
}
