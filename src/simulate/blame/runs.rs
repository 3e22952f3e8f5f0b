//! One thread's runs of two stages, with each action set beside the same action of the other run.
//!
//! The diff says which instruction became which. The nth execution of one is the *partner* of the nth of the other.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::{Change, Diff, Numbering};
use crate::mir::{Function, InstrIdx};
use crate::simulate::program::Program;
use crate::simulate::tape::{Moment, Tape};
use crate::simulate::word::Word;

pub struct Run<'a> {
    pub program: &'a Program,
    pub tape: Tape,
}

pub struct Runs<'a> {
    pub before: Run<'a>,
    pub after: Run<'a>,
    pub thread: usize,
    pub diff: Diff,
    /// By the tick of the later run, and of the earlier.
    earlier_ticks: FxHashMap<u32, u32>,
    later_ticks: FxHashMap<u32, u32>,
    /// The ticks of the later run at which an action without a partner gives something new.
    novel: FxHashSet<u32>,
}

/// Whether a word has lost or changed any bit that the earlier one defined.
pub fn departs(earlier: Word, later: Word) -> bool {
    (earlier.bits ^ later.bits | later.undefined) & !earlier.undefined != 0
}

impl Run<'_> {
    pub fn function(&self) -> &Function {
        &self.program.function
    }
}

impl<'a> Runs<'a> {
    pub fn new(before: Run<'a>, after: Run<'a>, thread: usize) -> Self {
        let diff = Diff::of_functions(before.function(), after.function(), Numbering::Shared);
        let (earlier_ticks, later_ticks, novel) = Default::default();
        let mut runs = Self { before, after, thread, diff, earlier_ticks, later_ticks, novel };
        runs.find_partners();
        runs.find_novelties();
        runs
    }

    fn find_partners(&mut self) {
        // A pass may drop a branch that skips code while the thread is off.
        let role = |moment: &Moment| (moment.is_main, moment.active >> self.thread & 1 == 1);
        let mut waiting: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        for moment in self.before.tape.moments.iter().rev() {
            waiting.entry((moment.when.at, role(moment))).or_default().push(moment.when.tick);
        }
        for moment in &self.after.tape.moments {
            if let Some(at) = moment.when.at.and_then(|at| self.earlier_instr(at))
                && let Some(earlier) = waiting.get_mut(&(Some(at), role(moment))).and_then(Vec::pop)
            {
                self.earlier_ticks.insert(moment.when.tick, earlier);
                self.later_ticks.insert(earlier, moment.when.tick);
            }
        }
    }

    /// A new copy, spill or reload is as wrong as what it carries.
    fn find_novelties(&mut self) {
        let familiar: FxHashSet<u64> = self.before.tape.words_of(self.thread).iter().map(|word| word.bits).collect();
        for tick in 1..=self.after.tape.moments.len() as u32 {
            if self.earlier_ticks.contains_key(&tick) {
                continue;
            }
            let is_new = |word: &Word| word.undefined == 0 && !familiar.contains(&word.bits);
            let is_wrong =
                |&(word, writer): &(Word, Option<u32>)| writer.is_some_and(|writer| self.went_wrong(writer, word));
            if self.after.tape.results(tick, self.thread).iter().any(is_new)
                || self.after.tape.sources(tick, self.thread).iter().any(is_wrong)
            {
                self.novel.insert(tick);
            }
        }
    }

    fn earlier_instr(&self, at: InstrIdx) -> Option<InstrIdx> {
        self.before.function().instr_on_line(self.diff.old_of(self.after.function().line_of(at))?)
    }

    pub fn earlier_tick(&self, later: u32) -> Option<u32> {
        self.earlier_ticks.get(&later).copied()
    }

    pub fn later_tick(&self, earlier: u32) -> Option<u32> {
        self.later_ticks.get(&earlier).copied()
    }

    /// Whether the action at this tick of the later run gave other results than it should have. `word` is one of them.
    pub fn went_wrong(&self, tick: u32, word: Word) -> bool {
        let Some(partner) = self.earlier_tick(tick) else { return self.novel.contains(&tick) };
        let expected = self.before.tape.results(partner, self.thread);
        let given = self.after.tape.results(tick, self.thread);
        if expected.len() == given.len() {
            expected.into_iter().zip(given).any(|(earlier, later)| later == word && departs(earlier, later))
        } else {
            expected.into_iter().all(|earlier| departs(earlier, word))
        }
    }

    /// Whether the pass left the instruction of this tick as it was, and where it was.
    pub fn is_untouched(&self, tick: u32) -> bool {
        let Some(at) = self.after.tape.moment(tick).when.at else { return true };
        let line = self.after.function().line_of(at);
        matches!(self.diff.change(line), Change::Kept | Change::Renumbered | Change::Flags) && !self.diff.is_moved(line)
    }
}
