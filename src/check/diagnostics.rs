//! llc's diagnostics as findings, on the instruction and operand that they name.

use std::ops::Range;

use super::finding::Sighting;
use super::{Fault, Finding, Rule, Severity};
use crate::mir::{Function, LineIdx};
use crate::model::Model;
use crate::trace::{Diagnostic, StageIdx, Timeline};

/// For a diagnostic that names no function.
pub fn unplaced(diagnostic: &Diagnostic) -> Finding {
    let mut message = if diagnostic.message.is_empty() { "llc crashed".into() } else { diagnostic.message.clone() };
    if let Some(operand) = &diagnostic.operand {
        message += &format!(": {operand}");
    }
    if diagnostic.is_second_opinion {
        message += " (mirdbg asked for the verifier)";
    }
    let fault = if diagnostic.expected {
        Fault::new(Severity::Note, format!("{message} (as the RUN line expects)"))
    } else {
        Fault::new(Severity::Error, message)
    };
    Finding {
        detail: diagnostic.detail.clone(),
        file_line: diagnostic.file_line,
        ..Finding::new(Rule::for_diagnostic(diagnostic.kind), diagnostic.stage, fault)
    }
}

pub(super) fn placed(model: &Model, timeline: &Timeline, diagnostic: &Diagnostic) -> Finding {
    let mut finding = unplaced(diagnostic);
    let Some(function) = model.function(&timeline.stages[diagnostic.stage]) else { return finding };
    if let Some(block) = diagnostic.block.and_then(|number| function.block_numbered(number)) {
        let text = |line: LineIdx| function.body.lines[line].text().trim_end_matches(" {");
        let named = function.lines_of(block).find(|&line| Some(text(line)) == diagnostic.instruction.as_deref());
        finding.fault.line = Some(named.unwrap_or(function.header_line(block)));
        if let (Some(line), Some(operand)) = (named, &diagnostic.operand) {
            finding.fault.operand = operand_ending_in(&function, line, operand);
        }
    } else if let Some(file_line) = diagnostic.file_line
        && diagnostic.stage == StageIdx::FIRST
    {
        // llc refused a line of the file.
        finding.fault.line = model.origin(timeline).and_then(|origin| origin.input_line(file_line));
    }
    finding.sightings = vec![Sighting { stage: timeline.last_change(diagnostic.stage), fault: finding.fault.clone() }];
    finding
}

/// The verifier prints an operand without some of its flags.
fn operand_ending_in(function: &Function, line: LineIdx, printed: &str) -> Option<Range<usize>> {
    let at = function.instr_on_line(line)?;
    let operand =
        function.instr(at).operands.iter().rfind(|operand| operand.span.of(function.text(at)).ends_with(printed))?;
    Some(operand.span.range())
}
