//! Parts of a register. As in LLVM's AMDGPU masks, each 32-bit lane has two bits, one for each 16-bit half.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const MAX_LANES: u8 = 32;

    pub fn lane(lane: u8) -> Self {
        LaneRange::lanes(lane, 1).mask()
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self & other).any()
    }

    /// The lanes of which at least one half is set.
    pub fn lanes(self) -> impl Iterator<Item = u8> {
        let mut rest = self.low_bits();
        std::iter::from_fn(move || {
            let bit = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(bit as u8 / 2)
        })
    }

    pub fn count(self) -> u32 {
        self.low_bits().count_ones()
    }

    fn low_bits(self) -> u64 {
        (self.0 | self.0 >> 1) & 0x5555_5555_5555_5555
    }

    /// Subregister names for these lanes: `sub2_sub3`, or `sub0, sub2_hi16` where they are no single index.
    pub fn names(self) -> String {
        let mut names = String::new();
        let mut last_whole = None;
        for lane in self.lanes() {
            let halves = self.0 >> (2 * lane) & 3;
            let joined = halves == 3 && lane > 0 && last_whole == Some(lane - 1);
            if !names.is_empty() {
                names += if joined { "_" } else { ", " };
            }
            names += &match (lane, halves) {
                (_, 3) => format!("sub{lane}"),
                (0, 1) => "lo16".into(),
                (0, _) => "hi16".into(),
                (_, 1) => format!("sub{lane}_lo16"),
                _ => format!("sub{lane}_hi16"),
            };
            last_whole = (halves == 3).then_some(lane);
        }
        names
    }
}

/// As the verifier prints it: `L00000000000000F0`.
impl fmt::Display for LaneMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "L{:016X}", self.0)
    }
}

impl BitAnd for LaneMask {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for LaneMask {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for LaneMask {
    type Output = Self;
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitAndAssign for LaneMask {
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl BitOrAssign for LaneMask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A run of 16-bit halves, which is what every AMDGPU subregister index selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneRange {
    pub first_half: u8,
    pub halves: u8,
}

impl LaneRange {
    pub fn lanes(first: u8, count: u8) -> Self {
        Self { first_half: first.saturating_mul(2), halves: count.saturating_mul(2) }
    }

    /// Reads `sub1`, `sub2_sub3`, `hi16` or `sub1_lo16`. Other targets' indices give `None`.
    pub fn from_index(name: &str) -> Option<Self> {
        let (mut mask, mut lane) = (0u64, 0u32);
        let mut parts = name.split('_').peekable();
        while let Some(part) = parts.next() {
            mask |= match part {
                "lo16" => 1 << (2 * lane),
                "hi16" => 2 << (2 * lane),
                _ => {
                    lane = part.strip_prefix("sub")?.parse().ok().filter(|&lane| lane < 32)?;
                    if matches!(parts.peek(), Some(&("lo16" | "hi16"))) { 0 } else { 3 << (2 * lane) }
                }
            };
        }
        let first = mask.trailing_zeros();
        Some(Self { first_half: first as u8, halves: (64 - mask.leading_zeros() - first) as u8 })
    }

    pub fn mask(self) -> LaneMask {
        let bits = 1u64.checked_shl(self.halves.into()).map_or(u64::MAX, |bit| bit - 1);
        LaneMask(bits.checked_shl(self.first_half.into()).unwrap_or(0))
    }

    pub fn first_lane(self) -> u8 {
        self.first_half / 2
    }

    pub fn lane_count(self) -> u8 {
        self.halves.div_ceil(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_give_llvms_masks() {
        let mask = |name| LaneRange::from_index(name).map(|range| range.mask().0);
        assert_eq!(mask("sub2_sub3"), Some(0xF0));
        assert_eq!(mask("hi16"), Some(2));
        assert_eq!(mask("sub1_lo16"), Some(4));
        assert_eq!(mask("sub31"), Some(3 << 62));
        assert_eq!(mask("lo16_hi16_sub1_lo16_sub1_hi16"), Some(0xF));
        assert_eq!([mask("sub_32bit"), mask("sub32"), mask("")], [None; 3]);
    }

    #[test]
    fn masks_have_names() {
        assert_eq!(LaneMask(0xF0).names(), "sub2_sub3");
        assert_eq!(LaneMask(0x23).names(), "sub0, sub2_hi16");
        assert_eq!(LaneMask(0xF0).to_string(), "L00000000000000F0");
        assert_eq!(LaneMask::ALL.count(), 32);
    }
}
