//! Gives each changed stage of a function its verdict.

use std::sync::Arc;

use super::compare::{Changes, Comparison, compare};
use super::given::Given;
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::{End, Outcome, Summary};
use super::program::Program;
use super::setting::Setting;
use super::witness::{Pair, Witness};
use super::word::Grounds;
use crate::model::{Memo, Model};
use crate::text::Fingerprint;
use crate::trace::{Form, StageIdx, Timeline};

/// One of each style. More are taken only where they reach a new block.
const WANTED_INPUTS: usize = 6;
const MOST_INPUTS: usize = 10;
const MOST_CANDIDATES: u64 = 30;
/// The actions that a seeded input may take in the first stage, beyond a few for each instruction.
const BUDGET: u32 = 3_000;
/// The same for the input that the user set.
const GIVEN_BUDGET: u32 = 1_000_000;
/// No pass makes a run this many times as long.
const GROWTH: u32 = 50;
/// Once the inputs so far take this many actions in one stage, no more are chosen.
const ACTIONS_FOR_A_STAGE: u32 = 20_000;

#[derive(Clone, Debug)]
pub enum Verdict {
    /// On all inputs tried, which proves nothing about others.
    Same,
    Differs(Box<Witness>),
    Unknown(String),
    /// Nothing that is defined can be observed.
    Vacuous,
}

#[derive(Clone, Debug)]
pub struct Judged {
    pub stage: StageIdx,
    /// Against the stage before. `None` for the first.
    pub verdict: Option<Verdict>,
    /// Of the run on the given inputs, where that was asked for.
    pub summary: Option<Summary>,
}

pub struct Simulator {
    given: Given,
    verdicts: Memo<Fingerprint, Arc<[Judged]>>,
}

/// One input, with its run in the latest stage.
struct Trial<'a> {
    input: Input<'a>,
    outcome: Outcome,
    /// That of the first stage.
    budget: u32,
}

impl Verdict {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Differs(_) => "differs",
            Self::Unknown(_) => "unknown",
            Self::Vacuous => "vacuous",
        }
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self::new(Given::default())
    }
}

impl Simulator {
    pub fn new(given: Given) -> Self {
        Self { given, verdicts: Memo::new(200_000) }
    }

    /// The changed MIR stages before `end`, without summaries.
    pub fn verdicts(&self, model: &Model, timeline: &Timeline, end: StageIdx) -> Arc<[Judged]> {
        let stages: Vec<_> = timeline.stages.iter().map(|stage| (stage.key, &stage.pass.name)).collect();
        self.verdicts
            .get(Fingerprint::of((&stages, end)), stages.len(), || self.judge(model, timeline, end, false).into())
    }

    /// All changed MIR stages, each with what its run on the given inputs gave.
    pub fn runs(&self, model: &Model, timeline: &Timeline) -> Vec<Judged> {
        self.judge(model, timeline, timeline.stages.len_idx(), true)
    }

    fn judge(&self, model: &Model, timeline: &Timeline, end: StageIdx, summarises: bool) -> Vec<Judged> {
        let setting = Setting::new(model, timeline);
        let mut judged = Vec::new();
        let mut trials = Vec::new();
        let mut previous: Option<Program> = None;
        for stage in timeline.changed_stages().filter(|&stage| stage < end && timeline.stages[stage].form == Form::Mir)
        {
            let Some(function) = model.function(&timeline.stages[stage]) else { continue };
            let architecture = function.target.architecture;
            if !architecture.semantics.is_modelled() {
                let reason = format!("the instructions of {} are not modelled", architecture.name);
                let verdict = if judged.is_empty() { None } else { Some(Verdict::Unknown(reason)) };
                judged.push(Judged { stage, verdict, summary: None });
                continue;
            }
            let program = Program::new(function, &setting, stage);
            let (verdict, summary) = match &previous {
                None => {
                    trials = self.choose_inputs(&program, &setting, summarises);
                    (None, if summarises { Some(trials[0].outcome.summary()) } else { None })
                }
                Some(before) => {
                    let pass = timeline.stages[stage].label();
                    let (verdict, summary) = step([before, &program], &setting, &mut trials, &pass, summarises);
                    (Some(verdict), summary)
                }
            };
            judged.push(Judged { stage, verdict, summary });
            previous = Some(program);
        }
        judged
    }

