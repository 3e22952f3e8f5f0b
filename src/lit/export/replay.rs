//! Runs an exported test, and compares it with the stage that it was made from.

use std::time::Duration;

use super::code;
use super::cuts::{Cut, Cuts};
use crate::diff::{Strictness, canonical_key};
use crate::llc::Llc;
use crate::load;
use crate::mir::{Body, Interner};
use crate::model::Model;
use crate::plan::{Input, Request};
use crate::text::Fingerprint;
use crate::trace::{Diagnostic, Stage, StageIdx, Timeline};

/// From worst to best.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Replay {
    /// llc does not get through the test. With its message.
    Fails(String),
    /// The function reads back as something else.
    OtherInput,
    OtherResult,
    Same,
}

impl Replay {
    /// A phrase that follows "the replay".
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Same => "gives the same result as the real run".into(),
            Self::OtherResult => "gives a different result: the pass uses state that a .mir file does not hold".into(),
            Self::OtherInput => "is not faithful: the function does not read back as it stood before the pass".into(),
            Self::Fails(message) => format!("fails: {message}"),
        }
    }
}

pub struct Replayer<'a> {
    pub llc: &'a Llc,
    pub timeout: Option<Duration>,
    pub model: &'a Model,
    /// The function in the real run.
    pub timeline: &'a Timeline,
    pub stage: StageIdx,
}

impl Replayer<'_> {
    pub fn replay(&self, test: &str) -> Replay {
        let input = Input::memory("test.mir", test);
        let request = Request { llc: Some(self.llc.path.clone()), timeout: self.timeout, ..Request::new(input) };
        let replayed = load::load(&request, |_| {});

        // A test that fails as the real pass did is faithful.
        let failure = replayed.run.all_diagnostics().next().map(|diagnostic| diagnostic.message.as_str());
        let real_failure = match self.real_failure() {
            // The real run went on, and so does a test without the verifier.
            Some(diagnostic) if diagnostic.is_second_opinion && failure.is_none() => None,
            Some(diagnostic) => Some(diagnostic.message.as_str()),
            None => None,
        };
        if let Some(message) = failure
            && failure != real_failure
        {
            return Replay::Fails(message.into());
        }
        let stages = match replayed.run.function(&self.timeline.name) {
            Some(timeline) if timeline.compiled => &timeline.stages,
            _ => return Replay::Fails(replayed.error.unwrap_or_else(|| "llc printed nothing".into())),
        };
        // Earlier passes of the test, and the analyses that the pass asks for, may change the function on the way.
        let mut before_the_pass = stages.iter().take(stages.len().saturating_sub(1).max(1));
        if !before_the_pass.any(|stage| self.is_same_code(stage, self.stage - 1)) {
            Replay::OtherInput
        } else if failure == real_failure && self.is_same_code(&stages[stages.last_idx()], self.stage) {
            Replay::Same
        } else {
            Replay::OtherResult
        }
    }

    fn real_failure(&self) -> Option<&Diagnostic> {
        self.timeline.diagnostics.iter().find(|diagnostic| diagnostic.stage == self.stage)
    }

    /// A test may leave out debug instructions, unless they are all that the pass changes.
    fn is_same_code(&self, replayed: &Stage, real_stage: StageIdx) -> bool {
        let key = |stage| self.model.canonical_key(stage, Strictness::Code);
        let real = &self.timeline.stages[real_stage];
        if key(replayed) == key(real) {
            return true;
        }
        let (before, after) = (&self.timeline.stages[self.stage - 1], &self.timeline.stages[self.stage]);
        let mut cuts = Cuts::from([Cut::StackNames, Cut::DebugInfo]);
        if key(before) != key(after) && key_with_cuts(before, &cuts) == key_with_cuts(after, &cuts) {
            cuts.remove(&Cut::DebugInfo);
        }
        key_with_cuts(replayed, &cuts) == key_with_cuts(real, &cuts)
    }
}

fn key_with_cuts(stage: &Stage, cuts: &Cuts) -> Fingerprint {
    let mut interner = Interner::default();
    let mut lines = Vec::new();
    for line in &stage.body.lines {
        lines.extend(code::cut_line(line, cuts).map(|text| interner.line(&text)));
    }
    canonical_key(&Body::new(lines, stage.body.properties.clone()), true, Strictness::Code)
}
