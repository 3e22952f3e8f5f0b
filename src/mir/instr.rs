//! One parsed instruction. It knows nothing of its function, so that equal lines can share it.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHasher;

use super::line::hash_without_addresses;
use crate::target::{Clobbers, LaneRange, Op, Opcode, Reg, RegClass};

/// Byte offsets in a line's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.range()]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

impl Flags {
    pub const DEF: Self = Self(1);
    pub const IMPLICIT: Self = Self(1 << 1);
    pub const UNDEF: Self = Self(1 << 2);
    pub const KILLED: Self = Self(1 << 3);
    pub const DEAD: Self = Self(1 << 4);
    pub const INTERNAL: Self = Self(1 << 5);
    pub const EARLY_CLOBBER: Self = Self(1 << 6);
    pub const DEBUG: Self = Self(1 << 7);
    pub const RENAMABLE: Self = Self(1 << 8);

    pub(super) fn named(word: &str) -> Option<Self> {
        Some(match word {
            "def" => Self::DEF,
            "implicit" => Self::IMPLICIT,
            "implicit-def" => Self::IMPLICIT.with(Self::DEF),
            "undef" => Self::UNDEF,
            "killed" => Self::KILLED,
            "dead" => Self::DEAD,
            "internal" => Self::INTERNAL,
            "early-clobber" => Self::EARLY_CLOBBER,
            "debug-use" => Self::DEBUG,
            "renamable" => Self::RENAMABLE,
            _ => return None,
        })
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `other` is set.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegOperand {
    pub reg: Reg,
    /// The extent of a physical register, or what a virtual one's subregister index selects.
    pub lanes: Option<LaneRange>,
    /// True also for an index that is not modelled.
    pub has_index: bool,
    pub flags: Flags,
    pub class: RegClass,
    /// The register with its index, without flags or class.
    pub name: Span,
}

impl RegOperand {
    pub fn is_def(&self) -> bool {
        self.flags.has(Flags::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.has(Flags::IMPLICIT)
    }

    /// Whether it takes a value from an earlier instruction or bundle.
    pub fn reads(&self) -> bool {
        !self.flags.has(Flags::DEF.with(Flags::UNDEF).with(Flags::INTERNAL).with(Flags::DEBUG))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Reg(RegOperand),
    Imm(i64),
    Block(u32),
    Slot(Reg),
    SubregIndex(LaneRange),
    RegMask(Box<Clobbers>),
    Other,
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

    /// A hash of what the operand names, without flags or class, the same in both syntaxes.
    pub fn key(&self, text: &str) -> u64 {
        let mut hasher = FxHasher::default();
        match &self.kind {
            OperandKind::Reg(reg) => (1, reg.name.of(text)).hash(&mut hasher),
            OperandKind::Imm(value) => (2, value).hash(&mut hasher),
            OperandKind::Block(number) => (3, number).hash(&mut hasher),
            OperandKind::Slot(slot) => (4, slot).hash(&mut hasher),
            _ => return hash_without_addresses(self.span.of(text)).short(),
        }
        hasher.finish()
    }

    /// Debug locations and the like, which say nothing about what the instruction computes.
    pub fn is_annotation(&self, text: &str) -> bool {
        self.kind == OperandKind::Other && self.span.of(text).starts_with("debug-")
    }
}

/// What an instruction has, in a few bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline {
    pub op: Op,
    pub is_generic: bool,
    pub writes_exec: bool,
    /// It names a block, and is no PHI.
    pub branches: bool,
    pub has_regmask: bool,
    pub has_classes: bool,
    /// It names a stack slot, as an operand or in a memory operand.
    pub names_slot: bool,
    pub reads_scc_or_vcc: bool,
    /// It names a physical tuple of four, as a buffer descriptor is.
    pub names_quad: bool,
}

impl Outline {
    fn new(op: Op, opcode: &Opcode, operands: &[Operand], memory: &str) -> Self {
        let any_reg = |test: fn(&RegOperand) -> bool| operands.iter().filter_map(Operand::reg).any(test);
        let any_kind = |test: fn(&OperandKind) -> bool| operands.iter().any(|operand| test(&operand.kind));
        Self {
            op,
            is_generic: opcode.is_generic(),
            writes_exec: any_reg(|reg| reg.is_def() && reg.reg.is_exec()),
            branches: op != Op::Phi && any_kind(|kind| matches!(kind, OperandKind::Block(_))),
            has_regmask: any_kind(|kind| matches!(kind, OperandKind::RegMask(_))),
            has_classes: any_reg(|reg| reg.class != RegClass::default()),
            names_slot: !memory.is_empty() && memory.contains("stack.")
                || any_kind(|kind| matches!(kind, OperandKind::Slot(_))),
            reads_scc_or_vcc: any_reg(|reg| reg.reads() && matches!(reg.reg, Reg::SCC | Reg::VCC_LO)),
            names_quad: any_reg(|reg| reg.reg.is_unit() && reg.lanes.is_some_and(|lanes| lanes.lane_count() == 4)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instr {
    pub outline: Outline,
    pub opcode: &'static Opcode,
    /// The opcode's meaning, or that of the intrinsic which it calls.
    pub op: Op,
    pub opcode_span: Span,
    pub operands: Box<[Operand]>,
    /// The memory operands, from `::` on.
    pub memory: Span,
    /// The stack slot that the first memory operand names, and the lane within it.
    pub memory_slot: Option<(Reg, u8)>,
    pub opens_bundle: bool,
    /// Equal for instructions that differ only in flags, classes and annotations.
    pub exact_key: u64,
    /// Equal for instructions that differ only in those, in registers, blocks and slots, and in implicit operands.
    pub shape_key: u64,
}

impl Instr {
    pub(super) fn new(text: &str, opcode_span: Span, operands: Vec<Operand>, memory: Span) -> Self {
        let opcode = Opcode::named(opcode_span.of(text));
        let intrinsic = || {
            let mut texts = operands.iter().map(|operand| operand.span.of(text));
            Op::of_intrinsic(texts.find_map(|text| text.strip_prefix("intrinsic(@")?.strip_suffix(')'))?)
        };
        let op = opcode.name.starts_with("G_INTRINSIC").then(intrinsic).flatten().unwrap_or(opcode.op);
        let (mut exact, mut shape) = (FxHasher::default(), FxHasher::default());
        opcode.name.hash(&mut exact);
        opcode.name.hash(&mut shape);
        for operand in operands.iter().filter(|operand| !operand.is_annotation(text)) {
            let key = operand.key(text);
            exact.write_u64(key);
            match &operand.kind {
                OperandKind::Reg(reg) if reg.is_implicit() => {}
                OperandKind::Reg(_) | OperandKind::Block(_) | OperandKind::Slot(_) => shape.write_u8(0),
                _ => shape.write_u64(key),
            }
        }
        Self {
            outline: Outline::new(op, opcode, &operands, memory.of(text)),
            opcode,
            op,
            opcode_span,
            operands: operands.into(),
            memory,
            memory_slot: Some(memory.of(text)).filter(|memory| !memory.is_empty()).and_then(memory_slot),
            opens_bundle: text.ends_with('{'),
            exact_key: exact.finish(),
            shape_key: shape.finish(),
        }
    }

    pub(super) fn unparsed(text: &str) -> Self {
        let key = hash_without_addresses(text).short();
        Self {
            outline: Outline::new(Op::Unparsed, Opcode::UNPARSED, &[], ""),
            opcode: Opcode::UNPARSED,
            op: Op::Unparsed,
            opcode_span: Span::default(),
            operands: Box::default(),
            memory: Span::default(),
            memory_slot: None,
            opens_bundle: text.ends_with('{'),
            exact_key: key,
            shape_key: key,
        }
    }

    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.operands.iter().filter_map(Operand::reg)
    }

    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|reg| reg.is_def())
    }

    /// The register written to the left of `=`.
    pub fn result(&self) -> Option<&RegOperand> {
        self.operands.first()?.reg().filter(|reg| reg.is_def() && !reg.is_implicit())
    }

    /// The explicit operands that are no results. An intrinsic's name is left out.
    pub fn sources(&self) -> impl Iterator<Item = &Operand> + Clone {
        let named = usize::from(self.opcode.name.starts_with("G_INTRINSIC"));
        let is_source = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.is_def() && !reg.is_implicit());
        self.operands.iter().filter(is_source).skip(named)
    }

    /// A PHI's incoming values, each with the number of its block.
    pub fn incoming(&self) -> impl Iterator<Item = (&RegOperand, u32)> {
        let pairs = self.operands.get(1..).unwrap_or_default().chunks_exact(2);
        pairs.filter_map(|pair| Some((pair[0].reg()?, pair[1].block()?)))
    }

    /// The numbers of the blocks that it may branch to.
    pub fn branch_targets(&self) -> impl Iterator<Item = u32> {
        self.operands.iter().filter(|_| self.op != Op::Phi).filter_map(Operand::block)
    }

    pub fn clobbers(&self) -> Option<&Clobbers> {
        self.operands.iter().find_map(|operand| match &operand.kind {
            OperandKind::RegMask(clobbers) => Some(&**clobbers),
            _ => None,
        })
    }

    pub fn writes_exec(&self) -> bool {
        self.outline.writes_exec
    }
}

/// Reads `… into %stack.3 + 8, …`. Several memory operands, as after tail merging, name no one slot.
fn memory_slot(memory: &str) -> Option<(Reg, u8)> {
    let (before, after) = memory.split_once("stack.").filter(|_| !memory.contains("), ("))?;
    let fixed = before.ends_with("%fixed-");
    let place = after.split([',', ')']).next().filter(|_| fixed || before.ends_with('%'))?;
    let (number, offset) = place.split_once(" + ").unwrap_or((place, "0"));
    let lane = u8::try_from(offset.parse::<u32>().ok()? / 4).ok()?;
    Some((Reg::slot(number.parse().ok()?, fixed), lane))
}
