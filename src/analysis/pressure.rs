//! How many 32-bit registers of each bank are live after each instruction.

use super::Liveness;
use crate::mir::{Function, InstrIdx};
use crate::target::{Bank, LaneMask};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Pressure {
    pub sgpr: u32,
    pub vgpr: u32,
    pub agpr: u32,
}

impl Pressure {
    fn count(&mut self, bank: Option<Bank>) -> Option<&mut u32> {
        match bank? {
            Bank::Sgpr => Some(&mut self.sgpr),
            Bank::Vgpr => Some(&mut self.vgpr),
            Bank::Agpr => Some(&mut self.agpr),
            Bank::Special | Bank::ThreadMask => None,
        }
    }

    pub fn of(mut self, bank: Bank) -> u32 {
        self.count(Some(bank)).map_or(0, |count| *count)
    }
}

pub struct Pressures {
    after: Vec<Pressure>,
    /// Each bank's own highest count.
    pub peak: Pressure,
}

impl Pressures {
    pub fn new(function: &Function, liveness: &Liveness) -> Self {
        let accesses = &liveness.accesses;
        let banks: Vec<_> = accesses.regs.iter().map(|&reg| function.bank(reg)).collect();
        let mut live = vec![LaneMask::NONE; banks.len()];
        let (mut after, mut peak) = (Vec::with_capacity(function.instr_count()), Pressure::default());
        let mut now = Pressure::default();
        let mut set = |now: &mut Pressure, var: usize, lanes: LaneMask| {
            let before = std::mem::replace(&mut live[var], lanes);
            if let Some(count) = now.count(banks[var]) {
                *count = *count + lanes.count() - before.count();
            }
        };
        for block in function.block_indices() {
            let live_in = &liveness.live_in[block.index()];
            live_in.iter().for_each(|&(var, lanes)| set(&mut now, var.index(), lanes));
            for at in function.instrs_of(block) {
                for position in accesses.positions(at.0..at.0 + 1) {
                    set(&mut now, accesses.all[position].var.index(), liveness.live_after[position]);
                }
                after.push(now);
                peak = Pressure {
                    sgpr: peak.sgpr.max(now.sgpr),
                    vgpr: peak.vgpr.max(now.vgpr),
                    agpr: peak.agpr.max(now.agpr),
                };
            }
            let touched = accesses.all[accesses.of_block(function, block)].iter().map(|access| access.var);
            touched
                .chain(live_in.iter().map(|entry| entry.0))
                .for_each(|var| set(&mut now, var.index(), LaneMask::NONE));
        }
        Self { after, peak }
    }

    pub fn after(&self, at: InstrIdx) -> Pressure {
        self.after[at.index()]
    }

    /// The first instruction after which a bank is at its peak.
    pub fn peak_at(&self, bank: Bank) -> Option<InstrIdx> {
        let peak = self.peak.of(bank);
        self.after.iter().position(|pressure| peak > 0 && pressure.of(bank) == peak).map(|at| InstrIdx(at as u32))
    }
}
