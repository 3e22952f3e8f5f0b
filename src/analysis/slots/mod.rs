//! Which stack slots are spill slots, and what each instruction does to them.
//!
//! A slot is followed like a register only if every access to it can be seen.

mod by_register;
mod by_word;

use smallvec::SmallVec;

use crate::mir::{Function, Instr, Operand};
use crate::target::RegPart;

/// A spill or a reload of one register.
#[derive(Clone, Copy, Debug)]
pub struct Spill<'a> {
    pub slot: RegPart,
    pub register: &'a Operand,
}

/// What a spill or reload does to its slot, and so does an instruction into which one was folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotAccess {
    pub part: RegPart,
    pub is_store: bool,
}

/// How many instructions of a stage store to a spill slot, and how many load from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpillCounts {
    pub spills: u32,
    pub reloads: u32,
}

pub enum Slots {
    ByWord(by_word::Slots),
    ByRegister(by_register::Slots),
}

impl Slots {
    pub fn new(function: &Function) -> Self {
        if function.has_uneven_lanes() {
            Self::ByRegister(by_register::Slots::new(function))
        } else {
            Self::ByWord(by_word::Slots::new(function))
        }
    }

    /// A store or load of a pair has two.
    pub fn spills<'a>(&self, function: &Function, instr: &'a Instr) -> SmallVec<[Spill<'a>; 2]> {
        match self {
            Self::ByWord(slots) => slots.spill(function, instr).into_iter().collect(),
            Self::ByRegister(slots) => slots.spills(function, instr),
        }
    }

    /// Its loads come first.
    pub fn accesses(&self, function: &Function, instr: &Instr) -> SmallVec<[SlotAccess; 2]> {
        match self {
            Self::ByWord(slots) => {
                let access = |spill: Spill| SlotAccess { part: spill.slot, is_store: instr.op.may_store_to_slot() };
                slots.spill(function, instr).into_iter().map(access).collect()
            }
            Self::ByRegister(slots) => slots.accesses(function, instr),
        }
    }

    pub fn counts(&self, function: &Function) -> SpillCounts {
        match self {
            Self::ByWord(slots) => slots.counts(function),
            Self::ByRegister(slots) => slots.counts(function),
        }
    }
}
