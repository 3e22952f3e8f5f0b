//! The text of one function at one stage.

use super::Line;
use super::tables::Tables;
use crate::target::{Name, Reg};
use crate::text::{Fingerprint, Fingerprinter};

/// What a dump's header or a `.mir` file's tables say about a function. A change here is no change of the function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties {
    pub tracks_liveness: bool,
    /// Written in the syntax of `.mir` files, where `successors:` may be left out.
    pub file_syntax: bool,
    /// The `registers:` table.
    pub classes: Vec<(Reg, Name)>,
    /// Physical registers that hold a value on entry, though the first block does not list them.
    pub defined_on_entry: Vec<Name>,
    /// Those of a `.mir` file. A dump has them among its lines, and [`Body::tables`] reads both.
    pub tables: Tables,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// For MIR: no blank lines, indentation or slot indexes. Frame objects and the like come before the first block.
    pub lines: Box<[Line]>,
    pub properties: Properties,
    /// Equal for bodies that differ only in heap addresses and properties.
    pub key: Fingerprint,
}

impl Body {
    pub fn new(lines: Vec<Line>, properties: Properties) -> Self {
        let mut fingerprinter = Fingerprinter::default();
        for line in &lines {
            fingerprinter.add(line.key());
        }
        Self { lines: lines.into(), properties, key: fingerprinter.finish() }
    }

    /// Where the blocks start.
    pub fn code_start(&self) -> usize {
        if self.properties.file_syntax {
            return 0;
        }
        self.lines.iter().position(|line| line.text().starts_with("bb.")).unwrap_or(self.lines.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::Interner;

    /// A Thue-Morse sequence and its complement collide under every polynomial hash modulo 2^64.
    #[test]
    fn patterned_bodies_have_different_keys() {
        let mut interner = Interner::default();
        let lines = [interner.line("S_NOP 0"), interner.line("S_NOP 1")];
        let body = |complement: u32| {
            let pattern = (0..4096u32).map(|n| lines[((n.count_ones() + complement) % 2) as usize].clone());
            Body::new(pattern.collect(), Properties::default())
        };
        assert_ne!(body(0).key, body(1).key);
    }
}
