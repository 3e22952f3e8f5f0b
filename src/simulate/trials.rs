//! Runs one stage on each of a function's inputs, and compares each run with that of the stage before.

use std::sync::{Mutex, PoisonError};
use std::thread;

use super::compare::{Changes, Comparison, compare};
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::{End, Outcome, Summary};
use super::program::Program;
use super::setting::Setting;

/// The actions that a seeded input may take in the first stage, beyond a few for each instruction.
pub const BUDGET: u32 = 3_000;
/// The same for the input that the user set.
pub const GIVEN_BUDGET: u32 = 1_000_000;
/// No pass makes a run this many times as long.
const GROWTH: u32 = 50;
/// Fewer actions than this are over as soon as a thread has started.
const LEAST_ACTIONS_OF_A_THREAD: usize = 1_000;

/// One input, with its run in the latest stage.
pub struct Trial<'a> {
    pub input: Input<'a>,
    pub outcome: Outcome,
    /// That of the first stage.
    pub budget: u32,
}

/// The stage that the trials run next.
pub struct NextStage<'a> {
    pub program: &'a Program,
    pub setting: &'a Setting,
    pub changes: &'a Changes,
    /// Whether the run on the first input is to be summed up.
    pub summarises: bool,
}

/// What one trial gave in that stage.
pub struct Tried {
    pub comparison: Comparison,
    pub budget: u32,
    pub summary: Option<Summary>,
}

impl NextStage<'_> {
    /// Leaves each new run in its trial. The results are in the order of the trials.
    ///
    /// The threads are not rayon's, since a step in the UI needs that pool and must not wait for a run.
    pub fn run(&self, trials: &mut [Trial], cores: usize) -> Vec<Tried> {
        let actions: usize = trials.iter().map(|trial| trial.outcome.last.tick as usize).sum();
        let threads = cores.min(trials.len()).min(actions / LEAST_ACTIONS_OF_A_THREAD);
        let mut results: Vec<Option<Tried>> = trials.iter().map(|_| None).collect();
        let waiting = Mutex::new(trials.iter_mut().zip(&mut results).enumerate());
        let take_next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some((position, (trial, result))) = take_next() {
                *result = Some(self.run_one(trial, self.summarises && position == 0));
            }
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(work);
            }
            work();
        });
        results.into_iter().flatten().collect()
    }

    fn run_one(&self, trial: &mut Trial, summarises: bool) -> Tried {
        let size = 4 * self.program.function.instr_count() as u32;
        let budget = size
            + match trial.outcome.end {
                End::Returned => trial.outcome.last.tick.saturating_mul(GROWTH).min(4 * GIVEN_BUDGET) + BUDGET,
                _ => trial.budget,
            };
        let mut outcome = Machine::new(self.program, self.setting, &trial.input).expecting(&trial.outcome).run(budget);
        let summary = if summarises { Some(outcome.summary()) } else { None };
        let comparison = compare(&trial.outcome, &outcome, self.changes, &trial.input);
        outcome.inherit(&trial.outcome);
        trial.outcome = outcome;
        Tried { comparison, budget, summary }
    }
}
