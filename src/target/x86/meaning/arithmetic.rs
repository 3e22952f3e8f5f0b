//! Integer arithmetic and logic, with their flags.

use super::flags::{Flags, holds};
use super::instruction::Instruction;
use super::moves::accumulator;
use crate::target::InstrFlags;
use crate::target::meaning::{Code, IntOp, Temp};

/// A result, unless only the flags are wanted, and the flags, unless they stay.
pub(super) type Outcome = (Option<Temp>, Option<Flags>);

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let (mnemonic, bits) = match instruction.stem {
        // These give only the upper half.
        "MULX32H" => ("MULX", 32),
        "MULX64H" => ("MULX", 64),
        _ => instruction.mnemonic_and_bits()?,
    };
    let outcome = match (mnemonic, instruction.operands.len()) {
        ("MUL" | "IMUL", 1) => multiply_widely(instruction, code, bits, mnemonic == "IMUL")?,
        ("DIV" | "IDIV", 1) => divide(instruction, code, bits, mnemonic == "IDIV")?,
        ("MULX", 1) => {
            let a = code.read_named(accumulator(bits)[1], bits)?;
            let b = instruction.read(code, 0, bits)?;
            if let Some(result) = instruction.site.result(1) {
                let low = code.int(IntOp::Mul, a, b);
                code.write(result, low);
            }
            (Some(code.int(IntOp::UnsignedMulHigh, a, b)), None)
        }
        // APX's compares under a condition. The third source has the flags to set otherwise.
        ("CCMP" | "CTEST", 4) => {
            let (a, b) = (instruction.read(code, 0, bits)?, instruction.read(code, 1, bits)?);
            let compared = binary(code, &mnemonic[1..], a, b)?.1?;
            let condition = instruction.imm(3)?;
            let otherwise = instruction.imm(2)?;
            let [carry, zero, sign, overflow] = [0, 1, 2, 3].map(|bit| code.truth(otherwise >> bit & 1 == 1));
            // In the place of the parity, it has "always" and "never".
            let holds = if condition & !1 == 10 { code.truth(condition == 10) } else { holds(code, condition)? };
            (None, Some(Flags::choose(code, holds, compared, Flags { carry, parity: carry, zero, sign, overflow })))
        }
        (_, 1) => {
            let a = instruction.read(code, 0, bits)?;
            unary(code, mnemonic, a)?
        }
        // `x - x` is 0 whatever x is, and LLVM writes such a register `undef`.
        ("XOR" | "SUB" | "SBB", 2) if instruction.has_equal_sources() => {
            let zero = code.constant(0, bits);
            binary(code, mnemonic, zero, zero)?
        }
        (_, 2) => {
            let (a, b) = (instruction.read(code, 0, bits)?, instruction.read(code, 1, bits)?);
            if instruction.name().ends_with("_DB") {
                // It is chosen only where no bit is set in both, and becomes either an OR or a LEA.
                (Some(code.promised(InstrFlags::DISJOINT, IntOp::Or, a, b)), binary(code, "OR", a, b)?.1)
            } else {
                binary(code, mnemonic, a, b)?
            }
        }
        _ => return None,
    };
    finish(instruction, code, outcome)
}

pub(super) fn finish(instruction: &Instruction, code: &mut Code, (result, flags): Outcome) -> Option<()> {
    // APX's `_NF` forms leave the flags as they are.
    if let Some(flags) = flags
        && !instruction.name().contains("_NF")
    {
        flags.write(code)?;
    }
    if let Some(result) = result {
        instruction.write(code, result)?;
    }
    Some(())
}

