//! Sets of lanes. A subregister index is such a set, and need not be one run.
//!
//! As in LLVM's AMDGPU masks, each lane has two bits, one for each half, and lane 0 is the low end of the register.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const MAX_LANES: u8 = 32;
    pub const LOW_HALF: Self = Self(0b01);
    pub const HIGH_HALF: Self = Self(0b10);

    pub const fn lane(lane: u8) -> Self {
        Self::run(lane, 1)
    }

    /// `count` whole lanes, from `first` on.
    pub const fn run(first: u8, count: u8) -> Self {
        Self::first_halves(2 * count as u32).moved_up(first)
    }

    pub const fn first_halves(count: u32) -> Self {
        if count >= u64::BITS { Self::ALL } else { Self((1 << count) - 1) }
    }

    pub const fn moved_up(self, lanes: u8) -> Self {
        if lanes >= Self::MAX_LANES { Self::NONE } else { Self(self.0 << (2 * lanes)) }
    }

    pub fn moved_down(self, lanes: u8) -> Self {
        if lanes >= Self::MAX_LANES { Self::NONE } else { Self(self.0 >> (2 * lanes)) }
    }

    /// The halves of one lane, as lane 0.
    pub fn halves_of(self, lane: u8) -> Self {
        self.moved_down(lane) & Self::lane(0)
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

    pub fn contains(self, other: Self) -> bool {
        (other & !self).is_empty()
    }

    /// The lanes of which at least one half is set.
    pub fn lanes(self) -> impl Iterator<Item = u8> + Clone {
        let mut rest = self.one_bit_per_lane();
        std::iter::from_fn(move || {
            if rest == 0 {
                return None;
            }
            let lane = rest.trailing_zeros() as u8 / 2;
            rest &= rest - 1;
            Some(lane)
        })
    }

    pub fn first_lane(self) -> Option<u8> {
        self.lanes().next()
    }

    pub fn last_lane(self) -> Option<u8> {
        Some(self.0.checked_ilog2()? as u8 / 2)
    }

    pub fn nth_lane(self, n: u8) -> Option<u8> {
        if !self.is_one_run() {
            return self.lanes().nth(n.into());
        }
        let lane = self.first_lane()?.checked_add(n)?;
        if self.overlaps(Self::lane(lane)) { Some(lane) } else { None }
    }

    pub fn lane_count(self) -> u8 {
        self.one_bit_per_lane().count_ones() as u8
    }

    pub fn half_count(self) -> u8 {
        self.0.count_ones() as u8
    }

    /// Whether it holds exactly `count` lanes, and both halves of each.
    pub fn is_whole_lanes(self, count: u8) -> bool {
        self.lane_count() == count && self.half_count() == 2 * count
    }

    /// The lanes that `inner` selects within these: `sub1` of `sub2_sub3` is `sub3`.
    ///
    /// What `inner` selects beyond the last of them goes on above it, since a register's width is not always known.
    pub fn compose(self, inner: Self) -> Self {
        if self.is_one_run() {
            return Self(inner.0.unbounded_shl(self.0.trailing_zeros()));
        }
        let above = !Self::first_halves(u64::BITS - self.0.leading_zeros());
        let mut composed = 0;
        for (position, bit) in (self | above).bits().enumerate() {
            composed |= (inner.0 >> position & 1) << bit;
        }
        Self(composed)
    }

    /// The reverse of [`Self::compose`]: the index that selects, within these lanes, those of them that `outer` has.
    pub fn decompose(self, outer: Self) -> Self {
        if self.is_one_run() {
            return Self((self & outer).0.unbounded_shr(self.0.trailing_zeros()));
        }
        let mut inner = 0;
        for (position, bit) in self.bits().enumerate() {
            inner |= (outer.0 >> bit & 1) << position;
        }
        Self(inner)
    }

    fn bits(self) -> impl Iterator<Item = u32> {
        (0..u64::BITS).filter(move |bit| self.0 >> bit & 1 == 1)
    }

    fn is_one_run(self) -> bool {
        let from_the_first = self.0.unbounded_shr(self.0.trailing_zeros());
        from_the_first & from_the_first.wrapping_add(1) == 0
    }

    fn one_bit_per_lane(self) -> u64 {
        (self.0 | self.0 >> 1) & 0x5555_5555_5555_5555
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_compose() {
        assert_eq!(LaneMask::run(2, 2).compose(LaneMask::lane(1)), LaneMask::lane(3));
        assert_eq!(LaneMask::lane(5).compose(LaneMask::HIGH_HALF), LaneMask(2 << 10));
        // Every other lane, as in a spaced tuple.
        let spaced = LaneMask::lane(1) | LaneMask::lane(3) | LaneMask::lane(5);
        assert_eq!(spaced.compose(LaneMask::run(1, 2)), LaneMask::lane(3) | LaneMask::lane(5));
        assert_eq!(spaced.nth_lane(2), Some(5));
        assert_eq!(spaced.nth_lane(3), None);
    }

    #[test]
    fn decomposing_undoes_composing() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let outer = if rng.bool() { LaneMask(rng.u64(..)) } else { LaneMask::run(rng.u8(..16), rng.u8(1..=16)) };
            let inner = LaneMask(rng.u64(..)) & LaneMask::first_halves(outer.half_count().into());
            let composed = outer.compose(inner);
            assert!(outer.contains(composed), "{outer} {inner}");
            assert_eq!(outer.decompose(composed), inner, "{outer}");
        }
    }

    #[test]
    fn masks_print_as_the_verifier_does() {
        assert_eq!(LaneMask::run(2, 2).to_string(), "L00000000000000F0");
        assert_eq!(LaneMask::ALL.lane_count(), 32);
    }
}
