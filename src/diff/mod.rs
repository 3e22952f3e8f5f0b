//! Pure functions of two stages: which line became which, how it changed, and the rows of a side-by-side view.

mod canonical;
mod identity;
mod pairs;
mod renaming;
mod rows;
#[cfg(test)]
mod tests;
mod text;
mod words;

use std::fmt;
use std::ops::Range;

pub use canonical::{Strictness, canonical_key};
pub use pairs::common_subsequence;
pub use renaming::counterpart;
pub use rows::Row;
pub use words::{Mark, changed_words, words};

use crate::mir::{Body, Function, Line, Syntax};
use pairs::Pairs;
use renaming::Renumbering;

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

/// What a pass did, counted in instructions; `other` counts block headers, live-ins, frame objects and the like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Summary {
    pub added: u32,
    pub removed: u32,
    pub changed: u32,
    pub moved: u32,
    pub flags: u32,
    pub renumbered: u32,
    pub other: u32,
}

impl Summary {
    /// Each count that is not 0, with its sign.
    pub fn terms(self) -> impl Iterator<Item = (char, u32)> {
        let main = [
            ('+', self.added),
            ('-', self.removed),
            ('~', self.changed),
            ('↕', self.moved),
            ('^', self.flags),
            ('#', self.renumbered),
        ];
        let other = if main.iter().all(|term| term.1 == 0) { self.other } else { 0 };
        main.into_iter().chain([('·', other)]).filter(|term| term.1 > 0)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.terms().map(|(sign, count)| format!("{sign}{count}")).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Clone, Copy)]
struct Fate {
    change: Change,
    moved: bool,
    guessed: bool,
}

/// Lines are positions in the two bodies.
pub struct Diff {
    pairs: Pairs,
    /// For each new line.
    fates: Vec<Fate>,
    translated: bool,
    pub summary: Summary,
}

impl Diff {
    pub fn of_functions(old: &Function, new: &Function, numbering: Numbering) -> Self {
        let (pairs, guesses) = identity::pair_lines(old, new, numbering);
        let renumbering = Renumbering::new(old, new, &pairs);
        let (old_start, new_start) = (old.body.code_start(), new.body.code_start());
        let is_code = |start: usize, at: usize, line: &Line| at >= start && matches!(line.syntax(), Syntax::Instr(_));
        let mut diff =
            Self::new(pairs, &old.body, &new.body, |a, b| words::classify(a, b, |x, y| renumbering.renames(x, y)));
        guesses.into_iter().for_each(|line| diff.fates[line].guessed = true);
        diff.count(|at| is_code(old_start, at, &old.body.lines[at]), |at| is_code(new_start, at, &new.body.lines[at]));
        diff
    }

    /// For IR or assembly on both sides.
    pub fn of_texts(old: &Body, new: &Body) -> Self {
        let mut diff = Self::new(text::pair_lines(old, new), old, new, |_, _| Change::Changed);
        diff.count(|_| true, |_| true);
        diff
    }

    /// For two languages. Assembly is set beside the machine instructions with the same mnemonics.
    pub fn of_translation(old: &Body, new: &Body) -> Self {
        let pairs = text::pair_mnemonics(old, new);
        let fates = vec![Fate { change: Change::Translated, moved: false, guessed: true }; new.lines.len()];
        Self { pairs, fates, translated: true, summary: Summary::default() }
    }

    fn new(pairs: Pairs, old: &Body, new: &Body, classify: impl Fn(&str, &str) -> Change) -> Self {
        let fate = |(at, line): (usize, &Line)| {
            let change = match pairs.old_of(at).map(|before| &old.lines[before]) {
                None => Change::Added,
                Some(before) if before.key() == line.key() => Change::Kept,
                Some(before) => classify(before.text(), line.text()),
            };
            Fate { change, moved: change != Change::Added, guessed: false }
        };
        let mut fates: Vec<Fate> = new.lines.iter().enumerate().map(fate).collect();
        let in_order = pairs::increasing((0..fates.len()).filter_map(|at| Some((pairs.old_of(at)?, at))));
        in_order.into_iter().for_each(|(_, at)| fates[at].moved = false);
        Self { pairs, fates, translated: false, summary: Summary::default() }
    }

    fn count(&mut self, old_is_code: impl Fn(usize) -> bool, new_is_code: impl Fn(usize) -> bool) {
        let (old, new) = (0..self.pairs.old_len(), 0..self.fates.len());
        let rest =
            self.summary_of(old.clone().filter(|&at| !old_is_code(at)), new.clone().filter(|&at| !new_is_code(at)));
        let other = rest.terms().map(|term| term.1).sum();
        self.summary =
            Summary { other, ..self.summary_of(old.filter(|&at| old_is_code(at)), new.filter(|&at| new_is_code(at))) };
    }

    /// Sums up what happened to some lines of each side.
    pub fn summary_of(&self, old: impl IntoIterator<Item = usize>, new: impl IntoIterator<Item = usize>) -> Summary {
        let mut sum = Summary {
            removed: old.into_iter().filter(|&at| self.new_of(at).is_none()).count() as u32,
            ..Summary::default()
        };
        for fate in new.into_iter().map(|at| self.fates[at]).filter(|fate| fate.change != Change::Kept || fate.moved) {
            *match fate.change {
                Change::Added => &mut sum.added,
                Change::Changed => &mut sum.changed,
                _ if fate.moved => &mut sum.moved,
                Change::Flags => &mut sum.flags,
                _ => &mut sum.renumbered,
            } += 1;
        }
        sum
    }

    pub fn old_of(&self, new: usize) -> Option<usize> {
        self.pairs.old_of(new)
    }

    pub fn new_of(&self, old: usize) -> Option<usize> {
        self.pairs.new_of(old)
    }

    pub fn change(&self, new: usize) -> Change {
        self.fates[new].change
    }

    pub fn is_moved(&self, new: usize) -> bool {
        self.fates[new].moved
    }

    /// Whether the line was paired on likeness and place alone.
    pub fn is_guess(&self, new: usize) -> bool {
        self.fates[new].guessed
    }

    pub fn line_count(&self) -> usize {
        self.fates.len()
    }

    /// The new lines between the nearest lines that stayed in place around an old one.
    pub fn new_gap(&self, old: usize) -> Range<usize> {
        let fixed = |at: usize| self.new_of(at).filter(|&new| !self.is_moved(new));
        let start = (0..old).rev().find_map(fixed).map_or(0, |new| new + 1);
        start..(old + 1..self.pairs.old_len()).find_map(fixed).unwrap_or(self.fates.len())
    }

    /// The reverse of [`Self::new_gap`].
    pub fn old_gap(&self, new: usize) -> Range<usize> {
        let fixed = |at: usize| self.old_of(at).filter(|_| !self.is_moved(at));
        let start = (0..new.min(self.fates.len())).rev().find_map(fixed).map_or(0, |old| old + 1);
        start..(new + 1..self.fates.len()).find_map(fixed).unwrap_or(self.pairs.old_len())
    }
}
