//! Differences within a line, word by word.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Change;
use super::sequence::{MOST_CELLS, best_alignment, common_subsequence};

/// A word that only one side has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub range: Range<usize>,
    pub is_flag: bool,
}

const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || matches!(byte, b'_' | b'%' | b'$' | b'.' | b'-' | b'@' | b'!')
}

/// The names and numbers of a line, without the punctuation between them.
pub fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    let bytes = text.as_bytes();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| is_word_byte(byte))?;
        end = start + bytes[start..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        Some((start..end, &text[start..end]))
    })
}

/// As [`words`], without heap addresses.
pub(super) fn stable_words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    words(text).filter(move |(range, word)| !is_heap_address(&text[..range.start], word))
}

/// `<0x55d0…>` is unnumbered metadata, and `; 0x55d0…` comes from `-print-mi-addrs`.
fn is_heap_address(text_before: &str, word: &str) -> bool {
    word.starts_with("0x") && (text_before.ends_with('<') || text_before.ends_with("; "))
}

fn is_flag(word: &str) -> bool {
    matches!(word, "killed" | "dead" | "undef" | "renamable" | "internal" | "early-clobber")
}

/// The `3` of `%bb.3` or `bb.3.exit`.
pub(super) fn block_number(word: &str) -> Option<&str> {
    word.trim_start_matches('%').strip_prefix("bb.")?.split('.').next()
}

/// The `5` and `sub1` of `%5.sub1`. Without an index, the second is empty.
pub(super) fn register_and_index(word: &str) -> Option<(&str, &str)> {
    let name = word.strip_prefix('%')?;
    Some(name.split_once('.').unwrap_or((name, "")))
}

/// How two unequal lines differ. `renames` says whether the second word is the first under a new number.
pub(super) fn classify(old: &str, new: &str, renames: impl Fn(&str, &str) -> bool) -> Change {
    let mut old_words = stable_words(old).map(|(_, word)| word).peekable();
    let mut new_words = stable_words(new).map(|(_, word)| word).peekable();
    let mut flags_differ = false;
    let mut numbers_differ = false;
    loop {
        match (old_words.peek().copied(), new_words.peek().copied()) {
            (None, None) => break,
            (Some(old_word), Some(new_word)) if old_word == new_word || renames(old_word, new_word) => {
                numbers_differ |= old_word != new_word;
                old_words.next();
                new_words.next();
            }
            (Some(old_word), _) if is_flag(old_word) => {
                flags_differ = true;
                old_words.next();
            }
            (_, Some(new_word)) if is_flag(new_word) => {
                flags_differ = true;
                new_words.next();
            }
            _ => return Change::Changed,
        }
    }
    if flags_differ {
        Change::Flags
    } else if numbers_differ {
        Change::Renumbered
    } else {
        // Only the punctuation differs.
        Change::Changed
    }
}

struct Word<'a> {
    range: Range<usize>,
    text: &'a str,
    /// Tells which operand it belongs to.
    commas_before: usize,
}

/// The entries of a line that lists things in no meaningful order, such as `liveins: $vgpr0, $sgpr4`.
fn list_entries(line: &str) -> Option<Vec<Range<usize>>> {
    const HEADS: [&str; 3] = ["liveins: ", "Function Live Ins: ", "; predecessors: "];
    let mut start = HEADS.iter().find(|head| line.starts_with(**head))?.len();
    let mut entries = Vec::new();
    for entry in line[start..].split(", ") {
        entries.push(start..start + entry.len());
        start += entry.len() + ", ".len();
    }
    Some(entries)
}

/// The entries of each list that the other lacks. `None` unless both lines are lists.
fn changed_entries(old: &str, new: &str) -> Option<[Vec<Mark>; 2]> {
    let old_entries = list_entries(old)?;
    let new_entries = list_entries(new)?;
    let lacking = |text: &str, entries: &[Range<usize>], other: &str, other_entries: &[Range<usize>]| {
        let others: FxHashSet<&str> = other_entries.iter().map(|entry| &other[entry.clone()]).collect();
        let mut marks = Vec::new();
        for entry in entries {
            if !others.contains(&text[entry.clone()]) {
                marks.push(Mark { range: entry.clone(), is_flag: false });
            }
        }
        marks
    };
    Some([lacking(old, &old_entries, new, &new_entries), lacking(new, &new_entries, old, &old_entries)])
}

pub(super) fn is_reordered_list(old: &str, new: &str) -> bool {
    changed_entries(old, new).is_some_and(|marks| marks.iter().all(Vec::is_empty))
}

/// The words of each side that the other lacks.
pub fn changed_words(old: &str, new: &str) -> [Vec<Mark>; 2] {
    match changed_entries(old, new) {
        Some(marks) => marks,
        None => words_that_differ(old, new, |before, after| old[before] == new[after]),
    }
}

/// `is_same` is given the place of a word in each line.
pub(super) fn words_that_differ(
    old: &str,
    new: &str,
    is_same: impl Fn(Range<usize>, Range<usize>) -> bool,
) -> [Vec<Mark>; 2] {
    let old_words = placed_words(old);
    let new_words = placed_words(new);
    let common = if old_words.len() * new_words.len() <= MOST_CELLS {
        let score = |old_index: usize, new_index: usize| {
            let before = &old_words[old_index];
            let after = &new_words[new_index];
            if is_same(before.range.clone(), after.range.clone()) { equal_word_score(before, after) } else { 0 }
        };
        best_alignment(old_words.len(), new_words.len(), score)
    } else {
        common_subsequence(old_words.iter().map(|word| word.text), new_words.iter().map(|word| word.text))
    };
    let (kept_old, kept_new): (Vec<usize>, Vec<usize>) = common.into_iter().unzip();
    [mark_all_but(old_words, &kept_old), mark_all_but(new_words, &kept_new)]
}

fn placed_words(line: &str) -> Vec<Word<'_>> {
    let mut placed = Vec::new();
    let mut commas_before = 0;
    let mut counted_up_to = 0;
    for (range, text) in stable_words(line) {
        commas_before += line[counted_up_to..range.start].matches(',').count();
        counted_up_to = range.end;
        placed.push(Word { range, text, commas_before });
    }
    placed
}

/// Among equal words, prefers the one in the same operand: in `0, 0` against `4, 0`, the first 0 is what changed.
fn equal_word_score(old: &Word, new: &Word) -> u32 {
    const EQUAL: u32 = 2;
    const EQUAL_IN_SAME_OPERAND: u32 = 3;
    if old.commas_before == new.commas_before { EQUAL_IN_SAME_OPERAND } else { EQUAL }
}

/// `kept` is sorted.
fn mark_all_but(words: Vec<Word>, kept: &[usize]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (index, word) in words.into_iter().enumerate() {
        if kept.binary_search(&index).is_err() {
            marks.push(Mark { range: word.range, is_flag: is_flag(word.text) });
        }
    }
    marks
}
