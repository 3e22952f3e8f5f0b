//! `$nzcv`, and the conditions that read it.

use crate::target::meaning::{Code, IntOp, Site, Temp};

/// The four flags are the top bits of the register. Here they go as one number, with N as its bit 3.
const LOWEST_FLAG: u8 = 28;

pub fn of_result(code: &mut Code, result: Temp, carry: Temp, overflow: Temp) -> Temp {
    let zero = code.is_zero(result);
    let negative = code.sign(result);
    let (low, high) = (code.join(overflow, carry), code.join(zero, negative));
    code.join(low, high)
}

/// A sum or a difference, and its flags. For a difference, the carry is set where nothing is borrowed.
pub fn of_sum(code: &mut Code, op: IntOp, operands: [Temp; 2], carry: Option<Temp>) -> [Temp; 2] {
    let invert = |code: &mut Code, bit: Temp| if op == IntOp::Sub { code.not(bit) } else { bit };
    let carry = carry.map(|carry| invert(code, carry));
    let [result, carried] = code.add_with_carry(op, operands, carry, false);
    let [_, overflow] = code.add_with_carry(op, operands, carry, true);
    let carried = invert(code, carried);
    [result, of_result(code, result, carried, overflow)]
}

pub fn write(code: &mut Code, flags: Temp) -> Option<()> {
    let below = code.constant(0, LOWEST_FLAG);
    let word = code.join(below, flags);
    code.write_named("nzcv", word)
}

/// For a conditional compare, whose last two sources are the flags to set otherwise, and the condition.
pub fn write_if(site: &Site, code: &mut Code, flags: Temp) -> Option<()> {
    let otherwise = code.read(site.source(2)?, 4)?;
    let condition = holds(code, site.imm(3)?)?;
    let chosen = code.select(condition, flags, otherwise);
    write(code, chosen)
}

/// An odd condition code is the opposite of the one before it, but for the last two, which always hold.
pub fn holds(code: &mut Code, condition: i64) -> Option<Temp> {
    let word = code.read_named("nzcv", 32)?;
    let [overflow, carry, zero, negative] = [0, 1, 2, 3].map(|bit| code.extract(word, LOWEST_FLAG + bit, 1));
    let truth = match condition >> 1 {
        0 => zero,
        1 => carry,
        2 => negative,
        3 => overflow,
        4 => code.and_not(carry, zero),
        5 => code.int(IntOp::Equal, negative, overflow),
        6 => {
            let is_at_least = code.int(IntOp::Equal, negative, overflow);
            code.and_not(is_at_least, zero)
        }
        _ => return Some(code.truth(true)),
    };
    Some(if condition & 1 == 1 { code.not(truth) } else { truth })
}

pub const CARRY_SET: i64 = 2;
