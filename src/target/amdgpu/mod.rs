//! All that is known about AMDGPU.

mod assembly;
mod calls;
mod decoding;
mod meaning;
mod memory;
mod occupancy;
mod opcodes;
mod processors;
mod registers;
mod scalar;
mod vector;
mod waits;

pub(super) use registers::EXEC;

use super::Architecture;
use super::opcode::OpcodeTable;

const ID: u8 = 0;

/// Answers for AMDGPU. Each file here implements one of the traits.
struct Amdgpu;

pub(super) static ARCHITECTURE: Architecture = Architecture {
    id: ID,
    name: "AMDGPU",
    triple_prefixes: &["amdgcn"],
    registers: &Amdgpu,
    opcodes: OpcodeTable::new(&Amdgpu),
    convention: &Amdgpu,
    semantics: &Amdgpu,
    assembly: &Amdgpu,
    decoding: &Amdgpu,
    counters: Some(&Amdgpu),
    vector_type: None,
    occupancy: Some(occupancy::of),
    recognition: &Amdgpu,
    waves: &processors::WAVES,
    has_outliner: false,
};

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn contains_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.contains(word))
}

/// A layout from its names, with spaces between them.
fn layout(names: &'static str) -> super::Layout {
    names.split_whitespace().collect()
}
