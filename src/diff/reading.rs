//! A diff as the screen shows it: without the lines that are hidden, and with lists whose order means nothing.
//!
//! The subcommands report the plain diff.

use super::summary::counted_lines;
use super::words::is_reordered_list;
use super::{Change, Diff, sequence};
use crate::mir::{Body, Function, LineIdx};

/// One of the two stages.
#[derive(Clone, Copy)]
pub struct ReadStage<'a> {
    pub body: &'a Body,
    /// `None` unless it is MIR.
    pub function: Option<&'a Function>,
    /// In order.
    pub hidden: &'a [LineIdx],
}

impl ReadStage<'_> {
    pub fn hides(&self, line: LineIdx) -> bool {
        self.hidden.binary_search(&line).is_ok()
    }
}

impl Diff {
    /// `None` if it would be this diff again. A hidden line has no partner in it, and is not counted.
    pub fn as_read(&self, old: ReadStage, new: ReadStage) -> Option<Self> {
        if self.translated.is_some() {
            return None;
        }
        let reordered = self.reordered_lists(old.body, new.body);
        if reordered.is_empty() && old.hidden.is_empty() && new.hidden.is_empty() {
            return None;
        }
        let mut read = self.clone();
        for new_line in reordered {
            read.fates[new_line].change = Change::Kept;
        }
        for (old_line, new_line) in self.pairs.iter() {
            let is_hidden = old.hides(old_line) || new.hides(new_line);
            read.fates[new_line].moved = !is_hidden;
            if is_hidden {
                read.pairs.part(old_line, new_line);
                read.fates[new_line].change = Change::Added;
            }
        }
        // An instruction that only passed hidden lines has not moved.
        for (_, new_line) in sequence::longest_in_order(read.pairs.iter().collect()) {
            read.fates[new_line].moved = false;
        }
        read.summary = read.summary_of_stages(&counted_lines(old), &counted_lines(new));
        Some(read)
    }

    fn reordered_lists(&self, old: &Body, new: &Body) -> Vec<LineIdx> {
        let mut reordered = Vec::new();
        for (old_line, new_line) in self.pairs.iter() {
            if self.change(new_line) == Change::Changed
                && is_reordered_list(old.lines[old_line].text(), new.lines[new_line].text())
            {
                reordered.push(new_line);
            }
        }
        reordered
    }
}
