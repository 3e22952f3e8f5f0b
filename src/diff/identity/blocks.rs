//! The round that finds which block became which.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHasher};

use super::Matcher;
use super::item::Item;
use crate::diff::machine;
use crate::mir::BlockIdx;
use crate::target::Op;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BlockPair {
    pub old: BlockIdx,
    pub new: BlockIdx,
}

/// Two blocks that share instructions.
struct Candidate {
    blocks: BlockPair,
    same_header: bool,
    votes: u32,
    /// The sum of the two lines of the first vote. In a tie, a block that was split is its first part.
    first_vote: usize,
}

impl Matcher<'_> {
    /// Pairs the blocks that share most instructions, then those that have no unique instruction to vote for them.
    ///
    /// ```text
    /// bb.4:                  bb.2:
    ///   %7 = V_NOT_B32 %1      %7 = V_NOT_B32 %1      already paired, so a vote for bb.4 being bb.2
    /// ```
    pub(super) fn pair_blocks(&mut self) {
        let candidates = self.ranked_candidates();
        for candidate in &candidates {
            self.join_blocks(candidate.blocks);
        }
        let with_other_header = candidates.iter().filter(|candidate| !candidate.same_header).count();
        if with_other_header > 0 {
            self.join_renumbered_blocks();
        }
        // Where most blocks got another number, an equal header is a coincidence.
        if 2 * with_other_header <= candidates.len() {
            self.join_blocks_with_same_header();
        }
        self.order_old_lines_by_new_block();
        self.key_block_operands_by_new_block();
    }

    /// The likeliest first.
    fn ranked_candidates(&self) -> Vec<Candidate> {
        let mut candidates: FxHashMap<BlockPair, Candidate> = FxHashMap::default();
        for (old_line, new_line) in self.pairs.iter() {
            let (Some(old), Some(new)) = (self.old_items[old_line].block, self.new_items[new_line].block) else {
                continue;
            };
            let blocks = BlockPair { old, new };
            let candidate = candidates.entry(blocks).or_insert_with(|| Candidate {
                blocks,
                same_header: self.have_same_header(blocks),
                votes: 0,
                first_vote: old_line.index() + new_line.index(),
            });
            candidate.votes += 1;
        }
        let mut ranked: Vec<Candidate> = candidates.into_values().collect();
        ranked.sort_unstable_by_key(|candidate| {
            (Reverse(candidate.same_header), Reverse(candidate.votes), candidate.first_vote, candidate.blocks)
        });
        ranked
    }

    fn have_same_header(&self, blocks: BlockPair) -> bool {
        let old_header = &self.old_items[self.old_function.header_line(blocks.old)];
        let new_header = &self.new_items[self.new_function.header_line(blocks.new)];
        old_header.exact_key == new_header.exact_key
    }

    /// Does nothing if either block is taken.
    pub(super) fn join_blocks(&mut self, blocks: BlockPair) {
        let old_line = self.old_function.header_line(blocks.old);
        let new_line = self.new_function.header_line(blocks.new);
        if self.pairs.join(old_line, new_line) {
            self.new_blocks[blocks.old] = Some(blocks.new);
        }
    }

    fn join_blocks_with_same_header(&mut self) {
        for old in self.old_function.block_indices() {
            let number = self.old_function.block(old).number;
            let Some(new) = self.new_function.block_numbered(number) else { continue };
            let blocks = BlockPair { old, new };
            if self.have_same_header(blocks) {
                self.join_blocks(blocks);
            }
        }
    }

    /// A block without a partner stays behind the block above it, into which it was most likely merged.
    fn order_old_lines_by_new_block(&mut self) {
        let mut places: IndexVec<BlockIdx, _> = IndexVec::with_capacity(self.new_blocks.len());
        let mut place = None;
        for &new_block in &self.new_blocks {
            if new_block.is_some() {
                place = new_block;
            }
            places.push(place);
        }
        self.old_order.sort_by_key(|&old_line| places[self.old_items[old_line].block?]);
    }

    /// Makes the keys of branches and PHIs name blocks by what they became, whatever their numbers.
    ///
    /// ```text
    /// S_BRANCH %bb.4         S_BRANCH %bb.2           equal from now on, if bb.4 became bb.2
    /// ```
    fn key_block_operands_by_new_block(&mut self) {
        for item in &mut self.old_items {
            rekey_blocks(item, |number| self.new_blocks[self.old_function.block_numbered(number)?]);
        }
        for item in &mut self.new_items {
            rekey_blocks(item, |number| self.new_function.block_numbered(number));
        }
    }
}

fn rekey_blocks(item: &mut Item, new_block_numbered: impl Fn(u32) -> Option<BlockIdx>) {
    let Some(instr) = item.instr else { return };
    if !instr.is_branch() && instr.op != Op::Phi {
        return;
    }
    let mut hasher = FxHasher::default();
    instr.shape_key.hash(&mut hasher);
    for operand in &instr.operands {
        operand.block().map(&new_block_numbered).hash(&mut hasher);
        operand.reg().map(machine::register_key).hash(&mut hasher);
    }
    item.exact_key = hasher.finish();
}
