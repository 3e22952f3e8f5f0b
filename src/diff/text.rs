//! Pairs the lines of IR and assembly, which are not parsed.

use super::pairs::{MOST_CELLS, Pairs, best_alignment, common_subsequence};
use super::words::words;
use crate::mir::{Body, Line};

/// Equal lines first; then, between those, lines that share at least half of their words.
pub fn pair_lines(old: &Body, new: &Body) -> Pairs {
    let mut pairs = Pairs::new(old.lines.len(), new.lines.len());
    let equal = common_subsequence(old.lines.iter().map(Line::key), new.lines.iter().map(Line::key));
    let mut from = (0, 0);
    for to in equal.iter().copied().chain([(old.lines.len(), new.lines.len())]) {
        let (before, after) = (&old.lines[from.0..to.0], &new.lines[from.1..to.1]);
        if (1..=MOST_CELLS / 8).contains(&(before.len() * after.len())) {
            for (a, b) in best_alignment(before.len(), after.len(), |a, b| likeness(before[a].text(), after[b].text()))
            {
                pairs.join(from.0 + a, from.1 + b);
            }
        }
        from = (to.0 + 1, to.1 + 1);
    }
    equal.into_iter().for_each(|(a, b)| _ = pairs.join(a, b));
    pairs
}

fn likeness(old: &str, new: &str) -> u32 {
    const MOST_WORDS: usize = 24;
    let (before, after) = (words(old).take(MOST_WORDS), words(new).take(MOST_WORDS));
    let shared = before.clone().filter(|(_, word)| after.clone().any(|other| other.1 == *word)).count();
    let percent = 100 * shared / before.count().max(after.count()).max(1);
    if percent >= 50 { percent as u32 } else { 0 }
}

/// Pairs MIR with assembly by the start of each mnemonic: `V_ADD_U32_e32` with `v_add_u32`.
pub fn pair_mnemonics(old: &Body, new: &Body) -> Pairs {
    let stem = |line: &Line| {
        let text = line.text().split_once(" = ").map_or(line.text(), |(_, rest)| rest);
        let word = words(text)
            .map(|word| word.1)
            .find(|word| !matches!(*word, "frame-setup" | "frame-destroy" | "nofpexcept" | "nsw" | "nuw"));
        word.unwrap_or_default().split('_').take(3).collect::<String>().to_ascii_lowercase()
    };
    let mut pairs = Pairs::new(old.lines.len(), new.lines.len());
    let common = common_subsequence(old.lines.iter().map(stem), new.lines.iter().map(stem));
    common.into_iter().for_each(|(a, b)| _ = pairs.join(a, b));
    pairs
}
