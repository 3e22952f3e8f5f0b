//! LLVM's regression tests: judges a RUN line as lit would, and exports a pass as a new test.

mod export;
mod files;
mod outcome;
mod shell;
mod update;
mod verdict;

pub use export::{Exported, Replay, check_destination, export};
pub use outcome::Outcome;
pub use update::{Update, Updated};
pub use verdict::{Judge, outcome};
