//! What RISC-V's instructions compute, family by family.

mod control;
mod floats;
mod integers;
mod memory;

use super::registers::TABLE;
use crate::target::Cpu;
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp, spell_by_first};

pub(super) static CPU: Cpu = Cpu {
    table: &TABLE,
    spell,
    word_of_platform: |platform| match platform.split([' ', '-']).next() {
        Some("riscv32") => Ok(32),
        Some("riscv64") => Ok(64),
        _ => Err("big-endian code is not modelled"),
    },
    word_of_line: |line| {
        let opcode = line.split([' ', ',']).find(|word| word.starts_with(char::is_uppercase))?;
        let works_on_words =
            opcode.ends_with('W') && !opcode.contains('_') && !matches!(opcode, "LW" | "SW" | "FLW" | "FSW");
        if works_on_words || matches!(opcode, "LD" | "SD" | "LWU") || line.contains("gprb(s64)") {
            return Some(64);
        }
        let saves_words = line.contains("frame-setup SW") || line.contains("SW killed $x1,");
        if saves_words { Some(32) } else { None }
    },
    stack_pointer: "x2",
    pushes_return_address: false,
    red_zone: 0,
    extends_words: true,
    aligning: &["AND", "SLLI"],
    callee_saved: |_, platform| if platform.ends_with('e') { "x1 x8 x9" } else { "x1 x8 x9 x{18-27}" },
};

fn spell(site: &Site, code: &mut Code) -> Option<()> {
    spell_by_first(&[integers::spell, control::spell, memory::spell, floats::spell], site, code)
}

/// An operand as a number of a register's width. The program counter counts as 0, so `AUIPC` gives all of an address
/// and the part that goes with it is 0.
fn number(code: &mut Code, operand: &Arg) -> Option<Temp> {
    let flags = operand.flags();
    if flags.contains("pcrel-lo") {
        return Some(code.constant(0, code.word));
    }
    let Some(address) = code.symbol(operand, flags.contains("got-hi")) else { return code.read(operand, code.word) };
    let low = code.low_bits(address, 12, true);
    let part = match flags {
        "riscv-lo" | "riscv-tprel-lo" => low,
        "riscv-hi" | "riscv-tprel-hi" => code.int(IntOp::Sub, address, low),
        _ => address,
    };
    Some(code.resize(part, code.word))
}

/// A number that is added to `base`. Its field has 12 bits, though only frame lowering sees to that for a slot.
fn offset(code: &mut Code, base: &Arg, offset: &Arg) -> Option<Temp> {
    let value = number(code, offset)?;
    Some(if matches!(base, Arg::Slot(_)) { value } else { code.low_bits(value, 12, true) })
}
