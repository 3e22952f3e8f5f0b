//! Float operations on words of 16, 32 and 64 bits.

use std::cmp::Ordering;

use half::f16;

use super::integers::depending_on;
use super::word::{Grounds, Word, ones, sign_extended};
use crate::target::meaning::idioms::{EQUAL, GREATER, LESS, UNORDERED};
use crate::target::meaning::{Conversion, FloatOp, Format};

pub fn decoded(bits: u64, width: u8) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn encoded(number: f64, width: u8) -> u64 {
    // Which NaN an operation gives differs among hosts.
    let number = if number.is_nan() { f64::NAN } else { number };
    match width {
        16 => f16::from_f32(rounded_to_odd(number)).to_bits().into(),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

/// Rounding this to a half gives what rounding the double itself would.
fn rounded_to_odd(number: f64) -> f32 {
    let near = number as f32;
    if !near.is_finite() || f64::from(near) == number {
        return near;
    }
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > number.abs());
    f32::from_bits(towards_zero | 1)
}

fn fraction_bits(width: u8) -> u8 {
    match width {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

fn is_denormal(bits: u64, width: u8) -> bool {
    (1..1 << fraction_bits(width)).contains(&(bits & ones(width - 1)))
}

/// A float result. Where the function's float mode would decide it, it says so.
fn result(inputs: &[Word], number: f64, width: u8, mode_decides: bool) -> Word {
    let word = depending_on(inputs, encoded(number, width), width);
    let mode_decides = mode_decides || number.is_nan() || is_denormal(word.bits, width);
    if mode_decides { word.resting_on(Grounds::FLOAT_MODE) } else { word }
}

/// `second_width` matters only for an exponent.
pub fn compute(op: FloatOp, inputs: [Word; 3], width: u8, second_width: u8) -> Word {
    let [a, b, c] = inputs.map(|word| decoded(word.bits, width));
    let floats = if op == FloatOp::Scale { &inputs[..1] } else { &inputs[..] };
    let mut mode_decides = floats.iter().any(|word| is_denormal(word.bits, width));
    let number = match op {
        // A double has enough bits that rounding these twice does no harm.
        FloatOp::Add => a + b,
        FloatOp::Mul => a * b,
        FloatOp::Div => a / b,
        FloatOp::Sqrt => a.sqrt(),
        FloatOp::Fma if width == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        FloatOp::Fma => a.mul_add(b, c),
        FloatOp::Min | FloatOp::Max => {
            mode_decides |= a.is_nan() || b.is_nan() || a == b && a.is_sign_negative() != b.is_sign_negative();
            let picks_first = b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == (op == FloatOp::Min);
            if picks_first { a } else { b }
        }
        FloatOp::Floor => a.floor(),
        FloatOp::Ceil => a.ceil(),
        FloatOp::Truncate => a.trunc(),
        FloatOp::RoundToEven => a.round_ties_even(),
        FloatOp::Scale => {
            // In three steps, each of which a double can hold.
            let exponent = sign_extended(inputs[1].bits, second_width).clamp(-3000, 3000) as i32;
            let third = exponent / 3;
            a * 2f64.powi(third) * 2f64.powi(third) * 2f64.powi(exponent - 2 * third)
        }
        FloatOp::Canonicalize => a,
        FloatOp::Relation => {
            let relation = match a.partial_cmp(&b) {
                Some(Ordering::Less) => LESS,
                Some(Ordering::Equal) => EQUAL,
                Some(Ordering::Greater) => GREATER,
                None => UNORDERED,
            };
            let word = depending_on(&inputs, relation, 4);
            return if mode_decides { word.resting_on(Grounds::FLOAT_MODE) } else { word };
        }
        FloatOp::Class => return depending_on(&inputs, 1 << class(inputs[0].bits, width), 10),
    };
    let word = result(&inputs, number, width, mode_decides);
    let is_exact_sum = |x: f64, y: f64| x + y - x == y && x + y - y == x;
    let is_exact_product = a.mul_add(b, -(a * b)) == 0.0;
    let is_exact = match op {
        FloatOp::Add => is_exact_sum(a, b),
        FloatOp::Mul => is_exact_product,
        FloatOp::Fma => {
            is_exact_product
                && is_exact_sum(a * b, c)
                && decoded(encoded(a * b, width), width) == a * b
                && a * b + c == number
        }
        FloatOp::Div | FloatOp::Sqrt => false,
        _ => return word,
    };
    if is_exact && number != 0.0 && decoded(word.bits, width) == number {
        word
    } else {
        word.resting_on(Grounds::ROUNDED)
    }
}

/// The position of a float's bit in the result of [`FloatOp::Class`].
fn class(bits: u64, width: u8) -> u64 {
    let number = decoded(bits, width);
    if number.is_nan() {
        return bits >> (fraction_bits(width) - 1) & 1;
    }
    let from_zero = if number == 0.0 {
        0
    } else if is_denormal(bits, width) {
        1
    } else if number.is_finite() {
        2
    } else {
        3
    };
    if number.is_sign_negative() { 5 - from_zero } else { 6 + from_zero }
}

pub fn convert(conversion: Conversion, word: Word, from: u8, to: u8) -> Word {
    let integer = match conversion.from {
        Format::Unsigned => i128::from(word.bits),
        Format::Signed => i128::from(sign_extended(word.bits, from)),
        Format::Float if conversion.to == Format::Float => {
            return result(&[word], decoded(word.bits, from), to, is_denormal(word.bits, from));
        }
        Format::Float => decoded(word.bits, from) as i128,
    };
    let bits = match conversion.to {
        Format::Float if to == 32 => (integer as f32).to_bits().into(),
        Format::Float => encoded(integer as f64, to),
        Format::Unsigned => integer.clamp(0, ones(to).into()) as u64,
        Format::Signed => integer.clamp(-(1 << (to - 1)), ones(to - 1).into()) as u64,
    };
    depending_on(&[word], bits, to)
}
