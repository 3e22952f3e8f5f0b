//! The terminal: panels drawn with ratatui and syntect, keys, and the loop that carries out the app's effects.

mod events;
mod gutter;
mod highlight;
mod hints;
mod input;
mod keymap;
mod keys;
mod legend;
mod lines;
mod painter;
mod panel;
mod panels;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod watches;
mod widgets;
mod worker;

use std::path::PathBuf;

pub use events::run;
pub use keymap::Keymap;
pub use keys::Key;
pub use terminal::restore as restore_terminal;

pub struct Setup {
    /// A name or a path.
    pub theme: String,
    pub color: bool,
    pub keymap: Keymap,
    pub also_watch: Vec<PathBuf>,
}
