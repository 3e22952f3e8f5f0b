//! What the instructions of all CPUs have in common. A target adds only what its own opcodes compute.

mod assembly;
mod calls;
mod foreign;
mod registers;

pub use foreign::Foreign;

use super::{Arg, Code, Doubt, IntOp, Operation, Place, Signature, Site, Space, Temp, opaque};
use crate::target::{Effects, FlagKind, Name};

/// The entry at some offset in a jump table is the table's address, this distance and that offset.
pub const JUMP_TABLE_TARGETS: u64 = 0x1_0000;

/// LLVM's own opcodes, where a CPU gives them their meaning.
pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    site.target.architecture.semantics.cpu()?;
    match site.opcode.name {
        _ if site.opcode.has(Effects::INLINE_ASSEMBLY) => assembly::spell(site, code)?,
        // The second operand counts the bytes that pushes will add.
        _ if site.opcode.has(Effects::OPENS_CALL_FRAME) => {
            code.move_stack_pointer(site.imm(1).unwrap_or(0).wrapping_sub(call_frame_bytes(site)?))?;
        }
        _ if site.opcode.has(Effects::CLOSES_CALL_FRAME) => {
            code.move_stack_pointer(call_frame_bytes(site)?)?;
        }
        "SUBREG_TO_REG" => widen(site, code)?,
        "G_GLOBAL_VALUE" | "G_CONSTANT_POOL" | "G_JUMP_TABLE" => {
            let address = code.symbol(site.source(0)?, false)?;
            code.write(site.result(0)?, address);
        }
        "G_BRJT" => {
            let target = code.jump_table_target(site.source(0)?, site.source(2)?)?;
            code.jump(target);
        }
        "G_STACKSAVE" => {
            let pointer = code.stack_pointer()?;
            code.copy_bits(site.result(0)?, 0, &pointer, 0, code.word.into())?;
        }
        "G_STACKRESTORE" => {
            let pointer = code.stack_pointer()?;
            code.copy_bits(&pointer, 0, site.source(0)?, 0, code.word.into())?;
        }
        "G_DYN_STACKALLOC" => {
            let pointer = code.stack_pointer()?;
            let (old, size) = (code.read(&pointer, code.word)?, code.read(site.source(0)?, code.word)?);
            let lowered = code.int(IntOp::Sub, old, size);
            let aligned = code.int_with(IntOp::And, lowered, site.imm(1)?.max(1).wrapping_neg() as u64);
            code.write(&pointer, aligned);
            code.write(site.result(0)?, aligned);
        }
        "G_TRAP" => code.trap(),
        name if name.starts_with("SEH_") || matches!(name, "G_INVOKE_REGION_START" | "JUMP_TABLE_DEBUG_INFO") => {}
        _ => return None,
    }
    Some(())
}

/// Frame lowering aligns it, and arguments are compared word by word.
fn call_frame_bytes(site: &Site) -> Option<i64> {
    Some(site.imm(0)?.wrapping_add(3) & !3)
}

/// Only for the halves of a general register is `SUBREG_TO_REG` a promise of zeros. Selectors also use it where the rest
/// does not matter.
fn widen(site: &Site, code: &mut Code) -> Option<()> {
    let (result, [.., value, Arg::Subreg { offset: 0, bits }]) = (site.result(0)?, &site.sources[..]) else {
        return None;
    };
    code.clear(result, *bits, (*bits, result.bits()?) == (32, 64));
    code.copy_bits(result, 0, value, 0, *bits)
}

impl Code {
    /// The address of a symbol, or of its entry in the global offset table.
    pub fn symbol(&mut self, operand: &Arg, is_entry: bool) -> Option<Temp> {
        let &Arg::Symbol { name, offset, .. } = operand else { return None };
        let address =
            self.push(if is_entry { Operation::SymbolEntry(name) } else { Operation::SymbolAddress(name) }, 64);
        Some(self.add_constant(address, offset))
    }

    pub fn memory(&mut self, site: &Site, address: Temp) -> Place {
        let address = self.resize(address, self.word);
        self.place(site, Space::Global, address)
    }

    /// For a push or a pop, whose memory operands may be about its other operand.
    pub fn stack_memory(&mut self, address: Temp) -> Place {
        Place { space: Space::Global, address, is_volatile: false, all_threads: false, pointer: 0 }
    }

    /// Gives the new value.
    pub fn move_stack_pointer(&mut self, bytes: i64) -> Option<Temp> {
        let pointer = self.stack_pointer()?;
        let old = self.read(&pointer, self.word)?;
        let new = self.add_constant(old, bytes);
        self.write(&pointer, new);
        Some(new)
    }

    pub fn jump_table_target(&mut self, table: &Arg, index: &Arg) -> Option<Temp> {
        let (table, index) = (self.read(table, 32)?, self.read(index, 32)?);
        let offset = self.int_with(IntOp::Mul, index, 4);
        let entry = self.int(IntOp::Add, table, offset);
        Some(self.add_constant(entry, JUMP_TABLE_TARGETS as i64))
    }

    /// To what a jump table gave.
    pub fn jump(&mut self, target: Temp) {
        self.mark_terminator();
        self.push(Operation::Jump(target), 1);
    }

    /// The rest of the instruction runs only if the condition holds.
    pub fn skip_unless(&mut self, condition: Temp) {
        self.push(Operation::SkipUnless(condition), 1);
    }

    /// A float result, which is exact only while the mode registers that the instruction reads are as they were on entry.
    pub fn under_mode(&mut self, site: &Site, mut value: Temp) -> Temp {
        for flag in site.target.registers().flags().iter().filter(|flag| matches!(flag.kind, FlagKind::Mode(_))) {
            if let Some(register) = site.implicit_reads.iter().find(|register| register.reg == flag.unit)
                && let Some(mode) = self.read(&Arg::Reg(register.clone()), 32)
            {
                value = self.rounded_by(mode, value);
            }
        }
        value
    }

    /// Mode 0 rounds to nearest, and no other is modelled.
    pub fn rounded_by(&mut self, mode: Temp, value: Temp) -> Temp {
        let other = opaque::function(self, Signature::named("another float mode"), &[mode, value], value.bits);
        let is_default = self.is_zero(mode);
        self.select(is_default, value, other)
    }

    /// Says that the run from here on rests on something, which does not make its values unknown.
    pub fn rest_on(&mut self, name: &str) {
        self.push(Operation::UnknownEffect(Doubt::Inexact(Signature::named(name))), 1);
    }
}

impl Site<'_> {
    pub fn imm(&self, position: usize) -> Option<i64> {
        self.source(position)?.imm()
    }
}

impl Arg {
    /// The `target-flags(…)` of a symbol, or the whole of an operand that is only text.
    pub fn flags(&self) -> &'static str {
        match self {
            Self::Symbol { flags, .. } | Self::Text(flags) => flags.text(),
            _ => Name::default().text(),
        }
    }

    /// Whether both are the same bits of one register.
    pub fn is_same_register(&self, other: &Self) -> bool {
        self.reg().zip(other.reg()).is_some_and(|(own, other)| (&own.cells, own.shift) == (&other.cells, other.shift))
    }
}
