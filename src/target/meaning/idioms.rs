//! Short ways to spell what many instructions do.

pub use super::code::words;
use super::{Arg, Code, Conversion, Doubt, Ending, FloatOp, Format, IntOp, Operation, Signature, Temp};
use crate::target::{InstrFlags, Name};

/// The bits of [`FloatOp::Relation`].
pub const EQUAL: u64 = 1;
pub const GREATER: u64 = 2;
pub const LESS: u64 = 4;
pub const UNORDERED: u64 = 8;

impl Code {
    pub fn constant(&mut self, value: u64, bits: u8) -> Temp {
        self.push(Operation::Constant(value & (u64::MAX >> (64 - bits))), bits)
    }

    pub fn truth(&mut self, value: bool) -> Temp {
        self.constant(value.into(), 1)
    }

    pub fn undefined(&mut self, bits: u8) -> Temp {
        self.push(Operation::Undefined, bits)
    }

    pub fn extract(&mut self, from: Temp, shift: u8, bits: u8) -> Temp {
        if shift == 0 && bits == from.bits { from } else { self.push(Operation::Extract { from, shift }, bits) }
    }

    /// Cuts a number, or extends it with zeros.
    pub fn resize(&mut self, value: Temp, bits: u8) -> Temp {
        self.extract(value, 0, bits)
    }

    pub fn extend(&mut self, value: Temp, bits: u8, is_signed: bool) -> Temp {
        if is_signed && bits > value.bits {
            self.push(Operation::SignExtend(value), bits)
        } else {
            self.resize(value, bits)
        }
    }

    /// The low `width` bits, extended to the width that the number had.
    pub fn low_bits(&mut self, value: Temp, width: u8, is_signed: bool) -> Temp {
        let low = self.resize(value, width);
        self.extend(low, value.bits, is_signed)
    }

    pub fn join(&mut self, low: Temp, high: Temp) -> Temp {
        self.push(Operation::Join { low, high }, (low.bits + high.bits).min(64))
    }

    pub fn sign(&mut self, value: Temp) -> Temp {
        self.extract(value, value.bits - 1, 1)
    }

    pub fn int(&mut self, op: IntOp, a: Temp, b: Temp) -> Temp {
        let is_test = matches!(op, IntOp::Equal | IntOp::UnsignedLess | IntOp::SignedLess);
        self.push(Operation::Int(op, a, b), if is_test { 1 } else { a.bits })
    }

    pub fn int_with(&mut self, op: IntOp, a: Temp, constant: u64) -> Temp {
        let b = self.constant(constant, a.bits);
        self.int(op, a, b)
    }

    pub fn add_constant(&mut self, a: Temp, constant: i64) -> Temp {
        if constant == 0 { a } else { self.int_with(IntOp::Add, a, constant as u64) }
    }

    pub fn not(&mut self, a: Temp) -> Temp {
        self.int_with(IntOp::Xor, a, u64::MAX)
    }

    pub fn and_not(&mut self, a: Temp, b: Temp) -> Temp {
        let inverse = self.not(b);
        self.int(IntOp::And, a, inverse)
    }

    pub fn is_zero(&mut self, a: Temp) -> Temp {
        self.int_with(IntOp::Equal, a, 0)
    }

    pub fn is_nonzero(&mut self, a: Temp) -> Temp {
        let is_zero = self.is_zero(a);
        self.not(is_zero)
    }

    pub fn differs(&mut self, a: Temp, b: Temp) -> Temp {
        let is_equal = self.int(IntOp::Equal, a, b);
        self.not(is_equal)
    }

    pub fn select(&mut self, condition: Temp, yes: Temp, no: Temp) -> Temp {
        self.push(Operation::Select { condition, yes, no }, yes.bits)
    }

    pub fn constant_if(&mut self, condition: Temp, yes: u64, no: Temp) -> Temp {
        let yes = self.constant(yes, no.bits);
        self.select(condition, yes, no)
    }

    pub fn less(&mut self, a: Temp, b: Temp, is_signed: bool) -> Temp {
        self.int(if is_signed { IntOp::SignedLess } else { IntOp::UnsignedLess }, a, b)
    }

    /// Whether `a` is related to `b` in one of these ways: [`EQUAL`], [`GREATER`] or [`LESS`].
    pub fn compare(&mut self, relations: u64, a: Temp, b: Temp, is_signed: bool) -> Temp {
        match relations & 7 {
            0 => self.truth(false),
            EQUAL => self.int(IntOp::Equal, a, b),
            GREATER => self.less(b, a, is_signed),
            LESS => self.less(a, b, is_signed),
            several => {
                let opposite = self.compare(!several, a, b, is_signed);
                self.not(opposite)
            }
        }
    }

