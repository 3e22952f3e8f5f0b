//! Lane liveness. A lane is **live** where it is read later on some path and was written earlier on some path.
//!
//! That takes two dataflows. The lattice of each is a mask for every register, and paths are joined by union.
//! - *Needed* runs backwards: `before = read | (after & !overwritten)`. A PHI reads at the end of its predecessor.
//! - *Defined* runs forwards: `after = write | (before & !discard)`. It is kept only for lanes that are needed, so
//!   that its result is liveness itself.
//!
//! `killed` and `dead` flags play no part. It is exact for the graph, and cannot know which paths are feasible, nor
//! which threads run them.

use std::collections::BTreeMap;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};

use super::access::{AccessIdx, Accesses, Var};
use super::lane_set::{LaneSet, WorkingSet, lanes_in};
use super::{Moves, entry};
use crate::mir::{BlockIdx, Cfg, Function, InstrIdx};
use crate::target::{LaneMask, Reg, RegPart};

/// Most blocks have the same set as some other, and the same lanes live as needed.
type SharedSet = Arc<[(Var, LaneMask)]>;

pub struct Liveness {
    pub(super) accesses: Accesses,
    pub(super) needed_after: IndexVec<AccessIdx, LaneMask>,
    pub(super) live_after: IndexVec<AccessIdx, LaneMask>,
    pub(super) needed_in: IndexVec<BlockIdx, SharedSet>,
    pub(super) live_in: IndexVec<BlockIdx, SharedSet>,
    pub(super) defined_on_entry: LaneSet,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg, moves: &Moves) -> Self {
        let accesses = Accesses::new(function, moves);
        let mut working = WorkingSet::new(accesses.regs.len());
        add_units(&mut working, &accesses, entry::defined_units(function, &accesses));
        let mut this = Self {
            needed_after: index_vec![LaneMask::NONE; accesses.all.len()],
            live_after: index_vec![LaneMask::NONE; accesses.all.len()],
            needed_in: index_vec![SharedSet::default(); function.block_count()],
            live_in: index_vec![SharedSet::default(); function.block_count()],
            defined_on_entry: working.take(),
            accesses,
        };
        this.find_needed(function, cfg, &mut working);
        this.seed_live(function, cfg, &mut working);
        this.find_live(function, cfg, &mut working);
        for block in function.block_indices() {
            tracing::trace!(block = function.block(block).number, live_in = ?this.live_into(block).collect::<Vec<_>>());
        }
        this
    }

    fn find_needed(&mut self, function: &Function, cfg: &Cfg, needed: &mut WorkingSet) {
        cfg.backward(|index, changed| {
            let block = function.block(index);
            for &successor in &block.successors {
                needed.add_all(&self.needed_in[successor]);
            }
            for read in &self.accesses.phi_reads[index] {
                needed.add(read.var, read.lanes);
            }
            for (position, access) in self.accesses.of_instrs(block.instrs).rev() {
                let after = needed.get(access.var);
                self.needed_after[position] = after;
                needed.set(access.var, access.read | (after & !access.overwritten()));
            }
            let needed_in = needed.take();
            if needed_in[..] == self.needed_in[index][..] {
                return;
            }
            self.needed_in[index] =
                match block.successors.iter().find(|&&next| self.needed_in[next][..] == needed_in[..]) {
                    Some(&next) => self.needed_in[next].clone(),
                    None => needed_in.into(),
                };
            changed.extend(&block.predecessors);
        });
    }

    /// Starts the entry off with what it is given, and a block that cannot be reached with what it lists.
    fn seed_live(&mut self, function: &Function, cfg: &Cfg, defined: &mut WorkingSet) {
        for block in function.block_indices() {
            let is_entry = block == BlockIdx::ENTRY;
            if !is_entry && cfg.is_reachable(block) {
                continue;
            }
            for &(var, lanes) in &self.defined_on_entry {
                if is_entry || function.is_reserved(self.accesses.reg(var)) {
                    defined.add(var, lanes);
                }
            }
            add_units(defined, &self.accesses, function.live_ins(block));
            self.flow_into(block, defined);
            defined.clear();
        }
    }

    fn find_live(&mut self, function: &Function, cfg: &Cfg, defined: &mut WorkingSet) {
        cfg.forward(function.block_indices(), |block, changed| {
            defined.add_all(&self.live_in[block]);
            for (position, access) in self.accesses.of_instrs(function.block(block).instrs) {
                let defined_after = access.write | (defined.get(access.var) & !access.discard);
                self.live_after[position] = defined_after & self.needed_after[position];
                defined.set(access.var, self.live_after[position]);
            }
            for &successor in &function.block(block).successors {
                if self.flow_into(successor, defined) {
                    changed.push(successor);
                }
            }
            defined.clear();
        });
    }

    /// Adds the defined lanes that `block` needs to its live-ins, and says whether they grew.
    fn flow_into(&mut self, block: BlockIdx, defined: &WorkingSet) -> bool {
        let needed = &self.needed_in[block];
        let live = &self.live_in[block];
        let joined = needed.iter().map(|&(var, lanes)| (var, lanes_in(live, var) | (lanes & defined.get(var))));
        let joined: LaneSet = joined.filter(|(_, lanes)| lanes.any()).collect();
        if joined[..] == live[..] {
            return false;
        }
        self.live_in[block] = if joined[..] == needed[..] { needed.clone() } else { joined.into() };
        true
    }

    /// The lanes of one register that are live after an instruction (after the whole bundle, inside one).
    pub fn live_after(&self, function: &Function, at: InstrIdx, reg: Reg) -> LaneMask {
        self.live_before_position(function, function.block_of(at), at + 1, reg)
    }

    /// The lanes of one register that are live before an instruction (before the whole bundle, inside one).
    pub fn live_before(&self, function: &Function, at: InstrIdx, reg: Reg) -> LaneMask {
        self.live_before_position(function, function.block_of(at), function.bundle_head(at), reg)
    }

    pub fn live_on_entry_to(&self, block: BlockIdx, reg: Reg) -> LaneMask {
        self.accesses.var(reg).map_or(LaneMask::NONE, |var| lanes_in(&self.live_in[block], var))
    }

    /// `position` may be the block's end.
    fn live_before_position(&self, function: &Function, block: BlockIdx, position: InstrIdx, reg: Reg) -> LaneMask {
        let Some(var) = self.accesses.var(reg) else { return LaneMask::NONE };
        match self.accesses.of_var_in(var, function.block(block).instrs.before(position)).next_back() {
            Some((latest, _)) => self.live_after[latest],
            None => lanes_in(&self.live_in[block], var),
        }
    }

    pub fn live_into(&self, block: BlockIdx) -> impl Iterator<Item = (Reg, LaneMask)> {
        self.live_in[block].iter().map(|&(var, lanes)| (self.accesses.reg(var), lanes))
    }

    /// For each register that the instruction touches, its live lanes afterwards.
    pub fn changes(&self, at: InstrIdx) -> impl Iterator<Item = (Reg, LaneMask)> {
        self.accesses.of_instr(at).map(|(position, access)| (self.accesses.reg(access.var), self.live_after[position]))
    }

    /// Every register with a lane that is live after the instruction, in order.
    pub fn all_live_after(&self, function: &Function, at: InstrIdx) -> Vec<(Reg, LaneMask)> {
        let mut live: BTreeMap<Reg, LaneMask> = self.live_into(function.block_of(at)).collect();
        for earlier in function.instrs_around(at).before(at + 1).iter() {
            live.extend(self.changes(earlier));
        }
        live.into_iter().filter(|(_, lanes)| lanes.any()).collect()
    }

    /// Whether the instruction writes these lanes and nothing reads any of them.
    pub fn is_dead_def(&self, function: &Function, at: InstrIdx, part: RegPart) -> bool {
        // A later member of its bundle may read it.
        if function.is_in_bundle(at) {
            return false;
        }
        let written = function.cleared_by(part).into_iter().chain([part]);
        written
            .flat_map(RegPart::pieces)
            .all(|(reg, lanes)| !is_always_needed(function, reg) && !self.live_after(function, at, reg).overlaps(lanes))
    }

    /// The instructions that name a register, in order, but for PHIs that only read it.
    pub fn instrs_touching(&self, function: &Function, reg: Reg) -> impl Iterator<Item = InstrIdx> {
        self.accesses.of_reg(reg).flat_map(|access| function.bundle(access.at))
    }

    /// Whether a unit is given to the function though no block lists it, as reserved registers are.
    pub fn is_implied(&self, function: &Function, reg: Reg) -> bool {
        self.is_defined_on_entry(reg) && function.live_ins(BlockIdx::ENTRY).iter().all(|&(listed, _)| listed != reg)
    }

    pub fn is_defined_on_entry(&self, reg: Reg) -> bool {
        self.accesses.var(reg).is_some_and(|var| lanes_in(&self.defined_on_entry, var).any())
    }
}