fn unary(code: &mut Code, mnemonic: &str, a: Temp) -> Option<Outcome> {
    Some(match mnemonic {
        "NOT" => (Some(code.not(a)), None),
        "NEG" => {
            let zero = code.constant(0, a.bits);
            binary(code, "SUB", zero, a)?
        }
        "INC" | "DEC" => {
            let one = code.constant(1, a.bits);
            let (result, flags) =
                Flags::of_sum(code, if mnemonic == "INC" { IntOp::Add } else { IntOp::Sub }, [a, one], None);
            // The carry stays, but LLVM never counts on that.
            (Some(result), Some(Flags { carry: code.undefined(1), ..flags }))
        }
        _ => return None,
    })
}

fn binary(code: &mut Code, mnemonic: &str, a: Temp, b: Temp) -> Option<Outcome> {
    let (result, flags) = match mnemonic {
        "ADD" => Flags::of_sum(code, IntOp::Add, [a, b], None),
        "SUB" | "CMP" => Flags::of_sum(code, IntOp::Sub, [a, b], None),
        "ADC" | "SBB" => {
            let carry = Flags::read(code)?.carry;
            Flags::of_sum(code, if mnemonic == "ADC" { IntOp::Add } else { IntOp::Sub }, [a, b], Some(carry))
        }
        "AND" | "TEST" | "OR" | "XOR" | "ANDN" => {
            let result = match mnemonic {
                "OR" => code.int(IntOp::Or, a, b),
                "XOR" => code.int(IntOp::Xor, a, b),
                "ANDN" => code.and_not(b, a),
                _ => code.int(IntOp::And, a, b),
            };
            (result, Flags::of(code, result))
        }
        "IMUL" => (code.int(IntOp::Mul, a, b), flags_of_product(code, a, b, true)),
        _ => return None,
    };
    let result = if matches!(mnemonic, "CMP" | "TEST") { None } else { Some(result) };
    Some((result, Some(flags)))
}

fn flags_of_product(code: &mut Code, a: Temp, b: Temp, is_signed: bool) -> Flags {
    let overflow = code.multiplication_overflows(a, b, is_signed);
    Flags { carry: overflow, overflow, ..Flags::undefined(code) }
}

fn multiply_widely(instruction: &Instruction, code: &mut Code, bits: u8, is_signed: bool) -> Option<Outcome> {
    let [low, high] = accumulator(bits);
    let a = code.read_named(low, bits)?;
    let b = instruction.read(code, 0, bits)?;
    for (name, op) in [(low, IntOp::Mul), (high, if is_signed { IntOp::SignedMulHigh } else { IntOp::UnsignedMulHigh })]
    {
        let half = code.int(op, a, b);
        code.write_named(name, half)?;
    }
    Some((None, Some(flags_of_product(code, a, b, is_signed))))
}

/// Where the processor would trap, the results are undefined.
fn divide(instruction: &Instruction, code: &mut Code, bits: u8, is_signed: bool) -> Option<Outcome> {
    let [low_name, high_name] = accumulator(bits);
    let (low, high) = (code.read_named(low_name, bits)?, code.read_named(high_name, bits)?);
    let divisor = instruction.read(code, 0, bits)?;
    let op = if is_signed { IntOp::SignedDiv } else { IntOp::UnsignedDiv };
    let quotient = if bits == 64 {
        // LLVM only ever extends the dividend.
        let sign = if is_signed { code.sign(low) } else { code.truth(false) };
        let extension = code.extend(sign, 64, true);
        let is_wider = code.differs(high, extension);
        let quotient = code.int(op, low, divisor);
        code.spoil_if(is_wider, quotient)
    } else {
        let dividend = code.join(low, high);
        let divisor = code.extend(divisor, 2 * bits, is_signed);
        let wide = code.int(op, dividend, divisor);
        let narrow = code.resize(wide, bits);
        let extended = code.low_bits(wide, bits, is_signed);
        let overflows = code.differs(extended, wide);
        code.spoil_if(overflows, narrow)
    };
    let remainder = code.remainder(low, divisor, quotient);
    code.write_named(low_name, quotient)?;
    code.write_named(high_name, remainder)?;
    Some((None, Some(Flags::undefined(code))))
}
