//! llc's diagnostics as findings, on the instruction and operand that they name.

use super::{Fault, Finding, Rule, Severity};
use crate::model::Model;
use crate::trace::{Diagnostic, DiagnosticKind, Timeline};

fn fault(diagnostic: &Diagnostic) -> Fault {
    let rule = match diagnostic.kind {
        DiagnosticKind::Verifier => Rule::LlcVerifier,
        DiagnosticKind::Crash => Rule::LlcCrash,
        DiagnosticKind::Error | DiagnosticKind::Stopped => Rule::LlcError,
    };
    let operand = diagnostic.operand.as_ref().map(|operand| format!(": {operand}")).unwrap_or_default();
    let message = if diagnostic.message.is_empty() { "llc crashed" } else { &diagnostic.message };
    match diagnostic.expected {
        true => Fault::new(rule, Severity::Note, format!("{message}{operand} (as the RUN line expects)")),
        false => Fault::new(rule, Severity::Error, format!("{message}{operand}")),
    }
}

/// A diagnostic that names no function.
pub fn unplaced(diagnostic: &Diagnostic) -> Finding {
    Finding {
        detail: diagnostic.detail.clone(),
        file_line: diagnostic.file_line,
        ..Finding::new(diagnostic.stage, fault(diagnostic))
    }
}

pub(super) fn placed(model: &Model, timeline: &Timeline, diagnostic: &Diagnostic) -> Finding {
    let mut finding = unplaced(diagnostic);
    let stage = &timeline.stages[diagnostic.stage];
    let Some(function) = model.function(stage) else { return finding };
    let block = diagnostic.block.and_then(|number| function.block_numbered(number));
    let lines = block.map_or(0..0, |block| function.block(block).lines.clone()).map(|line| line as usize);
    let text = |line: usize| stage.body.lines[line].text().trim_end_matches(" {");
    let named = lines.clone().find(|&line| Some(text(line)) == diagnostic.instruction.as_deref());
    let refused = || model.origin(timeline).filter(|_| diagnostic.stage == 0)?.input_line(diagnostic.file_line?);
    finding.fault.line = named.or(lines.min()).or_else(refused);
    finding.fault.operand = named.zip(diagnostic.operand.as_ref()).and_then(|(line, operand)| {
        let operands = stage.body.lines[line].instr()?.operands.iter().map(|operand| operand.span);
        operands.filter(|span| span.of(text(line)).ends_with(operand.as_str())).map(|span| span.range()).next_back()
    });
    finding.sightings = vec![(timeline.last_change(diagnostic.stage), finding.fault.clone())];
    finding
}
