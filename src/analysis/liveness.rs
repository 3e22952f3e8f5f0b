//! Lane liveness. A lane is **live** where it is read later on some path and was written earlier on some path.
//!
//! That takes two bit-mask dataflows, both joined by union:
//! - *needed*, backward: `before = read | (after & !overwritten)`. A PHI reads at the end of its predecessor.
//! - *defined*, forward: `after = write | (before & !discard)`, kept only for lanes that are needed.
//!
//! `killed` and `dead` flags play no part. It cannot know which paths are feasible, nor which threads run them.

use std::sync::Arc;

use super::Moves;
use super::access::{Accesses, Var};
use crate::mir::{BlockIdx, Cfg, Function, InstrIdx};
use crate::target::{Bank, LaneMask, Op, Reg, RegRange};

/// Sorted by variable, without empty masks.
pub(super) type LaneSet = Vec<(Var, LaneMask)>;

/// Most blocks have the same set as some other, and the same lanes live as needed.
type SharedSet = Arc<[(Var, LaneMask)]>;

pub(super) fn lanes_in(set: &[(Var, LaneMask)], var: Var) -> LaneMask {
    set.binary_search_by_key(&var, |entry| entry.0).map_or(LaneMask::NONE, |at| set[at].1)
}

/// A lane set that is quick to change, for walking through a block.
struct Scratch {
    lanes: Vec<LaneMask>,
    touched: Vec<Var>,
}

impl Scratch {
    fn get(&self, var: Var) -> LaneMask {
        self.lanes[var.index()]
    }

    fn set(&mut self, var: Var, lanes: LaneMask) {
        if std::mem::replace(&mut self.lanes[var.index()], lanes).is_empty() && lanes.any() {
            self.touched.push(var);
        }
    }

    fn add(&mut self, set: impl IntoIterator<Item = (Var, LaneMask)>) {
        set.into_iter().for_each(|(var, lanes)| self.set(var, self.get(var) | lanes));
    }

    fn take(&mut self) -> LaneSet {
        let taken = self.touched.drain(..).map(|var| (var, std::mem::take(&mut self.lanes[var.index()])));
        let mut set: LaneSet = taken.filter(|(_, lanes)| lanes.any()).collect();
        set.sort_unstable_by_key(|entry| entry.0);
        set
    }
}

