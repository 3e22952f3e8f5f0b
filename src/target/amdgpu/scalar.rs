//! The scalar ALU and program control: every `S_` opcode that does not access memory.

use super::vector::value_types;
use super::{layout, starts_with_any};
use crate::target::{BitOp, Effects, Layout, Op, Opcode};

pub(super) fn decode(name: &'static str) -> Opcode {
    let op = op(name);
    let bits = value_types(name).next().map(|value_type| value_type.bits);
    Opcode { effects: effects(name, op), bits, layouts: layouts(name, bits.is_some()), ..Opcode::new(name, op) }
}

fn op(name: &str) -> Op {
    match name {
        "S_MOV_B64_IMM_PSEUDO" | "S_MOVK_I32" => Op::Move,
        "S_CBRANCH_EXECZ" => Op::BranchIfNoThread,
        "S_CBRANCH_EXECNZ" => Op::BranchIfAnyThread,
        "S_SETPC_B64_return" | "S_SETPC_B64_return_gfx" => Op::Return,
        "S_BRANCH" => Op::Barrier,
        _ if starts_with_any(name, &["S_ENDPGM", "S_SETPC"]) => Op::Barrier,
        _ => mask_op(name).unwrap_or(Op::Other),
    }
}

/// The operations that can work on a mask: `S_AND_B64`, `S_OR_SAVEEXEC_B32`, `S_MOV_B64_term` and their like.
fn mask_op(name: &str) -> Option<Op> {
    let name = name.strip_prefix("S_")?.trim_end_matches("_term");
    let operation = name.strip_suffix("_B32").or(name.strip_suffix("_B64"))?;
    match operation {
        "MOV" => Some(Op::Move),
        "NOT" => Some(Op::Not),
        "WQM" => Some(Op::WholeQuad),
        "CSELECT" | "CMOV" => Some(Op::Select),
        _ => match operation.split_once('_') {
            None => BitOp::named(operation).map(Op::Logic),
            Some((logic, "SAVEEXEC")) => BitOp::named(logic).map(Op::SaveExec),
            Some((logic, "WREXEC")) => BitOp::named(logic).map(Op::WriteExec),
            Some(_) => None,
        },
    }
}

fn effects(name: &str, op: Op) -> Effects {
    let flag_tests_result = matches!(op, Op::Logic(_) | Op::Not | Op::WholeQuad)
        || starts_with_any(name, &["S_ABS", "S_ASHR", "S_BCNT", "S_BFE", "S_LSHL_B", "S_LSHR", "S_QUADMASK"]);
    match name {
        "S_MOVK_I32" => Effects::SHORT_IMMEDIATE,
        "S_SETPC_B64" => Effects::JUMPS_TO_REGISTER,
        // A long branch: $sgpr0 = S_ADD_U32 $sgpr0, target-flags(<unknown>) %bb.3
        "S_ADD_U32" => Effects::FLAG_IS_CARRY | Effects::TAKES_BLOCK_ADDRESS,
        _ if name.starts_with("S_ADD") => Effects::TAKES_BLOCK_ADDRESS,
        _ if name.starts_with("S_CMP") => Effects::COMPARES,
        _ if flag_tests_result => Effects::FLAG_TESTS_RESULT,
        _ => Effects::empty(),
    }
}

fn layouts(name: &str, has_type: bool) -> Vec<Layout> {
    let operation = name.split('_').nth(1).unwrap_or_default();
    let alternatives: &[&str] = match operation {
        "CBRANCH" if name.ends_with("_JOIN") => &["src0"],
        "MOVK" | "CMOVK" | "GETREG" | "CALL" | "BRANCH" | "CBRANCH" => &["simm16"],
        "ADDK" | "MULK" => &["src0 simm16"],
        "SETREG" if name.contains("IMM32") => &["imm simm16"],
        "CMPK" | "SETREG" => &["sdst simm16"],
        "BITSET0" | "BITSET1" => &["src0 sdst_in"],
        "MOVRELD" => &["sdst src0"],
        "FMAC" => &["src0 src1 src2"],
        "FMAAK" => &["src0 src1 imm"],
        "FMAMK" => &["src0 imm src1"],
        "INDIRECT" => &["vsrc val subreg"],
        "INVERSE" => &["mask"],
        "UADDO" | "USUBO" => &["src0 src1"],
        "ADD" | "SUB" if name.ends_with("_CO_PSEUDO") => &["src0 src1 scc_in"],
        // S_WAITCNT 3952, or S_WAITCNT_VSCNT undef $sgpr_null, 0
        "WAITCNT" => &["simm16", "sdst simm16"],
        "NOP" | "WAIT" | "DELAY" | "ENDPGM" | "SLEEP" | "CLAUSE" | "TRAP" | "SETPRIO" if !name.contains("_VAR") => {
            &["", "simm16"]
        }
        "ROUND" | "DENORM" => &["simm16"],
        _ if has_type => &["", "src0", "src0 src1"],
        _ => &[],
    };
    alternatives.iter().map(|names| layout(names)).collect()
}
