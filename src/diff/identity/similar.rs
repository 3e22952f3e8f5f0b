//! The rounds that score the lines of a gap against each other, and take the best alignment. Each example has the old
//! stage on the left.

use std::hash::Hash;

use super::Matcher;
use super::candidates::Gap;
use super::item::Item;
use crate::diff::sequence::best_alignment;
use crate::diff::{Numbering, machine};
use crate::mir::{Instr, LineIdx};

/// The score that forbids a pair.
const UNRELATED: u32 = 0;

// The scores of two lines that are no instructions.
const EQUAL_TEXT: u32 = 12;
const SAME_KIND_OF_LINE: u32 = 8;

// The parts of the score of two instructions with the same opcode.
const SAME_OPCODE: u32 = 4;
/// In place of [`SAME_OPCODE`], for a copy that was most likely deleted.
const IDENTITY_COPY: u32 = 1;
const SAME_SHAPE: u32 = 8;
const SAME_INDICES: u32 = 16;
/// Given in proportion.
const ALL_REGISTERS_AGREE: u32 = 24;

// The parts of the score of two instructions with any opcodes.
const SAME_RESULT: u32 = 2;
const SAME_OPERATION: u32 = 1;

/// Of the old instruction's explicit register operands, how many are the same or a known renaming in the new one.
#[derive(Default)]
struct Agreement {
    agreeing: u32,
    total: u32,
}

