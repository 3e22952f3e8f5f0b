//! A number, with which of its bits are defined and what it rests on.

use std::ops::{BitAnd, BitOr, BitOrAssign};
use std::sync::Arc;

use crate::target::meaning::Doubt;

/// A set of reasons for which another stage may rightly compute another value. Signatures share bits, which can only
/// excuse too much.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grounds(u64);

const OPAQUE_BITS: u64 = 34;
const INEXACT_BITS: u64 = 22;

impl Grounds {
    pub const NONE: Self = Self(0);
    pub const OPAQUE: Self = Self((1 << OPAQUE_BITS) - 1);
    /// What a variable holds before the function writes it, which changes when variables come to share a slot.
    pub const SHARED_SLOT: Self = Self(1 << 56);
    /// A float that was rounded, or is a zero. It may change where operations are regrouped or fused.
    pub const ROUNDED: Self = Self(1 << 57);
    /// An address in a frame whose layout is not settled.
    pub const FRAME: Self = Self(1 << 58);
    pub const BROKEN_PROMISE: Self = Self(1 << 59);
    pub const FLOAT_MODE: Self = Self(1 << 60);
    pub const ALIAS: Self = Self(1 << 61);
    pub const OUTSIDE_OBJECT: Self = Self(1 << 62);
    pub const UNDEFINED_CONTROL: Self = Self(1 << 63);
    /// The input is one for which the function promises nothing.
    pub const UNFIT_INPUT: Self = Self(u64::MAX << 59);

    pub fn of(doubt: Doubt) -> Self {
        match doubt {
            Doubt::Opaque(signature) => Self(1 << (signature.hash % OPAQUE_BITS)),
            Doubt::Inexact(signature) => Self(1 << (OPAQUE_BITS + signature.hash % INEXACT_BITS)),
            Doubt::BrokenPromise => Self::BROKEN_PROMISE,
            Doubt::FloatMode => Self::FLOAT_MODE,
        }
    }

    pub fn any_of(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Grounds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Grounds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOrAssign for Grounds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// An undefined bit has a value too, as it has on hardware. Both masks are 0 above the number's width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u64,
    pub undefined: u64,
    pub grounds: Grounds,
}

pub fn ones(width: u8) -> u64 {
    u64::MAX.unbounded_shr(64 - u32::from(width))
}

/// `7`, and `0x1f`.
pub fn hex(value: u64) -> String {
    if value < 10 { value.to_string() } else { format!("{value:#x}") }
}

pub fn sign_extended(bits: u64, width: u8) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// Mixes two numbers into one that looks random, the same on every machine.
pub fn mix(a: u64, b: u64) -> u64 {
    let folded = |x: u64, y: u64| {
        let product = u128::from(x) * u128::from(y);
        product as u64 ^ (product >> 64) as u64
    };
    let first = folded(a ^ 0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93);
    folded(first ^ b, 0xA076_1D64_78BD_642F)
}

impl Word {
    pub fn exact(bits: u64) -> Self {
        Self { bits, undefined: 0, grounds: Grounds::NONE }
    }

    pub fn undefined(bits: u64, width: u8) -> Self {
        Self { bits: bits & ones(width), undefined: ones(width), grounds: Grounds::NONE }
    }

    pub fn field(self, shift: u8, width: u8) -> Self {
        let cut = |bits: u64| bits.unbounded_shr(shift.into()) & ones(width);
        Self { bits: cut(self.bits), undefined: cut(self.undefined), ..self }
    }

    /// This word, with `width` bits from `shift` on replaced.
    pub fn with_field(self, shift: u8, width: u8, field: Self) -> Self {
        let kept = !(ones(width) << shift);
        Self {
            bits: self.bits & kept | field.bits << shift,
            undefined: self.undefined & kept | field.undefined << shift,
            grounds: self.grounds | field.grounds,
        }
    }

    pub fn resting_on(self, grounds: Grounds) -> Self {
        Self { grounds: self.grounds | grounds, ..self }
    }

    /// Its bits, if they are those that the hardware would have.
    pub fn known(self) -> Option<u64> {
        if self.undefined == 0 && !self.grounds.any_of(Grounds::OPAQUE) { Some(self.bits) } else { None }
    }
}

/// A word for each thread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Same(Word),
    Each(Arc<[Word]>),
}

impl Value {
    pub fn from_fn(threads: usize, word_of: impl FnMut(usize) -> Word) -> Self {
        Self::Each((0..threads).map(word_of).collect())
    }

    #[inline]
    pub fn of(&self, thread: usize) -> Word {
        match self {
            Self::Same(word) => *word,
            Self::Each(words) => words[thread],
        }
    }

    /// Gives the threads of `mask` their words of `other`. It copies all words only if another value shares them.
    pub fn take_threads(&mut self, mask: u64, other: &Self, threads: usize) {
        if let Self::Same(word) = *self {
            *self = Self::from_fn(threads, |_| word);
        }
        let Self::Each(own) = self else { return };
        match other {
            Self::Each(words) if Arc::ptr_eq(own, words) => {}
            Self::Each(words) => {
                let own = Arc::make_mut(own);
                for thread in threads_in(mask) {
                    own[thread] = words[thread];
                }
            }
            Self::Same(word) => {
                let own = Arc::make_mut(own);
                for thread in threads_in(mask) {
                    own[thread] = *word;
                }
            }
        }
    }

    pub fn map(&self, compute: impl Fn(Word) -> Word) -> Self {
        match self {
            Self::Same(word) => Self::Same(compute(*word)),
            Self::Each(words) => Self::Each(words.iter().map(|&word| compute(word)).collect()),
        }
    }

    pub fn zip(&self, other: &Self, compute: impl Fn(Word, Word) -> Word) -> Self {
        match (self, other) {
            (_, Self::Same(b)) => self.map(|a| compute(a, *b)),
            (Self::Same(a), _) => other.map(|b| compute(*a, b)),
            (Self::Each(a), Self::Each(b)) => {
                Self::Each(a.iter().zip(b.iter()).map(|(&a, &b)| compute(a, b)).collect())
            }
        }
    }

    pub fn zip3(values: [&Self; 3], compute: impl Fn([Word; 3]) -> Word) -> Self {
        for value in values {
            if let Self::Each(words) = value {
                return Self::from_fn(words.len(), |thread| compute(values.map(|value| value.of(thread))));
            }
        }
        Self::Same(compute(values.map(|value| value.of(0))))
    }
}

/// The numbers of the set bits.
pub fn threads_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let thread = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(thread)
    })
}
