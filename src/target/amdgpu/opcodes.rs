//! Decodes AMDGPU's opcodes. The pseudos are listed here, and real instructions go by their encoding family.

use super::{Amdgpu, contains_any, layout, memory, scalar, starts_with_any, vector, waits};
use crate::target::{Effects, Op, Opcode, Opcodes, Passing};

impl Opcodes for Amdgpu {
    fn decode(&self, name: &'static str) -> Opcode {
        let mut opcode = if let Some(opcode) = pseudo(name).or_else(|| memory::decode(name)) {
            opcode
        } else if name.starts_with("S_") {
            scalar::decode(name)
        } else if name.starts_with("V_") {
            vector::decode(name)
        } else {
            Opcode::new(name, Op::Other)
        };
        opcode.stem = ["_term", "_e32", "_e64"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
        opcode.effects.set(Effects::SCALAR, starts_with_any(name, &["S_", "SI_"]));
        opcode.effects.set(Effects::SPILL_PSEUDO, name.starts_with("SI_SPILL_"));
        if contains_any(name, &["_dpp", "DPP_PSEUDO", "V_PERMLANE", "PERMUTE", "DS_SWIZZLE"]) {
            opcode.effects |= Effects::CROSSES_THREADS;
        }
        opcode.effects |= further_effects(name);
        opcode.effects.set(Effects::COUNTS, waits::counts(&opcode));
        opcode.passing = passing(name);
        opcode
    }

    /// GlobalISel keeps control flow in intrinsics until legalization.
    fn op_of_intrinsic(&self, name: &str) -> Option<Op> {
        Some(match name.strip_prefix("llvm.amdgcn.")? {
            "if" => Op::If,
            "else" => Op::Else,
            "if.break" => Op::IfBreak,
            "loop" => Op::Loop,
            "end.cf" => Op::EndCf,
            "kill" | "wqm.demote" => Op::DropThreads,
            "init.exec" => Op::InitExec,
            "init.exec.from.input" => Op::InitExecFromInput,
            "init.whole.wave" => Op::EnterWholeWave,
            _ => return None,
        })
    }
}

fn further_effects(name: &str) -> Effects {
    let loads_into_local = name.contains("_LOAD_") && name.contains("_LDS") && !name.starts_with("TENSOR");
    match name {
        // $exec = S_BFM_B64 %count, 0 is what `init.exec.from.input` becomes.
        "S_BFM_B32" | "S_BFM_B64" => Effects::SETS_MASK_FOR_GOOD,
        "SI_TCRETURN_CHAIN" => Effects::TAKES_ANY_MASK,
        _ if name.starts_with("SI_CS_CHAIN") => Effects::TAKES_ANY_MASK | Effects::SETS_MASK_FOR_GOOD,
        // It leaves SCC as it was in a wave that is in no workgroup.
        _ if name.starts_with("S_BARRIER_SIGNAL_ISFIRST") => Effects::ONLY_KEEPS,
        "WAVE_BARRIER" | "IGLP_OPT" | "SI_RETURN_TO_EPILOG" | "SI_MASKED_UNREACHABLE" => Effects::EMITS_NO_CODE,
        _ if name.starts_with("SCHED_") => Effects::EMITS_NO_CODE,
        _ if name.contains("_INDIRECT_") => Effects::INDEXES_TUPLE,
        _ if starts_with_any(name, &["V_MOV_B32_indirect", "V_MOVREL", "S_MOVREL"]) => Effects::INDEXES_TUPLE,
        _ if loads_into_local || starts_with_any(name, &["DS_APPEND", "DS_CONSUME", "DS_ORDERED", "DS_BVH_STACK"]) => {
            Effects::STORES_TOO
        }
        _ => Effects::empty(),
    }
}

fn passing(name: &str) -> Option<Passing> {
    const FIRST_SOURCE: [&str; 7] =
        ["WQM", "WWM", "SOFT_WQM", "STRICT_W", "V_SET_INACTIVE", "V_READFIRSTLANE", "V_MOV_B16_t16"];
    const UPPER_HALF: [&str; 12] = [
        "V_MAD_U64_U32",
        "V_MAD_I64_I32",
        "V_MAD_NC_",
        "V_LSHL_ADD_U64",
        "V_LSHLREV_B64",
        "V_LSHL_B64",
        "S_LSHL_B64",
        "V_ADD_U64",
        "V_SUB_U64",
        "S_ADD_U64",
        "S_SUB_U64",
        "S_MUL_U64",
    ];
    Some(match name {
        "V_PK_MOV_B32" => Passing::Halves,
        "V_SWAP_B32" | "V_SWAP_B16" => Passing::Swap,
        _ if starts_with_any(name, &FIRST_SOURCE) => Passing::FirstSource,
        _ if starts_with_any(name, &UPPER_HALF) => Passing::UpperHalf,
        _ if name.starts_with("V_DUAL_MOV_B32") => Passing::FirstOfTwo,
        _ if name.starts_with("V_DUAL_") && name.contains("_X_MOV_B32") => Passing::SecondOfTwo,
        _ => return None,
    })
}

fn pseudo(name: &'static str) -> Option<Opcode> {
    let with = |op: Op, operands: &'static str, effects: Effects| {
        Some(Opcode { layouts: vec![layout(operands)], effects, ..Opcode::new(name, op) })
    };
    let plain = |op: Op, operands: &'static str| with(op, operands, Effects::empty());
    match name {
        "SI_IF" => plain(Op::If, "vcc target"),
        "SI_ELSE" => plain(Op::Else, "src target"),
        "SI_IF_BREAK" => plain(Op::IfBreak, "vcc src"),
        "SI_LOOP" => plain(Op::Loop, "saved target"),
        "SI_END_CF" => plain(Op::EndCf, "saved"),
        "SI_WATERFALL_LOOP" => plain(Op::BranchIfAnyThread, "target"),

        "ENTER_STRICT_WWM" | "ENTER_WWM" => plain(Op::EnterWholeWave, "src0"),
        "ENTER_STRICT_WQM" => plain(Op::EnterWholeQuad, "src0"),
        "EXIT_STRICT_WWM" | "EXIT_STRICT_WQM" | "EXIT_WWM" => plain(Op::Move, "src0"),
        "ENTER_PSEUDO_WM" | "EXIT_PSEUDO_WM" => plain(Op::KeepsExec, ""),
        "WWM_COPY" => plain(Op::WholeWaveMove, "src"),
        "SI_INIT_WHOLE_WAVE" | "SI_WHOLE_WAVE_FUNC_SETUP" | "G_AMDGPU_WHOLE_WAVE_FUNC_SETUP" => {
            with(Op::EnterWholeWave, "", Effects::SETS_MASK_FOR_GOOD)
        }
        "SI_INIT_EXEC" | "SI_INIT_EXEC_LO" => plain(Op::InitExec, "src"),
        "SI_INIT_EXEC_FROM_INPUT" => plain(Op::InitExecFromInput, "input shift"),
        "SI_DEMOTE_I1" => plain(Op::DropThreads, "src killvalue"),
        _ if name.starts_with("SI_KILL_F32") => plain(Op::DropThreads, "src0 src1 cond"),
        _ if name.starts_with("SI_KILL_") => plain(Op::DropThreads, "src killvalue"),

        "SI_SPILL_S32_TO_VGPR" => plain(Op::WriteLane, "src0 src1 vdst_in"),
        "SI_RESTORE_S32_FROM_VGPR" => plain(Op::ReadLane, "src0 src1"),
        _ if name.starts_with("SI_SPILL_") => spill(name),
        _ if name.starts_with("SI_INDIRECT_SRC") => plain(Op::KeepsExec, "src idx offset"),
        _ if name.starts_with("SI_INDIRECT_") => plain(Op::KeepsExec, "src idx offset val"),

        "SI_RETURN" => plain(Op::Return, ""),
        "SI_TCRETURN" | "SI_TCRETURN_GFX" => plain(Op::Return, "src0 callee fpdiff"),
        "SI_RETURN_TO_EPILOG" => with(Op::Barrier, "", Effects::RETURNS_TO_EPILOG),
        _ if starts_with_any(name, &["SI_RETURN", "SI_TCRETURN", "SI_CS_CHAIN", "SI_WHOLE_WAVE_FUNC_RETURN"]) => {
            plain(Op::Barrier, "")
        }
        _ => None,
    }
}

