//! The bit states that one thread can reach.
//!
//! A state gives each slot 0, 1 or "either", and the fact at a point is a set of states, joined by union. A bit that
//! is "either" is split only when its value matters twice, and states that differ in one bit are merged again.
//! Beside the slots, a state remembers whether the thread was active on entry, and on opening each enclosing region.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Flaw;
use super::program::{Input, Rule, Step};
use super::regions::{Hook, Regions};
use super::slice::{EXEC_SLOT, Edge, Slice};
use super::values::Values;
use crate::analysis::Analysed;
use crate::mir::BlockIdx;

const SLOTS: u32 = 111;
const SLOT_BITS: u128 = (1 << SLOTS) - 1;
const ENTRY_BIT: u32 = 127;
/// Past this many states at one point, bits are forgotten.
const MOST_STATES: usize = 96;
/// Past this much work, every mark is unknown.
const MOST_WORK: usize = 300_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct State {
    known: u128,
    ones: u128,
}

impl State {
    fn get(self, bit: u32) -> Option<bool> {
        (self.known >> bit & 1 == 1).then_some(self.ones >> bit & 1 == 1)
    }

    fn with(self, bit: u32, value: Option<bool>) -> Self {
        let rest = self.forget(1 << bit);
        Self {
            known: rest.known | u128::from(value.is_some()) << bit,
            ones: rest.ones | u128::from(value == Some(true)) << bit,
        }
    }

    fn forget(self, bits: u128) -> Self {
        Self { known: self.known & !bits, ones: self.ones & !bits }
    }

    fn slot(self, slot: u32) -> Option<bool> {
        if slot < SLOTS { self.get(slot) } else { None }
    }

    fn covers(self, other: Self) -> bool {
        self.known & !other.known == 0 && self.ones == other.ones & self.known
    }
}

/// Which pairs of (active now, active on entry) occur at a point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen([[bool; 2]; 2]);

impl Seen {
    fn of<C>(states: &[(State, C)]) -> Self {
        let can = |now: bool, entry: bool| {
            states.iter().any(|(s, _)| s.get(EXEC_SLOT) != Some(!now) && s.get(ENTRY_BIT) != Some(!entry))
        };
        Self([false, true].map(|now| [false, true].map(|entry| can(now, entry))))
    }

    pub fn is_reached(self) -> bool {
        self.0.as_flattened().contains(&true)
    }

    pub fn is_within_entry(self) -> bool {
        !self.0[1][0]
    }

    pub fn is_entry(self) -> bool {
        self.is_within_entry() && !self.0[0][1]
    }

    pub fn constant(self) -> Option<u32> {
        match self.0.map(|entries| entries.contains(&true)) {
            [true, false] => Some(0),
            [false, true] => Some(u32::MAX),
            _ => None,
        }
    }
}

/// More that is known about the thread, carried along with its state.
pub trait Rider {
    type Cargo: Clone;
    /// Whether `ride` is wanted at all.
    const RIDES: bool;

    /// Keeps what is true of both.
    fn merge(cargo: &mut Self::Cargo, other: &Self::Cargo);
    /// Whether all that `cargo` says is true of `other` too.
    fn claims_no_more(cargo: &Self::Cargo, other: &Self::Cargo) -> bool;
    /// The thread passes these instructions, with exec unchanged.
    fn ride(&mut self, cargo: &mut Self::Cargo, block: BlockIdx, instrs: Range<u32>, active: bool);
}

impl Rider for () {
    type Cargo = ();
    const RIDES: bool = false;

    fn merge((): &mut (), (): &()) {}

    fn claims_no_more((): &(), (): &()) -> bool {
        true
    }

    fn ride(&mut self, (): &mut (), _: BlockIdx, _: Range<u32>, _: bool) {}
}

type States<R> = Vec<(State, <R as Rider>::Cargo)>;

pub struct Threads {
    pub at_start: Vec<Seen>,
    /// For each step that writes exec.
    pub after: Vec<Seen>,
    pub flaws: FxHashMap<usize, Flaw>,
    pub gave_up: bool,
}

impl Threads {
    pub fn new(stage: &Analysed, slice: &Slice, values: &Values, regions: &Regions) -> Self {
        Solver::new(stage, slice, values, regions, &mut ()).solve(&[false, true], ())
    }
}

pub struct Solver<'a, R: Rider> {
    stage: &'a Analysed,
    slice: &'a Slice,
    values: &'a Values,
    regions: &'a Regions,
    rider: &'a mut R,
    found: Threads,
    work: usize,
}

impl<'a, R: Rider> Solver<'a, R> {
    pub fn new(
        stage: &'a Analysed,
        slice: &'a Slice,
        values: &'a Values,
        regions: &'a Regions,
        rider: &'a mut R,
    ) -> Self {
        let (at_start, after) = (vec![Seen::default(); slice.blocks.len()], vec![Seen::default(); slice.steps.len()]);
        let gave_up = slice.blocks.iter().any(|block| block.slot_count > SLOTS as usize);
        Self {
            stage,
            slice,
            values,
            regions,
            rider,
            found: Threads { at_start, after, flaws: FxHashMap::default(), gave_up },
            work: 0,
        }
    }

