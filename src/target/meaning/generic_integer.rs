//! GlobalISel's integer opcodes. One on vectors works on each element.

use super::idioms::{EQUAL, GREATER, LESS};
use super::{Arg, Code, Doubt, IntOp, Site, Temp};
use crate::target::InstrFlags;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name.strip_prefix("G_")?;
    code.for_each_element(site, |code, inputs, bits| match site.results.len() {
        1 => Some(vec![with_one_result(site, code, name, inputs, bits)?]),
        _ => Some(with_two_results(code, name, inputs)?.to_vec()),
    })
}

impl Code {
    /// `compute` gets one element of each source that is a number, and the width of an element of the first result.
    pub fn for_each_element(
        &mut self,
        site: &Site,
        mut compute: impl FnMut(&mut Code, &[Temp], u8) -> Option<Vec<Temp>>,
    ) -> Option<()> {
        let result_bits = site.result(0)?.element_bits()?;
        for element in 0..site.result(0)?.elements() {
            let mut inputs = Vec::new();
            for source in &site.sources {
                match source {
                    Arg::Reg(reg) => {
                        let bits = source.element_bits()?;
                        let offset = if reg.elements > 1 { element * u32::from(bits) } else { 0 };
                        inputs.push(self.read_at(source, offset, bits)?);
                    }
                    Arg::Imm(_) => inputs.push(self.read(source, 64)?),
                    _ => {}
                }
            }
            for (result, value) in site.results.iter().zip(compute(self, &inputs, result_bits)?) {
                let bits = result.element_bits()?;
                // A CPU's vector compares give all ones.
                let is_mask = value.bits == 1 && result.elements() > 1 && site.opcode.name.ends_with("CMP");
                let value = self.extend(value, bits, is_mask);
                self.write_at(result, element * u32::from(bits), value);
            }
        }
        Some(())
    }
}

fn plain_op(name: &str) -> Option<IntOp> {
    Some(match name {
        "ADD" | "PTR_ADD" => IntOp::Add,
        "SUB" => IntOp::Sub,
        "MUL" => IntOp::Mul,
        "UMULH" => IntOp::UnsignedMulHigh,
        "SMULH" => IntOp::SignedMulHigh,
        "UDIV" => IntOp::UnsignedDiv,
        "SDIV" => IntOp::SignedDiv,
        "AND" | "PTRMASK" => IntOp::And,
        "OR" => IntOp::Or,
        "XOR" => IntOp::Xor,
        "SHL" => IntOp::ShiftLeft,
        "LSHR" => IntOp::ShiftRight,
        "ASHR" => IntOp::SignedShiftRight,
        _ => return None,
    })
}

/// The relations that a predicate such as `sle` accepts, and whether it is signed.
pub fn integer_predicate(name: &str) -> Option<(u64, bool)> {
    let relations = match name.trim_start_matches(['s', 'u']) {
        "eq" => EQUAL,
        "ne" => LESS | GREATER,
        "lt" => LESS,
        "le" => LESS | EQUAL,
        "gt" => GREATER,
        "ge" => GREATER | EQUAL,
        _ => return None,
    };
    Some((relations, name.starts_with('s')))
}

