//! The state of each lane of one register at one instruction, as the lane strip shows it.

use smallvec::SmallVec;

use super::Analysed;
use super::liveness::is_always_needed;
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
                let may_be_read = is_live || self.function.is_in_bundle(at) || is_always_needed(&self.function, reg);
                if may_be_read { Cell::Written } else { Cell::WrittenDead }
            } else if let Some(&operand) = read.iter().find(|part| part.touches(reg, lanes)) {
                self.cell_of_read(at, operand, (reg, lanes), is_live)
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

    fn cell_of_read(&self, at: InstrIdx, operand: RegPart, (reg, lanes): (Reg, LaneMask), stays_live: bool) -> Cell {
        let function = &*self.function;
        if self.holds_value(at, reg, lanes) {
            let lasts = stays_live || function.has_uneven_lanes() && function.is_reserved(reg);
            return if lasts { Cell::Read } else { Cell::LastRead };
        }
        // A narrow value is widened by reading its whole register.
        let members = function.members(operand).into_iter().map(|member| operand.select(member));
        let mut own_register = members.filter(|member| member.touches(reg, lanes)).flat_map(RegPart::pieces);
        let is_widened =
            function.has_uneven_lanes() && own_register.any(|(reg, lanes)| self.holds_value(at, reg, lanes));
        // To copy or spill a partly defined tuple is legal.
        if is_widened || !self.moves().transfers(function, at).is_empty() {
            Cell::Undefined
        } else {
            Cell::ReadUndefined
        }
    }

    /// What the instruction itself writes, and what it reads, with its spill slots.
    fn named_parts(&self, at: InstrIdx) -> (Vec<RegPart>, Vec<RegPart>) {
        let function = &*self.function;
        let instr = function.instr(at);
        if instr.op == Op::Debug {
            return (Vec::new(), Vec::new());
        }
        let unnamed = &self.liveness().accesses.unnamed;
        let mut written: Vec<RegPart> = unnamed.writes(at).collect();
        for part in function.parts(instr.defs()) {
            written.push(part);
            written.extend(function.cleared_by(part));
        }
        let reads = instr.regs().filter(|operand| !operand.has(RegFlags::DEF | RegFlags::UNDEF | RegFlags::DEBUG));
        let mut read: Vec<RegPart> = function.parts(reads).collect();
        let is_held = |unit: &RegPart| self.holds_value(at, unit.reg, unit.lanes());
        read.extend(unnamed.reads(function, at).filter(is_held));
        for access in self.moves().slots().accesses(function, instr) {
            if access.is_store { written.push(access.part) } else { read.push(access.part) }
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
