//! Shifts, rotations, counts of bits, and BMI.

use super::arithmetic::{Outcome, finish};
use super::flags::Flags;
use super::instruction::{Instruction, Operand};
use crate::target::meaning::{Code, IntOp, Temp};

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let (mnemonic, bits) = instruction.mnemonic_and_bits()?;
    let last = instruction.operands.len().checked_sub(1)?;
    let outcome = match mnemonic {
        "SHL" | "SHR" | "SAR" | "ROL" | "ROR" | "SHLX" | "SHRX" | "SARX" | "RORX" => {
            shift(instruction, code, mnemonic, bits)?
        }
        "SHLD" | "SHRD" | "SHLDROT" | "SHRDROT" if bits >= 32 => shift_double(instruction, code, mnemonic, bits)?,
        "BT" | "BTC" | "BTR" | "BTS" if instruction.form != "mr" => {
            let (value, position) = (instruction.read(code, 0, bits)?, instruction.read(code, 1, bits)?);
            let one = code.constant(1, bits);
            let bit = code.shift(IntOp::ShiftLeft, one, position);
            let tested = code.int(IntOp::And, value, bit);
            let result = match mnemonic {
                "BT" => None,
                "BTC" => Some(code.int(IntOp::Xor, value, bit)),
                "BTR" => Some(code.and_not(value, bit)),
                _ => Some(code.int(IntOp::Or, value, bit)),
            };
            (result, Some(Flags { carry: code.is_nonzero(tested), ..Flags::undefined(code) }))
        }
        "BSWAP" | "MOVBE" => {
            let value = instruction.read(code, last, bits)?;
            (Some(code.reverse_pieces(value, 8, bits)), None)
        }
        "BSF" | "BSR" => {
            let value = instruction.read(code, last, bits)?;
            let mut position =
                code.int(if mnemonic == "BSF" { IntOp::TrailingZeros } else { IntOp::LeadingZeros }, value, value);
            if mnemonic == "BSR" {
                position = code.int_with(IntOp::Xor, position, u64::from(bits) - 1);
            }
            // Since LLVM 20 the first source is what stays for a 0.
            let kept = if last > 0 { instruction.read(code, 0, bits)? } else { code.undefined(bits) };
            let zero = code.is_zero(value);
            (Some(code.select(zero, kept, position)), Some(Flags { zero, ..Flags::undefined(code) }))
        }
        "BZHI" | "BEXTR" | "BEXTRI" | "PDEP" | "PEXT" => {
            let (value, control) = (instruction.read(code, 0, bits)?, instruction.read(code, 1, bits)?);
            fields(code, mnemonic, value, control)
        }
        _ if last == 0 => {
            let value = instruction.read(code, 0, bits)?;
            unary(code, mnemonic, value)?
        }
        _ => return None,
    };
    finish(instruction, code, outcome)
}

fn unary(code: &mut Code, mnemonic: &str, value: Temp) -> Option<Outcome> {
    let is_zero = code.is_zero(value);
    let (result, carry) = match mnemonic {
        "POPCNT" => (code.int(IntOp::CountOnes, value, value), code.truth(false)),
        "LZCNT" => (code.int(IntOp::LeadingZeros, value, value), is_zero),
        "TZCNT" => (code.int(IntOp::TrailingZeros, value, value), is_zero),
        "BLSI" => {
            let negated = code.negate(value);
            (code.int(IntOp::And, value, negated), code.not(is_zero))
        }
        "BLSR" | "BLSMSK" => {
            let below = code.add_constant(value, -1);
            (code.int(if mnemonic == "BLSR" { IntOp::And } else { IntOp::Xor }, value, below), is_zero)
        }
        _ => return None,
    };
    Some((Some(result), Some(Flags { carry, ..Flags::of(code, result) })))
}

