//! From a lane to the instructions that wrote it, and to those that read it next. Both are searched for on demand.
//!
//! A search carries a set of lanes from an instruction through the blocks, backwards for defs and forwards for uses. An
//! access that overwrites some of them takes those out of the set, and a path ends where the set is empty. A block is
//! searched at most once for each lane, so loops end too. A forward search also drops the lanes that liveness says
//! nothing needs.
//!
//! As with liveness, every path of the graph counts, whether or not it is feasible.

use rustc_hash::FxHashMap;

use super::Analysed;
use super::lane_set::lanes_in;
use crate::mir::{BlockIdx, Function, InstrIdx, InstrRange};
use crate::target::{LaneMask, Op, Reg, RegPart};

/// Where the lanes at some point come from.
#[derive(Debug, Default)]
pub struct Origins {
    pub writes: Vec<InstrIdx>,
    /// The lanes that those write.
    pub written: LaneMask,
    /// Partial defs marked `undef`, and calls.
    pub discards: Vec<InstrIdx>,
}

/// Some lanes that are still to be looked for in some instructions of a block.
struct Stretch {
    block: BlockIdx,
    instrs: InstrRange,
    lanes: LaneMask,
}

/// A search through the blocks, which looks at each at most once for each lane.
#[derive(Default)]
struct Search {
    waiting: Vec<Stretch>,
    searched: FxHashMap<BlockIdx, LaneMask>,
}

