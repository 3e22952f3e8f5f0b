//! The state of each lane of one register at one instruction, as the lane strip shows it.

use smallvec::SmallVec;

use super::Analysed;
use crate::mir::{BlockIdx, InstrIdx, RegFlags};
use crate::target::{LaneMask, Op, Reg, RegPart};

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
    pub fn cells(&self, at: InstrIdx, part: RegPart) -> SmallVec<[Cell; 8]> {
        let (written, read) = self.named_parts(at);
        let cell = |n: u8| {
            let (reg, lanes) = part.piece(n);
            let is_live = self.liveness().live_after(&self.function, at, reg).overlaps(lanes);
            if written.iter().any(|part| part.touches(reg, lanes)) {
                let may_be_read = is_live || self.function.is_in_bundle(at) || reg.is_exec();
                if may_be_read { Cell::Written } else { Cell::WrittenDead }
            } else if read.iter().any(|part| part.touches(reg, lanes)) {
                self.cell_of_read(at, reg, lanes, is_live)
            } else if is_live {
                Cell::Live
            } else if !self.discards(at, reg, lanes) && self.holds_value(at, reg, lanes) {
                Cell::Dead
            } else {
                Cell::Undefined
            }
        };
        (0..part.lane_count()).map(cell).collect()
    }

    fn cell_of_read(&self, at: InstrIdx, reg: Reg, lanes: LaneMask, stays_live: bool) -> Cell {
        if self.holds_value(at, reg, lanes) {
            return if stays_live { Cell::Read } else { Cell::LastRead };
        }
        // To copy or spill a partly defined tuple is legal.
        if self.moves().transfers(&self.function, at).is_empty() { Cell::ReadUndefined } else { Cell::Undefined }
    }

    /// What the instruction itself writes, and what it reads, with its spill slot.
    fn named_parts(&self, at: InstrIdx) -> (Vec<RegPart>, Vec<RegPart>) {
        let function = &*self.function;
        let instr = function.instr(at);
        if instr.op == Op::Debug {
            return (Vec::new(), Vec::new());
        }
        let mut written: Vec<RegPart> = function.parts(instr.defs()).collect();
        let reads = instr.regs().filter(|operand| !operand.has(RegFlags::DEF | RegFlags::UNDEF | RegFlags::DEBUG));
        let mut read: Vec<RegPart> = function.parts(reads).collect();
        if let Some(spill) = self.moves().spill(function, instr) {
            if instr.op.may_store_to_slot() {
                written.push(spill.slot);
            } else {
                read.push(spill.slot);
            }
        }
        (written, read)
    }

    /// Which lanes of `part` are live on entry to a block.
    pub fn live_on_entry(&self, block: BlockIdx, part: RegPart) -> impl Iterator<Item = bool> {
        (0..part.lane_count()).map(move |n| {
            let (reg, lanes) = part.piece(n);
            self.liveness().live_on_entry_to(block, reg).overlaps(lanes)
        })
    }

    /// Whether some path has written any of these lanes before `at`.
    pub fn holds_value(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
        if self.function.is_reserved(reg) || self.liveness().live_before(&self.function, at, reg).overlaps(lanes) {
            return true;
        }
        let origins = self.origins(at, reg, lanes);
        origins.written.any() || origins.discards.is_empty() && self.liveness().is_defined_on_entry(reg)
    }

    fn discards(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
        let accesses = &self.liveness().accesses;
        accesses.of_instr(at).any(|(_, access)| accesses.reg(access.var) == reg && access.discard.overlaps(lanes))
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
