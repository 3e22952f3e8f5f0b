//! The state of each lane of one register at one instruction, as the lane strip shows it.

use smallvec::SmallVec;

use super::Analysed;
use super::liveness::lanes_in;
use crate::mir::{BlockIdx, Flags, InstrIdx};
use crate::target::{LaneMask, Op, Reg, RegRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Written,
    /// Written, and never read afterwards.
    WrittenDead,
    Read,
    LastRead,
    /// Read, though no path has written it.
    ReadUndefined,
    Live,
    /// Holds a value that nothing reads any more.
    Dead,
    Undefined,
}

impl Analysed {
    pub fn cells(&self, at: InstrIdx, range: RegRange) -> SmallVec<[Cell; 8]> {
        let function = &*self.function;
        let instr = function.instr(at);
        let spill = self.moves().spill(function, instr).map(|(slot, _)| slot);
        let stores = matches!(instr.op, Op::Spill { store: true, .. } | Op::Scratch { store: true });
        let in_bundle = function.bundle(function.bundle_head(at)).nth(1).is_some();
        let cell = |(reg, lanes): (Reg, LaneMask)| {
            let names = |as_def: bool| {
                let unread = Flags::UNDEF.with(Flags::DEBUG);
                let operands = instr.regs().filter(|o| o.is_def() == as_def && (as_def || !o.flags.has(unread)));
                let mut ranges = operands.filter_map(|o| function.range(o)).chain(spill.filter(|_| stores == as_def));
                instr.op != Op::Debug && ranges.any(|range| range.touches(reg, lanes))
            };
            let live = self.liveness().live_after(function, at, reg).overlaps(lanes);
            match (names(true), names(false), live) {
                (true, _, false) if !in_bundle && !reg.is_exec() => Cell::WrittenDead,
                (true, ..) => Cell::Written,
                // To copy or spill a partly defined tuple is legal.
                (_, true, _) if !self.holds_value(at, reg, lanes) => {
                    if self.moves().transfers(function, at).is_empty() { Cell::ReadUndefined } else { Cell::Undefined }
                }
                (_, true, true) => Cell::Read,
                (_, true, false) => Cell::LastRead,
                (_, _, true) => Cell::Live,
                _ if !self.discards(at, reg, lanes) && self.holds_value(at, reg, lanes) => Cell::Dead,
                _ => Cell::Undefined,
            }
        };
        (0..range.lane_count()).map(|lane| cell(range.lane(lane))).collect()
    }

    /// Which lanes of `range` are live on entry to a block.
    pub fn live_on_entry(&self, block: BlockIdx, range: RegRange) -> impl Iterator<Item = bool> {
        let liveness = self.liveness();
        let live = move |reg| liveness.accesses.var(reg).map(|var| lanes_in(&liveness.live_in[block.index()], var));
        (0..range.lane_count())
            .map(move |n| range.lane(n))
            .map(move |(reg, lanes)| live(reg).is_some_and(|l| l.overlaps(lanes)))
    }

    /// Whether some path has written any of these lanes before `at`.
    pub fn holds_value(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
        let function = &*self.function;
        let (block, head) = (function.block_of(at), function.bundle_head(at));
        let live_before = if head.0 > function.block(block).instrs.start {
            self.liveness().live_after(function, InstrIdx(head.0 - 1), reg)
        } else {
            self.liveness().live_into(block).find(|live| live.0 == reg).map_or(LaneMask::NONE, |live| live.1)
        };
        if live_before.overlaps(lanes) || super::liveness::is_reserved(reg) {
            return true;
        }
        let origins = self.origins(at, reg, lanes);
        origins.written.any() || origins.discards.is_empty() && self.liveness().is_defined_on_entry(reg)
    }

    fn discards(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
        let accesses = &self.liveness().accesses;
        let mut positions = accesses.var(reg).into_iter().flat_map(|var| accesses.of_var_in(var, at.0..at.0 + 1));
        positions.any(|position| accesses.all[position].discard.overlaps(lanes))
    }
}

#[cfg(test)]
mod tests {
    use super::Cell::*;
    use crate::analysis::analysed;
    use crate::target::Reg;

    #[test]
    fn each_lane_has_its_own_story() {
        let stage = analysed("bb.0:\nundef %0.sub0:vreg_96 = A\n%0.sub1 = B\nUSE %0.sub0\nUSE %0.sub0, %0.sub2\nEND");
        let whole = stage.function.whole(Reg::virtual_named("0"));
        let rows: Vec<_> = stage.function.instr_indices().map(|at| stage.cells(at, whole).to_vec()).collect();
        let expected = [
            [Written, Undefined, Undefined],
            [Live, WrittenDead, Undefined],
            [Read, Dead, Undefined],
            [LastRead, Dead, ReadUndefined],
            [Dead, Dead, Undefined],
        ];
        assert_eq!(rows, expected);
    }
}
