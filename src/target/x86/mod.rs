//! All that is known about X86.

mod assembly;
mod calls;
mod decoding;
mod meaning;
mod opcodes;
mod registers;

use super::Architecture;
use super::cpu::Signs;
use super::opcode::OpcodeTable;

const ID: u8 = 1;

/// Answers for X86. Each file here implements one of the traits, or has its data.
struct X86;

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: ID,
    name: "X86",
    triple_prefixes: &["x86", "i386", "i486", "i586", "i686"],
    registers: &registers::REGISTERS,
    opcodes: OpcodeTable::new(&X86),
    convention: &calls::CONVENTION,
    semantics: &meaning::CPU,
    assembly: &X86,
    decoding: &X86,
    counters: None,
    vector_type: None,
    occupancy: None,
    recognition: &SIGNS,
    waves: &[],
    has_outliner: true,
};

static SIGNS: Signs = Signs {
    opcodes: "RET64 RET32 RETQ RETL JCC_1 JMP_1 MOV32r* MOV32m* MOV64r* MOV64m* LEA64* LEA32r",
    registers: "eflags rax rbx rcx rdx rsi rdi rbp rsp rip eax ebx ecx edx esi edi ebp esp al dil mxcsr xmm* ymm* zmm*",
    classes: &["gr8", "gr16", "gr32", "gr64", "gr64_nosp", "vr128", "vr256", "fr32", "fr64"],
    triple: |source| {
        let is_narrow = ["$esp", "RET32", "RETL"].iter().any(|word| source.contains(word)) && !source.contains("$rsp");
        if is_narrow && !source.contains("gr64") && !source.contains("$rax") { "i386--" } else { "x86_64--" }
    },
    flags: |source| {
        let has_any = |words: &[&str]| words.iter().any(|word| source.contains(word));
        if has_any(&["$zmm", "vr512", "$k"]) {
            Some("-mcpu=skylake-avx512")
        } else if has_any(&["$ymm", "vr256"]) {
            Some("-mcpu=haswell")
        } else {
            None
        }
    },
};
