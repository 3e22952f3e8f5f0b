//! Where register pressure is highest, and what is live there.

use std::cmp::Reverse;

use super::next_in_block;
use crate::analysis::{Analysed, Share};
use crate::mir::InstrIdx;
use crate::target::{Reg, RegPart, RegisterFile};

/// The first instruction after which a register file is at its fullest.
#[derive(Clone, Copy, Debug)]
pub struct Peak {
    pub file: &'static RegisterFile,
    pub at: InstrIdx,
    pub count: u32,
}

#[derive(Clone, Debug)]
pub struct LiveRegister {
    pub name: String,
    file: &'static RegisterFile,
    /// How many registers of its file it keeps in use.
    pub size: u32,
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
        let (units, mut pieces): (Vec<_>, Vec<_>) =
            stage.liveness().all_live_after(function, self.at).into_iter().partition(|(reg, _)| reg.is_unit());
        let units: Vec<Reg> = units.into_iter().map(|(unit, _)| unit).collect();
        let physical = RegPart::covering(&units);
        pieces.extend(physical.iter().map(|part| (part.reg, part.lanes())));
        let mut live = Vec::new();
        for (reg, lanes) in pieces {
            let (Some(file), Some((_, share))) = (function.file_of(reg), Share::of(function, reg)) else { continue };
            let def = stage.origins(below, reg, lanes).writes.last().copied();
            let name = match physical.iter().find(|part| part.reg == reg) {
                Some(part) if part.has_uneven_lanes() => part.short_name(),
                _ => reg.to_string(),
            };
            let size = if let Share::UnitOf(_) = share { 1 } else { share.count(lanes) };
            live.push(LiveRegister { name, file, size, def });
        }
        live.sort_by_key(|register| (register.file != self.file, Reverse(register.size)));
        live
    }
}
