//! The vector instructions that only move bits: loads, stores, lane moves, constants and logic.

use super::instruction::Instruction;
use crate::target::cpu::is_among;
use crate::target::meaning::idioms::words;
use crate::target::meaning::{Arg, CellKey, Code, IntOp};

const WHOLE_MOVES: &str = "MOVAPS MOVAPD MOVUPS MOVUPD MOVDQA* MOVDQU* MOVNTPS MOVNTPD MOVNTDQ MOVNTDQA LDDQU";
const ZEROS: &str =
    "V_SET0 AVX_SET0 AVX512_128_SET0 AVX512_256_SET0 AVX512_512_SET0 FsFLD0* AVX512_FsFLD0* KSET0* MMX_SET0";
const ONES: &str = "V_SETALLONES AVX1_SETALLONES AVX2_SETALLONES AVX512_128_SETALLONES AVX512_256_SETALLONES \
                    AVX512_512_SETALLONES KSET1*";

pub(super) fn spell(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let stem = instruction.vector_stem();
    let name = instruction.name();
    if instruction.is_masked() {
        return None;
    }
    if name == "VZEROUPPER" {
        return zero_upper_halves(instruction, code);
    }
    let is_all_ones =
        is_among(name, ONES) || stem == "PCMPEQD" && instruction.has_equal_sources() && width(instruction)? >= 128;
    if is_all_ones || is_among(name, ZEROS) {
        let word = code.constant(if is_all_ones { u64::MAX } else { 0 }, 32);
        return code.broadcast(instruction.site.result(0)?, word);
    }
    let last = instruction.operands.len().checked_sub(1)?;
    if is_among(stem, WHOLE_MOVES) {
        return copy(instruction, code, 0, last, 0, width(instruction)?);
    }
    if let Some(bits) = narrow_move(stem) {
        return move_low_bits(instruction, code, bits);
    }
    if let Some(bits) = variable_blend_bits(stem) {
        return blend_by_signs(instruction, code, bits);
    }
    logic(instruction, code, stem).or_else(|| lanes(instruction, code, stem))
}

/// That of its result, or of what it stores.
fn width(instruction: &Instruction) -> Option<u32> {
    instruction.site.result(0).or(instruction.operands.last()?.plain())?.bits()
}

fn copy(instruction: &Instruction, code: &mut Code, to: u32, source: usize, from: u32, bits: u32) -> Option<()> {
    for (offset, width) in words(bits) {
        let word = instruction.read_at(code, source, from + offset, width)?;
        instruction.write_at(code, to + offset, word)?;
    }
    Some(())
}

fn zero_upper_halves(instruction: &Instruction, code: &mut Code) -> Option<()> {
    for register in &instruction.site.implicit_writes {
        let cells =
            (4..).take_while(|&number| code.cells.find(CellKey::Register(register.reg, number)).is_some()).count();
        let upper = Arg::Reg(code.stretch(register.reg, 128, 32 * cells as u32, false));
        code.clear(&upper, 0, true);
    }
    Some(())
}

fn narrow_move(stem: &str) -> Option<u32> {
    match stem {
        "KMOVB" => Some(8),
        "KMOVW" | "MOVSH" => Some(16),
        _ if is_among(stem, "MOVSS MOVDI2PDI MOVPDI2DI MOVDI2SS MOVSS2DI KMOVD") => Some(32),
        _ if is_among(stem, "MOVSD MOVQI2PQI MOVPQI2QI MOVZPQIL MOV64 MOVPQI KMOVQ MMX_MOVQ64") => Some(64),
        _ => None,
    }
}

/// It clears the rest of its result, unless it takes that from a first register.
fn move_low_bits(instruction: &Instruction, code: &mut Code, bits: u32) -> Option<()> {
    let last = instruction.operands.len() - 1;
    if let Some(result) = instruction.site.result(0) {
        // These are for the classes that hold one float.
        let is_scalar = ["_alt", "2SS", "toSD"].iter().any(|word| instruction.name().contains(word));
        match last {
            0 => code.clear(result, bits, !is_scalar),
            _ => copy(instruction, code, 0, 0, 0, 128)?,
        }
    }
    copy(instruction, code, 0, last, 0, bits)
}

fn logic(instruction: &Instruction, code: &mut Code, stem: &str) -> Option<()> {
    let name = match stem.strip_suffix("PS").or(stem.strip_suffix("PD")) {
        Some(name) => name,
        None => ["ANDN", "AND", "OR", "XOR"]
            .into_iter()
            .find(|name| is_among(stem, &format!("P{name} P{name}D P{name}Q")))?,
    };
    let op = match name {
        "AND" | "ANDN" => IntOp::And,
        "OR" => IntOp::Or,
        "XOR" => IntOp::Xor,
        _ => return None,
    };
    // A `b` broadcasts one element from memory.
    let element = if stem.ends_with("PD") || stem.ends_with('Q') { 64 } else { 32 };
    let period = if instruction.form.contains('b') { element } else { u32::MAX };
    for (offset, bits) in words(width(instruction)?) {
        let a = instruction.read_at(code, 0, offset, bits)?;
        let b = instruction.read_at(code, 1, offset % period, bits)?;
        let a = if name == "ANDN" { code.not(a) } else { a };
        let word = if op == IntOp::Xor && instruction.has_equal_sources() {
            code.constant(0, bits)
        } else {
            code.int(op, a, b)
        };
        instruction.write_at(code, offset, word)?;
    }
    Some(())
}

