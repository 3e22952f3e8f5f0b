//! All that is known about RISC-V.

mod assembly;
mod calls;
mod decoding;
mod meaning;
mod opcodes;
mod registers;

use super::cpu::Signs;
use super::opcode::OpcodeTable;
use super::{Architecture, VectorType};

const ID: u8 = 3;

/// Answers for RISC-V. Each file here implements one of the traits, or has its data.
struct RiscV;

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: ID,
    name: "RISC-V",
    triple_prefixes: &["riscv"],
    registers: &registers::REGISTERS,
    opcodes: OpcodeTable::new(&RiscV),
    convention: &calls::CONVENTION,
    semantics: &meaning::CPU,
    assembly: &RiscV,
    decoding: &RiscV,
    counters: None,
    vector_type: Some(VectorType {
        register: "$vtype",
        moved_file: "vr",
        inserting_passes: &["riscv-insert-vsetvli", "RISCVInsertVSETVLIPass"],
    }),
    occupancy: None,
    recognition: &SIGNS,
    waves: &[],
    has_outliner: true,
};

static SIGNS: Signs = Signs {
    // LoongArch has `PseudoRET`, `PseudoCALL` and `PseudoBR` too.
    opcodes: "ADDI ADDIW SLLI SRLI SRAI LUI AUIPC PseudoVSETVLI* PseudoVSETIVLI PseudoVLE* PseudoVADD_V*",
    registers: "vtype vxrm frm f10_f f10_d f10_h v8m*",
    classes: &["gprnox0", "gprjalr", "gprtc", "gprc", "vrm2", "vrm4", "vrm8", "vrnov0", "vmv0"],
    triple: |_| "riscv64--",
    flags: |source| {
        let has_vectors = ["PseudoV", "$v", ":vr"].iter().any(|word| source.contains(word));
        Some(if has_vectors { "-mattr=+m,+a,+f,+d,+v" } else { "-mattr=+m,+a,+f,+d" })
    },
};
