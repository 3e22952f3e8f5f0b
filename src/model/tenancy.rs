//! Where a physical register or a slot holds one value, and not one of the others that use it.
//!
//! A CPU has so few registers that each of them holds most of a function's values in turn.

use std::collections::BTreeSet;

use crate::analysis::{Analysed, Cell};
use crate::mir::{InstrIdx, LineIdx};
use crate::target::Lane;

#[derive(Clone, Debug, Default)]
pub struct Tenancy {
    /// What writes the value to each lane. `None` is the function's caller.
    writes: BTreeSet<(Lane, Option<InstrIdx>)>,
}

impl Tenancy {
    /// Notes that an instruction writes or reads the value in this lane.
    pub(super) fn add(&mut self, stage: &Analysed, at: InstrIdx, lane: Lane, is_def: bool) {
        let mut waiting = if is_def { vec![Some(at)] } else { writers(stage, at, lane) };
        while let Some(writer) = waiting.pop() {
            if self.writes.insert((lane, writer))
                && let Some(writer) = writer.filter(|&writer| only_keeps(stage, writer, lane))
            {
                waiting.extend(writers(stage, writer, lane));
            }
        }
    }

    /// What a lane's cell on some line is for this value alone.
    pub(super) fn own_cell(&self, stage: &Analysed, line: LineIdx, lane: Lane, cell: Cell) -> Cell {
        let function = &*stage.function;
        if lane.reg.is_virtual() || cell == Cell::Undefined {
            return cell;
        }
        let mut instrs = function.block_on_line(line).into_iter().flat_map(|block| function.instrs_of(block));
        let Some(at) = instrs.find(|&at| function.line_of(at) >= line) else { return Cell::Undefined };
        let was_held = || writers(stage, at, lane).into_iter().any(|writer| self.writes.contains(&(lane, writer)));
        match cell {
            Cell::Written | Cell::WrittenDead if self.writes.contains(&(lane, Some(at))) => cell,
            Cell::Written | Cell::WrittenDead if reads(stage, at, lane) && was_held() => Cell::LastRead,
            Cell::Written | Cell::WrittenDead => Cell::Undefined,
            _ if was_held() => cell,
            _ => Cell::Undefined,
        }
    }
}

fn writers(stage: &Analysed, at: InstrIdx, lane: Lane) -> Vec<Option<InstrIdx>> {
    let defs = stage.reaching_defs(at, lane.part());
    if defs.is_empty() { vec![None] } else { defs.into_iter().map(Some).collect() }
}

fn reads(stage: &Analysed, at: InstrIdx, lane: Lane) -> bool {
    stage.function.parts(stage.function.instr(at).reads()).any(|part| part.overlaps(lane.part()))
}

/// `$q3 = COPY $q0, implicit $q3_q4, implicit-def $q3_q4` leaves `$q4` as it is.
fn only_keeps(stage: &Analysed, at: InstrIdx, lane: Lane) -> bool {
    let mut results = stage.function.parts(stage.function.instr(at).explicit_defs());
    reads(stage, at, lane) && !results.any(|part| part.overlaps(lane.part()))
}