impl Search {
    fn add_block(&mut self, function: &Function, block: BlockIdx, lanes: LaneMask) {
        let searched = self.searched.entry(block).or_default();
        let new = lanes & !*searched;
        *searched |= lanes;
        if new.any() {
            self.waiting.push(Stretch { block, instrs: function.block(block).instrs, lanes: new });
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Readers {
    All,
    FirstOnEachPath,
}

impl Analysed {
    /// The instructions whose values `part` may hold just before `at`, in order.
    pub fn reaching_defs(&self, at: InstrIdx, part: RegPart) -> Vec<InstrIdx> {
        sorted(part.pieces().flat_map(|(reg, lanes)| self.origins(at, reg, lanes).writes))
    }

    /// The same, with the calls that clobber it.
    pub fn writers_and_calls(&self, at: InstrIdx, part: RegPart) -> Vec<InstrIdx> {
        let mut found = Vec::new();
        for (reg, lanes) in part.pieces() {
            let origins = self.origins(at, reg, lanes);
            found.extend(origins.writes);
            // What discards a virtual register is an `undef` def, and no call.
            if part.reg.is_unit() {
                found.extend(origins.discards);
            }
        }
        sorted(found)
    }

    pub fn origins(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> Origins {
        let function = &*self.function;
        let accesses = &self.liveness().accesses;
        let earlier_in_bundle = function.bundle(function.bundle_head(at)).take_while(|&member| member < at);
        if let Some(writer) = earlier_in_bundle.filter(|&member| writes(function, member, reg, lanes)).last() {
            return Origins { writes: vec![writer], written: lanes, discards: Vec::new() };
        }
        let mut found = Origins::default();
        let Some(var) = accesses.var(reg) else { return found };
        let lowest_rank = self.lowest_rank_holding(reg);
        let mut search = Search { waiting: stretches_before(function, at, reg, lanes), ..Search::default() };
        while let Some(Stretch { block, instrs, lanes: mut wanted }) = search.waiting.pop() {
            for (_, access) in accesses.of_var_in(var, instrs).rev() {
                if access.write.overlaps(wanted) {
                    let writer =
                        function.bundle(access.at).filter(|&member| writes(function, member, reg, wanted)).last();
                    found.writes.push(writer.unwrap_or(access.at));
                    found.written |= access.write & wanted;
                }
                if access.discard.overlaps(wanted) {
                    found.discards.push(access.at);
                }
                wanted &= !access.overwritten();
                if wanted.is_empty() {
                    break;
                }
            }
            for &from in &function.block(block).predecessors {
                if self.cfg().rank(from) >= lowest_rank {
                    search.add_block(function, from, wanted);
                }
            }
        }
        found.writes = sorted(found.writes);
        found
    }

    /// A virtual register has few defs, and no block that is ranked above them all can hold its value.
    fn lowest_rank_holding(&self, reg: Reg) -> usize {
        if !reg.is_virtual() {
            return 0;
        }
        let defs = self.liveness().accesses.of_reg(reg).filter(|access| access.overwritten().any());
        defs.map(|def| self.cfg().lowest_rank_from(self.function.block_of(def.at))).min().unwrap_or(usize::MAX)
    }

    /// Whether some path from the entry gets to `at` without writing any lane of a virtual register.
    pub fn may_be_unwritten(&self, at: InstrIdx, reg: Reg) -> bool {
        let function = &*self.function;
        let accesses = &self.liveness().accesses;
        let Some(var) = accesses.var(reg) else { return true };
        let mut search = Search { waiting: vec![stretch_above(function, at, LaneMask::ALL)], ..Search::default() };
        while let Some(Stretch { block, instrs, .. }) = search.waiting.pop() {
            if accesses.of_var_in(var, instrs).rev().any(|(_, access)| access.write.any()) {
                continue;
            }
            if block == BlockIdx::ENTRY {
                return true;
            }
            for &from in &function.block(block).predecessors {
                if self.cfg().is_reachable(from) {
                    search.add_block(function, from, LaneMask::ALL);
                }
            }
        }
        false
    }

    /// The instructions that may read what `part` holds just after `at`, in order.
    pub fn later_uses(&self, at: InstrIdx, part: RegPart) -> Vec<InstrIdx> {
        sorted(part.pieces().flat_map(|(reg, lanes)| self.readers(at, reg, lanes, Readers::All)))
    }

    /// As [`Self::later_uses`], but only the first reader on each path.
    pub fn next_uses(&self, at: InstrIdx, part: RegPart) -> Vec<InstrIdx> {
        sorted(part.pieces().flat_map(|(reg, lanes)| self.readers(at, reg, lanes, Readers::FirstOnEachPath)))
    }

    fn readers(&self, at: InstrIdx, reg: Reg, lanes: LaneMask, wanted: Readers) -> Vec<InstrIdx> {
        let function = &*self.function;
        let liveness = self.liveness();
        let mut found = Vec::new();
        let Some(var) = liveness.accesses.var(reg) else { return found };
        let below = Stretch { block: function.block_of(at), instrs: function.instrs_around(at).after(at), lanes };
        let mut search = Search { waiting: vec![below], ..Search::default() };
        while let Some(Stretch { block, instrs, lanes: mut held }) = search.waiting.pop() {
            for (position, access) in liveness.accesses.of_var_in(var, instrs) {
                if access.read.overlaps(held) {
                    let reader = function.bundle(access.at).find(|&member| reads(function, member, reg, held));
                    found.push(reader.unwrap_or(access.at));
                }
                held &= liveness.needed_after[position] & !access.overwritten();
                if wanted == Readers::FirstOnEachPath {
                    held &= !access.read;
                }
                if held.is_empty() {
                    break;
                }
            }
            for read in &liveness.accesses.phi_reads[block] {
                if read.var == var && read.lanes.overlaps(held) {
                    found.push(read.phi);
                }
            }
            for &next in &function.block(block).successors {
                search.add_block(function, next, held & lanes_in(&liveness.needed_in[next], var));
            }
        }
        found
    }
}

/// From the start of its block to an instruction's bundle.
fn stretch_above(function: &Function, at: InstrIdx, lanes: LaneMask) -> Stretch {
    Stretch { block: function.block_of(at), instrs: function.instrs_around(at).before(function.bundle_head(at)), lanes }
}

/// Where the search for what `at` reads begins. A PHI reads at the end of its predecessors.
fn stretches_before(function: &Function, at: InstrIdx, reg: Reg, lanes: LaneMask) -> Vec<Stretch> {
    if function.op(at) != Op::Phi {
        return vec![stretch_above(function, at, lanes)];
    }
    let edges = function.instr(at).incoming().filter(|(value, _)| value.reg == reg);
    let blocks = edges.filter_map(|(_, number)| function.block_numbered(number));
    blocks.map(|block| Stretch { block, instrs: function.block(block).instrs, lanes }).collect()
}

fn sorted(instrs: impl IntoIterator<Item = InstrIdx>) -> Vec<InstrIdx> {
    let mut instrs: Vec<_> = instrs.into_iter().collect();
    instrs.sort_unstable();
    instrs.dedup();
    instrs
}

/// A bundle's header only repeats what its members do, so it neither writes nor reads.
fn writes(function: &Function, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
    let overwrites = |def: RegPart| function.cleared_by(def).iter().chain([&def]).any(|part| part.touches(reg, lanes));
    function.op(at) != Op::Bundle && function.parts(function.instr(at).defs()).any(overwrites)
}

fn reads(function: &Function, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
    function.op(at) != Op::Bundle && function.parts(function.instr(at).reads()).any(|part| part.touches(reg, lanes))
}

#[cfg(test)]
mod tests {
    use crate::analysis::analysed;
    use crate::mir::testing::{find, physical};

    #[test]
    fn defs_and_uses_are_found_by_lane_and_round_loops() {
        let stage =
            analysed("bb.0:\n$vgpr0_vgpr1 = A\nbb.1:\nUSE $vgpr1\n$vgpr1 = B\nCOND %bb.1\nbb.2:\nLAST $vgpr0_vgpr1");
        let at = |needle| find(&stage.function, needle);
        assert_eq!(stage.reaching_defs(at("USE"), physical("vgpr1")), [at("= A"), at("= B")]);
        assert_eq!(stage.later_uses(at("= B"), physical("vgpr1")), [at("USE"), at("LAST")]);
        assert_eq!(stage.next_uses(at("= A"), physical("vgpr0")), [at("LAST")]);
    }
}
