//! How the vector ALU's encodings feed an operation and take its result: modifiers, SDWA, DPP, packed forms and VOPD.

use super::super::processors::generation;
use super::super::vector::value_types;
use super::super::{contains_any, starts_with_any};
use super::arithmetic::{self, Options};
use super::scalar::relations;
use super::{floats, lanes};
use crate::target::InstrFlags;
use crate::target::meaning::{Arg, Code, FloatOp, Format, IntOp, Signature, Site, Temp, opaque};

/// The bits of a source's modifiers.
const NEGATE: i64 = 1;
const ABSOLUTE: i64 = 2;
const HIGH_HALF: i64 = 4;
/// In a packed form, the upper result takes the high half. In another, on the first source, the result goes there.
const SECOND_HIGH_HALF: i64 = 8;

const ENCODING_WORDS: [&str; 12] =
    ["e32", "e64", "sdwa", "dpp", "t16", "fake16", "opsel", "gfx9", "gfx11", "nosdst", "pseudo", "term"];

/// `ADD_F16` for `V_ADD_F16_fake16_e64`.
fn operation_of(name: &str) -> String {
    let words = name.split('_').skip(1).filter(|word| !ENCODING_WORDS.contains(word) && !word.starts_with("gfx"));
    words.filter(|word| !matches!(*word, "PSEUDO" | "DPP")).collect::<Vec<_>>().join("_")
}

#[derive(Clone, Copy)]
struct Kind {
    bits: u8,
    is_float: bool,
}

/// The type of a source. Most have the last type in the name.
fn source_kind(operation: &str, position: usize) -> Option<Kind> {
    let (first, last) = (value_types(operation).next()?, value_types(operation).last()?);
    let integer = |bits: u8| Some(Kind { bits, is_float: false });
    match position {
        _ if operation.contains("UBYTE") => integer(32),
        0 if operation.contains("REV_") && last.bits == 64 => integer(32),
        1 if starts_with_any(operation, &["LSHL_", "LSHR_", "ASHR_", "TRIG_"]) && last.bits == 64 => integer(32),
        1 if operation.starts_with("LDEXP") => integer(last.bits.min(32) as u8),
        1 if operation.contains("CLASS") => integer(16),
        2 if starts_with_any(operation, &["MAD_U", "MAD_I", "MAD_NC"]) => integer(first.bits as u8),
        2 if operation.starts_with("ALIGNB") => integer(16),
        _ if contains_any(operation, &["SAD_", "LERP", "SAT_PK", "CVT_PK_U8"]) => integer(32),
        _ if (1..=64).contains(&last.bits) => Some(Kind { bits: last.bits as u8, is_float: last.is_float }),
        _ => None,
    }
}

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    if name.starts_with("V_DUAL_") {
        return dual(site, code);
    }
    if !name.starts_with("V_") {
        return None;
    }
    if name.ends_with("_term") {
        code.mark_terminator();
    }
    let operation = operation_of(name);
    if let Some(operation) = operation.strip_prefix("PK_") {
        return packed(site, code, operation);
    }
    if operation.contains("_MIX") {
        return mixed(site, code, &operation);
    }
    let (mut inputs, mask) = sources(site, code, &operation)?;
    let mut is_enabled = None;
    if site.named("dpp_ctrl").is_some() {
        let (moved, enabled) = lanes::from_other_thread(site, code, *inputs.first()?)?;
        inputs[0] = moved;
        is_enabled = Some(enabled);
    }
    if let Some(condition) = operation.strip_prefix("CMP") {
        return compare(site, code, condition, &inputs, is_enabled);
    }
    let mut value = compute(site, code, &operation, &inputs, mask.as_ref())?;
    if let Some(is_enabled) = is_enabled {
        let old = code.read(site.named("old").or(site.named("src2"))?, value.bits)?;
        value = code.select(is_enabled, value, old);
    }
    write_result(site, code, value)
}

fn reads_mask(operation: &str) -> bool {
    starts_with_any(operation, &["CNDMASK", "ADDC", "SUBB"])
}

