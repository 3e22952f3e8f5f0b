//! Branches, calls, addresses and system registers.

use super::{flags, number};
use crate::target::VECTOR_SCALE;
use crate::target::cpu::is_among;
use crate::target::meaning::{Arg, Code, EventKind, IntOp, Site};

/// A return address is signed and then authenticated, which gives it back.
const WITHOUT_EFFECT: &str = "HINT DMB DSB ISB CLREX PRFM* PRFUM* EMITBKEY PAUTH_PROLOGUE PAUTH_EPILOGUE PACIASP PACIBSP \
                              AUTIASP AUTIBSP KCFI_CHECK SpeculationBarrier*";
/// As `MRS` and `MSR` number it.
const NZCV: i64 = 0xDA10;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    let is_taken = match name {
        "B" => code.truth(true),
        "Bcc" => flags::holds(code, site.imm(0)?)?,
        "CBZW" | "CBZX" | "CBNZW" | "CBNZX" => {
            let value = code.read(site.source(0)?, if name.ends_with('W') { 32 } else { 64 })?;
            if name.contains('N') { code.is_nonzero(value) } else { code.is_zero(value) }
        }
        "TBZW" | "TBZX" | "TBNZW" | "TBNZX" => {
            let bit = code.read_at(site.source(0)?, u32::try_from(site.imm(1)? & 63).ok()?, 1)?;
            if name.contains('N') { bit } else { code.not(bit) }
        }
        _ => return leave_or_call(site, code).or_else(|| special_value(site, code)),
    };
    code.branch_if(is_taken, site.sources.last()?.block()?);
    Some(())
}

fn leave_or_call(site: &Site, code: &mut Code) -> Option<()> {
    match site.opcode.name {
        name if is_among(name, WITHOUT_EFFECT) => {}
        "RET" | "RET_ReallyLR" | "RETAA" | "RETAB" => code.leave(site, &[]),
        "BL" | "BLR" | "BLRNoIP" | "BLR_BTI" => code.call(site, site.source(0)?, EventKind::Call)?,
        name if name.starts_with("TCRETURN") => code.call(site, site.source(0)?, EventKind::TailCall)?,
        "BR" => {
            let target = code.read(site.source(0)?, 32)?;
            code.jump(target);
        }
        "BRK" if site.imm(0) == Some(1) => code.trap(),
        "MSR" if site.imm(0) == Some(NZCV) => {
            let word = code.read(site.source(1)?, 32)?;
            code.write_named("nzcv", word)?;
        }
        "MSR_FPCR" => {
            let mode = code.read(site.source(0)?, 64)?;
            code.write_named("fpcr", mode)?;
        }
        _ => return None,
    }
    Some(())
}

fn special_value(site: &Site, code: &mut Code) -> Option<()> {
    const VECTOR_BYTES: i64 = 16 * VECTOR_SCALE as i64;
    const ALL_ELEMENTS: i64 = 31;
    let name = site.opcode.name;
    let value = match (name, &site.sources[..]) {
        ("ADRP" | "ADR", [symbol @ Arg::Symbol { .. }]) => number(code, symbol, 64)?,
        // What it loads is the symbol's address.
        ("LOADgot", [symbol]) => code.symbol(symbol, false)?,
        (_, [page, offset]) if is_among(name, "MOVaddr MOVaddrJT MOVaddrCP MOVaddrEXT G_ADD_LOW") => {
            let (page, offset) = (number(code, page, 64)?, number(code, offset, 64)?);
            code.int(IntOp::Add, page, offset)
        }
        ("JumpTableDest8" | "JumpTableDest16" | "JumpTableDest32", [table, index, _]) => {
            code.undefine(site.result(1)?, 0);
            code.jump_table_target(table, index)?
        }
        ("MRS", [Arg::Imm(NZCV)]) => code.read_named("nzcv", 32)?,
        ("MRS_FPCR", []) => code.read_named("fpcr", 64)?,
        ("RDVLI_XI", [Arg::Imm(count)]) => code.constant(count.wrapping_mul(VECTOR_BYTES) as u64, 64),
        ("ADDVL_XXI" | "ADDPL_XXI", [base, Arg::Imm(count)]) => {
            let base = code.read(base, 64)?;
            code.add_constant(
                base,
                count.wrapping_mul(if name == "ADDVL_XXI" { VECTOR_BYTES } else { VECTOR_BYTES / 8 }),
            )
        }
        // CNTW_XPiI 31, 2 is twice the number of words in a vector.
        (_, [base @ .., Arg::Imm(ALL_ELEMENTS), Arg::Imm(factor)])
            if name.ends_with("_XPiI") && is_among(name, "CNT* INC* DEC*") =>
        {
            let count = factor.wrapping_mul(VECTOR_BYTES >> "BHWD".find(name.get(3..4)?)?);
            let base = code.read(base.first().unwrap_or(&Arg::Imm(0)), 64)?;
            code.add_constant(base, if name.starts_with("DEC") { count.wrapping_neg() } else { count })
        }
        _ => return None,
    };
    let value = code.resize(value, 64);
    code.write(site.result(0)?, value);
    Some(())
}