    /// Prefers inputs on which the first stage ends, and for which it promises something. The given input comes first.
    fn choose_inputs<'a>(&'a self, program: &Program, setting: &'a Setting, keeps_first: bool) -> Vec<Trial<'a>> {
        let is_set = !self.given.registers.is_empty() || !self.given.memory.is_empty();
        let mut trials: Vec<Trial> = Vec::new();
        let mut unfit = Vec::new();
        let mut reached = vec![false; program.blocks.len()];
        let (mut fit_count, mut actions) = (0, 0);
        for offset in 0..MOST_CANDIDATES {
            let seed = self.given.seed.wrapping_add(offset);
            let input = Input::new(&self.given, seed, program.function.target.architecture, &setting.constants);
            let budget =
                4 * program.function.instr_count() as u32 + if is_set && offset == 0 { GIVEN_BUDGET } else { BUDGET };
            let (outcome, _) = Machine::new(program, setting, &input).run(budget);
            let is_fit = outcome.end == End::Returned && !outcome.grounds.any_of(Grounds::UNFIT_INPUT);
            let reaches_more = outcome.reached_blocks.iter().zip(&reached).any(|(&now, &before)| now && !before);
            if is_fit && (fit_count < WANTED_INPUTS || reaches_more) {
                for (before, now) in reached.iter_mut().zip(&outcome.reached_blocks) {
                    *before |= now;
                }
                (fit_count, actions) = (fit_count + 1, actions + outcome.last.tick);
                trials.push(Trial { input, outcome, budget });
            } else if offset == 0 && keeps_first {
                trials.push(Trial { input, outcome, budget });
            } else if !is_fit {
                unfit.push(Trial { input, outcome, budget });
            }
            let is_covered = fit_count >= WANTED_INPUTS && !reached.contains(&false);
            if is_covered || fit_count >= MOST_INPUTS || actions > ACTIONS_FOR_A_STAGE {
                break;
            }
        }
        // Where none is fit, one that ends may still show that nothing changes, and any other says what is in the way.
        unfit.sort_by_key(|trial| trial.outcome.end != End::Returned);
        if fit_count == 0 {
            trials.extend(unfit.into_iter().take(1));
        }
        trials
    }
}

fn step(
    programs: [&Program; 2],
    setting: &Setting,
    trials: &mut [Trial],
    pass: &str,
    summarises: bool,
) -> (Verdict, Option<Summary>) {
    let changes = Changes::between(programs[0], programs[1]);
    let mut summary = None;
    let (mut witness, mut excused, mut unfit, mut is_same, mut is_vacuous) = (None, None, None, false, false);
    for trial in trials {
        let size = 4 * programs[1].function.instr_count() as u32;
        let budget = size
            + match trial.outcome.end {
                End::Returned => trial.outcome.last.tick.saturating_mul(GROWTH).min(4 * GIVEN_BUDGET) + BUDGET,
                _ => trial.budget,
            };
        let (mut outcome, _) = Machine::new(programs[1], setting, &trial.input).run(budget);
        if summarises && summary.is_none() {
            summary = Some(outcome.summary());
        }
        match compare(&trial.outcome, &outcome, &changes, &trial.input) {
            Comparison::Same => is_same = true,
            Comparison::Vacuous => is_vacuous = true,
            Comparison::Unfit(reason) => unfit = unfit.or(Some(reason)),
            Comparison::Excused(reason) => excused = excused.or(Some(reason)),
            Comparison::Differs(difference) => {
                if witness.as_ref().is_none_or(|witness: &Witness| !witness.is_certain) {
                    let pair = Pair { programs, setting, changes: &changes, budget };
                    witness = Some(Witness::new(&pair, &trial.input, difference, pass));
                }
            }
        }
        outcome.inherit(&trial.outcome);
        trial.outcome = outcome;
    }
    let verdict = match (witness, excused, unfit) {
        (Some(witness), _, _) => Verdict::Differs(Box::new(witness)),
        (_, Some(reason), _) => Verdict::Unknown(reason),
        _ if is_same => Verdict::Same,
        (_, _, Some(reason)) if !is_vacuous => Verdict::Unknown(reason),
        _ => Verdict::Vacuous,
    };
    (verdict, summary)
}
