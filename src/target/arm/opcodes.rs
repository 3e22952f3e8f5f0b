//! The ARM and Thumb opcodes that end a block, move a register, or spill one.

use super::Arm;
use crate::target::cpu::is_among;
use crate::target::{Copying, Effects, Op, Opcode, Opcodes};

const RETURNS: &str = "BX_RET tBX_RET* tBXNS_RET tPOP_RET LDMIA_RET t2LDMIA_RET MOVPCLR SUBS_PC_LR t2SUBS_PC_LR ERET \
                       TCRETURN* TAILJMP* tTAILJMP*";
const BARRIERS: &str =
    "B tB t2B tBfar BX BX_pred tBX tBXNS tBRIND MOVPCRX BR_JT* tBR_JT* t2BR_JT t2TBB* t2TBH* tTBB_JT tTBH_JT";
const MOVES: &str = "MOVr tMOVr t2MOVr VMOVS VMOVD VMOVRS VMOVSR MQPRCopy";
const LOADS: &str = "LDRi12 t2LDRi12 t2LDRi8 tLDRspi tLDRi VLDRH VLDRS VLDRD VLD1q64 VLDMQIA VLD1d64TPseudo VLD1d64QPseudo \
                     MVE_VLDRWU32 MQQPRLoad MQQQQPRLoad VLDR_P0_off";
const STORES: &str = "STRi12 t2STRi12 t2STRi8 tSTRspi tSTRi VSTRH VSTRS VSTRD VSTMQIA MVE_VSTRWU32 MQQPRStore MQQQQPRStore \
                      VSTR_P0_off";
/// These have the address and its alignment first.
const VECTOR_STORES: &str = "VST1q64 VST1d64TPseudo VST1d64QPseudo";

impl Opcodes for Arm {
    fn decode(&self, name: &'static str) -> Opcode {
        let mut opcode = Opcode::new(name, Op::Other);
        match name {
            _ if is_among(name, RETURNS) => opcode.op = Op::Return,
            _ if is_among(name, BARRIERS) => opcode.op = Op::Barrier,
            _ if is_among(name, MOVES) => opcode.op = Op::Move,
            _ if is_among(name, LOADS) => opcode.op = Op::Scratch { store: false },
            _ if is_among(name, STORES) => opcode.op = Op::Scratch { store: true },
            _ if is_among(name, VECTOR_STORES) => {
                opcode.op = Op::Scratch { store: true };
                opcode.data = 2;
            }
            "LDRD" | "t2LDRDi8" | "STRD" | "t2STRDi8" => {
                opcode.op = Op::Scratch { store: name.contains("STR") };
                opcode.effects |= Effects::MOVES_PAIR;
            }
            "VORRd" | "VORRq" | "MVE_VORR" => opcode.copying = Some(Copying::SourcesAreEqual),
            _ => {}
        }
        opcode
    }
}
