//! Finds the instruction at which a difference begins, from what one thread did in both stages.
//!
//! Both stages are run again, and each action is set beside its partner in the other run. The search starts where the
//! difference shows, and goes back through each source that is not what the partner read. If control went another way
//! before that, it starts again from the branch.
//!
//! This is a heuristic: a value that the pass rightly changed may lead it astray, and so may a wrong pairing.

mod fork;
mod runs;

use super::compare::Difference;
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::End;
use super::witness::Pair;
use super::word::Word;
use crate::mir::InstrIdx;
use runs::{Run, Runs, departs};

/// A word that an action read, where its partner read another.
struct Surprise {
    word: Word,
    /// The ticks of the later run that wrote it, and that should have.
    writer: Option<u32>,
    expected_writer: Option<u32>,
    /// The action that wrote the partner's word is gone, or nothing has defined this one.
    has_lost_writer: bool,
}

/// Instructions of the later stage.
#[derive(Clone, Copy, Debug)]
pub struct Blame {
    /// The first whose value goes wrong.
    pub at: Option<InstrIdx>,
    /// The one at which the difference can be observed.
    pub observed_at: Option<InstrIdx>,
    /// `at` did nothing wrong itself, and stands for the branch that followed it.
    pub has_lost_branch: bool,
}

pub fn blame(pair: &Pair, input: &Input, difference: Difference) -> Blame {
    let thread = difference.thread().unwrap_or(0);
    let [(_, before), (outcome, after)] = pair.programs.map(|program| {
        let (outcome, tape) = Machine::new(program, pair.setting, input).record(pair.budget, Some(thread));
        (outcome, Run { program, tape })
    });
    let runs = Runs::new(before, after, thread);
    let shown = match difference {
        Difference::Seen { after: Some(seen), .. } | Difference::Order { after: seen, .. } => Some(seen.when),
        _ => None,
    };
    let mut culprit = shown.map(|when| origin(&runs, when.tick));
    let mut has_lost_branch = false;
    for fork in fork::forks(&runs) {
        // An instruction that the pass left alone explains nothing.
        if culprit.is_none_or(|tick| fork.tick < tick && (fork.is_sure || runs.is_untouched(tick))) {
            has_lost_branch = fork.has_lost_branch;
            culprit = Some(if has_lost_branch { fork.tick } else { origin(&runs, fork.tick) });
        }
    }
    let at = match culprit {
        Some(tick) => runs.after.tape.moment(tick).when.at,
        None if outcome.end == End::Returned => None,
        None => outcome.last.at,
    };
    Blame { at, observed_at: shown.and_then(|when| when.at), has_lost_branch }
}

fn origin(runs: &Runs, mut tick: u32) -> u32 {
    while let Some(earlier) = cause(runs, tick) {
        tick = earlier;
    }
    tick
}

/// The earlier action that made this one go wrong, if it did not do so by itself.
fn cause(runs: &Runs, tick: u32) -> Option<u32> {
    let surprises = surprises(runs, tick);
    for surprise in &surprises {
        if let Some(writer) = surprise.writer.filter(|&writer| runs.went_wrong(writer, surprise.word)) {
            return Some(writer);
        }
    }
    // A new action took the writer's place, such as one with another opcode or a reload from an empty slot.
    for surprise in surprises.iter().filter(|surprise| surprise.has_lost_writer) {
        if let Some(writer) = surprise.writer.filter(|&writer| runs.earlier_tick(writer).is_none()) {
            return Some(writer);
        }
    }
    if !runs.is_untouched(tick) {
        return None;
    }
    // It reads the same register or address as before, so the value went elsewhere or was overwritten.
    for Surprise { writer, expected_writer, .. } in surprises {
        let is_suspect = |&suspect: &u32| !runs.is_untouched(suspect) || !self::surprises(runs, suspect).is_empty();
        if let Some(suspect) = [expected_writer, writer].into_iter().flatten().find(is_suspect) {
            return Some(suspect);
        }
    }
    None
}

/// Of an action without a partner, every source is one.
fn surprises(runs: &Runs, tick: u32) -> Vec<Surprise> {
    let sources = runs.after.tape.sources(tick, runs.thread);
    let partner = runs.earlier_tick(tick);
    let expected = partner.map(|partner| runs.before.tape.sources(partner, runs.thread)).unwrap_or_default();
    let may_be_cause = |&writer: &u32| writer < tick && !sets_up_frame(runs, writer);
    let mut surprises = Vec::new();
    for (position, &(word, writer)) in sources.iter().enumerate() {
        let counterpart = if expected.len() == sources.len() { Some(expected[position]) } else { None };
        let is_surprise = match counterpart {
            Some((earlier, _)) => departs(earlier, word),
            None => expected.iter().all(|&(earlier, _)| earlier.bits != word.bits),
        };
        if is_surprise {
            let earlier_writer = counterpart.and_then(|(_, writer)| writer);
            let expected_writer = earlier_writer.and_then(|writer| runs.later_tick(writer));
            let has_lost_writer = earlier_writer.is_some() && (expected_writer.is_none() || word.undefined != 0);
            let [writer, expected_writer] = [writer, expected_writer].map(|tick| tick.filter(may_be_cause));
            surprises.push(Surprise { word, writer, expected_writer, has_lost_writer });
        }
    }
    surprises
}

/// The pass that lays out the frame gives the stack pointer a new value, and rightly so.
fn sets_up_frame(runs: &Runs, tick: u32) -> bool {
    let (old, new) = (runs.before.program, runs.after.program);
    old.is_lowered != new.is_lowered
        && new.stack_pointer.is_some_and(|pointer| runs.after.tape.moment(tick).writes.contains(&pointer))
}
