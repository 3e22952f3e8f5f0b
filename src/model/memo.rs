//! A bounded, thread-safe store of results.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lru::LruCache;
use rustc_hash::FxBuildHasher;

/// Stepping needs a stage and both of its neighbours, however large they are.
const FEWEST_ENTRIES: usize = 4;

struct Entries<K, V> {
    by_use: LruCache<K, (Arc<OnceLock<V>>, usize), FxBuildHasher>,
    weight: usize,
}

pub struct Memo<K, V> {
    entries: Mutex<Entries<K, V>>,
    most_weight: usize,
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn new(most_weight: usize) -> Self {
        Self {
            entries: Mutex::new(Entries { by_use: LruCache::unbounded_with_hasher(FxBuildHasher), weight: 0 }),
            most_weight,
        }
    }

    /// A second thread that asks for the same key waits for the first, and no other does.
    pub fn get(&self, key: K, weight: usize, make: impl FnOnce() -> V) -> V {
        let mut evicted = Vec::new();
        let cell = {
            let mut guard = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
            let entries = &mut *guard;
            let new = || {
                entries.weight += weight;
                (Arc::default(), weight)
            };
            let cell = entries.by_use.get_or_insert(key, new).0.clone();
            while entries.weight > self.most_weight && entries.by_use.len() > FEWEST_ENTRIES {
                let Some((_, (old, weight))) = entries.by_use.pop_lru() else { break };
                entries.weight -= weight;
                evicted.push(old);
            }
            cell
        };
        drop(evicted);
        cell.get_or_init(make).clone()
    }
}
