//! The suite's injected faults.

use crate::corpus::Corpus;
use crate::measures::{Score, injection};
use crate::report::{Report, right_of_total};
use crate::sample::{Seed, seeds};

pub fn measure(_: &Corpus, report: &mut Report) {
    let title = "Injected faults that are found";
    let [score] = report.measure(title, &seeds(injection::SEEDS), |&Seed(seed)| {
        let mut all_kinds = Score::default();
        for score in injection::score_by_kind(seed).into_values() {
            all_kinds.add(score);
        }
        Ok([all_kinds])
    });
    report.row(title, &score, "faults", right_of_total);
}
