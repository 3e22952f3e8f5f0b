//! Algorithms that align two sequences. A pair is a position in the old one and a position in the new one.

use std::hash::Hash;
use std::ops::Range;

use crate::mir::LineIdx;

use gix_imara_diff::{Algorithm, Diff, Token};
use index_vec::Idx;
use rustc_hash::FxHashMap;

/// Past this many candidate pairs, callers of [`best_alignment`] take a cheaper way.
pub const MOST_CELLS: usize = 40_000;

/// The pairs of a long common subsequence.
pub fn common_subsequence<K: Hash + Eq>(
    old: impl IntoIterator<Item = K>,
    new: impl IntoIterator<Item = K>,
) -> Vec<(usize, usize)> {
    let mut tokens = FxHashMap::default();
    let mut token_of = |key| {
        let unused = Token(tokens.len() as u32);
        *tokens.entry(key).or_insert(unused)
    };
    let old: Vec<Token> = old.into_iter().map(&mut token_of).collect();
    let new: Vec<Token> = new.into_iter().map(&mut token_of).collect();
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &old, &new, tokens.len() as u32);
    let kept_old = (0..old.len()).filter(|&position| !diff.is_removed(position as u32));
    let kept_new = (0..new.len()).filter(|&position| !diff.is_added(position as u32));
    kept_old.zip(kept_new).collect()
}

/// Of pairs in the order of the new side, a longest run that is in the order of the old side too.
pub fn longest_in_order<Old: Idx>(pairs: Vec<(Old, LineIdx)>) -> Vec<(Old, LineIdx)> {
    if pairs.is_sorted() {
        return pairs;
    }
    // Patience sorting. `run_ends[n]` is the pair that ends the run of length n + 1 with the lowest old position.
    let mut run_ends: Vec<usize> = Vec::new();
    let mut predecessors: Vec<Option<usize>> = Vec::with_capacity(pairs.len());
    for (index, &(old_position, _)) in pairs.iter().enumerate() {
        let length = run_ends.partition_point(|&end| pairs[end].0 < old_position);
        predecessors.push(run_ends[..length].last().copied());
        match run_ends.get_mut(length) {
            Some(end) => *end = index,
            None => run_ends.push(index),
        }
    }
    let mut run = Vec::with_capacity(run_ends.len());
    let mut next = run_ends.last().copied();
    while let Some(index) = next {
        run.push(pairs[index]);
        next = predecessors[index];
    }
    run.reverse();
    run
}

/// The order-keeping pairing with the highest total score. A score of 0 forbids a pair.
pub fn best_alignment(old_len: usize, new_len: usize, score: impl Fn(usize, usize) -> u32) -> Vec<(usize, usize)> {
    // Each cell holds the best total for what remains of both sequences from there on.
    let cell = |old: usize, new: usize| old * (new_len + 1) + new;
    let mut best = vec![0u32; (old_len + 1) * (new_len + 1)];
    for old in (0..old_len).rev() {
        for new in (0..new_len).rev() {
            let paired = score(old, new) + best[cell(old + 1, new + 1)];
            best[cell(old, new)] = paired.max(best[cell(old + 1, new)]).max(best[cell(old, new + 1)]);
        }
    }

    let mut pairs = Vec::new();
    let mut old = 0;
    let mut new = 0;
    while old < old_len && new < new_len && best[cell(old, new)] > 0 {
        let total = best[cell(old, new)];
        let own_score = score(old, new);
        if own_score > 0 && total == own_score + best[cell(old + 1, new + 1)] {
            pairs.push((old, new));
            old += 1;
            new += 1;
        } else if total == best[cell(old + 1, new)] {
            old += 1;
        } else {
            new += 1;
        }
    }
    pairs
}

/// What lies between two neighbouring pairs. The ends of the ranges are the second pair.
pub struct Stretch<Old> {
    pub old: Range<Old>,
    pub new: Range<LineIdx>,
}

/// The stretch before each of `anchors`, which rise on both sides, and the one after the last. Any may be empty.
pub fn stretches_between<Old: Idx>(
    anchors: impl IntoIterator<Item = (Old, LineIdx)>,
    past_old: Old,
    past_new: LineIdx,
) -> impl Iterator<Item = Stretch<Old>> {
    let mut old_start = Old::from_usize(0);
    let mut new_start = LineIdx::FIRST;
    anchors.into_iter().chain([(past_old, past_new)]).map(move |(old_end, new_end)| {
        let stretch = Stretch { old: old_start..old_end, new: new_start..new_end };
        old_start = Old::from_usize(old_end.index() + 1);
        new_start = new_end + 1;
        stretch
    })
}
