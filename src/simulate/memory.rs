//! The memory of one run. Each thread sees only its own stores, so that a race raises no alarm.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::inputs::Input;
use super::observations::Observations;
use super::outcome::{Key, Seen, What, When};
use super::program::Program;
use super::setting::{Placed, Setting};
use super::word::{Grounds, Word, mix, ones, threads_in};
use crate::target::Name;
use crate::target::meaning::{Doubt, Place, Signature, Space, stable_hash};

/// Symbols lie from here on, and the entry for each in the global offset table a fixed distance above it.
const SYMBOLS: u64 = 0x7100_0000_0000;
const SYMBOL_BYTES: u64 = 1 << 40;

pub fn symbol_address(name: Name) -> u64 {
    // Local memory sees only the low 32 bits, so these tell symbols apart too.
    SYMBOLS + ((mix(stable_hash(name.text()), 0) % SYMBOL_BYTES) & !0xFFFF)
}

pub fn symbol_entry(name: Name) -> u64 {
    symbol_address(name) + SYMBOL_BYTES
}

#[derive(Clone, Copy)]
struct Stored {
    word: Word,
    /// A bit for each byte that was stored, and one for each that a volatile store wrote last.
    written: u8,
    volatile: u8,
    pointer: u32,
    when: When,
    barriers: u32,
}

pub struct Memory<'a> {
    input: &'a Input<'a>,
    program: &'a Program,
    setting: &'a Setting,
    /// By thread, space, and an address that is a multiple of 4.
    stored: FxHashMap<(u8, Space, u64), Stored>,
    /// A bit for each space that was stored to.
    touched_spaces: u8,
    /// How often a volatile store to a byte was overwritten.
    overwrites: FxHashMap<(u8, Space, u64), u32>,
    /// The caller's arguments end here.
    arguments_end: u64,
    /// How many calls and barriers each thread has passed.
    pub barriers: [u32; 64],
    /// For each thread and word of the stack, the bytes that were stored since its last call.
    possible_arguments: FxHashMap<(u8, u64), u8>,
    /// The words of a CPU's stack that hold something.
    stack_words: BTreeSet<u64>,
    /// Something that is not modelled may have written the variables.
    pub has_unseen_stores: bool,
    pub seen: Observations,
    /// What the addresses of stores rest on.
    pub grounds: Grounds,
    pub store_count: u64,
}

/// The memory that an address is in, with the address there.
fn resolve(space: Space, address: u64) -> (Space, u64) {
    match space {
        Space::Flat if address >> 32 == Space::LOCAL_WINDOW => (Space::Local, address & ones(32)),
        Space::Flat if address >> 32 == Space::PRIVATE_WINDOW => (Space::Private, address & ones(32)),
        Space::Flat | Space::Global | Space::Constant => (Space::Global, address),
        _ => (space, address & ones(32)),
    }
}

/// For an access of up to 32 bits: each word that it touches, the shift in it, the width, and the shift in the value.
fn pieces(address: u64, bits: u8) -> impl Iterator<Item = (u64, u8, u8, u8)> {
    let shift = 8 * (address % 4) as u8;
    let first = bits.min(32 - shift);
    let both = [(address & !3, shift, first, 0), ((address & !3).wrapping_add(4), 0, bits - first, first)];
    both.into_iter().filter(|&(_, _, width, _)| width > 0)
}

fn byte_mask(shift: u8, width: u8) -> u8 {
    (ones(width / 8) << (shift / 8)) as u8
}

/// What a word outside the stack holds before the run.
pub fn initial(input: &Input, space: Space, address: u64) -> Word {
    if space == Space::Global && (SYMBOLS + SYMBOL_BYTES..SYMBOLS + 2 * SYMBOL_BYTES).contains(&address) {
        return Word::exact((address & !7) - SYMBOL_BYTES).field(8 * (address & 4) as u8, 32);
    }
    let seeded = input.memory(space, address);
    input.symbols.and_then(|symbols| symbols.word_at(address, seeded)).unwrap_or(Word::exact(seeded.into()))
}

