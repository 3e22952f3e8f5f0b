//! A one-to-one pairing of old and new lines.

use index_vec::{IndexVec, index_vec};

use crate::mir::{Function, Instr, LineIdx};

/// Half the size of an `Option<LineIdx>`, and the cache holds pairs for millions of lines.
const UNPAIRED: LineIdx = LineIdx::from_raw_unchecked(u32::MAX);

#[derive(Clone)]
pub struct Pairs {
    new_of_old: IndexVec<LineIdx, LineIdx>,
    old_of_new: IndexVec<LineIdx, LineIdx>,
}

impl Pairs {
    pub fn new(old_len: usize, new_len: usize) -> Self {
        Self { new_of_old: index_vec![UNPAIRED; old_len], old_of_new: index_vec![UNPAIRED; new_len] }
    }

    /// The position after the last old line.
    pub fn old_end(&self) -> LineIdx {
        self.new_of_old.len_idx()
    }

    pub fn old_of(&self, new_line: LineIdx) -> Option<LineIdx> {
        partner(&self.old_of_new, new_line)
    }

    pub fn new_of(&self, old_line: LineIdx) -> Option<LineIdx> {
        partner(&self.new_of_old, old_line)
    }

    /// Pairs two lines if both are free, and says whether they were.
    pub fn join(&mut self, old_line: LineIdx, new_line: LineIdx) -> bool {
        if self.new_of_old[old_line] != UNPAIRED || self.old_of_new[new_line] != UNPAIRED {
            return false;
        }
        self.new_of_old[old_line] = new_line;
        self.old_of_new[new_line] = old_line;
        true
    }

    pub fn part(&mut self, old_line: LineIdx, new_line: LineIdx) {
        self.new_of_old[old_line] = UNPAIRED;
        self.old_of_new[new_line] = UNPAIRED;
    }

    /// Each old line with its new one, in the order of the new side.
    pub fn iter(&self) -> impl Iterator<Item = (LineIdx, LineIdx)> {
        self.old_of_new.indices().filter_map(|new_line| Some((self.old_of(new_line)?, new_line)))
    }

    /// As [`Self::iter`], for the pairs of instructions.
    pub fn instrs<'a>(&self, old: &'a Function, new: &'a Function) -> impl Iterator<Item = (&'a Instr, &'a Instr)> {
        let old_start = old.body.code_start();
        let new_start = new.body.code_start();
        self.iter().filter_map(move |(old_line, new_line)| {
            if old_line < old_start || new_line < new_start {
                return None;
            }
            Some((
                old.body.lines[old_line].instr(old.target.architecture)?,
                new.body.lines[new_line].instr(new.target.architecture)?,
            ))
        })
    }
}

fn partner(partners: &IndexVec<LineIdx, LineIdx>, line: LineIdx) -> Option<LineIdx> {
    match partners.get(line) {
        None | Some(&UNPAIRED) => None,
        Some(&partner) => Some(partner),
    }
}