    pub fn min(&mut self, a: Temp, b: Temp, is_signed: bool) -> Temp {
        let is_less = self.less(a, b, is_signed);
        self.select(is_less, a, b)
    }

    pub fn max(&mut self, a: Temp, b: Temp, is_signed: bool) -> Temp {
        let is_less = self.less(a, b, is_signed);
        self.select(is_less, b, a)
    }

    pub fn median(&mut self, [a, b, c]: [Temp; 3], is_signed: bool) -> Temp {
        let low = self.min(a, b, is_signed);
        let high = self.max(a, b, is_signed);
        let capped = self.min(high, c, is_signed);
        self.max(low, capped, is_signed)
    }

    pub fn abs(&mut self, a: Temp) -> Temp {
        let negated = self.negate(a);
        self.max(a, negated, true)
    }

    /// A shift that takes its amount modulo the width, as hardware does.
    pub fn shift(&mut self, op: IntOp, value: Temp, amount: Temp) -> Temp {
        let amount = self.resize(amount, value.bits.ilog2() as u8);
        self.int(op, value, amount)
    }

    /// `a + b + carry` or `a - b - carry`, and whether the result does not fit.
    pub fn add_with_carry(&mut self, op: IntOp, [a, b]: [Temp; 2], carry: Option<Temp>, is_signed: bool) -> [Temp; 2] {
        let mut result = self.int(op, a, b);
        if let Some(carry) = carry {
            let carry = self.resize(carry, a.bits);
            result = self.int(op, result, carry);
        }
        // A subtraction overflows just when the addition that undoes it does: a = result + b + carry.
        let (first, sum) = if op == IntOp::Sub { (result, a) } else { (a, result) };
        let first = self.sign(first);
        let second = self.sign(b);
        let sum = self.sign(sum);
        let signs_differ = self.int(IntOp::Xor, first, second);
        let overflow = if is_signed {
            let sign_changed = self.int(IntOp::Xor, first, sum);
            self.and_not(sign_changed, signs_differ)
        } else {
            let is_carried_on = self.not(sum);
            self.select(signs_differ, is_carried_on, first)
        };
        [result, overflow]
    }

    /// An addition or subtraction that stops at the end of the range.
    pub fn saturating(&mut self, op: IntOp, a: Temp, b: Temp, is_signed: bool) -> Temp {
        let [result, overflow] = self.add_with_carry(op, [a, b], None, is_signed);
        if !is_signed {
            return self.constant_if(overflow, if op == IntOp::Add { u64::MAX } else { 0 }, result);
        }
        let is_negative = self.sign(a);
        let lowest = 1 << (a.bits - 1);
        let highest = self.constant(lowest - 1, a.bits);
        let limit = self.constant_if(is_negative, lowest, highest);
        self.select(overflow, limit, result)
    }

    pub fn multiplication_overflows(&mut self, a: Temp, b: Temp, is_signed: bool) -> Temp {
        if !is_signed {
            let high = self.int(IntOp::UnsignedMulHigh, a, b);
            return self.is_nonzero(high);
        }
        let high = self.int(IntOp::SignedMulHigh, a, b);
        let low = self.int(IntOp::Mul, a, b);
        let sign = self.sign(low);
        let expected = self.extend(sign, a.bits, true);
        self.differs(high, expected)
    }

    /// `width` bits from `offset` on. The offset is less than the number's width, and the width may be any.
    pub fn bit_field(&mut self, value: Temp, offset: Temp, width: Temp, is_signed: bool) -> Temp {
        let right = if is_signed { IntOp::SignedShiftRight } else { IntOp::ShiftRight };
        let shifted = self.int(right, value, offset);
        let width = self.resize(width, value.bits);
        let all = self.constant(value.bits.into(), value.bits);
        let width = self.min(width, all, false);
        let spare = self.int(IntOp::Sub, all, width);
        let at_top = self.int(IntOp::ShiftLeft, shifted, spare);
        let field = self.int(right, at_top, spare);
        let is_empty = self.is_zero(width);
        self.constant_if(is_empty, 0, field)
    }

    /// A count of leading or trailing zeros that is -1 for 0.
    pub fn find_bit(&mut self, op: IntOp, value: Temp, bits: u8) -> Temp {
        let count = self.int(op, value, value);
        let count = self.resize(count, bits);
        let is_zero = self.is_zero(value);
        self.constant_if(is_zero, u64::MAX, count)
    }

