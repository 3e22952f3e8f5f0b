//! The text of one function at one stage.

use index_vec::IndexVec;

use super::Line;
use super::tables::Tables;
use crate::target::{Name, Reg};
use crate::text::{Fingerprint, Fingerprinter};

index_vec::define_index_type! {
    /// A line's position in one body. It is no line number of a file: those count from 1, and are `usize`.
    pub struct LineIdx = u32;
    DEFAULT = LineIdx::FIRST;
}

impl LineIdx {
    pub const FIRST: Self = Self::from_raw_unchecked(0);

    /// `None` for the first line.
    pub fn previous(self) -> Option<Self> {
        self.raw().checked_sub(1).map(Self::from_raw_unchecked)
    }
}

/// What a dump's header or a `.mir` file's tables say about a function. A change here is no change of the function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties {
    pub tracks_liveness: bool,
    /// GlobalISel has given up on it, and may have left an instruction half selected.
    pub failed_selection: bool,
    /// Written in the syntax of `.mir` files, where `successors:` may be left out.
    pub file_syntax: bool,
    /// The `registers:` table.
    pub classes: Vec<(Reg, Name)>,
    /// Physical registers that hold a value on entry, though the first block does not list them.
    pub defined_on_entry: Vec<Name>,
    /// The stack objects below this number were there before register allocation, and all others are spill slots.
    /// `None` if that is not known.
    pub variables: Option<u32>,
    /// Those of a `.mir` file. A dump has them among its lines, and [`Body::tables`] reads both.
    pub tables: Tables,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// For MIR: no blank lines, indentation or slot indexes. Frame objects and the like come before the first block.
    pub lines: IndexVec<LineIdx, Line>,
    pub properties: Properties,
    /// Equal for bodies that differ only in heap addresses and properties.
    pub key: Fingerprint,
}

impl Body {
    pub fn new(mut lines: Vec<Line>, properties: Properties) -> Self {
        let mut fingerprinter = Fingerprinter::default();
        for line in &lines {
            fingerprinter.add(line.key());
        }
        lines.shrink_to_fit();
        Self { lines: lines.into(), properties, key: fingerprinter.finish() }
    }

    /// For a walk down the lines. They are shared among stages, so they lie all over memory, and those of a large
    /// function do not fit in the processor's cache.
    #[inline]
    pub(super) fn prefetch_after(&self, line: LineIdx) {
        const LEAST_LINES: usize = 8_000;
        const DISTANCE: usize = 6;
        if self.lines.len() >= LEAST_LINES
            && let Some(far) = self.lines.raw.get(line.index() + 2 * DISTANCE)
        {
            far.prefetch();
            self.lines.raw[line.index() + DISTANCE].prefetch_operands();
        }
    }

    /// [`LineIdx::FIRST`] if it has no lines.
    pub fn last_line(&self) -> LineIdx {
        self.lines.indices().next_back().unwrap_or(LineIdx::FIRST)
    }

    /// Where the blocks start.
    pub fn code_start(&self) -> LineIdx {
        if self.properties.file_syntax {
            return LineIdx::FIRST;
        }
        self.lines.position(|line| line.text().starts_with("bb.")).unwrap_or(self.lines.len_idx())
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