    /// Follows a thread that is, or is not, active on entry. States only grow, so each block's last visit sees all.
    pub fn solve(mut self, active_on_entry: &[bool], cargo: R::Cargo) -> Threads {
        let slice = self.slice;
        let mut entering: Vec<States<R>> = vec![Vec::new(); slice.blocks.len()];
        let Some(entry) = entering.first_mut() else { return self.found };
        let start = |&active: &bool| {
            (State::default().with(EXEC_SLOT, Some(active)).with(ENTRY_BIT, Some(active)), cargo.clone())
        };
        entry.extend(active_on_entry.iter().map(start));
        let mut states = Vec::new();
        self.stage.cfg().forward([BlockIdx(0)], |block, changed| {
            states.clone_from(&entering[block.index()]);
            self.run_block(block, &mut states);
            for edge in slice.blocks[block.index()]
                .edges
                .iter()
                .filter(|_| self.work <= MOST_WORK)
                .collect::<smallvec::SmallVec<[_; 2]>>()
            {
                let known = &mut entering[edge.to.index()];
                let mut grew = false;
                for (state, cargo) in &states {
                    self.cross(block, edge, *state, |state| grew |= add::<R>(known, state, cargo));
                }
                self.work += states.len() * known.len();
                self.bound(known);
                changed.extend(grew.then_some(edge.to));
            }
        });
        if self.work > MOST_WORK {
            self.found.at_start.fill(Seen::default());
            self.found.after.fill(Seen::default());
            self.found.gave_up = true;
        }
        self.found
    }

    fn cross(&self, from: BlockIdx, edge: &Edge, state: State, mut arrive: impl FnMut(State)) {
        if edge.no_thread && state.get(EXEC_SLOT) == Some(true) {
            return;
        }
        let state = if edge.no_thread { state.with(EXEC_SLOT, Some(false)) } else { state };
        let moves = (0..SLOTS).zip(&edge.slots);
        let moved = moves.fold(state.forget(SLOT_BITS), |moved, (to, &from)| moved.with(to, state.slot(from)));
        let opened = self.regions.loop_opens[edge.to.index()].filter(|_| !self.stage.cfg().is_back_edge(from, edge.to));
        match opened.and_then(region_bit) {
            Some(bit) => exec_options(moved).for_each(|state| arrive(state.with(bit, state.get(EXEC_SLOT)))),
            None => arrive(moved),
        }
    }

    fn run_block(&mut self, block: BlockIdx, states: &mut States<R>) {
        self.found.at_start[block.index()] = Seen::of(states);
        let instrs = self.stage.function.block(block).instrs.clone();
        let (mut next, mut tidy_at) = (instrs.start, 2 * states.len().max(4));
        for (position, step) in self.slice.steps_of(block) {
            let hook = self.regions.hooks[position];
            if step.to == EXEC_SLOT {
                self.ride(block, next..step.at.0 + 1, states);
                next = step.at.0 + 1;
            }
            if let Some(bit) = if let Hook::Open(height) = hook { region_bit(height) } else { None } {
                split(states, EXEC_SLOT);
                states.iter_mut().for_each(|(state, _)| *state = state.with(bit, state.get(EXEC_SLOT)));
            }
            self.apply(position, step, states);
            if let Hook::Close(height) = hook {
                self.close(position, height, states);
            }
            if step.to == EXEC_SLOT {
                self.found.after[position] = Seen::of(states);
            }
            self.work += states.len();
            if states.len() > tidy_at {
                self.work += states.len() * states.len();
                tidy::<R>(states);
                self.bound(states);
                tidy_at = 2 * states.len().max(4);
            }
        }
        self.ride(block, next..instrs.end, states);
    }

    fn ride(&mut self, block: BlockIdx, instrs: Range<u32>, states: &mut States<R>) {
        if R::RIDES && !instrs.is_empty() {
            split(states, EXEC_SLOT);
            for (state, cargo) in states {
                self.rider.ride(cargo, block, instrs.clone(), state.get(EXEC_SLOT) == Some(true));
            }
        }
    }

    /// A restore should give back exactly the threads that were active when its region opened.
    fn close(&mut self, position: usize, height: u32, states: &mut States<R>) {
        let Some(bit) = region_bit(height) else { return };
        for (state, _) in states {
            if let Some(was_active) = state.get(bit).filter(|&was| state.get(EXEC_SLOT) != Some(was)) {
                self.found.flaws.insert(position, if was_active { Flaw::LosesThreads } else { Flaw::GainsThreads });
            }
            *state = state.forget((1 << ENTRY_BIT) - (1 << bit));
        }
    }

