//! Text and JSON for the subcommands. Each reads the model, and computes no fact of its own.

mod check;
mod compare;
mod diff;
mod export;
mod history;
mod listing;
mod location;
mod output;
mod passes;
mod refs;
mod runs;
mod selection;
mod show;
mod simulate;

pub use check::{Tally, check};
pub use compare::compare;
pub use diff::diff;
pub use export::exported;
pub use history::history;
pub use listing::Layout;
pub use output::Output;
pub use passes::passes;
pub use refs::{numbering_notes, refs};
pub use runs::{JudgedRunLine, runs};
pub use selection::{PassNaming, SelectedFunction, Selection};
pub use show::show;
pub use simulate::simulate;
