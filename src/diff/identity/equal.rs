//! The rounds that pair instructions by an equal key. Each example has the old stage on the left.

use super::Matcher;
use super::item::Item;
use crate::diff::renaming::Renaming;
use crate::diff::{Numbering, machine};

impl Matcher<'_> {
    /// Code that was only read back or renumbered has the same opcodes in the same order.
    ///
    /// ```text
    /// %40 = V_MOV_B32 1        %0 = V_MOV_B32 1
    /// %50 = V_NOT_B32 %40      %1 = V_NOT_B32 %0
    /// ```
    pub(super) fn pair_one_to_one(&mut self) {
        let old = self.old_function;
        let new = self.new_function;
        if old.instr_count() != new.instr_count() {
            return;
        }
        if !old.instr_indices().all(|instr| machine::same_opcode(old.instr(instr), new.instr(instr))) {
            return;
        }
        for instr in old.instr_indices() {
            self.pairs.join(old.line_of(instr), new.line_of(instr));
        }
    }

    /// An instruction that stands once on each side, wherever that is and whatever its flags.
    ///
    /// ```text
    /// %2 = V_NOT_B32 %0        %3 = V_NOT_B32 %1
    /// %3 = V_NOT_B32 %1        %2 = V_NOT_B32 killed %0
    /// ```
    ///
    /// A branch is left out: once blocks are renumbered, its text may be another branch's.
    pub(super) fn pair_unique_instrs(&mut self) {
        let key = |item: &Item| {
            let is_branch = item.instr?.branch_targets().next().is_some();
            if is_branch { None } else { Some(item.exact_key) }
        };
        let groups = self.groups(key, key);
        self.join_unique(&groups);
    }

    /// An instruction that stands several times, told apart by its neighbours.
    ///
    /// ```text
    /// S_NOP 0
    /// %2 = V_NOT_B32 %0        %2 = V_NOT_B32 %0       already paired
    /// S_NOP 0                  S_NOP 0                 so this is the second, and the first was deleted
    /// ```
    pub(super) fn pair_equal_instrs_in_gaps(&mut self) {
        for gap in self.gaps() {
            self.join_common_subsequence(&gap, |item| item.instr_key());
        }
    }

    /// Equal instructions that moved within their block keep their order, if none was added or deleted.
    ///
    /// ```text
    /// S_NOP 0                  %2 = V_NOT_B32 %0
    /// S_NOP 0                  S_NOP 0
    /// %2 = V_NOT_B32 %0        S_NOP 0
    /// ```
    pub(super) fn pair_repeated_instrs(&mut self) {
        let old_key = |item: &Item| Some((item.instr_key()?, self.new_blocks[item.block?]?));
        let new_key = |item: &Item| Some((item.instr_key()?, item.block?));
        for group in self.groups(old_key, new_key) {
            if group.old_lines.len() == group.new_lines.len() {
                self.join_in_order(&group);
            }
        }
    }

    /// The one instruction with this opcode that writes this virtual register, wherever it went.
    ///
    /// ```text
    /// %5 = V_ADD_U32 %1, %4    %5 = V_ADD_U32 %1, 16
    /// ```
    pub(super) fn pair_by_result(&mut self) {
        let key = |item: &Item| {
            let instr = item.instr?;
            let result = instr.result()?;
            if !result.reg.is_virtual() || item.is_copy_like() {
                return None;
            }
            Some((machine::opcode_key(instr), machine::register_key(result)))
        };
        let groups = self.groups(key, key);
        self.join_unique(&groups);
    }

    /// The one instruction of its block that is equal once its registers are renamed as in the pairs so far.
    ///
    /// ```text
    /// %1 = V_NOT_B32 %0        $vgpr1 = V_NOT_B32 $vgpr0      already paired
    /// %2 = COPY %0
    /// %3 = COPY %1             $vgpr5 = COPY $vgpr1           so this is the second copy
    /// USE %2, %3               USE $vgpr0, $vgpr5             already paired
    /// ```
    pub(super) fn pair_renamed_instrs(&mut self) {
        let old_key = |item: &Item| {
            let key = self.renaming.key_after(self.old_function, item.instr?)?;
            Some((key, self.new_blocks[item.block?]))
        };
        let no_renaming = Renaming::default();
        let new_key = |item: &Item| {
            let key = no_renaming.key_after(self.new_function, item.instr?)?;
            let block = item.block?;
            match self.numbering {
                Numbering::Shared => Some((key, Some(block))),
                // No blocks were paired, so the old keys name none.
                Numbering::Separate => Some((key, None)),
            }
        };
        let groups = self.groups(old_key, new_key);
        self.join_unique(&groups);
    }

    /// Equal instructions anywhere, as after hoisting, sinking or tail merging. Among several, it is a guess.
    ///
    /// ```text
    /// bb.1:                    bb.3:
    ///   $sgpr4 = S_MOV_B32 0     $sgpr4 = S_MOV_B32 0         taken for the one of bb.1
    /// bb.2:
    ///   $sgpr4 = S_MOV_B32 0
    /// ```
    pub(super) fn pair_equal_leftovers(&mut self) {
        let key = |item: &Item| item.instr_key();
        for group in self.groups(key, key) {
            self.join_in_order(&group);
            if group.old_lines.len() > 1 || group.new_lines.len() > 1 {
                self.guesses.extend(group.new_lines.iter().take(group.old_lines.len()));
            }
        }
    }
}
