//! Where register pressure is highest, and what is live there.

use std::cmp::Reverse;

use super::next_in_block;
use crate::analysis::Analysed;
use crate::mir::InstrIdx;
use crate::target::{Reg, RegisterFile};

/// The first instruction after which a register file is at its fullest.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub file: &'static RegisterFile,
    pub at: InstrIdx,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct LiveRegister {
    pub reg: Reg,
    pub lane_count: u32,
    /// `None` if it is live on entry to the function.
    pub def: Option<InstrIdx>,
}

impl Peak {
    /// One for each register file that the stage uses, the most important first.
    pub fn all(stage: &Analysed) -> Vec<Self> {
        let pressures = stage.pressures();
        let mut peaks = Vec::new();
        for file in pressures.peak.used_files() {
            if let Some(at) = pressures.peak_at(file) {
                peaks.push(Self { file, at, count: pressures.peak.of(file) });
            }
        }
        peaks
    }

    /// Those of the peak's own register file come first, and of each file the largest.
    pub fn live_registers(&self, stage: &Analysed) -> Vec<LiveRegister> {
        let function = &*stage.function;
        // Defs are sought above an instruction, and the one at the peak may be a def itself.
        let below = next_in_block(function, self.at).unwrap_or(self.at);
        let mut live = Vec::new();
        for (reg, lanes) in stage.liveness().all_live_after(function, self.at) {
            if function.file_of(reg).is_some() {
                let def = stage.origins(below, reg, lanes).writes.last().copied();
                live.push(LiveRegister { reg, lane_count: lanes.lane_count().into(), def });
            }
        }
        live.sort_by_key(|register| (function.file_of(register.reg) != Some(self.file), Reverse(register.lane_count)));
        live
    }
}
