//! One stage's run on one input, to step through and to read registers from.

use index_vec::IndexVec;

use super::inputs::Input;
use super::machine::Machine;
use super::outcome::End;
use super::program::Program;
use super::reading::Reading;
use super::setting::Setting;
use super::simulator::Task;
use super::tape::{Access, Moment, Tape};
use super::word::{Value, Word, ones};
use crate::mir::{Function, InstrIdx, Operand};
use crate::target::Op;
use crate::target::meaning::{CellIdx, CellKey, RegArg, Space};
use crate::trace::{StageIdx, Timeline};

/// In actions. A tape has a bound of its own on memory.
const BUDGET: u32 = 200_000;

index_vec::define_index_type! {
    /// One execution of one instruction, in the order of the run.
    pub struct StepIdx = u32;
}

struct Step {
    at: InstrIdx,
    tick: u32,
    /// How often control had gone back to an earlier block.
    lap: u32,
}

pub struct Recording {
    program: Program,
    tape: Tape,
    steps: IndexVec<StepIdx, Step>,
    rounds: IndexVec<InstrIdx, Vec<StepIdx>>,
    pub end: End,
    pub threads: usize,
}

/// What one execution gave, in short.
pub enum Product {
    Value(Reading),
    Branch { is_taken: bool },
    Nothing,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Step(StepIdx),
    /// Nothing has written it since the function was entered.
    Entry,
    /// It was loaded from where the thread had not stored.
    InitialMemory,
}

impl Task<'_> {
    /// Records stages of this function, or of another run of it, on the same input. Each is `None` unless it is MIR of
    /// a target that is modelled.
    pub fn record(self, stages: &[(&Timeline, StageIdx)]) -> Vec<Option<Recording>> {
        let own = Setting::new(self.model, self.timeline);
        let record = |&(timeline, stage): &(&Timeline, StageIdx)| {
            let function = self.model.function(&timeline.stages[stage])?;
            let architecture = function.target.architecture;
            if !architecture.semantics.is_modelled() {
                return None;
            }
            let mut foreign = None;
            if !std::ptr::eq(timeline, self.timeline) {
                // Seeded values are drawn from the constants, and must be the same in both runs.
                let mut setting = Setting::new(self.model, timeline);
                setting.constants.clone_from(&own.constants);
                foreign = Some(setting);
            }
            let setting = foreign.as_ref().unwrap_or(&own);
            let program = Program::with_operands(function, setting, timeline.last_change(stage));
            let input = Input::new(self.given, timeline, architecture, setting);
            let (outcome, tape) = Machine::new(&program, setting, &input).record(BUDGET, None);
            Some(Recording::new(program, tape, outcome.end, outcome.threads))
        };
        stages.iter().map(record).collect()
    }
}

/// The order of execution.
impl Recording {
    fn new(program: Program, tape: Tape, end: End, threads: usize) -> Self {
        let function = &*program.function;
        let mut steps: IndexVec<StepIdx, Step> = IndexVec::new();
        let mut rounds: IndexVec<InstrIdx, Vec<StepIdx>> = function.instr_indices().map(|_| Vec::new()).collect();
        let mut lap = 0;
        for moment in tape.moments.iter().filter(|moment| moment.is_main) {
            let Some(at) = moment.when.at else { continue };
            let is_again = rounds[at].last().is_some_and(|&last| steps[last].lap == lap);
            let goes_back = steps.last().is_some_and(|last| function.block_of(at) < function.block_of(last.at));
            lap += u32::from(is_again || goes_back);
            rounds[at].push(steps.push(Step { at, tick: moment.when.tick, lap }));
        }
        Self { program, tape, steps, rounds, end, threads }
    }

