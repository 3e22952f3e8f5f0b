//! The instructions next to a line, within its block.

use crate::mir::{BlockIdx, Function, InstrIdx, LineIdx};

/// The last instruction of `block` that stands above `line`.
pub fn instr_above(function: &Function, block: BlockIdx, line: LineIdx) -> Option<InstrIdx> {
    function.instrs_of(block).take_while(|&at| function.line_of(at) < line).last()
}

pub fn next_in_block(function: &Function, at: InstrIdx) -> Option<InstrIdx> {
    function.instrs_of(function.block_of(at)).find(|&next| next > at)
}
