//! The operations that may be outstanding at one point.

use crate::mir::InstrIdx;
use crate::target::{Counter, Queue, Traffic};

/// Far more than the counters hold together. Only many paths with different stores on them lead to more.
const MOST_FOLLOWED: usize = 512;

/// One operation on one counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Outstanding {
    operation: InstrIdx,
    counter: Counter,
    queue: Option<Queue>,
    is_for_sources: bool,
    /// How many have joined its queue since, on the path that has the fewest. None of those finishes before it.
    younger: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Flight {
    /// Sorted, with one entry for each operation and counter.
    outstanding: Vec<Outstanding>,
    /// The function was called, and has not waited since.
    pub has_callers: bool,
}

impl Flight {
    pub fn at_start(is_called: bool) -> Self {
        Self { outstanding: Vec::new(), has_callers: is_called }
    }

    /// Those whose result may not be there yet, in order. One that is on two counters comes twice.
    pub fn operations(&self) -> impl Iterator<Item = (InstrIdx, Counter)> {
        self.outstanding.iter().filter(|own| !own.is_for_sources).map(|own| (own.operation, own.counter))
    }

    pub fn begin(&mut self, operation: InstrIdx, traffic: &Traffic) {
        for count in &traffic.counts {
            for older in &mut self.outstanding {
                if older.counter == count.counter && older.queue.is_some() && older.queue == count.queue {
                    older.younger += 1;
                }
            }
            if count.takes_time {
                self.outstanding.push(Outstanding {
                    operation,
                    counter: count.counter,
                    queue: count.queue,
                    is_for_sources: count.is_for_sources,
                    younger: 0,
                });
            }
        }
        // A full counter stalls the wave until the oldest has finished.
        self.outstanding.retain(|own| own.younger < own.counter.capacity);
        self.tidy();
    }

    /// Gives the operations that end, in order. While one is outstanding, so are all younger ones in its queue.
    pub fn wait(&mut self, limits: &[(Counter, u8)]) -> Vec<InstrIdx> {
        self.has_callers = false;
        let ends =
            |own: &mut Outstanding| limits.iter().any(|&(counter, left)| counter == own.counter && own.younger >= left);
        let mut ended: Vec<InstrIdx> = self.outstanding.extract_if(.., ends).map(|own| own.operation).collect();
        ended.dedup();
        ended
    }

    pub fn call(&mut self) {
        self.has_callers = false;
        self.outstanding.retain(|own| !own.counter.is_drained_by_calls);
    }

    /// Says whether that changed anything.
    pub fn merge(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.has_callers |= other.has_callers;
        self.outstanding.extend(&other.outstanding);
        self.tidy();
        self.has_callers != before.has_callers || self.outstanding != before.outstanding
    }

    /// Of two rounds of one operation, the later is the one that can last longer.
    fn tidy(&mut self) {
        self.outstanding.sort();
        self.outstanding.dedup_by_key(|own| (own.operation, own.counter));
        self.outstanding.truncate(MOST_FOLLOWED);
    }
}
