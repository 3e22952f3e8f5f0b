//! What one thread may see in its slots.
//!
//! A [`State`] gives each slot 0, 1 or "either". Beside the slots it remembers whether the thread was active on entry,
//! when exec was last made whole quads, and on opening each enclosing region. The fact at a point is a set of states,
//! and paths are joined by union. A bit that is "either" is split only when its value matters twice, and states that
//! differ in one bit are merged again.

use super::slice::{EXEC_SLOT, Slot};
use crate::mir::{BlockIdx, InstrRange};

/// Slots past this many are always "either". The bits from here to [`Bit::QUADS`] are for regions.
pub const MOST_SLOTS: usize = 110;

/// A position in a [`State`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit(u32);

impl Bit {
    pub const EXEC: Self = Self(EXEC_SLOT.raw());
    /// Whether the thread was active just after exec was last made whole quads.
    pub const QUADS: Self = Self(126);
    /// Whether the thread was active on entry.
    pub const ENTRY: Self = Self(127);

    pub fn of_slot(slot: Slot) -> Option<Self> {
        if slot < MOST_SLOTS { Some(Self(slot.raw())) } else { None }
    }

    /// Whether the thread was active when it left the region of this height for one inside it.
    pub fn of_region(height: u32) -> Option<Self> {
        let bit = MOST_SLOTS as u32 + height;
        if bit < Self::QUADS.0 { Some(Self(bit)) } else { None }
    }

