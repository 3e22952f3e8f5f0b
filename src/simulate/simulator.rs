//! Gives each changed stage of a function its verdict.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::compare::{Changes, Comparison};
use super::definition::definition;
use super::given::Given;
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::{End, Summary};
use super::program::Program;
use super::setting::Setting;
use super::trials::{BUDGET, GIVEN_BUDGET, NextStage, Trial, Tried};
use super::witness::{Pair, Witness};
use super::word::Grounds;
use crate::model::{Memo, Model};
use crate::text::Fingerprint;
use crate::trace::{Form, StageIdx, Timeline};

/// One of each style. More are taken only where they reach a new block.
const INPUTS_FOR_A_WAVE: usize = 6;
/// A CPU's input has one value where a wave's has 64, so it gets one for each instruction, within these bounds.
const INPUTS_FOR_A_CPU: RangeInclusive<usize> = 18..=150;
const MOST_FURTHER_INPUTS: usize = 4;
/// Once so many inputs were tried in vain, no more are.
const MOST_PASSED_OVER: usize = 24;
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

/// Those of one function.
#[derive(Debug, Default)]
pub struct Verdicts {
    /// The changed MIR stages, in order.
    pub stages: Vec<Judged>,
    /// The first seed on which the function ends and promises something, or else the given one.
    pub fit_seed: u64,
}

pub struct Simulator {
    verdicts: Memo<Fingerprint, Option<Arc<Verdicts>>>,
}

/// What to run, and on what.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub model: &'a Model,
    pub timeline: &'a Timeline,
    pub given: &'a Given,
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

impl Verdicts {
    /// `None` for the first MIR stage, and for one that changed nothing or is no MIR.
    pub fn of(&self, stage: StageIdx) -> Option<&Verdict> {
        self.stages.iter().find(|judged| judged.stage == stage)?.verdict.as_ref()
    }

    pub fn witnesses(&self) -> impl Iterator<Item = (StageIdx, &Witness)> {
        self.stages.iter().filter_map(|judged| match &judged.verdict {
            Some(Verdict::Differs(witness)) => Some((judged.stage, &**witness)),
            _ => None,
        })
    }
}

impl Default for Simulator {
    fn default() -> Self {
        Self { verdicts: Memo::new(200_000) }
    }
}

impl Simulator {
    /// Of the stages before `end`, without summaries. It gives up with `None` once `is_cancelled` holds.
    pub fn verdicts(&self, task: Task, end: StageIdx, is_cancelled: &dyn Fn() -> bool) -> Option<Arc<Verdicts>> {
        let stages: Vec<_> = task.timeline.stages.iter().map(|stage| (stage.key, &stage.pass.name)).collect();
        // A kernel and a function with the same code start with other registers.
        let key = Fingerprint::of((&stages, definition(task.timeline), end, task.given));
        // On a thread of the pool, the other cores are busy with other functions.
        let cores = if rayon::current_thread_index().is_some() { 1 } else { rayon::current_num_threads() };
        let verdicts =
            self.verdicts.get(key, stages.len(), || task.judge(end, false, cores, is_cancelled).map(Arc::new));
        if verdicts.is_none() {
            self.verdicts.forget(&key);
        }
        verdicts
    }
}

impl<'a> Task<'a> {
    /// All changed MIR stages, each with what its run on the given inputs gave.
    pub fn runs(self) -> Vec<Judged> {
        self.judge(self.timeline.stages.len_idx(), true, 1, &|| false).unwrap_or_default().stages
    }

    fn judge(self, end: StageIdx, summarises: bool, cores: usize, is_cancelled: &dyn Fn() -> bool) -> Option<Verdicts> {
        let Self { model, timeline, given } = self;
        let setting = Setting::new(model, timeline);
        let mut verdicts = Verdicts { stages: Vec::new(), fit_seed: given.seed };
        let mut trials = Vec::new();
        let mut previous: Option<Program> = None;
        for stage in timeline.changed_stages().filter(|&stage| stage < end && timeline.stages[stage].form == Form::Mir)
        {
            if is_cancelled() {
                return None;
            }
            let Some(function) = model.function(&timeline.stages[stage]) else { continue };
            let architecture = function.target.architecture;
            if !architecture.semantics.is_modelled() {
                let reason = format!("the instructions of {} are not modelled", architecture.title());
                let verdict = if verdicts.stages.is_empty() { None } else { Some(Verdict::Unknown(reason)) };
                verdicts.stages.push(Judged { stage, verdict, summary: None });
                continue;
            }
            let program = Program::new(function, &setting, stage);
            let (verdict, summary) = match &previous {
                None => {
                    trials = self.choose_inputs(&program, stage, &setting, summarises);
                    verdicts.fit_seed = trials[0].input.seed;
                    (None, if summarises { Some(trials[0].outcome.summary()) } else { None })
                }
                Some(before) => {
                    let pass = timeline.stages[stage].label();
                    let (verdict, summary) =
                        judge_pass([before, &program], &setting, &mut trials, &pass, summarises, cores);
                    (Some(verdict), summary)
                }
            };
            verdicts.stages.push(Judged { stage, verdict, summary });
            previous = Some(program);
        }
        Some(verdicts)
    }

