//! The instructions on one float.

use super::{flags, stem_and_form};
use crate::target::meaning::idioms::{EQUAL, GREATER, LESS, UNORDERED};
use crate::target::meaning::{Code, FloatOp, Format, Site, Temp};

fn bits_of(letter: &str) -> Option<u8> {
    match letter {
        "H" => Some(16),
        "S" | "W" => Some(32),
        "D" | "X" => Some(64),
        _ => None,
    }
}

/// The name without its last letter, and the width that the letter stands for.
fn peel(stem: &str) -> Option<(&str, u8)> {
    let (rest, letter) = stem.split_at_checked(stem.len().checked_sub(1)?)?;
    Some((rest, bits_of(letter)?))
}

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let (stem, form) = stem_and_form(site.opcode.name);
    let value = match (stem, form) {
        ("FMOVH0" | "FMOVS0" | "FMOVD0", "") => code.constant(0, bits_of(&stem[4..5])?),
        ("FMOVH" | "FMOVS" | "FMOVD", "i") => code.float_constant(float_immediate(site.imm(0)?), peel(stem)?.1)?,
        (_, "r") if stem.starts_with("FMOV") => {
            // FMOVWSr or FMOVHXr: the narrower of the two decides.
            let widths: Option<Vec<u8>> = (4..stem.len()).map(|at| bits_of(stem.get(at..=at)?)).collect();
            let value = code.read(site.source(0)?, widths?.into_iter().min()?)?;
            code.resize(value, site.result(0)?.element_bits()?)
        }
        ("F128CSEL", "") | ("FCSELH" | "FCSELS" | "FCSELD", "rrr") => return select(site, code),
        ("FABD16" | "FABD32" | "FABD64", "") => compute(site, code, "FABD", stem[4..].parse().ok()?)?,
        (_, "r" | "ri") if stem.contains("CVT") => convert(site, code, stem)?,
        (_, "r" | "ri" | "rr" | "rrr") => {
            let (mnemonic, bits) = peel(stem)?;
            if matches!(mnemonic, "FCMP" | "FCMPE" | "FCCMP" | "FCCMPE") {
                return compare(site, code, bits);
            }
            compute(site, code, mnemonic, bits)?
        }
        _ => return None,
    };
    code.write(site.result(0)?, value);
    Some(())
}

/// A sign, three bits of an exponent, and four of a fraction.
pub(in crate::target::aarch64) fn float_immediate(encoding: i64) -> f64 {
    let exponent = (encoding >> 4 & 7 ^ 4) as i32 - 3;
    let magnitude = (16 + (encoding & 15)) as f64 / 16.0 * 2f64.powi(exponent);
    if encoding >> 7 & 1 == 1 { -magnitude } else { magnitude }
}

fn select(site: &Site, code: &mut Code) -> Option<()> {
    let condition = flags::holds(code, site.imm(2)?)?;
    code.select_register(site.result(0)?, condition, site.source(0)?, site.source(1)?)
}

fn compare(site: &Site, code: &mut Code, bits: u8) -> Option<()> {
    let a = code.read(site.source(0)?, bits)?;
    let b = site.source(1).and_then(|source| code.read(source, bits)).unwrap_or_else(|| code.constant(0, bits));
    let mut flags = code.compare_floats(UNORDERED, a, b)?;
    for relations in [GREATER | EQUAL | UNORDERED, EQUAL, LESS] {
        let bit = code.compare_floats(relations, a, b)?;
        flags = code.join(flags, bit);
    }
    if site.sources.len() == 4 { flags::write_if(site, code, flags) } else { flags::write(code, flags) }
}

fn rounding(letter: &str) -> Option<FloatOp> {
    match letter {
        "N" | "X" | "I" => Some(FloatOp::RoundToEven),
        "M" => Some(FloatOp::Floor),
        "P" => Some(FloatOp::Ceil),
        "Z" => Some(FloatOp::Truncate),
        _ => None,
    }
}

