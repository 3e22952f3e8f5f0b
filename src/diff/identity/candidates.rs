//! The two ways in which a round looks for partners among the free lines: by group and by gap.

use std::hash::Hash;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::item::Item;
use super::{Matcher, OrderIdx};
use crate::diff::sequence::{MOST_CELLS, common_subsequence, longest_in_order, stretches_between};
use crate::mir::{LineIdx, indices};

/// The free lines of both sides that have one key.
#[derive(Default)]
pub struct Group {
    pub old_lines: SmallVec<[LineIdx; 1]>,
    pub new_lines: SmallVec<[LineIdx; 1]>,
}

/// The free lines of both sides between two neighbouring pairs.
pub struct Gap {
    pub old_lines: SmallVec<[LineIdx; 4]>,
    pub new_lines: SmallVec<[LineIdx; 4]>,
}

impl Gap {
    /// Whether scoring each old line against each new one would take too long.
    pub fn is_large(&self) -> bool {
        self.old_lines.len() * self.new_lines.len() > MOST_CELLS
    }
}

impl Matcher<'_> {
    fn is_free_old(&self, old_line: LineIdx) -> bool {
        self.pairs.new_of(old_line).is_none()
    }

    fn is_free_new(&self, new_line: LineIdx) -> bool {
        self.pairs.old_of(new_line).is_none()
    }

    /// A group for each key that an old line has. Lines without a key are left out.
    pub(super) fn groups<K: Hash + Eq>(
        &self,
        old_key: impl Fn(&Item) -> Option<K>,
        new_key: impl Fn(&Item) -> Option<K>,
    ) -> Vec<Group> {
        let mut group_of_key = FxHashMap::default();
        let mut groups: Vec<Group> = Vec::new();
        for &old_line in &self.old_order {
            if self.is_free_old(old_line)
                && let Some(key) = old_key(&self.old_items[old_line])
            {
                let group = *group_of_key.entry(key).or_insert(groups.len());
                if group == groups.len() {
                    groups.push(Group::default());
                }
                groups[group].old_lines.push(old_line);
            }
        }
        for (new_line, item) in self.new_items.iter_enumerated() {
            if self.is_free_new(new_line)
                && let Some(key) = new_key(item)
                && let Some(&group) = group_of_key.get(&key)
            {
                groups[group].new_lines.push(new_line);
            }
        }
        groups
    }

    /// Pairs the groups that have one line on each side.
    pub(super) fn join_unique(&mut self, groups: &[Group]) {
        for group in groups {
            if group.old_lines.len() == 1 && group.new_lines.len() == 1 {
                self.join_in_order(group);
            }
        }
    }

    /// Pairs the first with the first, the second with the second, and so on.
    pub(super) fn join_in_order(&mut self, group: &Group) {
        for (&old_line, &new_line) in group.old_lines.iter().zip(&group.new_lines) {
            self.pairs.join(old_line, new_line);
        }
    }

    /// Only pairs that kept their order bound a gap, so that one line that moved far does not spoil all in between.
    pub(super) fn gaps(&self) -> Vec<Gap> {
        let mut position_in_order: IndexVec<LineIdx, OrderIdx> = index_vec![OrderIdx::new(0); self.old_items.len()];
        for (position, &old_line) in self.old_order.iter_enumerated() {
            position_in_order[old_line] = position;
        }
        let reordered = self.pairs.iter().map(|(old_line, new_line)| (position_in_order[old_line], new_line));
        let anchors = longest_in_order(reordered.collect());

        let mut gaps = Vec::new();
        for stretch in stretches_between(anchors, self.old_order.len_idx(), self.new_items.len_idx()) {
            if stretch.old.is_empty() || stretch.new.is_empty() {
                continue;
            }
            let old_lines = self.old_order[stretch.old].iter().copied().filter(|&line| self.is_free_old(line));
            let new_lines = indices(stretch.new).filter(|&line| self.is_free_new(line));
            gaps.push(Gap { old_lines: old_lines.collect(), new_lines: new_lines.collect() });
        }
        gaps
    }

    /// Pairs a long run of lines with equal keys, in order. Lines without a key are left out.
    pub(super) fn join_common_subsequence<K: Hash + Eq>(&mut self, gap: &Gap, key: impl Fn(&Item) -> Option<K>) {
        let (old_lines, old_keys) = lines_with_keys(&gap.old_lines, &self.old_items, &key);
        let (new_lines, new_keys) = lines_with_keys(&gap.new_lines, &self.new_items, &key);
        if old_lines.is_empty() || new_lines.is_empty() {
            return;
        }
        for (old_index, new_index) in common_subsequence(old_keys, new_keys) {
            self.pairs.join(old_lines[old_index], new_lines[new_index]);
        }
    }
}

/// Those of `lines` that have a key, and their keys.
fn lines_with_keys<K>(
    lines: &[LineIdx],
    items: &IndexVec<LineIdx, Item>,
    key: impl Fn(&Item) -> Option<K>,
) -> (Vec<LineIdx>, Vec<K>) {
    lines.iter().filter_map(|&line| Some((line, key(&items[line])?))).unzip()
}
