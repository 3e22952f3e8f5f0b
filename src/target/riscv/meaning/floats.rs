//! The instructions of F, D and Zfh.

use crate::target::meaning::idioms::{EQUAL, LESS, UNORDERED};
use crate::target::meaning::{Code, FloatOp, Format, IntOp, Site, Temp};

const TO_NEAREST: i64 = 0;
/// It stands for the mode in `$frm`.
const DYNAMIC: i64 = 7;

fn format(letters: &str) -> Option<(Format, u8)> {
    Some(match letters {
        "H" => (Format::Float, 16),
        "S" => (Format::Float, 32),
        "D" => (Format::Float, 64),
        "W" => (Format::Signed, 32),
        "L" => (Format::Signed, 64),
        "WU" => (Format::Unsigned, 32),
        "LU" => (Format::Unsigned, 64),
        _ => return None,
    })
}

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let words: Vec<&str> = site.opcode.name.trim_start_matches("PseudoQuiet").split('_').collect();
    let result = match words[..] {
        ["FMV", "X", letter] => {
            let value = code.read(site.source(0)?, format(letter)?.1)?;
            code.extend(value, code.word, true)
        }
        ["FMV", letter, "X"] => code.read(site.source(0)?, format(letter)?.1)?,
        ["FCVT", to, from] => convert(site, code, format(to)?, format(from)?)?,
        [name, letter] if name.starts_with('F') => {
            let (Format::Float, bits) = format(letter)? else { return None };
            let registers = site.sources.iter().filter(|source| source.reg().is_some());
            let inputs: Vec<Temp> = registers.map(|source| code.read(source, bits)).collect::<Option<_>>()?;
            match exact(code, name, &inputs) {
                Some(value) => value,
                None => {
                    let value = arithmetic(code, name, &inputs)?;
                    rounded(site, code, value, inputs.len())
                }
            }
        }
        _ => return None,
    };
    code.write(site.result(0)?, result);
    Some(())
}

fn exact(code: &mut Code, name: &str, inputs: &[Temp]) -> Option<Temp> {
    let &[a, b] = inputs else { return None };
    let relations = match name {
        "FMIN" => return code.float(FloatOp::Min, inputs),
        "FMAX" => return code.float(FloatOp::Max, inputs),
        "FSGNJ" | "FSGNJN" | "FSGNJX" => {
            let magnitude = code.resize(a, a.bits - 1);
            let own = code.sign(a);
            let other = code.sign(b);
            let sign = match name {
                "FSGNJ" => other,
                "FSGNJN" => code.not(other),
                _ => code.int(IntOp::Xor, own, other),
            };
            return Some(code.join(magnitude, sign));
        }
        "FEQ" => EQUAL,
        "FLT" | "FLTQ" => LESS,
        "FLE" | "FLEQ" => LESS | EQUAL,
        _ => return None,
    };
    let holds = code.compare_floats(relations, a, b)?;
    Some(code.resize(holds, code.word))
}

fn arithmetic(code: &mut Code, name: &str, inputs: &[Temp]) -> Option<Temp> {
    match (name, inputs) {
        ("FADD", [_, _]) => code.float(FloatOp::Add, inputs),
        ("FSUB", &[a, b]) => code.subtract_floats(a, b),
        ("FMUL", [_, _]) => code.float(FloatOp::Mul, inputs),
        ("FDIV", [_, _]) => code.float(FloatOp::Div, inputs),
        ("FSQRT", [_]) => code.float(FloatOp::Sqrt, inputs),
        ("FMADD" | "FMSUB" | "FNMSUB" | "FNMADD", &[a, b, c]) => {
            code.fused([a, b, c], name.starts_with("FN"), matches!(name, "FMSUB" | "FNMADD"))
        }
        _ => None,
    }
}

/// By the rounding mode that is the source at this position.
fn rounded(site: &Site, code: &mut Code, value: Temp, position: usize) -> Temp {
    match site.imm(position).unwrap_or(TO_NEAREST) {
        TO_NEAREST => value,
        DYNAMIC => code.under_mode(site, value),
        other => {
            let mode = code.constant(other as u64, 32);
            code.rounded_by(mode, value)
        }
    }
}

fn convert(site: &Site, code: &mut Code, (to, bits): (Format, u8), (from, from_bits): (Format, u8)) -> Option<Temp> {
    let value = code.read(site.source(0)?, from_bits)?;
    if to == Format::Float {
        let result = code.convert(value, from, to, bits)?;
        return Some(rounded(site, code, result, 1));
    }
    let whole = match site.imm(1)? {
        1 => value,
        2 => code.float(FloatOp::Floor, &[value])?,
        3 => code.float(FloatOp::Ceil, &[value])?,
        _ => {
            let nearest = code.float(FloatOp::RoundToEven, &[value])?;
            rounded(site, code, nearest, 1)
        }
    };
    let result = code.convert(whole, from, to, bits)?;
    let is_nan = code.compare_floats(UNORDERED, value, value)?;
    let highest = u64::MAX >> (64 - bits) >> u8::from(to == Format::Signed);
    let result = code.constant_if(is_nan, highest, result);
    Some(code.extend(result, code.word, true))
}
