//! ARM's calling conventions.

use super::registers::TABLE;
use crate::target::cpu::{Convention, mask};

pub(super) static CONVENTION: Convention = Convention {
    table: &TABLE,
    masks: &[
        mask("csr_noregs", "", &[]),
        mask("csr_aapcs csr_win_splitfp", "r{4-11} lr d{8-15}", &[68]),
        mask("csr_aapcs_thisreturn", "r0 r{4-11} lr d{8-15}", &[69]),
        mask("csr_aapcs_swifterror", "r{4-7} r{9-11} lr d{8-15}", &[66]),
        mask("csr_aapcs_swifttail", "r{4-9} r11 lr d{8-15}", &[66]),
        mask("csr_ios", "r{4-8} r10 r11 lr d{8-15}", &[66]),
        mask("csr_ios_thisreturn", "r0 r{4-8} r10 r11 lr d{8-15}", &[67]),
        mask("csr_ios_swifterror", "r{4-7} r10 r11 lr d{8-15}", &[65]),
        mask("csr_ios_swifttail", "r{4-8} r11 lr d{8-15}", &[64]),
        mask("csr_ios_tlscall", "r{1-8} r10 r11 lr d{0-31}", &[267]),
        mask("csr_fpregs", "d{0-31}", &[251]),
    ],
    idle_words: &[],
    lost_in_calls: "",
    callee_saved: "r{4-11} lr d{8-15}",
    return_address: "lr",
    sometimes_reserved: "r7 r9 r11",
    exception: "r0 r1",
};
