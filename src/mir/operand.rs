//! An operand, with its names resolved against a target.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::RegFlags;
use super::line::fingerprint_without_addresses;
use super::literal::Literal;
use super::syntax::Span;
use crate::target::{Clobbers, GenericType, LaneMask, Reg, RegClass, RegPart, SubregIndex};

/// How much of its register an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// All of a virtual register, or of a physical one that the target does not model.
    Whole,
    /// What a virtual register's subregister index selects.
    Index(SubregIndex),
    /// A subregister index that the target does not model.
    UnknownIndex,
    Physical(&'static RegPart),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegOperand {
    /// A virtual register, or the first unit of a physical one.
    pub reg: Reg,
    pub extent: Extent,
    pub flags: RegFlags,
    pub class: RegClass,
    pub generic_type: Option<GenericType>,
    /// The position of the result that it shares a register with.
    pub tied_to: Option<u8>,
    /// The register with its index, without flags or class.
    pub name: Span,
}

impl RegOperand {
    /// Whether any of these flags is set.
    pub fn has(&self, flags: RegFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn is_def(&self) -> bool {
        self.has(RegFlags::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.has(RegFlags::IMPLICIT)
    }

    /// Whether it takes a value from an earlier instruction or bundle.
    pub fn reads(&self) -> bool {
        !self.has(RegFlags::DEF | RegFlags::UNDEF | RegFlags::INTERNAL | RegFlags::DEBUG)
    }

    /// True also for an index that is not modelled.
    pub fn has_index(&self) -> bool {
        matches!(self.extent, Extent::Index(_) | Extent::UnknownIndex)
    }

    pub fn index(&self) -> Option<SubregIndex> {
        match self.extent {
            Extent::Index(index) => Some(index),
            _ => None,
        }
    }

    pub fn physical(&self) -> Option<RegPart> {
        match self.extent {
            Extent::Physical(part) => Some(*part),
            _ => None,
        }
    }

    /// The `exec` of `implicit $exec`. `text` is that of its line.
    pub fn implicit_name<'a>(&self, text: &'a str) -> Option<&'a str> {
        if self.is_implicit() { self.name.of(text).strip_prefix('$') } else { None }
    }

    /// `$noreg`, which stands where an instruction has no register.
    pub fn is_absent(&self, text: &str) -> bool {
        matches!(self.name.of(text), "$noreg" | "_")
    }

    /// With `reg`, it tells apart all that the target models.
    pub fn lanes(&self) -> Option<LaneMask> {
        self.index().map(|index| index.lanes).or(self.physical().map(RegPart::lanes))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Reg(RegOperand),
    Imm(i64),
    Block(u32),
    Slot(Reg),
    SubregIndex(SubregIndex),
    RegMask(Box<Clobbers>),
    Literal(Literal),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    pub span: Span,
    pub kind: OperandKind,
}

impl Operand {
    pub fn reg(&self) -> Option<&RegOperand> {
        match &self.kind {
            OperandKind::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn imm(&self) -> Option<i64> {
        match self.kind {
            OperandKind::Imm(value) => Some(value),
            _ => None,
        }
    }

    pub fn block(&self) -> Option<u32> {
        match self.kind {
            OperandKind::Block(number) => Some(number),
            _ => None,
        }
    }

    pub fn slot(&self) -> Option<Reg> {
        match self.kind {
            OperandKind::Slot(slot) => Some(slot),
            _ => None,
        }
    }

    /// Debug locations and the like, which say nothing about what the instruction computes.
    pub fn is_debug_note(&self) -> bool {
        matches!(self.kind, OperandKind::Literal(Literal::DebugNote))
    }

    /// Whether it is explicit, and no result.
    pub(super) fn is_source(&self) -> bool {
        match &self.kind {
            OperandKind::Reg(reg) => !reg.has(RegFlags::DEF | RegFlags::IMPLICIT),
            OperandKind::Literal(Literal::DebugNote | Literal::Attachment) => false,
            _ => true,
        }
    }

    /// A hash of what the operand names, without flags or class, the same in both syntaxes.
    pub(super) fn key(&self, text: &str) -> u64 {
        let kind = std::mem::discriminant(&self.kind);
        match &self.kind {
            OperandKind::Reg(reg) => FxBuildHasher.hash_one((kind, reg.name.of(text))),
            OperandKind::Imm(value) => FxBuildHasher.hash_one((kind, value)),
            OperandKind::Block(number) => FxBuildHasher.hash_one((kind, number)),
            OperandKind::Slot(slot) => FxBuildHasher.hash_one((kind, slot)),
            _ => fingerprint_without_addresses(self.span.of(text)).short(),
        }
    }
}