    fn apply(&self, position: usize, step: &Step, states: &mut States<R>) {
        let last_use = self.slice.last_use[position];
        let slots = step.inputs.map(|input| if let Input::At(slot @ 0..SLOTS) = input { Some(slot) } else { None });
        let dying = |slot: u32| (0..2).any(|n| last_use[n] && slots[n] == Some(slot));
        let dead_bits = slots.into_iter().flatten().filter(|&slot| dying(slot)).fold(0, |bits, slot| bits | 1 << slot);
        let rule = match step.rule {
            Rule::CarriedBy(_) if self.values.carried[position] => Rule::Copy,
            rule => rule,
        };
        let mut at = 0;
        while let Some(&(state, _)) = states.get(at) {
            let inputs = step.inputs.map(|input| match input {
                Input::At(slot) => state.slot(slot),
                Input::Const(0) => Some(false),
                Input::Const(u32::MAX) => Some(true),
                _ => None,
            });
            let result = outcome(rule, inputs);
            let matters_again = |&slot: &u32| slots[0] == slots[1] || !dying(slot) && slot != step.to;
            let undecided = slots.into_iter().flatten().filter(|&slot| state.get(slot).is_none()).find(matters_again);
            if let (None, Some(slot)) = (result, undecided) {
                states[at].0 = state.with(slot, Some(false));
                states.push((state.with(slot, Some(true)), states[at].1.clone()));
            } else {
                let state = state.forget(dead_bits);
                states[at].0 = if step.to < SLOTS { state.with(step.to, result) } else { state };
                at += 1;
            }
        }
    }

    /// Forgets the slots that vary most freely, which are conditions rather than saved masks.
    fn bound(&mut self, states: &mut States<R>) {
        while states.len() > MOST_STATES {
            self.found.gave_up = true;
            let count = |bit, value| states.iter().filter(|(state, _)| state.get(bit) == Some(value)).count();
            let spread = |&bit: &u32| (count(bit, true).min(count(bit, false)), count(bit, true) + count(bit, false));
            let freest = (1..ENTRY_BIT).max_by_key(spread).unwrap_or(1);
            states.iter_mut().for_each(|(state, _)| *state = state.forget(1 << freest));
            self.work += 256 * states.len();
            tidy::<R>(states);
        }
    }
}

fn region_bit(height: u32) -> Option<u32> {
    Some(SLOTS + height).filter(|&bit| bit < ENTRY_BIT)
}

fn outcome(rule: Rule, [a, b]: [Option<bool>; 2]) -> Option<bool> {
    match rule {
        Rule::Copy => a,
        Rule::Logic(op) => {
            let [a, b] = [a, b].map(|input| [input.unwrap_or(false), input.unwrap_or(true)]);
            let first = op.bit(a[0], b[0]);
            (op.bit(a[0], b[1]) == first && op.bit(a[1], b[0]) == first && op.bit(a[1], b[1]) == first).then_some(first)
        }
        Rule::Within => a.filter(|&a| !a),
        Rule::Around => a.filter(|&a| a),
        Rule::Either => a.filter(|_| a == b),
        Rule::Given | Rule::CarriedBy(_) => None,
    }
}

fn exec_options(state: State) -> impl Iterator<Item = State> {
    let possible = move |&active: &bool| state.get(EXEC_SLOT) != Some(!active);
    [false, true].into_iter().filter(possible).map(move |active| state.with(EXEC_SLOT, Some(active)))
}

fn split<C: Clone>(states: &mut Vec<(State, C)>, bit: u32) {
    for at in 0..states.len() {
        if states[at].0.get(bit).is_none() {
            states[at].0 = states[at].0.with(bit, Some(false));
            states.push((states[at].0.with(bit, Some(true)), states[at].1.clone()));
        }
    }
}

fn tidy<R: Rider>(states: &mut States<R>) {
    for (state, cargo) in std::mem::take(states) {
        add::<R>(states, state, &cargo);
    }
}

/// Adds a state to a set, and says whether that told anything new.
///
/// A rider's cargo differs between threads that took different ways. So cargoes are merged only for equal states, and
/// a state stands in for another only if its cargo claims no more.
fn add<R: Rider>(states: &mut States<R>, mut state: State, cargo: &R::Cargo) -> bool {
    if states.iter().any(|(known, known_cargo)| known.covers(state) && R::claims_no_more(known_cargo, cargo)) {
        return false;
    }
    let mut cargo = cargo.clone();
    let mut at = 0;
    while let Some((other, other_cargo)) = states.get(at) {
        let difference = state.ones ^ other.ones;
        let stands_in = || R::claims_no_more(&cargo, other_cargo);
        if state == *other {
            R::merge(&mut cargo, other_cargo);
            states.swap_remove(at);
        } else if state.known == other.known
            && difference.is_power_of_two()
            && stands_in()
            && R::claims_no_more(other_cargo, &cargo)
        {
            states.swap_remove(at);
            (state, at) = (state.forget(difference), 0);
        } else if state.covers(*other) && stands_in() {
            states.swap_remove(at);
        } else {
            at += 1;
        }
    }
    states.push((state, cargo));
    true
}
