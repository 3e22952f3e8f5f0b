//! All that is known about ARM.

mod assembly;
mod calls;
mod decoding;
mod opcodes;
mod registers;

use super::Architecture;
use super::cpu::Signs;
use super::opcode::OpcodeTable;
use super::unmodelled::Unmodelled;

const ID: u8 = 4;

/// Answers for ARM. Each file here implements one of the traits, or has its data.
struct Arm;

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: ID,
    name: "ARM",
    triple_prefixes: &["arm", "thumb"],
    registers: &registers::REGISTERS,
    opcodes: OpcodeTable::new(&Arm),
    convention: &calls::CONVENTION,
    semantics: &Unmodelled,
    assembly: &Arm,
    decoding: &Arm,
    counters: None,
    vector_type: None,
    occupancy: None,
    recognition: &SIGNS,
    waves: &[],
    has_outliner: true,
};

static SIGNS: Signs = Signs {
    opcodes: "BX_RET tBX_RET tPOP_RET LDMIA_RET tMOVr tMOVi8 tBcc tBL t2* MVE_* LDRi12 STRi12",
    registers: "cpsr fpscr_nzcv itstate",
    classes: &["rgpr", "tgpr", "gprnopc", "spr", "dpr", "qpr", "mqpr"],
    triple: |source| {
        if source.contains("MVE_") {
            "thumbv8.1m.main-none-eabihf"
        } else if [" t2", " tBX_RET", " tMOV", " tPOP"].iter().any(|word| source.contains(word)) {
            "thumbv7a-none-eabihf"
        } else {
            "armv7a-none-eabihf"
        }
    },
    flags: |source| if source.contains("MVE_") { Some("-mattr=+mve.fp") } else { None },
};
