//! The exec marks of generated kernels, on more seeds than the suite has time for.

use crate::corpus::Corpus;
use crate::measures::exec;
use crate::report::{Report, percent};
use crate::sample::{Seed, seeds};

const SEEDS: u64 = 36;

pub fn measure(_: &Corpus, report: &mut Report) {
    let title = "Exec kind and depth";
    let [score] = report.measure(title, &seeds(0..SEEDS), |&Seed(seed)| Ok([exec::score(seed)]));
    report.row(title, &score, "marked points", percent);
}
