//! Where register pressure is highest, and what is live there.

use super::next_in_block;
use super::target_terms::CountedBank;
use crate::analysis::Analysed;
use crate::mir::InstrIdx;
use crate::target::Reg;

/// The first instruction after which a bank is at its fullest.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub bank: CountedBank,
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
    /// One for each bank that the stage uses, the most important first.
    pub fn all(stage: &Analysed) -> Vec<Self> {
        let pressures = stage.pressures();
        let mut peaks = Vec::new();
        for bank in CountedBank::BY_IMPORTANCE {
            if let Some(at) = bank.peak_in(pressures) {
                peaks.push(Self { bank, at, count: bank.count_in(pressures.peak) });
            }
        }
        peaks
    }

    /// Those of the peak's own bank come first.
    pub fn live_registers(&self, stage: &Analysed) -> Vec<LiveRegister> {
        let function = &*stage.function;
        // Defs are sought above an instruction, and the one at the peak may be a def itself.
        let below = next_in_block(function, self.at).unwrap_or(self.at);
        let mut live = Vec::new();
        for (reg, lanes) in stage.liveness().all_live_after(function, self.at) {
            if CountedBank::of(function, reg).is_some() {
                let def = stage.origins(below, reg, lanes).writes.last().copied();
                live.push(LiveRegister { reg, lane_count: lanes.count(), def });
            }
        }
        live.sort_by_key(|register| CountedBank::of(function, register.reg) != Some(self.bank));
        live
    }
}
