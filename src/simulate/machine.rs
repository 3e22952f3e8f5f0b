//! Runs a program on one wave.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::inputs::Input;
use super::memory::{self, Memory};
use super::outcome::{End, Key, Outcome, Seen, What, When};
use super::program::{Action, Program};
use super::setting::Setting;
use super::word::{Grounds, Value, Word, mix, ones, threads_in};
use super::{floats, integers};
use crate::mir::BlockIdx;
use crate::target::meaning::{CellIdx, CellKey, Doubt, Ending, Operation, Place, Step, Temp, Widening, stable_hash};
use crate::target::{Name, Reg};

/// Bounds the memory of a run, in words that threads store.
const MOST_STORES: u64 = 1 << 20;

/// One action, as one thread saw it.
pub struct Traced {
    pub when: When,
    /// Each value that it read, with the tick that wrote it.
    pub reads: Vec<(Word, Option<u32>)>,
    pub writes: Vec<Word>,
}

/// All that one thread did, by tick.
pub struct Trace {
    thread: usize,
    writers: FxHashMap<CellIdx, u32>,
    pub actions: Vec<Traced>,
}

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
    event_counts: FxHashMap<Name, Vec<u32>>,
    /// Arbitrary bits, the same in every stage.
    garbage: Value,
    pub trace: Option<Trace>,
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
            garbage,
            trace: None,
        };
        machine.cells = program.cells.keys.indices().map(|cell| machine.on_entry(cell)).collect();
        machine
    }

    pub fn follow(&mut self, thread: usize) {
        self.trace = Some(Trace { thread, writers: FxHashMap::default(), actions: Vec::new() });
    }

    fn on_entry(&self, cell: CellIdx) -> Value {
        let Self { program, setting, input, .. } = *self;
        let (reg, number) = match program.cells.keys[cell] {
            CellKey::Register(reg, number) if !reg.is_virtual() && !reg.is_slot() => (reg, number),
            _ => return self.garbage.map(|word| word.field(0, 32)),
        };
        let is_vector = program.cells.is_vector[cell];
        if reg.is_exec() {
            let half = program.exec.iter().position(|&own| own == cell).unwrap_or(1);
            return Value::Same(Word::exact(self.entry_exec).field(32 * half as u8, 32));
        }
        if let Some(values) = input.units.get(&reg) {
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
        match is_vector {
            true => Value::from_fn(self.threads, |thread| word(thread, self.entry_exec >> thread & 1 == 1)),
            false => Value::Same(word(0, true)),
        }
    }

    /// `budget` counts actions.
    pub fn run(mut self, budget: u32) -> (Outcome, Option<Trace>) {
        let mut reached_blocks = vec![false; self.program.blocks.len()];
        let end = self.run_blocks(budget, &mut reached_blocks);
        let grounds = self.grounds | self.memory.grounds;
        let seen = self.memory.into_seen();
        (Outcome { end, last: self.now, threads: self.threads, seen, grounds, reached_blocks }, self.trace)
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
            let mut next = program.blocks[block].next;
            for action in &program.blocks[block].actions {
                match self.act(action) {
                    Flow::On => continue,
                    Flow::Jump(number) => next = program.function.block_numbered(number),
                    Flow::End(Ending::Stuck(reason)) => return End::Stuck(reason),
                    Flow::End(ending) => {
                        if ending == Ending::Return && program.is_lowered {
                            self.note_lost_registers(&on_entry);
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
            let stores = self.memory.store_count;
            if self.now.tick > budget || count > budget || stores + self.memory.seen.len() as u64 > MOST_STORES {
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
        let the_return = |reg: Reg| What::Event {
            name: Name::new(crate::target::meaning::Site::RETURN),
            nth: 0,
            label: Name::new(&reg.to_string()),
        };
        let first = self.entry_exec.trailing_zeros() as u8;
        for (cell, &key) in self.program.cells.keys.iter_enumerated() {
            let CellKey::Register(reg, _) = key else { continue };
            if !reg.is_unit() || self.cells[cell] == on_entry[cell] {
                continue;
            }
            let is_result = self.memory.seen.contains_key(&Key { thread: first, what: the_return(reg) });
            let mut expecting = if semantics.is_callee_saved(reg) && !is_result { self.entry_exec } else { 0 };
            if semantics.is_kept_in_inactive_threads(reg) && !self.setting.writes_chosen_threads {
                expecting |= !self.entry_exec & ones(self.threads as u8);
            }
            for thread in threads_in(expecting) {
                let word = self.cells[cell].of(thread);
                if word.bits != on_entry[cell].of(thread).bits {
                    let key = Key { thread: thread as u8, what: What::Lost(reg) };
                    self.memory.seen.insert(key, Seen { word: Word::exact(word.bits), when: self.now });
                }
            }
        }
    }

    fn act(&mut self, action: &Action) -> Flow {
        self.now = When { tick: self.now.tick + 1, at: action.at };
        self.active = self.mask_for(action);
        if self.active != 0 {
            self.last_active = self.active;
        }
        if let Some(trace) = &mut self.trace {
            trace.actions.push(Traced { when: self.now, reads: Vec::new(), writes: Vec::new() });
        }
        self.temps.clear();
        let mut flow = Flow::On;
        for step in &action.steps {
            let value = match &step.operation {
                Operation::Branch { when, block } => {
                    if self.decide(*when) {
                        flow = Flow::Jump(*block);
                    }
                    None
                }
                Operation::End { when, ending } => {
                    if self.decide(*when) {
                        flow = Flow::End(ending.clone());
                    }
                    None
                }
                _ => self.compute(step).or_else(|| self.affect(step)),
            };
            self.temps.push(value.unwrap_or(Value::Same(Word::default())));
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

    /// `None` for a step that touches the machine's state.
    fn compute(&self, step: &Step) -> Option<Value> {
        let bits = step.bits;
        let same = |number: u64| Value::Same(Word::exact(number & ones(bits)));
        Some(match step.operation {
            Operation::Constant(number) => same(number),
            Operation::Undefined => self.garbage.map(|word| word.field(0, bits)),
            Operation::ThreadNumber => Value::from_fn(self.threads, |thread| Word::exact(thread as u64)),
            Operation::ByThread(ref table) => Value::from_fn(self.threads, |thread| Word::exact(table[thread].into())),
            Operation::Active => same(self.active),
            Operation::Extract { from, shift } if shift == 0 && bits >= from.bits => self.temp(from).clone(),
            Operation::Extract { from, shift } => self.temp(from).map(|word| word.field(shift, bits)),
            Operation::SignExtend(from) => self.temp(from).map(|word| integers::sign_extend(word, from.bits, bits)),
            Operation::Join { low, high } => {
                let width = bits - low.bits;
                self.temp(low).zip(self.temp(high), |a, b| a.with_field(low.bits % 64, width, b.field(0, width)))
            }
            Operation::Int(op, a, b) => integers::apply(op, self.temp(a), self.temp(b), a.bits),
            Operation::Float(op, inputs) => Value::zip3(inputs.map(|temp| self.temp(temp)), |words| {
                floats::compute(op, words, inputs[0].bits, inputs[1].bits)
            }),
            Operation::Convert(conversion, from) => {
                self.temp(from).map(|word| floats::convert(conversion, word, from.bits, bits))
            }
            Operation::Select { condition, yes, no } => {
                Value::zip3([condition, yes, no].map(|temp| self.temp(temp)), integers::select)
            }
            Operation::Spoil { value, when } => self.temp(value).zip(self.temp(when), |word, when| {
                if when.bits | when.undefined == 0 { word } else { Word { undefined: ones(bits), ..word } }
            }),
            Operation::Otherwise { value, fallback } => self
                .temp(value)
                .zip(self.temp(fallback), |word, fallback| if word.undefined == 0 { word } else { fallback }),
            Operation::Doubt { value, when, doubt } => {
                let grounds = Grounds::of(doubt);
                self.temp(value)
                    .zip(self.temp(when), |word, when| if when.bits == 0 { word } else { word.resting_on(grounds) })
            }
            Operation::Hash(a, b) => {
                self.temp(a).zip(self.temp(b), |a, b| integers::depending_on(&[a, b], mix(a.bits, b.bits), bits))
            }
            Operation::SymbolAddress(name) => same(memory::symbol_address(name)),
            Operation::SymbolEntry(name) => same(memory::symbol_entry(name)),
            Operation::SlotAddress(slot) => Value::Same(match self.program.objects.get(&slot) {
                Some(object) if object.is_final => Word::exact(object.address),
                Some(object) => Word::exact(object.address).resting_on(Grounds::FRAME),
                None => Word::undefined(0, bits),
            }),
            _ => return self.across_threads(step),
        })
    }

    fn across_threads(&self, step: &Step) -> Option<Value> {
        Some(match step.operation {
            Operation::Ballot(truth) => {
                let mut mask = Word::default();
                for thread in threads_in(self.active) {
                    mask = mask.with_field(thread as u8, 1, self.temp(truth).of(thread));
                }
                Value::Same(mask)
            }
            Operation::OwnBit(mask) => {
                Value::from_fn(self.threads, |thread| self.temp(mask).of(thread).field(thread as u8, 1))
            }
            Operation::FirstActive(value, signature) => {
                let (word, is_divergent) = Self::first_active(self.temp(value), self.active);
                Value::Same(if is_divergent { word.resting_on(Grounds::of(Doubt::Inexact(signature))) } else { word })
            }
            Operation::FromThread { value, thread } => self.temp(thread).map(|chosen| {
                let word = self.temp(value).of(chosen.bits as usize % self.threads).resting_on(chosen.grounds);
                if chosen.undefined == 0 { word } else { Word { undefined: ones(step.bits), ..word } }
            }),
            _ => return None,
        })
    }

    fn affect(&mut self, step: &Step) -> Option<Value> {
        match &step.operation {
            &Operation::Read { cell, shift } => return Some(self.read(cell, shift, step.bits)),
            &Operation::Write { cell, shift, from, all_threads } => self.write(cell, shift, from, all_threads),
            Operation::Load(place) => return Some(self.load(place, step.bits)),
            Operation::Store(place, value) => {
                for thread in threads_in(self.active) {
                    let (address, word) = (self.temp(place.address).of(thread), self.temp(*value).of(thread));
                    self.memory.store(thread, place, address, word, step.bits, self.now);
                }
            }
            Operation::Event { name, operands } => return Some(self.event(*name, operands)),
            &Operation::UnknownEffect(signature) => self.grounds |= Grounds::of(Doubt::Opaque(signature)),
            _ => {}
        }
        None
    }

    fn read(&mut self, cell: CellIdx, shift: u8, bits: u8) -> Value {
        let value =
            if bits == 32 { self.cells[cell].clone() } else { self.cells[cell].map(|word| word.field(shift, bits)) };
        if let Some(trace) = &mut self.trace
            && let Some(action) = trace.actions.last_mut()
        {
            action.reads.push((self.cells[cell].of(trace.thread), trace.writers.get(&cell).copied()));
        }
        value
    }

    fn write(&mut self, cell: CellIdx, shift: u8, from: Temp, mut all_threads: bool) {
        let mut value = self.temp(from).clone();
        if self.program.exec.contains(&cell) {
            value = Value::Same(self.steer_by(&value));
        }
        if let (Value::Each(words), CellKey::Register(reg, _)) = (&value, self.program.cells.keys[cell])
            && reg.is_unit()
            && !self.program.cells.is_vector[cell]
        {
            // A physical scalar register will get the first thread's value, and no thread keeps an older one.
            let first = Self::first_active(&value, self.active).0;
            value = Value::from_fn(
                self.threads,
                |thread| if self.active >> thread & 1 == 1 { words[thread] } else { first },
            );
            all_threads = true;
        }
        let old = &self.cells[cell];
        if from.bits < 32 {
            // Old bits that are undefined rest on nothing that matters.
            let kept = ones(32) & !(ones(from.bits) << shift);
            value = old.zip(&value, |old, new| {
                let grounds = if old.undefined & kept == kept { Grounds::NONE } else { old.grounds };
                Word { grounds, ..old }.with_field(shift, from.bits, new)
            });
        }
        // A scalar register that is given a value for each thread will become a vector register.
        let is_masked = !all_threads && (self.program.cells.is_vector[cell] || matches!(value, Value::Each(_)));
        let changed = if is_masked { self.active } else { ones(self.threads as u8) };
        if changed == 0 {
            return;
        }
        if changed != ones(self.threads as u8) {
            value =
                Value::from_fn(self.threads, |thread| if changed >> thread & 1 == 1 { &value } else { old }.of(thread));
        }
        if let Some(trace) = &mut self.trace
            && changed >> trace.thread & 1 == 1
            && let Some(action) = trace.actions.last_mut()
        {
            action.writes.push(value.of(trace.thread));
            trace.writers.insert(cell, self.now.tick);
        }
        self.cells[cell] = value;
    }

    fn load(&mut self, place: &Place, bits: u8) -> Value {
        let addresses = self.temp(place.address).clone();
        if let Value::Same(address) = addresses
            && self.memory.is_untouched(place.space)
        {
            return Value::Same(self.memory.load(0, place, address, bits).0);
        }
        Value::from_fn(self.threads, |thread| {
            if !place.all_threads && self.active >> thread & 1 == 0 {
                return Word::undefined(0, bits);
            }
            let (word, stored) = self.memory.load(thread, place, addresses.of(thread), bits);
            if let Some(trace) = &mut self.trace
                && trace.thread == thread
                && let Some(action) = trace.actions.last_mut()
            {
                action.reads.push((word, stored.map(|when| when.tick)));
            }
            word
        })
    }

    /// A loop over the values of a register splits one event into many, so each thread counts its own.
    fn event(&mut self, name: Name, operands: &[(Name, Temp)]) -> Value {
        let counts = self.event_counts.entry(name).or_insert_with(|| vec![0; self.threads]);
        let before = Value::from_fn(self.threads, |thread| Word::exact(counts[thread].into()));
        for thread in threads_in(self.active) {
            let nth = counts[thread];
            counts[thread] += 1;
            let values = operands.iter().map(|&(label, temp)| (label, self.temps[temp.step as usize].of(thread)));
            for (label, word) in values.chain([(Name::default(), Word::default())]) {
                let key = Key { thread: thread as u8, what: What::Event { name, nth, label } };
                self.memory.seen.insert(key, Seen { word, when: self.now });
            }
        }
        before
    }
}
