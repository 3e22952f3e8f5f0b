//! Where the stack lies, and its parts.

use std::ops::Range;

use crate::target::meaning::Space;

#[derive(Clone, Debug)]
pub struct Stack {
    space: Space,
    all: Range<u64>,
    /// What the stack pointer points to on entry. The places of objects count from here.
    pub frame: u64,
    /// Objects that get no place from llc have one here.
    pub unplaced: Range<u64>,
    /// Where the stack pointer stands until the frame is lowered.
    pub early_pointer: u64,
    /// What may be accessed though no object lies there: the surroundings of that pointer, and a CPU's caller's part.
    open: [Range<u64>; 2],
}

impl Default for Stack {
    fn default() -> Self {
        Self::of_gpu(0)
    }
}

impl Stack {
    /// It grows upwards, in each thread's own memory.
    pub fn of_gpu(frame: u64) -> Self {
        let at = |quarters: u64| frame + (quarters << 23);
        let open = [at(3)..at(4), 0..0];
        Self { space: Space::Private, all: frame..at(4), frame, unplaced: at(1)..at(2), early_pointer: at(3), open }
    }

    /// It grows downwards, from an address that is aligned for any object.
    pub fn of_cpu(word: u8, has_return_address: bool) -> Self {
        let (top, quarter): (u64, u64) = if word == 64 { (0x7FF0_0000_0000, 1 << 36) } else { (0xF000_0000, 1 << 23) };
        let frame = top - if has_return_address { u64::from(word / 8) } else { 0 };
        let at = |quarters: u64| top - quarters * quarter;
        let end = top + (1 << 20);
        let open = [at(4)..at(2), frame..end];
        Self { space: Space::Global, all: at(4)..end, frame, unplaced: at(2)..at(1), early_pointer: at(3), open }
    }

    pub fn contains(&self, space: Space, address: u64) -> bool {
        space == self.space && self.all.contains(&address)
    }

    /// Whether an access here must lie within some object, if it is meant for the stack at all.
    pub fn needs_object(&self, space: Space, address: u64) -> bool {
        space == self.space && !self.open.iter().any(|range| range.contains(&address))
    }
}
