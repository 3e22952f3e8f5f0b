mod analysis;
mod check;
mod diff;
mod llc;
mod mir;
mod report;
mod runner;
mod target;
mod text;
mod trace;
mod view;

fn main() {}
