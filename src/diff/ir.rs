//! Compares two stages of IR, in which one deleted `%4` gives every later value another number.
//!
//! Lines are paired without their numbers. The paired definitions then tell which old number became which new one, so
//! that a use which only follows its value is no change, and one that names another value still is.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::pairs::Pairs;
use super::sequence::{common_subsequence, stretches_between};
use super::text::pair_similar_lines;
use super::words::words;
use crate::mir::{Body, LineIdx};

/// A number that LLVM gives out as it prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    /// `%4`, and the label `4:`.
    Value(u32),
    /// `#2` or `!7`. What it stands for is printed outside the function, so a stage does not hold it.
    Reference,
}

fn number_at(text: &str, word: Range<usize>) -> Option<Number> {
    let own = &text[word.clone()];
    if let Some(digits) = own.strip_prefix('%') {
        return digits.parse().ok().map(Number::Value);
    }
    if let Some(digits) = own.strip_prefix('!') {
        return digits.parse::<u32>().ok().map(|_| Number::Reference);
    }
    let number = own.parse().ok()?;
    if text[..word.start].ends_with('#') {
        Some(Number::Reference)
    } else if word.start == 0 && text[word.end..].starts_with(':') {
        Some(Number::Value(number))
    } else {
        None
    }
}

fn values(text: &str) -> Vec<u32> {
    let mut values = Vec::new();
    for (range, _) in words(text) {
        if let Some(Number::Value(number)) = number_at(text, range) {
            values.push(number);
        }
    }
    values
}

/// The numbered arguments of `define`, the result of an instruction, or the label of a block.
fn defined_values(text: &str) -> Vec<u32> {
    if text.starts_with("define ") {
        return values(text);
    }
    let Some((first, _)) = words(text).next() else { return Vec::new() };
    let rest = &text[first.end..];
    match number_at(text, first) {
        Some(Number::Value(number)) if rest.starts_with(" = ") || rest.starts_with(':') => vec![number],
        _ => Vec::new(),
    }
}

/// Equal for lines that differ only in their numbers, and in the padding that follows a longer label.
fn key_without_numbers(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    let mut done = 0;
    for (range, word) in words(text) {
        text[done..range.start].trim().hash(&mut hasher);
        done = range.end;
        match number_at(text, range) {
            Some(Number::Value(_)) => "%".hash(&mut hasher),
            Some(Number::Reference) => "!".hash(&mut hasher),
            None => word.hash(&mut hasher),
        }
    }
    text[done..].trim().hash(&mut hasher);
    hasher.finish()
}

/// Two keys for each line of a stage.
struct Keys {
    plain: Vec<u64>,
    /// With the plain keys of its operands' definitions, which tell one `add i32 %_, %_` from the next.
    with_operands: Vec<u64>,
}

impl Keys {
    fn new(body: &Body) -> Self {
        let plain: Vec<u64> = body.lines.iter().map(|line| key_without_numbers(line.text())).collect();
        let mut definitions = FxHashMap::default();
        for (line, key) in body.lines.iter().zip(&plain) {
            for (position, value) in defined_values(line.text()).into_iter().enumerate() {
                definitions.insert(value, (key, position));
            }
        }
        let mut with_operands = Vec::with_capacity(plain.len());
        for (line, key) in body.lines.iter().zip(&plain) {
            let mut hasher = FxHasher::default();
            key.hash(&mut hasher);
            for value in values(line.text()) {
                definitions.get(&value).hash(&mut hasher);
            }
            with_operands.push(hasher.finish());
        }
        Self { plain, with_operands }
    }
}

pub fn pair_lines(old: &Body, new: &Body) -> Pairs {
    let old_keys = Keys::new(old);
    let new_keys = Keys::new(new);
    let mut pairs = Pairs::new(old.lines.len(), new.lines.len());
    for (old_line, new_line) in common_subsequence(&old_keys.with_operands, &new_keys.with_operands) {
        pairs.join(LineIdx::new(old_line), LineIdx::new(new_line));
    }
    let surest: Vec<_> = pairs.iter().collect();
    for stretch in stretches_between(surest, old.lines.len_idx(), new.lines.len_idx()) {
        let before = &old_keys.plain[stretch.old.start.index()..stretch.old.end.index()];
        let after = &new_keys.plain[stretch.new.start.index()..stretch.new.end.index()];
        if before.is_empty() || after.is_empty() {
            continue;
        }
        for (old_offset, new_offset) in common_subsequence(before, after) {
            pairs.join(stretch.old.start + old_offset, stretch.new.start + new_offset);
        }
    }
    pair_similar_lines(old, new, &mut pairs);
    pairs
}

/// The new number of each value that is still there.
#[derive(Clone, Default)]
pub struct ValueNumbers {
    new_of_old: FxHashMap<u32, u32>,
    taken: FxHashSet<u32>,
}

impl ValueNumbers {
    pub fn new(old: &Body, new: &Body, pairs: &Pairs) -> Self {
        let mut new_of_old = FxHashMap::default();
        for (old_line, new_line) in pairs.iter() {
            let before = defined_values(old.lines[old_line].text());
            new_of_old.extend(before.into_iter().zip(defined_values(new.lines[new_line].text())));
        }
        // An entry block without a name has a number, but no line that defines it.
        if let (Some(before), Some(after)) = (entry_block_number(old), entry_block_number(new)) {
            new_of_old.entry(before).or_insert(after);
        }
        Self { taken: new_of_old.values().copied().collect(), new_of_old }
    }

    fn is_same_value(&self, before: u32, after: u32) -> bool {
        match self.new_of_old.get(&before) {
            Some(&renumbered) => renumbered == after,
            // A new definition took the place and the number of a deleted one. As with a name, its uses are kept.
            None => before == after && !self.taken.contains(&after),
        }
    }

    /// Whether a word of an old line and a word of a new one mean the same.
    pub fn is_same_word(&self, old: &str, old_word: Range<usize>, new: &str, new_word: Range<usize>) -> bool {
        match (number_at(old, old_word.clone()), number_at(new, new_word.clone())) {
            (Some(Number::Value(before)), Some(Number::Value(after))) => self.is_same_value(before, after),
            (Some(Number::Reference), Some(Number::Reference)) => true,
            _ => old[old_word] == new[new_word],
        }
    }

    pub fn is_same_line(&self, old: &str, new: &str) -> bool {
        if key_without_numbers(old) != key_without_numbers(new) {
            return false;
        }
        let mut side_by_side = words(old).zip(words(new));
        side_by_side.all(|((old_word, _), (new_word, _))| self.is_same_word(old, old_word, new, new_word))
    }
}

/// It follows those of the arguments.
fn entry_block_number(body: &Body) -> Option<u32> {
    let define = body.lines.iter().find(|line| line.text().starts_with("define "))?;
    Some(values(define.text()).len() as u32)
}
