//! The calls, returns, exports and inline assemblies of one run, each kept once for the whole wave.
//!
//! What is compared is each thread's word of each operand. The runs of two stages nearly always have the same events in
//! the same order, so an event is taken apart into words only if the other run does not have its like in its place.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outcome::{Key, Seen, What, When};
use super::word::{Value, Word, threads_in};
use crate::target::Name;

/// A number for each thread.
pub type Counts = SmallVec<[u32; 1]>;

pub struct Event {
    pub name: Name,
    pub when: When,
    pub threads: u64,
    /// How many events of this name each thread had before, and how many calls and barriers.
    pub nth: Counts,
    pub barriers: Counts,
    /// Each label is there once. That the event itself happens has the empty one.
    pub operands: Vec<(Name, Value)>,
}

#[derive(Default)]
pub struct Events {
    list: Vec<Event>,
    word_count: usize,
    /// The positions of those that have this name and this thread.
    positions: OnceLock<FxHashMap<(Name, u8), Vec<usize>>>,
}

impl Event {
    fn key(&self, thread: usize, label: Name) -> Key {
        Key { thread: thread as u8, what: What::Event { name: self.name, nth: self.nth[thread], label } }
    }

    fn seen(&self, thread: usize, operand: &Value) -> Seen {
        Seen { word: operand.of(thread), when: self.when, barriers: self.barriers[thread] }
    }

    pub fn words(&self) -> impl Iterator<Item = (Key, Seen)> {
        self.operands.iter().flat_map(move |(label, value)| {
            threads_in(self.threads).map(move |thread| (self.key(thread, *label), self.seen(thread, value)))
        })
    }

    fn has_keys_of(&self, other: &Self) -> bool {
        let labels_agree =
            self.operands.iter().map(|(label, _)| label).eq(other.operands.iter().map(|(label, _)| label));
        (self.name, self.threads) == (other.name, other.threads) && self.nth == other.nth && labels_agree
    }

    fn is_like(&self, other: &Self) -> bool {
        let bits_agree = |own: &Value, other: &Value| {
            threads_in(self.threads).all(|thread| own.of(thread).bits == other.of(thread).bits)
        };
        self.has_keys_of(other)
            && self.barriers == other.barriers
            && self.operands.iter().zip(&other.operands).all(|((_, own), (_, other))| bits_agree(own, other))
    }
}

impl Events {
    pub fn push(&mut self, event: Event) {
        self.word_count += event.operands.len() * event.nth.len();
        self.positions.take();
        self.list.push(event);
    }

    /// Inactive threads count too, since their words take memory.
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    pub fn named(&self, name: Name) -> impl Iterator<Item = &Event> {
        self.list.iter().filter(move |event| event.name == name)
    }

    pub fn get(&self, key: &Key) -> Option<Seen> {
        let What::Event { name, nth, label } = key.what else { return None };
        let positions = self.positions.get_or_init(|| self.find_positions());
        let event = &self.list[*positions.get(&(name, key.thread))?.get(nth as usize)?];
        let (_, operand) = event.operands.iter().find(|(own, _)| *own == label)?;
        Some(event.seen(key.thread.into(), operand))
    }

    fn find_positions(&self) -> FxHashMap<(Name, u8), Vec<usize>> {
        let mut positions: FxHashMap<(Name, u8), Vec<usize>> = FxHashMap::default();
        for (position, event) in self.list.iter().enumerate() {
            for thread in threads_in(event.threads) {
                positions.entry((event.name, thread as u8)).or_default().push(position);
            }
        }
        positions
    }

    /// Those that both runs have alike in the same place, then the rest of this run's, and the rest of the other's.
    pub fn split_by_likeness<'a>(&'a self, other: &'a Self) -> [Vec<&'a Event>; 3] {
        let [mut alike, mut own_rest, mut others_rest] = [Vec::new(), Vec::new(), Vec::new()];
        for position in 0..self.list.len().max(other.list.len()) {
            match (self.list.get(position), other.list.get(position)) {
                (Some(own), Some(others)) if own.is_like(others) => alike.push(own),
                (own, others) => {
                    own_rest.extend(own);
                    others_rest.extend(others);
                }
            }
        }
        [alike, own_rest, others_rest]
    }

    /// What the earlier run left undefined stays so. An operand that a pass added to an event promises nothing.
    pub fn inherit(&mut self, earlier: &Self) {
        for (position, event) in self.list.iter_mut().enumerate() {
            let counterpart = earlier.list.get(position).filter(|counterpart| counterpart.has_keys_of(event));
            for operand in 0..event.operands.len() {
                let (label, value) = &event.operands[operand];
                let undefined_before = |thread: usize| match counterpart {
                    Some(counterpart) => counterpart.operands[operand].1.of(thread).undefined,
                    None => match earlier.get(&event.key(thread, *label)) {
                        Some(seen) => seen.word.undefined,
                        None if earlier.get(&event.key(thread, Name::default())).is_some() => u64::MAX,
                        None => 0,
                    },
                };
                if threads_in(event.threads).all(|thread| undefined_before(thread) == 0) {
                    continue;
                }
                event.operands[operand].1 = Value::from_fn(event.nth.len(), |thread| {
                    let word = value.of(thread);
                    Word { undefined: word.undefined | undefined_before(thread), ..word }
                });
            }
        }
    }
}
