//! All that is known about AArch64.

mod assembly;
mod calls;
mod decoding;
mod meaning;
mod opcodes;
mod registers;

pub(super) use decoding::CONDITIONS;

use super::Architecture;
use super::cpu::Signs;
use super::opcode::OpcodeTable;

const ID: u8 = 2;

/// Answers for AArch64. Each file here implements one of the traits, or has its data.
struct AArch64;

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: ID,
    name: "AArch64",
    triple_prefixes: &["aarch64", "arm64"],
    registers: &registers::REGISTERS,
    opcodes: OpcodeTable::new(&AArch64),
    convention: &calls::CONVENTION,
    semantics: &meaning::CPU,
    assembly: &AArch64,
    decoding: &AArch64,
    counters: None,
    vector_type: None,
    occupancy: None,
    recognition: &SIGNS,
    waves: &[],
    has_outliner: true,
};

static SIGNS: Signs = Signs {
    opcodes: "RET_ReallyLR ADRP ADDXri ADDWri ADDXrr ADDWrr ADDXrs ADDWrs LDRXui LDRWui LDRQui STRXui STRWui STRQui \
              MOVi32imm MOVi64imm ORRv16i8 CBZW CBZX CBNZW CBNZX",
    registers: "nzcv wzr xzr wsp fpcr q0_q1_q2 z0 z1",
    classes: &["gpr32", "gpr64sp", "gpr64common", "gpr32sp", "gpr32all", "gpr64all", "fpr128", "qq", "zpr"],
    triple: |_| "aarch64--",
    flags: |source| if source.contains("zpr") || source.contains("$z") { Some("-mattr=+sve2") } else { None },
};
