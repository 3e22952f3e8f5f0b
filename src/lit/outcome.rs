//! What lit would say of a RUN line.

use std::sync::Arc;

use crate::llc::Mismatch;

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// llc ended as the line expects, and there is no FileCheck.
    Ran,
    Passed,
    /// With the output that FileCheck was given.
    Failed(Mismatch, Arc<str>),
    /// A program did not end as the line expects, or the test passes in spite of `XFAIL:`.
    WrongEnd(String),
    /// It fails, and `XFAIL:` says that it should. With how.
    ExpectedFailure(String),
    /// mirdbg ended a program at a limit, which lit need not have.
    Stopped(String),
    /// llc ran and nothing has failed, but there is more to the line. With the reason.
    NotJudged(String),
    /// With the reason.
    NotRun(String),
}

impl Outcome {
    pub fn describe(&self) -> String {
        match self {
            Self::Ran => "ran, without FileCheck".into(),
            Self::Passed => "FileCheck passes".into(),
            Self::Failed(mismatch, _) => match mismatch.check_line {
                Some(line) => format!("FileCheck fails at line {line}: {}", mismatch.message),
                None => format!("FileCheck fails: {}", mismatch.message),
            },
            Self::WrongEnd(text) => format!("fails: {text}"),
            Self::ExpectedFailure(failure) => format!("expected failure (XFAIL): {failure}"),
            Self::Stopped(reason) | Self::NotJudged(reason) => format!("not judged: {reason}"),
            Self::NotRun(reason) => format!("not run: {reason}"),
        }
    }

    pub fn glyph(&self) -> char {
        match self.passes() {
            Some(true) => '✓',
            Some(false) => '✗',
            None => '·',
        }
    }

    /// Whether lit would pass the line, if that is known.
    pub fn passes(&self) -> Option<bool> {
        match self {
            Self::Ran | Self::Passed => Some(true),
            Self::Failed(..) | Self::WrongEnd(_) => Some(false),
            Self::ExpectedFailure(_) | Self::Stopped(_) | Self::NotJudged(_) | Self::NotRun(_) => None,
        }
    }

    /// Whether `runs` ends with a failure for it.
    pub fn is_trouble(&self) -> bool {
        self.passes() == Some(false) || matches!(self, Self::Stopped(_))
    }
}
