//! What a rule says about one stage.

use std::ops::Range;

use super::Rule;
use crate::mir::{Function, InstrIdx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Weaker than a warning.
    Note,
    /// May be legal.
    Warning,
    /// Proved, or reported by llc.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["note", "warning", "error"][self as usize]
    }
}

/// Lines are positions in the stage's body.
#[derive(Clone, Debug)]
pub struct Fault {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub line: Option<usize>,
    /// The operand at fault, within that line.
    pub operand: Option<Range<usize>>,
    /// Other instructions that play a part, each with that part.
    pub related: Vec<(usize, &'static str)>,
    /// The value is undefined on purpose. This is never reported, and silences the warnings that it later gives rise to.
    pub(super) is_excused: bool,
}

impl Fault {
    pub(super) fn new(rule: Rule, severity: Severity, message: String) -> Self {
        Self { rule, severity, message, line: None, operand: None, related: Vec::new(), is_excused: false }
    }

    pub(super) fn at(self, function: &Function, at: InstrIdx) -> Self {
        Self { line: Some(function.line_of(at)), ..self }
    }

    pub(super) fn with(
        mut self,
        function: &Function,
        others: impl IntoIterator<Item = InstrIdx>,
        part: &'static str,
    ) -> Self {
        const MOST_OF_ONE_PART: usize = 3;
        let lines = others.into_iter().map(|at| function.line_of(at)).filter(|&line| Some(line) != self.line);
        self.related.extend(lines.take(MOST_OF_ONE_PART).map(|line| (line, part)));
        self
    }

    pub fn lines(&self) -> impl Iterator<Item = usize> {
        self.line.into_iter().chain(self.related.iter().map(|related| related.0))
    }
}
