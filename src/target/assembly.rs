//! What every target says about a line of its assembly.

use std::ops::Range;

/// Which operands an instruction writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OperandRoles {
    /// The positions of those that are written. The rest are read, and so is each register within an address.
    pub results: Range<usize>,
    /// The results are read too.
    pub accumulates: bool,
    /// The base register of its address is written too.
    pub updates_base: bool,
}

impl OperandRoles {
    /// The first `count` operands are written.
    pub fn first(count: usize, accumulates: bool) -> Self {
        Self { results: 0..count, accumulates, updates_base: false }
    }
}

/// The registers that an instruction uses without naming them, each list with spaces between MIR's names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unnamed {
    pub written: &'static str,
    pub read: &'static str,
}

impl Unnamed {
    pub const fn new(written: &'static str, read: &'static str) -> Self {
        Self { written, read }
    }
}

pub trait Assembly: Sync {
    /// What a comment may start with.
    fn comment_starts(&self) -> &'static [&'static str] {
        &[";"]
    }

    /// The brackets that stand around an address, or a part of it.
    fn address_brackets(&self) -> &'static [char] {
        &[]
    }

    /// `None` if that is not known.
    fn roles(&self, _mnemonic: &str, _operands: &[&str]) -> Option<OperandRoles> {
        None
    }

    fn unnamed(&self, _mnemonic: &str, _operands: &[&str]) -> Unnamed {
        Unnamed::default()
    }
}
