//! A bounded, thread-safe store of results.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lru::LruCache;
use rustc_hash::FxBuildHasher;

/// Stepping needs a stage and both of its neighbours, however large they are.
const FEWEST_ENTRIES: usize = 4;

pub struct Memo<K, V> {
    entries: Mutex<Entries<K, V>>,
    most_weight: usize,
}

struct Entries<K, V> {
    by_use: LruCache<K, Entry<V>, FxBuildHasher>,
    total_weight: usize,
}

struct Entry<V> {
    /// Filled outside the lock of the whole store.
    cell: Arc<OnceLock<V>>,
    weight: usize,
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn new(most_weight: usize) -> Self {
        let entries = Entries { by_use: LruCache::unbounded_with_hasher(FxBuildHasher), total_weight: 0 };
        Self { entries: Mutex::new(entries), most_weight }
    }

    /// A second thread that asks for the same key waits for the first, and no other does.
    pub fn get(&self, key: K, weight: usize, make: impl FnOnce() -> V) -> V {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = entries.cell(key, weight);
        let evicted = entries.evict_down_to(self.most_weight);
        // Freeing a large result takes time, for which no other thread should wait.
        drop(entries);
        drop(evicted);
        cell.get_or_init(make).clone()
    }

    pub fn forget(&self, key: &K) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.total_weight -= entries.by_use.pop(key).map_or(0, |entry| entry.weight);
    }
}

impl<K: Hash + Eq, V> Entries<K, V> {
    fn cell(&mut self, key: K, weight: usize) -> Arc<OnceLock<V>> {
        let entry = self.by_use.get_or_insert(key, || {
            self.total_weight += weight;
            Entry { cell: Arc::default(), weight }
        });
        entry.cell.clone()
    }

    fn evict_down_to(&mut self, most_weight: usize) -> Vec<Entry<V>> {
        let mut evicted = Vec::new();
        while self.total_weight > most_weight && self.by_use.len() > FEWEST_ENTRIES {
            let Some((_, entry)) = self.by_use.pop_lru() else { break };
            self.total_weight -= entry.weight;
            evicted.push(entry);
        }
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_what_was_used_longest_ago() {
        let memo = Memo::new(50);
        for key in [1, 2, 3, 4, 5, 1, 6] {
            memo.get(key, 10, || "kept");
        }
        assert_eq!(memo.get(1, 10, || "made again"), "kept");
        assert_eq!(memo.get(2, 10, || "made again"), "made again");
    }
}
