//! A store that runs while whole-wave code has turned on inactive threads.

use crate::analysis::exec::Kind;
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{Instr, Pointer};
use crate::target::Op;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    for at in subject.instrs().filter(|&at| subject.is_whole_wave(at)) {
        let instr = function.instr(at);
        let mark = subject.exec().before(at);
        let may_have_inactive_threads = mark.kind != Kind::Unknown && !mark.kind.is_within_entry();
        if !instr.opcode.is_vector_store() || may_be_spill(subject, instr) || !may_have_inactive_threads {
            continue;
        }
        // An atomic whose result feeds whole-wave code belongs to that code.
        let severity = if instr.result().is_some() { Severity::Warning } else { Severity::Error };
        let message = format!(
            "{} runs under the whole-wave mask {}, so it also stores for threads that are inactive",
            subject.opcode(at),
            subject.mask(at)
        );
        let opening = subject.exec().opened_at(mark);
        faults.push(Fault::new(severity, message).at(function, at).with(
            function,
            opening,
            "turns on inactive threads",
        ));
    }
    faults
}

/// A whole-wave register is spilled for all threads on purpose.
fn may_be_spill(subject: &Subject, instr: &Instr) -> bool {
    let memory = &instr.memory_operands;
    if memory.iter().any(|memory| matches!(memory.pointer, Pointer::Variable(_))) {
        return false;
    }
    if memory.iter().any(|memory| memory.pointer.slot().is_some() || memory.pointer == Pointer::Stack) {
        return true;
    }
    let stack = subject.function.target.convention().stack_address_space();
    matches!(instr.op, Op::Scratch { .. })
        && instr.operand("vaddr").is_none()
        && (memory.is_empty() || memory.iter().any(|memory| memory.address_space == stack))
}
