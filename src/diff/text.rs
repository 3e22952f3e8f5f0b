//! Pairs the lines of IR and assembly, which are not parsed.

use super::pairs::Pairs;
use super::sequence::{MOST_CELLS, best_alignment, common_subsequence, stretches_between};
use super::words::words;
use crate::mir::{Body, Line, LineIdx};

/// Comparing words costs far more than comparing the keys of instructions.
const MOST_LINE_COMPARISONS: usize = MOST_CELLS / 8;
const MOST_WORDS_COMPARED: usize = 24;
const LEAST_PERCENT_SHARED: usize = 50;

/// Equal lines first; then, between those, lines that share at least half of their words.
pub fn pair_lines(old: &Body, new: &Body) -> Pairs {
    let mut pairs = Pairs::new(old.lines.len(), new.lines.len());
    for (old_line, new_line) in common_subsequence(old.lines.iter().map(Line::key), new.lines.iter().map(Line::key)) {
        pairs.join(LineIdx::new(old_line), LineIdx::new(new_line));
    }
    pair_similar_lines(old, new, &mut pairs);
    pairs
}

/// Adds pairs between those so far, which must be in order.
pub fn pair_similar_lines(old: &Body, new: &Body, pairs: &mut Pairs) {
    let equal: Vec<_> = pairs.iter().collect();
    for stretch in stretches_between(equal, old.lines.len_idx(), new.lines.len_idx()) {
        let before = &old.lines[stretch.old.clone()].raw;
        let after = &new.lines[stretch.new.clone()].raw;
        let comparisons = before.len() * after.len();
        if comparisons == 0 || comparisons > MOST_LINE_COMPARISONS {
            continue;
        }
        let score =
            |old_offset: usize, new_offset: usize| likeness(before[old_offset].text(), after[new_offset].text());
        for (old_offset, new_offset) in best_alignment(before.len(), after.len(), score) {
            pairs.join(stretch.old.start + old_offset, stretch.new.start + new_offset);
        }
    }
}

/// The percentage of words that two lines share, or 0 if that is too few.
fn likeness(old: &str, new: &str) -> u32 {
    let old_words = words(old).take(MOST_WORDS_COMPARED).map(|(_, word)| without_value_number(word));
    let new_words = words(new).take(MOST_WORDS_COMPARED).map(|(_, word)| without_value_number(word));
    let shared = old_words.clone().filter(|&word| new_words.clone().any(|other| other == word)).count();
    let longest = old_words.count().max(new_words.count());
    let percent = 100 * shared / longest.max(1);
    if percent >= LEAST_PERCENT_SHARED { percent as u32 } else { 0 }
}

/// In IR, the `%4` of one stage may be any value of the next.
fn without_value_number(word: &str) -> &str {
    if word.strip_prefix('%').is_some_and(|name| name.parse::<u32>().is_ok()) { "%" } else { word }
}
