//! The instructions that made exec what it is.

use crate::analysis::Analysed;
use crate::analysis::exec::{Exec, Role};
use crate::mir::InstrIdx;
use crate::target::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaskStep {
    pub at: InstrIdx,
    /// What it does for the mask, in a word or two.
    pub part: &'static str,
}

/// What formed the mask under which `at` runs. Each condition comes after the compare that made it:
///
/// ```text
/// %2 = V_CMP_EQ_U32_e64 0, %0     compares
/// %3 = SI_IF %2, %bb.2            narrows
/// ```
pub fn mask_steps(stage: &Analysed, exec: &Exec, at: InstrIdx) -> Vec<MaskStep> {
    let mut instrs = Vec::new();
    for former in exec.formed_by(exec.before(at)) {
        instrs.extend(compares_read_by(stage, former));
        instrs.push(former);
    }
    instrs.dedup();
    instrs.into_iter().map(|at| MaskStep { at, part: part_of(stage, exec, at) }).collect()
}

fn compares_read_by(stage: &Analysed, at: InstrIdx) -> Vec<InstrIdx> {
    let function = &*stage.function;
    let mut defs = Vec::new();
    for operand in function.instr(at).sources() {
        if let Some(register) = operand.reg()
            && let Some(part) = function.part(register)
            && !part.reg.is_exec()
        {
            defs.extend(stage.reaching_defs(at, part));
        }
    }
    defs.retain(|&def| function.op(def) == Op::ThreadTest);
    defs
}

fn part_of(stage: &Analysed, exec: &Exec, at: InstrIdx) -> &'static str {
    match exec.role(at) {
        Some(Role::Save) => "saves",
        Some(Role::Narrow) => "narrows",
        Some(Role::Else) => "else",
        Some(Role::LoopExit) => "loop exit",
        Some(Role::Restore) => "restores",
        Some(Role::Set(_)) => "sets",
        None if stage.function.op(at) == Op::ThreadTest => "compares",
        None => "condition",
    }
}
