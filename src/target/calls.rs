//! What a call's register mask overwrites.
//!
//! A dump prints only the first 32 preserved registers, so part of the answer comes from the calling convention.
//! Where neither tells, a register counts as preserved: that never invents a fault.

use super::{Bank, Reg, RegRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clobbers {
    /// Everything but these units.
    AllBut(Box<[Reg]>),
    /// The C convention's caller-saved registers, less those that differ between LLVM versions.
    Convention,
    /// The SGPRs below the highest of these that are not among them.
    SgprsBut(Box<[Reg]>),
}

/// A mask that keeps many more registers than the C convention's was worked out for its callee.
const CONVENTION_MOST_REGISTERS: u32 = 2000;

impl Clobbers {
    /// Reads `csr_amdgpu`, `CustomRegMask($a,$b)` or `<regmask $a $b and 9 more...>`.
    pub fn parse(text: &str) -> Option<Self> {
        if text.starts_with("csr_amdgpu") {
            return Some(match text {
                "csr_amdgpu" | "csr_amdgpu_highregs" | "csr_amdgpu_gfx90ainsts" => Self::Convention,
                "csr_amdgpu_noregs" => Self::AllBut(Box::default()),
                _ => Self::SgprsBut(Box::default()),
            });
        }
        let list = text.strip_prefix("<regmask").or_else(|| text.strip_prefix("CustomRegMask("))?;
        let names = list.split([' ', ',', ')', '>']).filter_map(|word| word.strip_prefix('$'));
        let kept: Box<[Reg]> = names.filter_map(RegRange::amdgpu).flat_map(RegRange::parts).map(|p| p.0).collect();
        let Some((_, more)) = list.strip_suffix(" more...>").and_then(|list| list.rsplit_once(' ')) else {
            return Some(Self::AllBut(kept));
        };
        let first = kept.iter().filter_map(|reg| reg.in_bank()).find(|&(bank, _)| bank != Bank::Special);
        let conventional = matches!(first, Some((Bank::Sgpr, 30 | 32) | (Bank::Agpr, 32)))
            && more.parse().is_ok_and(|more: u32| more < CONVENTION_MOST_REGISTERS);
        Some(if conventional { Self::Convention } else { Self::SgprsBut(kept) })
    }

    pub fn clobbers(&self, reg: Reg) -> bool {
        let Some((bank, number)) = reg.in_bank().filter(|_| !reg.is_exec()) else { return false };
        // The scratch descriptor and the stack, frame and base pointers are reserved, whatever the mask says.
        if bank == Bank::Sgpr && matches!(number, 0..=3 | 32..=34) {
            return false;
        }
        match (self, bank) {
            (Self::AllBut(kept), _) => !kept.contains(&reg),
            (Self::Convention, Bank::Sgpr) => number < 30,
            (Self::Convention, Bank::Vgpr) => number < 40 || (number < 256 && number % 16 < 8),
            (Self::Convention, Bank::Agpr) => number < 32,
            (Self::Convention, _) => true,
            (Self::SgprsBut(kept), Bank::Sgpr) => {
                !kept.contains(&reg) && kept.iter().any(|k| k.in_bank().is_some_and(|k| k.0 == bank && k.1 > number))
            }
            (Self::SgprsBut(_), _) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clobbers(mask: &str, name: &str) -> bool {
        Clobbers::parse(mask).unwrap().clobbers(RegRange::physical(name).reg)
    }

    #[test]
    fn the_convention_is_recognised_in_a_cut_list() {
        for mask in ["csr_amdgpu", "<regmask $sgpr_null $sgpr30 $sgpr31 $sgpr32 and 923 more...>"] {
            assert!(clobbers(mask, "vgpr0") && clobbers(mask, "vgpr48") && clobbers(mask, "sgpr4"));
            assert!(!clobbers(mask, "vgpr40") && !clobbers(mask, "sgpr36") && !clobbers(mask, "exec_lo"));
        }
    }

    #[test]
    fn a_cut_list_says_nothing_past_its_end() {
        let mask = "<regmask $sgpr4 $sgpr6 and 5000 more...>";
        assert!(clobbers(mask, "sgpr5") && !clobbers(mask, "sgpr7") && !clobbers(mask, "vgpr0"));
    }
}