/// The numbers that go into the operation, and its mask.
fn sources(site: &Site, code: &mut Code, operation: &str) -> Option<(Vec<Temp>, Option<Arg>)> {
    let mut mask = if reads_mask(operation) { Some(code.vcc()) } else { None };
    let mut inputs = Vec::new();
    // These have nothing but plain sources.
    let is_plain = site.opcode.name.ends_with("64_PSEUDO") || contains_any(operation, &["AK_F", "MK_F"]);
    if !is_plain && !site.has_layout() {
        return None;
    }
    for (position, name) in ["src0", "src1", "src2"].into_iter().enumerate() {
        let Some(source) = (if is_plain { site.source(position) } else { site.named(name) }) else { break };
        if position == 2 && mask.is_some() {
            mask = Some(source.clone());
            break;
        }
        let kind = source_kind(operation, position)?;
        let modifiers = site.setting(&format!("{name}_modifiers"));
        let takes_float_modifiers = kind.is_float || starts_with_any(operation, &["CNDMASK", "MOV"]);
        let mut value = match site.named(&format!("{name}_sel")) {
            Some(selector) => {
                let (offset, bits) = sdwa_field(selector.imm()?)?;
                let field = code.read_at(source, offset.into(), bits.min(kind.bits))?;
                // LLVM moved the bit that asks for the sign from 1, which floats use for negation, to 16.
                let is_signed = modifiers & 16 != 0 || !kind.is_float && modifiers & NEGATE != 0;
                code.extend(field, kind.bits, is_signed)
            }
            None => {
                // A 16-bit register names its own half, which the modifier only repeats.
                let is_high = modifiers & HIGH_HALF != 0 && kind.bits == 16 && source.bits() != Some(16);
                code.read_at(source, if is_high { 16 } else { 0 }, kind.bits)?
            }
        };
        if takes_float_modifiers && (kind.is_float || site.named("src0_sel").is_none()) {
            value = modified_input(code, value, modifiers);
        }
        inputs.push(value);
    }
    if inputs.is_empty() { None } else { Some((inputs, mask)) }
}

fn modified_input(code: &mut Code, mut value: Temp, modifiers: i64) -> Temp {
    if modifiers & ABSOLUTE != 0 {
        value = code.abs_float(value);
    }
    if modifiers & NEGATE != 0 {
        value = code.negate_float(value);
    }
    value
}

/// The offset and width of the byte, word or whole register that an SDWA selector names.
fn sdwa_field(selector: i64) -> Option<(u8, u8)> {
    match selector {
        0..=3 => Some((8 * selector as u8, 8)),
        4 | 5 => Some((16 * (selector as u8 - 4), 16)),
        6 => Some((0, 32)),
        _ => None,
    }
}

fn compare(site: &Site, code: &mut Code, rest: &str, inputs: &[Temp], is_enabled: Option<Temp>) -> Option<()> {
    let &[a, b] = inputs else { return None };
    let [prefix, condition, type_name] = rest.split('_').collect::<Vec<_>>()[..] else { return None };
    let mut holds = if condition == "CLASS" {
        code.is_of_class(a, b)?
    } else if type_name.starts_with('F') {
        code.compare_floats(relations(condition)?, a, b)?
    } else {
        code.compare(relations(condition)?, a, b, type_name.starts_with('I'))
    };
    if let Some(is_enabled) = is_enabled {
        // A compare has no old value for the threads that DPP leaves out.
        let unknown = code.undefined(1);
        holds = code.select(is_enabled, holds, unknown);
    }
    if prefix.ends_with('X') {
        let mask = code.ballot(holds);
        code.set_exec(mask);
    }
    if !site.opcode.name.contains("nosdst") {
        let result = site.result(0).cloned().unwrap_or_else(|| code.vcc());
        code.write_truth(&result, holds);
    }
    Some(())
}

