//! AMDGPU's calling conventions: what a call overwrites, and what a function is given without being told.

use std::collections::BTreeSet;

use super::Amdgpu;
use super::registers::{AGPR, M0, SGPR, UNITS, VGPR, numbered};
use crate::target::{
    Bank, CallingConvention, Clobbers, Effects, Implied, Op, Opcode, Reg, RegMask, RegPart, Registers,
};

/// The SGPRs that a callee gives back.
#[derive(Clone, Copy)]
enum Scalars {
    /// The C convention up to LLVM 20.
    From30,
    /// The C convention from LLVM 21 on: 30 to 39, then every other run of eight, and all from 96 on.
    Striped,
    /// `amdgpu_gfx`: 4 to 31, and all from 64 on.
    Graphics,
    /// The mask is one of these, and does not show which.
    Unsure,
}

/// What is known of a call's mask. A dump prints only the first 32 preserved registers, so part of the answer comes
/// from the calling convention.
enum Preserved {
    Exactly(BTreeSet<Reg>),
    /// All conventions keep the same VGPRs. From gfx90a on, they keep most AGPRs too.
    Convention {
        scalars: Scalars,
        keeps_agprs: bool,
    },
    /// A mask that was worked out for its callee: these registers, and all that would be listed after them.
    AtLeast(BTreeSet<Reg>),
}

impl Preserved {
    fn of(mask: &RegMask) -> Option<Self> {
        let (names, left_out) = match mask {
            RegMask::Named(name) => return Self::named(name),
            RegMask::Listed { preserved, left_out } => (preserved, *left_out),
        };
        let registers = names.iter().filter_map(|name| Amdgpu.physical(name));
        let units: Vec<Reg> = registers.flat_map(RegPart::pieces).map(|(unit, _)| unit).collect();
        let Some(left_out) = left_out else { return Some(Self::Exactly(units.into_iter().collect())) };
        // <regmask $sgpr_null $sgpr30 $sgpr31 $sgpr32 and 923 more...>
        let first = units.iter().filter_map(|&unit| numbered(unit)).find(|&(bank, _)| bank != Bank::Special);
        // Where AGPRs fill the list, only the count of the rest tells the convention. Tuples count too, so it varies a
        // little among releases. A mask that was worked out for its callee keeps thousands more.
        let scalars = match (first, left_out) {
            (Some((SGPR, 30 | 32)), ..1000) | (Some((AGPR, 32)), 4370..4420) => Scalars::Striped,
            (Some((SGPR, 30 | 32)), ..2000) | (Some((AGPR, 32)), 3690..3730 | 4650..4700) => Scalars::From30,
            (Some((SGPR, 4)), ..2000) | (Some((AGPR, 32)), 3640..3680 | 4590..4630) => Scalars::Graphics,
            (Some((AGPR, 32)), ..5000) => Scalars::Unsure,
            _ => return Some(Self::AtLeast(units.into_iter().collect())),
        };
        Some(Self::Convention { scalars, keeps_agprs: first == Some((AGPR, 32)) })
    }

    /// A name means what it does in the latest LLVM that has it.
    fn named(name: &str) -> Option<Self> {
        let kind = name.strip_prefix("csr_amdgpu")?;
        let without_agprs = kind.strip_suffix("_gfx90ainsts").or(kind.strip_suffix("_with_agprs"));
        let scalars = match without_agprs.unwrap_or(kind) {
            "" => Scalars::Striped,
            "_highregs" => Scalars::From30,
            "_si_gfx" => Scalars::Graphics,
            "_noregs" => return Some(Self::Exactly(BTreeSet::new())),
            "_cs_chainpreserve" => {
                let is_kept = |unit: &Reg| matches!(numbered(*unit), Some((VGPR, 8..)));
                return Some(Self::Exactly(UNITS.iter().copied().filter(is_kept).collect()));
            }
            _ => return Some(Self::AtLeast(BTreeSet::new())),
        };
        Some(Self::Convention { scalars, keeps_agprs: without_agprs.is_some() })
    }

    fn includes(&self, unit: Reg) -> bool {
        let place = numbered(unit);
        // The scratch descriptor and the stack, frame and base pointers are reserved, whatever the mask says.
        if unit.is_exec() || matches!(place, Some((SGPR, 0..=3 | 32..=34))) {
            return true;
        }
        match (self, place) {
            (Self::Exactly(units), _) => units.contains(&unit),
            (Self::Convention { scalars, .. }, Some((SGPR, number))) => match scalars {
                Scalars::From30 => number >= 30,
                Scalars::Striped => matches!(number, 30..=39 | 48..=55 | 64..=71 | 80..=87 | 96..),
                Scalars::Graphics => number <= 31 || number >= 64,
                Scalars::Unsure => true,
            },
            (Self::Convention { .. }, Some((VGPR, number))) => number >= 256 || number >= 40 && number % 16 >= 8,
            (Self::Convention { keeps_agprs, .. }, Some((AGPR, number))) => *keeps_agprs && number >= 32,
            (Self::Convention { .. }, _) => false,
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
