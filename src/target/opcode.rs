//! What an opcode does, as far as the analyses care. To teach mirdbg an opcode, add it to `classify`.

use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// A function of two bits, as its truth table: bit `2a + b` is the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitOp(u8);

impl BitOp {
    pub const AND: Self = Self(0b1000);
    pub const OR: Self = Self(0b1110);
    pub const XOR: Self = Self(0b0110);
    /// `!a & b`
    pub const ANDN1: Self = Self(0b0010);
    /// `a & !b`
    pub const ANDN2: Self = Self(0b0100);

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "AND" => Self::AND,
            "OR" => Self::OR,
            "XOR" => Self::XOR,
            "ANDN1" => Self::ANDN1,
            "ANDN2" => Self::ANDN2,
            "ORN1" => Self(0b1011),
            "ORN2" => Self(0b1101),
            "NAND" => Self(0b0111),
            "NOR" => Self(0b0001),
            "XNOR" => Self(0b1001),
            _ => return None,
        })
    }

    pub fn bit(self, a: bool, b: bool) -> bool {
        self.0 >> (2 * u8::from(a) + u8::from(b)) & 1 == 1
    }

    pub fn word(self, a: u32, b: u32) -> u32 {
        let term = |x: bool, y: bool, bits: u32| if self.bit(x, y) { bits } else { 0 };
        term(false, false, !a & !b) | term(false, true, !a & b) | term(true, false, a & !b) | term(true, true, a & b)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A line that the grammar did not understand.
    Unparsed,
    Debug,
    Bundle,
    ImplicitDef,
    /// `KILL`: no code, only a change of liveness.
    LivenessMarker,
    Phi,
    RegSequence,
    InsertSubreg,
    /// A copy or move of its one source, which may be an immediate.
    Move,
    /// Two moves in one `V_DUAL` instruction.
    DualMove,
    /// A copy that is later wrapped in `exec = -1`.
    WholeWaveMove,
    /// A spill or reload pseudo. Scalar and whole-wave ones do not depend on exec.
    Spill {
        store: bool,
        masked: bool,
    },
    /// What a vector spill or reload becomes. It is one only if its memory operand names a stack slot.
    Scratch {
        store: bool,
    },
    WriteLane,
    ReadLane,
    Not,
    Logic(BitOp),
    /// `dst = exec; exec = src OP exec`
    SaveExec(BitOp),
    /// `dst = exec = src OP exec`
    WriteExec(BitOp),
    /// `S_CSELECT`
    Select,
    /// `S_WQM`
    WholeQuad,
    /// A vector compare or carry-out: its scalar result is 0 for inactive threads.
    ThreadTest,
    If,
    Else,
    IfBreak,
    Loop,
    EndCf,
    /// `dst = exec; exec = -1`
    EnterWholeWave,
    /// `dst = exec; exec = wqm(exec)`
    EnterWholeQuad,
    /// `exec = imm`
    InitExec,
    InitExecFromInput,
    /// A kill or demote.
    DropThreads,
    /// A pseudo that lists exec as written and leaves it as it was.
    KeepsExec,
    BranchIfNoThread,
    BranchIfAnyThread,
    /// Control never falls through it.
    Barrier,
    /// Leaves a function whose caller expects its exec back.
    Return,
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Opcode {
    pub name: &'static str,
    pub op: Op,
}

static OPCODES: LazyLock<RwLock<FxHashMap<&'static str, &'static Opcode>>> = LazyLock::new(RwLock::default);

impl Opcode {
    pub const UNPARSED: &'static Self = &Self { name: "", op: Op::Unparsed };

    /// The one record for this name. Records live as long as the process.
    pub fn named(name: &str) -> &'static Self {
        if let Some(known) = OPCODES.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return known;
        }
        let name = &*String::from(name).leak();
        let mut opcodes = OPCODES.write().unwrap_or_else(PoisonError::into_inner);
        opcodes.entry(name).or_insert_with(|| Box::leak(Box::new(Self { name, op: classify(name) })))
    }

    pub fn is_generic(&self) -> bool {
        self.name.starts_with("G_")
    }

    /// Whether each active thread writes memory or an export target.
    pub fn is_vector_store(&self) -> bool {
        let name = self.name;
        let vector = ["GLOBAL_", "FLAT_", "BUFFER_", "TBUFFER_", "SCRATCH_", "IMAGE_", "DS_"];
        vector.iter().any(|unit| name.starts_with(unit))
            && ["_STORE", "_ATOMIC", "DS_WRITE", "DS_ADD_", "DS_CMPST"].iter().any(|word| name.contains(word))
            || matches!(name, "EXP" | "EXP_DONE")
    }

    /// Whether a thread's result depends on the registers of other threads.
    pub fn crosses_threads(&self) -> bool {
        ["_dpp", "DPP_PSEUDO", "V_PERMLANE", "PERMUTE", "DS_SWIZZLE"].iter().any(|word| self.name.contains(word))
    }

    /// Whether the SCC that it writes means "the result is not zero".
    pub fn scc_tests_result(&self) -> bool {
        let stems = ["ABS", "ASHR", "BCNT", "BFE", "LSHL_B", "LSHR", "QUADMASK"];
        matches!(self.op, Op::Logic(_) | Op::Not | Op::WholeQuad)
            || self.name.strip_prefix("S_").is_some_and(|name| stems.iter().any(|stem| name.starts_with(stem)))
    }
}

