//! Follows the memory operations that are still outstanding through the blocks, and says what each wait waits for.
//!
//! ```text
//! $vgpr0 = GLOBAL_LOAD_DWORD …       outstanding, with 0 younger operations in its queue
//! $vgpr1 = GLOBAL_LOAD_DWORD …       the first now has 1
//! S_WAITCNT vmcnt(1)                 ends those that have 1 or more: the first load
//! ```
//!
//! This is a forward dataflow over a [`Flight`]: the operations that may be outstanding, each with the least number of
//! younger ones in its queue. Where paths meet, the sets are united and the lesser number is kept. An operation that
//! may finish out of order is in no queue, so only a wait for 0 ends it.
//!
//! It cannot know which paths are feasible, so "outstanding" always means "on some path".

mod flight;
mod hazards;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

pub use hazards::{Hazard, HazardKind};

use crate::mir::{BlockIdx, Cfg, Function, InstrIdx, InstrRange, Traits};
use crate::target::{Counter, Counters, Counting, Effects, Limits, Op, Traffic};
use flight::Flight;

/// How far the first instruction that needs a result is looked for.
const MOST_INSTRS_TO_FIRST_NEED: usize = 4_000;

#[derive(Clone, Debug, Default)]
pub struct Wait {
    pub limits: Limits,
    /// The operations that may be outstanding before it, and are not after it. In the order of the text.
    pub awaited: Vec<InstrIdx>,
    /// It is the first in a function that is called, so it also waits for what the caller left outstanding.
    pub awaits_caller: bool,
}

pub struct Waits {
    counters: &'static dyn Counters,
    waits: BTreeMap<InstrIdx, Wait>,
    traffic: FxHashMap<InstrIdx, Traffic>,
    /// For each operation, the waits that end it on some path.
    ends: FxHashMap<InstrIdx, Vec<InstrIdx>>,
    /// `None` for a block that cannot be reached.
    on_entry: IndexVec<BlockIdx, Option<Flight>>,
}

impl Waits {
    /// `None` on a target without counters, and for a processor whose waits cannot be read.
    pub fn new(function: &Function, cfg: &Cfg) -> Option<Self> {
        let counters = function.target.architecture.counters?;
        if !counters.are_known(function.target.subtarget) {
            return None;
        }
        let mut this = Self {
            counters,
            waits: BTreeMap::new(),
            traffic: FxHashMap::default(),
            ends: FxHashMap::default(),
            on_entry: index_vec![None; function.block_count()],
        };
        for at in function.instr_indices() {
            this.read_instr(function, at);
        }
        this.solve(function, cfg);
        this.record_ends(function);
        Some(this)
    }

    fn read_instr(&mut self, function: &Function, at: InstrIdx) {
        let instr = function.instr(at);
        if !instr.opcode.effects.intersects(Effects::COUNTS | Effects::INLINE_ASSEMBLY) {
            return;
        }
        let numbers: Vec<Option<i64>> = instr.sources().map(|source| source.imm()).collect();
        let address_spaces: Vec<u32> = instr.memory_operands.iter().map(|memory| memory.address_space).collect();
        let counting = Counting {
            opcode: instr.opcode,
            subtarget: function.target.subtarget,
            numbers: &numbers,
            has_result: instr.result().is_some(),
            address_spaces: &address_spaces,
            text: function.text(at),
        };
        if let Some(limits) = self.counters.limits(&counting) {
            self.waits.insert(at, Wait { limits, ..Wait::default() });
        }
        let traffic = self.counters.traffic(&counting);
        if !traffic.counts.is_empty() {
            self.traffic.insert(at, traffic);
        }
    }

    fn solve(&mut self, function: &Function, cfg: &Cfg) {
        let Some(entry) = function.entry() else { return };
        let is_called = function.instr_indices().any(|at| function.op(at) == Op::Return);
        self.on_entry[entry] = Some(Flight::at_start(is_called));
        cfg.forward([entry], |block, changed| {
            let Some(flight) = self.flight_after(function, block, function.block(block).instrs) else { return };
            for &next in &function.block(block).successors {
                let is_news = match &mut self.on_entry[next] {
                    Some(known) => known.merge(&flight),
                    unreached => {
                        *unreached = Some(flight.clone());
                        true
                    }
                };
                if is_news {
                    changed.push(next);
                }
            }
        });
    }

