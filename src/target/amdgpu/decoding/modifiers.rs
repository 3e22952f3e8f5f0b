//! Source modifiers. They also hold the bits of `op_sel` and its like, whose own operands are always 0 in MIR.

use crate::target::Opcode;
use crate::target::amdgpu::vector::value_types;
use crate::target::decoding::{Decoded, Encoded, Showing};

const NEGATE: i64 = 1;
/// In a packed instruction, it negates the upper half instead.
const ABSOLUTE: i64 = 2;
const SELECT: i64 = 4;
/// Outside of packed instructions, the first source's is the result's.
const SELECT_HIGH: i64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Plain,
    /// SDWA on integers, whose one modifier has moved from bit 0 to bit 4 with LLVM's versions.
    Extending,
    /// Each source is a float or a half, as `op_sel_hi` says.
    Mixed,
    Packed,
}

pub(super) fn decode(opcode: &Opcode, sources: &[Encoded], decoded: &mut [Decoded]) {
    let mut modifiers = Vec::new();
    for (position, own) in decoded.iter().enumerate() {
        if own.name.is_some_and(|name| name.ends_with("_modifiers")) {
            let Some(bits) = sources[position].number else { return };
            modifiers.push((position, bits));
        }
    }
    if modifiers.is_empty() {
        return;
    }
    let has = |name: &str| decoded.iter().any(|own| own.name == Some(name));
    let family = if has("neg_hi") {
        Family::Packed
    } else if has("op_sel_hi") {
        Family::Mixed
    } else if has("src0_sel") && value_types(opcode.name).last().is_some_and(|own| !own.is_float) {
        Family::Extending
    } else {
        Family::Plain
    };
    let told_elsewhere = if has("op_sel") { SELECT | SELECT_HIGH } else { 0 };
    for &(position, bits) in &modifiers {
        decoded[position].meaning = in_words(family, bits);
        decoded[position].showing = match (family, bits & !told_elsewhere) {
            (_, 0) | (Family::Packed, 1..=3) => Showing::LeftOut,
            (Family::Extending, 1 | 16) => Showing::Around("sext(", ")"),
            (Family::Extending, _) => Showing::AsPrinted,
            (_, 1) => Showing::Around("-", ""),
            (_, 2) => Showing::Around("|", "|"),
            (_, 3) => Showing::Around("-|", "|"),
            _ => Showing::AsPrinted,
        };
    }
    let bits: Vec<i64> = modifiers.iter().map(|&(_, bits)| bits).collect();
    for own in decoded {
        if let Some(name @ ("op_sel" | "op_sel_hi" | "neg_lo" | "neg_hi")) = own.name {
            *own = list(opcode, family, name, &bits);
        }
    }
}

fn in_words(family: Family, bits: i64) -> String {
    let words = match family {
        Family::Extending => return if bits == 0 { "none" } else { "sext" }.into(),
        Family::Plain => ["neg", "abs", "op_sel", "op_sel of the result"],
        Family::Mixed => ["neg", "abs", "op_sel", "op_sel_hi"],
        Family::Packed => ["neg_lo", "neg_hi", "op_sel", "op_sel_hi"],
    };
    let set: Vec<&str> = (0..words.len()).filter(|bit| bits >> bit & 1 == 1).map(|bit| words[bit]).collect();
    if bits == 0 { "none".into() } else { set.join(", ") }
}

/// `op_sel:[1,0]`
fn list(opcode: &Opcode, family: Family, name: &'static str, modifiers: &[i64]) -> Decoded {
    let wanted = match name {
        "op_sel" => SELECT,
        "op_sel_hi" => SELECT_HIGH,
        "neg_lo" => NEGATE,
        _ => ABSOLUTE,
    };
    let mut bits: Vec<bool> = modifiers.iter().map(|bits| bits & wanted != 0).collect();
    if opcode.name.starts_with("V_PERMLANE") {
        bits.truncate(2);
    } else if family == Family::Plain {
        bits.push(modifiers[0] & SELECT_HIGH != 0);
    }
    let default = family == Family::Packed && name == "op_sel_hi";
    let digits: Vec<&str> = bits.iter().map(|&is_set| if is_set { "1" } else { "0" }).collect();
    let decoded = Decoded::meaning(name, Some(format!("{name}:[{}]", digits.join(","))));
    if bits.iter().all(|&bit| bit == default) { decoded.shown(Showing::LeftOut) } else { decoded }
}
