//! An instruction that does not wait for a memory operation which it depends on.

use crate::analysis::waits::{Hazard, HazardKind, Waits};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::diff::Change;
use crate::mir::{InstrIdx, InstrRange};
use crate::target::Effects;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let Some(waits) = subject.stage.waits() else { return Vec::new() };
    let hazards = waits.hazards(subject.function);
    let mut faults: Vec<Fault> = hazards.iter().map(|hazard| of_hazard(subject, waits, hazard)).collect();
    faults.extend(dropped_waits(subject, waits).unwrap_or_default());
    faults
}

fn of_hazard(subject: &Subject, waits: &Waits, hazard: &Hazard) -> Fault {
    let function = subject.function;
    let (what, operand) = match &hazard.kind {
        HazardKind::Reads(operand) => (format!("reads {}", operand.name.of(function.text(hazard.at))), Some(operand)),
        HazardKind::Overwrites(operand) => {
            (format!("overwrites {}", operand.name.of(function.text(hazard.at))), Some(operand))
        }
        HazardKind::ReadsLocalMemory => ("reads LDS".into(), None),
    };
    let opcode = subject.opcode(hazard.at);
    let Some(operation) = hazard.operation else {
        let message = format!("{opcode} {what} before any wait, and the caller may still be loading it");
        return Fault::new(Severity::Warning, message).at(function, hazard.at).on_operand(operand);
    };
    let counters: Vec<&str> = waits.counters_of(operation).iter().map(|counter| counter.name).collect();
    let message = format!(
        "{opcode} {what} while {} in {} may still be writing it: a wait on {} is missing or too weak",
        subject.opcode(operation),
        subject.block(operation),
        counters.join(" or ")
    );
    // The two may go to different parts of LDS.
    let severity = if operand.is_some() { Severity::Error } else { Severity::Warning };
    let fault = Fault::new(severity, message).at(function, hazard.at).on_operand(operand);
    fault.with(function, Some(operation), "is still in flight")
}

/// A fence leaves waits, which a pass may drop or weaken only where nothing is outstanding that they would wait for.
fn dropped_waits(subject: &Subject, waits: &Waits) -> Option<Vec<Fault>> {
    let previous = subject.previous()?;
    let (old, new) = (&*previous.stage.function, subject.function);
    let old_waits = previous.stage.waits()?;
    let mut faults = Vec::new();
    for (at, wait) in old_waits.all() {
        let partner = previous.diff.new_of(old.line_of(at));
        if partner.is_some_and(|line| previous.diff.change(line) == Change::Kept) {
            continue;
        }
        // Waits that stand together are merged, so what counts is the state after them all.
        let is_work =
            |&next: &InstrIdx| old_waits.wait(next).is_none() && !old.instr(next).opcode.has(Effects::EMITS_NO_CODE);
        let next = old.instrs_around(at).after(at).iter().find(is_work);
        let landmark = next.map_or(old.header_line(old.block_of(at)), |next| old.line_of(next));
        let Some(line) = previous.diff.new_of(landmark) else { continue };
        let Some(block) = new.block_on_line(line) else { continue };
        let guarded = new.instr_on_line(line);
        let all = new.block(block).instrs;
        let before = InstrRange { end: guarded.unwrap_or(all.end), ..all };
        for &(counter, left) in &wait.limits {
            let Some(operation) = waits.beyond(new, block, before, (counter, left)) else { continue };
            let message = format!(
                "{} dropped the wait for {}({left}) that a fence asked for, while {} in {} may still be outstanding",
                subject.pass(),
                counter.name,
                subject.opcode(operation),
                subject.block(operation)
            );
            // Only the callers could tell whether there is anything to write back.
            let is_moot = waits.only_writes_back(operation) && !may_follow_store(subject, operation);
            let fault = Fault::of_step(if is_moot { Severity::Note } else { Severity::Error }, message)
                .at(new, guarded.unwrap_or(operation));
            faults.push(fault.with(new, Some(operation), "is still in flight"));
        }
    }
    Some(faults)
}

fn may_follow_store(subject: &Subject, at: InstrIdx) -> bool {
    let (function, cfg) = (subject.function, subject.stage.cfg());
    let block = function.block_of(at);
    let may_come_first = |store: InstrIdx| match function.block_of(store) {
        same if same == block => store < at || cfg.innermost_loop(block).is_some(),
        other => cfg.lowest_rank_from(other) <= cfg.rank(block),
    };
    subject.instrs().any(|store| function.instr(store).opcode.is_vector_store() && may_come_first(store))
}