fn variable_blend_bits(stem: &str) -> Option<u8> {
    match stem {
        "PBLENDVB" => Some(8),
        "BLENDVPS" => Some(32),
        "BLENDVPD" => Some(64),
        _ => None,
    }
}

/// This is also how one float is selected. Without AVX, the mask is an implicit `$xmm0`.
fn blend_by_signs(instruction: &Instruction, code: &mut Code, bits: u8) -> Option<()> {
    let mask = match instruction.operands.get(2) {
        Some(mask) => mask.plain()?.clone(),
        None => Arg::Reg(instruction.site.implicit_reads.first()?.clone()),
    };
    for offset in (0..width(instruction)?).step_by(bits.into()) {
        let no = instruction.read_at(code, 0, offset, bits)?;
        let yes = instruction.read_at(code, 1, offset, bits)?;
        let element = code.read_at(&mask, offset, bits)?;
        let is_negative = code.sign(element);
        let chosen = code.select(is_negative, yes, no);
        instruction.write_at(code, offset, chosen)?;
    }
    Some(())
}

/// The width that the end of a name gives its elements.
fn element_bits(suffix: &str) -> Option<u32> {
    match suffix {
        "B" | "BW" => Some(8),
        "W" | "WD" => Some(16),
        "D" | "DQ" | "PS" | "SS" => Some(32),
        "Q" | "QDQ" | "PD" | "SD" => Some(64),
        "F128" | "I128" | "F32X4" | "I32X4" | "F64X2" | "I64X2" => Some(128),
        "F64X4" | "I64X4" | "F32X8" | "I32X8" => Some(256),
        _ => None,
    }
}

fn lanes(instruction: &Instruction, code: &mut Code, stem: &str) -> Option<()> {
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| element_bits(stem.strip_prefix(prefix)?));
    let selector = instruction.last_imm().map(|selector| selector as u32 & 0xFF);
    if instruction.form.contains('b') {
        return None;
    }
    if let Some(bits) = after(&["PEXTR", "EXTRACT"]) {
        let source = instruction.operands.len().checked_sub(2)?;
        let position = selector? * bits % instruction.operands[source].plain()?.bits()?;
        if let Some(result) = instruction.site.result(0) {
            code.clear(result, bits, true);
        }
        return copy(instruction, code, 0, source, position, bits);
    }
    if stem != "INSERTPS"
        && let Some(bits) = after(&["PINSR", "INSERT"])
    {
        let total = width(instruction)?;
        copy(instruction, code, 0, 0, 0, total)?;
        return copy(instruction, code, selector? * bits % total, 1, 0, bits);
    }
    if is_among(stem, "MOVLPS MOVLPD MOVHPS MOVHPD") {
        let half = if stem.starts_with("MOVH") { 64 } else { 0 };
        if instruction.site.results.is_empty() {
            return copy(instruction, code, 0, 1, half, 64);
        }
        copy(instruction, code, 0, 0, 0, 128)?;
        return copy(instruction, code, half, 1, 0, 64);
    }
    let bits = match stem {
        "MOVLHPS" | "MOVHLPS" | "MOVDDUP" => 64,
        "MOVSHDUP" | "MOVSLDUP" => 32,
        _ => after(&[
            "PBROADCAST",
            "BROADCAST",
            "PUNPCKL",
            "PUNPCKH",
            "UNPCKL",
            "UNPCKH",
            "PBLEND",
            "BLEND",
            "SHUF",
            "PSHUF",
            "PERMIL",
        ])?,
    };
    for position in 0..width(instruction)? / bits {
        let (source, picked) = pick(stem, bits, position, selector)?;
        copy(instruction, code, position * bits, source, picked * bits, bits)?;
    }
    Some(())
}

/// The source and the element of it that go to a position of a shuffle's result. Most work on each 128 bits alone.
fn pick(stem: &str, bits: u32, position: u32, selector: Option<u32>) -> Option<(usize, u32)> {
    let count = (128 / bits).max(1);
    let (start, own) = (position - position % count, position % count);
    let selected = || Some(if bits == 32 { selector? >> (2 * own) & 3 } else { selector? >> position & 1 });
    Some(match stem {
        _ if stem.contains("BROADCAST") => (0, 0),
        _ if stem.contains("UNPCKL") || stem == "MOVLHPS" => (own as usize % 2, start + own / 2),
        _ if stem.contains("UNPCKH") => (own as usize % 2, start + (count + own) / 2),
        _ if stem.contains("BLEND") => ((selector? >> (position % 8) & 1) as usize, position),
        "MOVHLPS" => (1 - own as usize, 1),
        "MOVDDUP" | "MOVSLDUP" => (0, position & !1),
        "MOVSHDUP" => (0, position | 1),
        "SHUFPS" | "SHUFPD" => (usize::from(own >= count / 2), start + selected()?),
        "PSHUFD" | "PERMILPS" | "PERMILPD" => (0, start + selected()?),
        _ => return None,
    })
}
