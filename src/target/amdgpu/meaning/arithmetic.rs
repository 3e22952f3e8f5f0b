//! What the vector ALU's integer operations compute, apart from how they are encoded.

use crate::target::InstrFlags;
use crate::target::meaning::{Code, IntOp, Operation, Temp};

/// What an encoding adds to an integer operation.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    /// The result stops at the end of its range.
    pub clamp: bool,
    pub promises: InstrFlags,
}

/// `name` is such as `ADD_U32`, and the inputs have their own widths.
pub(super) fn compute(code: &mut Code, name: &str, inputs: &[Temp], options: Options) -> Option<Temp> {
    let (operation, type_name) = name.split_at(name.rfind('_')?);
    let is_signed = type_name.starts_with("_I");
    let operation = operation.trim_end_matches("_NC");
    let may_clamp = matches!(operation, "ADD" | "SUB" | "SUBREV");
    if options.clamp && !may_clamp {
        return None;
    }
    match *inputs {
        [a] => unary(code, operation, a, is_signed),
        [a, b] if options.clamp => Some(match operation {
            "ADD" => code.saturating(IntOp::Add, a, b, is_signed),
            "SUB" => code.saturating(IntOp::Sub, a, b, is_signed),
            _ => code.saturating(IntOp::Sub, b, a, is_signed),
        }),
        [a, b] => binary(code, operation, [a, b], is_signed, options.promises),
        [a, b, c] => ternary(code, operation, [a, b, c], is_signed),
        _ => None,
    }
}

fn unary(code: &mut Code, operation: &str, a: Temp, is_signed: bool) -> Option<Temp> {
    Some(match operation {
        "MOV" => a,
        "NOT" => code.not(a),
        "BFREV" => code.int(IntOp::Reverse, a, a),
        "FFBH" if is_signed => first_bit_unlike_sign(code, a),
        "FFBH" => code.find_bit(IntOp::LeadingZeros, a, 32),
        "FFBL" => code.find_bit(IntOp::TrailingZeros, a, 32),
        "CVT_U32" | "CVT_I32" if a.bits == 16 && is_signed == (operation == "CVT_I32") => code.extend(a, 32, is_signed),
        _ => return None,
    })
}

pub(super) fn first_bit_unlike_sign(code: &mut Code, a: Temp) -> Temp {
    let signs = code.int_with(IntOp::SignedShiftRight, a, u64::from(a.bits) - 1);
    let unlike = code.int(IntOp::Xor, a, signs);
    code.find_bit(IntOp::LeadingZeros, unlike, 32)
}

pub(super) fn bit_mask(code: &mut Code, width: Temp, offset: Temp) -> Temp {
    let one = code.constant(1, width.bits);
    let above = code.shift(IntOp::ShiftLeft, one, width);
    let ones = code.add_constant(above, -1);
    code.shift(IntOp::ShiftLeft, ones, offset)
}

/// The product of two numbers that are first extended to `bits`.
fn wide_product(code: &mut Code, [a, b]: [Temp; 2], bits: u8, is_signed: bool) -> Temp {
    let (a, b) = (code.extend(a, bits, is_signed), code.extend(b, bits, is_signed));
    code.int(IntOp::Mul, a, b)
}

fn binary(code: &mut Code, operation: &str, [a, b]: [Temp; 2], is_signed: bool, promises: InstrFlags) -> Option<Temp> {
    Some(match operation {
        "ADD" => code.promised(promises, IntOp::Add, a, b),
        "SUB" => code.promised(promises, IntOp::Sub, a, b),
        "SUBREV" => code.promised(promises, IntOp::Sub, b, a),
        "AND" => code.int(IntOp::And, a, b),
        "OR" => code.promised(promises, IntOp::Or, a, b),
        "XOR" => code.int(IntOp::Xor, a, b),
        "XNOR" => {
            let difference = code.int(IntOp::Xor, a, b);
            code.not(difference)
        }
        "MIN" => code.min(a, b, is_signed),
        "MAX" => code.max(a, b, is_signed),
        "LSHL" => code.shift(IntOp::ShiftLeft, a, b),
        "LSHR" => code.shift(IntOp::ShiftRight, a, b),
        "ASHR" => code.shift(IntOp::SignedShiftRight, a, b),
        "LSHLREV" => code.shift(IntOp::ShiftLeft, b, a),
        "LSHRREV" => code.shift(IntOp::ShiftRight, b, a),
        "ASHRREV" => code.shift(IntOp::SignedShiftRight, b, a),
        "MUL" | "MUL_LO" => code.int(IntOp::Mul, a, b),
        "MUL_HI" => code.int(if is_signed { IntOp::SignedMulHigh } else { IntOp::UnsignedMulHigh }, a, b),
        "MUL_U32" | "MUL_I32" => wide_product(code, [a, b], 32, is_signed),
        "MUL_HI_U32" | "MUL_HI_I32" => {
            let product = wide_product(code, [a, b], 64, is_signed);
            code.extract(product, 32, 32)
        }
        "BFM" => bit_mask(code, a, b),
        "BCNT_U32" => {
            let count = code.int(IntOp::CountOnes, a, a);
            code.int(IntOp::Add, count, b)
        }
        "MBCNT_LO_U32" | "MBCNT_HI_U32" => {
            let one = code.constant(1, 64);
            let thread = code.push(Operation::ThreadNumber, 6);
            let own_bit = code.int(IntOp::ShiftLeft, one, thread);
            let below = code.add_constant(own_bit, -1);
            let below = code.extract(below, if operation == "MBCNT_HI_U32" { 32 } else { 0 }, 32);
            let counted = code.int(IntOp::And, a, below);
            binary(code, "BCNT_U32", [counted, b], false, promises)?
        }
        "CVT_PK_U16" | "CVT_PK_I16" if a.bits == 32 && is_signed == (operation == "CVT_PK_I16") => {
            let [low, high] = [a, b].map(|value| narrowed(code, value, is_signed));
            code.join(low, high)
        }
        _ => return None,
    })
}

