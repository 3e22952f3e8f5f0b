//! Comparisons of mirdbg with a known answer. The suite asserts their scores, and `make accuracy` prints them.
//!
//! They run programs through `suite/harness.rs`, so only a crate that has that module includes this one.

pub mod exec;
pub mod injection;
pub mod lanes;
mod live_intervals;
pub mod machines;
pub mod miscompiles;
pub mod occupancy;

/// How many cases were tried, and what went wrong in those that mirdbg missed.
#[derive(Clone, Debug, Default)]
pub struct Score {
    pub total: usize,
    pub misses: Vec<String>,
}

impl Score {
    pub fn record(&mut self, is_right: bool, describe_miss: impl FnOnce() -> String) {
        self.total += 1;
        if !is_right {
            self.misses.push(describe_miss());
        }
    }

    pub fn right(&self) -> usize {
        self.total - self.misses.len()
    }

    pub fn add(&mut self, other: Self) {
        self.total += other.total;
        self.misses.extend(other.misses);
    }
}
