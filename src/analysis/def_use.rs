//! From a lane to the instructions that wrote it, and to those that read it next. Searched on demand.

use rustc_hash::FxHashMap;

use super::Analysed;
use super::liveness::lanes_in;
use crate::mir::{BlockIdx, Function, InstrIdx};
use crate::target::{LaneMask, Op, Reg, RegRange};

/// Where the lanes at some point come from.
#[derive(Debug, Default)]
pub struct Origins {
    pub writes: Vec<InstrIdx>,
    /// The lanes that those write.
    pub written: LaneMask,
    /// Partial defs marked `undef`, and calls.
    pub discards: Vec<InstrIdx>,
}

/// Remembers for which lanes each block has been searched.
#[derive(Default)]
struct Searched(FxHashMap<BlockIdx, LaneMask>);

impl Searched {
    fn claim(&mut self, block: BlockIdx, lanes: LaneMask) -> Option<LaneMask> {
        let done = self.0.entry(block).or_default();
        let new = lanes & !*done;
        *done |= lanes;
        new.any().then_some(new)
    }
}

impl Analysed {
    /// The instructions whose values `range` may hold just before `at`, in order.
    pub fn reaching_defs(&self, at: InstrIdx, range: RegRange) -> Vec<InstrIdx> {
        sorted(range.parts().flat_map(|(reg, lanes)| self.origins(at, reg, lanes).writes))
    }

