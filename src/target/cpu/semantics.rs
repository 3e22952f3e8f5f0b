//! What the simulator must know of a CPU.

use std::sync::LazyLock;

use super::{Table, expand};
use crate::target::meaning::{Code, Semantics, Site};
use crate::target::{Opcode, Reg, RegPart};

/// Scalable vectors have twice their least size: 256 bits for SVE, and 128 for a register of RISC-V.
pub const VECTOR_SCALE: u64 = 2;

pub struct Cpu {
    pub(in crate::target) table: &'static LazyLock<Table>,
    pub(in crate::target) spell: fn(&Site, &mut Code) -> Option<()>,
    /// The width of an address on a [platform](crate::target::Subtarget::platform), or why its code cannot be run.
    pub word_of_platform: fn(&str) -> Result<u8, &'static str>,
    /// The same, if a line of MIR shows it.
    pub word_of_line: fn(&str) -> Option<u8>,
    pub stack_pointer: &'static str,
    pub pushes_return_address: bool,
    /// How many bytes below the stack pointer a function may use.
    pub red_zone: u64,
    /// A 32-bit argument or result may come extended by its sign, and passes count on that.
    pub extends_words: bool,
    /// The words in the name of an opcode that aligns the stack pointer.
    pub(in crate::target) aligning: &'static [&'static str],
    /// What the C convention preserves, for the width of an address and a platform.
    pub(in crate::target) callee_saved: fn(u8, &str) -> &'static str,
}

impl Cpu {
    /// Whether it aligns the stack pointer, if it writes that.
    pub fn may_align(&self, opcode: &Opcode) -> bool {
        self.aligning.iter().any(|word| opcode.name.contains(word))
    }

    pub fn callee_saved(&self, word: u8, platform: &str) -> Vec<RegPart> {
        expand((self.callee_saved)(word, platform)).iter().map(|name| self.table.parts[name]).collect()
    }
}

impl Semantics for Cpu {
    fn is_modelled(&self) -> bool {
        true
    }

    fn cpu(&self) -> Option<&Cpu> {
        Some(self)
    }

    fn spell(&self, site: &Site, code: &mut Code) -> Option<()> {
        (self.spell)(site, code)
    }

    fn fixed_register(&self, name: &str) -> Option<u64> {
        match self.table.parts.get(name) {
            _ if name == "vlenb" => Some(8 * VECTOR_SCALE),
            Some(part) if self.table.unit(part.reg).is_constant => Some(0),
            None if name == "noreg" => Some(0),
            _ => None,
        }
    }

    fn is_stack_pointer(&self, reg: Reg) -> bool {
        reg.is_unit() && self.table.parts[self.stack_pointer].reg == reg
    }
}
