mod analysis;
mod llc;
mod mir;
mod target;
mod text;

fn main() {}
