//! GlobalISel's arithmetic on numbers of 128 bits, as two halves.

use super::generic_integer::integer_predicate;
use super::idioms::{EQUAL, GREATER, LESS};
use super::{Arg, Code, IntOp, Site, Temp};

const BITS: u32 = 128;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name.strip_prefix("G_")?;
    let result = site.result(0)?;
    let [.., first, second] = &site.sources[..] else { return None };
    if first.bits() != Some(BITS) || first.elements() > 1 {
        return None;
    }
    let ([a_low, a_high], [b_low, b_high]) = (halves(code, first)?, halves(code, second)?);
    let (low, high) = match name {
        "ADD" | "SUB" => {
            let op = if name == "ADD" { IntOp::Add } else { IntOp::Sub };
            let [low, carry] = code.add_with_carry(op, [a_low, b_low], None, false);
            (low, code.add_with_carry(op, [a_high, b_high], Some(carry), false)[0])
        }
        "MUL" => {
            let mut high = code.int(IntOp::UnsignedMulHigh, a_low, b_low);
            for (a, b) in [(a_low, b_high), (a_high, b_low)] {
                let product = code.int(IntOp::Mul, a, b);
                high = code.int(IntOp::Add, high, product);
            }
            (code.int(IntOp::Mul, a_low, b_low), high)
        }
        "SHL" | "LSHR" | "ASHR" => {
            let amount = code.read(second, second.bits()?.min(64) as u8)?;
            shifted(code, name, [a_low, a_high], amount)
        }
        "ICMP" if site.promises.is_empty() => {
            let Arg::Predicate(predicate) = site.source(0)? else { return None };
            let (relations, is_signed) = integer_predicate(predicate.text())?;
            let by_low = code.compare(relations, a_low, b_low, false);
            let by_high = code.compare(relations & (LESS | GREATER), a_high, b_high, is_signed);
            let is_tied = code.compare(EQUAL, a_high, b_high, false);
            let holds = code.select(is_tied, by_low, by_high);
            let holds = code.resize(holds, result.element_bits()?);
            code.write(result, holds);
            return Some(());
        }
        _ => return None,
    };
    for (offset, half) in [(0, low), (64, high)] {
        // What the flags promise is not checked, so a pass may rightly change the result.
        let half = if site.promises.is_empty() { half } else { code.inexact(half, site.opcode.name) };
        code.write_at(result, offset, half);
    }
    Some(())
}

fn halves(code: &mut Code, number: &Arg) -> Option<[Temp; 2]> {
    Some([code.read_at(number, 0, 64)?, code.read_at(number, 64, 64)?])
}

fn shifted(code: &mut Code, name: &str, [low, high]: [Temp; 2], amount: Temp) -> (Temp, Temp) {
    // Bits leave the outer half, and cross into the inner one.
    let (outer, inner) = if name == "SHL" { (low, high) } else { (high, low) };
    let (logical, opposite) =
        if name == "SHL" { (IntOp::ShiftLeft, IntOp::ShiftRight) } else { (IntOp::ShiftRight, IntOp::ShiftLeft) };
    let own = if name == "ASHR" { IntOp::SignedShiftRight } else { logical };
    let (moved, kept) = (code.shift(own, outer, amount), code.shift(logical, inner, amount));
    // In two steps, so that nothing crosses for an amount of 0.
    let first_step = code.int_with(opposite, outer, 1);
    let rest = code.not(amount);
    let crossing = code.shift(opposite, first_step, rest);
    let mixed = code.int(IntOp::Or, kept, crossing);
    let filling = if name == "ASHR" { code.int_with(own, outer, 63) } else { code.constant(0, 64) };
    let (is_far, excess) = (code.extract(amount, 6, 1), code.extract(amount, 7, 57));
    let is_too_far = code.is_nonzero(excess);
    let [outer, inner] = [(filling, moved), (moved, mixed)].map(|(far, near)| {
        let chosen = code.select(is_far, far, near);
        code.spoil_if(is_too_far, chosen)
    });
    if name == "SHL" { (outer, inner) } else { (inner, outer) }
}
