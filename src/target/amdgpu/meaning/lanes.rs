//! Instructions through which a thread sees another's registers.

use super::super::processors::generation;
use crate::target::meaning::{Code, Doubt, IntOp, Operation, Signature, Site, Temp};
use crate::target::{Effects, Op};

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let result = site.result(0)?;
    let value = match (site.op, site.opcode.stem) {
        _ if site.opcode.has(Effects::READS_FIRST_THREAD) => {
            let value = code.read(site.source(0)?, 32)?;
            code.first_active(value)
        }
        (Op::ReadLane, _) => {
            let value = code.read(site.source(0)?, 32)?;
            let thread = chosen_thread(site, code)?;
            of_thread(code, value, thread)
        }
        (Op::WriteLane, _) => {
            let (new, old) = (code.read(site.source(0)?, 32)?, code.read(site.source(2)?, 32)?);
            let new = if site.banks_are_open { code.first_active(new) } else { new };
            let thread = chosen_thread(site, code)?;
            let own = own_number(code);
            let is_chosen = code.int(IntOp::Equal, own, thread);
            let value = code.select(is_chosen, new, old);
            code.write_all_threads(result, 0, value);
            return Some(());
        }
        (_, "DS_BPERMUTE_B32" | "DS_PERMUTE_B32") => {
            let address = code.read(site.named("addr")?, 32)?;
            let address = code.add_constant(address, site.setting("offset"));
            let value = code.read(site.named("data0")?, 32)?;
            let mut thread = code.extract(address, 2, 8);
            // On gfx10 and gfx11, each half of a wave of 64 permutes on its own.
            if code.threads() == 64 && matches!(generation(site.target.subtarget), Some(10 | 11)) {
                let within_half = code.resize(thread, 5);
                let half = by_rule(code, |thread| Some(thread / 32));
                thread = code.join(within_half, half);
            }
            if site.opcode.stem == "DS_PERMUTE_B32" {
                let thread = in_wave(code, thread);
                code.push(Operation::ToThread { value, thread }, 32)
            } else {
                or_zero_if_inactive(code, value, thread)
            }
        }
        // V_MOV_B32_dpp8_gfx10 old, source, three bits for each thread of eight, and whether to read inactive threads
        _ if site.opcode.name.starts_with("V_MOV_B32_dpp8") => {
            let value = code.read(site.source(1)?, 32)?;
            let selectors = site.source(2)?.imm()?;
            let thread = by_rule(code, |thread| Some(thread & !7 | (selectors >> (3 * (thread & 7)) & 7) as u8));
            let reads_inactive = site.source(3)?.imm()? & 0xFF == 0xEA;
            if reads_inactive { of_thread(code, value, thread) } else { or_zero_if_inactive(code, value, thread) }
        }
        (_, "V_PERMLANE16_SWAP_B32" | "V_PERMLANE32_SWAP_B32") => return swap_rows(site, code),
        (_, "DS_SWIZZLE_B32") => {
            let value = code.read(site.named("addr")?, 32)?;
            let thread = swizzled(code, site.setting("offset") as u16)?;
            or_zero_if_inactive(code, value, thread)
        }
        (_, "V_PERMLANE64_B32") => {
            let value = code.read(site.source(0)?, 32)?;
            let own = own_number(code);
            let thread = code.int_with(IntOp::Xor, own, 32);
            of_thread(code, value, thread)
        }
        (_, "V_PERMLANE16_B32" | "V_PERMLANEX16_B32" | "V_PERMLANE16_VAR_B32" | "V_PERMLANEX16_VAR_B32") => {
            within_rows(site, code)?
        }
        _ => return None,
    };
    code.write(result, value);
    Some(())
}

fn own_number(code: &mut Code) -> Temp {
    code.push(Operation::ThreadNumber, 8)
}

/// A thread's number counts modulo the size of the wave.
fn in_wave(code: &mut Code, thread: Temp) -> Temp {
    let thread = code.resize(thread, 8);
    code.int_with(IntOp::And, thread, u64::from(code.threads()) - 1)
}

fn chosen_thread(site: &Site, code: &mut Code) -> Option<Temp> {
    let thread = code.read(site.source(1)?, 8)?;
    let thread = if site.banks_are_open { code.first_active(thread) } else { thread };
    Some(in_wave(code, thread))
}

pub(super) fn of_thread(code: &mut Code, value: Temp, thread: Temp) -> Temp {
    let thread = in_wave(code, thread);
    code.push(Operation::FromThread { value, thread }, value.bits)
}

fn is_active(code: &mut Code, thread: Temp) -> Temp {
    let active = code.push(Operation::Active, 64);
    let thread = in_wave(code, thread);
    let shifted = code.int(IntOp::ShiftRight, active, thread);
    code.resize(shifted, 1)
}

fn or_zero_if_inactive(code: &mut Code, value: Temp, thread: Temp) -> Temp {
    let moved = of_thread(code, value, thread);
    let zero = code.constant(0, value.bits);
    let is_there = is_active(code, thread);
    code.select(is_there, moved, zero)
}

/// The thread that each thread reads, from a rule that needs no register. 64 and above stands for none.
fn by_rule(code: &mut Code, rule: impl Fn(u8) -> Option<u8>) -> Temp {
    let table = (0..64).map(|thread| rule(thread).unwrap_or(u8::MAX)).collect();
    code.push(Operation::ByThread(table), 8)
}

/// Two bits for each thread of a quad name the thread of the same quad that it reads.
fn in_quad(selectors: u16, thread: u8) -> u8 {
    thread & !3 | (selectors >> (2 * (thread & 3)) & 3) as u8
}