pub struct Liveness {
    pub(super) accesses: Accesses,
    /// For each access.
    pub(super) needed_after: Vec<LaneMask>,
    pub(super) live_after: Vec<LaneMask>,
    /// For each block.
    pub(super) needed_in: Vec<SharedSet>,
    pub(super) live_in: Vec<SharedSet>,
    pub(super) defined_on_entry: LaneSet,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg, moves: &Moves) -> Self {
        let accesses = Accesses::new(function, moves);
        let mut scratch = Scratch { lanes: vec![LaneMask::NONE; accesses.regs.len()], touched: Vec::new() };
        scratch.add(defined_on_entry(function, &accesses));
        let mut this = Self {
            needed_after: vec![LaneMask::NONE; accesses.all.len()],
            live_after: vec![LaneMask::NONE; accesses.all.len()],
            needed_in: vec![SharedSet::default(); function.block_count()],
            live_in: vec![SharedSet::default(); function.block_count()],
            defined_on_entry: scratch.take(),
            accesses,
        };
        this.find_needed(function, cfg, &mut scratch);
        this.find_live(function, cfg, &mut scratch);
        this
    }

    fn find_needed(&mut self, function: &Function, cfg: &Cfg, needed: &mut Scratch) {
        cfg.backward(|block, changed| {
            for successor in &function.block(block).successors {
                needed.add(self.needed_in[successor.index()].iter().copied());
            }
            needed.add(self.accesses.phi_reads[block.index()].iter().map(|&(var, lanes, _)| (var, lanes)));
            for position in self.accesses.of_block(function, block).rev() {
                let access = &self.accesses.all[position];
                let after = needed.get(access.var);
                self.needed_after[position] = after;
                needed.set(access.var, access.read | (after & !access.overwritten()));
            }
            let needed_in = needed.take();
            if *needed_in != *self.needed_in[block.index()] {
                let mut next = function.block(block).successors.iter().map(|next| &self.needed_in[next.index()]);
                self.needed_in[block.index()] =
                    next.find(|set| ***set == *needed_in).cloned().unwrap_or_else(|| needed_in.into());
                changed.extend(&function.block(block).predecessors);
            }
        });
    }

    fn find_live(&mut self, function: &Function, cfg: &Cfg, defined: &mut Scratch) {
        for block in function.block_indices().filter(|block| block.0 == 0 || !cfg.is_reachable(*block)) {
            defined.add(
                self.defined_on_entry
                    .iter()
                    .copied()
                    .filter(|&(var, _)| block.0 == 0 || is_reserved(self.accesses.reg(var))),
            );
            defined.add(function.live_ins(block).filter_map(|(reg, lanes)| Some((self.accesses.var(reg)?, lanes))));
            self.flow_into(block, defined);
            defined.take();
        }
        cfg.forward(function.block_indices(), |block, changed| {
            defined.add(self.live_in[block.index()].iter().copied());
            for position in self.accesses.of_block(function, block) {
                let access = &self.accesses.all[position];
                let live = (access.write | (defined.get(access.var) & !access.discard)) & self.needed_after[position];
                self.live_after[position] = live;
                defined.set(access.var, live);
            }
            changed.extend(function.block(block).successors.iter().filter(|&&next| self.flow_into(next, defined)));
            defined.touched.drain(..).for_each(|var| defined.lanes[var.index()] = LaneMask::NONE);
        });
    }

    /// Adds the defined lanes that `block` needs to its live-ins, and says whether they grew.
    fn flow_into(&mut self, block: BlockIdx, defined: &Scratch) -> bool {
        let (needed, live) = (&self.needed_in[block.index()], &mut self.live_in[block.index()]);
        let joined = needed.iter().map(|&(var, lanes)| (var, lanes_in(live, var) | (lanes & defined.get(var))));
        let joined = joined.filter(|(_, lanes)| lanes.any());
        let grew = !joined.clone().eq(live.iter().copied());
        if grew {
            *live = if joined.clone().eq(needed.iter().copied()) { needed.clone() } else { joined.collect() };
        }
        grew
    }

    /// The lanes of one register that are live after an instruction (after the whole bundle, inside one).
    pub fn live_after(&self, function: &Function, at: InstrIdx, reg: Reg) -> LaneMask {
        let Some(var) = self.accesses.var(reg) else { return LaneMask::NONE };
        let block = function.block_of(at);
        match self.accesses.of_var_in(var, function.block(block).instrs.start..at.0 + 1).next_back() {
            Some(position) => self.live_after[position],
            None => lanes_in(&self.live_in[block.index()], var),
        }
    }

    pub fn live_into(&self, block: BlockIdx) -> impl Iterator<Item = (Reg, LaneMask)> {
        self.live_in[block.index()].iter().map(|&(var, lanes)| (self.accesses.reg(var), lanes))
    }

    /// For each register that the instruction touches, its live lanes afterwards.
    pub fn changes(&self, at: InstrIdx) -> impl Iterator<Item = (Reg, LaneMask)> {
        let positions = self.accesses.positions(at.0..at.0 + 1);
        positions.map(|position| (self.accesses.reg(self.accesses.all[position].var), self.live_after[position]))
    }

    /// Every register with a lane that is live after the instruction, in order.
    pub fn all_live_after(&self, function: &Function, at: InstrIdx) -> Vec<(Reg, LaneMask)> {
        let block = function.block_of(at);
        let changes = function.instrs_of(block).take_while(|&earlier| earlier <= at).flat_map(|at| self.changes(at));
        let latest: std::collections::BTreeMap<_, _> = self.live_into(block).chain(changes).collect();
        latest.into_iter().filter(|(_, lanes)| lanes.any()).collect()
    }

    /// Whether the instruction writes these lanes and nothing reads any of them.
    pub fn is_dead_def(&self, function: &Function, at: InstrIdx, range: RegRange) -> bool {
        let read_in_bundle = function.bundle(function.bundle_head(at)).nth(1).is_some();
        !read_in_bundle
            && range.parts().all(|(reg, lanes)| !reg.is_exec() && !self.live_after(function, at, reg).overlaps(lanes))
    }

    /// The instructions that name a register, in order, but for PHIs that only read it.
    pub fn instrs_touching(&self, function: &Function, reg: Reg) -> impl Iterator<Item = InstrIdx> {
        let positions = self.accesses.var(reg).map(|var| self.accesses.of_var(var)).unwrap_or_default();
        positions.iter().flat_map(|&position| function.bundle(self.accesses.all[position as usize].at))
    }

    /// Whether a unit is given to the function though no block lists it, as reserved registers are.
    pub fn is_implied(&self, function: &Function, reg: Reg) -> bool {
        self.is_defined_on_entry(reg) && function.live_ins(BlockIdx(0)).all(|listed| listed.0 != reg)
    }

    pub fn is_defined_on_entry(&self, reg: Reg) -> bool {
        self.accesses.var(reg).is_some_and(|var| lanes_in(&self.defined_on_entry, var).any())
    }
}

