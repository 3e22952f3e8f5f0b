//! GlobalISel's float opcodes.
//!
//! A GPU's selector may choose an approximate instruction without any flag in the dump, so there all arithmetic counts
//! as inexact.

use super::idioms::{EQUAL, GREATER, LESS, UNORDERED};
use super::{Arg, Code, FloatOp, Format, IntOp, Site, Temp};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name.strip_prefix("G_")?;
    if site.results.len() != 1 {
        return None;
    }
    code.for_each_element(site, |code, inputs, bits| {
        if let Some(value) = exact(site, code, name, inputs) {
            return Some(vec![value]);
        }
        let value = rounded(code, name.trim_start_matches("STRICT_"), inputs, bits)?;
        let is_gpu = site.target.wave.is_some();
        Some(vec![if is_gpu { code.inexact(value, site.opcode.name) } else { value }])
    })
}

/// The relations that a predicate such as `ole` accepts.
fn float_predicate(name: &str) -> Option<u64> {
    let ordered = match name.get(1..)? {
        "alse" | "no" => 0,
        "eq" => EQUAL,
        "gt" => GREATER,
        "ge" => GREATER | EQUAL,
        "lt" => LESS,
        "le" => LESS | EQUAL,
        "ne" => LESS | GREATER,
        "rd" | "rue" => LESS | GREATER | EQUAL,
        _ => return None,
    };
    Some(if name.starts_with(['u', 't']) { ordered | UNORDERED } else { ordered })
}

fn exact(site: &Site, code: &mut Code, name: &str, inputs: &[Temp]) -> Option<Temp> {
    match (name, inputs) {
        ("FNEG", &[a]) => Some(code.negate_float(a)),
        ("FABS", &[a]) => Some(code.abs_float(a)),
        ("FCOPYSIGN", &[magnitude, other]) if magnitude.bits > 1 => {
            let rest = code.resize(magnitude, magnitude.bits - 1);
            let sign = code.sign(other);
            Some(code.join(rest, sign))
        }
        ("IS_FPCLASS", &[a, classes]) => code.is_of_class(a, classes),
        ("FCMP", &[a, b]) => {
            let Arg::Predicate(predicate) = site.source(0)? else { return None };
            code.compare_floats(float_predicate(predicate.text())?, a, b)
        }
        _ => None,
    }
}

fn rounded(code: &mut Code, name: &str, inputs: &[Temp], bits: u8) -> Option<Temp> {
    let op = match (name, inputs) {
        ("FADD", _) => FloatOp::Add,
        ("FMUL", _) => FloatOp::Mul,
        ("FDIV", _) => FloatOp::Div,
        ("FMA", _) => FloatOp::Fma,
        ("FSQRT", _) => FloatOp::Sqrt,
        ("FMINNUM" | "FMINNUM_IEEE" | "FMINIMUMNUM" | "FMINIMUM", _) => FloatOp::Min,
        ("FMAXNUM" | "FMAXNUM_IEEE" | "FMAXIMUMNUM" | "FMAXIMUM", _) => FloatOp::Max,
        ("FFLOOR", _) => FloatOp::Floor,
        ("FCEIL", _) => FloatOp::Ceil,
        ("INTRINSIC_TRUNC", _) => FloatOp::Truncate,
        ("FRINT" | "FNEARBYINT" | "INTRINSIC_ROUNDEVEN", _) => FloatOp::RoundToEven,
        ("FLDEXP", _) => FloatOp::Scale,
        ("FCANONICALIZE", _) => FloatOp::Canonicalize,
        ("FSUB", &[a, b]) => return code.subtract_floats(a, b),
        ("FMAD", &[a, b, c]) => {
            let product = code.float(FloatOp::Mul, &[a, b])?;
            return code.float(FloatOp::Add, &[product, c]);
        }
        ("FPEXT" | "FPTRUNC", &[a]) => return code.convert(a, Format::Float, Format::Float, bits),
        ("SITOFP", &[a]) => return code.convert(a, Format::Signed, Format::Float, bits),
        ("UITOFP", &[a]) => return code.convert(a, Format::Unsigned, Format::Float, bits),
        ("FPTOSI", &[a]) => return to_integer(code, a, Format::Signed, bits),
        ("FPTOUI", &[a]) => return to_integer(code, a, Format::Unsigned, bits),
        _ => return None,
    };
    let result = code.float(op, inputs)?;
    if matches!(name, "FMINIMUM" | "FMAXIMUM") { code.nan_wins(result, inputs) } else { Some(result) }
}

/// A float that does not fit gives an undefined result.
fn to_integer(code: &mut Code, value: Temp, format: Format, bits: u8) -> Option<Temp> {
    let result = code.convert(value, Format::Float, format, bits)?;
    let whole = code.float(FloatOp::Truncate, &[value])?;
    let back = code.convert(result, format, Format::Float, value.bits)?;
    let is_changed = code.compare_floats(LESS | GREATER | UNORDERED, back, whole)?;
    // The highest integer may round up to the first float that does not fit.
    let highest = u64::MAX >> (64 - bits) >> u8::from(format == Format::Signed);
    let is_highest = code.int_with(IntOp::Equal, result, highest);
    let is_outside = if bits > 16 { code.int(IntOp::Or, is_changed, is_highest) } else { is_changed };
    Some(code.spoil_if(is_outside, result))
}

impl Code {
    /// `result`, or a NaN if one of the two inputs is one.
    pub fn nan_wins(&mut self, result: Temp, inputs: &[Temp]) -> Option<Temp> {
        let &[a, b] = inputs else { return None };
        let has_nan = self.compare_floats(UNORDERED, a, b)?;
        let nan = self.float(FloatOp::Add, inputs)?;
        Some(self.select(has_nan, nan, result))
    }
}