    pub fn spoil(&mut self, value: Temp) -> Temp {
        let always = self.truth(true);
        self.spoil_if(always, value)
    }

    pub fn spoil_if(&mut self, when: Temp, value: Temp) -> Temp {
        self.push(Operation::Spoil { value, when }, value.bits)
    }

    pub fn doubt(&mut self, value: Temp, doubt: Doubt) -> Temp {
        let always = self.truth(true);
        self.doubt_if(always, value, doubt)
    }

    pub fn doubt_if(&mut self, when: Temp, value: Temp, doubt: Doubt) -> Temp {
        self.push(Operation::Doubt { value, when, doubt }, value.bits)
    }

    pub fn inexact(&mut self, value: Temp, name: &str) -> Temp {
        self.doubt(value, Doubt::Inexact(Signature::named(name)))
    }

    /// An operation, with a doubt where the input breaks what the instruction's flags promise of it.
    pub fn promised(&mut self, promises: InstrFlags, op: IntOp, a: Temp, b: Temp) -> Temp {
        let mut result = self.int(op, a, b);
        for promise in promises.iter() {
            let is_signed = promise == InstrFlags::NO_SIGNED_WRAP;
            let is_about_wrapping = is_signed || promise == InstrFlags::NO_UNSIGNED_WRAP;
            let is_broken = match op {
                IntOp::Add | IntOp::Sub if is_about_wrapping => self.add_with_carry(op, [a, b], None, is_signed)[1],
                IntOp::Mul if is_about_wrapping => self.multiplication_overflows(a, b, is_signed),
                IntOp::ShiftLeft if is_about_wrapping => {
                    let back = self.int(if is_signed { IntOp::SignedShiftRight } else { IntOp::ShiftRight }, result, b);
                    self.differs(back, a)
                }
                IntOp::ShiftRight | IntOp::SignedShiftRight if promise == InstrFlags::EXACT => {
                    let back = self.int(IntOp::ShiftLeft, result, b);
                    self.differs(back, a)
                }
                IntOp::UnsignedDiv | IntOp::SignedDiv if promise == InstrFlags::EXACT => {
                    let back = self.int(IntOp::Mul, result, b);
                    self.differs(back, a)
                }
                IntOp::Or if promise == InstrFlags::DISJOINT => {
                    let shared = self.int(IntOp::And, a, b);
                    self.is_nonzero(shared)
                }
                _ => continue,
            };
            result = self.doubt_if(is_broken, result, Doubt::BrokenPromise);
        }
        result
    }

    /// `None` for a width that is no float's.
    pub fn float(&mut self, op: FloatOp, operands: &[Temp]) -> Option<Temp> {
        let first = *operands.first().filter(|first| matches!(first.bits, 16 | 32 | 64))?;
        let all = [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(first));
        let bits = if matches!(op, FloatOp::Relation | FloatOp::Class) { 10 } else { first.bits };
        Some(self.push(Operation::Float(op, all), bits))
    }

    pub fn convert(&mut self, value: Temp, from: Format, to: Format, bits: u8) -> Option<Temp> {
        let fits = |format: Format, bits: u8| format != Format::Float || matches!(bits, 16 | 32 | 64);
        if !fits(from, value.bits) || !fits(to, bits) {
            return None;
        }
        Some(self.push(Operation::Convert(Conversion { from, to }, value), bits))
    }

    pub fn float_constant(&mut self, value: f64, bits: u8) -> Option<Temp> {
        let double = self.constant(value.to_bits(), 64);
        self.convert(double, Format::Float, Format::Float, bits)
    }

    pub fn negate_float(&mut self, value: Temp) -> Temp {
        self.int_with(IntOp::Xor, value, 1 << (value.bits - 1))
    }

    pub fn abs_float(&mut self, value: Temp) -> Temp {
        self.int_with(IntOp::And, value, !(1 << (value.bits - 1)))
    }

    pub fn compare_floats(&mut self, relations: u64, a: Temp, b: Temp) -> Option<Temp> {
        let relation = self.float(FloatOp::Relation, &[a, b])?;
        let wanted = self.int_with(IntOp::And, relation, relations);
        Some(self.is_nonzero(wanted))
    }

    pub fn is_of_class(&mut self, value: Temp, classes: Temp) -> Option<Temp> {
        let class = self.float(FloatOp::Class, &[value])?;
        let classes = self.resize(classes, class.bits);
        let wanted = self.int(IntOp::And, class, classes);
        Some(self.is_nonzero(wanted))
    }

