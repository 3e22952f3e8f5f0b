//! How many registers of each file are live after each instruction.
//!
//! Liveness gives the live lanes at the start of each block and after each access, so one walk through each block keeps
//! a running count for each file. A [`Share`] says how lanes count: on a GPU each is a register, while on a CPU a
//! register counts once, however many of its lanes are live.
//!
//! A value that is never read does not count, nor does room that alignment wastes. So an allocator may need more.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::Liveness;
use super::access::Var;
use crate::mir::{Function, InstrIdx};
use crate::target::{Bank, FileIdx, LaneMask, Reg, RegisterFile};

const MOST_FILES: usize = 5;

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

/// How the live lanes of a variable add to the count of its file.
#[derive(Clone, Copy)]
pub enum Share {
    /// Each run of this many is a register, which counts if any of them is live.
    Lanes(u8),
    /// It is one of the units of the register that starts with this one.
    UnitOf(Reg),
}

impl Share {
    pub fn of(function: &Function, reg: Reg) -> Option<(FileIdx, Self)> {
        let registers = function.target.registers();
        let bank = function.bank(reg)?;
        let share = if registers.counts_lanes(bank) {
            Self::Lanes(1)
        } else if reg.is_unit() {
            Self::UnitOf(registers.register_of(reg).reg)
        } else {
            Self::Lanes(registers.lanes_per_register(function.class(reg)))
        };
        Some((Bank::file(bank)?, share))
    }

    /// The registers that these lanes of the variable keep in use.
    pub fn count(self, lanes: LaneMask) -> u32 {
        match self {
            Self::Lanes(1) | Self::UnitOf(_) => lanes.lane_count().into(),
            Self::Lanes(width) => lanes.lanes().fold(0u32, |used, lane| used | 1 << (lane / width)).count_ones(),
        }
    }
}

/// The counts at one point of a walk through a block.
struct Tally {
    shares: IndexVec<Var, Option<(FileIdx, Share)>>,
    live: IndexVec<Var, LaneMask>,
    /// How many units of each physical register are live.
    live_units: FxHashMap<Reg, u32>,
    counts: Counts,
}

impl Tally {
    fn set(&mut self, var: Var, lanes: LaneMask) {
        let Some((file, share)) = self.shares[var] else { return };
        let mut before = share.count(self.live[var]);
        let mut after = share.count(lanes);
        self.live[var] = lanes;
        if let Share::UnitOf(register) = share {
            let units = self.live_units.entry(register).or_default();
            let units_before = *units;
            *units = units_before + after - before;
            // The register counts once, as long as any of its units is live.
            before = units_before.min(1);
            after = (*units).min(1);
        }
        self.counts[file.index()] = self.counts[file.index()] + after - before;
    }
}

impl Pressures {
    pub fn new(function: &Function, liveness: &Liveness) -> Self {
        let accesses = &liveness.accesses;
        let mut tally = Tally {
            shares: accesses.regs.iter().map(|&reg| Share::of(function, reg)).collect(),
            live: index_vec![LaneMask::NONE; accesses.regs.len()],
            live_units: FxHashMap::default(),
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