    /// Prefers inputs on which the first stage ends, and for which it promises something. The given input comes first.
    fn choose_inputs(
        self,
        program: &Program,
        stage: StageIdx,
        setting: &'a Setting,
        keeps_first: bool,
    ) -> Vec<Trial<'a>> {
        let first_input = Input::new(self.given, self.timeline, program.function.target.architecture, setting);
        let mut trials: Vec<Trial> = Vec::new();
        let mut unfit = Vec::new();
        // Where llc packs the objects, an access that strays from one lands in another.
        let mut spread = None;
        if setting.cpu.is_some() && program.addressed_slots.len() > 1 {
            let objects = &mut spread.insert(Program::new(program.function.clone(), setting, stage)).objects;
            objects.extend(setting.spread_objects.iter().filter(|(slot, _)| !slot.is_fixed_slot()));
        }
        let mut reached = vec![false; program.blocks.len()];
        let (mut fit_count, mut actions) = (0, 0);
        let (wanted, most_actions) = match setting.cpu {
            Some(_) => {
                let count = program.function.instr_count();
                (count.clamp(*INPUTS_FOR_A_CPU.start(), *INPUTS_FOR_A_CPU.end()), 2 * ACTIONS_FOR_A_STAGE)
            }
            None => (INPUTS_FOR_A_WAVE, ACTIONS_FOR_A_STAGE),
        };
        for offset in 0..(wanted + MOST_PASSED_OVER) as u64 {
            let mut input = first_input.clone();
            input.seed = self.given.seed.wrapping_add(offset);
            let is_users = self.given.has_settings() && offset == 0;
            let budget = 4 * program.function.instr_count() as u32 + if is_users { GIVEN_BUDGET } else { BUDGET };
            let mut outcome = Machine::new(program, setting, &input).run(budget);
            if let Some(spread) = &spread {
                outcome.grounds |= Machine::new(spread, setting, &input).run(budget).grounds & Grounds::OUTSIDE_OBJECT;
            }
            let is_fit = outcome.end == End::Returned && !outcome.grounds.any_of(Grounds::UNFIT_INPUT);
            let reaches_more = outcome.reached_blocks.iter().zip(&reached).any(|(&now, &before)| now && !before);
            if is_fit && (fit_count < wanted || reaches_more) {
                for (before, now) in reached.iter_mut().zip(&outcome.reached_blocks) {
                    *before |= now;
                }
                fit_count += 1;
                actions += outcome.last.tick;
                trials.push(Trial { input, outcome, budget });
            } else if offset == 0 && keeps_first {
                trials.push(Trial { input, outcome, budget });
            } else if !is_fit {
                unfit.push(Trial { input, outcome, budget });
            }
            let is_hopeless = fit_count == 0 && unfit.len() >= INPUTS_FOR_A_WAVE + MOST_PASSED_OVER;
            let is_covered = fit_count >= wanted && !reached.contains(&false);
            if is_covered || is_hopeless || fit_count >= wanted + MOST_FURTHER_INPUTS || actions > most_actions {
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

/// Runs the later of two stages on each input, and leaves that run in its trial.
fn judge_pass(
    programs: [&Program; 2],
    setting: &Setting,
    trials: &mut [Trial],
    pass: &str,
    summarises: bool,
    cores: usize,
) -> (Verdict, Option<Summary>) {
    let changes = Changes::between(programs[0], programs[1], pass);
    let mut summary = None;
    let mut witness = None;
    let mut excused = None;
    let mut unfit = None;
    let mut is_same = false;
    let mut is_vacuous = false;
    let tried = NextStage { program: programs[1], setting, changes: &changes, summarises }.run(trials, cores);
    for (trial, Tried { comparison, budget, summary: own_summary }) in trials.iter().zip(tried) {
        summary = summary.or(own_summary);
        match comparison {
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
