//! All that the outside sees of one run, apart from its events, in the order in which it was seen.
//!
//! The runs of two stages nearly always have the same observations in the same order. So one is looked up at the
//! position that it has in the other run, and the table of all positions is built only if it is not there.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::outcome::{Key, Seen, What};

#[derive(Default)]
pub struct Observations {
    entries: Vec<(Key, Seen)>,
    /// The positions of those that a run can make more than once, of which the last counts.
    repeatable: FxHashMap<Key, usize>,
    /// Those of all others.
    positions: OnceLock<FxHashMap<Key, usize>>,
}

/// These are the great bulk. Each counts its occurrences, or is made once at the end.
fn is_made_once(key: &Key) -> bool {
    matches!(key.what, What::Memory { .. } | What::Overwritten { .. })
}

impl Observations {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.entries.reserve(more);
    }

    pub fn insert(&mut self, key: Key, seen: Seen) {
        if !is_made_once(&key) {
            return self.insert_repeatable(key, seen);
        }
        if self.positions.get().is_some() {
            self.positions.take();
        }
        self.entries.push((key, seen));
    }

    fn insert_repeatable(&mut self, key: Key, seen: Seen) {
        let next = self.entries.len();
        match *self.repeatable.entry(key).or_insert(next) {
            position if position == next => self.entries.push((key, seen)),
            position => self.entries[position].1 = seen,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Key, Seen)> {
        self.entries.iter()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (&Key, &mut Seen)> {
        self.entries.iter_mut().map(|(key, seen)| (&*key, seen))
    }

    pub fn get(&self, key: &Key) -> Option<&Seen> {
        Some(&self.entries[self.position(key)?].1)
    }

    pub fn contains(&self, key: &Key) -> bool {
        self.position(key).is_some()
    }

    /// `likely` is the key's position in another run.
    pub fn get_near(&self, key: &Key, likely: usize) -> Option<&Seen> {
        Some(&self.entries[self.position_near(key, likely)?].1)
    }

    pub fn get_mut_near(&mut self, key: &Key, likely: usize) -> Option<&mut Seen> {
        let position = self.position_near(key, likely)?;
        Some(&mut self.entries[position].1)
    }

    #[inline]
    fn position_near(&self, key: &Key, likely: usize) -> Option<usize> {
        if self.entries.get(likely).is_some_and(|(own, _)| own == key) { Some(likely) } else { self.position(key) }
    }

    fn position(&self, key: &Key) -> Option<usize> {
        if !is_made_once(key) {
            return self.repeatable.get(key).copied();
        }
        let all = || self.entries.iter().enumerate().map(|(position, &(key, _))| (key, position)).collect();
        self.positions.get_or_init(all).get(key).copied()
    }
}
