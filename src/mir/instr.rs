//! One instruction. It knows its target and nothing of its function, so that equal lines can share it.

use std::ops::Range;

use super::location::DebugLocation;
use super::memory_operand::MemoryOperand;
use super::syntax::Span;
use super::{InstrFlags, Operand, OperandKind, Pointer, RegOperand};
use crate::target::{Clobbers, Decoded, Effects, Encoded, Layout, Op, Opcode, Reg, Target, decode_fence};

bitflags::bitflags! {
    /// What an instruction has, in a few bits. Most walks over a function need no more than these and its [`Op`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        const GENERIC = 1;
        const WRITES_EXEC = 1 << 1;
        /// It names a block, and is no PHI.
        const BRANCHES = 1 << 2;
        const HAS_REGMASK = 1 << 3;
        const HAS_CLASSES = 1 << 4;
        /// As an operand, or in a memory operand.
        const NAMES_SLOT = 1 << 5;
        /// It reads one of the target's flag registers.
        const READS_FLAG = 1 << 6;
        /// It reads a register that the calling convention may give without listing it.
        const MAY_READ_IMPLIED = 1 << 7;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instr {
    pub opcode: &'static Opcode,
    /// The opcode's part, or that of the intrinsic which it calls.
    pub op: Op,
    pub traits: Traits,
    pub flags: InstrFlags,
    pub opcode_span: Span,
    /// The results first.
    pub operands: Box<[Operand]>,
    pub memory_operands: Box<[MemoryOperand]>,
    /// The memory operands, from `::` on.
    pub memory_span: Span,
    pub location: Option<Box<DebugLocation>>,
    pub opens_bundle: bool,
    /// Equal for instructions that differ only in flags, classes and debug notes.
    pub exact_key: u64,
    /// Equal for instructions that differ only in those, in registers, blocks and slots, and in implicit operands.
    pub shape_key: u64,
}

impl Instr {
    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.operands.iter().filter_map(Operand::reg)
    }

    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|reg| reg.is_def())
    }

    /// The registers that take a value from an earlier instruction or bundle.
    pub fn reads(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|reg| reg.reads())
    }

    pub fn explicit_defs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.defs().filter(|def| !def.is_implicit())
    }

    /// The first register to the left of `=`.
    pub fn result(&self) -> Option<&RegOperand> {
        let first = self.operands.first()?.reg()?;
        if first.is_def() && !first.is_implicit() { Some(first) } else { None }
    }

    /// The explicit operands that are no results. An intrinsic's name is left out.
    pub fn sources(&self) -> impl Iterator<Item = &Operand> + Clone {
        let names = usize::from(self.opcode.has(Effects::CALLS_INTRINSIC));
        self.operands.iter().filter(|operand| operand.is_source()).skip(names)
    }

    pub fn source(&self, position: usize) -> Option<&Operand> {
        self.sources().nth(position)
    }

    /// What a move copies.
    pub fn moved(&self) -> Option<&Operand> {
        self.source(self.opcode.data.into())
    }

    pub fn source_regs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.sources().filter_map(Operand::reg)
    }

    /// The names of [`Self::sources`]. `None` if the operands are not those expected, as in a vendor's fork.
    pub fn layout(&self) -> Option<&'static Layout> {
        let count = self.sources().count();
        self.opcode.layouts.iter().find(|layout| layout.len() == count)
    }

    /// The source that LLVM calls `name`.
    pub fn operand(&self, name: &str) -> Option<&Operand> {
        self.source(self.layout()?.iter().position(|&own| own == name)?)
    }

    /// Each of [`Self::sources`], with its name and what it stands for. `text` is that of the line.
    pub fn decoded(&self, text: &str, target: Target) -> Vec<(&Operand, Decoded)> {
        let mut sources = Vec::new();
        for operand in self.sources() {
            let is_register = operand.reg().is_some() || operand.slot().is_some();
            sources.push(Encoded { text: operand.span.of(text), number: operand.imm(), is_register });
        }
        let mut decoded = vec![Decoded::default(); sources.len()];
        for (own, &name) in decoded.iter_mut().zip(self.layout().into_iter().flatten()) {
            own.name = Some(name);
        }
        if !self.opcode.has(Effects::INLINE_ASSEMBLY) {
            target.architecture.decoding.decode_operands(self.opcode, &sources, target.subtarget, &mut decoded);
        }
        decode_fence(self.opcode, &sources, target.subtarget, &mut decoded);
        self.sources().zip(decoded).collect()
    }

    /// A PHI's incoming values, each with the number of its block.
    pub fn incoming(&self) -> impl Iterator<Item = (&RegOperand, u32)> {
        let pairs = self.operands.get(1..).unwrap_or_default().chunks_exact(2);
        pairs.filter_map(|pair| Some((pair[0].reg()?, pair[1].block()?)))
    }

    /// The numbers of the blocks that it may branch to.
    pub fn branch_targets(&self) -> impl Iterator<Item = u32> {
        let operands = if self.is_branch() { &self.operands[..] } else { &[] };
        operands.iter().filter_map(Operand::block)
    }

    pub fn is_branch(&self) -> bool {
        self.traits.contains(Traits::BRANCHES)
    }

    pub fn writes_exec(&self) -> bool {
        self.traits.contains(Traits::WRITES_EXEC)
    }

    pub fn clobbers(&self) -> Option<&Clobbers> {
        self.operands.iter().find_map(|operand| match &operand.kind {
            OperandKind::RegMask(clobbers) => Some(&**clobbers),
            _ => None,
        })
    }

    pub fn slot_operands(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(Operand::slot)
    }

    /// Where the line names a slot: as an operand, or else in a memory operand.
    pub fn span_of_slot(&self, slot: Reg, text: &str) -> Option<Range<usize>> {
        if let Some(operand) = self.operands.iter().find(|operand| operand.slot() == Some(slot)) {
            return Some(operand.span.range());
        }
        let name = slot.to_string();
        let memory = self.memory_span.range();
        let mut starts = text[memory.clone()].match_indices(&name).map(|(start, _)| memory.start + start);
        let start = starts.find(|start| !text[start + name.len()..].starts_with(|next: char| next.is_ascii_digit()))?;
        Some(start..start + name.len())
    }

    /// The slot in `:: (store (s32) into %stack.3 + 8)`, and the 32-bit lane within it. Several memory operands, as
    /// after tail merging, name no one slot.
    pub fn memory_slot(&self) -> Option<(Reg, u8)> {
        let [MemoryOperand { pointer: Pointer::Slot(slot), offset, .. }] = *self.memory_operands else { return None };
        Some((slot, u8::try_from(offset.div_euclid(4)).ok()?))
    }
}
