//! A hash that stands in for equality.
//!
//! Bodies and stages with equal fingerprints are taken to be equal without being compared, so a collision would show a
//! changed stage as unchanged. A fast multiplicative hash does collide on patterned input. SipHash at 128 bits does not.

use std::hash::{Hash, Hasher};

use siphasher::sip128::{Hasher128, SipHasher13};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(u64, u64);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Self {
        let mut fingerprinter = Fingerprinter::default();
        fingerprinter.add(value);
        fingerprinter.finish()
    }

    /// Half of it, for a heuristic in which a collision costs no more than a poorer guess.
    pub fn short(self) -> u64 {
        self.0
    }
}

/// Takes the fingerprint of a sequence of values.
#[derive(Default)]
pub struct Fingerprinter(SipHasher13);

impl Fingerprinter {
    pub fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.0);
    }

    /// Adds bytes without their length, so that text may come in pieces.
    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn finish(&self) -> Fingerprint {
        let hash = self.0.finish128();
        Fingerprint(hash.h1, hash.h2)
    }
}
