//! What a rule says about one stage.

use std::ops::Range;

use crate::mir::{Function, InstrIdx, LineIdx, RegOperand};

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
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// Another instruction that plays a part in a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Related {
    pub line: LineIdx,
    /// What it does: "narrows exec".
    pub part: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    Ordinary,
    /// The value is undefined on purpose. This is never reported, and silences the warnings that it later gives rise to.
    Excused,
    /// Even as an error, it is only what an [`Self::Excused`] one on the same instruction has become.
    Excusable,
    /// It shows only in the step from one stage to the next, so no later stage tells whether it is still there.
    OfStep,
    /// The rule could not look. This is reported as `not-checked`.
    Limit,
}

impl Nature {
    pub(super) fn is_like(self, other: Self) -> bool {
        let plain = |nature: Self| if nature == Self::Excusable { Self::Ordinary } else { nature };
        plain(self) == plain(other)
    }
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub severity: Severity,
    pub message: String,
    pub line: Option<LineIdx>,
    /// The operand at fault, within that line.
    pub operand: Option<Range<usize>>,
    pub related: Vec<Related>,
    pub(super) nature: Nature,
}

impl Fault {
    pub(super) fn new(severity: Severity, message: String) -> Self {
        Self { severity, message, line: None, operand: None, related: Vec::new(), nature: Nature::Ordinary }
    }

    pub(super) fn of_step(severity: Severity, message: String) -> Self {
        Self { nature: Nature::OfStep, ..Self::new(severity, message) }
    }

    pub(super) fn limit(reason: &str) -> Self {
        let message = format!("the function was not checked in full: {reason}");
        Self { nature: Nature::Limit, ..Self::new(Severity::Note, message) }
    }

    pub(super) fn at(self, function: &Function, at: InstrIdx) -> Self {
        Self { line: Some(function.line_of(at)), ..self }
    }

    pub(super) fn on_operand(self, operand: Option<&RegOperand>) -> Self {
        Self { operand: operand.map(|operand| operand.name.range()), ..self }
    }

    /// Adds another instruction, if there is one, and if it is not the one at fault.
    pub(super) fn with(mut self, function: &Function, other: Option<InstrIdx>, part: &'static str) -> Self {
        if let Some(line) = other.map(|at| function.line_of(at))
            && Some(line) != self.line
        {
            self.related.push(Related { line, part });
        }
        self
    }

    pub fn lines(&self) -> impl Iterator<Item = LineIdx> {
        self.line.into_iter().chain(self.related.iter().map(|related| related.line))
    }
}
