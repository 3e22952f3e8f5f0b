//! Works through the stages of a run, so that their summaries and findings are ready when they are asked for.

mod background;
mod batch;
#[cfg(test)]
mod exec_against_runs;
mod reviewer;

pub use background::{Assignment, ReviewThread};
pub use reviewer::{Review, Reviewer, Work};
