//! AArch64's calling conventions.

use super::registers::TABLE;
use crate::target::cpu::{Convention, mask};

/// Some platforms preserve `$x18`, so all are taken to. That makes a mask 5 or 6 larger. The first sizes are those up to
/// LLVM 19, and the others those since.
pub(super) static CONVENTION: Convention = Convention {
    table: &TABLE,
    masks: &[
        mask("csr_aarch64_noregs", "x18", &[]),
        mask("csr_aarch64_noneregs", "x18 fp lr", &[]),
        mask("csr_aarch64_aapcs", "x{18-28} fp lr d{8-15}", &[86, 91, 122, 128]),
        mask("csr_aarch64_aapcs_thisreturn", "x0 x{18-28} fp lr d{8-15}", &[88, 125]),
        mask("csr_aarch64_aapcs_swifterror", "x{18-20} x{22-28} fp lr d{8-15}", &[81, 85, 116, 121]),
        mask("csr_aarch64_aapcs_swifttail", "x18 x19 x21 x{23-28} fp lr d{8-15}", &[76, 110]),
        mask("csr_aarch64_aavpcs", "x{18-28} fp lr q{8-23}", &[200, 205, 276, 282]),
        mask("csr_aarch64_sve_aapcs", "x{18-28} fp lr z{8-23} p{4-15}", &[286, 291, 293, 297, 298, 302, 385, 391]),
        mask("csr_aarch64_rt_mostregs", "x{9-15} x{18-28} fp lr d{8-15}", &[106, 111, 149, 155]),
        mask("csr_aarch64_rt_allregs", "x{9-15} x{18-28} fp lr q{8-31}", &[308, 313, 423, 429]),
        mask("csr_aarch64_smstartstop", "x{0-28} fp lr", &[104, 135]),
        mask("csr_aarch64_tls_elf", "x{1-28} fp q{0-31}", &[449, 606]),
        mask("csr_aarch64_tls", "x{1-15} x{18-28} fp q{0-31}", &[439, 594]),
    ],
    idle_words: &["_darwin", "_win64", "_win", "_scs", "_x18"],
    lost_in_calls: "",
    callee_saved: "x{19-28} fp lr d{8-15}",
    return_address: "lr",
    sometimes_reserved: "fp x18",
    exception: "x0 x1",
};
