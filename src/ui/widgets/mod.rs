//! The pieces that popups are made of.

mod field;
mod frame;
pub mod listing;
mod page;
mod picker;
mod prompt;

pub use frame::PopupFrame;
pub use page::{Page, Reader, wrap_for_page};
pub use picker::Picker;
pub use prompt::{Prompt, refuse};
