//! AMDGPU's calling conventions: what a call overwrites, and what a function is given without being told.

use std::collections::BTreeSet;

use super::Amdgpu;
use super::registers::{AGPR, M0, SGPR, UNITS, VGPR, numbered};
use crate::target::{
    Bank, CallingConvention, Clobbers, Effects, Implied, Op, Opcode, Reg, RegMask, RegPart, Registers,
};

/// A mask that keeps many more registers than the C convention's was worked out for its callee.
const MOST_REGISTERS_IN_C_CONVENTION: u32 = 2000;

/// What is known of a call's mask. A dump prints only the first 32 preserved registers, so part of the answer comes
/// from the calling convention.
enum Preserved {
    Exactly(BTreeSet<Reg>),
    /// What the C convention preserves, and the registers in which LLVM versions differ.
    CConvention,
    /// These SGPRs, all SGPRs above them, and all other registers.
    AtLeast(BTreeSet<Reg>),
}

impl Preserved {
    fn of(mask: &RegMask) -> Option<Self> {
        let (names, left_out) = match mask {
            RegMask::Named("csr_amdgpu" | "csr_amdgpu_highregs" | "csr_amdgpu_gfx90ainsts") => {
                return Some(Self::CConvention);
            }
            RegMask::Named("csr_amdgpu_noregs") => return Some(Self::Exactly(BTreeSet::new())),
            RegMask::Named(name) if name.starts_with("csr_amdgpu") => return Some(Self::AtLeast(BTreeSet::new())),
            RegMask::Named(_) => return None,
            RegMask::Listed { preserved, left_out } => (preserved, *left_out),
        };
        let registers = names.iter().filter_map(|name| Amdgpu.physical(name));
        let units: Vec<Reg> = registers.flat_map(RegPart::pieces).map(|(unit, _)| unit).collect();
        let Some(left_out) = left_out else { return Some(Self::Exactly(units.into_iter().collect())) };
        // <regmask $sgpr_null $sgpr30 $sgpr31 $sgpr32 and 923 more...>
        let first = units.iter().filter_map(|&unit| numbered(unit)).find(|&(bank, _)| bank != Bank::Special);
        if matches!(first, Some((SGPR, 30 | 32) | (AGPR, 32))) && left_out < MOST_REGISTERS_IN_C_CONVENTION {
            return Some(Self::CConvention);
        }
        Some(Self::AtLeast(units.into_iter().collect()))
    }

    fn includes(&self, unit: Reg) -> bool {
        let place = numbered(unit);
        // The scratch descriptor and the stack, frame and base pointers are reserved, whatever the mask says.
        if unit.is_exec() || matches!(place, Some((SGPR, 0..=3 | 32..=34))) {
            return true;
        }
        match (self, place) {
            (Self::Exactly(units), _) => units.contains(&unit),
            (Self::CConvention, Some((SGPR, number))) => number >= 30,
            (Self::CConvention, Some((VGPR, number))) => number >= 256 || number >= 40 && number % 16 >= 8,
            (Self::CConvention, Some((AGPR, number))) => number >= 32,
            (Self::CConvention, _) => false,
            (Self::AtLeast(units), Some((SGPR, _))) => {
                let next_listed = units.range(unit..).next();
                next_listed.is_none_or(|&next| next == unit || Amdgpu.bank_of(next) != SGPR)
            }
            (Self::AtLeast(_), _) => true,
        }
    }
}

impl CallingConvention for Amdgpu {
    fn clobbers(&self, mask: &RegMask) -> Option<Clobbers> {
        let preserved = Preserved::of(mask)?;
        Some(UNITS.iter().copied().filter(|&unit| !preserved.includes(unit)).collect())
    }

    /// exec, m0, the trap registers, and the stack, frame and base pointers.
    fn is_reserved(&self, unit: Reg) -> bool {
        unit.is_exec() || unit == M0 || matches!(numbered(unit), Some((Bank::Special, _) | (SGPR, 32..=34)))
    }

    fn stack_address_space(&self) -> u32 {
        5
    }

    fn return_address(&self) -> Option<RegPart> {
        Some(RegPart::physical(&UNITS[30..32]))
    }

    fn may_imply(&self, register: RegPart) -> bool {
        register.lane_count() == 4 && self.bank_of(register.reg) == SGPR
    }

    /// A dump does not name the scratch descriptor. It is s[0:3], or a tuple that only buffer accesses and calls read.
    fn implies(&self, register: RegPart, reader: &Opcode, has_calls: bool) -> Implied {
        let is_first_tuple = numbered(register.reg) == Some((SGPR, 0));
        let is_move = reader.op == Op::Move;
        let takes_descriptor = reader.has(Effects::SPILL_PSEUDO) || reader.name.starts_with("BUFFER_");
        if is_first_tuple && is_move {
            // %5:sgpr_128 = COPY $sgpr0_sgpr1_sgpr2_sgpr3, which is copied back before each call.
            Implied::Yes
        } else if is_first_tuple || takes_descriptor || has_calls && is_move {
            Implied::IfNeverWritten
        } else {
            Implied::No
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clobbers(mask: &RegMask, name: &str) -> bool {
        Amdgpu.clobbers(mask).unwrap().contains(Amdgpu.physical(name).unwrap().reg)
    }

    #[test]
    fn the_convention_is_recognised_in_a_cut_list() {
        let cut = RegMask::Listed { preserved: vec!["sgpr_null", "sgpr30", "sgpr31", "sgpr32"], left_out: Some(923) };
        for mask in [&RegMask::Named("csr_amdgpu"), &cut] {
            assert!(clobbers(mask, "vgpr0") && clobbers(mask, "vgpr48") && clobbers(mask, "sgpr4"));
            assert!(!clobbers(mask, "vgpr40") && !clobbers(mask, "sgpr36") && !clobbers(mask, "exec_lo"));
        }
    }

    #[test]
    fn a_cut_list_says_nothing_past_its_end() {
        let mask = &RegMask::Listed { preserved: vec!["sgpr4", "sgpr6"], left_out: Some(5000) };
        assert!(clobbers(mask, "sgpr5") && !clobbers(mask, "sgpr7") && !clobbers(mask, "vgpr0"));
    }
}