impl Op {
    /// GlobalISel keeps control flow in intrinsics until legalization.
    pub fn of_intrinsic(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("llvm.amdgcn.")? {
            "if" => Self::If,
            "else" => Self::Else,
            "if.break" => Self::IfBreak,
            "loop" => Self::Loop,
            "end.cf" => Self::EndCf,
            "kill" | "wqm.demote" => Self::DropThreads,
            "init.exec" => Self::InitExec,
            "init.exec.from.input" => Self::InitExecFromInput,
            "init.whole.wave" => Self::EnterWholeWave,
            _ => return None,
        })
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Barrier | Self::Return)
    }
}

fn classify(name: &str) -> Op {
    match name {
        "BUNDLE" => Op::Bundle,
        "IMPLICIT_DEF" | "G_IMPLICIT_DEF" | "INIT_UNDEF" => Op::ImplicitDef,
        "KILL" => Op::LivenessMarker,
        "PHI" | "G_PHI" => Op::Phi,
        "REG_SEQUENCE" => Op::RegSequence,
        "INSERT_SUBREG" => Op::InsertSubreg,
        "COPY" | "PRED_COPY" | "G_CONSTANT" | "S_MOV_B64_IMM_PSEUDO" | "S_MOVK_I32" => Op::Move,
        "EXIT_STRICT_WWM" | "EXIT_STRICT_WQM" | "EXIT_WWM" => Op::Move,
        "V_MOV_B32_e32" | "V_MOV_B32_e64" | "V_MOV_B64_e32" | "V_MOV_B64_e64" | "V_MOV_B64_PSEUDO" => Op::Move,
        "V_ACCVGPR_READ_B32_e64" | "V_ACCVGPR_WRITE_B32_e64" | "V_ACCVGPR_MOV_B32" => Op::Move,
        "WWM_COPY" => Op::WholeWaveMove,
        "V_WRITELANE_B32" | "SI_SPILL_S32_TO_VGPR" => Op::WriteLane,
        "V_READLANE_B32" | "SI_RESTORE_S32_FROM_VGPR" => Op::ReadLane,
        "SI_IF" => Op::If,
        "SI_ELSE" => Op::Else,
        "SI_IF_BREAK" => Op::IfBreak,
        "SI_LOOP" => Op::Loop,
        "SI_END_CF" => Op::EndCf,
        "ENTER_STRICT_WWM" | "ENTER_WWM" | "SI_INIT_WHOLE_WAVE" => Op::EnterWholeWave,
        "SI_WHOLE_WAVE_FUNC_SETUP" | "G_AMDGPU_WHOLE_WAVE_FUNC_SETUP" => Op::EnterWholeWave,
        "ENTER_STRICT_WQM" => Op::EnterWholeQuad,
        "SI_INIT_EXEC" | "SI_INIT_EXEC_LO" => Op::InitExec,
        "SI_INIT_EXEC_FROM_INPUT" => Op::InitExecFromInput,
        "SI_DEMOTE_I1" => Op::DropThreads,
        "ENTER_PSEUDO_WM" | "EXIT_PSEUDO_WM" | "V_ADD_U64_PSEUDO" | "V_SUB_U64_PSEUDO" => Op::KeepsExec,
        "S_CBRANCH_EXECZ" => Op::BranchIfNoThread,
        "S_CBRANCH_EXECNZ" | "SI_WATERFALL_LOOP" => Op::BranchIfAnyThread,
        "SI_RETURN" | "S_SETPC_B64_return" | "S_SETPC_B64_return_gfx" | "SI_TCRETURN" | "SI_TCRETURN_GFX" => Op::Return,
        "DBG_VALUE" | "DBG_VALUE_LIST" | "DBG_INSTR_REF" | "DBG_PHI" | "DBG_LABEL" => Op::Debug,
        _ if is_barrier(name) => Op::Barrier,
        _ => classify_family(name).unwrap_or(Op::Other),
    }
}

