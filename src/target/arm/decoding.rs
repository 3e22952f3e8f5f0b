//! ARM's predicates and shifts.

use super::Arm;
use crate::target::aarch64::CONDITIONS;
use crate::target::cpu::is_among;
use crate::target::decoding::{Decoded, Decoding, Encoded, word_at};
use crate::target::{Opcode, Subtarget};

const ALWAYS: i64 = 14;
const SHIFTING: &str = "MOV MVN ADD SUB RSB AND ORR ORN EOR BIC ADC SBC CMP TST TEQ";

impl Decoding for Arm {
    fn decode_operands(&self, opcode: &Opcode, sources: &[Encoded], _: Subtarget, decoded: &mut [Decoded]) {
        // A predicate is a condition, and the register that it reads: `14, $noreg` or `1, $cpsr`.
        let is_predicate = |pair: &[Encoded]| match pair[0].number {
            Some(ALWAYS) => pair[1].text == "$noreg",
            Some(0..ALWAYS) => pair[1].text.ends_with("$cpsr"),
            _ => false,
        };
        let Some(position) = sources.windows(2).position(is_predicate) else { return };
        decoded[position] = Decoded::meaning("pred", sources[position].number.and_then(|own| word_at(CONDITIONS, own)));

        let operation = match opcode.name.strip_prefix("t2") {
            Some(thumb) => thumb.strip_suffix("rs"),
            None => opcode.name.strip_suffix("rsi").or(opcode.name.strip_suffix("si")),
        };
        if operation.is_some_and(|own| is_among(own, SHIFTING))
            && let Some(before) = position.checked_sub(1)
            && let Some(shift) = sources[before].number
        {
            let text = word_at("- asr lsl lsr ror", shift & 7).map(|kind| format!("{kind} #{}", shift >> 3));
            decoded[before] = Decoded::meaning("shift", text);
        }
    }
}
