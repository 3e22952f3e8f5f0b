//! AArch64, which is recognised. Its registers and opcodes are not modelled.

use super::Architecture;
use super::unmodelled::{self, Telltales};

const TELLTALES: Telltales =
    Telltales { triple: "aarch64--", words: &["RET_ReallyLR", "$nzcv", "$wzr", "$xzr", ":gpr32", ":gpr64", "$w0"] };

pub(super) static ARCHITECTURE: Architecture =
    unmodelled::architecture(2, "AArch64", &["aarch64", "arm64"], &TELLTALES);
