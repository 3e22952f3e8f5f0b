//! The steps that only compute a value from earlier ones.

use super::Machine;
use crate::simulate::word::{Grounds, Value, Word, mix, ones, threads_in};
use crate::simulate::{floats, integers, memory};
use crate::target::meaning::{Doubt, Operation, Step};

impl Machine<'_> {
    /// `None` for a step that touches the machine's state.
    pub(super) fn compute(&self, step: &Step) -> Option<Value> {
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
            Operation::SymbolAddress(name) => same(
                self.input.symbols.and_then(|symbols| symbols.address(name)).unwrap_or(memory::symbol_address(name)),
            ),
            Operation::SymbolEntry(name) => {
                same(self.input.symbols.and_then(|symbols| symbols.entry(name)).unwrap_or(memory::symbol_entry(name)))
            }
            Operation::Seeded(hash) => {
                self.temp(hash).map(|hash| integers::depending_on(&[hash], self.input.wide(hash.bits), bits))
            }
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
            Operation::ToThread { value, thread } => {
                let mut received = vec![Word::default(); self.threads];
                let mut targets = Word::default();
                for sender in threads_in(self.active) {
                    let target = self.temp(thread).of(sender);
                    received[target.bits as usize % self.threads] = self.temp(value).of(sender);
                    targets = integers::depending_on(&[targets, target], 0, step.bits);
                }
                // Any sender whose target is in doubt may have meant any thread.
                Value::from_fn(self.threads, |own| {
                    let word = received[own].resting_on(targets.grounds);
                    Word { undefined: word.undefined | targets.undefined, ..word }
                })
            }
            _ => return None,
        })
    }
}
