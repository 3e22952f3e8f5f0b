//! Loads and stores, and the moves of whole vector registers.
//!
//! Atomics are left opaque, since LLVM 22 has their address and value the other way round, and a dump does not show which.

use super::offset;
use crate::target::Name;
use crate::target::cpu::{expand, is_among};
use crate::target::meaning::{Arg, Code, IntOp, Phase, Place, RegArg, Site};

const WHOLE_LOADS: &str = "VL1RE* VL2RE* VL4RE* VL8RE* PseudoVRELOAD* FLH FLW FLD FLQ";
const WHOLE_STORES: &str = "VS1R_V VS2R_V VS4R_V VS8R_V PseudoVSPILL* FSH FSW FSD FSQ";
const WHOLE_MOVES: &str = "VMV1R_V VMV2R_V VMV4R_V VMV8R_V PseudoVMV1R_V PseudoVMV2R_V PseudoVMV4R_V PseudoVMV8R_V";

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    match name {
        "LB" | "LBU" | "LH" | "LHU" | "LW" | "LWU" | "LD" => {
            let place = place(site, code, 0)?;
            let value = code.load(place, bits_of(&name[1..2])?);
            let value = code.extend(value, code.word, !name.ends_with('U'));
            code.write(site.result(0)?, value);
        }
        "SB" | "SH" | "SW" | "SD" => {
            let place = place(site, code, 1)?;
            code.store_from(site.source(0)?, 0, place, bits_of(&name[1..])?.into())?;
        }
        _ if is_among(name, WHOLE_LOADS) => {
            let place = place(site, code, 0)?;
            code.load_into(site.result(0)?, 0, place, site.result(0)?.bits()?);
        }
        _ if is_among(name, WHOLE_STORES) => {
            let place = place(site, code, 1)?;
            code.store_from(site.source(0)?, 0, place, site.source(0)?.bits()?)?;
        }
        _ if is_among(name, WHOLE_MOVES) => {
            code.copy_bits(site.result(0)?, 0, site.source(0)?, 0, site.result(0)?.bits()?)?
        }
        "CM_PUSH" | "CM_POP" | "CM_POPRET" | "CM_POPRETZ" => push_or_pop(site, code)?,
        // These move two registers to `a0` and `a1`, and from them.
        "CM_MVA01S" | "CM_MVSA01" => {
            for (position, name) in ["x10", "x11"].into_iter().enumerate() {
                let argument = code.named(name)?;
                let (to, from) = match site.result(position) {
                    Some(saved) => (saved, &argument),
                    None => (&argument, site.source(position)?),
                };
                code.copy_bits(to, 0, from, 0, code.word.into())?;
            }
        }
        _ => return None,
    }
    Some(())
}

/// Zcmp's prologue or epilogue. Its sources say how many registers it moves, and how much further the stack pointer goes.
fn push_or_pop(site: &Site, code: &mut Code) -> Option<()> {
    const ALL_REGISTERS: i64 = 15;
    let name = site.opcode.name;
    let list = site.imm(0).filter(|list| (4..=ALL_REGISTERS).contains(list))?;
    let count = if list == ALL_REGISTERS { 13 } else { list - 3 };
    let bytes = i64::from(code.word / 8);
    let size = ((count * bytes + 15) & !15) + (site.imm(1)? & 0x30);
    let moved = code.move_stack_pointer(if name == "CM_PUSH" { -size } else { size })?;
    let top = if name == "CM_PUSH" { code.add_constant(moved, size) } else { moved };
    for (position, register) in (0..count).zip(expand("x1 x8 x9 x{18-27}")) {
        let address = code.add_constant(top, (position - count) * bytes);
        let register = code.named(&register)?;
        let place = code.stack_memory(address);
        if name == "CM_PUSH" {
            code.store_from(&register, 0, place, code.word.into())?;
        } else {
            code.load_into(&register, 0, place, code.word.into());
        }
    }
    if name == "CM_POPRETZ" {
        let result = code.named("x10")?;
        code.clear(&result, 0, true);
        code.end_phase(Phase::Here);
        code.leave(site, &[Arg::Reg(RegArg { name: Name::new("$x10"), ..result.reg()?.clone() })]);
    } else if name == "CM_POPRET" {
        code.leave(site, &[]);
    }
    Some(())
}

fn bits_of(letter: &str) -> Option<u8> {
    Some(8 << ["B", "H", "W", "D"].iter().position(|&own| own == letter)?)
}

/// From the base at this position, and the offset that may follow it.
fn place(site: &Site, code: &mut Code, position: usize) -> Option<Place> {
    let base = site.source(position)?;
    let mut address = code.read(base, code.word)?;
    // The vector loads and stores have no offset.
    if !site.opcode.name.contains('V')
        && let Some(operand) = site.source(position + 1)
    {
        let offset = offset(code, base, operand)?;
        address = code.int(IntOp::Add, address, offset);
    }
    Some(code.memory(site, address))
}
