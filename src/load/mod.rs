//! From a request to a run: starts llc or reads a log, and hands out snapshots as the stages arrive.
//!
//! One thread owns the [`Loaded`] that it builds. A run of llc takes the stages so far and returns new ones, which that
//! thread keeps or drops. Other threads see only copies, and each copy supersedes the one before.
//!
//! - `loading` starts a load, and hands it to `log`, `source` or `program`.
//! - `preparation` makes llc's input, if the RUN line has commands before llc.
//! - `pipeline` follows the course that was planned for a source or a program.
//! - `collector` makes the runs for each stretch of that course.
//! - `dumping` makes one run, and `sharing` several at once.
//! - `second_opinion` runs llc with LLVM's verifier, beside those.

mod advice;
mod collector;
mod compiler;
mod dumping;
mod failure;
mod known_llc;
mod loaded;
mod loading;
mod log;
mod pipeline;
mod preparation;
mod program;
mod second_opinion;
mod sharing;
mod snapshots;
mod source;
mod source_files;
mod stream;
mod tail;

pub use compiler::{Captured, Compiler, NEEDS_LLC_AND_SOURCE};
pub use loaded::{Invocation, Loaded, RunInfo};
pub use loading::{Loading, load, run_info};
pub use program::{Build, CompileError};
pub use source_files::{SourceFile, SourceFiles};
