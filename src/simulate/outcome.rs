//! What can be observed of one run.

use std::collections::BTreeMap;
use std::fmt;

use super::events::{Event, Events};
use super::observations::Observations;
use super::word::{Grounds, Word};
use crate::mir::InstrIdx;
use crate::target::meaning::{Site, Space};
use crate::target::{Name, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Returned,
    /// It used up its steps.
    Budget,
    /// It came back to a state that it had before.
    Endless,
    Stuck(Name),
}

/// It goes on from "the run".
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned => write!(f, "ends"),
            Self::Budget => write!(f, "uses up its budget"),
            Self::Endless => write!(f, "never ends"),
            Self::Stuck(reason) => write!(f, "stops, since {}", reason.text()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum What {
    /// A word that the run leaves behind.
    Memory { space: Space, address: u64 },
    /// A byte of a volatile store that a later one hid.
    Overwritten { space: Space, address: u64, nth: u32 },
    /// A byte that was stored to an undefined address.
    Somewhere(u8),
    /// There was such a store, so any address may have been hit.
    StoresAnywhere,
    /// The `nth` event of its name, if the label is empty, or one of its operands.
    Event { name: Name, nth: u32, label: Name },
    /// A word on the stack that goes to a callee, after this many calls and barriers.
    Argument { nth: u32, offset: u32 },
    /// A byte of a variable that an argument of such a call points to.
    Pointee { nth: u32, label: Name, offset: u32 },
    /// It goes by a hash of all its inputs.
    UnmodelledStore { name: Name, hash: u64 },
    /// A register that the caller expects back, and that is not as it was.
    Lost(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub thread: u8,
    pub what: What,
}

/// One execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct When {
    /// How many actions ran before it.
    pub tick: u32,
    pub at: Option<InstrIdx>,
}

#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub word: Word,
    pub when: When,
    /// How many calls and barriers its thread had passed.
    pub barriers: u32,
}

pub struct Outcome {
    pub end: End,
    pub last: When,
    pub threads: usize,
    pub events: Events,
    pub seen: Observations,
    /// What its branches, masks and store addresses rest on, and so all of it.
    pub grounds: Grounds,
    pub reached_blocks: Vec<bool>,
}

/// What a run gave, for the user. A value is `None` where it is undefined, or rests on what is not modelled.
#[derive(Clone, Debug)]
pub struct Summary {
    pub end: End,
    pub threads: usize,
    /// By the register's name, for each thread.
    pub results: BTreeMap<&'static str, Vec<Option<u64>>>,
    /// By memory, address and thread.
    pub stores: BTreeMap<(Space, u64, u8), Option<u64>>,
}

impl Outcome {
    pub fn summary(&self) -> Summary {
        let mut summary =
            Summary { end: self.end, threads: self.threads, results: BTreeMap::new(), stores: BTreeMap::new() };
        let returned = self.events.named(Name::new(Site::RETURN)).flat_map(Event::words);
        for (key, seen) in self.seen.iter().copied().chain(returned) {
            let is_reliable = !self.grounds.any_of(Grounds::UNDEFINED_CONTROL);
            let value = if is_reliable { seen.word.resting_on(self.grounds).known() } else { None };
            match key.what {
                What::Memory { space, address } => {
                    summary.stores.insert((space, address, key.thread), value);
                }
                What::Event { label, .. } if label != Name::default() => {
                    let values = summary.results.entry(label.text()).or_insert_with(|| vec![None; self.threads]);
                    values[usize::from(key.thread)] = value;
                }
                _ => {}
            }
        }
        summary
    }

    /// What an earlier stage left undefined stays so, though a register that is allocated always holds something.
    pub fn inherit(&mut self, earlier: &Self) {
        self.grounds |= earlier.grounds & Grounds::UNFIT_INPUT;
        self.events.inherit(&earlier.events);
        let mut had_vague_store = false;
        for (position, (key, before)) in earlier.seen.iter().enumerate() {
            if before.word.undefined == 0 {
                continue;
            }
            had_vague_store |= matches!(key.what, What::UnmodelledStore { .. });
            if let Some(seen) = self.seen.get_mut_near(key, position) {
                seen.word.undefined |= before.word.undefined;
            } else if key.what == What::StoresAnywhere {
                self.seen.insert(*key, *before);
            }
        }
        for (position, (key, seen)) in self.seen.values_mut().enumerate() {
            if earlier.seen.get_near(key, position).is_some() {
                continue;
            }
            let is_incidental = match key.what {
                // Which of these were undefined cannot be told from their values.
                What::Somewhere(_) => true,
                What::UnmodelledStore { .. } => had_vague_store,
                // A spill may come to lie next to the arguments.
                What::Argument { .. } | What::Pointee { .. } => true,
                _ => false,
            };
            if is_incidental {
                seen.word.undefined = u64::MAX;
            }
        }
    }
}
