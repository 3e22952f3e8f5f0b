//! Loads and stores, in all their addressing modes.

use super::{number, stem_and_form};
use crate::target::cpu::is_among;
use crate::target::meaning::{Arg, Code, IntOp, Place, Site, Temp};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    if !name.starts_with("LD") && !name.starts_with("ST") {
        return None;
    }
    let (stem, form) = stem_and_form(&name[2..]);
    if let Ok(count @ 1..=4) = stem.get(..1)?.parse() {
        return structures(site, code, count);
    }
    if is_among(stem, "R_Z* R_P*") && stem.contains("XI") {
        return scalable(site, code);
    }
    // LDAXRW, LDAPRB, STLRX
    let ordered = ["AXR", "LXR", "XR", "APR", "AR", "LR"].iter().find_map(|prefix| stem.strip_prefix(prefix));
    match ordered {
        Some(kind @ ("B" | "H" | "W" | "X")) if form.is_empty() => exclusive(site, code, width(kind)?.0),
        _ => ordinary(site, code, stem, form),
    }
}

/// How many bits an access has, and whether it extends their sign.
fn width(kind: &str) -> Option<(u8, bool)> {
    Some(match kind {
        "B" | "BB" => (8, false),
        "H" | "HH" => (16, false),
        "W" | "S" => (32, false),
        "X" | "D" => (64, false),
        "Q" => (128, false),
        "SBW" | "SBX" => (8, true),
        "SHW" | "SHX" => (16, true),
        "SW" => (32, true),
        _ => return None,
    })
}

fn load(code: &mut Code, result: &Arg, place: Place, (bits, is_signed): (u8, bool)) {
    if let Some(result_bits @ ..=64) = result.bits() {
        let value = code.load(place, bits);
        let value = code.extend(value, result_bits as u8, is_signed);
        code.write(result, value);
    } else {
        code.load_into(result, 0, place, bits.into());
    }
}

/// `stem` is what follows `LD` or `ST`, such as `RW`, `URSBX` or `PQ`.
fn ordinary(site: &Site, code: &mut Code, stem: &str, form: &str) -> Option<()> {
    let (mode, kind) =
        ["R", "UR", "P", "NP"].iter().find_map(|&mode| Some((mode, width(stem.strip_prefix(mode)?)?)))?;
    let is_pair = mode.ends_with('P');
    let is_store = site.opcode.name.starts_with("ST");
    let count = 1 + usize::from(is_pair);
    let bytes = kind.0 / 8;
    let (stored, operands) = site.sources.split_at_checked(if is_store { count } else { 0 })?;
    let base = code.read(operands.first()?, 64)?;
    let offset = match (form, operands) {
        ("roW" | "roX", [_, index, Arg::Imm(is_signed), Arg::Imm(is_scaled)]) => {
            let index = code.read(index, if form == "roW" { 32 } else { 64 })?;
            let index = code.extend(index, 64, *is_signed != 0);
            code.int_with(IntOp::Mul, index, if *is_scaled != 0 { bytes.into() } else { 1 })
        }
        ("ui", [_, symbol @ Arg::Symbol { .. }]) => number(code, symbol, 64)?,
        ("ui" | "i" | "pre" | "post", [base, Arg::Imm(units)]) => {
            // What does not fit its field is cut off. Only frame lowering sees to that for a slot.
            let units = match base {
                Arg::Slot(_) => *units,
                _ if is_pair => units << 57 >> 57,
                _ if form == "ui" => units & 0xFFF,
                _ => units << 55 >> 55,
            };
            code.constant(units.wrapping_mul(if is_pair || form == "ui" { bytes.into() } else { 1 }) as u64, 64)
        }
        _ => return None,
    };
    let moved = code.int(IntOp::Add, base, offset);
    let updates_base = matches!(form, "pre" | "post");
    if updates_base {
        code.write(site.result(0)?, moved);
    }
    let first = code.memory(site, if form == "post" { base } else { moved });
    for position in 0..count {
        let place = code.beyond(first, position as u32 * u32::from(bytes));
        match stored.get(position) {
            Some(value) => code.store_from(value, 0, place, kind.0.into())?,
            None => load(code, site.result(usize::from(updates_base) + position)?, place, kind),
        }
    }
    Some(())
}

