//! Guesses which new instructions took the place of a deleted one. The diff pairs lines one to one, and so has this as
//! one line removed and three added:
//!
//! ```text
//! %2 = SI_IF %1, %bb.2       %2 = COPY $exec
//!                            %7 = S_AND_B64 %2, %1
//!                            $exec = S_MOV_B64_term %7
//! ```

use super::Transition;
use crate::diff::Diff;
use crate::mir::{Function, Instr, LineIdx, indices};
use crate::model::Model;
use crate::trace::Stage;

// These bound the work where a pass rewrote all of a large block.
const MOST_CANDIDATES: usize = 512;
const MOST_SOURCES_TRIED: usize = 8;

/// An instruction without a partner, and what it has in common with one on the other side.
struct Candidate {
    line: LineIdx,
    kinship: Kinship,
}

/// The weightiest field comes first, so that the closer of two is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kinship {
    both_write_exec: bool,
    same_result: bool,
    share_a_register: bool,
}

impl Kinship {
    fn between(instr: &Instr, other: &Instr) -> Self {
        let same_result = match (instr.result(), other.result()) {
            (Some(result), Some(other_result)) => result.reg == other_result.reg,
            _ => false,
        };
        Self {
            both_write_exec: instr.writes_exec() && other.writes_exec(),
            same_result,
            share_a_register: share_an_explicit_register(instr, other),
        }
    }

    fn is_related(self) -> bool {
        self.both_write_exec || self.share_a_register
    }
}

fn share_an_explicit_register(instr: &Instr, other: &Instr) -> bool {
    let mut explicit = instr.regs().filter(|operand| !operand.is_implicit());
    explicit.any(|own| other.regs().any(|operand| operand.reg == own.reg && !operand.is_implicit()))
}

fn instr_on_line(function: &Function, line: LineIdx) -> Option<&Instr> {
    Some(function.instr(function.instr_on_line(line)?))
}

/// The instructions on `lines` of `function`, those closest to `instr` first.
fn ranked_candidates(instr: &Instr, function: &Function, lines: impl Iterator<Item = LineIdx>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for line in lines {
        let Some(other) = instr_on_line(function, line) else { continue };
        candidates.push(Candidate { line, kinship: Kinship::between(instr, other) });
        if candidates.len() == MOST_CANDIDATES {
            break;
        }
    }
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.kinship));
    candidates
}

/// The old lines that were deleted from the gap around a new line.
fn deleted_around(diff: &Diff, new_line: LineIdx) -> impl Iterator<Item = LineIdx> {
    indices(diff.old_gap(new_line)).filter(|&old_line| diff.new_of(old_line).is_none())
}

impl Model {
    /// The new instructions that replaced a deleted one, the likeliest first. They are all that were added in its gap
    /// if it was the only one to go from there, and else those that are related to it.
    pub fn replacements(&self, old: &Stage, new: &Stage, diff: &Diff, old_line: LineIdx) -> Vec<LineIdx> {
        let (Some(old), Some(new)) = (self.function(old), self.function(new)) else { return Vec::new() };
        let Some(deleted) = instr_on_line(&old, old_line) else { return Vec::new() };
        let gap = diff.new_gap(old_line);
        if gap.is_empty() {
            return Vec::new();
        }
        let mut deleted_instrs = deleted_around(diff, gap.start).filter(|&line| old.instr_on_line(line).is_some());
        let others_went_too = deleted_instrs.nth(1).is_some();

        let added = indices(gap).filter(|&new_line| diff.old_of(new_line).is_none());
        let mut candidates = ranked_candidates(deleted, &new, added);
        if others_went_too {
            candidates.retain(|candidate| candidate.kinship.is_related());
        }
        candidates.into_iter().map(|candidate| candidate.line).collect()
    }

    /// The deleted instruction that a new one is part of the expansion of.
    pub(super) fn expanded_from(&self, transition: &Transition, new_line: LineIdx) -> Option<LineIdx> {
        let Transition { old, new, diff, .. } = transition;
        let old_function = self.function(old)?;
        let new_function = self.function(new)?;
        let added = instr_on_line(&new_function, new_line)?;
        let sources = ranked_candidates(added, &old_function, deleted_around(diff, new_line));
        for source in sources.iter().take(MOST_SOURCES_TRIED) {
            if self.replacements(old, new, diff, source.line).contains(&new_line) {
                return Some(source.line);
            }
        }
        None
    }
}