    /// All but those for exec and the entry.
    pub fn forgettable() -> impl Iterator<Item = Self> {
        (Self::EXEC.0 + 1..Self::ENTRY.0).map(Self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    known: u128,
    ones: u128,
}

impl State {
    /// `None` is "either".
    pub fn get(self, bit: Bit) -> Option<bool> {
        if self.known >> bit.0 & 1 == 1 { Some(self.ones >> bit.0 & 1 == 1) } else { None }
    }

    pub fn slot(self, slot: Slot) -> Option<bool> {
        self.get(Bit::of_slot(slot)?)
    }

    pub fn with(self, bit: Bit, value: Option<bool>) -> Self {
        let rest = self.forgetting(1 << bit.0);
        Self {
            known: rest.known | u128::from(value.is_some()) << bit.0,
            ones: rest.ones | u128::from(value == Some(true)) << bit.0,
        }
    }

    pub fn with_slot(self, slot: Slot, value: Option<bool>) -> Self {
        Bit::of_slot(slot).map_or(self, |bit| self.with(bit, value))
    }

    pub fn without_slots(self) -> Self {
        self.forgetting((1 << MOST_SLOTS) - 1)
    }

    /// Forgets a region's bit, and those of the regions inside it.
    pub fn without_regions_from(self, region: Bit) -> Self {
        self.forgetting((1 << Bit::QUADS.0) - (1 << region.0))
    }

    fn forgetting(self, bits: u128) -> Self {
        Self { known: self.known & !bits, ones: self.ones & !bits }
    }

    /// Whether it stands for all that `other` does.
    fn covers(self, other: Self) -> bool {
        self.known & !other.known == 0 && self.ones == other.ones & self.known
    }

    /// The one state for both, if they differ in the value of a single bit.
    fn merged_with(self, other: Self) -> Option<Self> {
        let difference = self.ones ^ other.ones;
        if self.known == other.known && difference.is_power_of_two() { Some(self.forgetting(difference)) } else { None }
    }
}

/// A second analysis that follows the thread, and keeps a fact of its own with each state.
pub trait Companion {
    type Fact: Clone;
    /// Whether [`Self::pass`] does anything. If so, states are split on exec before each stretch of code.
    const FOLLOWS_CODE: bool;

    /// Keeps what is true of both.
    fn merge(fact: &mut Self::Fact, other: &Self::Fact);
    /// Whether all that `fact` says is true of `other` too.
    fn claims_no_more(fact: &Self::Fact, other: &Self::Fact) -> bool;
    /// The thread passes these instructions, with exec unchanged.
    fn pass(&mut self, fact: &mut Self::Fact, block: BlockIdx, instrs: InstrRange, is_active: bool);
}

pub struct NoCompanion;

impl Companion for NoCompanion {
    type Fact = ();
    const FOLLOWS_CODE: bool = false;

    fn merge((): &mut (), (): &()) {}

    fn claims_no_more((): &(), (): &()) -> bool {
        true
    }

    fn pass(&mut self, (): &mut (), _: BlockIdx, _: InstrRange, _: bool) {}
}

pub type States<C> = Vec<(State, <C as Companion>::Fact)>;

/// Replaces a state in which `bit` is "either" by one with it clear, and adds one with it set.
pub fn split_one<F: Clone>(states: &mut Vec<(State, F)>, position: usize, bit: Bit) {
    let (state, fact) = states[position].clone();
    states[position].0 = state.with(bit, Some(false));
    states.push((state.with(bit, Some(true)), fact));
}

/// Makes `bit` known in every state.
pub fn split<F: Clone>(states: &mut Vec<(State, F)>, bit: Bit) {
    for position in 0..states.len() {
        if states[position].0.get(bit).is_none() {
            split_one(states, position, bit);
        }
    }
}

/// Merges what can be merged.
pub fn tidy<C: Companion>(states: &mut States<C>) {
    for (state, fact) in std::mem::take(states) {
        add::<C>(states, state, &fact);
    }
}

/// Adds a state to a set, and says whether that told anything new.
///
/// A companion's fact differs between threads that took different ways. So facts are merged only for equal states,
/// and a state stands in for another only if its fact claims no more.
pub fn add<C: Companion>(states: &mut States<C>, mut state: State, fact: &C::Fact) -> bool {
    if states.iter().any(|(known, known_fact)| known.covers(state) && C::claims_no_more(known_fact, fact)) {
        return false;
    }
    let mut fact = fact.clone();
    let mut position = 0;
    while let Some((other, other_fact)) = states.get(position) {
        if state == *other {
            C::merge(&mut fact, other_fact);
            states.swap_remove(position);
        } else if let Some(merged) = state.merged_with(*other)
            && C::claims_no_more(&fact, other_fact)
            && C::claims_no_more(other_fact, &fact)
        {
            states.swap_remove(position);
            // The wider state may cover some that were passed already.
            state = merged;
            position = 0;
        } else if state.covers(*other) && C::claims_no_more(&fact, other_fact) {
            states.swap_remove(position);
        } else {
            position += 1;
        }
    }
    states.push((state, fact));
    true
}

/// Which kinds of thread there may be at a point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    /// Active now, and on entry.
    stayed_on: bool,
    /// Active now, and not on entry.
    turned_on: bool,
    turned_off: bool,
    stayed_off: bool,
    /// Active now, and not in the latest whole quads.
    outside_quads: bool,
    /// In those quads, and not active now.
    missing_from_quads: bool,
}

impl Seen {
    pub fn of<F>(states: &[(State, F)]) -> Self {
        let may_be = |now: bool, then: Bit, was_active: bool| {
            states.iter().any(|(state, _)| state.get(Bit::EXEC) != Some(!now) && state.get(then) != Some(!was_active))
        };
        Self {
            stayed_on: may_be(true, Bit::ENTRY, true),
            turned_on: may_be(true, Bit::ENTRY, false),
            turned_off: may_be(false, Bit::ENTRY, true),
            stayed_off: may_be(false, Bit::ENTRY, false),
            outside_quads: may_be(true, Bit::QUADS, false),
            missing_from_quads: may_be(false, Bit::QUADS, true),
        }
    }

    pub fn is_reached(self) -> bool {
        self.stayed_on || self.turned_on || self.turned_off || self.stayed_off
    }

    pub fn is_within_entry(self) -> bool {
        !self.turned_on
    }

    pub fn is_entry(self) -> bool {
        !self.turned_on && !self.turned_off
    }

    pub fn is_within_quads(self) -> bool {
        !self.outside_quads
    }

    pub fn is_whole_quads(self) -> bool {
        !self.outside_quads && !self.missing_from_quads
    }

    /// The half of exec, if every thread is on or every thread is off.
    pub fn constant(self) -> Option<u32> {
        match (self.stayed_on || self.turned_on, self.stayed_off || self.turned_off) {
            (true, false) => Some(u32::MAX),
            (false, true) => Some(0),
            _ => None,
        }
    }
}
