//! The rules, one to a file, and the pass at which each finding first appears.

mod behaviour;
mod checker;
mod diagnostics;
mod fault;
mod finding;
mod rules;
mod subject;
mod table;
#[cfg(test)]
mod tests;
mod tracking;

pub use checker::Checker;
pub use diagnostics::unplaced;
pub use fault::{Fault, Severity};
pub use finding::Finding;
pub use table::{Rule, RuleSet};
