//! The instructions on general registers.

use super::{flags, number, stem_and_form};
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    let (stem, form) = stem_and_form(name);
    let value = match (name, stem.split_at_checked(stem.len().checked_sub(1)?)?) {
        ("MOVi32imm", _) => code.read(site.source(0)?, 32)?,
        ("MOVi64imm", _) => code.read(site.source(0)?, 64)?,
        ("SMULHrr" | "UMULHrr", _) => {
            let [a, b] = sources(site, code, 64)?;
            code.int(if name == "SMULHrr" { IntOp::SignedMulHigh } else { IntOp::UnsignedMulHigh }, a, b)
        }
        (_, (mnemonic @ ("SMADD" | "UMADD" | "SMSUB" | "UMSUB"), "L")) => {
            let [a, b] = sources(site, code, 32)?.map(|factor| code.extend(factor, 64, mnemonic.starts_with('S')));
            multiply_and_add(site, code, &mnemonic[1..], [a, b])?
        }
        (_, (mnemonic @ ("CCMP" | "CCMN"), width @ ("W" | "X"))) => {
            let operands = sources(site, code, if width == "W" { 32 } else { 64 })?;
            let [_, flags] =
                flags::of_sum(code, if mnemonic == "CCMP" { IntOp::Sub } else { IntOp::Add }, operands, None);
            return flags::write_if(site, code, flags);
        }
        (_, (mnemonic, "W")) => compute(site, code, mnemonic, form, 32)?,
        (_, (mnemonic, "X")) => compute(site, code, mnemonic, form, 64)?,
        _ => return None,
    };
    code.write(site.result(0)?, value);
    Some(())
}

fn sources(site: &Site, code: &mut Code, bits: u8) -> Option<[Temp; 2]> {
    Some([code.read(site.source(0)?, bits)?, code.read(site.source(1)?, bits)?])
}

fn multiply_and_add(site: &Site, code: &mut Code, mnemonic: &str, [a, b]: [Temp; 2]) -> Option<Temp> {
    let product = code.int(IntOp::Mul, a, b);
    let addend = code.read(site.source(2)?, a.bits)?;
    Some(code.int(if mnemonic == "MADD" { IntOp::Add } else { IntOp::Sub }, addend, product))
}

fn compute(site: &Site, code: &mut Code, mnemonic: &str, form: &str, bits: u8) -> Option<Temp> {
    match mnemonic {
        "ADD" | "ADDS" | "SUB" | "SUBS" | "ADC" | "ADCS" | "SBC" | "SBCS" => add(site, code, mnemonic, form, bits),
        "AND" | "ANDS" | "ORR" | "EOR" | "BIC" | "BICS" | "ORN" | "EON" => logic(site, code, mnemonic, form, bits),
        "SBFM" | "UBFM" | "BFM" => move_field(site, code, mnemonic, bits),
        "MOVZ" | "MOVN" | "MOVK" => {
            let [.., piece, Arg::Imm(shift @ (0 | 16 | 32 | 48))] = &site.sources[..] else { return None };
            let piece = number(code, piece, 16)?;
            let piece = code.resize(piece, bits);
            let placed = code.int_with(IntOp::ShiftLeft, piece, *shift as u64);
            if mnemonic != "MOVK" {
                return Some(if mnemonic == "MOVN" { code.not(placed) } else { placed });
            }
            let old = code.read(site.source(0)?, bits)?;
            let kept = code.int_with(IntOp::And, old, !(0xFFFF << shift));
            Some(code.int(IntOp::Or, kept, placed))
        }
        _ if site.sources.len() == 1 => {
            let a = code.read(site.source(0)?, bits)?;
            unary(code, mnemonic, a)
        }
        _ => {
            let [a, b] = sources(site, code, bits)?;
            binary(site, code, mnemonic, [a, b])
        }
    }
}

/// The second source, shifted or extended as the third says.
fn second_operand(site: &Site, code: &mut Code, form: &str, bits: u8) -> Option<Temp> {
    let source = site.source(1)?;
    let modifier = site.imm(2).unwrap_or(0);
    if form.starts_with("rx") {
        let value = code.read(source, (8 << (modifier >> 3 & 3)).min(bits))?;
        let extended = code.extend(value, bits, modifier >> 5 & 1 == 1);
        return Some(code.int_with(IntOp::ShiftLeft, extended, modifier as u64 & 7));
    }
    let mut value = number(code, source, bits)?;
    // The field has 12 bits, though only frame lowering sees to that for a slot.
    if form == "ri" && !matches!(site.source(0)?, Arg::Slot(_)) {
        value = code.low_bits(value, 12, false);
    }
    let amount = if source.flags().contains("hi12") { 12 } else { modifier as u64 & 63 };
    if amount == 0 {
        return Some(value);
    }
    let amount = code.constant(amount, bits);
    Some(match modifier >> 6 & 3 {
        0 => code.int(IntOp::ShiftLeft, value, amount),
        1 => code.int(IntOp::ShiftRight, value, amount),
        2 => code.int(IntOp::SignedShiftRight, value, amount),
        _ => code.rotate_right(value, amount),
    })
}

fn add(site: &Site, code: &mut Code, mnemonic: &str, form: &str, bits: u8) -> Option<Temp> {
    let operands = [code.read(site.source(0)?, bits)?, second_operand(site, code, form, bits)?];
    let op = if mnemonic.starts_with('A') { IntOp::Add } else { IntOp::Sub };
    let carry = if mnemonic.contains('C') { Some(flags::holds(code, flags::CARRY_SET)?) } else { None };
    if carry.is_none() && mnemonic.len() == 3 {
        return Some(code.int(op, operands[0], operands[1]));
    }
    let [result, flags] = flags::of_sum(code, op, operands, carry);
    if mnemonic.len() == 4 {
        flags::write(code, flags)?;
    }
    Some(result)
}

