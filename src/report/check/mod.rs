//! `mirdbg check`: findings as a compiler would print them, with the code around them.

mod excerpt;
mod json;
mod text;

use std::fmt;
use std::io::{self, Write};
use std::ops::AddAssign;
use std::path::Path;

use super::simulate::Repeat;
use super::{Output, Selection};
use crate::check::{self, Finding, Severity};
use crate::load::Loaded;
use crate::mir::LineIdx;
use crate::model::Model;
use crate::review::Reviewer;
use crate::trace::Timeline;
use crate::view::counted;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub functions: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
}

impl Tally {
    fn count(&mut self, severity: Severity) {
        match severity {
            Severity::Error => self.errors += 1,
            Severity::Warning => self.warnings += 1,
            Severity::Note => self.notes += 1,
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.functions += other.functions;
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.notes += other.notes;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} checked: {}, {}, {}",
            counted(self.functions, "function"),
            counted(self.errors, "error"),
            counted(self.warnings, "warning"),
            counted(self.notes, "note")
        )
    }
}

/// A finding, with all that it refers to.
struct FindingInFile<'a> {
    finding: &'a Finding,
    /// `None` for a message of llc that names no function.
    timeline: Option<&'a Timeline>,
    model: &'a Model,
    loaded: &'a Loaded,
    file: &'a str,
    repeat: &'a Repeat<'a>,
}

pub fn check(
    out: &mut Output<impl Write>,
    reviewer: &Reviewer,
    loaded: &Loaded,
    selection: &Selection,
    file: &str,
    repeat: &Repeat,
) -> io::Result<Tally> {
    let mut tally = Tally { functions: selection.functions.len(), ..Tally::default() };
    let mut report = |finding: &Finding, timeline: Option<&Timeline>| {
        tally.count(finding.fault.severity);
        let found = FindingInFile { finding, timeline, model: &reviewer.model, loaded, file, repeat };
        if out.json { json::write(out, &found) } else { text::write(out, &found) }
    };
    for diagnostic in &loaded.run.diagnostics {
        let finding = check::unplaced(diagnostic);
        if reviewer.rules().has(finding.rule) {
            report(&finding, None)?;
        }
    }
    for selected in &selection.functions {
        for finding in reviewer.findings(&selected.timeline) {
            if selected.named_stage.is_none_or(|stage| stage == finding.stage) {
                report(&finding, Some(&selected.timeline))?;
            }
        }
    }
    Ok(tally)
}

impl<'a> FindingInFile<'a> {
    /// A line of the stage at which the finding first appears.
    fn text_of(&self, line: LineIdx) -> Option<&'a str> {
        Some(self.timeline?.stages[self.finding.stage].body.lines[line].text())
    }

    /// The instruction at fault, as llc prints it.
    fn faulty_text(&self) -> Option<&'a str> {
        self.text_of(self.finding.fault.line?)
    }

    /// The line of the input, be that MIR or a source file.
    fn file_line(&self) -> Option<usize> {
        if self.loaded.info.build.is_none() {
            return self.finding.file_line;
        }
        let mut positions = self.finding.location.positions();
        let in_input = positions.find(|position| Path::new(self.file).ends_with(position.file.text()))?;
        Some(in_input.line as usize)
    }

    /// The line at fault, as the user's file has it.
    fn text_in_file(&self) -> Option<String> {
        let text = self.loaded.info.file_line(self.finding.file_line?)?;
        Some(text.trim().to_owned())
    }
}