impl Matcher<'_> {
    pub(super) fn pair_similar_lines_without_copies(&mut self) {
        self.pair_similar_among(|item| !item.is_copy_like());
    }

    pub(super) fn pair_similar_lines(&mut self) {
        self.pair_similar_among(|_| true);
    }

    /// Pairs lines of equal opcode in each gap, so that as many operands as possible agree.
    ///
    /// ```text
    /// liveins: $vgpr0          liveins: $vgpr0, $vgpr1
    /// %1 = V_ADD_U32 %0, 4
    /// %2 = V_ADD_U32 %0, 8     $vgpr2 = V_ADD_U32 $vgpr0, 8       the second, which has the same shape
    /// ```
    fn pair_similar_among(&mut self, is_wanted: impl Fn(&Item) -> bool) {
        let mut gaps = self.gaps();
        if gaps.iter().any(Gap::is_large) {
            self.split_large_gaps(&is_wanted);
            gaps = self.gaps();
        }
        for mut gap in gaps {
            if gap.is_large() {
                continue;
            }
            gap.old_lines.retain(|&mut line| is_wanted(&self.old_items[line]));
            gap.new_lines.retain(|&mut line| is_wanted(&self.new_items[line]));
            // With as many lines on each side, their order is evidence enough.
            let has_choice = gap.old_lines.len() != gap.new_lines.len();
            for (old_line, new_line) in self.align(&gap, |old, new| self.likeness(old, new)) {
                self.pairs.join(old_line, new_line);
                if has_choice && self.lacks_evidence(&self.old_items[old_line], &self.new_items[new_line]) {
                    self.guesses.push(new_line);
                }
            }
        }
    }

    /// Splits each gap that is too large to score: at its surest lines, and failing that at any of equal shape.
    fn split_large_gaps(&mut self, is_wanted: impl Fn(&Item) -> bool) {
        let shape = |item: &Item| Some(item.shape);
        let is_sure = |item: &Item| !item.is_copy_like() && item.instr.is_none_or(machine::is_ordinary);
        self.split_large_gaps_by(|item| is_wanted(item) && is_sure(item), shape);
        if self.keeps_indices() {
            self.split_large_gaps_by(&is_wanted, |item| item.indexed_shape());
        }
        self.split_large_gaps_by(&is_wanted, shape);
    }

    fn split_large_gaps_by<K: Hash + Eq>(
        &mut self,
        is_wanted: impl Fn(&Item) -> bool,
        key: impl Fn(&Item) -> Option<K>,
    ) {
        for gap in self.gaps() {
            if gap.is_large() {
                self.join_common_subsequence(&gap, |item| if is_wanted(item) { key(item) } else { None });
            }
        }
    }

    /// Coalescing deletes copies and gives the rest other indices. Splitting adds copies, and keeps the indices.
    fn keeps_indices(&self) -> bool {
        self.new_function.instr_count() >= self.old_function.instr_count()
    }

    /// The pairs of lines with the highest total score.
    fn align(&self, gap: &Gap, score: impl Fn(&Item, &Item) -> u32) -> Vec<(LineIdx, LineIdx)> {
        let Gap { old_lines, new_lines } = gap;
        let aligned = best_alignment(old_lines.len(), new_lines.len(), |old_index, new_index| {
            score(&self.old_items[old_lines[old_index]], &self.new_items[new_lines[new_index]])
        });
        aligned.into_iter().map(|(old_index, new_index)| (old_lines[old_index], new_lines[new_index])).collect()
    }

    fn likeness(&self, old: &Item, new: &Item) -> u32 {
        match (old.instr, new.instr) {
            (None, None) if old.exact_key == new.exact_key => EQUAL_TEXT,
            (None, None) if old.shape == new.shape => SAME_KIND_OF_LINE,
            (Some(old_instr), Some(new_instr)) if machine::same_opcode(old_instr, new_instr) => {
                self.likeness_with_same_opcode(old, old_instr, new)
            }
            _ => UNRELATED,
        }
    }

    fn likeness_with_same_opcode(&self, old: &Item, old_instr: &Instr, new: &Item) -> u32 {
        let is_identity_copy = self.renaming.is_identity_copy(self.old_function, old_instr);
        let mut score = if is_identity_copy { IDENTITY_COPY } else { SAME_OPCODE };
        if old.shape == new.shape {
            score += SAME_SHAPE;
        }
        if self.keeps_indices() && old.has_same_indices(new) {
            score += SAME_INDICES;
        }
        let agreement = self.agreement(old, new);
        score + ALL_REGISTERS_AGREE * agreement.agreeing / agreement.total.max(1)
    }

    fn agreement(&self, old: &Item, new: &Item) -> Agreement {
        let mut agreement = Agreement::default();
        let (Some(old_instr), Some(new_instr)) = (old.instr, new.instr) else { return agreement };
        for (old_operand, new_operand) in old_instr.operands.iter().zip(&new_instr.operands) {
            let Some(from) = old_operand.reg() else { continue };
            if from.is_implicit() {
                continue;
            }
            agreement.total += 1;
            let Some(to) = new_operand.reg() else { continue };
            let is_same = self.numbering == Numbering::Shared && from.name.of(old.text) == to.name.of(new.text);
            if is_same || self.renaming.maps(self.old_function, from, self.new_function, to) {
                agreement.agreeing += 1;
            }
        }
        agreement
    }

    /// Whether two instructions have no more in common than their opcode and their place.
    fn lacks_evidence(&self, old: &Item, new: &Item) -> bool {
        // All copies have the same shape, so there it tells nothing.
        let has_telling_shape = old.shape == new.shape && !old.is_copy_like();
        old.instr.is_some()
            && !has_telling_shape
            && !old.has_same_indices(new)
            && self.agreement(old, new).agreeing == 0
    }

    /// An instruction that got another opcode in place: it has the same result, or is another form of the operation.
    ///
    /// ```text
    /// %3 = COPY %2                   %3 = V_MOV_B32_e32 0
    /// %4 = V_ADD_U32_e64 %0, %1, 0   %9 = V_ADD_U32_e32 %0, %1
    /// ```
    pub(super) fn pair_rewritten_instrs(&mut self) {
        for gap in self.gaps() {
            if gap.is_large() {
                continue;
            }
            for (old_line, new_line) in self.align(&gap, |old, new| self.likeness_with_any_opcode(old, new)) {
                self.pairs.join(old_line, new_line);
            }
        }
    }

    fn likeness_with_any_opcode(&self, old: &Item, new: &Item) -> u32 {
        let (Some(old), Some(new)) = (old.instr, new.instr) else { return UNRELATED };
        let mut score = UNRELATED;
        if self.numbering == Numbering::Shared && have_same_result(old, new) && machine::can_stand_for(old, new) {
            score += SAME_RESULT;
        }
        if machine::same_operation(old, new) {
            score += SAME_OPERATION;
        }
        score
    }
}

fn have_same_result(old: &Instr, new: &Instr) -> bool {
    match (old.result(), new.result()) {
        (Some(old), Some(new)) => machine::register_key(old) == machine::register_key(new),
        _ => false,
    }
}