    pub fn origins(&self, at: InstrIdx, reg: Reg, lanes: LaneMask) -> Origins {
        let (function, accesses) = (&*self.function, &self.liveness().accesses);
        let (block, head) = (function.block_of(at), function.bundle_head(at));
        let earlier_in_bundle = function.bundle(head).take_while(|&member| member < at);
        if let Some(writer) = earlier_in_bundle.filter(|&member| touches(function, member, reg, lanes, true)).last() {
            return Origins { writes: vec![writer], written: lanes, discards: Vec::new() };
        }
        let mut found = Origins::default();
        let Some(var) = accesses.var(reg) else { return found };
        // A virtual register has few defs, and nothing ranked above them all can hold its value.
        let writers = accesses
            .of_var(var)
            .iter()
            .map(|&position| &accesses.all[position as usize])
            .filter(|a| a.overwritten().any());
        let floor = writers.map(|access| self.cfg().lowest_rank_from(function.block_of(access.at)));
        let floor = if reg.is_virtual() { floor.min().unwrap_or(u32::MAX) } else { 0 };
        let mut work = vec![(block, head.0, lanes)];
        if function.op(at) == Op::Phi {
            let edges = function.instr(at).incoming().filter(|(value, _)| value.reg == reg);
            let from = edges.filter_map(|(_, number)| function.block_numbered(number));
            work = from.map(|block| (block, function.block(block).instrs.end, lanes)).collect();
        }
        let mut searched = Searched::default();
        while let Some((block, end, mut wanted)) = work.pop() {
            for access in
                accesses.of_var_in(var, function.block(block).instrs.start..end).rev().map(|p| &accesses.all[p])
            {
                if access.write.overlaps(wanted) {
                    found.writes.push(member_touching(function, access.at, reg, wanted, true));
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
            for &from in function.block(block).predecessors.iter().filter(|&&from| self.cfg().rank(from) >= floor) {
                work.extend(searched.claim(from, wanted).map(|new| (from, function.block(from).instrs.end, new)));
            }
        }
        found.writes = sorted(found.writes);
        found
    }

    /// Whether some path from the entry gets to `at` without writing any lane of a virtual register.
    pub fn may_be_unwritten(&self, at: InstrIdx, reg: Reg) -> bool {
        let (function, cfg, accesses) = (&*self.function, self.cfg(), &self.liveness().accesses);
        let Some(var) = accesses.var(reg) else { return true };
        let writes_in =
            |instrs| accesses.of_var_in(var, instrs).rev().any(|position| accesses.all[position].write.any());
        let start = function.block_of(at);
        if writes_in(function.block(start).instrs.start..function.bundle_head(at).0) {
            return false;
        }
        let (mut work, mut searched) = (vec![start], Searched::default());
        while let Some(block) = work.pop() {
            if block.0 == 0 {
                return true;
            }
            let earlier = function
                .block(block)
                .predecessors
                .iter()
                .filter(|&&from| cfg.is_reachable(from) && !writes_in(function.block(from).instrs.clone()));
            work.extend(earlier.filter(|&&from| searched.claim(from, LaneMask::ALL).is_some()));
        }
        false
    }

    /// The instructions that may read what `range` holds just after `at`, in order.
    pub fn later_uses(&self, at: InstrIdx, range: RegRange) -> Vec<InstrIdx> {
        sorted(range.parts().flat_map(|(reg, lanes)| self.readers(at, reg, lanes, false)))
    }

    /// As [`Self::later_uses`], but only the first reader on each path.
    pub fn next_uses(&self, at: InstrIdx, range: RegRange) -> Vec<InstrIdx> {
        sorted(range.parts().flat_map(|(reg, lanes)| self.readers(at, reg, lanes, true)))
    }

    fn readers(&self, at: InstrIdx, reg: Reg, lanes: LaneMask, first_only: bool) -> Vec<InstrIdx> {
        let (function, liveness) = (&*self.function, self.liveness());
        let accesses = &liveness.accesses;
        let (mut found, mut searched) = (Vec::new(), Searched::default());
        let Some(var) = accesses.var(reg) else { return found };
        let mut work = vec![(function.block_of(at), at.0 + 1, lanes)];
        while let Some((block, start, mut held)) = work.pop() {
            for position in accesses.of_var_in(var, start..function.block(block).instrs.end) {
                let access = &accesses.all[position];
                if access.read.overlaps(held) {
                    found.push(member_touching(function, access.at, reg, held, false));
                }
                held &= liveness.needed_after[position] & !access.overwritten();
                held &= !if first_only { access.read } else { LaneMask::NONE };
                if held.is_empty() {
                    break;
                }
            }
            let phis = accesses.phi_reads[block.index()].iter();
            found.extend(phis.filter(|read| read.0 == var && read.1.overlaps(held)).map(|read| read.2));
            for &next in &function.block(block).successors {
                let needed = held & lanes_in(&liveness.needed_in[next.index()], var);
                work.extend(searched.claim(next, needed).map(|new| (next, function.block(next).instrs.start, new)));
            }
        }
        found
    }
}

fn sorted(instrs: impl IntoIterator<Item = InstrIdx>) -> Vec<InstrIdx> {
    let mut instrs: Vec<_> = instrs.into_iter().collect();
    instrs.sort_unstable();
    instrs.dedup();
    instrs
}

fn touches(function: &Function, at: InstrIdx, reg: Reg, lanes: LaneMask, as_def: bool) -> bool {
    let instr = function.instr(at);
    let mut operands = instr.regs().filter(|operand| if as_def { operand.is_def() } else { operand.reads() });
    instr.op != Op::Bundle
        && operands.any(|operand| function.range(operand).is_some_and(|range| range.touches(reg, lanes)))
}

/// The member of a bundle that an access at its head stands for.
fn member_touching(function: &Function, head: InstrIdx, reg: Reg, lanes: LaneMask, as_def: bool) -> InstrIdx {
    let mut members = function.bundle(head).filter(|&member| touches(function, member, reg, lanes, as_def));
    if as_def { members.last() } else { members.next() }.unwrap_or(head)
}

#[cfg(test)]
mod tests {
    use crate::analysis::analysed;
    use crate::mir::testing::find;
    use crate::target::RegRange;

    #[test]
    fn defs_and_uses_are_found_by_lane_and_round_loops() {
        let stage =
            analysed("bb.0:\n$vgpr0_vgpr1 = A\nbb.1:\nUSE $vgpr1\n$vgpr1 = B\nCOND %bb.1\nbb.2:\nLAST $vgpr0_vgpr1");
        let at = |needle| find(&stage.function, needle);
        assert_eq!(stage.reaching_defs(at("USE"), RegRange::physical("vgpr1")), [at("= A"), at("= B")]);
        assert_eq!(stage.later_uses(at("= B"), RegRange::physical("vgpr1")), [at("USE"), at("LAST")]);
        assert_eq!(stage.next_uses(at("= A"), RegRange::physical("vgpr0")), [at("LAST")]);
    }
}