fn with_one_result(site: &Site, code: &mut Code, name: &str, inputs: &[Temp], bits: u8) -> Option<Temp> {
    let is_signed = name.starts_with('S');
    let width = || u8::try_from(site.source(1)?.imm()?).ok().filter(|width| (1..=bits).contains(width));
    Some(match (name, inputs) {
        (_, &[a, b]) if plain_op(name).is_some() => code.promised(site.promises, plain_op(name)?, a, b),
        ("CONSTANT" | "FCONSTANT" | "PTRTOINT" | "INTTOPTR", &[a]) => a,
        ("TRUNC", &[a]) => truncated(site, code, a, bits),
        ("ZEXT", &[a]) if site.promises.contains(InstrFlags::NON_NEGATIVE) => {
            let is_negative = code.sign(a);
            code.doubt_if(is_negative, a, Doubt::BrokenPromise)
        }
        ("ZEXT" | "SEXT", &[a]) => code.extend(a, bits, is_signed),
        ("ANYEXT", &[a]) if bits > a.bits => {
            let upper = code.undefined(bits - a.bits);
            code.join(a, upper)
        }
        ("SEXT_INREG", &[a, _]) => code.low_bits(a, width()?, true),
        ("ASSERT_ZEXT" | "ASSERT_SEXT", &[a, _]) => {
            let extended = code.low_bits(a, width()?, name == "ASSERT_SEXT");
            let is_broken = code.differs(extended, a);
            code.doubt_if(is_broken, a, Doubt::BrokenPromise)
        }
        ("ASSERT_ALIGN", &[a, _]) => {
            let low = code.int_with(IntOp::And, a, site.source(1)?.imm()?.wrapping_sub(1) as u64);
            let is_broken = code.is_nonzero(low);
            code.doubt_if(is_broken, a, Doubt::BrokenPromise)
        }
        ("UREM" | "SREM", &[_, _]) => with_two_results(code, if is_signed { "SDIVREM" } else { "UDIVREM" }, inputs)?[1],
        ("SMIN" | "UMIN", &[a, b]) => code.min(a, b, is_signed),
        ("SMAX" | "UMAX", &[a, b]) => code.max(a, b, is_signed),
        ("ABS", &[a]) => code.abs(a),
        ("UADDSAT" | "SADDSAT", &[a, b]) => code.saturating(IntOp::Add, a, b, is_signed),
        ("USUBSAT" | "SSUBSAT", &[a, b]) => code.saturating(IntOp::Sub, a, b, is_signed),
        ("SELECT", &[condition, yes, no]) => {
            let condition = code.resize(condition, 1);
            code.select(condition, yes, no)
        }
        ("ICMP", &[a, b]) => compared(site, code, a, b)?,
        ("CTPOP", &[a]) => code.int(IntOp::CountOnes, a, a),
        ("BITREVERSE", &[a]) => code.int(IntOp::Reverse, a, a),
        ("CTLZ" | "CTTZ" | "CTLZ_ZERO_UNDEF" | "CTTZ_ZERO_UNDEF", &[a]) => {
            let count =
                code.int(if name.starts_with("CTL") { IntOp::LeadingZeros } else { IntOp::TrailingZeros }, a, a);
            let count = code.resize(count, bits);
            let is_zero = code.is_zero(a);
            if name.ends_with("UNDEF") { code.spoil_if(is_zero, count) } else { count }
        }
        ("BSWAP", &[a]) => {
            let mut swapped = code.extract(a, 0, 8);
            for shift in (8..bits).step_by(8) {
                let byte = code.extract(a, shift, 8);
                swapped = code.join(byte, swapped);
            }
            swapped
        }
        ("FSHL" | "FSHR", &[high, low, amount]) => funnel(code, name == "FSHL", high, low, amount)?,
        ("ROTL" | "ROTR", &[a, amount]) => funnel(code, name == "ROTL", a, a, amount)?,
        ("UBFX" | "SBFX", &[a, offset, width]) => code.bit_field(a, offset, width, is_signed),
        _ => return None,
    })
}

fn with_two_results(code: &mut Code, name: &str, inputs: &[Temp]) -> Option<[Temp; 2]> {
    let is_signed = name.starts_with('S');
    let &[a, b, ref rest @ ..] = inputs else { return None };
    let carry = rest.first().map(|&carry| code.resize(carry, 1));
    Some(match name.get(1..)? {
        "ADDO" | "ADDE" => code.add_with_carry(IntOp::Add, [a, b], carry, is_signed),
        "SUBO" | "SUBE" => code.add_with_carry(IntOp::Sub, [a, b], carry, is_signed),
        "MULO" => [code.int(IntOp::Mul, a, b), code.multiplication_overflows(a, b, is_signed)],
        "DIVREM" => {
            let quotient = code.int(if is_signed { IntOp::SignedDiv } else { IntOp::UnsignedDiv }, a, b);
            [quotient, code.remainder(a, b, quotient)]
        }
        _ => return None,
    })
}

fn truncated(site: &Site, code: &mut Code, value: Temp, bits: u8) -> Temp {
    let mut result = code.resize(value, bits);
    for (promise, is_signed) in [(InstrFlags::NO_UNSIGNED_WRAP, false), (InstrFlags::NO_SIGNED_WRAP, true)] {
        if site.promises.contains(promise) {
            let back = code.extend(result, value.bits, is_signed);
            let is_broken = code.differs(back, value);
            result = code.doubt_if(is_broken, result, Doubt::BrokenPromise);
        }
    }
    result
}

fn compared(site: &Site, code: &mut Code, a: Temp, b: Temp) -> Option<Temp> {
    let Arg::Predicate(predicate) = site.source(0)? else { return None };
    let (relations, is_signed) = integer_predicate(predicate.text())?;
    let result = code.compare(relations, a, b, is_signed);
    if !site.promises.contains(InstrFlags::SAME_SIGN) {
        return Some(result);
    }
    let difference = code.int(IntOp::Xor, a, b);
    let is_broken = code.sign(difference);
    Some(code.doubt_if(is_broken, result, Doubt::BrokenPromise))
}

/// Shifts `high` and `low` as one number, and keeps the half that the shift moves towards.
fn funnel(code: &mut Code, is_left: bool, high: Temp, low: Temp, amount: Temp) -> Option<Temp> {
    let width = code.constant(high.bits.into(), 64);
    let amount = if high.bits.is_power_of_two() && high.bits > 1 {
        let low_bits = code.resize(amount, high.bits.ilog2() as u8);
        code.resize(low_bits, 64)
    } else {
        let amount = code.resize(amount, 64);
        with_two_results(code, "UDIVREM", &[amount, width])?[1]
    };
    let rest = code.int(IntOp::Sub, width, amount);
    let (left, right) = if is_left { (amount, rest) } else { (rest, amount) };
    let upper = code.int(IntOp::ShiftLeft, high, left);
    let lower = code.int(IntOp::ShiftRight, low, right);
    let both = code.int(IntOp::Or, upper, lower);
    let is_still = code.is_zero(amount);
    Some(code.select(is_still, if is_left { high } else { low }, both))
}
