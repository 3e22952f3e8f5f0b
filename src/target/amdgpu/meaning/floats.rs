//! What the float operations compute, apart from how they are encoded.

use super::super::vector::value_types;
use crate::target::meaning::idioms::{GREATER, LESS, UNORDERED};
use crate::target::meaning::{Code, Doubt, FloatOp, Format, IntOp, Temp};

/// `name` is such as `FMA_F32`, and the inputs have their own widths.
pub(super) fn compute(code: &mut Code, name: &str, inputs: &[Temp]) -> Option<Temp> {
    if name.contains("BF16") {
        return None;
    }
    if let Some(types) = name.strip_prefix("CVT_") {
        return conversion(code, types, inputs);
    }
    let operation = name[..name.rfind('_')?].trim_end_matches("_NUM");
    let op = match (operation, inputs) {
        ("ADD", [_, _]) => FloatOp::Add,
        ("MUL", [_, _]) => FloatOp::Mul,
        ("MIN", [_, _]) => FloatOp::Min,
        ("MAX", [_, _]) => FloatOp::Max,
        ("LDEXP", [_, _]) => FloatOp::Scale,
        // The constant of FMAMK stands between the registers, so all of these multiply the first two.
        ("FMA" | "FMAC" | "FMAAK" | "FMAMK", [_, _, _]) => FloatOp::Fma,
        ("FLOOR", [_]) => FloatOp::Floor,
        ("CEIL", [_]) => FloatOp::Ceil,
        ("TRUNC", [_]) => FloatOp::Truncate,
        ("RNDNE", [_]) => FloatOp::RoundToEven,
        _ => return composed(code, operation, inputs),
    };
    code.float(op, inputs)
}

fn composed(code: &mut Code, operation: &str, inputs: &[Temp]) -> Option<Temp> {
    match (operation, inputs) {
        ("SUB", &[a, b]) | ("SUBREV", &[b, a]) => code.subtract_floats(a, b),
        ("MINIMUM" | "MAXIMUM", [_, _]) => {
            let result = code.float(if operation == "MINIMUM" { FloatOp::Min } else { FloatOp::Max }, inputs)?;
            code.nan_wins(result, inputs)
        }
        ("MIN_LEGACY" | "MAX_LEGACY", &[a, b]) => {
            let picks_first = code.compare_floats(if operation == "MIN_LEGACY" { LESS } else { GREATER }, a, b)?;
            Some(code.select(picks_first, a, b))
        }
        ("PACK_B32", &[a, b]) => {
            let (low, high) = (code.float(FloatOp::Canonicalize, &[a])?, code.float(FloatOp::Canonicalize, &[b])?);
            Some(code.join(low, high))
        }
        // The hardware is only within one unit in the last place of these. The expansions of division allow for that.
        ("RCP" | "RCP_IFLAG", &[a]) => {
            let one = code.float_constant(1.0, a.bits)?;
            let reciprocal = code.float(FloatOp::Div, &[one, a])?;
            Some(code.inexact(reciprocal, "a reciprocal"))
        }
        ("MED3", &[a, b, c]) => {
            let (low, high) = (code.float(FloatOp::Min, &[a, b])?, code.float(FloatOp::Max, &[a, b])?);
            let capped = code.float(FloatOp::Min, &[high, c])?;
            code.float(FloatOp::Max, &[low, capped])
        }
        (_, &[a, b, c]) => {
            let (first, second) = match operation {
                "MAD" | "MAC" | "MADAK" | "MADMK" => ("MUL_", "ADD_"),
                "MIN3" => ("MIN_", "MIN_"),
                "MAX3" => ("MAX_", "MAX_"),
                "MINMAX" => ("MIN_", "MAX_"),
                "MAXMIN" => ("MAX_", "MIN_"),
                "MINIMUM3" => ("MINIMUM_", "MINIMUM_"),
                "MAXIMUM3" => ("MAXIMUM_", "MAXIMUM_"),
                "MINIMUMMAXIMUM" => ("MINIMUM_", "MAXIMUM_"),
                "MAXIMUMMINIMUM" => ("MAXIMUM_", "MINIMUM_"),
                _ => return None,
            };
            let inner = compute(code, first, &[a, b])?;
            compute(code, second, &[inner, c])
        }
        _ => None,
    }
}

/// `types` is such as `F32_I32` or `F32_UBYTE2`.
fn conversion(code: &mut Code, types: &str, inputs: &[Temp]) -> Option<Temp> {
    let &[value] = inputs else { return None };
    let (to, from) = types.split_once('_')?;
    if let Some(number) = from.strip_prefix("UBYTE") {
        let byte = code.extract(value, 8 * number.parse::<u8>().ok().filter(|&number| number < 4)?, 8);
        return code.convert(byte, Format::Unsigned, Format::Float, 32);
    }
    let format = |name: &str| match name {
        "F16" | "F32" | "F64" => Some(Format::Float),
        "I16" | "I32" => Some(Format::Signed),
        "U16" | "U32" => Some(Format::Unsigned),
        _ => None,
    };
    code.convert(value, format(from)?, format(to)?, value_types(to).next()?.bits as u8)
}

/// The modifier `omod` multiplies by 2, 4 or 0.5, and `clamp` then limits to the range from 0 to 1.
pub(super) fn modified_output(code: &mut Code, mut value: Temp, omod: i64, clamp: bool) -> Option<Temp> {
    let factor = match omod {
        1 => Some(2.0),
        2 => Some(4.0),
        3 => Some(0.5),
        _ => None,
    };
    if let Some(factor) = factor {
        let factor = code.float_constant(factor, value.bits)?;
        value = code.float(FloatOp::Mul, &[value, factor])?;
    }
    if clamp {
        let zero = code.constant(0, value.bits);
        let one = code.float_constant(1.0, value.bits)?;
        let is_nan = code.compare_floats(UNORDERED, value, value)?;
        let is_negative = code.sign(value);
        let gives_zero = code.int(IntOp::Or, is_nan, is_negative);
        let capped = code.float(FloatOp::Min, &[value, one])?;
        value = code.select(gives_zero, zero, capped);
        // Whether a NaN becomes 0 is up to the function's mode.
        value = code.doubt_if(is_nan, value, Doubt::FloatMode);
    }
    Some(value)
}
