//! The real binary, through a pipe or a pseudo-terminal, with the real llc.

mod blame;
mod cases;
mod commands;
mod cpu_oracles;
mod cpu_registers;
mod export;
mod faults;
mod from_source;
mod guards;
mod harness;
mod injection;
mod inputs;
mod kernels;
mod limits;
mod lit;
#[path = "../support/measures/mod.rs"]
mod measures;
mod miscompiles;
mod oracles;
mod place;
mod preparation;
mod processes;
mod programs;
mod project;
mod screens;
mod sharing;
mod simulation;
mod source_lines;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod update_checks;
mod verifier;
mod versions;
mod watching;