/// With one thread, an exclusive store always succeeds.
fn exclusive(site: &Site, code: &mut Code, bits: u8) -> Option<()> {
    let address = code.read(site.sources.last()?, 64)?;
    let place = code.memory(site, address);
    if site.opcode.name.starts_with("LD") {
        load(code, site.result(0)?, place, (bits, false));
        return Some(());
    }
    if let Some(status) = site.result(0) {
        code.clear(status, 0, true);
    }
    code.store_from(site.source(0)?, 0, place, bits.into())
}

/// SVE's spills and reloads. The offset counts single registers.
fn scalable(site: &Site, code: &mut Code) -> Option<()> {
    let [.., base, Arg::Imm(units)] = &site.sources[..] else { return None };
    let register = site.result(0).or(site.source(0))?;
    let count = site.opcode.name.split('_').nth(1)?.trim_end_matches("XI").len() as u32;
    let base = code.read(base, 64)?;
    let address = code.add_constant(base, units.wrapping_mul((register.bits()? / count.max(1) / 8).into()));
    let place = code.memory(site, address);
    if site.results.is_empty() {
        return code.store_from(register, 0, place, register.bits()?);
    }
    code.load_into(register, 0, place, register.bits()?);
    Some(())
}

/// `LD1Twov16b`, `LD3Threev8h_POST`, `ST2i16` and `LD1Rv4s`. Memory has `interleaved` elements of a structure in a row.
fn structures(site: &Site, code: &mut Code, interleaved: u32) -> Option<()> {
    let name = site.opcode.name.trim_end_matches("_POST");
    let updates_base = name != site.opcode.name;
    let is_store = name.starts_with("ST");
    let register = if is_store { site.source(0)? } else { site.results.last()? };
    let total = register.bits()?;
    // Each element in the order of memory, with its offsets in the tuple.
    let (bits, elements): (u32, Vec<Vec<u32>>) = if let Some(bits) = name[3..].strip_prefix('i') {
        let bits = bits.parse::<u32>().ok()?;
        let lane = u32::try_from(site.imm(1)? & 15).ok()?;
        if !is_store {
            code.copy_bits(register, 0, site.source(0)?, 0, total)?;
        }
        (bits, (0..interleaved).map(|member| vec![128 * member + lane * bits % 128]).collect())
    } else {
        let bits = 8 << "bhsd".find(name.rsplit_once('v')?.1.chars().last()?)?;
        let each = total / interleaved;
        if name[3..].starts_with('R') {
            let offsets_in = |member: u32| (member * each..(member + 1) * each).step_by(bits as usize).collect();
            (bits, (0..interleaved).map(offsets_in).collect())
        } else {
            let bits = if interleaved == 1 { 64 } else { bits };
            (bits, (0..total / bits).map(|nth| vec![nth % interleaved * each + nth / interleaved * bits]).collect())
        }
    };
    let bits = u8::try_from(bits).ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
    let base = code.read(site.sources.iter().nth_back(usize::from(updates_base))?, 64)?;
    let first = code.memory(site, base);
    for (nth, offsets) in (0..).zip(&elements) {
        let place = code.beyond(first, nth * u32::from(bits / 8));
        if is_store {
            code.store_from(register, offsets[0], place, bits.into())?;
        } else {
            let element = code.load(place, bits);
            for &offset in offsets {
                code.write_at(register, offset, element);
            }
        }
    }
    if updates_base {
        let moved = advanced(code, base, site.sources.last()?, elements.len() * usize::from(bits / 8))?;
        code.write(site.result(0)?, moved);
    }
    Some(())
}

/// `$xzr` stands for the size of the access.
fn advanced(code: &mut Code, base: Temp, step: &Arg, bytes: usize) -> Option<Temp> {
    let step = if step.reg().is_some() { code.read(step, 64)? } else { code.constant(bytes as u64, 64) };
    Some(code.int(IntOp::Add, base, step))
}
