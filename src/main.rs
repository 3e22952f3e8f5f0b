mod analysis;
mod check;
mod diff;
mod llc;
mod mir;
mod runner;
mod target;
mod text;
mod trace;

fn main() {}