fn compute(site: &Site, code: &mut Code, mnemonic: &str, bits: u8) -> Option<Temp> {
    let inputs: Vec<Temp> = site.sources.iter().map(|source| code.read(source, bits)).collect::<Option<_>>()?;
    let result = match (mnemonic, &inputs[..]) {
        ("FABS", &[a]) => return Some(code.abs_float(a)),
        ("FNEG", &[a]) => return Some(code.negate_float(a)),
        ("FSQRT", [_]) => code.float(FloatOp::Sqrt, &inputs)?,
        (_, [_]) => code.float(rounding(mnemonic.strip_prefix("FRINT")?)?, &inputs)?,
        ("FADD", [_, _]) => code.float(FloatOp::Add, &inputs)?,
        ("FSUB", &[a, b]) => code.subtract_floats(a, b)?,
        ("FABD", &[a, b]) => code.subtract_floats(a, b).map(|difference| code.abs_float(difference))?,
        ("FMUL", [_, _]) => code.float(FloatOp::Mul, &inputs)?,
        ("FNMUL", [_, _]) => code.float(FloatOp::Mul, &inputs).map(|product| code.negate_float(product))?,
        ("FDIV", [_, _]) => code.float(FloatOp::Div, &inputs)?,
        ("FMINNM" | "FMAXNM" | "FMIN" | "FMAX", [_, _]) => {
            let chosen = code.float(if mnemonic.starts_with("FMIN") { FloatOp::Min } else { FloatOp::Max }, &inputs)?;
            if mnemonic.ends_with("NM") { chosen } else { code.nan_wins(chosen, &inputs)? }
        }
        ("FMADD" | "FMSUB" | "FNMADD" | "FNMSUB", &[a, b, c]) => {
            code.fused([a, b, c], matches!(mnemonic, "FMSUB" | "FNMADD"), mnemonic.starts_with("FN"))?
        }
        _ => return None,
    };
    Some(code.under_mode(site, result))
}

/// `FCVTDS` has the new format first, `SCVTFUWS` the integer's, and so has `FCVTZUUWS`. The `U` before those is for
/// "unscaled", and an `S` there gives the integer a number of fraction bits.
fn convert(site: &Site, code: &mut Code, stem: &str) -> Option<Temp> {
    let (rest, float_bits) = peel(stem)?;
    let (mnemonic, other_bits) = peel(rest)?;
    let source = site.source(0)?;
    let scaled = |code: &mut Code, value: Temp, sign: i64| match site.imm(1) {
        Some(fraction_bits) => {
            let exponent = code.constant(fraction_bits.wrapping_mul(sign) as u64, 32);
            code.float(FloatOp::Scale, &[value, exponent])
        }
        None => Some(value),
    };
    let format = |letter: &str| if letter == "S" { Format::Signed } else { Format::Unsigned };
    // A conversion between a half and a number with fraction bits is left opaque.
    let is_modelled = float_bits > 16 || site.sources.len() == 1;
    let result = match mnemonic {
        "FCVT" => {
            let value = code.read(source, float_bits)?;
            code.convert(value, Format::Float, Format::Float, other_bits)?
        }
        "SCVTFU" | "UCVTFU" | "SCVTFS" | "UCVTFS" if is_modelled => {
            let value = code.read(source, other_bits)?;
            let whole = code.convert(value, format(&mnemonic[..1]), Format::Float, float_bits)?;
            scaled(code, whole, -1)?
        }
        _ => {
            let (mode, sign) = mnemonic.strip_prefix("FCVT")?.strip_suffix(['U', 'S'])?.split_at_checked(1)?;
            if !is_modelled {
                return None;
            }
            let value = code.read(source, float_bits)?;
            let value = scaled(code, value, 1)?;
            let whole = if mode == "Z" { value } else { code.float(rounding(mode)?, &[value])? };
            return code.convert(whole, Format::Float, format(sign), other_bits);
        }
    };
    Some(code.under_mode(site, result))
}
