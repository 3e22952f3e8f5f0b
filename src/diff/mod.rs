//! Pure functions of two stages: which line became which, how it changed, and the rows of a side-by-side view.

mod canonical;
mod identity;
mod ir;
mod machine;
mod pairs;
mod reading;
mod renaming;
mod renumbering;
mod rows;
mod sequence;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::ops::Range;

pub use canonical::{Strictness, canonical_key};
pub use reading::ReadStage;
pub use renaming::counterpart;
pub use rows::Row;
pub use sequence::{best_alignment, common_subsequence};
pub use summary::Summary;
pub use words::{Mark, changed_words, words};

use crate::mir::{Body, Function, LineIdx, indices};
use index_vec::{IndexVec, index_vec};
use pairs::Pairs;
use renumbering::Renumbering;

/// How a line differs from the one that it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Kept,
    /// Only the numbers of its blocks or virtual registers differ.
    Renumbered,
    /// Only flags such as `killed` differ.
    Flags,
    Changed,
    Added,
    Removed,
    /// The two sides are in different languages, so no difference is claimed.
    Translated,
}

/// Whether equal register numbers on both sides mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numbering {
    /// Two stages of one run.
    Shared,
    /// Two runs, or a file and what llc made of it.
    Separate,
}

/// How one new line came about.
#[derive(Clone, Copy)]
struct Fate {
    change: Change,
    moved: bool,
    guessed: bool,
}

/// A line of assembly, and the line of MIR that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Translation {
    pub old: LineIdx,
    pub new: LineIdx,
    pub is_guess: bool,
}

#[derive(Clone)]
pub struct Diff {
    pairs: Pairs,
    /// For each new line.
    fates: IndexVec<LineIdx, Fate>,
    /// Between two languages, the old line that each new one was made from.
    translated: Option<IndexVec<LineIdx, Option<LineIdx>>>,
    /// Only between two stages of IR.
    value_numbers: Option<ir::ValueNumbers>,
    pub summary: Summary,
}

impl Diff {
    pub fn of_functions(old: &Function, new: &Function, numbering: Numbering) -> Self {
        let identity = identity::pair_lines(old, new, numbering);
        let renumbering = Renumbering::new(old, new, &identity.pairs);
        let classify = |old_text: &str, new_text: &str| {
            words::classify(old_text, new_text, |from, to| renumbering.renames(from, to))
        };
        let mut diff = Self::new(identity.pairs, &old.body, &new.body, classify);
        for new_line in identity.guesses {
            diff.fates[new_line].guessed = true;
        }
        diff.summary = diff.summary_of_functions(old, new);
        diff
    }

    /// A line that only has other numbers for its values, attribute groups or metadata is kept.
    pub fn of_ir(old: &Body, new: &Body) -> Self {
        let pairs = ir::pair_lines(old, new);
        let numbers = ir::ValueNumbers::new(old, new, &pairs);
        let mut diff = Self::new(pairs, old, new, |_, _| Change::Changed);
        for (old_line, new_line) in diff.pairs.iter() {
            // Equal text is no proof either, since the same number may now be another value's.
            let is_same = numbers.is_same_line(old.lines[old_line].text(), new.lines[new_line].text());
            diff.fates[new_line].change = if is_same { Change::Kept } else { Change::Changed };
        }
        diff.summary = diff.summary_of(old.lines.indices(), new.lines.indices());
        diff.value_numbers = Some(numbers);
        diff
    }

    /// For assembly on both sides.
    pub fn of_texts(old: &Body, new: &Body) -> Self {
        let mut diff = Self::new(text::pair_lines(old, new), old, new, |_, _| Change::Changed);
        diff.summary = diff.summary_of(old.lines.indices(), new.lines.indices());
        diff
    }

    /// For two languages. `sources` are in the order of both, and an old line is paired with the first of its lines.
    pub fn of_translation(old: &Body, new: &Body, sources: &[Translation]) -> Self {
        let mut pairs = Pairs::new(old.lines.len(), new.lines.len());
        let mut fates = index_vec![Fate { change: Change::Translated, moved: false, guessed: true }; new.lines.len()];
        let mut translated = index_vec![None; new.lines.len()];
        for source in sources {
            pairs.join(source.old, source.new);
            fates[source.new].guessed = source.is_guess;
            translated[source.new] = Some(source.old);
        }
        Self { pairs, fates, translated: Some(translated), value_numbers: None, summary: Summary::default() }
    }

