//! The opcodes that all targets share: LLVM's own pseudos, and GlobalISel's `G_` opcodes.

use super::{Effects, Op, Opcode};

/// `None` leaves the name to the target, which may have `G_` opcodes of its own.
pub(super) fn decode(name: &'static str) -> Option<Opcode> {
    let (op, operands): (Op, &[&str]) = match name {
        "BUNDLE" => (Op::Bundle, &[]),
        "IMPLICIT_DEF" | "G_IMPLICIT_DEF" | "INIT_UNDEF" => (Op::ImplicitDef, &[]),
        "KILL" => (Op::LivenessMarker, &[]),
        "PHI" | "G_PHI" => (Op::Phi, &[]),
        "REG_SEQUENCE" => (Op::RegSequence, &[]),
        "INSERT_SUBREG" => (Op::InsertSubreg, &["supersrc", "subsrc", "subidx"]),
        "SUBREG_TO_REG" => (Op::SubregToReg, &[]),
        "EXTRACT_SUBREG" => (Op::ExtractSubreg, &["supersrc", "subidx"]),
        "COPY" | "PRED_COPY" => (Op::Move, &["src"]),
        "G_CONSTANT" => (Op::Move, &["imm"]),
        "G_BR" | "G_BRJT" | "G_BRINDIRECT" => (Op::Barrier, &[]),
        "DBG_VALUE" | "DBG_VALUE_LIST" | "DBG_INSTR_REF" | "DBG_PHI" | "DBG_LABEL" => (Op::Debug, &[]),
        _ => return None,
    };
    Some(Opcode { layouts: vec![operands.to_vec()], ..Opcode::new(name, op) })
}

/// What a name says on every target.
pub(super) fn effects(name: &str) -> Effects {
    match name {
        "COPY" => Effects::PLAIN_COPY | Effects::BOOKKEEPING,
        "IMPLICIT_DEF" | "KILL" => Effects::BOOKKEEPING | Effects::EMITS_NO_CODE,
        "FAKE_USE" => Effects::ONLY_KEEPS | Effects::EMITS_NO_CODE,
        "CFI_INSTRUCTION" => Effects::DESCRIBES_FRAME | Effects::EMITS_NO_CODE,
        "BUNDLE"
        | "MEMBARRIER"
        | "PSEUDO_PROBE"
        | "ARITH_FENCE"
        | "LOCAL_ESCAPE"
        | "EH_LABEL"
        | "GC_LABEL"
        | "ANNOTATION_LABEL"
        | "JUMP_TABLE_DEBUG_INFO" => Effects::EMITS_NO_CODE,
        _ if name.starts_with("DBG_") || name.starts_with("SEH_") => Effects::EMITS_NO_CODE,
        "INLINEASM" | "INLINEASM_BR" => Effects::INLINE_ASSEMBLY,
        "G_INTRINSIC"
        | "G_INTRINSIC_W_SIDE_EFFECTS"
        | "G_INTRINSIC_CONVERGENT"
        | "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS" => Effects::GENERIC | Effects::CALLS_INTRINSIC,
        _ if name.starts_with("ADJCALLSTACKDOWN") => Effects::OPENS_CALL_FRAME,
        _ if name.starts_with("ADJCALLSTACKUP") => Effects::CLOSES_CALL_FRAME,
        _ if name.starts_with("G_") => Effects::GENERIC,
        _ => Effects::empty(),
    }
}

/// What LLVM's tests call a register that this opcode writes, as in `[[DEF:%[0-9]+]] = IMPLICIT_DEF`.
pub fn capture_name(opcode: &str) -> &str {
    match opcode.strip_prefix("G_").unwrap_or(opcode) {
        "IMPLICIT_DEF" => "DEF",
        "CONSTANT" | "FCONSTANT" => "C",
        "MERGE_VALUES" => "MV",
        "UNMERGE_VALUES" => "UV",
        "GLOBAL_VALUE" => "GV",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        "INSERT_VECTOR_ELT" => "IVEC",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "SHUFFLE_VECTOR" => "SHUF",
        name => name,
    }
}
