//! Rules, one to a file, and the pass at which each finding first appears.

mod fault;
mod review;
mod rule;
mod rules;
#[cfg(test)]
mod tests;
mod verdicts;

pub use fault::{Fault, Severity};
pub use review::{Checker, Finding};
pub use rule::{Rule, RuleSet};
pub use verdicts::unplaced;
