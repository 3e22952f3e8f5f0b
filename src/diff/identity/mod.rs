//! Finds which line of one stage became which line of the next. MIR has no instruction ids.
//!
//! # Idea
//!
//! Pairs are made in rounds, from the surest evidence to the weakest, and a pair is never undone. [`pair_lines`] lists
//! the rounds. Each sees only the lines that are still free, and looks for partners in one of two ways:
//!
//! - in a *group*: the free lines that have the same key, wherever they stand. This finds what moved.
//! - in a *gap*: the free lines between two neighbouring pairs that kept their order. This finds what changed in place.
//!
//! The early pairs also teach the later rounds. They vote on which block became which, and they show how registers
//! were renamed, which tells look-alike copies apart.
//!
//! # Precision
//!
//! This is a heuristic. It guarantees only that no line has two partners, and that the same input gives the same pairs.
//! A pair that rests on nothing but likeness and place is reported as a guess. An instruction that was expanded to
//! several has at most one partner; `model` finds the others.
//!
//! Most mistakes are among look-alike copies in the register coalescer, which deletes some and renames the rest.
//! `docs/accuracy.md` has the rate, measured against the addresses of LLVM's own instructions.
//!
//! # Cost
//!
//! Groups take linear time. Scoring each line of a gap against each is quadratic, so a large gap is first split at
//! lines of equal shape, and what stays too large is not scored.

mod blocks;
mod candidates;
mod equal;
mod item;
mod renumbered;
mod similar;

use super::Numbering;
use super::pairs::Pairs;
use super::renaming::Renaming;
use crate::mir::{BlockIdx, Function, LineIdx};
use index_vec::{IndexVec, index_vec};
use item::{Item, items};

index_vec::define_index_type! {
    /// A position in [`Matcher::old_order`].
    struct OrderIdx = u32;
}

pub struct Identity {
    pub pairs: Pairs,
    /// The new lines whose pair is a guess.
    pub guesses: Vec<LineIdx>,
}

pub fn pair_lines(old: &Function, new: &Function, numbering: Numbering) -> Identity {
    let mut matcher = Matcher::new(old, new, numbering);
    match numbering {
        Numbering::Shared => {
            matcher.round("unique instructions", Matcher::pair_unique_instrs);
            matcher.round("blocks", Matcher::pair_blocks);
            matcher.round("equal in gaps", Matcher::pair_equal_instrs_in_gaps);
            matcher.round("repeated in a block", Matcher::pair_repeated_instrs);
            matcher.round("same result", Matcher::pair_by_result);
        }
        // Equal text is no evidence where the numbers of registers mean nothing.
        Numbering::Separate => matcher.round("same opcodes", Matcher::pair_one_to_one),
    }
    // Copies wait until the other instructions have shown where their registers went.
    matcher.round("similar, without copies", Matcher::pair_similar_lines_without_copies);
    matcher.renaming = Renaming::learn(old, new, &matcher.pairs);
    matcher.round("equal once renamed", Matcher::pair_renamed_instrs);
    matcher.round("similar", Matcher::pair_similar_lines);
    matcher.round("equal anywhere", Matcher::pair_equal_leftovers);
    matcher.round("another opcode", Matcher::pair_rewritten_instrs);
    Identity { pairs: matcher.pairs, guesses: matcher.guesses }
}

struct Matcher<'a> {
    old_function: &'a Function,
    new_function: &'a Function,
    numbering: Numbering,
    old_items: IndexVec<LineIdx, Item<'a>>,
    new_items: IndexVec<LineIdx, Item<'a>>,
    pairs: Pairs,
    guesses: Vec<LineIdx>,
    /// The old lines, with their blocks in the order of the new side. A block that moved thus still has gaps.
    old_order: IndexVec<OrderIdx, LineIdx>,
    /// What each old block became.
    new_blocks: IndexVec<BlockIdx, Option<BlockIdx>>,
    renaming: Renaming,
}

impl<'a> Matcher<'a> {
    fn new(old: &'a Function, new: &'a Function, numbering: Numbering) -> Self {
        Self {
            old_function: old,
            new_function: new,
            numbering,
            old_items: items(old),
            new_items: items(new),
            pairs: Pairs::new(old.body.lines.len(), new.body.lines.len()),
            guesses: Vec::new(),
            old_order: old.body.lines.indices().collect(),
            new_blocks: index_vec![None; old.block_count()],
            renaming: Renaming::default(),
        }
    }

    fn round(&mut self, name: &str, pair: impl FnOnce(&mut Self)) {
        pair(self);
        tracing::trace!(
            round = name,
            paired = self.pairs.iter().count(),
            guessed = self.guesses.len(),
            old_lines = self.old_items.len(),
            new_lines = self.new_items.len(),
            "a round of pairing ended"
        );
    }
}