fn compute(site: &Site, code: &mut Code, operation: &str, inputs: &[Temp], mask: Option<&Arg>) -> Option<Temp> {
    let clamp = site.setting("clamp") != 0;
    let word = operation.split('_').next()?;
    let (value, carry) = match *inputs {
        [no, yes] if word == "CNDMASK" => {
            let picks_second = code.read_truth(mask?)?;
            return Some(code.select(picks_second, yes, no));
        }
        [a, b] if mask.is_some() || operation.contains("_CO_") => {
            let op = if word.starts_with("ADD") { IntOp::Add } else { IntOp::Sub };
            let carry_in = match mask {
                Some(mask) => Some(code.read_truth(mask)?),
                None => None,
            };
            let [sum, carry] =
                code.add_with_carry(op, if word.ends_with("REV") { [b, a] } else { [a, b] }, carry_in, false);
            let limit = if op == IntOp::Add { u64::MAX } else { 0 };
            (if clamp { code.constant_if(carry, limit, sum) } else { sum }, carry)
        }
        [a, b, c] if word == "MAD" && c.bits == 64 && a.bits == 32 && !clamp => {
            let [sum, carry] = arithmetic::multiply_add(code, [a, b, c], operation.ends_with("I32"));
            if site.results.len() == 1 {
                return Some(sum);
            }
            (sum, carry)
        }
        [a, b, c] if word == "BITOP3" => {
            return Some(arithmetic::by_truth_table(code, [a, b, c], site.setting("bitop3")));
        }
        _ if site.results.len() != 1 || operation.starts_with("DIV_FMAS") => return None,
        _ => return pure(code, operation, inputs, site.setting("omod"), clamp, site.promises),
    };
    let carry_register = site.result(1).cloned().unwrap_or_else(|| code.vcc());
    code.write_truth(&carry_register, carry);
    Some(value)
}

/// An operation with one result and no mask. One that is not modelled is opaque, between exact modifiers.
fn pure(
    code: &mut Code,
    operation: &str,
    inputs: &[Temp],
    omod: i64,
    clamp: bool,
    promises: InstrFlags,
) -> Option<Temp> {
    let result_type = value_types(operation).next()?;
    let has_floats = value_types(operation).any(|value_type| value_type.is_float);
    let modelled = if has_floats {
        floats::compute(code, operation, inputs)
    } else {
        arithmetic::compute(code, operation, inputs, Options { clamp, promises })
    };
    let is_pair = operation.starts_with("CVT_PK") || operation.contains("SAD_");
    let has_float_result = result_type.is_float && !is_pair && !operation.contains("BF16");
    let value = modelled.unwrap_or_else(|| {
        let mut signature = Signature::named(&format!("V_{operation}"));
        if !has_float_result {
            signature = signature.with(clamp.into()).with(omod as u64);
        }
        let mut inputs = inputs.to_vec();
        if let [a, b, ..] = &mut inputs[..]
            && operation.contains("LEGACY")
        {
            // These multiply, so a pass may commute them.
            let lesser = code.min(*a, *b, false);
            let greater = code.max(*a, *b, false);
            *a = lesser;
            *b = greater;
        }
        opaque::function(code, signature, &inputs, if is_pair { 32 } else { result_type.bits.clamp(16, 64) as u8 })
    });
    if has_float_result { floats::modified_output(code, value, omod, clamp) } else { Some(value) }
}

fn write_result(site: &Site, code: &mut Code, value: Temp) -> Option<()> {
    let result = site.result(0)?;
    if result.bits()? > u32::from(value.bits).max(32) {
        return None;
    }
    if let Some(selector) = site.named("dst_sel") {
        return write_field(site, code, value, sdwa_field(selector.imm()?)?);
    }
    if value.bits != 16 || result.bits() == Some(16) {
        code.write(result, value);
        return Some(());
    }
    let generation = generation(site.target.subtarget);
    let has_halves = site.named("op_sel").is_some();
    let other = match generation {
        Some(8 | 9) if !has_halves && !site.opcode.name.contains("gfx9") => code.constant(0, 16),
        // The hardware keeps the other half, which LLVM does not count on.
        Some(10..) => code.undefined(16),
        _ => {
            let zero = code.constant(0, 16);
            code.spoil(zero)
        }
    };
    let is_high = has_halves && site.setting("src0_modifiers") & SECOND_HIGH_HALF != 0;
    let whole = if is_high { code.join(other, value) } else { code.join(value, other) };
    code.write(result, whole);
    Some(())
}

/// `dst_unused` says what the rest of the register gets: zeros, the sign above the field, or what it held.
fn write_field(site: &Site, code: &mut Code, value: Temp, (offset, bits): (u8, u8)) -> Option<()> {
    let result = site.result(0)?;
    let field = code.resize(value, bits);
    let unused = site.setting("dst_unused");
    if unused == 2 {
        let tied = site.implicit_reads.iter().find(|reg| reg.is_vector && reg.bits == 32)?;
        code.copy_bits(result, 0, &Arg::Reg(tied.clone()), 0, 32)?;
        code.write_at(result, offset.into(), field);
    } else {
        let extended = code.extend(field, 32, unused == 1);
        let placed = code.int_with(IntOp::ShiftLeft, extended, offset.into());
        code.write(result, placed);
    }
    Some(())
}

