//! RISC-V's calling conventions.

use super::registers::TABLE;
use crate::target::cpu::{Convention, mask};

/// The sizes are those of LLVM 14 to 16, of 19, and of 22.
pub(super) static CONVENTION: Convention = Convention {
    table: &TABLE,
    masks: &[
        mask("csr_noregs", "", &[]),
        mask("csr_ilp32e_lp64e", "x1 x8 x9", &[]),
        mask("csr_ilp32_lp64", "x1 x8 x9 x{18-27}", &[46]),
        mask("csr_ilp32f_lp64f", "x1 x8 x9 x{18-27} f{8-9}_f f{18-27}_f", &[39, 42, 70]),
        mask("csr_ilp32d_lp64d", "x1 x8 x9 x{18-27} f{8-9}_d f{18-27}_d", &[51, 54, 82]),
        mask("csr_ilp32_lp64_v", "x1 x8 x9 x{18-27} v{1-7} v{24-31}", &[103, 131]),
        mask("csr_ilp32f_lp64f_v", "x1 x8 x9 x{18-27} f{8-9}_f f{18-27}_f v{1-7} v{24-31}", &[127, 155]),
        mask("csr_ilp32d_lp64d_v", "x1 x8 x9 x{18-27} f{8-9}_d f{18-27}_d v{1-7} v{24-31}", &[139, 167]),
        mask("csr_rt_mostregs", "x1 x5 x{8-27} x{29-31}", &[87]),
    ],
    idle_words: &[],
    lost_in_calls: "vl vtype",
    callee_saved: "x1 x8 x9 x{18-27} f{8-9}_d f{18-27}_d",
    return_address: "x1",
    sometimes_reserved: "x8",
    exception: "x10 x11",
};
