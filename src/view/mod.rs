//! How facts are written, the same in the subcommands and on the screen: folded lines, glyphs and gutters.

mod fold;
pub mod glyphs;
mod gutter;

pub use fold::{Piece, fold, folded};
pub use gutter::ExecGutter;

/// `1 error`, `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
