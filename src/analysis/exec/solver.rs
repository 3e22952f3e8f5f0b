//! Runs the slice forwards over sets of [`State`]s, until no block sees a new one.
//!
//! It is exact for one thread, but for uniform branches, which may go either way, and for the two limits below.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Flaw;
use super::program::{Formula, Input, Step};
use super::regions::{Crossing, Regions};
use super::slice::{EXEC_SLOT, Edge, Slice, Slot, StepIdx};
use super::states::{self, Bit, Companion, MOST_SLOTS, NoCompanion, Seen, State, States};
use super::values::Values;
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, InstrRange};

/// Past this many states at one point, bits are forgotten.
const MOST_STATES: usize = 96;
/// Past this much work, every mark is unknown.
const MOST_WORK: usize = 300_000_000;

pub struct Threads {
    pub at_start: IndexVec<BlockIdx, Seen>,
    /// Set for each step that writes exec.
    pub after: IndexVec<StepIdx, Seen>,
    pub flaws: FxHashMap<StepIdx, Flaw>,
    pub gave_up: bool,
}

impl Threads {
    pub fn new(stage: &Analysed, slice: &Slice, values: &Values, regions: &Regions) -> Self {
        Solver::new(stage, slice, values, regions, &mut NoCompanion).solve(&[false, true], ())
    }
}

pub struct Solver<'a, C: Companion> {
    stage: &'a Analysed,
    slice: &'a Slice,
    values: &'a Values,
    regions: &'a Regions,
    companion: &'a mut C,
    found: Threads,
    work: usize,
}

impl<'a, C: Companion> Solver<'a, C> {
    pub fn new(
        stage: &'a Analysed,
        slice: &'a Slice,
        values: &'a Values,
        regions: &'a Regions,
        companion: &'a mut C,
    ) -> Self {
        let found = Threads {
            at_start: index_vec![Seen::default(); slice.blocks.len()],
            after: index_vec![Seen::default(); slice.steps.len()],
            flaws: FxHashMap::default(),
            gave_up: slice.blocks.iter().any(|block| block.slot_count > MOST_SLOTS),
        };
        Self { stage, slice, values, regions, companion, found, work: 0 }
    }

    /// Follows a thread that is, or is not, active on entry. States only grow, so each block's last visit sees all.
    pub fn solve(mut self, active_on_entry: &[bool], fact: C::Fact) -> Threads {
        let slice = self.slice;
        let Some(entry) = self.stage.function.entry() else { return self.found };
        let mut entering: IndexVec<BlockIdx, States<C>> = index_vec![Vec::new(); slice.blocks.len()];
        for &is_active in active_on_entry {
            let state = State::default().with(Bit::EXEC, Some(is_active)).with(Bit::ENTRY, Some(is_active));
            entering[entry].push((state.with(Bit::QUADS, Some(false)), fact.clone()));
        }
        let mut states = Vec::new();
        self.stage.cfg().forward([entry], |block, changed| {
            states.clone_from(&entering[block]);
            self.run_block(block, &mut states);
            if self.work > MOST_WORK {
                return;
            }
            for edge in &slice.blocks[block].edges {
                if self.flow_along(block, edge, &states, &mut entering[edge.to]) {
                    changed.push(edge.to);
                }
            }
        });
        if self.work > MOST_WORK {
            self.found.at_start.raw.fill(Seen::default());
            self.found.after.raw.fill(Seen::default());
            self.found.gave_up = true;
        }
        tracing::trace!(work = self.work, gave_up = self.found.gave_up);
        self.found
    }

    /// Says whether the successor gained a state.
    fn flow_along(&mut self, from: BlockIdx, edge: &Edge, leaving: &States<C>, known: &mut States<C>) -> bool {
        let mut grew = false;
        for (state, fact) in leaving {
            for arriving in self.cross(from, edge, *state) {
                grew |= states::add::<C>(known, arriving, fact);
            }
        }
        self.work += leaving.len() * known.len();
        self.bound(known);
        grew
    }

    /// What a state becomes at the other end of an edge, in the slots of that block.
    fn cross(&self, from: BlockIdx, edge: &Edge, mut state: State) -> SmallVec<[State; 2]> {
        if edge.needs_no_thread {
            if state.get(Bit::EXEC) == Some(true) {
                return SmallVec::new();
            }
            state = state.with(Bit::EXEC, Some(false));
        }
        let mut moved = state.without_slots();
        for (to, &source) in edge.slots.iter().enumerate().take(MOST_SLOTS) {
            moved = moved.with_slot(Slot::new(to), state.slot(source));
        }
        // Entering a divergent loop opens a region, though no instruction writes exec there.
        let entered =
            self.regions.loop_openings[edge.to].iter().filter(|(own, _)| !self.stage.cfg().contains(*own, from));
        let loop_bits = entered.filter_map(|&(_, height)| Bit::of_region(height));
        if loop_bits.clone().next().is_none() {
            return smallvec![moved];
        }
        let mut arriving = SmallVec::new();
        for is_active in [false, true] {
            if moved.get(Bit::EXEC) == Some(!is_active) {
                continue;
            }
            let mut state = moved.with(Bit::EXEC, Some(is_active));
            for bit in loop_bits.clone() {
                state = state.with(bit, Some(is_active));
            }
            arriving.push(state);
        }
        arriving
    }

