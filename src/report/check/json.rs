//! A finding as a JSON record.

use std::io::{self, Write};

use serde::Serialize;

use super::FindingInFile;
use crate::check::Severity;
use crate::mir::LineIdx;
use crate::report::Output;
use crate::report::location::LocationFields;

#[derive(Serialize)]
struct Fields<'a> {
    file: &'a str,
    rule: &'static str,
    severity: Severity,
    source: &'static str,
    block: Option<u32>,
    text: Option<String>,
    message: &'a str,
    /// In the file.
    line: Option<usize>,
    #[serde(flatten)]
    location: LocationFields,
    related: Vec<Related<'a>>,
    /// The pass after which it no longer shows.
    gone_after: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Witness<'a>>,
}

#[derive(Serialize)]
struct Witness<'a> {
    sentence: &'a str,
    command: String,
}

#[derive(Serialize)]
struct Related<'a> {
    block: Option<u32>,
    text: &'a str,
    role: &'static str,
}

pub fn write(out: &mut Output<impl Write>, found: &FindingInFile) -> io::Result<()> {
    let finding = found.finding;
    let fault = &finding.fault;
    let mut related = Vec::new();
    for other in &fault.related {
        if let Some(text) = found.text_of(other.line) {
            related.push(Related { block: block_number(found, other.line), text, role: other.part });
        }
    }
    let fields = Fields {
        file: found.file,
        rule: finding.rule.name(),
        severity: fault.severity,
        source: finding.rule.source(),
        block: fault.line.and_then(|line| block_number(found, line)),
        text: found.faulty_text().map(String::from).or_else(|| found.text_in_file()),
        message: &fault.message,
        line: found.file_line(),
        location: LocationFields::of(&finding.location),
        related,
        gone_after: gone_after(found),
        witness: witness(found),
    };
    match found.timeline {
        Some(timeline) => out.record(timeline, finding.stage, fields),
        None => out.record_of_file(fields),
    }
}

fn block_number(found: &FindingInFile, line: LineIdx) -> Option<u32> {
    let function = found.model.function(&found.timeline?.stages[found.finding.stage])?;
    Some(function.block(function.block_on_line(line)?).number)
}

fn witness<'a>(found: &FindingInFile<'a>) -> Option<Witness<'a>> {
    let witness = found.finding.witness.as_ref()?;
    Some(Witness { sentence: &witness.sentence, command: (found.repeat)(found.timeline?, &witness.input) })
}

fn gone_after(found: &FindingInFile) -> Option<String> {
    Some(found.timeline?.stages[found.finding.gone_at?].label())
}
