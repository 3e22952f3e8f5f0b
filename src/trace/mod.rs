//! A run as data: llc's output split into one timeline for each function.
//!
//! The [`Splitter`] turns lines into events, and the [`Recorder`] turns events into a [`Run`].

pub mod assembly;
mod banner;
pub mod debug_info;
mod diagnostic;
pub mod ir;
pub mod parameters;
mod recorder;
mod run;
mod splitter;
#[cfg(test)]
mod tests;

pub use diagnostic::{Diagnostic, DiagnosticKind};
pub use recorder::{Recorder, Recording, Scope};
pub use run::{Form, IrModule, Pass, Run, Stage, StageIdx, Timeline};
pub use splitter::{Event, Splitter, looks_like_log};
