//! A one-to-one pairing of old and new lines.

use crate::mir::{Function, Instr};

/// Half the size of an `Option<u32>`, and the cache holds pairs for millions of lines.
const UNPAIRED: u32 = u32::MAX;

pub struct Pairs {
    new_of_old: Vec<u32>,
    old_of_new: Vec<u32>,
}

impl Pairs {
    pub fn new(old_len: usize, new_len: usize) -> Self {
        Self { new_of_old: vec![UNPAIRED; old_len], old_of_new: vec![UNPAIRED; new_len] }
    }

    pub fn old_len(&self) -> usize {
        self.new_of_old.len()
    }

    pub fn old_of(&self, new_line: usize) -> Option<usize> {
        partner(&self.old_of_new, new_line)
    }

    pub fn new_of(&self, old_line: usize) -> Option<usize> {
        partner(&self.new_of_old, old_line)
    }

    /// Pairs two lines if both are free, and says whether they were.
    pub fn join(&mut self, old_line: usize, new_line: usize) -> bool {
        if self.new_of_old[old_line] != UNPAIRED || self.old_of_new[new_line] != UNPAIRED {
            return false;
        }
        self.new_of_old[old_line] = new_line as u32;
        self.old_of_new[new_line] = old_line as u32;
        true
    }

    /// Each old line with its new one, in the order of the new side.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.old_of_new.len()).filter_map(|new_line| Some((self.old_of(new_line)?, new_line)))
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

fn partner(partners: &[u32], line: usize) -> Option<usize> {
    match partners.get(line) {
        None | Some(&UNPAIRED) => None,
        Some(&partner) => Some(partner as usize),
    }
}
