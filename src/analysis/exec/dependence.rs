//! How an instruction relates to exec. This needs only the instruction, and none of the analysis.

use crate::mir::{Function, InstrIdx};
use crate::target::{Effects, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// Runs once for each active thread.
    Masked,
    /// Reads or writes exec as a scalar value.
    Operand,
    /// Runs once for the wave, whatever exec is.
    Ignores,
    /// Generic code that has no register bank yet.
    Undecided,
}

pub fn dependence(function: &Function, at: InstrIdx) -> Dependence {
    if let Some(settled) = dependence_of_op(function.op(at)) {
        return settled;
    }
    let instr = function.instr(at);
    if instr.defs().any(|def| function.is_vector(def.reg)) {
        return Dependence::Masked;
    }
    let mut exec_operands = instr.regs().filter(|operand| operand.reg.is_exec());
    // $sgpr0_sgpr1 = S_AND_B64 $exec, $vcc
    // A copy between scalars may have an `implicit $exec`, which means nothing.
    if instr.opcode.has(Effects::SCALAR) || instr.op == Op::Move {
        let names_exec = exec_operands.any(|operand| operand.is_def() || !operand.is_implicit());
        return if names_exec { Dependence::Operand } else { Dependence::Ignores };
    }
    // GLOBAL_STORE_DWORD %0, %1, 0, 0, implicit $exec
    // G_STORE %1:vgpr(s32), %0:vgpr(p1)
    if exec_operands.next().is_some() || instr.reads().any(|operand| function.is_vector(operand.reg)) {
        return Dependence::Masked;
    }
    // %2:_(s32) = G_ADD %0, %1
    if instr.opcode.is_generic() && instr.regs().any(|operand| function.bank(operand.reg).is_none()) {
        return Dependence::Undecided;
    }
    Dependence::Ignores
}

/// `None` where the operands decide.
fn dependence_of_op(op: Op) -> Option<Dependence> {
    Some(match op {
        Op::Debug | Op::ImplicitDef | Op::LivenessMarker => Dependence::Ignores,
        Op::ReadLane | Op::WriteLane | Op::WholeWaveMove | Op::Spill { masked: false, .. } => Dependence::Ignores,
        Op::Spill { masked: true, .. } => Dependence::Masked,
        Op::Unparsed => Dependence::Undecided,
        Op::If | Op::Else | Op::IfBreak | Op::Loop | Op::EndCf => Dependence::Operand,
        Op::EnterWholeWave | Op::EnterWholeQuad | Op::DropThreads | Op::InitExec => Dependence::Operand,
        Op::BranchIfNoThread | Op::BranchIfAnyThread => Dependence::Operand,
        _ => return None,
    })
}
