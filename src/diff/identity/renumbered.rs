//! Finds the blocks that got another number, and have no unique instruction to vote for them. After register
//! allocation, a large function has many of those.

use std::hash::{Hash, Hasher};

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHasher};

use super::Matcher;
use super::blocks::BlockPair;
use super::item::Item;
use crate::mir::{BlockIdx, Function, LineIdx, Traits};

impl Matcher<'_> {
    /// By the IR block that they come from, then by their code, and last by their code and a neighbour that is paired.
    ///
    /// ```text
    /// bb.9.then:             bb.4.then:
    /// ```
    pub(super) fn join_renumbered_blocks(&mut self) {
        let (old, new) = (self.old_function, self.new_function);
        let all_old: Vec<BlockIdx> = old.block_indices().collect();
        let all_new: Vec<BlockIdx> = new.block_indices().collect();
        self.join_unique_blocks(&all_old, &all_new, |block| old.ir_block(block), |block| new.ir_block(block));

        let (old_codes, new_codes) = (code_keys(old, &self.old_items), code_keys(new, &self.new_items));
        let has_code = |key: &u64| *key != NO_CODE;
        let old_code = |block: BlockIdx| Some(old_codes[block]);
        let new_code = |block: BlockIdx| Some(new_codes[block]);
        self.join_unique_blocks(&all_old, &all_new, |block| old_code(block).filter(has_code), new_code);

        let mut waiting = Vec::new();
        for (old, &new) in self.new_blocks.iter_enumerated() {
            waiting.extend(new.map(|new| BlockPair { old, new }));
        }
        while let Some(pair) = waiting.pop() {
            let (before, after) = (old.block(pair.old), new.block(pair.new));
            waiting.extend(self.join_unique_blocks(&before.successors, &after.successors, old_code, new_code));
            waiting.extend(self.join_unique_blocks(&before.predecessors, &after.predecessors, old_code, new_code));
        }
    }

    /// Of those that are still free, joins the blocks whose key stands once on each side, and gives them.
    fn join_unique_blocks<K: Hash + Eq>(
        &mut self,
        old_blocks: &[BlockIdx],
        new_blocks: &[BlockIdx],
        old_key: impl Fn(BlockIdx) -> Option<K>,
        new_key: impl Fn(BlockIdx) -> Option<K>,
    ) -> Vec<BlockPair> {
        let is_free_old = |block: BlockIdx| self.new_blocks[block].is_none();
        let is_free_new = |block: BlockIdx| self.pairs.old_of(self.new_function.header_line(block)).is_none();
        let old_holders = only_holders(old_blocks, |block| if is_free_old(block) { old_key(block) } else { None });
        let new_holders = only_holders(new_blocks, |block| if is_free_new(block) { new_key(block) } else { None });
        let mut joined = Vec::new();
        for (key, holder) in old_holders {
            if let (Some(old), Some(&Some(new))) = (holder, new_holders.get(&key)) {
                self.join_blocks(BlockPair { old, new });
                joined.push(BlockPair { old, new });
            }
        }
        joined
    }
}

/// The block that has each key, or `None` if several have it.
fn only_holders<K: Hash + Eq>(
    blocks: &[BlockIdx],
    key_of: impl Fn(BlockIdx) -> Option<K>,
) -> FxHashMap<K, Option<BlockIdx>> {
    let mut holders = FxHashMap::default();
    for &block in blocks {
        if let Some(key) = key_of(block) {
            holders.entry(key).and_modify(|holder| *holder = None).or_insert(Some(block));
        }
    }
    holders
}

/// The key of a block that holds only branches.
const NO_CODE: u64 = 0;

/// Equal for blocks with equal instructions. Branches are left out, since a pass that moves blocks makes them anew.
fn code_keys(function: &Function, items: &IndexVec<LineIdx, Item>) -> IndexVec<BlockIdx, u64> {
    let mut keys = index_vec![NO_CODE; function.block_count()];
    for at in function.instr_indices().filter(|&at| !function.has(at, Traits::BRANCHES)) {
        let key = &mut keys[function.block_of(at)];
        let mut hasher = FxHasher::default();
        (*key, items[function.line_of(at)].exact_key).hash(&mut hasher);
        *key = hasher.finish();
    }
    keys
}
