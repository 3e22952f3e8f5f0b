//! Integer operations on words. Undefined bits are followed exactly through logic, shifts and selects.

use super::word::{Grounds, Value, Word, ones, sign_extended};
use crate::target::meaning::IntOp;

/// `width` is that of the first operand.
pub fn apply(op: IntOp, a: &Value, b: &Value, width: u8) -> Value {
    // The common operations get a loop of their own, in which the choice among operations is already made.
    match op {
        IntOp::Add => a.zip(b, |a, b| compute(IntOp::Add, a, b, width)),
        IntOp::Sub => a.zip(b, |a, b| compute(IntOp::Sub, a, b, width)),
        IntOp::Mul => a.zip(b, |a, b| compute(IntOp::Mul, a, b, width)),
        IntOp::UnsignedLess => a.zip(b, |a, b| compute(IntOp::UnsignedLess, a, b, width)),
        IntOp::And => a.zip(b, |a, b| compute(IntOp::And, a, b, width)),
        IntOp::Xor => a.zip(b, |a, b| compute(IntOp::Xor, a, b, width)),
        _ => a.zip(b, |a, b| compute(op, a, b, width)),
    }
}

#[inline(always)]
fn compute(op: IntOp, a: Word, b: Word, width: u8) -> Word {
    let either = a.undefined | b.undefined;
    // A carry takes an undefined bit upwards, and never downwards.
    let upwards = either | either.wrapping_neg();
    let all_if = |is_undefined: bool| if is_undefined { u64::MAX } else { 0 };
    let (signed_a, signed_b) = (sign_extended(a.bits, width), sign_extended(b.bits, width));
    let (bits, undefined) = match op {
        IntOp::Add => (a.bits.wrapping_add(b.bits), upwards),
        IntOp::Sub => (a.bits.wrapping_sub(b.bits), upwards),
        IntOp::Mul => {
            // The zeros at the low end of one factor shift the other's undefined bits up, perhaps out of the result.
            let shifted =
                |own: Word, other: Word| own.undefined.unbounded_shl((other.bits | other.undefined).trailing_zeros());
            let lowest = shifted(a, b) | shifted(b, a);
            (a.bits.wrapping_mul(b.bits), lowest | lowest.wrapping_neg())
        }
        IntOp::UnsignedMulHigh => (((u128::from(a.bits) * u128::from(b.bits)) >> width) as u64, all_if(either != 0)),
        IntOp::SignedMulHigh => (((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64, all_if(either != 0)),
        IntOp::UnsignedDiv => (a.bits.checked_div(b.bits).unwrap_or(0), all_if(either != 0 || b.bits == 0)),
        IntOp::SignedDiv => {
            let overflows = signed_b == -1 && a.bits == 1 << (width - 1);
            (signed_a.checked_div(signed_b).unwrap_or(0) as u64, all_if(either != 0 || b.bits == 0 || overflows))
        }
        IntOp::And => (a.bits & b.bits, either & (a.bits | a.undefined) & (b.bits | b.undefined)),
        IntOp::Or => (a.bits | b.bits, either & (!a.bits | a.undefined) & (!b.bits | b.undefined)),
        IntOp::Xor => (a.bits ^ b.bits, either),
        IntOp::ShiftLeft | IntOp::ShiftRight | IntOp::SignedShiftRight => {
            let amount = b.bits % u64::from(width);
            let shift = |bits: u64| match op {
                IntOp::ShiftLeft => bits << amount,
                IntOp::ShiftRight => bits >> amount,
                _ => (sign_extended(bits, width) >> amount) as u64,
            };
            (shift(a.bits), shift(a.undefined) | all_if(b.undefined != 0 || amount != b.bits))
        }
        IntOp::Equal => {
            let surely_differ = (a.bits ^ b.bits) & !either != 0;
            (u64::from(a.bits == b.bits), u64::from(either != 0 && !surely_differ))
        }
        IntOp::UnsignedLess => (u64::from(a.bits < b.bits), u64::from(either != 0)),
        IntOp::SignedLess => (u64::from(signed_a < signed_b), u64::from(either != 0)),
        IntOp::CountOnes => (a.bits.count_ones().into(), all_if(a.undefined != 0)),
        IntOp::LeadingZeros => {
            let zeros = a.bits.leading_zeros();
            (u64::from(zeros + u32::from(width) - 64), all_if(a.undefined != 0 && a.undefined.leading_zeros() <= zeros))
        }
        IntOp::TrailingZeros => {
            let zeros = a.bits.trailing_zeros();
            (zeros.min(width.into()).into(), all_if(a.undefined != 0 && a.undefined.trailing_zeros() <= zeros))
        }
        IntOp::Reverse => (a.bits.reverse_bits() >> (64 - width), a.undefined.reverse_bits() >> (64 - width)),
    };
    Word { bits: bits & ones(width), undefined: undefined & ones(width), grounds: a.grounds | b.grounds }
}

pub fn select([condition, yes, no]: [Word; 3]) -> Word {
    let chosen = if condition.bits == 0 { no } else { yes };
    if condition.undefined == 0 {
        return chosen.resting_on(condition.grounds);
    }
    let undefined = yes.undefined | no.undefined | (yes.bits ^ no.bits);
    Word { bits: chosen.bits, undefined, grounds: condition.grounds | yes.grounds | no.grounds }
}

pub fn sign_extend(word: Word, from: u8, to: u8) -> Word {
    let extend = |bits: u64| sign_extended(bits, from) as u64 & ones(to);
    Word { bits: extend(word.bits), undefined: extend(word.undefined), ..word }
}

/// A result that every bit of the inputs may change.
pub fn depending_on(inputs: &[Word], bits: u64, width: u8) -> Word {
    let mut result = Word { bits: bits & ones(width), undefined: 0, grounds: Grounds::NONE };
    for input in inputs {
        result.grounds |= input.grounds;
        if input.undefined != 0 {
            result.undefined = ones(width);
        }
    }
    result
}