fn packed(site: &Site, code: &mut Code, operation: &str) -> Option<()> {
    let kind = source_kind(operation, 0).filter(|kind| kind.bits <= 32)?;
    let clamp = site.named("clamp")?.imm()? != 0;
    for (half, picks_high, negates) in [(0, HIGH_HALF, NEGATE), (1, SECOND_HIGH_HALF, ABSOLUTE)] {
        let mut inputs = Vec::new();
        for name in ["src0", "src1", "src2"] {
            let Some(source) = site.named(name) else { break };
            let modifiers = site.setting(&format!("{name}_modifiers"));
            // The move takes one result from each source, both by the first selector.
            let picks_high = if operation == "MOV_B32" { HIGH_HALF } else { picks_high };
            let offset = if modifiers & picks_high != 0 { kind.bits } else { 0 };
            let mut value = code.read_at(source, offset.into(), kind.bits)?;
            if offset > 0 && matches!(source, Arg::Imm(_)) {
                value = code.inexact(value, "the upper half of a packed constant, on which releases disagree");
            }
            inputs.push(if modifiers & negates != 0 { code.negate_float(value) } else { value });
        }
        let value = match operation {
            "MOV_B32" => *inputs.get(half as usize)?,
            _ => pure(code, operation, &inputs, 0, clamp, InstrFlags::empty())?,
        };
        code.write_at(site.result(0)?, half * u32::from(kind.bits), value);
    }
    Some(())
}

/// `V_FMA_MIX_F32` and its like, whose sources are each a float or a half of either kind.
fn mixed(site: &Site, code: &mut Code, operation: &str) -> Option<()> {
    if operation.contains("BF16") || site.named("dpp_ctrl").is_some() {
        return None;
    }
    let mut inputs = Vec::new();
    for name in ["src0", "src1", "src2"] {
        let source = site.named(name)?;
        let modifiers = site.setting(&format!("{name}_modifiers"));
        let mut value = code.read(source, 32)?;
        if modifiers & SECOND_HIGH_HALF != 0 {
            let half = code.extract(value, if modifiers & HIGH_HALF != 0 { 16 } else { 0 }, 16);
            value = code.convert(half, Format::Float, Format::Float, 32)?;
        }
        inputs.push(modified_input(code, value, modifiers));
    }
    let mut value = if operation.starts_with("FMA") {
        code.float(FloatOp::Fma, &inputs)?
    } else {
        floats::compute(code, "MAD_F32", &inputs)?
    };
    if operation.ends_with("F16") {
        value = code.convert(value, Format::Float, Format::Float, 16)?;
    }
    let value = floats::modified_output(code, value, 0, site.setting("clamp") != 0)?;
    let result = site.result(0)?;
    if let Some(kept) = site.named("vdst_in") {
        code.copy_bits(result, 0, kept, 0, 32)?;
    }
    code.write_at(result, if operation.contains("MIXHI") { 16 } else { 0 }, value);
    Some(())
}

/// `V_DUAL_FMAC_F32_e32_X_MOV_B32_e32_gfx11`: the sources of the first operation, and then those of the second.
fn dual(site: &Site, code: &mut Code) -> Option<()> {
    let (first, second) = site.opcode.name.strip_prefix("V_DUAL")?.split_once("_X")?;
    let mut sources = site.sources.iter();
    for (name, result) in [first, second].into_iter().zip(&site.results) {
        let operation = operation_of(name);
        let count = match operation.split('_').next()? {
            "MOV" => 1,
            "FMAC" | "FMAAK" | "FMAMK" | "DOT2C" => 3,
            _ => 2,
        };
        let mut inputs = Vec::new();
        for position in 0..count {
            let bits = if operation.starts_with("DOT") { 32 } else { source_kind(&operation, position)?.bits };
            inputs.push(code.read(sources.next()?, bits)?);
        }
        let value = if operation.starts_with("CNDMASK") {
            let vcc = code.vcc();
            let picks_second = code.read_truth(&vcc)?;
            code.select(picks_second, inputs[1], inputs[0])
        } else {
            pure(code, &operation, &inputs, 0, false, InstrFlags::empty())?
        };
        code.write(result, value);
    }
    if sources.next().is_none() { Some(()) } else { None }
}