    fn run_block(&mut self, block: BlockIdx, states: &mut States<C>) {
        self.found.at_start[block] = Seen::of(states);
        let mut not_passed = self.stage.function.block(block).instrs;
        let mut tidy_above = 2 * states.len().max(4);
        for (index, step) in self.slice.steps_of(block) {
            if step.to == EXEC_SLOT {
                self.pass(block, not_passed.before(step.at + 1), states);
                not_passed = not_passed.after(step.at);
            }
            if let Some(Crossing::Opens(height)) = self.regions.crossings[index]
                && let Some(bit) = Bit::of_region(height)
            {
                remember_exec::<C>(bit, states);
            }
            self.apply(index, step, states);
            if step.to == EXEC_SLOT && step.formula == Formula::Around {
                remember_exec::<C>(Bit::QUADS, states);
            }
            if let Some(Crossing::Closes(height)) = self.regions.crossings[index] {
                self.close(index, height, states);
            }
            if step.to == EXEC_SLOT {
                self.found.after[index] = Seen::of(states);
            }
            self.work += states.len();
            if states.len() > tidy_above {
                self.work += states.len() * states.len();
                states::tidy::<C>(states);
                self.bound(states);
                tidy_above = 2 * states.len().max(4);
            }
        }
        self.pass(block, not_passed, states);
    }

    /// Lets the companion see a stretch of code in which exec does not change.
    fn pass(&mut self, block: BlockIdx, instrs: InstrRange, states: &mut States<C>) {
        if !C::FOLLOWS_CODE || instrs.is_empty() {
            return;
        }
        states::split(states, Bit::EXEC);
        for (state, fact) in states {
            self.companion.pass(fact, block, instrs, state.get(Bit::EXEC) == Some(true));
        }
    }

    /// A restore should give back exactly the threads that were active when its region opened.
    fn close(&mut self, step: StepIdx, height: u32, states: &mut States<C>) {
        let Some(bit) = Bit::of_region(height) else { return };
        for (state, _) in states {
            if let Some(was_active) = state.get(bit)
                && state.get(Bit::EXEC) != Some(was_active)
            {
                self.found.flaws.insert(step, if was_active { Flaw::LosesThreads } else { Flaw::GainsThreads });
            }
            *state = state.without_regions_from(bit);
        }
    }

    fn apply(&self, index: StepIdx, step: &Step<Slot>, states: &mut States<C>) {
        let formula = match step.formula {
            Formula::CarriedBy(_) if self.values.is_carried[index] => Formula::Copy,
            formula => formula,
        };
        let slots = step.inputs.map(Input::at);
        let last_uses = self.slice.last_uses[index];
        let dies = |slot: Slot| last_uses[0] && slots[0] == Some(slot) || last_uses[1] && slots[1] == Some(slot);
        // The result is tied to such an input, and "either" for both would lose that.
        let matters_again = |slot: Slot| slots[0] == slots[1] || !dies(slot) && slot != step.to;
        let worth_splitting = slots.map(|slot| Bit::of_slot(slot.filter(|&slot| matters_again(slot))?));
        let mut position = 0;
        while let Some(&(mut state, _)) = states.get(position) {
            let result = outcome(formula, step.inputs.map(|input| bit_of(input, state)));
            let undecided = worth_splitting.into_iter().flatten().find(|&bit| state.get(bit).is_none());
            if let (None, Some(bit)) = (result, undecided) {
                states::split_one(states, position, bit);
                continue;
            }
            for slot in slots.into_iter().flatten().filter(|&slot| dies(slot)) {
                state = state.with_slot(slot, None);
            }
            states[position].0 = state.with_slot(step.to, result);
            position += 1;
        }
    }

    /// Forgets the bits that vary most freely, which are conditions rather than saved masks.
    fn bound(&mut self, states: &mut States<C>) {
        while states.len() > MOST_STATES {
            self.found.gave_up = true;
            let count =
                |bit: Bit, value: bool| states.iter().filter(|(state, _)| state.get(bit) == Some(value)).count();
            let freedom = |&bit: &Bit| {
                let (ones, zeros) = (count(bit, true), count(bit, false));
                (ones.min(zeros), ones + zeros)
            };
            let Some(freest) = Bit::forgettable().max_by_key(freedom) else { return };
            for (state, _) in states.iter_mut() {
                *state = state.with(freest, None);
            }
            self.work += 256 * states.len();
            states::tidy::<C>(states);
        }
    }
}

/// Notes in `bit` whether the thread is active now.
fn remember_exec<C: Companion>(bit: Bit, states: &mut States<C>) {
    states::split(states, Bit::EXEC);
    for (state, _) in states {
        *state = state.with(bit, state.get(Bit::EXEC));
    }
}

/// The thread's own bit of an input. Of a constant it is known only if all bits are alike.
fn bit_of(input: Input<Slot>, state: State) -> Option<bool> {
    match input {
        Input::At(slot) => state.slot(slot),
        Input::Const(0) => Some(false),
        Input::Const(u32::MAX) => Some(true),
        _ => None,
    }
}

fn outcome(formula: Formula, [a, b]: [Option<bool>; 2]) -> Option<bool> {
    match formula {
        Formula::Copy => a,
        Formula::Logic(op) => {
            let [a, b] = [a, b].map(|input| [input.unwrap_or(false), input.unwrap_or(true)]);
            let results = [op.bit(a[0], b[0]), op.bit(a[0], b[1]), op.bit(a[1], b[0]), op.bit(a[1], b[1])];
            if results == [results[0]; 4] { Some(results[0]) } else { None }
        }
        Formula::Within if a == Some(false) => a,
        Formula::Around if a == Some(true) => a,
        Formula::Either if a == b => a,
        Formula::Within | Formula::Around | Formula::Either | Formula::Given | Formula::CarriedBy(_) => None,
    }
}
