//! What AArch64's instructions compute, family by family.

mod control;
mod flags;
mod floats;
mod integers;
mod memory;
mod vectors;

pub(super) use floats::float_immediate;
pub(super) use integers::logical_immediate;

use super::registers::TABLE;
use crate::target::Cpu;
use crate::target::meaning::{Arg, Code, IntOp, Site, Temp, spell_by_first};

pub(super) static CPU: Cpu = Cpu {
    table: &TABLE,
    spell,
    word_of_platform: |platform| match platform {
        _ if platform.contains("_be") => Err("big-endian code is not modelled"),
        _ if platform.contains("_32") || platform.contains("ilp32") => {
            Err("32-bit pointers in 64-bit code are not modelled")
        }
        _ => Ok(64),
    },
    word_of_line: |_| Some(64),
    stack_pointer: "sp",
    pushes_return_address: false,
    red_zone: 128,
    extends_words: false,
    aligning: &["AND"],
    callee_saved: |_, _| "x{19-28} fp lr d{8-15}",
};

fn spell(site: &Site, code: &mut Code) -> Option<()> {
    spell_by_first(&[control::spell, integers::spell, memory::spell, floats::spell, vectors::spell], site, code)
}

/// `ADDSW` and `rs`.
pub(super) fn stem_and_form(name: &str) -> (&str, &str) {
    name.split_at(name.find(char::is_lowercase).unwrap_or(name.len()))
}

/// An operand as a number. For a symbol, that is the part of its address which its flags select.
fn number(code: &mut Code, operand: &Arg, bits: u8) -> Option<Temp> {
    let flags: Vec<&str> = operand.flags().split(", ").map(|flag| flag.trim_start_matches("aarch64-")).collect();
    let is_entry = flags.iter().any(|flag| matches!(*flag, "got" | "dllimport" | "coffstub"));
    let Some(address) = code.symbol(operand, is_entry) else { return code.read(operand, bits) };
    let part = match flags[0] {
        "page" => code.int_with(IntOp::And, address, !0xFFF),
        "pageoff" => code.extract(address, 0, 12),
        "hi12" => code.extract(address, 12, 12),
        piece @ ("g0" | "g1" | "g2" | "g3") => code.extract(address, 16 * piece[1..].parse::<u8>().ok()?, 16),
        _ => address,
    };
    Some(code.resize(part, bits))
}
