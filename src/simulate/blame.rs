//! Finds the instruction at which a difference begins, from what one thread did in both stages.
//!
//! Both stages are run again with a [`Tape`]. The search starts where the difference shows, or else where the two runs
//! go to different blocks. From there it goes back through the sources of each action, as long as one has a value that
//! the earlier stage never had. The action that made the first such value is blamed.
//!
//! This is a heuristic: a wrong value that the earlier stage also had, for another reason, ends the search too soon.

use rustc_hash::FxHashSet;

use super::compare::Difference;
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::{End, When};
use super::program::Program;
use super::tape::Tape;
use super::witness::Pair;
use crate::mir::{Function, InstrIdx};
use crate::target::Op;

/// The instruction where the later stage first goes wrong, and the one where that shows.
pub fn blame(pair: &Pair, input: &Input, difference: Difference) -> (Option<InstrIdx>, Option<InstrIdx>) {
    let thread = difference.thread().unwrap_or(0);
    let record = |program| Machine::new(program, pair.setting, input).record(pair.budget, Some(thread));
    let (_, before) = record(pair.programs[0]);
    let (outcome, after) = record(pair.programs[1]);
    let shown = match difference {
        Difference::Seen { after: Some(seen), .. } | Difference::Order { after: seen, .. } => Some(seen.when),
        _ => None,
    };
    let fork = fork(pair, &before, &after).filter(|fork| shown.is_none_or(|shown| fork.tick < shown.tick));
    let source = shown.or(fork).map(|when| first_strange_value(pair, [&before, &after], thread, when));
    let at = match (source, fork) {
        // No strange value leads to what shows, so the other way that control took is at fault.
        (Some(source), Some(fork)) if Some(source) == shown => fork.at,
        // The value is strange only because the earlier stage never came to this instruction.
        (Some(source), Some(fork)) if fork.tick < source.tick && is_only_reached_now(pair, &before, source) => fork.at,
        (Some(source), None) if Some(source) == shown => producer(pair.programs[1], &after, source, difference).at,
        (Some(source), _) => source.at,
        (None, _) if outcome.end == End::Returned => None,
        (None, _) => outcome.last.at,
    };
    (at, shown.and_then(|when| when.at))
}

/// Whether the earlier stage has the same instruction, and did not run it.
fn is_only_reached_now(pair: &Pair, before: &Tape, when: When) -> bool {
    let [old, new] = pair.programs.map(|program| &*program.function);
    let is_same = |at: InstrIdx| when.at.is_some_and(|own| new.instr(own).exact_key == old.instr(at).exact_key);
    old.instr_indices().any(is_same) && !before.moments.iter().filter_map(|moment| moment.when.at).any(is_same)
}

/// For a wrong value that the earlier stage had somewhere too, as it may have a 0: the action that computed it.
fn producer(program: &Program, tape: &Tape, shown: When, difference: Difference) -> When {
    let Difference::Seen { key, after: Some(wrong), .. } = difference else { return shown };
    let mut when = shown;
    loop {
        let only_moves =
            when.at.is_some_and(|at| matches!(program.function.op(at), Op::Move | Op::Phi | Op::RegSequence));
        // A store reads its address before its data.
        match tape.sources(when.tick, key.thread.into()).iter().rfind(|(word, _)| word.bits == wrong.word.bits) {
            Some(&(_, Some(tick))) if tick < when.tick && (only_moves || when == shown) => {
                when = tape.moment(tick).when;
            }
            _ => return when,
        }
    }
}

/// The last action of the later stage before the two runs go to different blocks. Only blocks that both stages have
/// are compared, and none if the pass may have renumbered them.
fn fork(pair: &Pair, before: &Tape, after: &Tape) -> Option<When> {
    let [old, new] = pair.programs.map(|program| &*program.function);
    if old.block_count() != new.block_count() {
        return None;
    }
    let visits = |function: &Function, tape: &Tape| {
        let mut visits: Vec<(u32, When)> = Vec::new();
        for action in &tape.moments {
            let Some(at) = action.when.at.filter(|&at| function.op(at) != Op::Phi) else { continue };
            match visits.last_mut() {
                Some((number, last)) if *number == function.block_number_of(at) && last.at <= Some(at) => {
                    *last = action.when
                }
                _ => visits.push((function.block_number_of(at), action.when)),
            }
        }
        visits
    };
    let (old, new) = (visits(old, before), visits(new, after));
    let parting = old.iter().zip(&new).position(|(old, new)| old.0 != new.0)?;
    Some(new[parting.checked_sub(1)?].1)
}

/// Goes back from an action through the values that the earlier stage never had, to the first of them.
fn first_strange_value(pair: &Pair, [before, after]: [&Tape; 2], thread: usize, mut when: When) -> When {
    let defined = before.words_of(thread).into_iter().filter(|word| word.undefined as u32 != u32::MAX);
    let familiar: FxHashSet<u64> = defined.map(|word| word.bits).collect();
    // The pass that lays out the frame gives the stack pointer a new value, and rightly so.
    let [old, new] = pair.programs;
    let new_pointer = if old.is_lowered == new.is_lowered { None } else { new.stack_pointer };
    let sets_up_frame = |tick: u32| new_pointer.is_some_and(|pointer| after.moment(tick).writes.contains(&pointer));
    loop {
        let sources = after.sources(when.tick, thread);
        let strange_writer = sources.iter().find_map(|&(word, writer)| match writer {
            Some(tick) if tick < when.tick && !familiar.contains(&word.bits) && !sets_up_frame(tick) => Some(tick),
            _ => None,
        });
        let Some(tick) = strange_writer else { return when };
        when = after.moment(tick).when;
    }
}
