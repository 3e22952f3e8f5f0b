//! Everything that takes time or touches the machine: reading input, running llc, watching files, worker threads.

mod compile;
mod export;
mod input;
mod live;
mod load;
mod log;
mod pipeline;
mod plan;
mod request;
mod resume;
mod scratch;
mod study;
mod tail;
mod test_file;
mod verdict;
mod watch;
mod worker;

pub use export::{Exported, Replay, export};
pub use input::{Input, Kind};
pub use live::{About, Loaded};
pub use load::{Loading, about, load};
pub use request::Request;
pub use scratch::shut_down;
pub use study::{Model, Student, Study, Work};
pub use verdict::{Outcome, outcome};
pub use watch::Watcher;
pub use worker::Worker;
