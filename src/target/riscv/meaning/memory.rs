//! Loads and stores, and the moves of whole vector registers.
//!
//! Atomics are left opaque, since LLVM 22 has their address and value the other way round, and a dump does not show which.

use super::offset;
use crate::target::cpu::is_among;
use crate::target::meaning::{Code, IntOp, Place, Site};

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
        _ => return None,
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
    if let Some(operand) = site.source(position + 1).filter(|_| !site.opcode.name.contains('V')) {
        let offset = offset(code, base, operand)?;
        address = code.int(IntOp::Add, address, offset);
    }
    Some(code.memory(site, address))
}
