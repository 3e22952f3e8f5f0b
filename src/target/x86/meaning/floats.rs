//! SSE's and AVX's operations on one float.

use super::flags::Flags;
use super::instruction::{Instruction, float_bits};
use crate::target::meaning::idioms::{EQUAL, GREATER, LESS, UNORDERED};
use crate::target::meaning::{Code, FloatOp, Format, Temp};

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    // A `b` stands for a rounding mode of the instruction's own.
    if instruction.is_masked() || instruction.form.contains('b') {
        return None;
    }
    let stem = instruction.vector_stem();
    if let Some(formats) = stem.strip_prefix("CVT") {
        return convert(instruction, code, formats);
    }
    let bits = instruction.scalar_float_bits()?;
    let mut inputs = Vec::new();
    for position in 0..instruction.operands.len() {
        inputs.push(instruction.read(code, position, bits)?);
    }
    let result = match (&stem[..stem.len() - 2], &inputs[..]) {
        ("ADD", &[a, b]) => code.float(FloatOp::Add, &[a, b])?,
        ("SUB", &[a, b]) => code.subtract_floats(a, b)?,
        ("MUL", &[a, b]) => code.float(FloatOp::Mul, &[a, b])?,
        ("DIV", &[a, b]) => code.float(FloatOp::Div, &[a, b])?,
        ("SQRT", &[.., a]) => code.float(FloatOp::Sqrt, &[a])?,
        ("MINC", &[a, b]) => code.float(FloatOp::Min, &[a, b])?,
        ("MAXC", &[a, b]) => code.float(FloatOp::Max, &[a, b])?,
        (name @ ("MIN" | "MAX"), &[a, b]) => {
            let picks_first = code.compare_floats(if name == "MIN" { LESS } else { GREATER }, a, b)?;
            let chosen = code.select(picks_first, a, b);
            return write(instruction, code, chosen);
        }
        ("CMP", &[a, b, _]) if !instruction.stem.ends_with('Z') => {
            let holds = code.compare_floats(relations(instruction.last_imm()?), a, b)?;
            let mask = code.extend(holds, bits, true);
            return write(instruction, code, mask);
        }
        ("UCOMI" | "COMI", &[a, b]) => {
            let [carry, parity, zero] =
                [LESS, 0, EQUAL].map(|relation| code.compare_floats(relation | UNORDERED, a, b));
            return Flags { carry: carry?, parity: parity?, zero: zero?, ..Flags::all(code.truth(false)) }.write(code);
        }
        ("ROUND" | "RNDSCALE", &[.., a, _]) => {
            const IGNORES_INEXACT: i64 = 8;
            let ops = [FloatOp::RoundToEven, FloatOp::Floor, FloatOp::Ceil, FloatOp::Truncate, FloatOp::RoundToEven];
            code.float(*ops.get(usize::try_from(instruction.last_imm()? & !IGNORES_INEXACT).ok()?)?, &[a])?
        }
        (name, &[a, b, c]) if name.starts_with('F') => fused(code, name, [a, b, c])?,
        _ => return None,
    };
    let result = code.under_mode(instruction.site, result);
    write(instruction, code, result)
}

/// `FNMADD213`. The digits give the positions of the factors and the addend.
fn fused(code: &mut Code, name: &str, [a, b, c]: [Temp; 3]) -> Option<Temp> {
    let (kind, order) = name.split_at_checked(name.len().checked_sub(3)?)?;
    let inputs = match order {
        "132" => [a, c, b],
        "213" => [b, a, c],
        "231" => [b, c, a],
        _ => return None,
    };
    code.fused(inputs, kind.starts_with("FN"), kind.ends_with("SUB"))
}

/// The upper sixteen predicates only differ in which NaNs they signal.
fn relations(predicate: i64) -> u64 {
    const FIRST_FOUR: [u64; 4] = [EQUAL, LESS, LESS | EQUAL, UNORDERED];
    let ordered = FIRST_FOUR[predicate as usize & 3];
    let relations = if predicate & 4 == 0 { ordered } else { !ordered & 15 };
    if predicate & 8 == 0 { relations } else { relations ^ UNORDERED }
}

fn write(instruction: &Instruction, code: &mut Code, value: Temp) -> Option<()> {
    let result = instruction.site.result(0)?;
    if instruction.keeps_upper_lanes() {
        code.copy_bits(result, 0, instruction.operands.first()?.plain()?, 0, result.bits()?)?;
    } else {
        code.clear(result, value.bits.into(), false);
    }
    instruction.write(code, value)
}

/// `formats` is such as `SI642SD`, `TSS2SI64` or `SS2SD`.
fn convert(instruction: &Instruction, code: &mut Code, formats: &str) -> Option<()> {
    let integer = |name: &str| match name {
        "SI" => Some((Format::Signed, 32)),
        "SI64" => Some((Format::Signed, 64)),
        "USI" => Some((Format::Unsigned, 32)),
        "USI64" => Some((Format::Unsigned, 64)),
        _ => None,
    };
    let format = |name: &str| integer(name).or(float_bits(name).map(|bits| (Format::Float, bits)));
    let (from, to) = formats.trim_start_matches('T').rsplit_once('2')?;
    let ((from, from_bits), (to, bits)) = (format(from)?, format(to)?);
    let mut value = instruction.read(code, instruction.operands.len().checked_sub(1)?, from_bits)?;
    if to == Format::Float {
        let result = code.convert(value, from, to, bits)?;
        let result = code.under_mode(instruction.site, result);
        return write(instruction, code, result);
    }
    if !formats.starts_with('T') {
        value = code.float(FloatOp::RoundToEven, &[value])?;
        value = code.under_mode(instruction.site, value);
    }
    // What does not fit gives the lowest signed number or the highest unsigned one, and LLVM counts on that.
    let (limit, relations, outside) = match to {
        Format::Signed => (2f64.powi(i32::from(bits) - 1), GREATER, 1 << (bits - 1)),
        _ => (-1.0, LESS, u64::MAX),
    };
    let limit = code.float_constant(limit, from_bits)?;
    let is_outside = code.compare_floats(relations | EQUAL | UNORDERED, value, limit)?;
    let result = code.convert(value, from, to, bits)?;
    let result = code.constant_if(is_outside, outside, result);
    instruction.write(code, result)
}
