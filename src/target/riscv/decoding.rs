//! RISC-V's `vtype`, rounding modes, conditions and fences.

use super::RiscV;
use crate::target::cpu::is_among;
use crate::target::decoding::{Decoded, Decoding, Encoded, word_at};
use crate::target::{Opcode, Subtarget};

const ROUNDING: &str = "FADD_* FSUB_* FMUL_* FDIV_* FSQRT_* FMADD_* FMSUB_* FNMADD_* FNMSUB_* FCVT_* FROUND*";

impl Decoding for RiscV {
    fn decode_operands(&self, opcode: &Opcode, sources: &[Encoded], _: Subtarget, decoded: &mut [Decoded]) {
        let name = opcode.name;
        for (position, source) in sources.iter().enumerate() {
            let Some(number) = source.number else { continue };
            let is_last = position + 1 == sources.len();
            decoded[position] = if is_last && is_among(name.trim_start_matches("Pseudo"), "VSETVLI* VSETIVLI") {
                Decoded::meaning("vtypei", vector_type(number))
            } else if is_last && is_among(name, ROUNDING) {
                Decoded::meaning("frm", word_at("rne rtz rdn rup rmm - - dyn", number))
            } else if position == 2 && name.starts_with("Select_") && name.ends_with("_Using_CC_GPR") {
                Decoded::meaning("cc", word_at("eq ne lt ge ltu geu", number))
            } else if name == "FENCE" {
                Decoded::meaning(if is_last { "succ" } else { "pred" }, accesses(number))
            } else {
                continue;
            };
        }
    }
}

/// `e32, m2, ta, ma`
fn vector_type(bits: i64) -> Option<String> {
    let width = word_at("e8 e16 e32 e64", bits >> 3 & 7)?;
    let group = word_at("m1 m2 m4 m8 - mf8 mf4 mf2", bits & 7)?;
    let (tail, mask) = (word_at("tu ta", bits >> 6 & 1)?, word_at("mu ma", bits >> 7)?);
    Some(format!("{width}, {group}, {tail}, {mask}"))
}

/// `rw`
fn accesses(bits: i64) -> Option<String> {
    let letters = "iorw".chars().enumerate().filter(|(position, _)| bits >> (3 - position) & 1 == 1);
    if (1..16).contains(&bits) { Some(letters.map(|(_, letter)| letter).collect()) } else { None }
}