/// `SI_SPILL_S64_SAVE`, `SI_SPILL_AV128_RESTORE` or `SI_SPILL_WWM_V32_SAVE`.
fn spill(name: &'static str) -> Option<Opcode> {
    let (class, direction) = name.strip_prefix("SI_SPILL_")?.rsplit_once('_')?;
    let store = match direction {
        "SAVE" => true,
        "RESTORE" => false,
        _ => return None,
    };
    let is_scalar = class.starts_with('S');
    let operands = match (is_scalar, store) {
        (true, true) => "data addr",
        (true, false) => "addr",
        (false, true) => "vdata vaddr soffset offset",
        (false, false) => "vaddr soffset offset",
    };
    Some(Opcode {
        bits: class.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok(),
        layouts: vec![layout(operands)],
        ..Opcode::new(name, Op::Spill { store, masked: !is_scalar && !class.starts_with("WWM") })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::{BitOp, Memory, MemoryAccess, MemoryKind};

    #[test]
    fn families_play_their_parts() {
        let op = |name| Amdgpu.decode(name).op;
        assert_eq!(op("S_ANDN2_SAVEEXEC_B64"), Op::SaveExec(BitOp::ANDN2));
        assert_eq!(op("S_XOR_B32_term"), Op::Logic(BitOp::XOR));
        assert_eq!(op("SI_SPILL_WWM_V32_SAVE"), Op::Spill { store: true, masked: false });
        assert_eq!(op("SI_SPILL_AV64_RESTORE"), Op::Spill { store: false, masked: true });
        assert_eq!(op("SCRATCH_STORE_DWORDX2_SADDR"), Op::Scratch { store: true });
        assert_eq!(op("S_LSHL_B64"), Op::Other);
    }

    #[test]
    fn names_give_widths() {
        let names =
            ["S_AND_SAVEEXEC_B32", "V_ADD_F16_t16_e64", "GLOBAL_LOAD_DWORDX3", "DS_READ_U8", "SI_SPILL_V96_SAVE"];
        assert_eq!(names.map(|name| Amdgpu.decode(name).bits), [32, 16, 96, 8, 96].map(Some));
    }

    #[test]
    fn names_give_the_kind_of_memory() {
        let memory = |name| Amdgpu.decode(name).memory.map(|Memory { kind, access }| (kind, access));
        assert_eq!(memory("S_BUFFER_LOAD_DWORD_IMM"), Some((MemoryKind::Scalar, MemoryAccess::Load)));
        assert_eq!(memory("TBUFFER_STORE_FORMAT_X_OFFEN"), Some((MemoryKind::Buffer, MemoryAccess::Store)));
        assert_eq!(memory("DS_MAX_RTN_U32_gfx9"), Some((MemoryKind::Local, MemoryAccess::Atomic)));
        assert_eq!([memory("DS_BPERMUTE_B32"), memory("BUFFER_GL0_INV"), memory("S_CMP_LG_U32")], [None; 3]);
    }

    #[test]
    fn operands_are_named_by_family() {
        let has = |name, operands| Amdgpu.decode(name).layouts.contains(&layout(operands));
        assert!(has("V_ADD_F32_e64", "src0_modifiers src0 src1_modifiers src1 clamp omod"));
        assert!(has("V_ADD_U32_e64", "src0 src1 clamp"));
        assert!(has("V_CVT_F32_I32_e64", "src0 clamp omod"));
        assert!(has("V_MOV_B32_dpp", "old src0 dpp_ctrl row_mask bank_mask bound_ctrl"));
        assert!(has("GLOBAL_LOAD_DWORD_SADDR", "saddr vaddr offset cpol"));
        assert!(has("GLOBAL_STORE_DWORD_SADDR", "vaddr vdata saddr offset cpol"));
        assert!(has("DS_WRITE2_B32_gfx9", "addr data0 data1 offset0 offset1 gds"));
        assert!(Amdgpu.decode("VENDOR_OP").layouts.is_empty());
    }
}
