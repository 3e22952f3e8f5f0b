//! Where control first goes another way after the pass: to another block, or with the thread turned on or off.

use super::runs::{Run, Runs};
use crate::mir::BlockIdx;
use crate::target::Op;

#[derive(Clone, Copy)]
pub struct Fork {
    /// Of the later run's branch, or its write of exec.
    pub tick: u32,
    /// Otherwise the pass may only have rearranged blocks or masks, and rightly so.
    pub is_sure: bool,
    /// The pass removed the branch, so the tick is that of the last action before its place.
    pub has_lost_branch: bool,
}

/// In the order of the later run.
pub fn forks(runs: &Runs) -> Vec<Fork> {
    let mut forks: Vec<Fork> = [first_other_block(runs), first_other_mask(runs)].into_iter().flatten().collect();
    forks.sort_by_key(|fork| fork.tick);
    forks
}

/// Blocks that only one of the stages has are passed over.
fn first_other_block(runs: &Runs) -> Option<Fork> {
    let (old, new) = (runs.before.function(), runs.after.function());
    let later_block = |block: BlockIdx| new.block_on_line(runs.diff.new_of(old.header_line(block))?);
    let earlier_block = |block: BlockIdx| old.block_on_line(runs.diff.old_of(new.header_line(block))?);
    let mut expected_blocks = runs.before.tape.visits.iter().filter_map(|&(block, _)| later_block(block));
    let mut last_shared = None;
    for &(block, ticks_before) in &runs.after.tape.visits {
        let Some(own_earlier) = earlier_block(block) else { continue };
        let expected = expected_blocks.next();
        if expected == Some(block) {
            last_shared = Some((own_earlier, block));
            continue;
        }
        let (earlier, later) = last_shared?;
        // Both stages have both ways, and they chose differently.
        let is_sure = old.block(earlier).successors.contains(&own_earlier)
            && expected.is_some_and(|expected| new.block(later).successors.contains(&expected));
        let tick = deciding_tick(&runs.after, later, ticks_before)?;
        return Some(Fork { tick, is_sure, has_lost_branch: has_lost_branch(runs, earlier, later, tick) });
    }
    None
}

/// Whether a block that had a branch has none now, and ends on the action of this tick.
fn has_lost_branch(runs: &Runs, earlier: BlockIdx, later: BlockIdx, tick: u32) -> bool {
    let (old, new) = (runs.before.function(), runs.after.function());
    let ends_block = runs.after.tape.moment(tick).when.at.is_some_and(|at| new.block_of(at) == later);
    ends_block
        && old.instrs_of(earlier).any(|at| old.instr(at).is_branch())
        && !new.instrs_of(later).any(|at| new.instr(at).is_branch())
}

/// Of the last branch with a condition that has just run in this block, or else of the last action.
fn deciding_tick(run: &Run, block: BlockIdx, ticks_so_far: u32) -> Option<u32> {
    let function = run.function();
    let so_far = &run.tape.moments[..ticks_so_far as usize];
    for moment in so_far.iter().rev() {
        // A PHI's copy runs in the block before.
        let Some(at) = moment.when.at.filter(|&at| function.op(at) != Op::Phi) else { continue };
        if function.block_of(at) != block {
            break;
        }
        if moment.is_taken.is_some() && function.op(at) != Op::Barrier {
            return Some(moment.when.tick);
        }
    }
    Some(so_far.last()?.when.tick)
}

fn first_other_mask(runs: &Runs) -> Option<Fork> {
    for moment in &runs.after.tape.moments {
        let tick = moment.when.tick;
        if let Some(is_on) = turns_thread_on(&runs.after, tick, runs.thread)
            && let Some(partner) = runs.earlier_tick(tick)
            && turns_thread_on(&runs.before, partner, runs.thread) == Some(!is_on)
        {
            return Some(Fork { tick, is_sure: runs.is_untouched(tick), has_lost_branch: false });
        }
    }
    None
}

/// `None` unless the action writes the thread's bit of exec.
fn turns_thread_on(run: &Run, tick: u32, thread: usize) -> Option<bool> {
    let &half = run.program.exec.get(thread / 32)?;
    if !run.tape.moment(tick).writes.contains(&half) {
        return None;
    }
    Some(run.tape.value_before(half, tick + 1).of(thread).bits >> (thread % 32) & 1 == 1)
}
