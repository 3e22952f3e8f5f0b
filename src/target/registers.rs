//! What every target says about its registers.

use std::ops::Range;

use smallvec::SmallVec;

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
    /// The target's own number for how its lanes make up registers, or 0.
    pub shape: u8,
}

/// What a subregister index selects. [`Registers::lanes_of`] gives those lanes in a register of some class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubregIndex {
    /// The target's own number for the registers that have it, or 0 if all count their lanes alike.
    pub family: u8,
    pub lanes: LaneMask,
}

impl SubregIndex {
    pub fn overlaps(self, other: Self) -> bool {
        self.family == other.family && self.lanes.overlaps(other.lanes)
    }
}

impl RegClass {
    /// All that either of two mentions of one register says.
    pub fn merged(self, other: Self) -> Self {
        let wider = if other.halves > self.halves { other } else { self };
        Self { bank: self.bank.or(other.bank), ..wider }
    }
}

/// A register that instructions write on the side, and later ones read.
#[derive(Debug)]
pub struct FlagRegister {
    pub unit: Reg,
    pub name: &'static str,
    pub kind: FlagKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// One bit for the whole wave.
    OneBit,
    /// A result for each thread.
    Mask,
    /// Several bits about one result, of which a reader picks some.
    Conditions,
    /// A setting that holds until it is written again. Passes with this in their name may drop a write that is not needed.
    Mode(Option<&'static str>),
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

    /// The 4 of `$vgpr4`, on a target where a function takes all of a file up to the highest register that it uses.
    fn number_in_file(&self, _unit: Reg) -> Option<usize> {
        None
    }

    /// The register that the assembler writes so.
    fn named_in_assembly(&self, _name: &str) -> Option<RegPart> {
        None
    }

    /// What a user would call a physical register: `s[4:5]` or `$eax`.
    fn short_name(&self, part: RegPart) -> String {
        part.reg.to_string()
    }

    fn subreg_index(&self, _name: &str) -> Option<SubregIndex> {
        None
    }

    /// The lanes that an index selects in a virtual register. `None` if its class has no such index, or is not known.
    fn lanes_of(&self, _class: RegClass, index: SubregIndex) -> Option<LaneMask> {
        Some(index.lanes)
    }

    /// The name of the index that selects these lanes, or a list of names if there is no single one.
    fn lane_names(&self, _class: RegClass, lanes: LaneMask) -> String {
        lanes.to_string()
    }

    /// The same for physical units.
    fn unit_names(&self, units: &[Reg]) -> String {
        units.iter().map(Reg::to_string).collect::<Vec<_>>().join(", ")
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

    /// Whether a write leaves the unit as it is.
    fn is_constant(&self, _unit: Reg) -> bool {
        false
    }

    /// Whether a register is cut into lanes where its subregisters end, as on a CPU. Otherwise each lane is a register of
    /// 32 bits, and a mask of lanes is also LLVM's.
    fn has_uneven_lanes(&self) -> bool {
        false
    }

    /// All of the one register that has this unit: `$rax` for that of `$ah`.
    fn register_of(&self, unit: Reg) -> RegPart {
        RegPart::unit(unit)
    }

    /// For each register that has some of these units, the smallest part with a name that has them all.
    fn covering(&self, units: &[Reg]) -> Vec<RegPart> {
        units.iter().map(|&unit| RegPart::unit(unit)).collect()
    }

    /// How many lanes each register of a tuple of this class has.
    fn lanes_per_register(&self, _class: RegClass) -> u8 {
        1
    }

    /// Where a unit lies in its register. A scalable register has the size that the simulator gives it.
    fn bits_of_unit(&self, _unit: Reg) -> Range<u32> {
        0..32
    }

    /// The same for a lane of a CPU's virtual register. `None` if its class is not known.
    fn bits_of_lane(&self, _class: RegClass, _lane: u8) -> Option<Range<u32>> {
        None
    }

    /// Whether pressure counts each live lane, and not each register that has one.
    fn counts_lanes(&self, _bank: Bank) -> bool {
        true
    }

    /// What a write of a physical register overwrites besides: the upper half of `$rax`, for `$eax`.
    fn cleared_units(&self, _written: RegPart) -> SmallVec<[RegPart; 1]> {
        SmallVec::new()
    }

    /// The same for some lanes of a virtual register.
    fn cleared_lanes(&self, _class: RegClass, _written: LaneMask) -> LaneMask {
        LaneMask::NONE
    }

    fn are_modelled(&self) -> bool {
        !self.units().is_empty()
    }
}
