//! Pseudos that move values: copies of the scalar flag, spills, whole-wave markers, indexing and addresses.

use super::super::registers::SCC;
use super::super::starts_with_any;
use crate::target::meaning::idioms::words;
use crate::target::meaning::standard::copy;
use crate::target::meaning::{Arg, Code, Doubt, IntOp, Operation, RegArg, Signature, Site, Temp, Widening};
use crate::target::{Effects, Op};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    match site.op {
        Op::Move if site.opcode.has(Effects::PLAIN_COPY) => return copy_of_flag(site, code),
        Op::Spill { store, masked } => return spill(site, code, store, masked),
        Op::WholeWaveMove => return copy_all_threads(code, site.result(0)?, site.source(0)?),
        Op::EnterWholeWave | Op::EnterWholeQuad => return enter_mode(site, code),
        _ => {}
    }
    match name {
        "STRICT_WWM" | "WWM" | "STRICT_WQM" | "WQM" | "SOFT_WQM" => {
            if name != "SOFT_WQM" {
                code.widen(if name.ends_with("WWM") { Widening::Wave } else { Widening::Quads });
            }
            copy(code, site.result(0)?, site.source(0)?)
        }
        "EXIT_STRICT_WWM"
        | "EXIT_STRICT_WQM"
        | "EXIT_WWM"
        | "AV_MOV_B32_IMM_PSEUDO"
        | "AV_MOV_B64_IMM_PSEUDO"
        | "V_MOV_B64_PSEUDO"
        | "S_MOV_B64_IMM_PSEUDO"
        | "V_ACCVGPR_READ_B32_e64"
        | "V_ACCVGPR_WRITE_B32_e64"
        | "V_ACCVGPR_MOV_B32"
        | "S_INVERSE_BALLOT_U32"
        | "S_INVERSE_BALLOT_U64" => copy(code, site.result(0)?, site.source(0)?),
        "SI_INIT_M0" => {
            let m0 = code.m0();
            copy(code, &m0, site.source(0)?)
        }
        "S_SET_GPR_IDX_ON" => {
            let m0 = code.m0();
            let index = code.read(site.source(0)?, 8)?;
            let index = code.resize(index, 32);
            code.write(&m0, index);
            Some(())
        }
        "SI_PS_LIVE" | "SI_LIVE_MASK" => {
            let is_live = code.truth(true);
            code.write_truth(site.result(0)?, is_live);
            Some(())
        }
        "V_SET_INACTIVE_B32" | "V_SET_INACTIVE_B64" => set_inactive(site, code),
        "V_SWAP_B32" | "V_SWAP_B16" => {
            copy(code, site.result(0)?, site.source(0)?)?;
            copy(code, site.result(1)?, site.source(1)?)
        }
        "S_GETPC_B64" | "S_GETPC_B64_pseudo" => copy(code, site.result(0)?, &Arg::Imm(0)),
        "SI_PC_ADD_REL_OFFSET" | "SI_PC_ADD_REL_OFFSET64" => {
            let address = relocated(code, site.source(0)?)?;
            code.write(site.result(0)?, address);
            Some(())
        }
        _ if name.contains("INDIRECT") => indexed_pseudo(site, code),
        _ if starts_with_any(name, &["V_MOVREL", "S_MOVREL", "V_MOV_B32_indirect"]) => indexed_move(site, code),
        _ => None,
    }
}

/// The address in `target-flags(amdgpu-rel32-lo) @f + 4`. The program counter counts as 0, and so does the addend,
/// which only makes up for the distance from `S_GETPC_B64`.
pub(super) fn relocated(code: &mut Code, symbol: &Arg) -> Option<Temp> {
    let Arg::Symbol { name, flags, .. } = *symbol else { return None };
    let is_entry = flags.text().contains("gotp");
    Some(code.push(if is_entry { Operation::SymbolEntry(name) } else { Operation::SymbolAddress(name) }, 64))
}

fn copy_of_flag(site: &Site, code: &mut Code) -> Option<()> {
    let to = site.result(0)?;
    let from = site.source(0)?;
    if from.reg()?.reg == SCC {
        // Instruction selection copies it to a mask. Later it is the number 0 or 1.
        let flag = code.scc()?;
        let bits = to.element_bits()?;
        let value = code.extend(flag, bits, site.banks_are_open);
        code.write(to, value);
    } else if to.reg()?.reg == SCC {
        let mut value = code.read(from, from.element_bits()?)?;
        if site.banks_are_open {
            value = code.read_truth(from)?;
            value = code.ballot(value);
        }
        let flag = code.is_nonzero(value);
        code.set_scc(flag);
    } else {
        return None;
    }
    Some(())
}

fn copy_all_threads(code: &mut Code, to: &Arg, from: &Arg) -> Option<()> {
    for (offset, bits) in words(to.bits()?) {
        let word = code.read_at(from, offset, bits)?;
        code.write_all_threads(to, offset, word);
    }
    Some(())
}

/// Until frame lowering, a spill slot is just another register.
fn spill(site: &Site, code: &mut Code, store: bool, masked: bool) -> Option<()> {
    let Arg::Slot(slot) = *site.source(usize::from(store))? else { return None };
    let register = if store { site.source(0)? } else { site.result(0)? };
    let offset = u32::try_from(site.setting("offset")).ok().filter(|&offset| offset < 1 << 16)?;
    let slot = Arg::Reg(code.stretch(slot, 8 * offset, register.bits()?, true));
    let (to, from) = if store { (&slot, register) } else { (register, &slot) };
    if masked { code.copy_bits(to, 0, from, 0, register.bits()?) } else { copy_all_threads(code, to, from) }
}