fn swizzled(code: &mut Code, pattern: u16) -> Option<Temp> {
    let field = |shift: u16| (pattern >> shift & 31) as u8;
    match pattern {
        0..0x8000 => Some(by_rule(code, |thread| Some(thread & 32 | (thread & field(0) | field(5)) ^ field(10)))),
        0x8000..0xC000 => Some(by_rule(code, |thread| Some(in_quad(pattern, thread)))),
        _ => None,
    }
}

/// The odd rows of the first register change places with the even rows of the second.
fn swap_rows(site: &Site, code: &mut Code) -> Option<()> {
    let row = if site.opcode.name.contains("16") { 16 } else { 32 };
    let (first, second) = (code.read(site.source(0)?, 32)?, code.read(site.source(1)?, 32)?);
    let (partner, is_odd) = (by_rule(code, |own| Some(own ^ row)), by_rule(code, |own| Some(own / row % 2)));
    let is_odd = code.resize(is_odd, 1);
    let is_there = is_active(code, partner);
    let is_missing = code.not(is_there);
    let [from_first, from_second] = [first, second].map(|value| {
        let moved = of_thread(code, value, partner);
        code.doubt_if(is_missing, moved, Doubt::Opaque(Signature::named("a swap with a thread that is off")))
    });
    let (first, second) = (code.select(is_odd, from_second, first), code.select(is_odd, second, from_first));
    code.write(site.result(0)?, first);
    code.write(site.result(1)?, second);
    Some(())
}

/// The thread of a row that each thread reads: from a register of its own, or from four bits of two scalars.
fn column_in_row(site: &Site, code: &mut Code) -> Option<Temp> {
    if site.opcode.name.contains("_VAR_") {
        return code.read(site.named("src1")?, 4);
    }
    let (low, high) = (code.read(site.named("src1")?, 32)?, code.read(site.named("src2")?, 32)?);
    let mut selectors = code.join(low, high);
    if site.banks_are_open {
        selectors = code.first_active(selectors);
    }
    let offset = by_rule(code, |thread| Some(4 * (thread & 15)));
    let shifted = code.int(IntOp::ShiftRight, selectors, offset);
    Some(code.resize(shifted, 4))
}

fn within_rows(site: &Site, code: &mut Code) -> Option<Temp> {
    let crosses = site.opcode.name.contains("X16");
    let column = column_in_row(site, code)?;
    let row = by_rule(code, |thread| Some((thread >> 4) ^ u8::from(crosses)));
    let thread = code.join(column, row);
    let value = code.read(site.named("src0")?, 32)?;
    let moved = of_thread(code, value, thread);
    // The half selectors of the first two sources mean "fetch inactive" and "bound control".
    if site.setting("src0_modifiers") & 4 != 0 {
        return Some(moved);
    }
    let gives_zero = site.setting("src1_modifiers") & 4 != 0;
    let otherwise = if gives_zero { code.constant(0, 32) } else { code.read(site.named("vdst_in")?, 32)? };
    let is_there = is_active(code, thread);
    Some(code.select(is_there, moved, otherwise))
}

/// The thread that DPP reads. `None` for a control that is not modelled, and `Some(None)` where there is no such thread.
fn dpp_source(control: u16, thread: u8) -> Option<Option<u8>> {
    let row = thread & !15;
    let column = thread & 15;
    let count = (control & 15) as u8;
    Some(match control {
        // quad_perm
        0..=0xFF => Some(in_quad(control, thread)),
        // row_shl
        0x101..=0x10F if column + count < 16 => Some(thread + count),
        0x101..=0x10F => None,
        // row_shr
        0x111..=0x11F => column.checked_sub(count).map(|column| row + column),
        // row_ror
        0x121..=0x12F => Some(row + (column + 16 - count) % 16),
        // wave_shl, wave_rol, wave_shr and wave_ror
        0x130 if thread < 63 => Some(thread + 1),
        0x130 => None,
        0x134 => Some((thread + 1) % 64),
        0x138 => thread.checked_sub(1),
        0x13C => Some((thread + 63) % 64),
        // row_mirror and row_half_mirror
        0x140 => Some(thread ^ 15),
        0x141 => Some(thread ^ 7),
        // row_bcast:15 and row_bcast:31
        0x142 => row.checked_sub(1),
        0x143 if thread >= 32 => Some(31),
        0x143 => None,
        // row_share and row_xmask
        0x150..=0x15F => Some(row + count),
        0x160..=0x16F => Some(thread ^ count),
        _ => return None,
    })
}

/// DPP's first source, and whether the thread writes its result.
pub(super) fn from_other_thread(site: &Site, code: &mut Code, value: Temp) -> Option<(Temp, Temp)> {
    let control = site.setting("dpp_ctrl") as u16;
    dpp_source(control, 0)?;
    let thread = by_rule(code, |thread| dpp_source(control, thread).flatten());
    let exists = code.int_with(IntOp::UnsignedLess, thread, code.threads().into());
    let is_on = is_active(code, thread);
    let is_valid = code.int(IntOp::And, exists, is_on);
    let moved = of_thread(code, value, thread);
    let zero = code.constant(0, value.bits);
    let source = code.select(is_valid, moved, zero);

    let (rows, banks) = (site.setting("row_mask"), site.setting("bank_mask"));
    let unmasked = by_rule(code, |thread| Some((rows >> (thread / 16) & banks >> (thread / 4 % 4) & 1) as u8));
    let unmasked = code.resize(unmasked, 1);
    let is_enabled = if site.setting("bound_ctrl") == 0 { code.int(IntOp::And, unmasked, is_valid) } else { unmasked };
    Some((source, is_enabled))
}
