//! Runs stages on the same inputs, and compares what can be observed. It knows no target and no analysis.
//!
//! A stage is spelled out once as a [`program::Program`]. The [`machine`] runs that on one wave or thread, and gives an
//! [`Outcome`]. [`Simulator`] does so for each changed stage of a timeline, and gives each a [`Verdict`]. A
//! [`Recording`] keeps all of one run, for the user to step through.

mod blame;
mod compare;
mod constants;
mod cpu;
#[cfg(test)]
mod cpu_tests;
mod definition;
mod events;
mod floats;
mod given;
mod inputs;
mod integers;
mod kernel;
mod machine;
mod memory;
mod observations;
mod outcome;
mod program;
mod reading;
mod recording;
mod sentence;
mod setting;
mod simulator;
mod sites;
mod stack;
mod symbols;
mod tape;
#[cfg(test)]
mod tests;
mod trials;
mod witness;
mod word;

pub use given::{ArgumentSetting, Given, MemorySetting, RegisterSetting};
pub use outcome::{End, Summary};
pub use reading::{Reading, Sample};
pub use recording::{Origin, Product, Recording, StepIdx};
pub use simulator::{Judged, Simulator, Task, Verdict, Verdicts};
pub use witness::Witness;
pub use word::hex;