/// A run of ones, rotated within an element that repeats.
pub(in crate::target::aarch64) fn logical_immediate(encoding: i64) -> Option<u64> {
    let is_whole = encoding >> 12 & 1;
    let rotation = encoding >> 6 & 63;
    let length = encoding & 63;
    let size: i64 = 1 << (is_whole << 6 | !length & 63).checked_ilog2()?;
    let run = u64::MAX >> (63 - (length & (size - 1)));
    let repeated = (0..64).step_by(size as usize).fold(0, |so_far, start| so_far | run << start);
    Some(repeated.rotate_right(rotation as u32))
}

fn logic(site: &Site, code: &mut Code, mnemonic: &str, form: &str, bits: u8) -> Option<Temp> {
    let a = code.read(site.source(0)?, bits)?;
    let b = match form {
        "ri" => code.constant(logical_immediate(site.imm(1)?)?, bits),
        _ => second_operand(site, code, form, bits)?,
    };
    let b = if matches!(mnemonic, "BIC" | "BICS" | "ORN" | "EON") { code.not(b) } else { b };
    let op = match mnemonic {
        "ORR" | "ORN" => IntOp::Or,
        "EOR" | "EON" => IntOp::Xor,
        _ => IntOp::And,
    };
    let result = code.int(op, a, b);
    if mnemonic.ends_with('S') {
        let clear = code.truth(false);
        let flags = flags::of_result(code, result, clear, clear);
        flags::write(code, flags)?;
    }
    Some(result)
}

/// It takes the bits up to `top`, and rotates them right.
fn move_field(site: &Site, code: &mut Code, mnemonic: &str, bits: u8) -> Option<Temp> {
    let [.., source, Arg::Imm(rotation), Arg::Imm(top)] = &site.sources[..] else { return None };
    let [rotation, top] = [rotation, top].map(|&field| field as u8 % bits);
    let (start, width, position) =
        if top >= rotation { (rotation, top - rotation + 1, 0) } else { (0, top + 1, bits - rotation) };
    let field = code.read_at(source, start.into(), width)?;
    let field = code.extend(field, bits, mnemonic == "SBFM");
    let placed = code.int_with(IntOp::ShiftLeft, field, position.into());
    if mnemonic != "BFM" {
        return Some(placed);
    }
    let old = code.read(site.source(0)?, bits)?;
    let kept = code.int_with(IntOp::And, old, !(u64::MAX >> (64 - width) << position));
    Some(code.int(IntOp::Or, kept, placed))
}

fn unary(code: &mut Code, mnemonic: &str, a: Temp) -> Option<Temp> {
    Some(match mnemonic {
        "CLZ" => code.int(IntOp::LeadingZeros, a, a),
        "CTZ" => code.int(IntOp::TrailingZeros, a, a),
        "CNT" => code.int(IntOp::CountOnes, a, a),
        "RBIT" => code.int(IntOp::Reverse, a, a),
        "ABS" => code.abs(a),
        "REV" => code.reverse_pieces(a, 8, a.bits),
        "REV16" => code.reverse_pieces(a, 8, 16),
        "REV32" => code.reverse_pieces(a, 8, 32),
        "CLS" => {
            let sign = code.int_with(IntOp::SignedShiftRight, a, u64::from(a.bits) - 1);
            let positive = code.int(IntOp::Xor, a, sign);
            let zeros = code.int(IntOp::LeadingZeros, positive, positive);
            code.add_constant(zeros, -1)
        }
        _ => return None,
    })
}

fn binary(site: &Site, code: &mut Code, mnemonic: &str, [a, b]: [Temp; 2]) -> Option<Temp> {
    let is_signed = mnemonic.starts_with('S');
    Some(match mnemonic {
        "LSLV" => code.shift(IntOp::ShiftLeft, a, b),
        "LSRV" => code.shift(IntOp::ShiftRight, a, b),
        "ASRV" => code.shift(IntOp::SignedShiftRight, a, b),
        "RORV" => code.rotate_right(a, b),
        "SDIV" | "UDIV" => code.total_division([a, b], is_signed, 0),
        "SMIN" | "UMIN" => code.min(a, b, is_signed),
        "SMAX" | "UMAX" => code.max(a, b, is_signed),
        "MADD" | "MSUB" => multiply_and_add(site, code, mnemonic, [a, b])?,
        "EXTR" => match site.imm(2)? as u8 % a.bits {
            0 => b,
            shift => {
                let low = code.extract(b, shift, a.bits - shift);
                let high = code.resize(a, shift);
                code.join(low, high)
            }
        },
        "CSEL" | "CSINC" | "CSINV" | "CSNEG" => {
            let otherwise = match mnemonic {
                "CSEL" => b,
                "CSINC" => code.add_constant(b, 1),
                "CSINV" => code.not(b),
                _ => code.negate(b),
            };
            let condition = flags::holds(code, site.imm(2)?)?;
            code.select(condition, a, otherwise)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn logical_immediates_repeat_and_rotate() {
        let decoded = [0x1007, 0x3C, 0x607].map(super::logical_immediate);
        assert_eq!(decoded, [Some(0xFF), Some(0x5555_5555_5555_5555), Some(0xFF00_0000_FF00)]);
    }
}
