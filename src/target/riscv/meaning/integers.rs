//! The integer instructions of I, M, Zba, Zbb, Zbs, Zbkb and Zicond, and the pseudos that make addresses.

use super::{number, offset};
use crate::target::cpu::is_among;
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp};

/// These work on the low 32 bits, and extend their result by its sign.
const ON_WORDS: &str = "ADDW ADDIW SUBW MULW DIVW DIVUW REMW REMUW SLLW SLLIW SRLW SRLIW SRAW SRAIW ROLW RORW RORIW CLZW CTZW \
                        CPOPW PACKW";
const WITH_OFFSET: &str = "ADDI ANDI ORI XORI SLTI SLTIU";

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    // GlobalISel has generic twins of some, such as `G_SLLW`.
    let name = site.opcode.name.strip_prefix("G_").filter(|name| is_among(name, ON_WORDS)).unwrap_or(site.opcode.name);
    let value = compute(code, name, &site.sources)?;
    code.write(site.result(0)?, value);
    Some(())
}

pub(super) fn compute(code: &mut Code, name: &str, sources: &[Arg]) -> Option<Temp> {
    let is_on_words = is_among(name, ON_WORDS);
    let name = if is_on_words { &name[..name.len() - 1] } else { name };
    let bits = if is_on_words { 32 } else { code.word };
    let result = match (name, sources) {
        ("LUI", [Arg::Imm(upper)]) => code.constant(i64::from((*upper as i32) << 12) as u64, bits),
        (
            "LUI" | "AUIPC" | "PseudoLLA" | "PseudoLA" | "PseudoLGA" | "PseudoLA_TLS_IE",
            [symbol @ Arg::Symbol { .. }],
        )
        | ("PseudoMovImm" | "PseudoLI", [symbol]) => number(code, symbol)?,
        ("PseudoMovAddr" | "PseudoAddTPRel", [first, second, ..]) => {
            let (a, b) = (number(code, first)?, number(code, second)?);
            code.int(IntOp::Add, a, b)
        }
        (_, [source]) => {
            let a = code.read(source, bits)?;
            unary(code, name, a)?
        }
        (_, [first, second]) => {
            let b = if is_among(name, WITH_OFFSET) { offset(code, first, second)? } else { code.read(second, bits)? };
            let a = code.read(first, bits)?;
            let b = code.resize(b, bits);
            arithmetic(code, name, a, b).or_else(|| on_bits(code, name, a, b))?
        }
        _ => return None,
    };
    Some(code.extend(result, code.word, true))
}

fn unary(code: &mut Code, name: &str, a: Temp) -> Option<Temp> {
    Some(match name.trim_end_matches("_RV32").trim_end_matches("_RV64") {
        "CLZ" => code.int(IntOp::LeadingZeros, a, a),
        "CTZ" => code.int(IntOp::TrailingZeros, a, a),
        "CPOP" => code.int(IntOp::CountOnes, a, a),
        "SEXT_B" => code.low_bits(a, 8, true),
        "SEXT_H" => code.low_bits(a, 16, true),
        "ZEXT_H" => code.low_bits(a, 16, false),
        "REV8" => code.reverse_pieces(a, 8, a.bits),
        "BREV8" => {
            let reversed = code.int(IntOp::Reverse, a, a);
            code.reverse_pieces(reversed, 8, a.bits)
        }
        "ORC_B" => {
            let mut result = None;
            for shift in (0..a.bits).step_by(8) {
                let byte = code.extract(a, shift, 8);
                let is_set = code.is_nonzero(byte);
                let filled = code.extend(is_set, 8, true);
                result = Some(result.map_or(filled, |low| code.join(low, filled)));
            }
            result?
        }
        _ => return None,
    })
}

