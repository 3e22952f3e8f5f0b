//! A finding as text, with a first line that editors can jump from.

use std::io::{self, Write};

use super::{FindingInFile, excerpt};
use crate::report::Output;
use crate::report::output::{BOLD, DIM, severity_style};
use crate::trace::StageIdx;

pub fn write(out: &mut Output<impl Write>, found: &FindingInFile) -> io::Result<()> {
    let finding = found.finding;
    write_headline(out, found)?;
    if let Some(timeline) = found.timeline {
        out.line(format!("  in @{}. {}", timeline.display_name(), finding.course(timeline)))?;
        if let Some(analysed) = found.model.analysed(&timeline.stages[finding.stage]) {
            excerpt::write(out, &analysed, &finding.fault)?;
        }
    }
    write_line_of_file(out, found)?;
    write_line_of_source(out, found)?;
    if let (Some(witness), Some(timeline)) = (&finding.witness, found.timeline) {
        if !finding.fault.message.starts_with(witness.sentence.trim_end_matches('.')) {
            out.line(format!("  {}", witness.sentence))?;
        }
        out.painted_line(DIM, format!("  repeat it: {}", (found.repeat)(timeline, &witness.input)))?;
    }
    for line in &finding.detail {
        out.painted_line(DIM, format!("  llc: {line}"))?;
    }
    out.line("")
}

/// `a.mir:8: error: the message [the-rule]`
fn write_headline(out: &mut Output<impl Write>, found: &FindingInFile) -> io::Result<()> {
    let fault = &found.finding.fault;
    let place = match found.file_line().or_else(|| first_line_of_function(found)) {
        Some(line) => format!("{}:{line}:", found.file),
        None => format!("{}:", found.file),
    };
    let place = out.paint(BOLD, place);
    let severity = out.paint(severity_style(fault.severity), format!("{}:", fault.severity.name()));
    let message = out.paint(BOLD, &fault.message);
    out.line(format!("{place} {severity} {message} [{}]", found.finding.rule.name()))
}

fn first_line_of_function(found: &FindingInFile) -> Option<usize> {
    found.timeline?.defined_at
}

/// llc renumbers what it reads, so a fault of the input is quoted as the user wrote it too.
fn write_line_of_file(out: &mut Output<impl Write>, found: &FindingInFile) -> io::Result<()> {
    let finding = found.finding;
    if finding.stage != StageIdx::FIRST || finding.quotes_its_line() {
        return Ok(());
    }
    if let Some(number) = finding.file_line
        && let Some(text) = found.text_in_file()
        && found.faulty_text() != Some(&text)
    {
        out.painted_line(DIM, format!("  line {number} of the file: {text}"))?;
    }
    Ok(())
}

/// `from a.h:1:40, inlined at a.c:6:10`, and the text of the innermost of those lines.
fn write_line_of_source(out: &mut Output<impl Write>, found: &FindingInFile) -> io::Result<()> {
    let location = &found.finding.location;
    let Some(words) = location.in_words() else { return Ok(()) };
    out.line(format!("  from {words}"))?;
    // A file that only a test or a log names may have changed since it was compiled.
    if found.loaded.info.build.is_some()
        && let Some(position) = location.own()
        && let Some(text) = found.loaded.info.source_files.read(position.file).line(position.line)
    {
        out.painted_line(DIM, format!("    {}", text.trim()))?;
    }
    Ok(())
}