impl<'a> Memory<'a> {
    pub fn new(input: &'a Input, program: &'a Program, setting: &'a Setting) -> Self {
        let fixed = program.objects.iter().filter(|(slot, _)| slot.is_fixed_slot());
        Self {
            input,
            program,
            setting,
            stored: FxHashMap::default(),
            touched_spaces: 0,
            overwrites: FxHashMap::default(),
            arguments_end: match setting.cpu {
                // A function may take any number of arguments.
                Some(_) => u64::MAX,
                None => fixed.map(|(_, object)| object.address.saturating_add(object.size)).max().unwrap_or(0),
            },
            barriers: [0; 64],
            possible_arguments: FxHashMap::default(),
            stack_words: BTreeSet::new(),
            has_unseen_stores: false,
            seen: Observations::default(),
            grounds: Grounds::NONE,
            store_count: 0,
        }
    }

    fn is_stack(&self, space: Space, address: u64) -> bool {
        self.setting.stack.contains(space, address)
    }

    fn initial(&self, space: Space, address: u64) -> Word {
        let word = initial(self.input, space, address);
        if !self.is_stack(space, address) || self.own_arguments().contains(&address) {
            word
        } else if self.has_unseen_stores
            && self.setting.cpu.as_ref().is_some_and(|cpu| !cpu.has_shifted_frame)
            && self.variable_at(address).is_some()
        {
            word.resting_on(Grounds::SHARED_SLOT | Grounds::of(Doubt::Opaque(Signature::of_call_results())))
        } else {
            Word::undefined(word.bits, 32)
        }
    }

    /// The variable that has a byte of the word at this address.
    fn variable_at(&self, address: u64) -> Option<&Placed> {
        let mut variables = self
            .setting
            .variables
            .iter()
            .filter(|slot| !slot.is_fixed_slot())
            .filter_map(|slot| self.program.objects.get(slot));
        variables.find(|own| own.address < address.saturating_add(4) && address < own.address.saturating_add(own.size))
    }

    pub fn forget_stack_below(&mut self, address: u64) {
        if self.is_stack(Space::Global, address) {
            while let Some(&lowest) = self.stack_words.first().filter(|&&lowest| lowest + 4 <= address) {
                self.stack_words.remove(&lowest);
                self.stored.remove(&(0, Space::Global, lowest));
            }
        }
    }

    /// Whether all threads read the same from one address.
    pub fn is_untouched(&self, space: Space) -> bool {
        // LLVM calls a CPU's stack arguments invariant, though a tail call overwrites them.
        space == Space::Constant && self.setting.cpu.is_none()
            || self.touched_spaces == 0
            || !matches!(space, Space::Flat | Space::Constant) && self.touched_spaces >> space as u8 & 1 == 0
    }

    /// What lies next to an object changes as passes move it, so an access there may rightly change too.
    fn check_bounds(&mut self, space: Space, address: u64, bits: u8, grounds: Grounds) {
        let may_be_for_stack = self.is_stack(space, address) || grounds.any_of(Grounds::FRAME);
        if !may_be_for_stack
            || self.program.addressed_slots.is_empty()
            || !self.setting.stack.needs_object(space, address)
        {
            return;
        }
        let end = address.saturating_add(u64::from(bits / 8));
        let is_inside = self
            .program
            .objects
            .values()
            .any(|own| own.address <= address && end <= own.address.saturating_add(own.size));
        if !is_inside {
            self.grounds |= Grounds::OUTSIDE_OBJECT;
        }
    }

    /// Seeded pointers may meet where the source says that they do not.
    fn may_be_alias(&self, place: &Place, stored: &Stored, is_stack: bool) -> bool {
        self.input.pointers_may_meet() && !is_stack && (place.pointer != stored.pointer || place.pointer == 0)
    }

