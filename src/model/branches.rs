//! Control flow, from line to line.

use crate::mir::{BlockIdx, Function, LineIdx, Traits};
use crate::target::Op;

/// From the line of a branch to the header of its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub from_line: LineIdx,
    pub to_line: LineIdx,
}

pub fn branches(function: &Function) -> Vec<Branch> {
    let mut branches = Vec::new();
    for at in function.instr_indices() {
        // The head of a bundle only repeats the operands of the instructions inside it.
        if !function.has(at, Traits::BRANCHES) || function.op(at) == Op::Bundle {
            continue;
        }
        for number in function.instr(at).branch_targets() {
            if let Some(target) = function.block_numbered(number) {
                branches.push(Branch { from_line: function.line_of(at), to_line: function.header_line(target) });
            }
        }
    }
    branches
}

/// The headers of the blocks that a line leads to: those that an instruction or `successors:` names, and from any
/// other line of a block, its predecessors. `None` above the first block.
pub fn linked_headers(function: &Function, line: LineIdx) -> Option<Vec<LineIdx>> {
    let block = function.block(function.block_on_line(line)?);
    let linked: Vec<BlockIdx> = if let Some(at) = function.instr_on_line(line) {
        let numbers = function.instr(at).operands.iter().filter_map(|operand| operand.block());
        numbers.filter_map(|number| function.block_numbered(number)).collect()
    } else if function.body.lines[line].text().starts_with("successors:") {
        block.successors.to_vec()
    } else {
        block.predecessors.to_vec()
    };
    Some(linked.into_iter().map(|block| function.header_line(block)).collect())
}