    pub fn function(&self) -> &Function {
        &self.program.function
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn instr_of(&self, step: StepIdx) -> InstrIdx {
        self.steps[step].at
    }

    /// Each execution of an instruction.
    pub fn rounds(&self, at: InstrIdx) -> &[StepIdx] {
        &self.rounds[at]
    }

    /// How often a step's instruction had run before it.
    pub fn round_of(&self, step: StepIdx) -> usize {
        self.rounds(self.instr_of(step)).partition_point(|&earlier| earlier < step)
    }

    /// The execution of an instruction in the same round of its loop as `now`, else the last before, else the first.
    pub fn step_near(&self, at: InstrIdx, now: StepIdx) -> Option<StepIdx> {
        let rounds = self.rounds(at);
        let lap = self.steps.get(now)?.lap;
        let so_far = rounds.partition_point(|&step| self.steps[step].lap <= lap);
        rounds.get(so_far.saturating_sub(1)).copied()
    }

    pub fn are_in_one_round(&self, a: StepIdx, b: StepIdx) -> bool {
        self.steps[a].lap == self.steps[b].lap
    }

    fn moment(&self, step: StepIdx) -> &Moment {
        self.tape.moment(self.steps[step].tick)
    }

    /// The step that an action belongs to. An instruction's first action may come before its main one.
    fn step_of_tick(&self, tick: u32) -> Option<StepIdx> {
        let moment = self.tape.moment(tick);
        let rounds = self.rounds(moment.when.at?);
        let next = rounds.partition_point(|&step| self.steps[step].tick < tick);
        let distance = |step: &&StepIdx| self.steps[**step].tick.abs_diff(tick);
        rounds[next.saturating_sub(1)..].iter().take(2).min_by_key(distance).copied()
    }

    /// Whether the run came here by a value that is undefined or not modelled.
    pub fn is_guess(&self, step: StepIdx) -> bool {
        self.moment(step).is_guess
    }
}

/// Values.
impl Recording {
    pub fn exec_on_entry(&self) -> u64 {
        self.exec_before(1)
    }

    fn exec_before(&self, tick: u32) -> u64 {
        let halves = self.program.exec.iter().enumerate();
        halves.map(|(half, &cell)| self.tape.value_before(cell, tick).of(0).bits << (32 * half)).sum()
    }

    /// Exec before and after a step. `None` on a target without it.
    pub fn exec_around(&self, step: StepIdx) -> Option<[u64; 2]> {
        let tick = self.steps[step].tick;
        if self.program.exec.is_empty() { None } else { Some([self.exec_before(tick), self.exec_before(tick + 1)]) }
    }

    fn operand(&self, step: StepIdx, position: usize) -> Option<(&RegArg, bool)> {
        let at = self.instr_of(step);
        let is_def = self.function().instr(at).operands.get(position)?.reg()?.is_def();
        Some((self.program.operands[at][position].as_ref()?, is_def))
    }

    /// What an operand's register holds: after the step for a def, and before it for a use.
    pub fn register(&self, step: StepIdx, position: usize) -> Option<Reading> {
        let (register, is_def) = self.operand(step, position)?;
        let moment = self.moment(step);
        let tick = moment.when.tick + u32::from(is_def);
        let total = register.stored_bits();
        let bits = match total / register.elements {
            element @ 1..=64 if register.elements > 1 => element,
            _ if total <= 64 => total,
            _ => 32,
        };
        let offsets = (0..total).step_by(bits.max(1) as usize);
        let pieces: Vec<Value> = offsets.map(|offset| self.bits_before(register, offset, bits as u8, tick)).collect();
        // A lane access reaches threads that are off, and so does an instruction that runs for the whole wave.
        let is_for_all = matches!(self.function().op(self.instr_of(step)), Op::ReadLane | Op::WriteLane);
        let is_scalar = !register.is_vector && pieces.iter().all(|piece| matches!(piece, Value::Same(_)));
        let threads = if is_scalar || is_for_all { ones(self.threads as u8) } else { moment.active };
        if pieces.is_empty() { None } else { Some(self.reading(pieces, bits as u8, threads)) }
    }

    fn reading(&self, pieces: Vec<Value>, bits: u8, threads: u64) -> Reading {
        Reading { pieces, bits, threads, is_of_cpu: self.threads == 1 }
    }

    fn bits_before(&self, register: &RegArg, offset: u32, bits: u8, tick: u32) -> Value {
        let mut value = Value::Same(Word::default());
        let mut done = 0;
        while done < bits
            && let Some((cell, shift, width)) = register.piece_at(offset + u32::from(done), bits - done)
        {
            let held = self.tape.value_before(cell, tick);
            value = value.zip(held, |low, word| low.with_field(done, width, word.field(shift, width)));
            done += width;
        }
        value
    }

