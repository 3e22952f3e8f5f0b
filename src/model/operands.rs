//! The registers of an instruction that are worth asking about.

use std::ops::Range;

use crate::analysis::Analysed;
use crate::mir::{Function, Instr, InstrIdx, RegOperand};
use crate::target::{FlagKind, FlagRegister, Reg, RegPart};
use crate::trace::assembly::operand_names;

/// No pass makes an instruction with more operands, and each frame asks for them several times.
const MOST_SELECTABLE: usize = 2_000;

/// A register or a stack slot that an instruction names.
#[derive(Clone)]
pub struct RegisterOperand<'a> {
    /// Among all the operands of its instruction. See [`part_at`] for a slot's.
    pub position: usize,
    pub reg: Reg,
    /// What it names, unless the analyses do not follow it.
    pub part: Option<RegPart>,
    /// What its lane strip shows.
    pub strip: Option<RegPart>,
    pub is_def: bool,
    pub is_implicit: bool,
    /// With its flags and class.
    pub span: Range<usize>,
    pub name_span: Range<usize>,
    line_text: &'a str,
}

impl<'a> RegisterOperand<'a> {
    /// As it is written: `%5.sub1` or `$sgpr4_sgpr5`.
    pub fn name(&self) -> &'a str {
        &self.line_text[self.name_span.clone()]
    }

    /// What follows the name, such as `vreg_64`.
    pub fn class(&self) -> &'a str {
        self.line_text[self.name_span.end..self.span.end].trim_start_matches(':')
    }

    /// What the user would call `part`, which is this operand's: `%5.sub1` or `s[4:5]`.
    pub fn name_for(&self, part: RegPart) -> String {
        if part.reg.is_unit() { part.short_name() } else { self.name().into() }
    }
}

/// What an instruction has at a position, and whether it writes that. After its operands come its accesses to spill slots.
pub fn part_at(stage: &Analysed, at: InstrIdx, position: usize) -> Option<(RegPart, bool)> {
    let instr = stage.function.instr(at);
    if let Some(operand) = instr.operands.get(position) {
        let register = operand.reg()?;
        return Some((stage.function.part(register)?, register.is_def()));
    }
    let accesses = stage.moves().slots().accesses(&stage.function, instr);
    let access = accesses.get(position - instr.operands.len())?;
    Some((access.part, access.is_store))
}

/// Each position that [`part_at`] gives something for, with that.
pub fn parts_of(stage: &Analysed, at: InstrIdx) -> impl Iterator<Item = (usize, RegPart, bool)> {
    let instr = stage.function.instr(at);
    let count = instr.operands.len() + stage.moves().slots().accesses(&stage.function, instr).len();
    (0..count).filter_map(move |position| part_at(stage, at, position).map(|(part, is_def)| (position, part, is_def)))
}

/// Those that the cursor can stand on, from the left. Operands that nearly every instruction has would only be in its way.
pub fn selectable_registers(stage: &Analysed, at: InstrIdx) -> Vec<RegisterOperand<'_>> {
    let function = &*stage.function;
    let line_text = function.text(at);
    let is_in_the_way = |register: &RegOperand| {
        register.is_absent(line_text)
            || register.implicit_name(line_text).is_some_and(|name| function.target.registers().is_ubiquitous(name))
    };
    let mut registers = selectable_slots(stage, at);
    for (position, operand) in function.instr(at).operands.iter().enumerate().take(MOST_SELECTABLE) {
        let Some(register) = operand.reg().filter(|register| !is_in_the_way(register)) else { continue };
        registers.push(RegisterOperand {
            position,
            reg: register.reg,
            part: function.part(register),
            strip: function.strip_part(register),
            is_def: register.is_def(),
            is_implicit: register.is_implicit(),
            span: operand.span.range(),
            name_span: register.name.range(),
            line_text,
        });
    }
    registers.sort_by_key(|register| register.span.start);
    registers
}

/// The same for a line of assembly that the instruction became.
pub fn selectable_in_assembly<'a>(stage: &'a Analysed, at: InstrIdx, line_text: &'a str) -> Vec<RegisterOperand<'a>> {
    let architecture = stage.function.target.architecture;
    let in_mir = selectable_registers(stage, at);
    let mut registers = Vec::new();
    for name in operand_names(line_text, architecture) {
        let Some(named) = architecture.registers.named_in_assembly(&line_text[name.range.clone()]) else { continue };
        let candidates = in_mir.iter().filter(|own| own.part.is_some_and(|part| part.overlaps(named)));
        if let Some(own) = candidates.min_by_key(|own| (own.is_def != name.is_written, own.is_implicit)) {
            registers.push(RegisterOperand {
                span: name.range.clone(),
                name_span: name.range,
                line_text,
                ..own.clone()
            });
        }
    }
    registers
}

/// Once the frame is lowered, only a memory operand names a slot.
fn selectable_slots(stage: &Analysed, at: InstrIdx) -> Vec<RegisterOperand<'_>> {
    let (instr, line_text) = (stage.function.instr(at), stage.function.text(at));
    let mut slots: Vec<RegisterOperand> = Vec::new();
    let as_operands = instr.slot_operands();
    for reg in as_operands.chain(instr.memory_operands.iter().filter_map(|memory| memory.pointer.slot())) {
        let Some(span) = instr.span_of_slot(reg, line_text) else { continue };
        if slots.iter().any(|known| known.reg == reg) {
            continue;
        }
        let (position, part, is_def) = match parts_of(stage, at).find(|(_, part, _)| part.reg == reg) {
            Some((position, part, is_store)) => (position, Some(part), is_store),
            // It is no spill slot, or the analyses do not follow it.
            None => (usize::MAX, None, false),
        };
        slots.push(RegisterOperand {
            position,
            reg,
            part,
            strip: part,
            is_def,
            is_implicit: false,
            span: span.clone(),
            name_span: span,
            line_text,
        });
    }
    slots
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

/// The flags that an instruction reads. Without any, these are the modes that it reads.
pub fn flags_read(function: &Function, at: InstrIdx) -> Vec<&'static FlagRegister> {
    let is_read = |flag: &&FlagRegister| function.instr(at).regs().any(|own| own.reg == flag.unit && !own.is_def());
    let (modes, flags): (Vec<_>, Vec<_>) = function
        .target
        .registers()
        .flags()
        .iter()
        .filter(is_read)
        .partition(|flag| matches!(flag.kind, FlagKind::Mode(_)));
    if flags.is_empty() { modes } else { flags }
}