    /// `a * b + c`, where the product or the addend may be negated.
    pub fn fused(&mut self, [a, b, c]: [Temp; 3], negates_product: bool, negates_addend: bool) -> Option<Temp> {
        let a = if negates_product { self.negate_float(a) } else { a };
        let c = if negates_addend { self.negate_float(c) } else { c };
        self.float(FloatOp::Fma, &[a, b, c])
    }

    pub fn subtract_floats(&mut self, a: Temp, b: Temp) -> Option<Temp> {
        let negated = self.negate_float(b);
        self.float(FloatOp::Add, &[a, negated])
    }

    /// The amount counts modulo the width, which is a power of two.
    pub fn rotate_right(&mut self, value: Temp, amount: Temp) -> Temp {
        let back = self.negate(amount);
        let (low, high) = (self.shift(IntOp::ShiftRight, value, amount), self.shift(IntOp::ShiftLeft, value, back));
        self.int(IntOp::Or, low, high)
    }

    pub fn negate(&mut self, value: Temp) -> Temp {
        let zero = self.constant(0, value.bits);
        self.int(IntOp::Sub, zero, value)
    }

    /// Reverses the order of the pieces of `piece` bits within each `group` bits.
    pub fn reverse_pieces(&mut self, value: Temp, piece: u8, group: u8) -> Temp {
        let mut result = self.extract(value, group - piece, piece);
        for position in (piece..value.bits).step_by(piece.into()) {
            let next = self.extract(value, position ^ (group - piece), piece);
            result = self.join(result, next);
        }
        result
    }

    pub fn remainder(&mut self, dividend: Temp, divisor: Temp, quotient: Temp) -> Temp {
        let product = self.int(IntOp::Mul, quotient, divisor);
        self.int(IntOp::Sub, dividend, product)
    }

    /// A quotient that is `by_zero` for a divisor of 0, and wraps where it does not fit.
    pub fn total_division(&mut self, [a, b]: [Temp; 2], is_signed: bool, by_zero: u64) -> Temp {
        let mut quotient = self.int(if is_signed { IntOp::SignedDiv } else { IntOp::UnsignedDiv }, a, b);
        if is_signed {
            let is_minus_one = self.int_with(IntOp::Equal, b, u64::MAX);
            let negated = self.negate(a);
            quotient = self.select(is_minus_one, negated, quotient);
        }
        let is_zero = self.is_zero(b);
        self.constant_if(is_zero, by_zero, quotient)
    }

    /// Applies `op` to each word of two registers.
    pub fn bitwise(&mut self, result: &Arg, [a, b]: [&Arg; 2], op: IntOp, inverts_second: bool) -> Option<()> {
        for (offset, bits) in words(result.bits()?) {
            let (a, b) = (self.read_at(a, offset, bits)?, self.read_at(b, offset, bits)?);
            let b = if inverts_second { self.not(b) } else { b };
            let word = self.int(op, a, b);
            self.write_at(result, offset, word);
        }
        Some(())
    }

    /// Writes one element all over a register.
    pub fn broadcast(&mut self, result: &Arg, element: Temp) -> Option<()> {
        for offset in (0..result.bits()?).step_by(element.bits.into()) {
            self.write_at(result, offset, element);
        }
        Some(())
    }

    /// Copies one of two operands, of any width.
    pub fn select_register(&mut self, result: &Arg, condition: Temp, yes: &Arg, no: &Arg) -> Option<()> {
        for (offset, bits) in words(result.bits()?) {
            let yes = self.read_at(yes, offset, bits)?;
            let no = self.read_at(no, offset, bits)?;
            let chosen = self.select(condition, yes, no);
            self.write_at(result, offset, chosen);
        }
        Some(())
    }

    pub fn ballot(&mut self, truth: Temp) -> Temp {
        self.push(Operation::Ballot(truth), self.threads())
    }

    pub fn first_active(&mut self, value: Temp) -> Temp {
        let signature = Signature::named("a read of the first thread, where the threads' values differ");
        self.push(Operation::FirstActive(value, signature), value.bits)
    }

    pub fn branch_if(&mut self, when: Temp, block: u32) {
        self.mark_terminator();
        self.push(Operation::Branch { when, block }, 1);
    }

    pub fn end(&mut self, ending: Ending) {
        self.mark_terminator();
        let when = self.truth(true);
        self.push(Operation::End { when, ending }, 1);
    }

    pub fn stuck(&mut self, reason: &str) {
        self.end(Ending::Stuck(Name::new(reason)));
    }
}
