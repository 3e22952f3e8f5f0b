//! What every target says about calls, and about the registers that a function is given.

use super::{Opcode, Reg, RegPart, Subtarget};

/// A call's register mask, as MIR writes it. It names the registers that are preserved.
#[derive(Debug, PartialEq, Eq)]
pub enum RegMask<'a> {
    /// `csr_amdgpu`
    Named(&'a str),
    /// `CustomRegMask($a,$b)` or `<regmask $a $b and 9 more...>`. A dump prints only the first 32.
    Listed { preserved: Vec<&'a str>, left_out: Option<u32> },
}

/// The units that a call overwrites.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clobbers {
    /// One bit for each unit, by its number.
    words: Vec<u64>,
}

impl Clobbers {
    pub fn contains(&self, reg: Reg) -> bool {
        let number = reg.unit_number();
        reg.is_unit() && self.words.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }
}

impl FromIterator<Reg> for Clobbers {
    fn from_iter<I: IntoIterator<Item = Reg>>(units: I) -> Self {
        let mut words = Vec::new();
        for unit in units {
            let number = unit.unit_number();
            words.resize(words.len().max(number / 64 + 1), 0);
            words[number / 64] |= 1 << (number % 64);
        }
        Self { words }
    }
}

/// Whether a register holds a value on entry, though nothing lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implied {
    No,
    IfNeverWritten,
    Yes,
}

/// Each default says that the thing is not modelled.
pub trait CallingConvention: Sync {
    /// `None` for a name that is no known mask. Where a mask does not tell, a unit counts as preserved, since that
    /// never invents a fault.
    fn clobbers(&self, _mask: &RegMask) -> Option<Clobbers> {
        None
    }

    /// Whether the unit always holds a value, without being listed anywhere, as the stack pointer does.
    fn is_reserved(&self, _unit: Reg) -> bool {
        false
    }

    /// Those that are reserved in some functions, as the frame pointer is. No dump says in which.
    fn sometimes_reserved(&self) -> Vec<RegPart> {
        Vec::new()
    }

    fn reserved_by(&self, _subtarget: Subtarget) -> Vec<RegPart> {
        Vec::new()
    }

    /// The units that a caller expects back, though no return names them.
    fn callee_saved(&self) -> Vec<Reg> {
        Vec::new()
    }

    /// The units in which a landing pad may be given its exception.
    fn exception_units(&self) -> Vec<Reg> {
        Vec::new()
    }

    fn stack_address_space(&self) -> u32 {
        0
    }

    fn return_address(&self) -> Option<RegPart> {
        None
    }

    /// Whether [`Self::implies`] may say yes of this register. Most are ruled out by their width alone.
    fn may_imply(&self, _register: RegPart) -> bool {
        false
    }

    /// What it shows that `reader` reads this register, in a function that does or does not make calls.
    fn implies(&self, _register: RegPart, _reader: &Opcode, _has_calls: bool) -> Implied {
        Implied::No
    }
}