/// The nearest number of 16 bits.
fn narrowed(code: &mut Code, value: Temp, is_signed: bool) -> Temp {
    let (lowest, highest) = if is_signed { (0xFFFF_8000, 0x7FFF) } else { (0, 0xFFFF) };
    let (lowest, highest) = (code.constant(lowest, 32), code.constant(highest, 32));
    let nearest = code.median([value, lowest, highest], is_signed);
    code.resize(nearest, 16)
}

fn ternary(code: &mut Code, operation: &str, [a, b, c]: [Temp; 3], is_signed: bool) -> Option<Temp> {
    let (first, second) = match operation {
        "ADD3" => ("ADD", "ADD"),
        "OR3" => ("OR", "OR"),
        "XOR3" => ("XOR", "XOR"),
        "MIN3" => ("MIN", "MIN"),
        "MAX3" => ("MAX", "MAX"),
        "MINMAX" => ("MIN", "MAX"),
        "MAXMIN" => ("MAX", "MIN"),
        "XAD" => ("XOR", "ADD"),
        "MAD" => ("MUL", "ADD"),
        "MAD_U32" | "MAD_I32" => ("MUL_U32", "ADD"),
        "ADD_LSHL" | "AND_OR" | "LSHL_ADD" | "LSHL_OR" => operation.split_once('_')?,
        _ => return irregular_ternary(code, operation, [a, b, c], is_signed),
    };
    let inner = binary(code, first, [a, b], is_signed, InstrFlags::empty())?;
    binary(code, second, [inner, c], is_signed, InstrFlags::empty())
}

fn irregular_ternary(code: &mut Code, operation: &str, [a, b, c]: [Temp; 3], is_signed: bool) -> Option<Temp> {
    Some(match operation {
        "MED3" => code.median([a, b, c], is_signed),
        "BFE" => {
            let (offset, width) = (code.resize(b, 5), code.resize(c, 5));
            code.bit_field(a, offset, width, is_signed)
        }
        "BFI" => {
            let inserted = code.int(IntOp::And, a, b);
            let kept = code.and_not(c, a);
            code.int(IntOp::Or, inserted, kept)
        }
        "ALIGNBIT" | "ALIGNBYTE" => {
            let amount = if operation == "ALIGNBIT" { c } else { code.int_with(IntOp::ShiftLeft, c, 3) };
            let both = code.join(b, a);
            let amount = code.resize(amount, 5);
            let shifted = code.int(IntOp::ShiftRight, both, amount);
            code.resize(shifted, 32)
        }
        "PERM" => {
            let both = code.join(b, a);
            let [b0, b1, b2, b3] = [0, 8, 16, 24].map(|shift| {
                let selector = code.extract(c, shift, 8);
                permuted_byte(code, both, selector)
            });
            let (low, high) = (code.join(b0, b1), code.join(b2, b3));
            code.join(low, high)
        }
        "SAD" if a.bits == 32 => {
            let high = code.max(a, b, false);
            let low = code.min(a, b, false);
            let distance = code.int(IntOp::Sub, high, low);
            code.int(IntOp::Add, distance, c)
        }
        _ => return None,
    })
}

/// 0 to 7 pick a byte, 8 to 11 the sign of a 16-bit word, 12 gives 0x00 and anything higher 0xFF.
fn permuted_byte(code: &mut Code, bytes: Temp, selector: Temp) -> Temp {
    let offset = code.int_with(IntOp::ShiftLeft, selector, 3);
    let shifted = code.shift(IntOp::ShiftRight, bytes, offset);
    let byte = code.resize(shifted, 8);

    let word_offset = code.int_with(IntOp::ShiftLeft, selector, 4);
    let shifted = code.shift(IntOp::ShiftRight, bytes, word_offset);
    let sign = code.extract(shifted, 15, 1);
    let signs = code.extend(sign, 8, true);

    let ones = code.constant(0xFF, 8);
    let is_zero = code.int_with(IntOp::Equal, selector, 12);
    let fixed = code.constant_if(is_zero, 0, ones);
    let is_sign = code.int_with(IntOp::UnsignedLess, selector, 12);
    let other = code.select(is_sign, signs, fixed);
    let is_byte = code.int_with(IntOp::UnsignedLess, selector, 8);
    code.select(is_byte, byte, other)
}

/// `a * b + c` in 64 bits, and its carry.
pub(super) fn multiply_add(code: &mut Code, [a, b, c]: [Temp; 3], is_signed: bool) -> [Temp; 2] {
    let product = wide_product(code, [a, b], 64, is_signed);
    let [sum, overflow] = code.add_with_carry(IntOp::Add, [product, c], None, is_signed);
    if !is_signed {
        return [sum, overflow];
    }
    // The signed form gives bit 64 of the exact sum.
    let sign = code.sign(sum);
    [sum, code.int(IntOp::Xor, sign, overflow)]
}

/// Each bit is the entry of an 8-bit table that the three inputs' bits pick.
pub(super) fn by_truth_table(code: &mut Code, inputs: [Temp; 3], table: i64) -> Temp {
    let mut result = code.constant(0, inputs[0].bits);
    for row in (0..8).filter(|row| table >> row & 1 == 1) {
        let mut term = code.constant(u64::MAX, inputs[0].bits);
        for (input, weight) in inputs.into_iter().zip([4, 2, 1]) {
            term = if row & weight == 0 { code.and_not(term, input) } else { code.int(IntOp::And, term, input) };
        }
        result = code.int(IntOp::Or, result, term);
    }
    result
}
