//! X86's calling conventions.

use super::registers::TABLE;
use crate::target::cpu::{Convention, mask};

pub(super) static CONVENTION: Convention = Convention {
    table: &TABLE,
    masks: &[
        mask("csr_noregs", "", &[]),
        mask("csr_32", "ebx ebp esi edi", &[]),
        mask("csr_64", "rbx rbp r{12-15}", &[36]),
        mask("csr_64_noneregs", "rbp", &[]),
        mask("csr_64_swifterror", "rbx rbp r{13-15}", &[]),
        mask("csr_64_swifttail", "rbx rbp r12 r15", &[]),
        mask("csr_64_tls_darwin", "rbx rbp rcx rdx rsi r{8-15}", &[78]),
        mask("csr_64_mostregs", "rbx rbp rcx rdx rsi rdi r{8-15} xmm{0-15}", &[100]),
        mask("csr_64_rt_mostregs", "rax rbx rbp rcx rdx rsi rdi r{8-10} r{12-15}", &[84]),
        mask("csr_64_rt_allregs", "rax rbx rbp rcx rdx rsi rdi r{8-10} r{12-15} xmm{0-15}", &[100]),
        mask("csr_64_rt_allregs_avx", "rax rbx rbp rcx rdx rsi rdi r{8-10} r{12-15} ymm{0-15}", &[116]),
        mask("csr_sysv64_regcall", "rbx rbp r{12-15} xmm{8-15}", &[44]),
        mask("csr_win64", "rbx rbp rsi rdi r{12-15} xmm{6-15}", &[58]),
        mask("csr_win64_nosse", "rbx rbp rsi rdi r{12-15}", &[48]),
        mask("csr_win64_regcall", "rbx rbp r{10-15} xmm{8-15}", &[56]),
        mask("csr_win64_regcall_nosse", "rbx rbp r{10-15}", &[48]),
        mask("csr_win64_swifterror", "rbx rbp rsi rdi r{13-15} xmm{6-15}", &[52]),
        mask("csr_win64_swifttail", "rbx rbp rsi rdi r12 r15 xmm{6-15}", &[46]),
    ],
    idle_words: &[],
    lost_in_calls: "",
    callee_saved: "rbx rbp r{12-15}",
    return_address: "",
    sometimes_reserved: "rbp",
    exception: "rax rcx rdx",
};
