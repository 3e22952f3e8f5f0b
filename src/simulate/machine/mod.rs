//! Runs a program on one wave.

mod compute;
mod cpu;
mod effects;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::events::{Counts, Events};
use super::inputs::Input;
use super::memory::Memory;
use super::outcome::{End, Key, Outcome, What, When};
use super::program::{Action, Program};
use super::setting::Setting;
use super::tape::{Moment, Tape};
use super::word::{Grounds, Value, Word, mix, ones, threads_in};
use crate::mir::BlockIdx;
use crate::target::Name;
use crate::target::meaning::{CellIdx, CellKey, Ending, Operation, Site, Temp, Widening, stable_hash};

/// Bounds the memory of a run, in words that threads store.
const MOST_STORES: u64 = 1 << 20;

/// The result of a step that has none.
const NO_VALUE: Value = Value::Same(Word { bits: 0, undefined: 0, grounds: Grounds::NONE });

enum Flow {
    On,
    Jump(u32),
    End(Ending),
}

pub struct Machine<'a> {
    program: &'a Program,
    setting: &'a Setting,
    input: &'a Input<'a>,
    threads: usize,
    cells: IndexVec<CellIdx, Value>,
    temps: Vec<Value>,
    memory: Memory<'a>,
    entry_exec: u64,
    /// The threads that the current action runs for.
    active: u64,
    /// The same, from the last action that had any.
    last_active: u64,
    now: When,
    grounds: Grounds,
    event_counts: FxHashMap<Name, Counts>,
    events: Events,
    /// Arbitrary bits, the same in every stage.
    garbage: Value,
    tape: Option<Tape>,
    has_moved_stack_pointer: bool,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, setting: &'a Setting, input: &'a Input) -> Self {
        let wave = program.function.target.wave;
        let threads = wave.map_or(1, |wave| wave.threads() as usize);
        let entry_exec =
            wave.map_or(1, |wave| input.exec(&wave.exec[..wave.mask_units.into()], setting.wants_full_wave));
        let garbage = Value::Same(Word::undefined(mix(input.seed, 0), 64));
        let mut machine = Self {
            program,
            setting,
            input,
            threads,
            cells: IndexVec::new(),
            temps: Vec::new(),
            memory: Memory::new(input, program, setting),
            entry_exec,
            active: entry_exec,
            last_active: entry_exec,
            now: When { tick: 0, at: None },
            grounds: Grounds::NONE,
            event_counts: FxHashMap::default(),
            events: Events::default(),
            garbage,
            tape: None,
            has_moved_stack_pointer: false,
        };
        machine.cells = program.cells.keys.indices().map(|cell| machine.on_entry(cell)).collect();
        machine
    }

    /// Runs as [`Self::run`] does, and keeps all that happened. With `only_thread`, it keeps that thread's values alone.
    pub fn record(mut self, budget: u32, only_thread: Option<usize>) -> (Outcome, Tape) {
        self.tape = Some(Tape::new(self.cells.clone(), only_thread));
        let (outcome, tape) = self.finish(budget);
        (outcome, tape.unwrap_or_default())
    }

    fn on_entry(&self, cell: CellIdx) -> Value {
        let Self { program, setting, input, .. } = *self;
        let (reg, number) = match program.cells.keys[cell] {
            CellKey::Register(reg, number) if !reg.is_virtual() && !reg.is_slot() => (reg, number),
            _ => return self.garbage.map(|word| word.field(0, 32)),
        };
        if let Some(cpu) = &setting.cpu {
            return Value::Same(self.word_on_entry(cpu, reg, number));
        }
        let is_vector = program.cells.is_vector[cell];
        if reg.is_exec() {
            let half = program.exec.iter().position(|&own| own == cell).unwrap_or(1);
            return Value::Same(Word::exact(self.entry_exec).field(32 * half as u8, 32));
        }
        if let Some(values) = input.preset(reg) {
            let word = |thread: usize| Word::exact(values[thread].into());
            return if is_vector { Value::from_fn(self.threads, word) } else { Value::Same(word(0)) };
        }
        if program.function.target.architecture.semantics.is_stack_pointer(reg) {
            let grounds = if program.is_lowered { Grounds::NONE } else { Grounds::FRAME };
            return Value::Same(Word::exact(setting.stack_pointer(program.is_lowered) & ones(32)).resting_on(grounds));
        }
        let name = mix(stable_hash(&reg.to_string()), number.into());
        let is_defined = program.live_ins.contains(&reg);
        let word = |thread: usize, is_active: bool| {
            let bits = input.register(name, thread).into();
            if is_defined && is_active { Word::exact(bits) } else { Word::undefined(bits, 32) }
        };
        if is_vector {
            Value::from_fn(self.threads, |thread| word(thread, self.entry_exec >> thread & 1 == 1))
        } else {
            Value::Same(word(0, true))
        }
    }

    /// Makes room for as much as a run of the stage before showed.
    pub fn expecting(mut self, earlier: &Outcome) -> Self {
        self.memory.seen.reserve(earlier.seen.len());
        self
    }

    /// `budget` counts actions.
    pub fn run(self, budget: u32) -> Outcome {
        self.finish(budget).0
    }

    fn finish(mut self, budget: u32) -> (Outcome, Option<Tape>) {
        let mut reached_blocks = vec![false; self.program.blocks.len()];
        let end = self.run_blocks(budget, &mut reached_blocks);
        let grounds = self.grounds | self.memory.grounds;
        let seen = self.memory.into_seen();
        let Self { now: last, threads, events, tape, .. } = self;
        (Outcome { end, last, threads, events, seen, grounds, reached_blocks }, tape)
    }

    fn run_blocks(&mut self, budget: u32, reached: &mut [bool]) -> End {
        let program = self.program;
        let on_entry = self.cells.clone();
        let Some(mut block) = program.function.entry() else {
            return End::Stuck(Name::new("the function has no code"));
        };
        // A state from some time ago, taken anew whenever twice as many blocks have run.
        let mut earlier: Option<(BlockIdx, u64, IndexVec<CellIdx, Value>)> = None;
        for count in 1u32.. {
            reached[block.index()] = true;
            if let Some(tape) = &mut self.tape {
                tape.visits.push((block, self.now.tick));
            }
            let mut next = program.blocks[block].next;
            for action in &program.blocks[block].actions {
                match self.act(action) {
                    Flow::On => continue,
                    Flow::Jump(number) => next = program.function.block_numbered(number),
                    Flow::End(Ending::Stuck(reason)) => return End::Stuck(reason),
                    Flow::End(ending) => {
                        if ending == Ending::Return && program.is_lowered {
                            match &self.setting.cpu {
                                Some(cpu) => self.note_lost_cpu_registers(cpu, &on_entry),
                                None => self.note_lost_registers(&on_entry),
                            }
                        }
                        return End::Returned;
                    }
                }
                break;
            }
            for action in &program.blocks[block].on_leaving {
                self.act(action);
            }
            let Some(next) = next else {
                return End::Stuck(Name::new("control reaches code that is marked unreachable"));
            };
            block = next;
            // Events count too, since a call gives another result each time.
            let stores = self.memory.store_count + (self.memory.seen.len() + self.events.word_count()) as u64;
            let is_full = stores > MOST_STORES || self.tape.as_ref().is_some_and(Tape::is_full);
            if self.now.tick > budget || count > budget || is_full {
                break;
            }
            if earlier.as_ref().is_some_and(|(at, then, cells)| (*at, *then) == (block, stores) && *cells == self.cells)
            {
                return End::Endless;
            }
            if count >= 64 && count.is_power_of_two() {
                earlier = Some((block, stores, self.cells.clone()));
            }
        }
        End::Budget
    }

    /// A caller expects the callee-saved registers back, and all vector registers of the threads that it left off.
    fn note_lost_registers(&mut self, on_entry: &IndexVec<CellIdx, Value>) {
        let semantics = self.program.function.target.architecture.semantics;
        let results = self.returned_labels();
        for (cell, &key) in self.program.cells.keys.iter_enumerated() {
            let CellKey::Register(reg, _) = key else { continue };
            if !reg.is_unit() || self.cells[cell] == on_entry[cell] {
                continue;
            }
            let is_result = !results.is_empty() && results.contains(&Name::new(&reg.to_string()));
            let mut expecting = if semantics.is_callee_saved(reg) && !is_result { self.entry_exec } else { 0 };
            if semantics.is_kept_in_inactive_threads(reg) && !self.setting.writes_chosen_threads {
                expecting |= !self.entry_exec & ones(self.threads as u8);
            }
            for thread in threads_in(expecting) {
                let word = self.cells[cell].of(thread);
                if word.bits != on_entry[cell].of(thread).bits {
                    let key = Key { thread: thread as u8, what: What::Lost(reg) };
                    self.memory.show(key, Word::exact(word.bits), self.now);
                }
            }
        }
    }

    /// Those of the registers that the first thread returned.
    fn returned_labels(&self) -> Vec<Name> {
        let first = self.entry_exec & self.entry_exec.wrapping_neg();
        let the_return = self.events.named(Name::new(Site::RETURN)).find(|event| event.threads & first != 0);
        let labels = the_return.into_iter().flat_map(|event| &event.operands).map(|&(label, _)| label);
        labels.filter(|&label| label != Name::default()).collect()
    }

    fn act(&mut self, action: &Action) -> Flow {
        self.now = When { tick: self.now.tick + 1, at: action.at };
        self.active = self.mask_for(action);
        if self.active != 0 {
            self.last_active = self.active;
        }
        if let Some(tape) = &mut self.tape {
            let is_guess = self.grounds.any_of(Grounds::OPAQUE | Grounds::UNDEFINED_CONTROL);
            tape.begin(Moment::new(self.now, action.is_main, self.active, is_guess));
        }
        self.temps.clear();
        let mut flow = Flow::On;
        for step in &action.steps {
            let value = match &step.operation {
                // Most steps are one of these two, and a value that passes through the match below is copied slowly.
                &Operation::Read { cell, .. } if step.bits == 32 && self.tape.is_none() => {
                    self.temps.extend_from_slice(std::slice::from_ref(&self.cells[cell]));
                    continue;
                }
                &Operation::Write { cell, shift, from, all_threads } => {
                    self.write(cell, shift, from, all_threads);
                    self.temps.push(NO_VALUE);
                    continue;
                }
                Operation::Branch { when, block } => {
                    let is_taken = self.decide(*when);
                    if is_taken {
                        flow = Flow::Jump(*block);
                    }
                    if let Some(tape) = &mut self.tape {
                        tape.note_branch(is_taken);
                    }
                    None
                }
                Operation::End { when, ending } => {
                    if self.decide(*when) {
                        flow = Flow::End(ending.clone());
                    }
                    None
                }
                Operation::SkipUnless(condition) if !self.decide(*condition) => break,
                Operation::Jump(target) => {
                    flow = self.jump(*target);
                    None
                }
                _ => self.compute(step).or_else(|| self.affect(step)),
            };
            self.temps.push(value.unwrap_or(NO_VALUE));
        }
        if std::mem::take(&mut self.has_moved_stack_pointer) {
            self.give_up_stack_below(true);
        }
        flow
    }

    fn mask_for(&self, action: &Action) -> u64 {
        let mut exec = if self.program.exec.is_empty() { 1 } else { 0 };
        for (half, &cell) in self.program.exec.iter().enumerate() {
            exec |= self.cells[cell].of(0).bits << (32 * half);
        }
        match action.widening {
            None => exec,
            Some(Widening::Wave) => ones(self.threads as u8),
            Some(Widening::Quads) => ((exec | exec >> 1 | exec >> 2 | exec >> 3) & 0x1111_1111_1111_1111) * 15,
        }
    }

    fn temp(&self, temp: Temp) -> &Value {
        &self.temps[temp.step as usize]
    }

    /// The first active thread's word, and whether another's differs from it.
    fn first_active(value: &Value, active: u64) -> (Word, bool) {
        let first = value.of(threads_in(active).next().unwrap_or(0));
        let Value::Each(words) = value else { return (first, false) };
        (first, threads_in(active).any(|thread| words[thread].bits != first.bits))
    }

    /// Takes a value that steers the whole wave, so that all which follows rests on it.
    fn steer_by(&mut self, value: &Value) -> Word {
        // Generic code computes a branch's condition in each thread, and may turn them all off before it branches.
        let (word, is_divergent) = Self::first_active(value, self.last_active);
        self.grounds |= word.grounds;
        if word.undefined != 0 || is_divergent {
            self.grounds |= Grounds::UNDEFINED_CONTROL;
        }
        word
    }

    fn decide(&mut self, condition: Temp) -> bool {
        self.steer_by(&self.temp(condition).clone()).bits != 0
    }
}
