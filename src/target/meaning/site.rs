//! One instruction, as a target is shown it.

use smallvec::SmallVec;

use super::CellIdx;
use crate::target::{Clobbers, InstrFlags, Layout, Name, Op, Opcode, Reg, Target};

/// How a register holds a truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An ordinary number. As a mask, it has a bit for each thread.
    Number,
    /// Each thread has its own bit 0. It becomes a mask in a later pass.
    Truth,
    /// A mask that generic opcodes see as one bit.
    Mask,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegArg {
    /// A virtual register, or the first unit of a physical one.
    pub reg: Reg,
    pub cells: SmallVec<[CellIdx; 4]>,
    /// Where it starts in its first cell.
    pub shift: u8,
    pub bits: u32,
    /// 1 unless it is a generic vector.
    pub elements: u32,
    /// That of a generic pointer.
    pub address_space: Option<u16>,
    pub form: Form,
    pub is_vector: bool,
    /// It is read with the flag `undef`.
    pub is_undefined: bool,
    /// On a CPU, the name of a physical register.
    pub name: Name,
    /// On a CPU, whether the function keeps it aside, as it does its frame pointer.
    pub is_reserved: bool,
    /// On a CPU, what a write clears besides, as one of `$eax` does the upper half of `$rax`.
    pub rest: Vec<RegArg>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    Reg(RegArg),
    Imm(i64),
    Block(u32),
    Slot(Reg),
    /// What a subregister index selects.
    Subreg {
        offset: u32,
        bits: u32,
    },
    Symbol {
        name: Name,
        offset: i64,
        flags: Name,
        /// It is written `&name`, and not declared in the module.
        is_external: bool,
    },
    Predicate(Name),
    /// Any other operand, as its text.
    Text(Name),
}

impl Arg {
    pub fn reg(&self) -> Option<&RegArg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    pub fn imm(&self) -> Option<i64> {
        match self {
            Self::Imm(value) => Some(*value),
            _ => None,
        }
    }

    pub fn block(&self) -> Option<u32> {
        match self {
            Self::Block(number) => Some(*number),
            _ => None,
        }
    }

    pub fn bits(&self) -> Option<u32> {
        Some(self.reg()?.bits)
    }

    /// The width of one element, if a step can hold it.
    pub fn element_bits(&self) -> Option<u8> {
        let reg = self.reg()?;
        let bits = reg.bits / reg.elements;
        if (1..=64).contains(&bits) { Some(bits as u8) } else { None }
    }

    pub fn elements(&self) -> u32 {
        self.reg().map_or(1, |reg| reg.elements)
    }
}

/// What an instruction's memory operands say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub address_space: u32,
    pub bits: Option<u32>,
    pub loads: bool,
    pub stores: bool,
    pub is_volatile: bool,
    /// No store of this function comes before it and changes what it loads.
    pub is_invariant: bool,
    /// It promises that what it loads lies in some range, which the dump does not give.
    pub has_range: bool,
    /// Its address is `poison`.
    pub is_nowhere: bool,
    /// See [`super::Place::pointer`].
    pub pointer: u32,
}

pub struct Site<'a> {
    pub target: Target,
    pub opcode: &'static Opcode,
    pub op: Op,
    /// The name of the intrinsic that it calls, or empty.
    pub intrinsic: &'static str,
    pub results: Vec<Arg>,
    pub sources: Vec<Arg>,
    pub implicit_reads: Vec<RegArg>,
    pub implicit_writes: Vec<RegArg>,
    pub access: Option<Access>,
    /// Those of its flags that are among [`InstrFlags::PROMISES`].
    pub promises: InstrFlags,
    pub clobbers: Option<&'a Clobbers>,
    /// See [`super::Semantics::leaves_banks_open`].
    pub banks_are_open: bool,
    /// The function is known to start as [`super::KernelConvention`] says.
    pub is_in_kernel: bool,
}

impl Site<'_> {
    /// The name of the event that shows a function's results.
    pub const RETURN: &'static str = "the return";

    pub fn result(&self, position: usize) -> Option<&Arg> {
        self.results.get(position)
    }

    pub fn source(&self, position: usize) -> Option<&Arg> {
        self.sources.get(position)
    }

    /// Whether control may go anywhere but to the next instruction: it is a branch, a call or a return.
    pub fn transfers_control(&self) -> bool {
        !self.op.falls_through()
            || self.clobbers.is_some()
            || self.sources.iter().any(|source| source.block().is_some())
    }

    fn layout(&self) -> Option<&'static Layout> {
        self.opcode.layouts.iter().find(|layout| layout.len() == self.sources.len())
    }

    pub fn has_layout(&self) -> bool {
        self.layout().is_some()
    }

    /// The source that LLVM calls `name`.
    pub fn named(&self, name: &str) -> Option<&Arg> {
        self.source(self.layout()?.iter().position(|&own| own == name)?)
    }

    /// An immediate that is 0 where the encoding lacks it.
    pub fn setting(&self, name: &str) -> i64 {
        self.named(name).and_then(Arg::imm).unwrap_or(0)
    }
}
