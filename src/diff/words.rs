//! Differences within a line, word by word.

use std::ops::Range;

use super::Change;
use super::pairs::{MOST_CELLS, best_alignment, common_subsequence};

/// A word that only one side has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub range: Range<usize>,
    pub is_flag: bool,
}

const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'%' | b'$' | b'.' | b'-' | b'@' | b'!' | 0x80..)
}

/// The names and numbers of a line, without the punctuation between them.
pub fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|&byte| is_word_byte(byte))?;
        at = start + bytes[start..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        Some((start..at, &text[start..at]))
    })
}

/// As [`words`], without heap addresses.
pub(super) fn stable_words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> + Clone {
    words(text).filter(move |(range, word)| {
        !(word.starts_with("0x") && (text[..range.start].ends_with('<') || text[..range.start].ends_with("; ")))
    })
}

fn is_flag(word: &str) -> bool {
    matches!(word, "killed" | "dead" | "undef" | "renamable" | "internal" | "early-clobber")
}

pub(super) fn classify(old: &str, new: &str, renames: impl Fn(&str, &str) -> bool) -> Change {
    let (mut before, mut after) =
        (stable_words(old).map(|word| word.1).peekable(), stable_words(new).map(|word| word.1).peekable());
    let (mut flags, mut renumbered) = (false, false);
    loop {
        match (before.peek().copied(), after.peek().copied()) {
            (None, None) if flags => return Change::Flags,
            (None, None) => return if renumbered { Change::Renumbered } else { Change::Changed },
            (Some(a), Some(b)) if a == b || renames(a, b) => {
                renumbered |= a != b;
                _ = (before.next(), after.next());
            }
            (Some(a), _) if is_flag(a) => flags = before.next().is_some(),
            (_, Some(b)) if is_flag(b) => flags = after.next().is_some(),
            _ => return Change::Changed,
        }
    }
}

/// The words of each side that the other lacks.
pub fn changed_words(old: &str, new: &str) -> [Vec<Mark>; 2] {
    let (before, after): (Vec<_>, Vec<_>) = (stable_words(old).collect(), stable_words(new).collect());
    let common = if before.len() * after.len() <= MOST_CELLS {
        // Among equal words, prefer the one in the same operand.
        let commas = |text: &str, at: usize| text[..at].bytes().filter(|&byte| byte == b',').count();
        let score = |a: usize, b: usize| match before[a].1 == after[b].1 {
            true => 2 + u32::from(commas(old, before[a].0.start) == commas(new, after[b].0.start)),
            false => 0,
        };
        best_alignment(before.len(), after.len(), score)
    } else {
        common_subsequence(before.iter().map(|word| word.1), after.iter().map(|word| word.1))
    };
    let lone = |words: &[(Range<usize>, &str)], kept: Vec<usize>| {
        let lone = words.iter().enumerate().filter(|(at, _)| kept.binary_search(at).is_err());
        lone.map(|(_, (range, word))| Mark { range: range.clone(), is_flag: is_flag(word) }).collect()
    };
    let (kept_old, kept_new) = common.into_iter().unzip();
    [lone(&before, kept_old), lone(&after, kept_new)]
}
