//! The AArch64 opcodes that end a block, move a register, or spill one.

use super::AArch64;
use crate::target::cpu::is_among;
use crate::target::{Copying, Effects, Op, Opcode, Opcodes};

const RETURNS: &str = "RET* ERET* TCRETURN* AUTH_TCRETURN* CATCHRET CLEANUPRET";
const BARRIERS: &str = "B BR BRA BRAA BRAAZ BRAB BRABZ BR_JumpTable";
const MOVES: &str = "FMOVHr FMOVSr FMOVDr FMOVWSr FMOVSWr FMOVXDr FMOVDXr";

/// What follows `LDR` or `STR`, `LDUR` or `STUR`, and `LD1` or `ST1`, where the register is moved as it is.
const WHOLE_REGISTERS: &str = "Bui Hui Sui Dui Qui Wui Xui Bi Hi Si Di Qi Wi Xi Wpre Xpre Dpre Qpre Wpost Xpost Dpost Qpost \
                               _ZXI _ZZ* _PXI _PPXI Twov1d Twov2d Threev1d Threev2d Fourv1d Fourv2d";

impl Opcodes for AArch64 {
    fn decode(&self, name: &'static str) -> Opcode {
        let follows = |prefixes: &[&str]| {
            prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix)).any(|rest| is_among(rest, WHOLE_REGISTERS))
        };
        let mut opcode = Opcode::new(name, Op::Other);
        match name {
            _ if is_among(name, RETURNS) => opcode.op = Op::Return,
            _ if is_among(name, BARRIERS) => opcode.op = Op::Barrier,
            _ if is_among(name, MOVES) => opcode.op = Op::Move,
            _ if follows(&["LDR", "LDUR", "LD1", "LDP"]) => opcode.op = Op::Scratch { store: false },
            _ if follows(&["STR", "STUR", "ST1", "STP"]) => opcode.op = Op::Scratch { store: true },
            "ORRv8i8" | "ORRv16i8" | "ORR_ZZZ" | "ORR_PPzPP" => opcode.copying = Some(Copying::SourcesAreEqual),
            "ADDWri" | "ADDXri" => opcode.copying = Some(Copying::ImmediatesAreZero),
            "ORRWrs" | "ORRXrs" | "ORRWrr" | "ORRXrr" => {
                opcode.copying = Some(Copying::FirstIsZero);
                opcode.data = 1;
            }
            _ => {}
        }
        opcode.effects.set(Effects::MOVES_PAIR, follows(&["LDP", "STP"]));
        opcode
    }
}
