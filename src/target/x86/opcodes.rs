//! The X86 opcodes that end a block, move a register, or spill one.

use super::X86;
use crate::target::cpu::is_among;
use crate::target::{Op, Opcode, Opcodes};

const RETURNS: &str = "RET RET16 RET32 RET64 RETI* RETQ RETL RETW LRET* IRET* TCRETURN* TAILJMP* EH_RETURN* CATCHRET \
                       CLEANUPRET INDIRECT_THUNK_TCRETURN*";
const BARRIERS: &str = "JMP* FARJMP* EH_SjLj_LongJmp*";

/// These copy a register if their operands are `rr`, load one if `rm`, and store one if `mr`.
const MOVES: &str = "MOV8 MOV16 MOV32 MOV64 MOVAPS MOVAPD MOVUPS MOVUPD MOVDQA MOVDQU MOVDQA32 MOVDQA64 MOVDQU8 \
                     MOVDQU16 MOVDQU32 MOVDQU64 KMOVB KMOVW KMOVD KMOVQ MMX_MOVQ64";
/// Between two registers, these merge.
const SCALAR_MOVES: &str = "MOVSS MOVSD MOVSH";

/// A base, a scale, an index, a displacement and a segment.
const ADDRESS_OPERANDS: u8 = 5;

/// `VMOVAPSZ128rm_NOVLX` is `VMOVAPSZ128` with `rm`.
pub(super) fn stem_and_form(name: &str) -> (&str, &str) {
    let (stem, rest) = name.split_at(name.find(char::is_lowercase).unwrap_or(name.len()));
    (stem, rest.split('_').next().unwrap_or_default())
}

/// `MOVAPS` for `VMOVAPSZ128`.
pub(super) fn without_avx_letters(stem: &str) -> &str {
    let Some(stem) = stem.strip_prefix('V') else { return stem };
    ["Z128", "Z256", "Z", "Y"].iter().find_map(|width| stem.strip_suffix(width)).unwrap_or(stem)
}

impl Opcodes for X86 {
    fn decode(&self, name: &'static str) -> Opcode {
        let is_conditional = name.ends_with("cc") || name.ends_with("_CC");
        let (stem, form) = stem_and_form(name);
        let stem = without_avx_letters(stem);
        let is_move = is_among(stem, MOVES);
        let is_access = is_move || is_among(stem, SCALAR_MOVES);
        let op = match form {
            _ if is_among(name, RETURNS) && !is_conditional => Op::Return,
            _ if is_among(name, BARRIERS) => Op::Barrier,
            "rr" | "kk" if is_move => Op::Move,
            "rm" | "km" if is_access => Op::Scratch { store: false },
            "mr" | "mk" if is_access => Op::Scratch { store: true },
            _ => Op::Other,
        };
        Opcode { data: if op.may_store_to_slot() { ADDRESS_OPERANDS } else { 0 }, ..Opcode::new(name, op) }
    }
}
