//! `check` on llc's real output with faults of known kinds put in.

use std::collections::BTreeMap;

use crate::measures::{Score, injection};

#[test]
fn at_least_95_percent_of_injected_faults_are_found() {
    let mut by_kind: BTreeMap<&str, Score> = BTreeMap::new();
    for seed in injection::SEEDS {
        for (kind, score) in injection::score_by_kind(seed) {
            by_kind.entry(kind).or_default().add(score);
        }
    }
    let mut all = Score::default();
    for (kind, score) in by_kind {
        assert!(score.total >= 10, "too few places fit `{kind}`");
        assert!(100 * score.right() >= 80 * score.total, "under 80% of `{kind}` are found: {score:#?}");
        all.add(score);
    }
    assert!(100 * all.right() >= 95 * all.total, "{all:#?}");
}
