//! LLVM's regression tests: judges a RUN line as lit would, and exports a pass as a new test.

mod export;
mod files;
mod outcome;
mod recipes;
mod replay;
mod shell;
mod test_file;
mod verdict;

pub use export::{Exported, check_destination, export};
pub use outcome::Outcome;
pub use replay::Replay;
pub use verdict::{Judge, outcome};
