//! The steps that read or change registers and memory, or that the outside sees.

use super::Machine;
use crate::simulate::events::{Counts, Event};
use crate::simulate::outcome::{Key, What};
use crate::simulate::tape::Access;
use crate::simulate::word::{Grounds, Value, Word, ones, threads_in};
use crate::target::Name;
use crate::target::meaning::{CellIdx, CellKey, Doubt, EventKind, Operation, Place, Step, Temp};

/// A call's arguments lie from the stack pointer on, and nothing else does.
const MOST_ARGUMENT_BYTES: u64 = 1 << 16;

impl Machine<'_> {
    pub(super) fn affect(&mut self, step: &Step) -> Option<Value> {
        match &step.operation {
            &Operation::Read { cell, shift } => return Some(self.read(cell, shift, step.bits)),
            Operation::Load(place) => return Some(self.load(place, step.bits)),
            Operation::Store(place, value) => self.store(place, *value),
            Operation::Event { name, kind, operands } => return Some(self.event(*name, *kind, operands)),
            &Operation::UnknownEffect(doubt) => {
                self.grounds |= Grounds::of(doubt);
                self.memory.has_unseen_stores |= matches!(doubt, Doubt::Opaque(_));
            }
            _ => {}
        }
        None
    }

    fn read(&mut self, cell: CellIdx, shift: u8, bits: u8) -> Value {
        if let Some(tape) = &mut self.tape {
            tape.note_read(cell);
        }
        if bits == 32 { self.cells[cell].clone() } else { self.cells[cell].map(|word| word.field(shift, bits)) }
    }

    pub(super) fn write(&mut self, cell: CellIdx, shift: u8, from: Temp, mut all_threads: bool) {
        let is_partial_wave = self.active != 0 && self.active != ones(self.threads as u8);
        if self.program.cells.is_vector[cell]
            && from.bits >= 32
            && is_partial_wave
            && !all_threads
            && self.tape.is_none()
        {
            // The commonest case needs none of what follows.
            return self.cells[cell].take_threads(self.active, &self.temps[from.step as usize], self.threads);
        }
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
        if changed == ones(self.threads as u8) {
            self.cells[cell] = value;
        } else {
            self.cells[cell].take_threads(changed, &value, self.threads);
        }
        if let Some(tape) = &mut self.tape {
            tape.note_write(cell, changed, &self.cells[cell]);
        }
        self.has_moved_stack_pointer |= self.program.stack_pointer == Some(cell);
    }

    fn load(&mut self, place: &Place, bits: u8) -> Value {
        let address = self.temp(place.address).clone();
        let mut stored_at = Vec::new();
        let value = match address {
            Value::Same(address) if self.memory.is_untouched(place.space) => {
                Value::Same(self.memory.load(0, place, address, bits).0)
            }
            _ => Value::from_fn(self.threads, |thread| {
                if !place.all_threads && self.active >> thread & 1 == 0 {
                    return Word::undefined(0, bits);
                }
                let (word, stored) = self.memory.load(thread, place, address.of(thread), bits);
                if let (Some(when), Some(_)) = (stored, &self.tape) {
                    stored_at.push((thread, when.tick));
                }
                word
            }),
        };
        if let Some(tape) = &mut self.tape {
            let (space, value) = (place.space, value.clone());
            let address_bits = place.address.bits;
            tape.note_access(Access { is_store: false, space, address, address_bits, value, bits, stored_at });
        }
        value
    }

    fn store(&mut self, place: &Place, value: Temp) {
        let (address, bits, value) = (self.temp(place.address).clone(), value.bits, self.temp(value).clone());
        for thread in threads_in(self.active) {
            self.memory.store(thread, place, address.of(thread), value.of(thread), bits, self.now);
        }
        if let Some(tape) = &mut self.tape {
            let (space, address_bits, stored_at) = (place.space, place.address.bits, Vec::new());
            tape.note_access(Access { is_store: true, space, address, address_bits, value, bits, stored_at });
        }
    }

    /// A loop over the values of a register splits one event into many, so each thread counts its own.
    fn event(&mut self, name: Name, kind: EventKind, operands: &[(Name, Temp)]) -> Value {
        if let (EventKind::Unordered, &[(_, hash)]) = (kind, operands) {
            let hash = self.temp(hash).of(0);
            self.memory.show(Key { thread: 0, what: What::UnmodelledStore { name, hash: hash.bits } }, hash, self.now);
            return Value::Same(hash);
        }
        let counts = self.event_counts.entry(name).or_insert_with(|| Counts::from_elem(0, self.threads));
        let before = Value::from_fn(self.threads, |thread| Word::exact(counts[thread].into()));
        let mut labelled = Vec::with_capacity(operands.len() + 1);
        for (position, &(label, temp)) in operands.iter().enumerate() {
            // Of two operands with one label, the last counts.
            if label != Name::default() && operands[position + 1..].iter().all(|&(later, _)| later != label) {
                labelled.push((label, self.temps[temp.step as usize].clone()));
            }
        }
        labelled.push((Name::default(), Value::Same(Word::default())));
        if self.active != 0 {
            let barriers = Counts::from_slice(&self.memory.barriers[..self.threads]);
            let (when, threads, nth) = (self.now, self.active, counts.clone());
            self.events.push(Event { name, when, threads, nth, barriers, operands: labelled });
        }
        for thread in threads_in(self.active) {
            counts[thread] += 1;
        }
        if matches!(kind, EventKind::Call | EventKind::TailCall) {
            let pointers: Vec<_> = operands.iter().map(|&(label, temp)| (label, self.temp(temp).of(0))).collect();
            self.memory.show_variables(&pointers, self.now);
        }
        match (kind, self.stack_pointer()) {
            (EventKind::Call, Some(pointer)) => {
                let start = self.setting.address_in_thread(pointer);
                let bytes = self.setting.cpu.as_ref().map_or(MOST_ARGUMENT_BYTES, |cpu| cpu.argument_bytes);
                self.memory.show_arguments(self.active, start..start.saturating_add(bytes), self.now);
                self.give_up_stack_below(false);
            }
            (EventKind::TailCall, _) => self.memory.show_arguments(self.active, self.memory.own_arguments(), self.now),
            _ => {}
        }
        if kind != EventKind::Plain {
            self.memory.pass_barrier(self.active);
        }
        before
    }
}
