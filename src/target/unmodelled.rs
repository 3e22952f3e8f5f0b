//! What holds for a target of which little or nothing is modelled. It still parses, diffs and steps.

use super::cpu::is_among;
use super::opcode::OpcodeTable;
use super::{Architecture, Assembly, CallingConvention, Decoding, Op, Opcode, Opcodes, Recognition, Registers};

/// Gives every default answer.
pub(super) struct Unmodelled;

impl Registers for Unmodelled {}
impl CallingConvention for Unmodelled {}
impl super::meaning::Semantics for Unmodelled {}
impl Assembly for Unmodelled {}
impl Decoding for Unmodelled {}
impl Recognition for Unmodelled {}

/// Only a `.mir` file that leaves out `successors:` needs these. They are those of PowerPC, MIPS, SystemZ, SPARC,
/// LoongArch, Hexagon, WebAssembly, NVPTX and AVR.
const BARRIERS: &str = "B BR PseudoBR BLR BLR8 BCTR BCTR8 BA J JG JR RetRA Return BINDrr BINDri J2_jump J2_jumpr \
                        PS_jmpret UNREACHABLE GOTO RJMPk JMP* RET* TCRETURN* TAILB* PseudoBRIND* PseudoRET* PseudoTAIL* \
                        PseudoReturn* PseudoIndirectBranch* BR_JT*";

impl Opcodes for Unmodelled {
    fn decode(&self, name: &'static str) -> Opcode {
        Opcode::new(name, if is_among(name, BARRIERS) || name.ends_with("_RET") { Op::Barrier } else { Op::Other })
    }
}

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: u8::MAX,
    name: "other",
    triple_prefixes: &[],
    registers: &Unmodelled,
    opcodes: OpcodeTable::new(&Unmodelled),
    convention: &Unmodelled,
    semantics: &Unmodelled,
    assembly: &Unmodelled,
    decoding: &Unmodelled,
    counters: None,
    vector_type: None,
    occupancy: None,
    recognition: &Unmodelled,
    waves: &[],
    has_outliner: true,
};
