//! Works through the stages of a run, so that their summaries and findings are ready when they are asked for.

mod background;
mod batch;
mod reviewer;

pub use background::ReviewThread;
pub use reviewer::{Review, Reviewer, Work};
