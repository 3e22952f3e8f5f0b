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
const BARRIERS: [&str; 10] = ["B", "BR", "tB", "t2B", "BX_RET", "tBX_RET", "PseudoBR", "PseudoRET", "BLR8", "J2_jump"];
const BARRIER_PREFIXES: [&str; 6] = ["JMP", "RET", "TCRETURN", "TAILJMP", "PseudoBRIND", "PseudoTAIL"];

impl Opcodes for Unmodelled {
    fn decode(&self, name: &'static str) -> Opcode {
        let is_barrier = BARRIERS.contains(&name) || BARRIER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Opcode::new(name, if is_barrier { Op::Barrier } else { Op::Other })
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
    Architecture {
        id,
        name,
        triple_prefixes,
        registers: &Unmodelled,
        opcodes: OpcodeTable::new(&Unmodelled),
        convention: &Unmodelled,
        semantics: &Unmodelled,
        assembly: &Unmodelled,
        recognition,
        waves: &[],
        has_outliner: true,
    }
}

pub(super) static ARCHITECTURE: Architecture = architecture(u8::MAX, "other", &[], &Unmodelled);
