//! Bytes as people save them, turned into text that is safe to show. Uses no other module.

mod decode;
mod decoration;
mod fingerprint;
pub mod limits;
mod log_lines;
mod printable;

pub use decode::{decode, is_bitcode};
pub use fingerprint::{Fingerprint, Fingerprinter};
pub use log_lines::LogLines;
pub use printable::{abridged, printable};
