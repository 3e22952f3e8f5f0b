//! How many lanes of each register file are live after each instruction.

use index_vec::{IndexVec, index_vec};
use serde::{Serialize, Serializer};

use super::Liveness;
use super::access::Var;
use crate::mir::{Function, InstrIdx};
use crate::target::{Bank, FileIdx, LaneMask, RegisterFile};

const MOST_FILES: usize = 4;

/// One for each of the target's files, in their order.
type Counts = [u32; MOST_FILES];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    files: &'static [RegisterFile],
    counts: Counts,
}

impl Pressure {
    pub fn of(self, file: &RegisterFile) -> u32 {
        self.by_file().find(|&(own, _)| own == file).map_or(0, |(_, count)| count)
    }

    /// The files that have any count, the one that most often runs out first.
    pub fn used_files(self) -> Vec<&'static RegisterFile> {
        let mut files: Vec<_> = self.files.iter().filter(|file| self.of(file) > 0).collect();
        files.sort_by_key(|file| file.scarcity_rank);
        files
    }

    pub fn by_file(self) -> impl Iterator<Item = (&'static RegisterFile, u32)> + Clone {
        self.files.iter().zip(self.counts)
    }
}

/// `{"sgpr":0,"vgpr":3,"agpr":0}`
impl Serialize for Pressure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.by_file().map(|(file, count)| (file.key, count)))
    }
}

pub struct Pressures {
    after: IndexVec<InstrIdx, Counts>,
    /// Each file's own highest count.
    pub peak: Pressure,
}

/// The counts at one point of a walk through a block.
struct Tally {
    files: IndexVec<Var, Option<FileIdx>>,
    live: IndexVec<Var, LaneMask>,
    counts: Counts,
}

impl Tally {
    fn set(&mut self, var: Var, lanes: LaneMask) {
        let Some(file) = self.files[var] else { return };
        self.counts[file.index()] += u32::from(lanes.lane_count());
        self.counts[file.index()] -= u32::from(self.live[var].lane_count());
        self.live[var] = lanes;
    }
}

impl Pressures {
    pub fn new(function: &Function, liveness: &Liveness) -> Self {
        let accesses = &liveness.accesses;
        let mut tally = Tally {
            files: accesses.regs.iter().map(|&reg| function.bank(reg).and_then(Bank::file)).collect(),
            live: index_vec![LaneMask::NONE; accesses.regs.len()],
            counts: Counts::default(),
        };
        let mut after = IndexVec::with_capacity(function.instr_count());
        let mut peak = Counts::default();
        for block in function.block_indices() {
            for &(var, lanes) in liveness.live_in[block].iter() {
                tally.set(var, lanes);
            }
            for at in function.instrs_of(block) {
                for (position, access) in accesses.of_instr(at) {
                    tally.set(access.var, liveness.live_after[position]);
                }
                after.push(tally.counts);
                peak = std::array::from_fn(|file| peak[file].max(tally.counts[file]));
            }
            // Clearing only what the block touched keeps the walk linear.
            let touched = accesses.of_instrs(function.block(block).instrs).map(|(_, access)| access.var);
            for var in touched.chain(liveness.live_in[block].iter().map(|&(var, _)| var)) {
                tally.set(var, LaneMask::NONE);
            }
        }
        Self { after, peak: Pressure { files: function.target.registers().files(), counts: peak } }
    }

    pub fn after(&self, at: InstrIdx) -> Pressure {
        Pressure { counts: self.after[at], ..self.peak }
    }

    /// The first instruction after which a file is at its peak. `None` if none of it is ever live.
    pub fn peak_at(&self, file: &RegisterFile) -> Option<InstrIdx> {
        let peak = self.peak.of(file);
        if peak == 0 {
            return None;
        }
        self.after.position(|&counts| Pressure { counts, ..self.peak }.of(file) == peak)
    }
}
