//! The vector instructions that only move bits: lane moves, constants and logic. Also those that count a scalar's bits.

use super::stem_and_form;
use crate::target::meaning::idioms::words;
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    let result = site.result(0)?;
    let (stem, form) = stem_and_form(name);
    let total = result.bits()?;
    match (stem, &site.sources[..]) {
        ("ORR" | "AND" | "EOR" | "BIC" | "ORN", [a, b]) if matches!(form, "v8i8" | "v16i8") => {
            logic(code, stem, result, [a, b])
        }
        ("ORR_ZZZ" | "AND_ZZZ" | "EOR_ZZZ" | "BIC_ZZZ", [a, b]) => logic(code, &stem[..3], result, [a, b]),
        ("ORR_PP", [mask, a, b]) if mask.is_same_register(a) && a.is_same_register(b) => {
            code.copy_bits(result, 0, a, 0, total)
        }
        ("NOT", [a]) if form.starts_with('v') => code.bitwise(result, [&Arg::Imm(0), a], IntOp::Or, true),
        ("BSP" | "BSL", [mask, yes, no]) | ("BIT", [no, yes, mask]) | ("BIF", [yes, no, mask])
            if form.starts_with('v') =>
        {
            for (offset, bits) in words(total) {
                let [mask, yes, no] = [mask, yes, no].map(|source| code.read_at(source, offset, bits));
                let taken = code.int(IntOp::And, yes?, mask?);
                let kept = code.and_not(no?, mask?);
                let word = code.int(IntOp::Or, taken, kept);
                code.write_at(result, offset, word);
            }
            Some(())
        }
        ("ZIP1" | "ZIP2" | "UZP1" | "UZP2" | "TRN1" | "TRN2", sources @ [_, _]) if form.starts_with('v') => {
            let bits = u32::from(element_bits(form)?);
            let count = total / bits;
            let second = u32::from(stem.ends_with('2'));
            for position in 0..count {
                let (source, picked) = match &stem[..3] {
                    "ZIP" => (position % 2, (second * count + position) / 2),
                    "UZP" => (2 * position / count, (2 * position + second) % count),
                    _ => (position % 2, (position & !1) + second),
                };
                code.copy_bits(result, position * bits, &sources[source as usize], picked * bits, bits)?;
            }
            Some(())
        }
        ("CNT", [source]) if form.starts_with('v') => {
            for offset in (0..total).step_by(8) {
                let byte = code.read_at(source, offset, 8)?;
                let count = code.int(IntOp::CountOnes, byte, byte);
                code.write_at(result, offset, count);
            }
            Some(())
        }
        ("ADDV" | "UADDLV", [source]) if form.starts_with('v') => {
            let bits = element_bits(form)?;
            let mut sum = code.constant(0, result.element_bits()?);
            for offset in (0..source.bits()?).step_by(bits.into()) {
                let element = code.read_at(source, offset, bits)?;
                let element = code.extend(element, sum.bits, false);
                sum = code.int(IntOp::Add, sum, element);
            }
            code.write(result, sum);
            Some(())
        }
        ("G_DUP", [source]) => {
            let element = code.read(source, result.element_bits()?)?;
            code.broadcast(result, element)
        }
        ("EXT", [low, high, Arg::Imm(bytes)]) if form.starts_with('v') => {
            let skipped = u32::try_from(bytes & 15).ok()? * 8 % total;
            code.copy_bits(result, 0, low, skipped, total - skipped)?;
            code.copy_bits(result, total - skipped, high, 0, skipped)
        }
        ("FORM_TRANSPOSED_REG_TUPLE_X2_PSEUDO" | "FORM_TRANSPOSED_REG_TUPLE_X4_PSEUDO", members) => {
            for (position, member) in (0..).zip(members) {
                code.copy_bits(result, position * member.bits()?, member, 0, member.bits()?)?;
            }
            Some(())
        }
        ("MOVI" | "MOVID" | "MVNI", [Arg::Imm(byte), shift @ ..]) => {
            let element = constant(code, name, *byte as u8, shift.first().and_then(Arg::imm).unwrap_or(0))?;
            code.broadcast(result, element)
        }
        ("INS", [old, Arg::Imm(lane), source @ ..]) => {
            let element = element(code, source, element_bits(form)?)?;
            code.copy_bits(result, 0, old, 0, total)?;
            code.write_at(result, u32::try_from(lane & 15).ok()? * u32::from(element.bits) % total, element);
            Some(())
        }
        ("DUP", source) => {
            let element = element(code, source, element_bits(form)?)?;
            code.broadcast(result, element)
        }
        ("UMOV" | "SMOV", source) => {
            let element = element(code, source, element_bits(form)?)?;
            let value = code.extend(element, result.element_bits()?, stem == "SMOV");
            code.write(result, value);
            Some(())
        }
        _ => None,
    }
}

fn logic(code: &mut Code, mnemonic: &str, result: &Arg, sources: [&Arg; 2]) -> Option<()> {
    let op = match mnemonic {
        "AND" | "BIC" => IntOp::And,
        "EOR" => IntOp::Xor,
        _ => IntOp::Or,
    };
    code.bitwise(result, sources, op, matches!(mnemonic, "BIC" | "ORN"))
}

/// The 16 of `v8i16gpr` or `vi16to64`.
fn element_bits(form: &str) -> Option<u8> {
    let digits = form.split_once('i')?.1.split(|symbol: char| !symbol.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))
}

/// A general register, or a vector with the number of a lane.
fn element(code: &mut Code, source: &[Arg], bits: u8) -> Option<Temp> {
    let lane = source.get(1).map_or(Some(0), Arg::imm)?;
    code.read_at(source.first()?, u32::try_from(lane & 15).ok()? * u32::from(bits), bits)
}

fn constant(code: &mut Code, name: &str, byte: u8, shift: i64) -> Option<Temp> {
    let shifted = u64::from(byte) << (shift & 31);
    let (value, bits) = match &name[4..] {
        // Each bit stands for a byte.
        "D" | "v2d_ns" => (u64::from_le_bytes(std::array::from_fn(|bit| 0xFF * (byte >> bit & 1))), 64),
        "v8b_ns" | "v16b_ns" => (byte.into(), 8),
        "v4i16" | "v8i16" => (shifted, 16),
        "v2i32" | "v4i32" => (shifted, 32),
        "v2s_msl" | "v4s_msl" => (shifted | ((1 << (shift & 31)) - 1), 32),
        _ => return None,
    };
    Some(code.constant(if name.starts_with("MVNI") { !value } else { value }, bits))
}