fn fields(code: &mut Code, mnemonic: &str, value: Temp, control: Temp) -> Outcome {
    let bits = value.bits;
    if matches!(mnemonic, "PDEP" | "PEXT") {
        let mut result = code.constant(0, bits);
        let mut taken = code.constant(0, bits);
        for position in 0..bits {
            let is_selected = code.extract(control, position, 1);
            let own = code.constant(position.into(), bits);
            let is_selected = code.resize(is_selected, bits);
            let (from, to) = if mnemonic == "PDEP" { (taken, own) } else { (own, taken) };
            let lowered = code.int(IntOp::ShiftRight, value, from);
            let bit = code.int(IntOp::And, lowered, is_selected);
            let placed = code.int(IntOp::ShiftLeft, bit, to);
            result = code.int(IntOp::Or, result, placed);
            taken = code.int(IntOp::Add, taken, is_selected);
        }
        return (Some(result), None);
    }
    let (first, second) = (code.extract(control, 0, 8), code.extract(control, 8, 8));
    let (start, length) = if mnemonic == "BZHI" { (code.constant(0, 8), first) } else { (first, second) };
    let field = code.bit_field(value, start, length, false);
    let is_inside = code.int_with(IntOp::UnsignedLess, start, bits.into());
    let is_outside = code.not(is_inside);
    let result = code.constant_if(is_outside, 0, field);
    let fits = code.int_with(IntOp::UnsignedLess, length, bits.into());
    let carry = if mnemonic == "BZHI" { code.not(fits) } else { code.truth(false) };
    (Some(result), Some(Flags { carry, ..Flags::of(code, result) }))
}

/// In five bits, or six. It is the operand at `position`, or else `$cl` or 1.
fn amount(instruction: &Instruction, code: &mut Code, position: usize, bits: u8) -> Option<Temp> {
    let width = if bits == 64 { 6 } else { 5 };
    match instruction.operands.get(position) {
        Some(Operand::Plain(_)) => instruction.read(code, position, width),
        _ if instruction.form.contains("CL") => code.read_named("cl", width),
        _ => Some(code.constant(1, width)),
    }
}

fn shift(instruction: &Instruction, code: &mut Code, mnemonic: &str, bits: u8) -> Option<Outcome> {
    let value = instruction.read(code, 0, bits)?;
    let amount = amount(instruction, code, 1, bits)?;
    // BMI's `SHLX`, `RORX` and their like leave the flags as they are.
    let writes_flags = mnemonic.len() == 3;
    if mnemonic.starts_with("RO") {
        let amount = if mnemonic == "ROL" { code.negate(amount) } else { amount };
        let result = code.rotate_right(value, amount);
        let flags = if writes_flags { Some(Flags::undefined(code)) } else { None };
        return Some((Some(result), flags));
    }
    let op = match &mnemonic[..3] {
        "SHL" => IntOp::ShiftLeft,
        "SHR" => IntOp::ShiftRight,
        _ => IntOp::SignedShiftRight,
    };
    // A narrow register may be shifted by more than its width.
    let wide = code.extend(value, bits.max(32), op == IntOp::SignedShiftRight);
    let shifted = code.int(op, wide, amount);
    let result = code.resize(shifted, bits);
    if !writes_flags {
        return Some((Some(result), None));
    }
    let one_less = code.add_constant(amount, -1);
    let almost = code.int(op, wide, one_less);
    let carry = code.extract(almost, if op == IntOp::ShiftLeft { bits - 1 } else { 0 }, 1);
    let flags = Flags { carry, overflow: code.undefined(1), ..Flags::of(code, result) };
    let is_still = code.is_zero(amount);
    let old = Flags::undefined(code);
    Some((Some(result), Some(Flags::choose(code, is_still, old, flags))))
}

/// Shifts the first source, and fills up from the second. The pseudos for rotations have only one.
fn shift_double(instruction: &Instruction, code: &mut Code, mnemonic: &str, bits: u8) -> Option<Outcome> {
    let second = usize::from(!mnemonic.ends_with("ROT"));
    let (value, filling) = (instruction.read(code, 0, bits)?, instruction.read(code, second, bits)?);
    let amount = amount(instruction, code, second + 1, bits)?;
    let [own, other] = if mnemonic.starts_with("SHL") {
        [IntOp::ShiftLeft, IntOp::ShiftRight]
    } else {
        [IntOp::ShiftRight, IntOp::ShiftLeft]
    };
    let back = code.negate(amount);
    let (kept, filled) = (code.int(own, value, amount), code.int(other, filling, back));
    let both = code.int(IntOp::Or, kept, filled);
    let is_still = code.is_zero(amount);
    let result = code.select(is_still, value, both);
    let unknown = code.undefined(1);
    Some((Some(result), Some(Flags { carry: unknown, overflow: unknown, ..Flags::of(code, result) })))
}
