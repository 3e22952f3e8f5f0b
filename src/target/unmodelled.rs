//! What holds for a target of which little or nothing is modelled. It still parses, diffs and steps.

use super::opcode::OpcodeTable;
use super::{Architecture, Assembly, CallingConvention, Op, Opcode, Opcodes, Recognition, Registers, Subtarget};

/// Gives every default answer.
pub(super) struct Unmodelled;

impl Registers for Unmodelled {}
impl CallingConvention for Unmodelled {}
impl super::meaning::Semantics for Unmodelled {}
impl Assembly for Unmodelled {}
impl Recognition for Unmodelled {}

/// Only a `.mir` file that leaves out `successors:` needs these, so they cover the common targets.
const BARRIERS: [&str; 3] = ["B", "BR", "PseudoBR"];
const BARRIER_PREFIXES: [&str; 7] = ["JMP", "RET", "TCRETURN", "TAILJMP", "PseudoBRIND", "PseudoRET", "PseudoTAIL"];

/// Those of ARM, PowerPC, MIPS, SystemZ, SPARC, Hexagon, WebAssembly, NVPTX and AVR. On AArch64, `BLR` is a call.
const OTHER_BARRIERS: &str = "tB t2B tBfar BX tBX tBRIND MOVPCLR MOVPCRX BLR BLR8 BCTR BCTR8 BA J JG JR RetRA Return \
                              BINDrr BINDri J2_jump J2_jumpr PS_jmpret UNREACHABLE GOTO RJMPk";
const OTHER_BARRIER_PREFIXES: [&str; 8] =
    ["BR_JT", "tBR_JT", "t2BR_JT", "t2TBB_JT", "t2TBH_JT", "TAILB", "PseudoReturn", "PseudoIndirectBranch"];

impl Opcodes for Unmodelled {
    fn decode(&self, name: &'static str) -> Opcode {
        let is_barrier = BARRIERS.contains(&name) || BARRIER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Opcode::new(name, if is_barrier { Op::Barrier } else { Op::Other })
    }
}

/// The opcodes of the targets that have no folder here.
struct Others;

impl Opcodes for Others {
    fn decode(&self, name: &'static str) -> Opcode {
        let is_barrier = OTHER_BARRIERS.split_whitespace().any(|own| own == name)
            || OTHER_BARRIER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || name.ends_with("_RET");
        if is_barrier { Opcode::new(name, Op::Barrier) } else { Unmodelled.decode(name) }
    }
}

/// Recognises a `.mir` file by words that only one target's MIR has.
pub(super) struct Telltales {
    pub triple: &'static str,
    pub words: &'static [&'static str],
}

impl Recognition for Telltales {
    fn triple_for(&self, source: &str, is_mir: bool, _: bool, _: Subtarget) -> Option<&'static str> {
        if is_mir && self.words.iter().any(|word| source.contains(word)) { Some(self.triple) } else { None }
    }
}

/// A target that is known by name only.
pub(super) const fn architecture(
    id: u8,
    name: &'static str,
    triple_prefixes: &'static [&'static str],
    recognition: &'static dyn Recognition,
) -> Architecture {
    with_opcodes(id, name, triple_prefixes, recognition, &Unmodelled)
}

const fn with_opcodes(
    id: u8,
    name: &'static str,
    triple_prefixes: &'static [&'static str],
    recognition: &'static dyn Recognition,
    opcodes: &'static dyn Opcodes,
) -> Architecture {
    Architecture {
        id,
        name,
        triple_prefixes,
        registers: &Unmodelled,
        opcodes: OpcodeTable::new(opcodes),
        convention: &Unmodelled,
        semantics: &Unmodelled,
        assembly: &Unmodelled,
        recognition,
        waves: &[],
        has_outliner: true,
    }
}

pub(super) static ARCHITECTURE: Architecture = with_opcodes(u8::MAX, "other", &[], &Unmodelled, &Others);