/// Whether a write of the unit matters though nothing names it afterwards, as one of exec or of a CPU's stack pointer.
pub(super) fn is_always_needed(function: &Function, reg: Reg) -> bool {
    reg.is_exec() || function.has_uneven_lanes() && function.is_reserved(reg) && !function.is_constant(reg)
}

/// A unit that no instruction names has no variable, and is left out.
fn add_units(set: &mut WorkingSet, accesses: &Accesses, units: Vec<(Reg, LaneMask)>) {
    for (unit, lanes) in units {
        if let Some(var) = accesses.var(unit) {
            set.add(var, lanes);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::analysed;
    use crate::mir::testing::find;

    /// What is live after the first instruction that holds `needle`, without exec.
    fn live(body: &str, needle: &str) -> String {
        let stage = analysed(body);
        let all = stage.liveness().all_live_after(&stage.function, find(&stage.function, needle));
        let named = all.iter().filter(|(reg, _)| !reg.is_exec()).map(|(reg, lanes)| format!("{reg}:{:x}", lanes.0));
        named.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn undef_discards_the_other_lanes() {
        let body = "bb.0:\n%0:vreg_64 = A\nB\nundef %0.sub0 = C\nD %0";
        assert_eq!((live(body, "B").as_str(), live(body, "C").as_str()), ("", "%0:3"));
        assert_eq!(live(&body.replace("undef ", ""), "B"), "%0:c");
    }

    #[test]
    fn halves_are_followed_apart() {
        assert_eq!(live("bb.0:\n%0:vgpr_32 = A\nB %0.lo16\nC %0.hi16", "B"), "%0:2");
    }

    #[test]
    fn a_phi_reads_on_its_edge() {
        let body = "bb.0:\n%0:vgpr_32 = A\nBR %bb.2\nS_BRANCH %bb.1\nbb.1:\n%1:vgpr_32 = X\nbb.2:\n%2 = PHI %0, %bb.0, %1, %bb.1\nUSE %2";
        assert_eq!(live(&body.replace("BR %bb.2", "COND %bb.2"), "= X"), "%1:3");
        assert_eq!(live(&body.replace("BR %bb.2", "COND %bb.2"), "COND"), "%0:3");
    }

    #[test]
    fn units_alias_and_calls_clobber() {
        let body = "bb.0:\n$vgpr39_vgpr40 = A\nSI_CALL csr_amdgpu\nUSE $vgpr39, $vgpr40";
        assert_eq!(live(body, "= A"), "$vgpr40:3");
    }

    #[test]
    fn spill_slots_have_lanes() {
        let body = "bb.0:\n%0:vreg_64 = A\nSI_SPILL_V64_SAVE %0, %stack.1\n%1:vreg_64 = SI_SPILL_V64_RESTORE %stack.1";
        assert_eq!(live(body, "SAVE"), "%stack.1:f");
    }

    #[test]
    fn a_bundle_is_one_instruction() {
        let body =
            "bb.0:\n%0:vreg_64 = A\nundef %1.sub0:vreg_64 = COPY %0.sub0 {\ninternal %1.sub1 = COPY %0.sub1\n}\nUSE %1";
        assert_eq!(live(body, "undef"), "%1:f");
    }
}
