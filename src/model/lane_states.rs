//! The state of each lane of a register, or of a value that several registers hold, at any line.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::tenancy::Tenancy;
use super::{Holder, instr_above};
use crate::analysis::{Analysed, Cell};
use crate::mir::{InstrIdx, LineIdx};
use crate::target::{LaneMask, RegPart};

/// Between instructions, this is what is live there. Above the first block it is empty.
pub fn cells_on_line(stage: &Analysed, line: LineIdx, part: RegPart) -> Vec<Cell> {
    let function = &*stage.function;
    if let Some(at) = function.instr_on_line(line) {
        return stage.cells(at, part).into_vec();
    }
    let Some(block) = function.block_on_line(line) else { return Vec::new() };
    let Some(above) = instr_above(function, block, line) else {
        return stage.live_on_entry(block, part).map(passing_cell).collect();
    };
    let mut cells = Vec::new();
    for lane in 0..part.lane_count() {
        let (reg, lanes) = part.piece(lane);
        cells.push(passing_cell(stage.liveness().live_after(function, above, reg).overlaps(lanes)));
    }
    cells
}

fn passing_cell(is_live: bool) -> Cell {
    if is_live { Cell::Live } else { Cell::Undefined }
}

/// Which of `cells` are in this state.
pub fn lanes_in_state(cells: &[Cell], state: Cell) -> LaneMask {
    let mut lanes = LaneMask::NONE;
    for (lane, &cell) in (0..).zip(cells) {
        if cell == state {
            lanes |= LaneMask::lane(lane);
        }
    }
    lanes
}

/// The lanes of a whole register or tuple that are live after an instruction.
pub fn live_lanes_after(stage: &Analysed, at: InstrIdx, whole: RegPart) -> LaneMask {
    whole.gather(|reg| stage.liveness().live_after(&stage.function, at, reg))
}

/// A value, with the registers that hold it in one stage.
#[derive(Clone, Debug)]
pub struct HeldValue {
    pub lane_count: usize,
    pub holders: Vec<Holder>,
    pub tenancy: Option<Arc<Tenancy>>,
}

impl HeldValue {
    /// The value of a register, in the stage that names it.
    pub fn in_register(part: RegPart) -> Self {
        Self { lane_count: part.lane_count().into(), holders: vec![Holder { part, pinned: 0 }], tenancy: None }
    }

    pub fn is_held_by(&self, part: RegPart) -> bool {
        self.holders.iter().any(|holder| holder.part == part)
    }

    pub fn overlaps(&self, part: RegPart) -> bool {
        self.holders.iter().any(|holder| holder.part.overlaps(part))
    }

    /// Where several registers hold a lane, as they do around a copy, the one to which most happens gives its state.
    pub fn cells_on_line(&self, stage: &Analysed, line: LineIdx) -> Vec<Cell> {
        let mut cells = vec![Cell::Undefined; self.lane_count];
        for holder in &self.holders {
            let held_cells = cells.iter_mut().skip(holder.pinned.into());
            let own_cells = cells_on_line(stage, line, holder.part).into_iter().zip(holder.part.each_lane());
            for (cell, (own, lane)) in held_cells.zip(own_cells) {
                let own = self.tenancy.as_ref().map_or(own, |tenancy| tenancy.own_cell(stage, line, lane, own));
                if eventfulness(own) > eventfulness(*cell) {
                    *cell = own;
                }
            }
        }
        cells
    }

    fn is_accessed_on(&self, stage: &Analysed, line: LineIdx) -> bool {
        let cells = self.cells_on_line(stage, line);
        cells.iter().any(|cell| !matches!(cell, Cell::Live | Cell::Dead | Cell::Undefined))
    }
}

fn eventfulness(cell: Cell) -> u8 {
    match cell {
        Cell::Undefined => 0,
        Cell::Dead => 1,
        Cell::Live => 2,
        Cell::LastRead => 3,
        Cell::Read => 4,
        Cell::ReadUndefined => 5,
        Cell::WrittenDead => 6,
        Cell::Written => 7,
    }
}

/// The lines that read or write a lane of any of these values, from the top.
pub fn lines_accessing(stage: &Analysed, values: &[&HeldValue]) -> Vec<LineIdx> {
    let function = &*stage.function;
    let mut lines = BTreeSet::new();
    for holder in values.iter().flat_map(|value| &value.holders) {
        for (reg, _) in holder.part.pieces() {
            lines.extend(stage.liveness().instrs_touching(function, reg).map(|at| function.line_of(at)));
        }
    }
    // An instruction may touch only the other lanes of a register.
    lines.retain(|&line| values.iter().any(|value| value.is_accessed_on(stage, line)));
    lines.into_iter().collect()
}
