//! Branches, selects, calls, and the control registers.

use super::integers;
use crate::target::VECTOR_SCALE;
use crate::target::cpu::is_among;
use crate::target::meaning::idioms::{EQUAL, GREATER, LESS};
use crate::target::meaning::{Arg, Code, EventKind, Site, Temp};

/// In the order of LLVM's condition codes.
const BRANCHES: [&str; 6] = ["BEQ", "BNE", "BLT", "BGE", "BLTU", "BGEU"];
const VECTOR_BYTES: u64 = 8 * VECTOR_SCALE;

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    if let Some(condition) = BRANCHES.iter().position(|&branch| branch == name) {
        let is_taken = holds(site, code, condition as i64)?;
        code.branch_if(is_taken, site.source(2)?.block()?);
        return Some(());
    }
    match name {
        "FENCE" | "FENCE_TSO" | "KCFI_CHECK" => {}
        "PseudoBR" | "PseudoJump" => {
            let always = code.truth(true);
            code.branch_if(always, site.source(0)?.block()?);
        }
        _ if name.starts_with("PseudoBRIND") => {
            let target = code.read(site.source(0)?, 32)?;
            code.jump(target);
        }
        "PseudoRET" => code.leave(site, &[]),
        "UNIMP" => code.trap(),
        "PseudoCALLReg" => code.stuck("a library routine saves the function's registers"),
        _ if name.starts_with("PseudoCALL") => code.call(site, site.source(0)?, EventKind::Call)?,
        _ if name.starts_with("PseudoTAIL") => code.call(site, site.source(0)?, EventKind::TailCall)?,
        _ if name.starts_with("Select_") && name.ends_with("_CC_GPR") => select(site, code, 3, 4)?,
        "PseudoCCMOVGPR" | "PseudoCCMOVGPRNoX0" => select(site, code, 4, 3)?,
        // The operation's own sources follow the condition and the value that stays.
        _ if name.starts_with("PseudoCC") => {
            let condition = holds(site, code, site.imm(2)?)?;
            let computed = integers::compute(code, &name["PseudoCC".len()..], site.sources.get(4..)?)?;
            let kept = code.read(site.source(3)?, code.word)?;
            let chosen = code.select(condition, computed, kept);
            code.write(site.result(0)?, chosen);
        }
        _ => return control_registers(site, code),
    }
    Some(())
}

/// Of the first two sources.
fn holds(site: &Site, code: &mut Code, condition: i64) -> Option<Temp> {
    let (a, b) = (code.read(site.source(0)?, code.word)?, code.read(site.source(1)?, code.word)?);
    let relations = [EQUAL, LESS | GREATER, LESS, GREATER | EQUAL, LESS, GREATER | EQUAL];
    Some(code.compare(*relations.get(usize::try_from(condition).ok()?)?, a, b, condition < 4))
}

fn select(site: &Site, code: &mut Code, yes: usize, no: usize) -> Option<()> {
    let condition = holds(site, code, site.imm(2)?)?;
    code.select_register(site.result(0)?, condition, site.source(yes)?, site.source(no)?)
}

fn control_registers(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    if is_among(name, "WriteFRM WriteFRMImm SwapFRMImm WriteVXRMImm") {
        let mode = code.read(site.source(0)?, 3)?;
        let mode = code.resize(mode, 64);
        code.write_named(if name.contains("VXRM") { "vxrm" } else { "frm" }, mode)?;
    }
    let value = match name {
        _ if is_among(name, "WriteFRM* WriteVXRMImm") => return Some(()),
        "ReadFRM" | "SwapFRMImm" => code.read_named("frm", code.word)?,
        "PseudoReadVL" => code.read_named("vl", code.word)?,
        "PseudoReadVLENB" | "G_READ_VLENB" => code.constant(VECTOR_BYTES, code.word),
        _ if is_among(name, "PseudoVSETVLI* PseudoVSETIVLI") => set_vector_length(site, code)?,
        _ => return None,
    };
    code.write(site.result(0)?, value);
    Some(())
}

/// Gives the new length.
fn set_vector_length(site: &Site, code: &mut Code) -> Option<Temp> {
    let name = site.opcode.name;
    let vector_type = site.imm(1)?;
    let (group, element) = (vector_type & 7, vector_type >> 3 & 7);
    // From 5 on, a group is a fraction of a register.
    let bytes = if group < 4 { VECTOR_BYTES << group } else { VECTOR_BYTES >> (8 - group) };
    let most = code.constant(bytes >> element, code.word);
    let length = match site.result(0)? {
        Arg::Imm(_) if name.contains("X0") => code.read_named("vl", code.word)?,
        _ if name.contains("X0") => most,
        _ => {
            let wanted = code.read(site.source(0)?, code.word)?;
            code.min(wanted, most, false)
        }
    };
    let wide = code.resize(length, 64);
    code.write_named("vl", wide)?;
    let vector_type = code.constant(vector_type as u64, 64);
    code.write_named("vtype", vector_type)?;
    Some(length)
}
