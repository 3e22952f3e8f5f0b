//! A vector instruction that may run while the type of vectors is not set.
//!
//! ```text
//! PseudoCALL @tick, <regmask …>      may leave vtype illegal
//! $v8 = COPY $v24                    becomes `vmv1r.v`, which traps if it is
//! ```

use index_vec::{IndexVec, index_vec};

use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{BlockIdx, Function, InstrIdx, RegOperand, Traits};
use crate::target::{Effects, Op, VectorType};

/// The worst that some path has left in the register. Where paths meet, the greater one holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Set,
    AsOnEntry,
    LeftByCall(InstrIdx),
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let Some(vector_type) = &function.target.architecture.vector_type else { return Vec::new() };
    let mut faults = Vec::new();
    for (block, entering) in entering_states(subject, vector_type).into_iter_enumerated() {
        let Some(mut state) = entering else { continue };
        for at in function.instrs_of(block) {
            if state != State::Set
                && let Some(fault) = fault(subject, vector_type, at, state)
            {
                faults.push(fault);
                // One `vsetvli` here would serve the instructions that follow too.
                state = State::Set;
            }
            state = after(function, vector_type, at, state);
        }
    }
    faults
}

/// `None` for a block that is never reached.
fn entering_states(subject: &Subject, vector_type: &VectorType) -> IndexVec<BlockIdx, Option<State>> {
    let function = subject.function;
    let mut entering = index_vec![None; function.block_count()];
    let Some(entry) = function.entry() else { return entering };
    entering[entry] = Some(State::AsOnEntry);
    subject.stage.cfg().forward([entry], |block, changed| {
        let Some(mut state) = entering[block] else { return };
        for at in function.instrs_of(block) {
            state = after(function, vector_type, at, state);
        }
        for &successor in &function.block(block).successors {
            if entering[successor] < Some(state) {
                entering[successor] = Some(state);
                changed.push(successor);
            }
        }
    });
    entering
}

/// Inline assembly that clobbers the register counts as setting it, since it may well do so.
fn after(function: &Function, vector_type: &VectorType, at: InstrIdx, before: State) -> State {
    if function.has(at, Traits::HAS_REGMASK) {
        State::LeftByCall(at)
    } else if function.instr(at).defs().any(|def| def.name.of(function.text(at)) == vector_type.register) {
        State::Set
    } else {
        before
    }
}

fn fault(subject: &Subject, vector_type: &VectorType, at: InstrIdx, state: State) -> Option<Fault> {
    let function = subject.function;
    let instr = function.instr(at);
    let is_move = moves_whole_registers(function, vector_type, at);
    let reads_type = instr.reads().any(|read| read.name.of(function.text(at)) == vector_type.register);
    if !is_move && (!reads_type || instr.opcode.has(Effects::INLINE_ASSEMBLY) || instr.op == Op::Debug) {
        return None;
    }
    let (since, call) = match state {
        State::LeftByCall(call) => (format!("the call in {}", subject.block(call)), Some(call)),
        _ => ("the function's entry".into(), None),
    };
    let opcode = subject.opcode(at);
    let register = vector_type.register;
    let fault = if is_move {
        // Any legal type will do for a move. Whether the caller leaves one cannot be seen from here.
        let severity = if call.is_some() { Severity::Warning } else { Severity::Note };
        let message = format!("{opcode} may run with no vsetvli since {since}, and traps if {register} is illegal");
        Fault::new(severity, message)
    } else {
        Fault::new(Severity::Error, format!("{opcode} reads {register}, and may run with no vsetvli since {since}"))
    };
    Some(fault.at(function, at).with(function, call, "does not preserve the type"))
}

/// A copy of a virtual register, or of one to itself, may yet come to nothing.
fn moves_whole_registers(function: &Function, vector_type: &VectorType, at: InstrIdx) -> bool {
    let instr = function.instr(at);
    let is_of_file = |operand: &RegOperand| {
        operand.reg.is_unit() && function.file_of(operand.reg).is_some_and(|file| file.key == vector_type.moved_file)
    };
    match (instr.op, instr.result(), instr.source_regs().next()) {
        (Op::Move, Some(to), Some(from)) => is_of_file(to) && is_of_file(from) && from.reads() && to.reg != from.reg,
        _ => false,
    }
}