    /// The first result, else what is stored, else whether it branched, else a flag that it sets.
    pub fn product(&self, step: StepIdx) -> Product {
        let moment = self.moment(step);
        let operands = &self.function().instr(self.instr_of(step)).operands;
        let written = |is_implicit: bool| {
            let is_wanted = |(position, operand): &(usize, &Operand)| {
                let Some((register, true)) = self.operand(step, *position) else { return false };
                // A printed `implicit-def` need not be written.
                let is_written = register.cells.iter().any(|cell| moment.writes.contains(cell));
                operand.reg().is_some_and(|own| own.is_implicit() == is_implicit) && (is_written || !is_implicit)
            };
            let mut wanted = operands.iter().enumerate().filter(is_wanted);
            // A call lists its results after the return address and the stack pointer.
            let is_call = self.threads == 1 && self.function().instr(self.instr_of(step)).clobbers().is_some();
            let (position, _) = if is_call { wanted.next_back()? } else { wanted.next()? };
            self.register(step, position)
        };
        match (written(false).or_else(|| self.stored(step)), moment.is_taken) {
            (Some(reading), _) => Product::Value(reading),
            (None, Some(is_taken)) => Product::Branch { is_taken },
            (None, None) => written(true).map_or(Product::Nothing, Product::Value),
        }
    }

    fn stored(&self, step: StepIdx) -> Option<Reading> {
        let moment = self.moment(step);
        let stores: Vec<&Access> = moment.accesses.iter().filter(|access| access.is_store).collect();
        if let [low, high] = stores[..]
            && low.bits == 32
        {
            let both = low.value.zip(&high.value, |a, b| a.with_field(32, high.bits, b));
            return Some(self.reading(vec![both], 32 + high.bits, moment.active));
        }
        let pieces = stores.iter().map(|store| store.value.clone()).collect();
        Some(self.reading(pieces, stores.first()?.bits, moment.active))
    }

    /// Where a step loads or stores first.
    pub fn address(&self, step: StepIdx) -> Option<(Space, Reading)> {
        let moment = self.moment(step);
        let access = moment.accesses.first()?;
        let threads = if moment.active == 0 && access.space == Space::Constant { 1 } else { moment.active };
        Some((access.space, self.reading(vec![access.address.clone()], access.address_bits, threads)))
    }

    /// Where a thread's value of an operand comes from. For a def, that is what the instruction loads or passes on.
    /// `None` for a def that it computes itself.
    pub fn origin(&self, step: StepIdx, position: usize, thread: usize) -> Option<Origin> {
        let (register, is_def) = self.operand(step, position)?;
        let moment = self.moment(step);
        if !is_def {
            return self.last_writer(&register.cells, moment.when.tick, thread);
        }
        if let Some(load) = moment.accesses.iter().find(|access| !access.is_store) {
            return match load.store_seen_by(thread) {
                Some(tick) => self.step_of_tick(tick).map(Origin::Step),
                None => Some(Origin::InitialMemory),
            };
        }
        match self.function().op(self.instr_of(step)) {
            Op::Move | Op::Phi | Op::Spill { .. } if !moment.reads.is_empty() => {
                self.last_writer(&moment.reads, moment.when.tick, thread)
            }
            _ => None,
        }
    }

    fn last_writer(&self, cells: &[CellIdx], tick: u32, thread: usize) -> Option<Origin> {
        let writers = cells.iter().filter_map(|&cell| self.tape.writer_before(cell, tick, thread));
        let Some(writer) = writers.max() else { return Some(Origin::Entry) };
        // A PHI's value passes through a hidden register, which the predecessor fills.
        if cells.iter().all(|&cell| matches!(self.program.cells.keys[cell], CellKey::Hidden(..))) {
            return self.last_writer(&self.tape.moment(writer).reads, writer, thread);
        }
        self.step_of_tick(writer).map(Origin::Step)
    }
}
