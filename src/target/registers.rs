//! What every target says about its registers.

use super::{LaneMask, Reg, RegPart};

index_vec::define_index_type! {
    /// A position in [`Registers::files`].
    pub struct FileIdx = u8;
}

/// The registers that one figure of pressure counts.
#[derive(Debug, PartialEq, Eq)]
pub struct RegisterFile {
    /// As JSON has it: `vgpr`.
    pub key: &'static str,
    /// As prose has it: `VGPR`.
    pub name: &'static str,
    /// As the assembler has it: `v`.
    pub letter: &'static str,
    /// Among the files, 0 for the one that most often runs out.
    pub scarcity_rank: u8,
    /// Most functions use none of it, so it is shown only where one does.
    pub is_rare: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// One value for all threads, as every register of a CPU has.
    Scalar(FileIdx),
    /// A value for each thread.
    Vector(FileIdx),
    /// Flags, modes and masks, which pressure does not count.
    Special,
    /// One bit for each thread, before it is given a scalar class.
    ThreadMask,
}

impl Bank {
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    pub fn file(self) -> Option<FileIdx> {
        match self {
            Self::Scalar(file) | Self::Vector(file) => Some(file),
            Self::Special | Self::ThreadMask => None,
        }
    }
}

/// GlobalISel's type of a register: `s32`, `p1` or `<8 x s16>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericType {
    /// 1 unless it is a vector.
    pub elements: u16,
    /// The width of an element, or the address space of a pointer.
    pub number: u16,
    pub is_pointer: bool,
}

/// What a class, bank or generic type says about a virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegClass {
    pub bank: Option<Bank>,
    /// Its width in half lanes, or 0 if that is not known.
    pub halves: u8,
}

impl RegClass {
    /// All that either of two mentions of one register says.
    pub fn merged(self, other: Self) -> Self {
        Self { bank: self.bank.or(other.bank), halves: self.halves.max(other.halves) }
    }
}

/// A register that instructions write on the side, and later ones read.
#[derive(Debug)]
pub struct FlagRegister {
    pub unit: Reg,
    pub name: &'static str,
    /// It holds one bit for the whole wave, and not a result for each thread.
    pub is_one_bit: bool,
}

/// Each default says that the thing is not modelled. Virtual registers are then followed whole, and physical ones not
/// at all.
pub trait Registers: Sync {
    /// Every unit, by its number.
    fn units(&self) -> &'static [Reg] {
        &[]
    }

    /// Without its `$`.
    fn unit_name(&self, _unit: Reg) -> String {
        String::new()
    }

    /// The register that MIR writes `$name`.
    fn physical(&self, _name: &str) -> Option<RegPart> {
        None
    }

    /// The register that the assembler writes so.
    fn named_in_assembly(&self, _name: &str) -> Option<RegPart> {
        None
    }

    /// The reverse of [`Self::named_in_assembly`].
    fn assembly_name(&self, part: RegPart) -> String {
        part.reg.to_string()
    }

    fn subreg_index(&self, _name: &str) -> Option<LaneMask> {
        None
    }

    /// The name of the index that selects these lanes, or a list of names if there is no single one.
    fn lane_names(&self, lanes: LaneMask) -> String {
        lanes.to_string()
    }

    /// `name` is that of a class or a bank, and may be empty.
    fn class(&self, _name: &str, _generic_type: Option<GenericType>) -> RegClass {
        RegClass::default()
    }

    fn bank_of(&self, _unit: Reg) -> Bank {
        Bank::Special
    }

    fn files(&self) -> &'static [RegisterFile] {
        &[]
    }

    fn flags(&self) -> &'static [FlagRegister] {
        &[]
    }

    /// Whether nearly every instruction has `$name` as an implicit operand, so that the cursor need not stop on it.
    fn is_ubiquitous(&self, _name: &str) -> bool {
        false
    }

    /// Whether `$name`, as an implicit operand, follows from the opcode and tells the reader nothing.
    fn is_routine(&self, _name: &str, _is_dead: bool) -> bool {
        false
    }

    fn are_modelled(&self) -> bool {
        !self.units().is_empty()
    }
}
