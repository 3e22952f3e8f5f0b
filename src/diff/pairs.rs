//! A one-to-one pairing of old and new lines, and the sequence algorithms that build one.

use std::hash::Hash;

use imara_diff::{Algorithm, Diff, Token};
use rustc_hash::FxHashMap;

const NONE: u32 = u32::MAX;

pub struct Pairs {
    new_of_old: Vec<u32>,
    old_of_new: Vec<u32>,
}

impl Pairs {
    pub fn new(old: usize, new: usize) -> Self {
        Self { new_of_old: vec![NONE; old], old_of_new: vec![NONE; new] }
    }

    pub fn old_len(&self) -> usize {
        self.new_of_old.len()
    }

    pub fn old_of(&self, new: usize) -> Option<usize> {
        self.old_of_new.get(new).filter(|&&old| old != NONE).map(|&old| old as usize)
    }

    pub fn new_of(&self, old: usize) -> Option<usize> {
        self.new_of_old.get(old).filter(|&&new| new != NONE).map(|&new| new as usize)
    }

    /// Pairs two lines if both are free, and says whether they were.
    pub fn join(&mut self, old: usize, new: usize) -> bool {
        let free = self.new_of_old[old] == NONE && self.old_of_new[new] == NONE;
        if free {
            (self.new_of_old[old], self.old_of_new[new]) = (new as u32, old as u32);
        }
        free
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.old_of_new.len()).filter_map(|new| Some((self.old_of(new)?, new)))
    }
}

/// The positions of a long common subsequence.
pub fn common_subsequence<K: Hash + Eq>(
    old: impl IntoIterator<Item = K>,
    new: impl IntoIterator<Item = K>,
) -> Vec<(usize, usize)> {
    let mut numbers = FxHashMap::default();
    let mut token = |key| {
        let next = numbers.len() as u32;
        Token(*numbers.entry(key).or_insert(next))
    };
    let old: Vec<Token> = old.into_iter().map(&mut token).collect();
    let new: Vec<Token> = new.into_iter().map(&mut token).collect();
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &old, &new, numbers.len() as u32);
    let kept_old = (0..old.len()).filter(|&at| !diff.is_removed(at as u32));
    kept_old.zip((0..new.len()).filter(|&at| !diff.is_added(at as u32))).collect()
}

/// Of pairs that rise in their second part, a longest run that rises in its first part too.
pub fn increasing(pairs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
    let pairs: Vec<_> = pairs.collect();
    if pairs.is_sorted() {
        return pairs;
    }
    let (mut tails, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (at, pair) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].0 < pair.0);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = at,
            None => tails.push(at),
        }
    }
    let mut run: Vec<_> =
        std::iter::successors(tails.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect();
    run.reverse();
    run
}

/// Past this many candidate pairs, callers of [`best_alignment`] take a cheaper way.
pub const MOST_CELLS: usize = 40_000;

/// The order-keeping pairing with the highest total score. A score of 0 forbids a pair.
pub fn best_alignment(old: usize, new: usize, score: impl Fn(usize, usize) -> u32) -> Vec<(usize, usize)> {
    let width = new + 1;
    let mut best = vec![0u32; (old + 1) * width];
    for (a, b) in (0..old).rev().flat_map(|a| (0..new).rev().map(move |b| (a, b))) {
        let paired = score(a, b) + best[(a + 1) * width + b + 1];
        best[a * width + b] = paired.max(best[(a + 1) * width + b]).max(best[a * width + b + 1]);
    }
    let (mut a, mut b, mut found) = (0, 0, Vec::new());
    while a < old && b < new && best[a * width + b] > 0 {
        let (here, own) = (best[a * width + b], score(a, b));
        if own > 0 && here == own + best[(a + 1) * width + b + 1] {
            found.push((a, b));
            (a, b) = (a + 1, b + 1);
        } else if here == best[(a + 1) * width + b] {
            a += 1;
        } else {
            b += 1;
        }
    }
    found
}
