//! The size of each block, what a pass did to it, and its peak pressure.

use index_vec::{IndexVec, index_vec};

use crate::analysis::Analysed;
use crate::diff::{Diff, Summary};
use crate::mir::{BlockIdx, Function, LineIdx};
use crate::target::RegisterFile;

#[derive(Clone, Default)]
pub struct BlockFigures {
    pub instr_count: usize,
    pub changes: Summary,
    /// By the file's key.
    peaks: Vec<(&'static str, u32)>,
}

impl BlockFigures {
    /// `None` without instructions, after which pressure is counted.
    pub fn peak_of(&self, file: &RegisterFile) -> Option<u32> {
        self.peaks.iter().find(|(key, _)| *key == file.key).map(|&(_, count)| count)
    }

    pub fn total<'a>(blocks: impl Iterator<Item = &'a Self>) -> Self {
        let mut total = Self::default();
        for block in blocks {
            total.instr_count += block.instr_count;
            total.changes += block.changes;
            for &(key, count) in &block.peaks {
                total.raise_peak(key, count);
            }
        }
        total
    }

    fn raise_peak(&mut self, key: &'static str, count: u32) {
        match self.peaks.iter_mut().find(|(own, _)| *own == key) {
            Some((_, peak)) => *peak = count.max(*peak),
            None => self.peaks.push((key, count)),
        }
    }
}

/// `before` is the stage that it is compared with. The hidden lines of that stage and of this one are not counted.
pub fn block_figures(
    stage: &Analysed,
    before: Option<(&Function, &Diff)>,
    [old_hidden, new_hidden]: [&[LineIdx]; 2],
) -> IndexVec<BlockIdx, BlockFigures> {
    let function = &*stage.function;
    let mut figures = index_vec![BlockFigures::default(); function.block_count()];
    for block in function.block_indices() {
        let lines = shown_instr_lines(function, block, new_hidden);
        figures[block].instr_count = lines.len();
        if let Some((_, diff)) = before {
            figures[block].changes = diff.summary_of([], lines);
        }
        for at in function.instrs_of(block) {
            for (file, count) in stage.pressures().after(at).by_file() {
                figures[block].raise_peak(file.key, count);
            }
        }
    }
    if let (Some((old, diff)), Some(mut heir)) = (before, function.entry()) {
        for block in old.block_indices() {
            // What is removed from a block that is gone counts for the block above, where the screen shows it.
            if let Some(own) = diff.new_of(old.header_line(block)).and_then(|line| function.block_on_line(line)) {
                heir = own;
            }
            figures[heir].changes += diff.summary_of(shown_instr_lines(old, block, old_hidden), []);
        }
    }
    figures
}

fn shown_instr_lines(function: &Function, block: BlockIdx, hidden: &[LineIdx]) -> Vec<LineIdx> {
    let lines = function.instrs_of(block).map(|at| function.line_of(at));
    lines.filter(|line| hidden.binary_search(line).is_err()).collect()
}
