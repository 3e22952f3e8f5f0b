//! A VGPR or spill slot that is read by threads for which it was not written.
//!
//! ```text
//! SI_SPILL_V32_SAVE $vgpr1, %stack.0           stores for the threads of one arm only
//! $exec = S_OR_B64 $exec, $sgpr4_sgpr5         restores exec, too late
//! $vgpr1 = SI_SPILL_V32_RESTORE %stack.0       reads it for all threads
//! ```
//!
//! The exec analysis finds such reads. This rule picks the write that is most likely to blame, and grades the fault by
//! where that write stands.

use super::MOST_CANDIDATES_OF_A_RULE;
use crate::analysis::exec::{Dependence, Kind, Role, UncoveredRead, dependence};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{InstrIdx, Traits};
use crate::target::Op;

pub fn check(subject: &Subject) -> Vec<Fault> {
    // Generic code is written for one thread, and exec is not yet a part of its meaning.
    if subject.instrs().any(|at| subject.function.has(at, Traits::GENERIC)) {
        return Vec::new();
    }
    let Some(mut reads) = subject.exec().uncovered_reads(subject.stage) else {
        return vec![Fault::limit("its masks are too intricate to follow each thread's values")];
    };
    // Lanes that some path never writes are a matter for `undefined-lane`.
    for read in &mut reads {
        read.lanes &= !subject.holes().maybe_empty(read.at, read.reg);
    }
    reads.retain(|read| read.lanes.any());
    reads.truncate(MOST_CANDIDATES_OF_A_RULE);
    reads.extend(subject.instrs().filter_map(|at| reload_of_constant_stores(subject, at)));
    reads.into_iter().filter_map(|read| fault(subject, read)).collect()
}

/// A constant mask is meant for an SGPR on its way to memory, which comes back under the same mask.
///
/// ```text
/// $exec = S_MOV_B64 3
/// SI_SPILL_V32_SAVE $vgpr1, %stack.0
/// $exec = S_MOV_B64 $sgpr4_sgpr5
/// $vgpr1 = SI_SPILL_V32_RESTORE %stack.0
/// ```
fn reload_of_constant_stores(subject: &Subject, at: InstrIdx) -> Option<UncoveredRead> {
    let function = subject.function;
    let is_reload = matches!(function.op(at), Op::Spill { store: false, masked: true } | Op::Scratch { store: false });
    if !is_reload || !matches!(subject.exec().before(at).kind, Kind::Entry | Kind::Partial) {
        return None;
    }
    let slot = subject.stage.moves().spill(function, function.instr(at))?.slot;
    let stores = subject.stage.reaching_defs(at, slot);
    if stores.is_empty() || !stores.iter().all(|&store| matches!(subject.exec().before(store).kind, Kind::Constant(_)))
    {
        return None;
    }
    Some(UncoveredRead { at, reg: slot.reg, lanes: slot.lanes() })
}

/// A write that may be to blame for a read.
#[derive(Clone, Copy)]
struct Suspect {
    at: InstrIdx,
    mask: Kind,
    /// The write of exec that it stands on the wrong side of.
    misplaced_by: Option<InstrIdx>,
    is_move: bool,
}

impl Suspect {
    fn new(subject: &Subject, at: InstrIdx) -> Self {
        let exec = subject.exec();
        Self {
            at,
            mask: exec.before(at).kind,
            misplaced_by: exec.misplaced_by(subject.stage, at),
            is_move: subject.is_move(at),
        }
    }

    fn is_above_widening(self) -> bool {
        self.misplaced_by.is_some_and(|exec_write| exec_write > self.at)
    }

    /// The strongest sign first.
    fn suspicion(&self) -> [bool; 4] {
        [self.mask == Kind::None, self.is_above_widening(), self.is_move && self.misplaced_by.is_some(), self.is_move]
    }
}

fn fault(subject: &Subject, read: UncoveredRead) -> Option<Fault> {
    let function = subject.function;
    let mut writes = subject.stage.origins(read.at, read.reg, read.lanes).writes;
    writes.retain(|&write| dependence(function, write) == Dependence::Masked);
    let write = writes.into_iter().map(|at| Suspect::new(subject, at)).max_by_key(Suspect::suspicion)?;
    let severity = severity(subject, write, read)?;
    let (place, part) = match write.misplaced_by.map(|exec_write| subject.exec().role(exec_write)) {
        None => ("in", ""),
        Some(_) if !write.is_above_widening() => ("below the narrowing of exec in", "narrows exec, too early"),
        Some(Some(Role::Else)) => ("above the switch to the else arm in", "switches to the else arm"),
        Some(_) => ("above the exec restore in", "restores exec, too late"),
    };
    let threads = match write.mask {
        Kind::None => "no thread".into(),
        _ => format!("the threads of {} only", subject.mask(write.at)),
    };
    let verb = |at: InstrIdx, otherwise: &'static str| match function.op(at) {
        op if op.may_store_to_slot() && read.reg.is_slot() => "stored",
        op if op.may_load_from_slot() => "reloaded",
        _ => otherwise,
    };
    let message = format!(
        "{} is {} {place} {}, for {threads}, and then {} for {} in {}",
        subject.function.name_of(read.reg, read.lanes),
        verb(write.at, if write.is_move { "copied" } else { "written" }),
        subject.block(write.at),
        verb(read.at, "read"),
        subject.mask(read.at),
        subject.block(read.at),
    );
    let fault = Fault::new(severity, message).at(function, write.at);
    Some(fault.with(function, write.misplaced_by, part).with(function, Some(read.at), "reads it for more threads"))
}

fn severity(subject: &Subject, write: Suspect, read: UncoveredRead) -> Option<Severity> {
    let function = subject.function;
    let is_spill = subject.stage.moves().spill(function, function.instr(write.at)).is_some();
    if write.mask == Kind::None || write.is_above_widening() || is_spill && matches!(write.mask, Kind::Constant(_)) {
        return Some(Severity::Error);
    }
    // A copy of a value that only some threads have is legal, as long as the others never use it.
    if subject.is_move(read.at) && !read.reg.is_slot() {
        return None;
    }
    Some(if is_spill && write.misplaced_by.is_some() { Severity::Error } else { Severity::Warning })
}
