//! `$eflags`, and the conditions that read it.

use crate::target::meaning::{Code, IntOp, Temp};

const CARRY: u8 = 0;
const PARITY: u8 = 2;
const ZERO: u8 = 6;
const SIGN: u8 = 7;
const OVERFLOW: u8 = 11;

#[derive(Clone, Copy)]
pub struct Flags {
    pub carry: Temp,
    pub parity: Temp,
    pub zero: Temp,
    pub sign: Temp,
    pub overflow: Temp,
}

impl Flags {
    pub fn undefined(code: &mut Code) -> Self {
        Self::all(code.undefined(1))
    }

    pub fn all(bit: Temp) -> Self {
        Self { carry: bit, parity: bit, zero: bit, sign: bit, overflow: bit }
    }

    /// Those of a logical operation, which clears the carry and the overflow.
    pub fn of(code: &mut Code, result: Temp) -> Self {
        let byte = code.resize(result, 8);
        let count = code.int(IntOp::CountOnes, byte, byte);
        let is_odd = code.resize(count, 1);
        let parity = code.not(is_odd);
        let zero = code.is_zero(result);
        let sign = code.sign(result);
        Self { parity, zero, sign, ..Self::all(code.truth(false)) }
    }

    /// An addition or subtraction, with its result.
    pub fn of_sum(code: &mut Code, op: IntOp, operands: [Temp; 2], carry_in: Option<Temp>) -> (Temp, Self) {
        let [result, carry] = code.add_with_carry(op, operands, carry_in, false);
        let [_, overflow] = code.add_with_carry(op, operands, carry_in, true);
        (result, Self { carry, overflow, ..Self::of(code, result) })
    }

    pub fn read(code: &mut Code) -> Option<Self> {
        let word = code.read_named("eflags", 32)?;
        let [carry, parity, zero, sign, overflow] =
            [CARRY, PARITY, ZERO, SIGN, OVERFLOW].map(|bit| code.extract(word, bit, 1));
        Some(Self { carry, parity, zero, sign, overflow })
    }

    pub fn write(self, code: &mut Code) -> Option<()> {
        let mut word = self.carry;
        for (position, bit) in [(PARITY, self.parity), (ZERO, self.zero), (SIGN, self.sign), (OVERFLOW, self.overflow)]
        {
            let below = code.resize(word, position);
            word = code.join(below, bit);
        }
        let word = code.resize(word, 32);
        code.write_named("eflags", word)
    }

    pub fn choose(code: &mut Code, condition: Temp, yes: Self, no: Self) -> Self {
        Self {
            carry: code.select(condition, yes.carry, no.carry),
            parity: code.select(condition, yes.parity, no.parity),
            zero: code.select(condition, yes.zero, no.zero),
            sign: code.select(condition, yes.sign, no.sign),
            overflow: code.select(condition, yes.overflow, no.overflow),
        }
    }
}

/// Whether a condition code holds. An odd one is the opposite of the one before it.
pub fn holds(code: &mut Code, condition: i64) -> Option<Temp> {
    // LLVM's own two, for floats: not equal or unordered, and its opposite.
    const NOT_EQUAL_OR_PARITY: i64 = 16;
    let flags = Flags::read(code)?;
    let truth = match condition & !1 {
        0 => flags.overflow,
        2 => flags.carry,
        4 => flags.zero,
        6 => code.int(IntOp::Or, flags.carry, flags.zero),
        8 => flags.sign,
        10 => flags.parity,
        12 => code.int(IntOp::Xor, flags.sign, flags.overflow),
        14 => {
            let is_less = code.int(IntOp::Xor, flags.sign, flags.overflow);
            code.int(IntOp::Or, is_less, flags.zero)
        }
        NOT_EQUAL_OR_PARITY => {
            let differs = code.not(flags.zero);
            code.int(IntOp::Or, differs, flags.parity)
        }
        _ => return None,
    };
    Some(if condition & 1 == 1 { code.not(truth) } else { truth })
}
