//! The terminal: drawing with ratatui and syntect, keys, and the loop that carries out the app's effects.

mod banner;
mod code;
mod color;
mod events;
mod gutter;
mod header;
mod help;
mod highlight;
mod inspector;
mod keys;
mod painter;
mod pass_list;
mod popups;
mod role;
mod screen;
mod terminal;
mod theme;
mod worker;

use std::path::PathBuf;

pub use events::run;
pub use keys::{Key, Keymap};
pub use terminal::restore as restore_terminal;

pub struct Setup {
    /// A name or a path.
    pub theme: String,
    pub color: bool,
    pub keymap: Keymap,
    pub also_watch: Vec<PathBuf>,
}
