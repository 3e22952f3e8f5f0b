//! From a request to a run: starts llc or reads a log, and hands out snapshots as the stages arrive.

pub mod compile;
pub mod live;
mod loading;
mod log;
mod pipeline;
pub mod plan;
mod scratch;
mod tail;

pub use live::{Loaded, RunInfo};
pub use loading::{Loading, compiler, load, run_info};
pub use scratch::shut_down;
