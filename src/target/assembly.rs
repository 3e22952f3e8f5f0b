//! What every target says about a line of its assembly.

/// Which operands an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandRoles {
    /// This many of the first operands are written. The rest are read.
    pub results: usize,
    /// The results are read too.
    pub accumulates: bool,
}

pub trait Assembly: Sync {
    /// `None` if that is not known.
    fn roles(&self, _mnemonic: &str, _operands: &[&str]) -> Option<OperandRoles> {
        None
    }

    /// Whether the instruction writes exec without naming it.
    fn writes_exec(&self, _mnemonic: &str) -> bool {
        false
    }
}
