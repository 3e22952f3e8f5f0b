//! What the user asked for, what the input is, and which flags llc needs for it. Nothing here starts a process.

mod input;
mod request;
pub mod resume;

pub use input::{Input, InputKind, Opened, Source};
pub use request::Request;
