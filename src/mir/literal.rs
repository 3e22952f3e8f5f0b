//! Reads the text of an operand that is no register.

use super::syntax::ValueSyntax;
use crate::target::{GenericType, Name, Reg, RegMask};

/// An operand that means the same on every target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// `i16 -3` or `i1 true`. One of 32 or 64 bits is a plain immediate.
    Integer {
        bits: u16,
        value: i64,
    },
    /// `float 1.5`, with its IEEE encoding.
    Float {
        bits: u16,
        encoding: u64,
    },
    /// `intpred(slt)` or `floatpred(oeq)`
    Predicate {
        is_float: bool,
        name: Name,
    },
    Symbol(Box<Symbol>),
    /// `intrinsic(@llvm.amdgcn.if)`
    Intrinsic(Name),
    /// `debug-location !3` or `debug-instr-number 2`, which say nothing about what the instruction computes.
    DebugNote,
    /// `pcsections !0` and its like, which are printed among the operands and are none.
    Attachment,
    Other,
}

/// `target-flags(amdgpu-rel32-lo) @table + 4`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub referent: Referent,
    pub offset: i64,
    pub target_flags: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// `@name` or `&name`, without quotes.
    Global(Name),
    /// `%const.0`
    Constant(u32),
    /// `%jump-table.0`
    JumpTable(u32),
}

const ATTACHMENTS: [&str; 6] =
    ["pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker", "pcsections", "mmra", "cfi-type"];

pub(super) fn read(text: &str) -> ValueSyntax<'_> {
    let value = if text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        // 1 /* sideeffect attdialect */
        text.split([' ', '/']).next().and_then(integer).map(ValueSyntax::Immediate)
    } else if let Some(value) = text.strip_prefix("i32 ").or(text.strip_prefix("i64 ")) {
        integer(value).map(ValueSyntax::Immediate)
    } else if let Some(number) = numbered(text, "%bb.") {
        Some(ValueSyntax::Block(number))
    } else if let Some(slot) = slot(text) {
        Some(ValueSyntax::Slot(slot))
    } else if let Some(name) = text.strip_prefix("%subreg.") {
        Some(ValueSyntax::SubregIndex(name))
    } else {
        register_mask(text).map(ValueSyntax::RegMask)
    };
    value.unwrap_or_else(|| ValueSyntax::Literal(literal(text).unwrap_or(Literal::Other)))
}

/// LLVM prints some 64-bit immediates with a sign, and some without.
fn integer(digits: &str) -> Option<i64> {
    digits.parse().or_else(|_| digits.parse().map(u64::cast_signed)).ok()
}

/// The 3 of `%stack.3` or `%stack.3.name`.
fn numbered(text: &str, prefix: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.split('.').next()?.parse().ok()
}

pub(super) fn slot(text: &str) -> Option<Reg> {
    numbered(text, "%stack.").map(Reg::slot).or_else(|| numbered(text, "%fixed-stack.").map(Reg::fixed_slot))
}

fn register_mask(text: &str) -> Option<RegMask<'_>> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Some(RegMask::Named(text));
    }
    let list = text.strip_prefix("<regmask").or(text.strip_prefix("CustomRegMask("))?;
    let preserved = list.split([' ', ',', ')', '>']).filter_map(|word| word.strip_prefix('$')).collect();
    let count = list.strip_suffix(" more...>").and_then(|list| list.rsplit(' ').next());
    Some(RegMask::Listed { preserved, left_out: count.map(|count| count.parse().unwrap_or(u32::MAX)) })
}

fn literal(text: &str) -> Option<Literal> {
    let argument_of = |function: &str| text.strip_prefix(function)?.strip_suffix(')').map(Name::new);
    if let Some(name) = argument_of("intpred(") {
        return Some(Literal::Predicate { is_float: false, name });
    }
    if let Some(name) = argument_of("floatpred(") {
        return Some(Literal::Predicate { is_float: true, name });
    }
    if let Some(name) = argument_of("intrinsic(@") {
        return Some(Literal::Intrinsic(name));
    }
    if text.starts_with("debug-") {
        return Some(Literal::DebugNote);
    }
    if ATTACHMENTS.iter().any(|word| text.starts_with(word)) {
        return Some(Literal::Attachment);
    }
    if let Some(symbol) = symbol(text) {
        return Some(Literal::Symbol(Box::new(symbol)));
    }
    typed_constant(text)
}

/// Splits `@table + 4`.
pub(super) fn with_offset(text: &str) -> (&str, i64) {
    for (operator, sign) in [(" + ", 1), (" - ", -1)] {
        if let Some((base, digits)) = text.rsplit_once(operator)
            && let Ok(offset) = digits.parse::<i64>()
        {
            return (base, offset.wrapping_mul(sign));
        }
    }
    (text, 0)
}