/// Registers that hold a value without being listed anywhere: exec, m0, trap registers, and the stack and frame pointers.
pub fn is_reserved(reg: Reg) -> bool {
    let trap = reg.in_bank() == Some((Bank::Special, 0)) && reg < Reg::VCC_LO;
    reg.is_exec() || reg == Reg::M0 || trap || matches!(reg.in_bank(), Some((Bank::Sgpr, 32..=34)))
}

fn defined_on_entry(function: &Function, accesses: &Accesses) -> Vec<(Var, LaneMask)> {
    let whole = LaneMask::lane(0);
    let mut units: Vec<(Reg, LaneMask)> =
        function.block_indices().take(1).flat_map(|entry| function.live_ins(entry)).collect();
    // A function that does not track liveness need not list what it is given.
    if !function.body.properties.tracks_liveness && units.is_empty() {
        units.extend(accesses.regs.iter().filter(|reg| reg.is_unit()).map(|&unit| (unit, whole)));
    }
    units.extend(function.body.properties.defined_on_entry.iter().map(|&unit| (unit, whole)));
    // The return address is read by the prologue's spills, and is listed only once those exist.
    let implied = |reg: Reg| {
        is_reserved(reg) || matches!(reg.in_bank(), Some((Bank::Sgpr, 30 | 31))) && is_never_written(accesses, reg)
    };
    units.extend(accesses.regs.iter().filter(|&&reg| implied(reg)).map(|&unit| (unit, whole)));
    // A dump does not name the scratch descriptor. It is s[0:3], or a tuple that only buffer accesses and calls read.
    let has_calls = function.instr_indices().any(|at| function.outline(at).has_regmask);
    for instr in function.instr_indices().filter(|&at| function.outline(at).names_quad).map(|at| function.instr(at)) {
        let buffer = instr.opcode.name.starts_with("BUFFER_") || instr.opcode.name.starts_with("SI_SPILL_");
        for range in instr.regs().filter(|reg| reg.reg.is_unit() && !reg.is_def()).filter_map(|reg| function.range(reg))
        {
            let descriptor = match range.reg.in_bank() {
                Some((Bank::Sgpr, first)) => {
                    range.lane_count() == 4 && (buffer || first == 0 || has_calls && instr.op == Op::Move)
                }
                _ => false,
            };
            let only_set_up_for_calls = range.reg.in_bank() == Some((Bank::Sgpr, 0)) && instr.op == Op::Move;
            if descriptor && (only_set_up_for_calls || range.parts().all(|(unit, _)| is_never_written(accesses, unit)))
            {
                units.extend(range.parts());
            }
        }
    }
    units.into_iter().filter_map(|(reg, lanes)| Some((accesses.var(reg)?, lanes))).collect()
}

fn is_never_written(accesses: &Accesses, reg: Reg) -> bool {
    let positions = accesses.var(reg).map(|var| accesses.of_var(var)).unwrap_or_default();
    positions.iter().all(|&position| accesses.all[position as usize].write.is_empty())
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
