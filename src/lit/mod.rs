//! LLVM's regression tests: judges a RUN line as lit would, and exports a pass as a new test.

mod export;
mod test_file;
mod verdict;

pub use export::{Exported, Replay, export};
pub use verdict::{Outcome, outcome};