    /// As [`Self::old_of`], but for each line of assembly that one instruction became.
    pub fn source_of(&self, new_line: LineIdx) -> Option<LineIdx> {
        match &self.translated {
            Some(sources) => *sources.get(new_line)?,
            None => self.old_of(new_line),
        }
    }

    /// All the lines of assembly that an instruction became.
    pub fn translations_of(&self, old_line: LineIdx) -> Vec<LineIdx> {
        let Some(first) = self.new_of(old_line) else { return Vec::new() };
        let following = indices(first..self.new_end()).filter_map(|line| Some((line, self.source_of(line)?)));
        following.take_while(|&(_, source)| source == old_line).map(|(line, _)| line).collect()
    }

    /// `classify` is given the texts of each pair that differs.
    fn new(pairs: Pairs, old: &Body, new: &Body, classify: impl Fn(&str, &str) -> Change) -> Self {
        let mut fates = IndexVec::with_capacity(new.lines.len());
        for (new_line, after) in new.lines.iter_enumerated() {
            let change = match pairs.old_of(new_line).map(|old_line| &old.lines[old_line]) {
                None => Change::Added,
                Some(before) if before.key() == after.key() => Change::Kept,
                Some(before) => classify(before.text(), after.text()),
            };
            fates.push(Fate { change, moved: change != Change::Added, guessed: false });
        }
        // As few lines as possible count as moved: all but a longest run that kept its order.
        for (_, new_line) in sequence::longest_in_order(pairs.iter().collect()) {
            fates[new_line].moved = false;
        }
        Self { pairs, fates, translated: None, value_numbers: None, summary: Summary::default() }
    }

    pub fn old_of(&self, new_line: LineIdx) -> Option<LineIdx> {
        self.pairs.old_of(new_line)
    }

    pub fn new_of(&self, old_line: LineIdx) -> Option<LineIdx> {
        self.pairs.new_of(old_line)
    }

    pub fn change(&self, new_line: LineIdx) -> Change {
        self.fates[new_line].change
    }

    /// The words that each of two paired lines has and the other lacks.
    pub fn changed_words(&self, old: &str, new: &str) -> [Vec<Mark>; 2] {
        match &self.value_numbers {
            Some(numbers) => {
                words::words_that_differ(old, new, |before, after| numbers.is_same_word(old, before, new, after))
            }
            None => changed_words(old, new),
        }
    }

    pub fn is_moved(&self, new_line: LineIdx) -> bool {
        self.fates[new_line].moved
    }

    /// Whether the line was paired on likeness and place alone.
    pub fn is_guess(&self, new_line: LineIdx) -> bool {
        self.fates[new_line].guessed
    }

    /// The position after the last line of the new side.
    fn new_end(&self) -> LineIdx {
        self.fates.len_idx()
    }

    /// The new lines between the nearest lines that stayed in place around an old one.
    pub fn new_gap(&self, old_line: LineIdx) -> Range<LineIdx> {
        let above = indices(LineIdx::FIRST..old_line).rev().find_map(|line| self.unmoved_new_of(line));
        let below = indices(old_line + 1..self.pairs.old_end()).find_map(|line| self.unmoved_new_of(line));
        above.map_or(LineIdx::FIRST, |line| line + 1)..below.unwrap_or(self.new_end())
    }

    /// The reverse of [`Self::new_gap`].
    pub fn old_gap(&self, new_line: LineIdx) -> Range<LineIdx> {
        let above =
            indices(LineIdx::FIRST..new_line.min(self.new_end())).rev().find_map(|line| self.unmoved_old_of(line));
        let below = indices(new_line + 1..self.new_end()).find_map(|line| self.unmoved_old_of(line));
        above.map_or(LineIdx::FIRST, |line| line + 1)..below.unwrap_or(self.pairs.old_end())
    }

    fn unmoved_new_of(&self, old_line: LineIdx) -> Option<LineIdx> {
        self.new_of(old_line).filter(|&new_line| !self.is_moved(new_line))
    }

    fn unmoved_old_of(&self, new_line: LineIdx) -> Option<LineIdx> {
        if self.is_moved(new_line) { None } else { self.old_of(new_line) }
    }
}