    /// `instrs` are the first ones of the block.
    fn flight_after(&self, function: &Function, block: BlockIdx, instrs: InstrRange) -> Option<Flight> {
        let mut flight = self.on_entry[block].clone()?;
        for at in instrs.iter() {
            self.pass_wait(at, &mut flight);
            self.pass_work(function, at, &mut flight);
        }
        Some(flight)
    }

    /// Gives the operations that end there.
    fn pass_wait(&self, at: InstrIdx, flight: &mut Flight) -> Vec<InstrIdx> {
        self.waits.get(&at).map(|wait| flight.wait(&wait.limits)).unwrap_or_default()
    }

    fn pass_work(&self, function: &Function, at: InstrIdx, flight: &mut Flight) {
        if function.has(at, Traits::HAS_REGMASK) {
            flight.call();
        } else if let Some(traffic) = self.traffic.get(&at) {
            flight.begin(at, traffic);
        }
    }

    fn record_ends(&mut self, function: &Function) {
        for block in function.block_indices() {
            let Some(mut flight) = self.on_entry[block].clone() else { continue };
            for at in function.instrs_of(block) {
                let awaits_caller = flight.has_callers;
                let awaited = self.pass_wait(at, &mut flight);
                for &operation in &awaited {
                    self.ends.entry(operation).or_default().push(at);
                }
                if let Some(wait) = self.waits.get_mut(&at) {
                    wait.awaited = awaited;
                    wait.awaits_caller = awaits_caller;
                }
                self.pass_work(function, at, &mut flight);
            }
        }
    }

    pub fn wait(&self, at: InstrIdx) -> Option<&Wait> {
        self.waits.get(&at)
    }

    /// In the order of the text.
    pub fn all(&self) -> impl Iterator<Item = (InstrIdx, &Wait)> {
        self.waits.iter().map(|(&at, wait)| (at, wait))
    }

    /// The counters that an instruction adds to. There are none unless it is an operation.
    pub fn counters_of(&self, operation: InstrIdx) -> Vec<Counter> {
        let counts = self.traffic.get(&operation).into_iter().flat_map(|traffic| &traffic.counts);
        counts.filter(|count| count.takes_time).map(|count| count.counter).collect()
    }

    pub fn only_writes_back(&self, operation: InstrIdx) -> bool {
        self.traffic.get(&operation).is_some_and(|traffic| traffic.only_writes_back)
    }

    /// The waits that end an operation on some path, in the order of the text.
    pub fn ends_of(&self, operation: InstrIdx) -> &[InstrIdx] {
        self.ends.get(&operation).map_or(&[], Vec::as_slice)
    }

    /// An operation that may go beyond a limit after `instrs`, which are the first ones of the block.
    pub fn beyond(
        &self,
        function: &Function,
        block: BlockIdx,
        instrs: InstrRange,
        limit: (Counter, u8),
    ) -> Option<InstrIdx> {
        let ended = self.flight_after(function, block, instrs)?.wait(&[limit]);
        ended.into_iter().rfind(|operation| !self.traffic[operation].only_invalidates)
    }

    /// The nearest instruction from a wait on that could not run while one of its operations is outstanding.
    pub fn first_need(&self, function: &Function, wait: InstrIdx) -> Option<InstrIdx> {
        let mut awaited = Vec::new();
        for &operation in &self.wait(wait)?.awaited {
            awaited.extend(self.counters_of(operation).into_iter().map(|counter| (operation, counter)));
        }
        let mut seen = BTreeSet::new();
        let rest_of_block = InstrRange { start: wait, ..function.instrs_around(wait) };
        let mut stretches = VecDeque::from([(rest_of_block, function.block_of(wait))]);
        let mut looked_at = 0;
        while let Some((stretch, block)) = stretches.pop_front() {
            for at in stretch.iter() {
                looked_at += 1;
                if looked_at > MOST_INSTRS_TO_FIRST_NEED {
                    return None;
                }
                if awaited.iter().any(|&(operation, counter)| self.conflict(function, operation, counter, at).is_some())
                {
                    return Some(at);
                }
            }
            for &next in function.block(block).successors.iter().filter(|&&next| seen.insert(next)) {
                stretches.push_back((function.block(next).instrs, next));
            }
        }
        None
    }
}
