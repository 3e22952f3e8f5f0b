//! LLVM's regression tests: judges a RUN line as lit would, and exports a pass as a new test.

mod export;
mod recipes;
mod replay;
mod test_file;
mod verdict;

pub use export::{Exported, check_destination, export};
pub use replay::Replay;
pub use verdict::{Outcome, outcome};
