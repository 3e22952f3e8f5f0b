//! A return under another mask than the one that the function was entered with.

use crate::analysis::exec::Kind;
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{InstrIdx, RegOperand};
use crate::target::{Effects, Op};

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    for at in subject.instrs() {
        if function.op(at).falls_through() || !expects_entry_mask(subject, at) {
            continue;
        }
        let Some(severity) = severity(subject, at) else { continue };
        let message = format!(
            "the function returns under {}, but its caller expects the mask that it entered with",
            subject.mask(at)
        );
        let opening = subject.exec().opened_at(subject.exec().before(at));
        faults.push(Fault::new(severity, message).at(function, at).with(
            function,
            opening,
            "changes exec, and is never undone",
        ));
    }
    faults
}

fn expects_entry_mask(subject: &Subject, at: InstrIdx) -> bool {
    let function = subject.function;
    let instr = function.instr(at);
    // S_SETPC_B64 $sgpr30_sgpr31
    if instr.opcode.has(Effects::JUMPS_TO_REGISTER) {
        let return_address = function.target.convention().return_address();
        let jumps_back = instr.regs().filter_map(RegOperand::physical).any(|part| Some(part) == return_address);
        return jumps_back && function.block(function.block_of(at)).successors.is_empty();
    }
    // A shader may set the mask for its epilog, but not leave a branch open.
    if instr.opcode.has(Effects::RETURNS_TO_EPILOG) {
        let exec = subject.exec();
        return exec.depth(exec.before(at)) > 0 && !exec.drops_threads();
    }
    instr.op == Op::Return
}

fn severity(subject: &Subject, at: InstrIdx) -> Option<Severity> {
    let exec = subject.exec();
    let mark = exec.before(at);
    let is_outside_branches = exec.depth(mark) == 0;
    // Threads that were killed stay out, and a mask that is known only in part proves nothing.
    if exec.drops_threads() && is_outside_branches || exec.gave_up {
        return None;
    }
    match mark.kind {
        Kind::Entry | Kind::Unknown => None,
        // Past the `EXECNZ` of an endless loop, which only a wave without threads leaves.
        Kind::None if exec.opened_at(mark).is_none() => None,
        Kind::Partial | Kind::Other if is_outside_branches => Some(Severity::Warning),
        _ => Some(Severity::Error),
    }
}
