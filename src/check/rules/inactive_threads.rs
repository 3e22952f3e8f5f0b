//! A VGPR or spill slot that is read by threads for which it was not written.

use super::{Subject, not_checked};
use crate::analysis::exec::{Dependence, Kind, Role, dependence};
use crate::check::{Fault, Rule, Severity};
use crate::mir::InstrIdx;
use crate::target::{LaneMask, Op, Reg};

pub fn check(subject: &Subject) -> Vec<Fault> {
    // Generic code is written for one thread, and exec is not yet a part of its meaning.
    if subject.instrs().any(|at| subject.function.outline(at).is_generic) {
        return Vec::new();
    }
    let Some(reads) = subject.exec.uncovered_reads(subject.stage) else {
        return vec![not_checked::note("its masks are too intricate to follow each thread's values")];
    };
    // Lanes that some path never writes are a matter for `undefined-lane`.
    let reads =
        reads.into_iter().map(|(reader, reg, lanes)| (reader, reg, lanes & !subject.holes.maybe_empty(reader, reg)));
    reads
        .filter(|read| read.2.any())
        .take(4 * super::MOST_FAULTS_OF_A_RULE)
        .chain(reloads_of_constant_stores(subject))
        .filter_map(|(reader, reg, lanes)| fault(subject, reader, reg, lanes))
        .collect()
}

/// A constant mask is meant for an SGPR on its way to memory, which comes back under the same mask.
fn reloads_of_constant_stores<'a>(subject: &'a Subject) -> impl Iterator<Item = (InstrIdx, Reg, LaneMask)> + 'a {
    let (function, exec) = (subject.function, subject.exec);
    let is_reload = move |&at: &InstrIdx| {
        matches!(function.op(at), Op::Spill { store: false, masked: true } | Op::Scratch { store: false })
            && matches!(exec.before(at).kind, Kind::Entry | Kind::Partial)
    };
    subject.instrs().filter(is_reload).filter_map(move |at| {
        let (slot, _) = subject.stage.moves().spill(function, function.instr(at))?;
        let stores = subject.stage.reaching_defs(at, slot);
        let is_constant = |&store: &InstrIdx| matches!(exec.before(store).kind, Kind::Constant(_));
        (!stores.is_empty() && stores.iter().all(is_constant)).then_some((at, slot.reg, slot.lanes.mask()))
    })
}

fn fault(subject: &Subject, reader: InstrIdx, reg: Reg, lanes: LaneMask) -> Option<Fault> {
    let (function, exec) = (subject.function, subject.exec);
    let mut writes = subject.stage.origins(reader, reg, lanes).writes;
    writes.retain(|&write| dependence(function, write) == Dependence::Masked);
    let is_empty = |write: InstrIdx| exec.before(write).kind == Kind::None;
    let misplaced = |write: InstrIdx| exec.misplaced_by(subject.stage, write);
    let widening = |write: InstrIdx| misplaced(write).filter(|&by| by > write);
    let suspicion = |&write: &InstrIdx| {
        (
            is_empty(write),
            widening(write).is_some(),
            subject.is_move(write) && misplaced(write).is_some(),
            subject.is_move(write),
        )
    };
    let write = writes.iter().copied().max_by_key(suspicion)?;
    let is_spill = subject.stage.moves().spill(function, function.instr(write)).is_some();
    let severity = match misplaced(write) {
        _ if is_empty(write)
            || widening(write).is_some()
            || is_spill && matches!(exec.before(write).kind, Kind::Constant(_)) =>
        {
            Severity::Error
        }
        Some(_) if is_spill && (reg.is_slot() || !subject.is_move(reader)) => Severity::Error,
        // A copy of a value that only some threads have is legal, as long as the others never use it.
        _ if subject.is_move(reader) && !reg.is_slot() => return None,
        _ => Severity::Warning,
    };
    let verb = |at: InstrIdx, plain: &'static str| match function.op(at) {
        Op::Spill { store: true, .. } | Op::Scratch { store: true } if reg.is_slot() => "stored",
        Op::Spill { store: false, .. } | Op::Scratch { store: false } => "reloaded",
        _ if plain == "written" && subject.is_move(at) => "copied",
        _ => plain,
    };
    let (place, part) = match misplaced(write).and_then(|by| Some((by > write, exec.role(by)?))) {
        Some((true, Role::Else)) => ("above the switch to the else arm in", "switches to the else arm"),
        Some((true, _)) => ("above the exec restore in", "restores exec, too late"),
        Some((false, _)) => ("below the narrowing of exec in", "narrows exec, too early"),
        None => ("in", ""),
    };
    let threads =
        if is_empty(write) { "no thread".into() } else { format!("the threads of {} only", subject.mask(write)) };
    let message = format!(
        "{} is {} {place} {}, for {threads}, and then {} for {} in {}",
        subject.name(reg, lanes),
        verb(write, "written"),
        subject.block(write),
        verb(reader, "read"),
        subject.mask(reader),
        subject.block(reader),
    );
    let fault = Fault::new(Rule::InactiveThreads, severity, message).at(function, write);
    Some(fault.with(function, misplaced(write), part).with(function, [reader], "reads it for more threads"))
}