fn classify_family(name: &str) -> Option<Op> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if let Some(rest) = name.strip_prefix("SI_SPILL_") {
        let store = rest.ends_with("_SAVE");
        return (store || rest.ends_with("_RESTORE"))
            .then(|| Op::Spill { store, masked: !rest.starts_with(['S', 'W']) });
    }
    if starts(&["BUFFER_STORE_DWORD", "BUFFER_LOAD_DWORD", "SCRATCH_STORE_DWORD", "SCRATCH_LOAD_DWORD"]) {
        let fixed_address = ["_OFFSET", "_SADDR", "_ST"].iter().any(|mode| name.ends_with(mode));
        return (fixed_address && !name.contains("_LDS_")).then(|| Op::Scratch { store: name.contains("_STORE_") });
    }
    if starts(&["V_CMP", "V_ADD_CO_", "V_SUB_CO_", "V_SUBREV_CO_", "V_ADDC_", "V_SUBB", "V_DIV_SCALE_", "V_MAD_U64_"]) {
        return Some(Op::ThreadTest);
    }
    if starts(&["V_DUAL_MOV_B32_e32_X_MOV_B32_e32"]) {
        return Some(Op::DualMove);
    }
    if starts(&["SI_KILL_"]) {
        return Some(Op::DropThreads);
    }
    if starts(&["SI_INDIRECT_"]) {
        return Some(Op::KeepsExec);
    }
    let scalar = name.strip_prefix("S_")?;
    let scalar = scalar.strip_suffix("_term").unwrap_or(scalar);
    match scalar.strip_suffix("_B32").or_else(|| scalar.strip_suffix("_B64"))? {
        "MOV" => Some(Op::Move),
        "NOT" => Some(Op::Not),
        "WQM" => Some(Op::WholeQuad),
        "CSELECT" => Some(Op::Select),
        stem => match stem.split_once('_') {
            None => BitOp::named(stem).map(Op::Logic),
            Some((op, "SAVEEXEC")) => BitOp::named(op).map(Op::SaveExec),
            Some((op, "WREXEC")) => BitOp::named(op).map(Op::WriteExec),
            Some(_) => None,
        },
    }
}

/// Only a `.mir` file that leaves out `successors:` needs this, so it covers the common targets.
fn is_barrier(name: &str) -> bool {
    const NAMES: [&str; 14] = [
        "S_BRANCH",
        "G_BR",
        "G_BRJT",
        "G_BRINDIRECT",
        "B",
        "BR",
        "tB",
        "t2B",
        "BX_RET",
        "tBX_RET",
        "PseudoBR",
        "PseudoRET",
        "BLR8",
        "J2_jump",
    ];
    const PREFIXES: [&str; 12] = [
        "S_ENDPGM",
        "S_SETPC",
        "SI_RETURN",
        "SI_TCRETURN",
        "SI_CS_CHAIN",
        "SI_WHOLE_WAVE_FUNC_RETURN",
        "JMP",
        "RET",
        "TCRETURN",
        "TAILJMP",
        "PseudoBRIND",
        "PseudoTAIL",
    ];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_are_classified() {
        assert_eq!(classify("S_ANDN2_SAVEEXEC_B64"), Op::SaveExec(BitOp::ANDN2));
        assert_eq!(classify("S_XOR_B32_term"), Op::Logic(BitOp::XOR));
        assert_eq!(classify("SI_SPILL_WWM_V32_SAVE"), Op::Spill { store: true, masked: false });
        assert_eq!(classify("SI_SPILL_AV64_RESTORE"), Op::Spill { store: false, masked: true });
        assert_eq!(classify("S_LSHL_B64"), Op::Other);
    }

    #[test]
    fn truth_tables_match_the_instruction_set() {
        let (a, b) = (0b1100u32, 0b1010u32);
        let word = |name| BitOp::named(name).unwrap().word(a, b);
        assert_eq!(["AND", "OR", "XOR", "ANDN1", "ANDN2"].map(word), [a & b, a | b, a ^ b, !a & b, a & !b]);
        assert_eq!(["ORN1", "ORN2", "NAND", "NOR", "XNOR"].map(word), [!a | b, a | !b, !(a & b), !(a | b), !(a ^ b)]);
    }
}
