//! The registers of an instruction that are worth asking about.

use crate::mir::{Function, Instr, InstrIdx, Operand, RegOperand};
use crate::target::RegPart;

#[derive(Clone, Copy)]
pub struct RegisterOperand<'a> {
    /// Among all the operands of its instruction.
    pub position: usize,
    pub operand: &'a Operand,
    pub register: &'a RegOperand,
    line_text: &'a str,
}

impl<'a> RegisterOperand<'a> {
    /// As it is written: `%5.sub1` or `$sgpr4_sgpr5`.
    pub fn name(&self) -> &'a str {
        self.register.name.of(self.line_text)
    }

    /// What follows the name, such as `vreg_64`.
    pub fn class(&self) -> &'a str {
        let rest = self.register.name.range().end..self.operand.span.range().end;
        self.line_text[rest].trim_start_matches(':')
    }

    /// What the user would call `part`, which is this operand's: `%5.sub1` or `s[4:5]`.
    pub fn name_for(&self, part: RegPart) -> String {
        if part.reg.is_unit() { part.short_name() } else { self.name().into() }
    }
}

/// Those that the cursor can stand on. Operands that nearly every instruction has would only be in its way.
pub fn selectable_registers(function: &Function, at: InstrIdx) -> Vec<RegisterOperand<'_>> {
    let line_text = function.text(at);
    let mut registers = Vec::new();
    for (position, operand) in function.instr(at).operands.iter().enumerate() {
        if let Some(register) = operand.reg()
            && !register.implicit_name(line_text).is_some_and(|name| function.target.registers().is_ubiquitous(name))
        {
            registers.push(RegisterOperand { position, operand, register, line_text });
        }
    }
    registers
}

/// Whether `new` is `old` with physical registers in the place of some virtual ones.
pub fn is_only_assigned(old: &Instr, new: &Instr) -> bool {
    if old.shape_key != new.shape_key {
        return false;
    }
    let mut has_assignment = false;
    for (before, after) in old.operands.iter().zip(&new.operands) {
        match (before.reg(), after.reg()) {
            (Some(from), Some(to)) if from.reg.is_virtual() && !to.reg.is_virtual() => has_assignment = true,
            (Some(from), Some(to)) if from.reg == to.reg && from.lanes() == to.lanes() => {}
            (None, None) if before.block() == after.block() && before.slot() == after.slot() => {}
            _ => return false,
        }
    }
    has_assignment
}
