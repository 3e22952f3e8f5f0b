//! X86, which is recognised. Its registers and opcodes are not modelled.

use super::Architecture;
use super::unmodelled::{self, Telltales};

const TELLTALES: Telltales =
    Telltales { triple: "x86_64--", words: &["$rax", "$eax", "$edi", "$rdi", "$eflags", "$xmm0", ":gr32", ":gr64"] };

pub(super) static ARCHITECTURE: Architecture =
    unmodelled::architecture(1, "X86", &["x86", "i386", "i486", "i586", "i686"], &TELLTALES);