    /// Gives the value, and when it was stored.
    pub fn load(&mut self, thread: usize, place: &Place, address: Word, bits: u8) -> (Word, Option<When>) {
        if address.undefined != 0 {
            return (Word::undefined(mix(self.input.seed, thread as u64), bits), None);
        }
        let (space, start) = resolve(place.space, address.bits);
        self.check_bounds(space, start, bits, address.grounds);
        // What an object holds does not depend on where it lies.
        let is_elsewhere = self.setting.cpu.is_some() && !self.is_stack(space, start);
        let grounds = if is_elsewhere { address.grounds } else { address.grounds.without(Grounds::FRAME) };
        let mut value = Word { grounds, ..Word::default() };
        let mut when = None;
        for (address, shift, width, position) in pieces(start, bits) {
            let stored =
                if self.is_untouched(place.space) { None } else { self.stored.get(&(thread as u8, space, address)) };
            let word = match stored {
                Some(stored) => {
                    if self.may_be_alias(place, stored, self.is_stack(space, address)) {
                        value.grounds |= Grounds::ALIAS;
                    }
                    when = Some(stored.when);
                    stored.word
                }
                None => self.initial(space, address),
            };
            value = value.with_field(position, width, word.field(shift, width));
        }
        (value, when)
    }

    pub fn store(&mut self, thread: usize, place: &Place, address: Word, value: Word, bits: u8, when: When) {
        self.store_count += 1;
        if address.undefined != 0 {
            return self.store_somewhere(thread, value, bits, when);
        }
        let (space, start) = resolve(place.space, address.bits);
        self.check_bounds(space, start, bits, address.grounds);
        self.touched_spaces |= 1 << space as u8;
        self.grounds |=
            address.grounds.without(if self.is_stack(space, start) { Grounds::FRAME } else { Grounds::NONE });
        let barriers = self.barriers[thread];
        for (address, shift, width, position) in pieces(start, bits) {
            let key = (thread as u8, space, address);
            let (is_stack, bytes) = (self.is_stack(space, address), byte_mask(shift, width));
            let mut field = value.field(position, width);
            let mut stored = match self.stored.get(&key).copied() {
                Some(old) => {
                    if old.written & bytes != 0 && self.may_be_alias(place, &old, is_stack) {
                        field.grounds |= Grounds::ALIAS;
                    }
                    if !is_stack && place.is_volatile {
                        self.keep_overwritten(key, &old, bytes);
                    }
                    old
                }
                None => {
                    Stored { word: self.initial(space, address), written: 0, volatile: 0, pointer: 0, when, barriers }
                }
            };
            stored.word = if width == 32 { field } else { stored.word.with_field(shift, width, field) };
            stored.volatile = if place.is_volatile { stored.volatile | bytes } else { stored.volatile & !bytes };
            stored.written |= bytes;
            self.stored.insert(key, Stored { pointer: place.pointer, when, barriers, ..stored });
            if is_stack && self.program.has_calls {
                *self.possible_arguments.entry((thread as u8, address)).or_default() |= bytes;
            }
            if is_stack && self.setting.cpu.is_some() {
                self.stack_words.insert(address);
            }
        }
    }

    /// Each volatile store counts, also one that a later store hides. It goes by bytes, since a pass may split it.
    fn keep_overwritten(&mut self, (thread, space, address): (u8, Space, u64), old: &Stored, bytes: u8) {
        for byte in (0..4).filter(|byte| (old.volatile & bytes) >> byte & 1 == 1) {
            let address = address + u64::from(byte);
            let count = self.overwrites.entry((thread, space, address)).or_default();
            let key = Key { thread, what: What::Overwritten { space, address, nth: *count } };
            *count += 1;
            self.seen.insert(key, Seen { word: old.word.field(8 * byte, 8), when: old.when, barriers: old.barriers });
        }
    }

