//! The RISC-V opcodes that end a block, move a register, or spill one.

use super::RiscV;
use crate::target::cpu::is_among;
use crate::target::{Copying, Op, Opcode, Opcodes};

const RETURNS: &str = "PseudoRET PseudoTAIL* MRET SRET DRET MNRET CM_POPRET* QC_CM_POPRET*";
const BARRIERS: &str = "PseudoBR PseudoBRIND* PseudoJump C_J C_JR";
const MOVES: &str = "VMV1R_V VMV2R_V VMV4R_V VMV8R_V PseudoVMV1R_V PseudoVMV2R_V PseudoVMV4R_V PseudoVMV8R_V PseudoMV_FPR* \
                     FMV_W_X FMV_D_X FMV_X_D";
const LOADS: &str =
    "LW LD FLH FLW FLD FLQ LH_INX LW_INX PseudoRV32ZdinxLD VL1RE8_V VL2RE8_V VL4RE8_V VL8RE8_V PseudoVRELOAD*";
const STORES: &str = "SW SD FSH FSW FSD FSQ SH_INX SW_INX PseudoRV32ZdinxSD VS1R_V VS2R_V VS4R_V VS8R_V PseudoVSPILL*";

impl Opcodes for RiscV {
    fn decode(&self, name: &'static str) -> Opcode {
        let mut opcode = Opcode::new(name, Op::Other);
        match name {
            _ if is_among(name, RETURNS) => opcode.op = Op::Return,
            _ if is_among(name, BARRIERS) => opcode.op = Op::Barrier,
            _ if is_among(name, MOVES) => opcode.op = Op::Move,
            _ if is_among(name, LOADS) => opcode.op = Op::Scratch { store: false },
            _ if is_among(name, STORES) => opcode.op = Op::Scratch { store: true },
            "ADDI" => opcode.copying = Some(Copying::ImmediatesAreZero),
            _ if name.starts_with("FSGNJ_") => opcode.copying = Some(Copying::SourcesAreEqual),
            _ => {}
        }
        opcode
    }
}
