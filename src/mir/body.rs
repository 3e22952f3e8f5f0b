//! The text of one function at one stage.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::Line;
use crate::target::{Reg, RegClass};

/// What a dump's header or a `.mir` file's tables say about a function. A change here is no change of the function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties {
    pub tracks_liveness: bool,
    /// Written in the syntax of `.mir` files, where `successors:` may be left out.
    pub file_syntax: bool,
    /// The `registers:` table.
    pub classes: Vec<(Reg, RegClass)>,
    /// Units that hold a value on entry, though the first block does not list them.
    pub defined_on_entry: Vec<Reg>,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// For MIR: no blank lines, indentation or slot indexes. Frame objects and the like come before the first block.
    pub lines: Box<[Line]>,
    pub properties: Properties,
    /// Equal for bodies that differ only in heap addresses and properties.
    pub key: u64,
}

impl Body {
    pub fn new(lines: Vec<Line>, properties: Properties) -> Self {
        let mut hasher = FxHasher::default();
        lines.iter().for_each(|line| hasher.write_u64(line.key()));
        Self { lines: lines.into(), properties, key: hasher.finish() }
    }

    /// Where the blocks start.
    pub fn code_start(&self) -> usize {
        let first_block = || self.lines.iter().position(|line| line.text().starts_with("bb."));
        if self.properties.file_syntax { 0 } else { first_block().unwrap_or(self.lines.len()) }
    }
}