    /// LLVM's tests store to `poison`. All that can be asked is that each byte goes somewhere.
    fn store_somewhere(&mut self, thread: usize, value: Word, bits: u8, when: When) {
        let thread = thread as u8;
        self.show(Key { thread, what: What::StoresAnywhere }, Word::undefined(0, 1), when);
        for shift in (0..bits).step_by(8) {
            let byte = value.field(shift, 8);
            let key = Key { thread, what: What::Somewhere(byte.bits as u8) };
            let mut seen = self.seen.get(&key).copied().unwrap_or(Seen { word: byte, when, barriers: 0 });
            if byte.undefined == 0 {
                seen.word = Word { undefined: 0, ..seen.word }.resting_on(byte.grounds);
            }
            self.seen.insert(key, seen);
        }
    }

    /// Lets the outside see a word.
    pub fn show(&mut self, key: Key, word: Word, when: When) {
        self.seen.insert(key, Seen { word, when, barriers: self.barriers[usize::from(key.thread)] });
    }

    pub fn pass_barrier(&mut self, threads: u64) {
        self.has_unseen_stores = true;
        for thread in threads_in(threads) {
            self.barriers[thread] += 1;
        }
    }

    /// Where the function's own stack arguments lie.
    pub fn own_arguments(&self) -> Range<u64> {
        self.setting.stack.frame..self.arguments_end
    }

    /// Lets a callee see what these threads stored in `area` since their last call.
    pub fn show_arguments(&mut self, threads: u64, area: Range<u64>, when: When) {
        for ((thread, address), bytes) in std::mem::take(&mut self.possible_arguments) {
            if threads >> thread & 1 == 0 {
                self.possible_arguments.insert((thread, address), bytes);
            } else if area.contains(&address)
                && let Some(word) = self.fresh_word(thread, address, bytes)
            {
                let (nth, offset) = (self.barriers[usize::from(thread)], (address - area.start) as u32);
                self.show(Key { thread, what: What::Argument { nth, offset } }, word, when);
            }
        }
    }

    /// A word of the stack, with all but these bytes undefined.
    fn fresh_word(&self, thread: u8, address: u64, bytes: u8) -> Option<Word> {
        let space = if self.setting.cpu.is_some() { Space::Global } else { Space::Private };
        let word = self.stored.get(&(thread, space, address))?.word;
        let stale = u32::from_le_bytes([0, 1, 2, 3].map(|byte| if bytes >> byte & 1 == 1 { 0 } else { 0xFF }));
        Some(Word { undefined: word.undefined | u64::from(stale), ..word })
    }

    /// Lets a CPU's callee see what was stored since the last call to the variables that its arguments point into.
    pub fn show_variables(&mut self, arguments: &[(Name, Word)], when: When) {
        if self.setting.cpu.is_none() {
            return;
        }
        for &(label, pointer) in arguments {
            let Some(&variable) = self.variable_at(pointer.bits).filter(|own| own.address <= pointer.bits) else {
                continue;
            };
            let pointee = pointer.bits..variable.address.saturating_add(variable.size);
            let words: Vec<u64> =
                self.stack_words.range(pointee.start & !3..pointee.end.max(pointee.start)).copied().collect();
            for address in words {
                let bytes = self.possible_arguments.get(&(0, address)).copied().unwrap_or(0);
                let Some(word) = self.fresh_word(0, address, bytes) else { continue };
                for byte in (0..4).filter(|&byte| bytes >> byte & 1 == 1 && pointee.contains(&(address + byte))) {
                    let what =
                        What::Pointee { nth: self.barriers[0], label, offset: (address + byte - pointee.start) as u32 };
                    self.show(Key { thread: 0, what }, word.field(8 * byte as u8, 8).resting_on(pointer.grounds), when);
                }
            }
        }
    }

    /// All that was observed, with what the run leaves outside its stack.
    pub fn into_seen(mut self) -> Observations {
        self.seen.reserve(self.stored.len());
        for (&(thread, space, address), stored) in &self.stored {
            if !self.is_stack(space, address) {
                let key = Key { thread, what: What::Memory { space, address } };
                self.seen.insert(key, Seen { word: stored.word, when: stored.when, barriers: stored.barriers });
            }
        }
        self.seen
    }
}
