//! Where a CPU's registers lie in cells. Each register has its own cells, which all of its names share.

use std::ops::Range;

use crate::target::meaning::idioms::words;
use crate::target::meaning::{Arg, CellKey, Code, RegArg};
use crate::target::{Bank, LaneMask, Reg, RegClass, RegPart, cpu};

impl Code {
    pub(in crate::target::meaning) fn cpu_register(&mut self, part: RegPart) -> RegArg {
        let registers = self.target.registers();
        let mut members: Vec<(Reg, Range<u32>)> = Vec::new();
        for (unit, _) in part.pieces() {
            let register = registers.register_of(unit).reg;
            let bits = registers.bits_of_unit(unit);
            match members.last_mut() {
                Some((last, so_far)) if *last == register => so_far.end = bits.end,
                _ => members.push((register, bits)),
            }
        }
        let mut pieces = Vec::new();
        for (register, bits) in members {
            let is_general = registers.bank_of(register) == cpu::bank(0) || self.is_stack_pointer(register);
            // Of a vector register, only what some instruction names needs a value.
            let named = (0..).take_while(|&number| self.cells.find(CellKey::Register(register, number)).is_some());
            let end = if is_general { self.word.into() } else { 32 * named.count() as u32 };
            let bits = if is_general { bits.start..bits.end.min(end) } else { bits };
            pieces.push(self.member(register, bits, end, is_general));
        }
        joined(pieces)
    }

    /// Some lanes of a virtual register. `None` if its class is not known.
    pub fn virtual_register(&mut self, reg: Reg, class: RegClass, lanes: LaneMask) -> Option<RegArg> {
        let registers = self.target.registers();
        let width = registers.lanes_per_register(class);
        let is_general = class.bank == Some(cpu::bank(0));
        let numbers: Vec<u8> = lanes.lanes().collect();
        let mut pieces = Vec::new();
        for member in numbers.chunk_by(|own, next| own / width == next / width) {
            let first = member[0];
            let last = member[member.len() - 1];
            let last_of_register = first / width * width + width - 1;
            let start = registers.bits_of_lane(class, first)?.start;
            let limit = if is_general { start / 64 * 64 + u32::from(self.word) } else { u32::MAX };
            let end = registers.bits_of_lane(class, last)?.end;
            let register_end = registers.bits_of_lane(class, last_of_register)?.end;
            pieces.push(self.member(reg, start..end.min(limit), register_end.min(limit), is_general));
        }
        if pieces.is_empty() { None } else { Some(joined(pieces)) }
    }

    /// A write clears all up to `end`, but for one of X86's narrow registers.
    fn member(&mut self, reg: Reg, bits: Range<u32>, end: u32, is_general: bool) -> RegArg {
        let mut member = self.stretch(reg, bits.start, bits.len() as u32, false);
        if end > bits.end && (!is_general || bits.len() >= 32) {
            member.rest.push(self.stretch(reg, bits.end, end - bits.end, false));
        }
        member
    }

    /// The register that MIR writes `$name`.
    pub fn named(&mut self, name: &str) -> Option<Arg> {
        Some(Arg::Reg(self.physical(self.target.registers().physical(name)?)))
    }

    pub fn read_named(&mut self, name: &str, bits: u8) -> Option<super::Temp> {
        let register = self.named(name)?;
        self.read(&register, bits)
    }

    pub fn write_named(&mut self, name: &str, value: super::Temp) -> Option<()> {
        let register = self.named(name)?;
        self.write(&register, value);
        Some(())
    }

    pub(super) fn stack_pointer(&mut self) -> Option<Arg> {
        self.named(self.target.architecture.semantics.cpu()?.stack_pointer)
    }

    pub(super) fn is_stack_pointer(&self, reg: Reg) -> bool {
        self.target.architecture.semantics.is_stack_pointer(reg)
    }

    /// Whether an operand is one that calls and returns list for LLVM's own sake.
    pub(super) fn is_incidental(&self, register: &RegArg) -> bool {
        register.is_undefined
            || register.reg.is_unit() && self.target.registers().bank_of(register.reg) == Bank::Special
    }

    /// Fills a register with zeros from `offset` on. Unless `is_promised`, nothing may depend on them.
    pub fn clear(&mut self, register: &Arg, offset: u32, is_promised: bool) {
        for (start, bits) in words(register.bits().unwrap_or(0).saturating_sub(offset)) {
            let zero = self.constant(0, bits);
            let zero = if is_promised { zero } else { self.spoil(zero) };
            self.write_at(register, offset + start, zero);
        }
    }

    /// Clears all of a general register above its low byte, which a write of that byte would keep.
    pub fn clear_above(&mut self, byte: &Arg) {
        if let Some(register) = byte.reg() {
            let above = Arg::Reg(self.stretch(register.reg, 8, u32::from(self.word) - 8, false));
            self.clear(&above, 0, true);
        }
    }

    /// A copy becomes a move that clears the rest of its result, or one of the whole register, or nothing at all. So only
    /// zeros that the source has too are sure to be there.
    pub(in crate::target::meaning) fn copy_rest(&mut self, to: &RegArg, from: &RegArg) -> Option<()> {
        for (to, from) in to.rest.iter().zip(&from.rest) {
            let (to, from) = (Arg::Reg(to.clone()), Arg::Reg(from.clone()));
            for (offset, bits) in words(to.bits()?.min(from.bits()?)) {
                let word = self.read_at(&from, offset, bits)?;
                let zero = self.constant(0, bits);
                let is_set = self.is_nonzero(word);
                let zero = self.spoil_if(is_set, zero);
                self.write_at(&to, offset, zero);
            }
        }
        Some(())
    }
}

/// A tuple. All its members but the last fill whole cells.
fn joined(mut members: Vec<RegArg>) -> RegArg {
    let mut tuple = members.remove(0);
    for member in members {
        tuple.cells.extend(member.cells);
        tuple.bits = 32 * (tuple.cells.len() as u32);
        tuple.rest.extend(member.rest);
    }
    tuple
}
