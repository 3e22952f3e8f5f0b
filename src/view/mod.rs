//! How facts are written, without a terminal: folded lines, rows, glyphs, gutters and toned text.

mod fold;
pub mod glyphs;
mod gutter;
mod rails;
mod rows;
mod text;

pub use fold::{Piece, fold, folded};
pub use gutter::{ExecExtent, ExecGutter};
pub use rails::BranchRail;
pub use rows::{Pane, RowIdx, Rows};
pub use text::{Text, Tone, brief_lanes, counted, shorten};
