//! What X86's instructions compute, family by family.

mod arithmetic;
mod bits;
mod control;
mod flags;
mod floats;
mod instruction;
mod moves;
mod vectors;

use super::registers::TABLE;
use crate::target::Cpu;
use crate::target::meaning::cpu::Foreign;
use crate::target::meaning::idioms::words;
use crate::target::meaning::{Code, Site, Temp, opaque};
use instruction::{Instruction, Operand};

pub(super) static CPU: Cpu = Cpu {
    table: &TABLE,
    spell,
    word_of_platform: |platform| match platform.split(' ').next().unwrap_or_default() {
        _ if platform.ends_with("x32") => Err("32-bit pointers in 64-bit code are not modelled"),
        name if name.starts_with("x86_64") || name == "x86-64" => Ok(64),
        _ => Ok(32),
    },
    word_of_line: |line| {
        let has_any = |words: &[&str]| words.iter().any(|word| line.contains(word));
        if has_any(&["$r", "gr64", "RET64"]) {
            Some(64)
        } else if has_any(&["$esp", "LEA32r", "RET32"]) {
            Some(32)
        } else {
            None
        }
    },
    stack_pointer: "rsp",
    pushes_return_address: true,
    red_zone: 128,
    extends_words: false,
    aligning: &["AND"],
    callee_saved: |word, platform| match word {
        32 => "ebx ebp esi edi",
        _ if platform.contains("windows") => "rbx rbp rsi rdi r{12-15} xmm{6-15}",
        _ => "rbx rbp r{12-15}",
    },
};

fn spell(site: &Site, code: &mut Code) -> Option<()> {
    if site.opcode.is_generic() || site.opcode.name.starts_with("INLINEASM") {
        return None;
    }
    let families =
        [control::spell, moves::spell, arithmetic::spell, bits::spell, floats::spell, vectors::spell, foreign];
    let instruction = Instruction::new(site);
    for family in families {
        if family(&instruction, code).is_some() {
            return Some(());
        }
        code.discard();
    }
    None
}

/// What is not modelled still loads and stores at its exact address. It goes by the name of its form on registers, so
/// that a folded reload gives the same result.
fn foreign(instruction: &Instruction, code: &mut Code) -> Option<()> {
    let site = instruction.site;
    let has_memory = instruction.operands.iter().any(|operand| matches!(operand, Operand::Memory(_)));
    let scalar_bits = if instruction.keeps_upper_lanes() { None } else { instruction.scalar_float_bits() };
    let is_vector = instruction.site.results.first().is_some_and(|result| result.bits() >= Some(128));
    let is_llvms_own = instruction.form.is_empty();
    if is_llvms_own
        || !has_memory && scalar_bits.is_none() && !is_vector
        || !site.op.falls_through()
        || site.clobbers.is_some()
    {
        return None;
    }
    let access = site.access.unwrap_or_default();
    let mut foreign = Foreign::new(code, &format!("{}{}", instruction.stem, instruction.form.replace('m', "r")));
    let mut stored_to = None;
    for operand in &instruction.operands {
        match operand {
            // A mask register has 64 bits, but a spill may save only 16.
            Operand::Plain(source) if source.bits() == Some(64) && instruction.is_masked() => {
                foreign.add(code, source, 16);
            }
            Operand::Plain(source) => foreign.add(code, source, scalar_bits.map_or(u32::MAX, u32::from)),
            Operand::Memory(_) => {
                // A gather has a vector for its index, and a masked access may touch fewer bytes than it says.
                let bits = access.bits.filter(|bits| bits.is_multiple_of(8) && !instruction.stem.contains("GATHER"))?;
                let place = operand.place(site, code)?;
                if access.stores {
                    if instruction.is_masked() || instruction.stem.contains("MASK") {
                        return None;
                    }
                    stored_to = Some((place, bits));
                }
                if !access.stores || access.loads {
                    let mut loaded: Vec<Temp> = Vec::new();
                    for (offset, width) in words(bits) {
                        let place = code.beyond(place, offset / 8);
                        loaded.push(code.load(place, width));
                    }
                    foreign.add_words(code, &loaded);
                }
            }
        }
    }
    let hash = foreign.finish(site, code, false);
    if let Some((place, bits)) = stored_to {
        for (offset, width) in words(bits) {
            let word = opaque::word_of(code, hash, offset.into(), width);
            let place = code.beyond(place, offset / 8);
            code.store(place, word);
        }
    }
    Some(())
}
