//! One number for anything that holds a value.

use std::fmt;

use super::{ARCHITECTURES, Architecture, Name, amdgpu};

/// A virtual register, one unit of a physical register, or a stack slot.
///
/// Physical registers go by unit so that aliases meet: `$sgpr4_sgpr5` and `$sgpr5` share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

const KIND_SHIFT: u32 = 28;
const INDEX_LIMIT: u32 = 1 << KIND_SHIFT;
/// Each architecture numbers its units from 0, in a range of this size.
const UNITS_PER_ARCHITECTURE: u32 = 1 << 16;

const NUMBERED: u32 = 0;
const NAMED: u32 = 1;
const UNIT: u32 = 2;
const SLOT: u32 = 3;
const FIXED_SLOT: u32 = 4;
const UNMODELLED: u32 = 5;

impl Reg {
    const fn new(kind: u32, index: u32) -> Self {
        Self(kind << KIND_SHIFT | (index % INDEX_LIMIT))
    }

    /// The register written `%name`.
    pub fn virtual_named(name: &str) -> Self {
        match name.parse() {
            Ok(number) if number < INDEX_LIMIT => Self::new(NUMBERED, number),
            _ => Self::new(NAMED, Name::new(name).0),
        }
    }

    /// `%stack.3`
    pub fn slot(number: u32) -> Self {
        Self::new(SLOT, number)
    }

    /// `%fixed-stack.3`
    pub fn fixed_slot(number: u32) -> Self {
        Self::new(FIXED_SLOT, number)
    }

    /// A physical register that its target does not model. It aliases nothing, and no analysis follows it.
    pub fn unmodelled(name: &str) -> Self {
        Self::new(UNMODELLED, Name::new(name).0)
    }

    /// `architecture` is an [`Architecture::id`].
    pub(super) const fn unit(architecture: u8, number: usize) -> Self {
        Self::new(UNIT, architecture as u32 * UNITS_PER_ARCHITECTURE + number as u32)
    }

    fn kind(self) -> u32 {
        self.0 >> KIND_SHIFT
    }

    fn index(self) -> u32 {
        self.0 % INDEX_LIMIT
    }

    pub fn is_virtual(self) -> bool {
        matches!(self.kind(), NUMBERED | NAMED)
    }

    pub fn is_unit(self) -> bool {
        self.kind() == UNIT
    }

    pub fn is_slot(self) -> bool {
        matches!(self.kind(), SLOT | FIXED_SLOT)
    }

    pub fn is_fixed_slot(self) -> bool {
        self.kind() == FIXED_SLOT
    }

    /// Whether it is a unit of the mask that says which threads run.
    pub fn is_exec(self) -> bool {
        amdgpu::EXEC.contains(&self)
    }

    /// A unit's number within its architecture.
    pub(super) fn unit_number(self) -> usize {
        (self.index() % UNITS_PER_ARCHITECTURE) as usize
    }

    /// The architecture whose unit this is.
    pub(super) fn architecture(self) -> Option<&'static Architecture> {
        if !self.is_unit() {
            return None;
        }
        let id = self.index() / UNITS_PER_ARCHITECTURE;
        ARCHITECTURES.into_iter().find(|architecture| u32::from(architecture.id) == id)
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(architecture) = self.architecture() {
            return write!(f, "${}", architecture.registers.unit_name(*self));
        }
        let index = self.index();
        match self.kind() {
            NUMBERED => write!(f, "%{index}"),
            NAMED => write!(f, "%{}", Name(index).text()),
            SLOT => write!(f, "%stack.{index}"),
            FIXED_SLOT => write!(f, "%fixed-stack.{index}"),
            UNMODELLED => write!(f, "${}", Name(index).text()),
            _ => write!(f, "$unit{index}"),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
