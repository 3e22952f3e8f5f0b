//! Runs stages on the same inputs, and compares what can be observed. It knows no target and no analysis.
//!
//! A stage is spelled out once as a [`program::Program`]. The [`machine`] runs that on one wave, and gives an
//! [`Outcome`]. [`Simulator`] does so for each changed stage of a timeline, and gives each a [`Verdict`].

mod blame;
mod compare;
mod floats;
mod given;
mod inputs;
mod integers;
mod machine;
mod memory;
mod outcome;
mod program;
mod setting;
mod simulator;
mod sites;
#[cfg(test)]
mod tests;
mod witness;
mod word;

pub use given::{Given, MemorySetting, RegisterSetting};
pub use outcome::{End, Summary};
pub use simulator::{Judged, Simulator, Verdict};
pub use witness::Witness;