fn enter_mode(site: &Site, code: &mut Code) -> Option<()> {
    if site.opcode.has(Effects::SETS_MASK_FOR_GOOD) || !site.intrinsic.is_empty() {
        code.stuck("a whole-wave function is not modelled");
        return Some(());
    }
    let exec = code.exec()?;
    code.write(site.result(0)?, exec);
    let wider =
        if site.op == Op::EnterWholeQuad { whole_quads(code, exec) } else { code.constant(u64::MAX, exec.bits) };
    code.set_exec(wider);
    Some(())
}

pub(super) fn whole_quads(code: &mut Code, mask: Temp) -> Temp {
    let mut any = mask;
    for distance in [1, 2] {
        let shifted = code.int_with(IntOp::ShiftRight, any, distance);
        any = code.int(IntOp::Or, any, shifted);
    }
    let mut all = code.int_with(IntOp::And, any, 0x1111_1111_1111_1111);
    for distance in [1, 2] {
        let shifted = code.int_with(IntOp::ShiftLeft, all, distance);
        all = code.int(IntOp::Or, all, shifted);
    }
    all
}

/// Once whole-wave mode is made explicit, the last operand is the mask from before it.
fn set_inactive(site: &Site, code: &mut Code) -> Option<()> {
    let result = site.result(0)?;
    let (active, inactive) = match site.sources.as_slice() {
        [active, inactive] | [_, active, _, inactive, _] => (active, inactive),
        _ => return None,
    };
    code.keep_narrow(active);
    let exec = code.exec()?;
    let mut mask = exec;
    if let Some(saved) = site.source(4) {
        // The operand keeps its `undef` when it is given the mask.
        let saved = Arg::Reg(RegArg { is_undefined: false, ..saved.reg()?.clone() });
        let saved = code.read(&saved, exec.bits)?;
        mask = code.push(Operation::Otherwise { value: saved, fallback: exec }, exec.bits);
    }
    let is_active = code.push(Operation::OwnBit(mask), 1);
    let bits = result.element_bits()?;
    let (active, inactive) = (code.read(active, bits)?, code.read(inactive, bits)?);
    let value = code.select(is_active, active, inactive);
    code.write_all_threads(result, 0, value);
    Some(())
}

/// `SI_INDIRECT_SRC_V4`, `V_INDIRECT_REG_WRITE_MOVREL_B32_V8` and their like.
fn indexed_pseudo(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    let result = site.result(0)?;
    let vector = site.source(0)?;
    let m0 = code.m0();
    let (value, index, start) = match &site.sources[1..] {
        [index, offset] if name.starts_with("SI_INDIRECT_SRC") => (None, index, offset),
        [index, offset, value] if name.starts_with("SI_INDIRECT_DST") => (Some(value), index, offset),
        [index, subreg] if name.contains("READ_GPR_IDX") => (None, index, subreg),
        [value, index, subreg] if name.contains("WRITE_GPR_IDX") => (Some(value), index, subreg),
        [value, subreg] if name.contains("WRITE_MOVREL") => (Some(value), &m0, subreg),
        _ => return None,
    };
    let mut index = code.read(index, 32)?;
    let start = if name.starts_with("SI_") {
        index = code.add_constant(index, start.imm()?);
        0
    } else {
        first_bit_of_numbered_index(start.imm()?)?
    };
    let bits = if name.contains("_B64_") { 64 } else { 32 };
    match value {
        Some(value) => {
            let value = code.read(value, bits)?;
            code.write_indexed(result, vector, start, index, value)
        }
        None => {
            let element = code.read_indexed(vector, start, index, bits)?;
            code.write(result, element);
            Some(())
        }
    }
}

/// These pseudos give a subregister index by LLVM's number for it. Only `sub0`, `sub0_sub1` and `sub1` have kept theirs.
fn first_bit_of_numbered_index(number: i64) -> Option<u32> {
    match number {
        3 | 4 => Some(0),
        11 => Some(32),
        _ => None,
    }
}

/// The real instructions name the register at index 0, and have the whole tuple as an implicit operand.
fn indexed_move(site: &Site, code: &mut Code) -> Option<()> {
    let base = site.source(0)?.reg()?;
    let first = *base.cells.first()?;
    let tuple = site.implicit_reads.iter().find(|tuple| tuple.cells.len() > 1 && tuple.cells.contains(&first))?;
    let position = tuple.cells.iter().position(|&cell| cell == first)?;
    let bits = if site.opcode.name.contains("_B64") { 64 } else { 32 };
    let m0 = code.m0();
    let index = code.read(&m0, 32)?;
    let mut index = code.add_constant(index, position as i64);
    if bits == 64 {
        // The manual has m0 count registers, and GlobalISel has it count elements.
        index = code.doubt(index, Doubt::Opaque(Signature::named("a 64-bit move that m0 indexes")));
    }
    let tuple = Arg::Reg(tuple.clone());
    let Some(result) = site.result(0) else {
        let value = code.read(site.source(1)?, bits)?;
        let index = if bits == 64 { code.int_with(IntOp::ShiftRight, index, 1) } else { index };
        return code.write_indexed(&tuple, &tuple, 0, index, value);
    };
    for (offset, _) in words(bits.into()) {
        let index = code.add_constant(index, (offset / 32).into());
        let word = code.read_indexed(&tuple, 0, index, 32)?;
        code.write_at(result, offset, word);
    }
    Some(())
}
