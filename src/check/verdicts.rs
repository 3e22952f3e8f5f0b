//! llc's complaints as findings, on the instruction and operand that they name.

use super::{Fault, Finding, Rule, Severity};
use crate::trace::{Cache, Complaint, ComplaintKind, Timeline};

fn fault(complaint: &Complaint) -> Fault {
    let rule = match complaint.kind {
        ComplaintKind::Verifier => Rule::LlcVerifier,
        ComplaintKind::Crash => Rule::LlcCrash,
        ComplaintKind::Error | ComplaintKind::Stopped => Rule::LlcError,
    };
    let operand = complaint.operand.as_ref().map(|operand| format!(": {operand}")).unwrap_or_default();
    let message = if complaint.message.is_empty() { "llc crashed" } else { &complaint.message };
    match complaint.expected {
        true => Fault::new(rule, Severity::Note, format!("{message}{operand} (as the RUN line expects)")),
        false => Fault::new(rule, Severity::Error, format!("{message}{operand}")),
    }
}

/// A complaint that names no function.
pub fn unplaced(complaint: &Complaint) -> Finding {
    Finding {
        detail: complaint.detail.clone(),
        file_line: complaint.file_line,
        ..Finding::new(complaint.stage, fault(complaint))
    }
}

pub(super) fn placed(cache: &Cache, timeline: &Timeline, complaint: &Complaint) -> Finding {
    let mut finding = unplaced(complaint);
    let stage = &timeline.stages[complaint.stage];
    let Some(function) = cache.function(stage) else { return finding };
    let block = complaint.block.and_then(|number| function.block_numbered(number));
    let lines = block.map_or(0..0, |block| function.block(block).lines.clone()).map(|line| line as usize);
    let text = |line: usize| stage.body.lines[line].text().trim_end_matches(" {");
    let named = lines.clone().find(|&line| Some(text(line)) == complaint.instruction.as_deref());
    let refused = || cache.origin(timeline).filter(|_| complaint.stage == 0)?.input_line(complaint.file_line?);
    finding.fault.line = named.or(lines.min()).or_else(refused);
    finding.fault.operand = named.zip(complaint.operand.as_ref()).and_then(|(line, operand)| {
        let operands = stage.body.lines[line].instr()?.operands.iter().map(|operand| operand.span);
        operands.filter(|span| span.of(text(line)).ends_with(operand.as_str())).map(|span| span.range()).next_back()
    });
    finding.sightings = vec![(timeline.last_change(complaint.stage), finding.fault.clone())];
    finding
}
