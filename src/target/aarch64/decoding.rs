//! AArch64's conditions, shifts, extensions and encoded immediates.

use super::AArch64;
use super::meaning::{float_immediate, logical_immediate, stem_and_form};
use crate::target::cpu::is_among;
use crate::target::decoding::{Decoded, Decoding, Encoded, Showing, word_at};
use crate::target::{Opcode, Subtarget};

pub(in crate::target) const CONDITIONS: &str = "eq ne hs lo mi pl vs vc hi ls ge lt gt le al nv";

impl Decoding for AArch64 {
    fn decode_operands(&self, opcode: &Opcode, sources: &[Encoded], _: Subtarget, decoded: &mut [Decoded]) {
        for (position, source) in sources.iter().enumerate() {
            let from_end = sources.len() - 1 - position;
            if let Some(own) = source.number.and_then(|number| decode(opcode.name, from_end, number)) {
                decoded[position] = own;
            }
        }
    }
}

/// `from_end` is 0 for the last operand.
fn decode(name: &str, from_end: usize, number: i64) -> Option<Decoded> {
    let (stem, form) = stem_and_form(name);
    let is_logic = is_among(stem, "ANDW ANDX ANDSW ANDSX ORRW ORRX EORW EORX");
    let is_sum = is_among(stem, "ADDW ADDX ADDSW ADDSX SUBW SUBX SUBSW SUBSX");
    let is_conditional_compare = is_among(stem, "CCMP* CCMN* FCCMP*");
    let is_select = is_among(stem, "CSEL* CSINC* CSINV* CSNEG* FCSEL* F128CSEL");
    Some(match (form, from_end) {
        (_, 1) if name == "Bcc" => Decoded::meaning("cond", word_at(CONDITIONS, number)),
        (_, 0) if is_select || is_conditional_compare => Decoded::meaning("cond", word_at(CONDITIONS, number)),
        (_, 1) if is_conditional_compare => Decoded { meaning: flags(number), ..Decoded::named("nzcv") },
        ("ri", 0) if is_logic => {
            let width_mask = if stem.ends_with('W') { u32::MAX.into() } else { u64::MAX };
            Decoded::meaning("imm", logical_immediate(number).map(|value| format!("{:#x}", value & width_mask)))
        }
        ("ri", 0) if is_sum => shift(number),
        ("rs", 0) if stem.ends_with(['W', 'X']) => shift(number),
        ("i", 0) if is_among(stem, "MOVZ* MOVN* MOVK*") => shift(number),
        ("rx" | "rx64", 0) if is_sum => {
            let extension = word_at("uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx", number >> 3)?;
            let amount = if number & 7 == 0 { String::new() } else { format!(" #{}", number & 7) };
            Decoded::meaning("extend", Some(format!("{extension}{amount}")))
        }
        ("i", 0) if is_among(stem, "FMOVH FMOVS FMOVD") => {
            Decoded::meaning("imm", Some(format!("{:?}", float_immediate(number))))
        }
        ("ui", 0) => Decoded {
            meaning: format!("{} bytes", number.checked_mul(access_bytes(stem)?)?),
            ..Decoded::named("offset")
        },
        (_, 0) if is_among(name, "DMB DSB") => {
            let domains = "- oshld oshst osh - nshld nshst nsh - ishld ishst ish - ld st sy";
            Decoded::meaning("CRm", word_at(domains, number))
        }
        _ => return None,
    })
}

fn shift(encoding: i64) -> Decoded {
    let text = word_at("lsl lsr asr ror", encoding >> 6).map(|kind| format!("{kind} #{}", encoding & 63));
    let decoded = Decoded::meaning("shift", text);
    if encoding == 0 { decoded.shown(Showing::AsPrinted) } else { decoded }
}

fn flags(bits: i64) -> String {
    let set = ["N", "Z", "C", "V"].into_iter().enumerate().filter(|(position, _)| bits >> (3 - position) & 1 == 1);
    let names: Vec<&str> = set.map(|(_, name)| name).collect();
    if names.is_empty() { "no flag set".into() } else { names.join(", ") }
}

/// The offset of `LDRXui` or `LDRSHWui` counts in these.
fn access_bytes(stem: &str) -> Option<i64> {
    match stem.strip_prefix("LDR").or(stem.strip_prefix("STR"))? {
        "B" | "BB" | "SBW" | "SBX" => Some(1),
        "H" | "HH" | "SHW" | "SHX" => Some(2),
        "W" | "S" | "SW" => Some(4),
        "X" | "D" => Some(8),
        "Q" => Some(16),
        _ => None,
    }
}
