//! RISC-V, which is recognised. Its registers and opcodes are not modelled.

use super::Architecture;
use super::unmodelled::{self, Telltales};

const TELLTALES: Telltales =
    Telltales { triple: "riscv64--", words: &["PseudoRET", "PseudoCALL", ":gprnox0", "PseudoBR"] };

pub(super) static ARCHITECTURE: Architecture = unmodelled::architecture(3, "RISC-V", &["riscv"], &TELLTALES);