fn symbol(text: &str) -> Option<Symbol> {
    let (target_flags, text) = match text.strip_prefix("target-flags(") {
        Some(rest) => rest.split_once(") ")?,
        None => ("", text),
    };
    let (name, offset) = with_offset(text);
    let referent = if let Some(number) = numbered(name, "%const.") {
        Referent::Constant(number)
    } else if let Some(number) = numbered(name, "%jump-table.") {
        Referent::JumpTable(number)
    } else if name.ends_with(']') {
        // The text of inline assembly: &"s_nop 0" [sideeffect] [attdialect]
        return None;
    } else {
        Referent::Global(Name::new(name.strip_prefix(['@', '&'])?.trim_matches('"')))
    };
    Some(Symbol { referent, offset, target_flags: Name::new(target_flags) })
}

/// A constant of LLVM IR: `i8 -1`, `i1 true`, `half 0xH3C00` or `double 2.500000e-01`.
pub fn typed_constant(text: &str) -> Option<Literal> {
    let (type_name, value) = text.split_once(' ')?;
    match type_name {
        "half" | "bfloat" => {
            Some(Literal::Float { bits: 16, encoding: u64::from_str_radix(value.get(3..)?, 16).ok()? })
        }
        "float" => Some(Literal::Float { bits: 32, encoding: narrowed(double(value)?).into() }),
        "double" => Some(Literal::Float { bits: 64, encoding: double(value)?.to_bits() }),
        _ => {
            let value = match value {
                "true" => -1,
                "false" => 0,
                _ => value.parse().ok()?,
            };
            Some(Literal::Integer { bits: type_name.strip_prefix('i')?.parse().ok()?, value })
        }
    }
}

/// LLVM IR writes a `float` as the `double` of the same value, in decimal or as its bits.
fn double(text: &str) -> Option<f64> {
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(f64::from_bits),
        None => text.parse().ok(),
    }
}

fn narrowed(value: f64) -> u32 {
    if !value.is_nan() {
        return (value as f32).to_bits();
    }
    // A cast need not keep a NaN's payload.
    let sign = (value.to_bits() >> 32) as u32 & 0x8000_0000;
    let payload = (value.to_bits() >> 29) as u32 & 0x007F_FFFF;
    sign | 0x7F80_0000 | payload
}

/// `s32`, `p1` or `<8 x s16>`. A scalable vector has no type here.
pub(super) fn generic_type(text: &str) -> Option<GenericType> {
    let (elements, element) = match text.strip_prefix('<') {
        Some(vector) => vector.trim_end_matches('>').split_once(" x ")?,
        None => ("1", text),
    };
    Some(GenericType {
        elements: elements.parse().ok()?,
        number: element.trim_start_matches(char::is_alphabetic).parse().ok()?,
        is_pointer: element.starts_with('p'),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_keep_their_encoding() {
        let float = |bits, encoding| ValueSyntax::Literal(Literal::Float { bits, encoding });
        assert_eq!(read("float 1.500000e+00"), float(32, 0x3FC0_0000));
        assert_eq!(read("float 0x3FB99999A0000000"), float(32, 0.1f32.to_bits().into()));
        assert_eq!(read("float 0xFFF4000000000000"), float(32, 0xFFA0_0000));
        assert_eq!(read("half 0xH3C00"), float(16, 0x3C00));
        assert_eq!(read("double -2.000000e+00"), float(64, 0xC000 << 48));
    }

    #[test]
    fn integers_keep_their_width_and_sign() {
        assert_eq!(read("18446744073709551615"), ValueSyntax::Immediate(-1));
        assert_eq!(read("i32 -7"), ValueSyntax::Immediate(-7));
        assert_eq!(read("i1 true"), ValueSyntax::Literal(Literal::Integer { bits: 1, value: -1 }));
    }

    #[test]
    fn symbols_and_predicates_keep_their_names() {
        let symbol = |referent, offset, flags| Some(Symbol { referent, offset, target_flags: Name::new(flags) });
        let global = Referent::Global(Name::new("a + b"));
        assert_eq!(super::symbol("target-flags(x, y) @\"a + b\" - 4"), symbol(global, -4, "x, y"));
        assert_eq!(super::symbol("%const.2 + 8"), symbol(Referent::Constant(2), 8, ""));
        assert_eq!(literal("intpred(slt)"), Some(Literal::Predicate { is_float: false, name: Name::new("slt") }));
    }

    #[test]
    fn a_mask_says_whether_it_was_cut() {
        let listed = |left_out| ValueSyntax::RegMask(RegMask::Listed { preserved: vec!["a", "b"], left_out });
        assert_eq!(read("<regmask $a $b and 9 more...>"), listed(Some(9)));
        assert_eq!(read("CustomRegMask($a,$b)"), listed(None));
    }
}
