//! All that the pairing needs to know about opcodes and the parts of registers.

use std::hash::Hash;

use crate::mir::{Function, Instr, RegOperand};
use crate::target::{Effects, Lane, Op};

pub fn same_opcode(old: &Instr, new: &Instr) -> bool {
    old.opcode.is(new.opcode)
}

/// Equal for instructions with the same opcode.
pub fn opcode_key(instr: &Instr) -> impl Hash + Eq + use<> {
    instr.opcode.name
}

/// Whether the opcodes are two forms of one operation, as `V_ADD_U32_e32` and `V_ADD_U32_e64` are.
pub fn same_operation(old: &Instr, new: &Instr) -> bool {
    old.opcode.stem == new.opcode.stem
}

pub fn is_copy(instr: &Instr) -> bool {
    instr.opcode.has(Effects::PLAIN_COPY)
}

/// A copy, or what passes turn one into. They are made and deleted in great numbers, and all look alike.
pub fn is_copy_like(instr: &Instr) -> bool {
    instr.opcode.has(Effects::BOOKKEEPING)
}

/// Whether it is ordinary work, and no move, spill, branch or the like, which the back end adds as it goes.
pub fn is_ordinary(instr: &Instr) -> bool {
    instr.op == Op::Other
}

/// Whether `new` can be all that became of `old`. A bundle or a control-flow pseudo is expanded to several
/// instructions, and no one of those is it.
pub fn can_stand_for(old: &Instr, new: &Instr) -> bool {
    let is_expanded = matches!(old.op, Op::Bundle | Op::If | Op::Else | Op::IfBreak);
    old.op == new.op || (!is_expanded && new.op != Op::Bundle)
}

/// Equal for operands that name the same part of the same register.
pub fn register_key(operand: &RegOperand) -> impl Hash + Eq + use<> {
    (operand.reg, operand.lanes())
}

/// Equal for operands with the same subregister index. `None` if it has none that is modelled.
pub fn index_key(operand: &RegOperand) -> Option<impl Hash + use<>> {
    operand.index()
}

/// `None` if the analyses do not follow the register.
pub fn first_lane(function: &Function, operand: &RegOperand) -> Option<Lane> {
    function.part(operand).map(|part| part.lane(0))
}

/// As [`first_lane`], but a register that is not followed stands for itself.
pub fn first_lane_or_register(function: &Function, operand: &RegOperand) -> Lane {
    first_lane(function, operand).unwrap_or(Lane::of_unit(operand.reg))
}

/// Each lane of the virtual register `from`, with the lane of `to` that took its place. `None` if nothing was renamed.
pub fn renamed_lanes(
    old: &Function,
    from: &RegOperand,
    new: &Function,
    to: &RegOperand,
) -> Option<impl Iterator<Item = (Lane, Lane)> + use<>> {
    let from = old.part(from)?;
    let to = new.part(to)?;
    if !from.reg.is_virtual() || from == to {
        return None;
    }
    let lane_count = from.lane_count().min(to.lane_count());
    Some((0..lane_count).map(move |lane| (from.lane(lane), to.lane(lane))))
}
