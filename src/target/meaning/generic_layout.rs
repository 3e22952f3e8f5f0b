//! GlobalISel's opcodes that only move bits: merges, vectors, and whatever works on numbers of any width.

use super::idioms::words;
use super::{Arg, Code, IntOp, Site};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let result = site.result(0)?;
    let bits = result.bits()?;
    let first = site.source(0)?;
    match site.opcode.name.strip_prefix("G_")? {
        "MERGE_VALUES" | "BUILD_VECTOR" | "BUILD_VECTOR_TRUNC" | "CONCAT_VECTORS" => {
            let each = bits / site.sources.len() as u32;
            for (position, source) in site.sources.iter().enumerate() {
                code.copy_bits(result, position as u32 * each, source, 0, each)?;
            }
        }
        "UNMERGE_VALUES" => {
            for (position, result) in site.results.iter().enumerate() {
                code.copy_bits(result, 0, first, position as u32 * bits, bits)?;
            }
        }
        "EXTRACT" => code.copy_bits(result, 0, first, u32::try_from(site.source(1)?.imm()?).ok()?, bits)?,
        "INSERT" => {
            let inserted = site.source(1)?;
            code.copy_bits(result, 0, first, 0, bits)?;
            code.copy_bits(result, u32::try_from(site.source(2)?.imm()?).ok()?, inserted, 0, inserted.bits()?)?;
        }
        "EXTRACT_VECTOR_ELT" => {
            let index = code.read(site.source(1)?, site.source(1)?.element_bits()?)?;
            let element = code.read_indexed(first, 0, index, first.element_bits()?)?;
            code.write(result, element);
        }
        "INSERT_VECTOR_ELT" => {
            let element = code.read(site.source(1)?, first.element_bits()?)?;
            let index = code.read(site.source(2)?, site.source(2)?.element_bits()?)?;
            code.write_indexed(result, first, 0, index, element)?;
        }
        "SHUFFLE_VECTOR" => shuffle(site, code)?,
        "SELECT" if site.source(0)?.elements() == 1 => {
            let condition = code.read(first, 1)?;
            code.select_register(result, condition, site.source(1)?, site.source(2)?)?;
        }
        name @ ("AND" | "OR" | "XOR") => {
            let op = match name {
                "AND" => IntOp::And,
                "OR" => IntOp::Or,
                _ => IntOp::Xor,
            };
            code.bitwise(result, [first, site.source(1)?], op, false)?;
        }
        "CONSTANT" => code.copy_bits(result, 0, first, 0, bits)?,
        "TRUNC" | "ANYEXT" if result.elements() == 1 => code.copy_bits(result, 0, first, 0, bits)?,
        "PTRTOINT" | "INTTOPTR" if first.bits() == Some(bits) => code.copy_bits(result, 0, first, 0, bits)?,
        name @ ("ZEXT" | "SEXT") if result.elements() == 1 => {
            let kept = first.bits()?;
            code.copy_bits(result, 0, first, 0, kept)?;
            let fill = if name == "SEXT" { code.read_at(first, kept - 1, 1)? } else { code.truth(false) };
            for (offset, width) in words(bits.checked_sub(kept)?) {
                let word = code.extend(fill, width, true);
                code.write_at(result, kept + offset, word);
            }
        }
        _ => return None,
    }
    Some(())
}

/// `G_SHUFFLE_VECTOR %1, %2, shufflemask(2, undef)`
fn shuffle(site: &Site, code: &mut Code) -> Option<()> {
    let Arg::Text(mask) = site.source(2)? else { return None };
    let result = site.result(0)?;
    let bits = result.bits()? / result.elements();
    let count = site.source(0)?.elements();
    code.undefine(result, 0);
    let entries = mask.text().strip_prefix("shufflemask(")?.trim_end_matches(')').split(", ");
    for (position, entry) in (0..result.elements()).zip(entries) {
        if let Ok(index) = entry.parse::<u32>() {
            let source = site.source((index / count) as usize)?;
            code.copy_bits(result, position * bits, source, index % count * bits, bits)?;
        }
    }
    Some(())
}
