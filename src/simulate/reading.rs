//! A register's content at one moment, for the user to read.

use super::floats::decoded;
use super::word::{Grounds, Value, Word, ones, threads_in};

/// A number of at most 64 bits in one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    Known(u64),
    /// The bits that `undefined` has are 0 in `bits`.
    Undefined {
        bits: u64,
        undefined: u64,
    },
    /// It rests on an instruction that is not modelled.
    Unmodelled,
}

#[derive(Clone, Debug)]
pub struct Reading {
    /// One for a register of at most 64 bits. A wider one has its words, and a generic vector its elements.
    pub(super) pieces: Vec<Value>,
    /// The width of each piece.
    pub bits: u8,
    /// The threads that it holds for. A scalar has them all.
    pub threads: u64,
    /// There are no threads to tell apart.
    pub is_of_cpu: bool,
}

impl Sample {
    fn of(word: Word, bits: u8) -> Self {
        if word.undefined != ones(bits) && word.grounds.any_of(Grounds::OPAQUE) {
            Self::Unmodelled
        } else if word.undefined != 0 {
            Self::Undefined { bits: word.bits & !word.undefined, undefined: word.undefined }
        } else {
            Self::Known(word.bits)
        }
    }

    /// `None` for a width that no float has.
    pub fn as_float(bits: u64, width: u8) -> Option<f64> {
        if matches!(width, 16 | 32 | 64) { Some(decoded(bits, width)) } else { None }
    }
}

impl Reading {
    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }

    pub fn has(&self, thread: usize) -> bool {
        self.threads >> thread & 1 == 1
    }

    pub fn each_thread(&self) -> impl Iterator<Item = usize> + use<> {
        threads_in(self.threads)
    }

    pub fn sample(&self, piece: usize, thread: usize) -> Sample {
        Sample::of(self.pieces[piece].of(thread), self.bits)
    }

    /// The threads in which a bit that both define has another value. What is not modelled is never said to differ.
    pub fn threads_differing_from(&self, other: &Self) -> u64 {
        if (self.bits, self.pieces.len()) != (other.bits, other.pieces.len()) {
            return 0;
        }
        let mut differing = 0;
        for (own, others) in self.pieces.iter().zip(&other.pieces) {
            for thread in threads_in(self.threads & other.threads) {
                let a = own.of(thread);
                let b = others.of(thread);
                let is_modelled = !(a.grounds | b.grounds).any_of(Grounds::OPAQUE);
                if is_modelled && (a.bits ^ b.bits) & !(a.undefined | b.undefined) != 0 {
                    differing |= 1 << thread;
                }
            }
        }
        differing
    }
}