fn arithmetic(code: &mut Code, name: &str, a: Temp, b: Temp) -> Option<Temp> {
    let is_signed = !name.ends_with('U');
    Some(match name {
        "ADD" | "ADDI" => code.int(IntOp::Add, a, b),
        "SUB" => code.int(IntOp::Sub, a, b),
        "MUL" => code.int(IntOp::Mul, a, b),
        "MULH" => code.int(IntOp::SignedMulHigh, a, b),
        "MULHU" => code.int(IntOp::UnsignedMulHigh, a, b),
        "MULHSU" => {
            let high = code.int(IntOp::UnsignedMulHigh, a, b);
            let is_negative = code.sign(a);
            let corrected = code.int(IntOp::Sub, high, b);
            code.select(is_negative, corrected, high)
        }
        "DIV" | "DIVU" => code.total_division([a, b], is_signed, u64::MAX),
        "REM" | "REMU" => {
            let quotient = code.total_division([a, b], is_signed, u64::MAX);
            code.remainder(a, b, quotient)
        }
        "SLT" | "SLTI" | "SLTU" | "SLTIU" => {
            let is_less = code.less(a, b, is_signed);
            code.resize(is_less, a.bits)
        }
        "MIN" | "MINU" => code.min(a, b, is_signed),
        "MAX" | "MAXU" => code.max(a, b, is_signed),
        "ADD_UW" | "SH1ADD" | "SH2ADD" | "SH3ADD" | "SH1ADD_UW" | "SH2ADD_UW" | "SH3ADD_UW" => {
            let a = if name.ends_with("_UW") { code.low_bits(a, 32, false) } else { a };
            let scaled = code.int_with(IntOp::ShiftLeft, a, name[2..3].parse().unwrap_or(0));
            code.int(IntOp::Add, scaled, b)
        }
        "CZERO_EQZ" | "VT_MASKC" | "CZERO_NEZ" | "VT_MASKCN" => {
            let clears = if matches!(name, "CZERO_EQZ" | "VT_MASKC") { code.is_zero(b) } else { code.is_nonzero(b) };
            code.constant_if(clears, 0, a)
        }
        _ => return None,
    })
}

fn on_bits(code: &mut Code, name: &str, a: Temp, b: Temp) -> Option<Temp> {
    let bit = |code: &mut Code| {
        let one = code.constant(1, a.bits);
        code.shift(IntOp::ShiftLeft, one, b)
    };
    let (op, operand) = match name.strip_suffix('I').unwrap_or(name) {
        "AND" => (IntOp::And, b),
        "OR" => (IntOp::Or, b),
        "XOR" => (IntOp::Xor, b),
        "ANDN" => (IntOp::And, code.not(b)),
        "ORN" => (IntOp::Or, code.not(b)),
        "XNOR" => (IntOp::Xor, code.not(b)),
        "BSET" => (IntOp::Or, bit(code)),
        "BINV" => (IntOp::Xor, bit(code)),
        "BCLR" => {
            let bit = bit(code);
            (IntOp::And, code.not(bit))
        }
        "BEXT" => {
            let shifted = code.shift(IntOp::ShiftRight, a, b);
            return Some(code.low_bits(shifted, 1, false));
        }
        "SLL" => return Some(code.shift(IntOp::ShiftLeft, a, b)),
        "SRL" => return Some(code.shift(IntOp::ShiftRight, a, b)),
        "SRA" => return Some(code.shift(IntOp::SignedShiftRight, a, b)),
        "SLLI_UW" => {
            let word = code.low_bits(a, 32, false);
            return Some(code.shift(IntOp::ShiftLeft, word, b));
        }
        "ROR" => return Some(code.rotate_right(a, b)),
        "ROL" => {
            let back = code.negate(b);
            return Some(code.rotate_right(a, back));
        }
        "PACK" | "PACKH" => {
            let half = if name == "PACK" { a.bits / 2 } else { 8 };
            let (low, high) = (code.resize(a, half), code.resize(b, half));
            let both = code.join(low, high);
            return Some(code.resize(both, a.bits));
        }
        _ => return None,
    };
    Some(code.int(op, a, operand))
}
