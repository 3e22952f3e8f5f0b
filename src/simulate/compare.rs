//! Compares the runs of two stages on one input.
//!
//! Each bit that the earlier run defined must have the same value in the later one. Every word carries the [`Grounds`]
//! that it rests on, such as an opcode that is not modelled. A difference counts only if it rests on nothing that the
//! pass changed, and the input is one for which the function promises a result.

use super::events::Event;
use super::inputs::Input;
use super::memory;
use super::outcome::{End, Key, Outcome, Seen, What};
use super::program::Program;
use super::word::{Grounds, Word};
use crate::mir::Traits;
use crate::target::Name;
use crate::target::meaning::{Doubt, Signature, Site};

/// One thing that the two runs do not agree on. A side is `None` where that run has no such thing.
#[derive(Clone, Copy, Debug)]
pub enum Difference {
    Seen {
        key: Key,
        before: Option<Seen>,
        after: Option<Seen>,
    },
    /// Both runs have this, but not after the same calls and barriers.
    Order {
        key: Key,
        before: Seen,
        after: Seen,
    },
    /// The run before the pass ends, and the one after it does not.
    NeverEnds {
        is_proved: bool,
    },
}

pub enum Comparison {
    Same,
    /// Nothing that is defined can be observed.
    Vacuous,
    /// This input tells nothing, for this reason.
    Unfit(String),
    /// The runs differ, and the pass rewrote something that is not modelled.
    Excused(String),
    Differs(Difference),
}

/// What a pass changed of the things that are not modelled exactly.
pub struct Changes {
    grounds: Grounds,
    /// In the order of their names.
    signatures: Vec<Signature>,
    is_generic: bool,
}

/// Passes with one of these in their name know what instructions compute. They may rightly change the inputs or drop the
/// users of an instruction that is not modelled here.
const KNOWING_PASSES: [&str; 8] = ["combine", "peephole", "legalizer", "select", "opt-w", "sextw", "vl-opt", "vsetvl"];
/// GlobalISel's combiners move a negation through an intrinsic.
const KNOWING_GPU_PASSES: [&str; 1] = ["-combiner"];
/// These may also fuse or regroup floats. A dump does not show whether the function allows that.
const REGROUPING_PASSES: [&str; 2] = ["combine", "legalizer"];

fn grounds_of(signature: Signature) -> Grounds {
    Grounds::of(Doubt::Opaque(signature)) | Grounds::of(Doubt::Inexact(signature))
}

impl Changes {
    pub fn between(before: &Program, after: &Program, pass: &str) -> Self {
        let all = before.signatures.keys().chain(after.signatures.keys());
        let mut signatures: Vec<Signature> =
            all.filter(|own| before.signatures.get(own) != after.signatures.get(own)).copied().collect();
        signatures.sort_by_cached_key(|signature| (signature.name.text(), signature.hash));
        let mut grounds = Grounds::NONE;
        for &signature in &signatures {
            grounds |= grounds_of(signature);
        }
        if before.addressed_slots != after.addressed_slots || before.is_lowered != after.is_lowered {
            grounds |= Grounds::FRAME;
        }
        if before.addressed_slots != after.addressed_slots && before.is_lowered == after.is_lowered {
            grounds |= Grounds::SHARED_SLOT;
        }
        let (is_cpu, is_generic) = (before.function.has_uneven_lanes(), before.function.any_instr_has(Traits::GENERIC));
        let knowing_passes: &[&str] = if is_cpu { &KNOWING_PASSES } else { &KNOWING_GPU_PASSES };
        if knowing_passes.iter().any(|word| pass.contains(word)) {
            let of_calls = Grounds::of(Doubt::Opaque(Signature::of_call_results()));
            grounds |= Grounds::OPAQUE.without(of_calls);
            if is_cpu
                && REGROUPING_PASSES.iter().any(|word| pass.contains(word))
                && before.float_code() != after.float_code()
            {
                grounds |= Grounds::ROUNDED;
            }
        }
        Self { grounds, signatures, is_generic }
    }

    /// A bit that was undefined may become anything. One that was defined must keep its value.
    fn differing(&self, old: Word, new: Word) -> Option<Grounds> {
        let wrong = (old.bits ^ new.bits) & !old.undefined;
        if wrong == 0 {
            None
        } else if wrong & !new.undefined == 0 && new.grounds == Grounds::NONE && !self.is_generic {
            // Whatever the old value was exactly, it was something. Only a generic opcode may leave part of its result out.
            Some(old.grounds & Grounds::UNFIT_INPUT)
        } else {
            Some(old.grounds | new.grounds)
        }
    }

    fn excuse(&self, grounds: Grounds) -> Option<Comparison> {
        const UNFIT: [(Grounds, &str); 5] = [
            (Grounds::UNDEFINED_CONTROL, "control flow depends on an undefined value"),
            (Grounds::OUTSIDE_OBJECT, "the function accesses its stack outside any object"),
            (Grounds::BROKEN_PROMISE, "the inputs break a promise such as nsw"),
            (Grounds::ALIAS, "pointers meet that the source may keep apart"),
            (Grounds::FLOAT_MODE, "the result depends on how NaNs, denormal numbers or signed zeros are treated"),
        ];
        if let Some((_, reason)) = UNFIT.iter().find(|(unfit, _)| grounds.any_of(*unfit)) {
            return Some(Comparison::Unfit((*reason).into()));
        }
        if !grounds.any_of(self.grounds) {
            return None;
        }
        Some(Comparison::Excused(match self.signatures.iter().find(|&&own| grounds.any_of(grounds_of(own))) {
            Some(signature) => {
                format!("the pass adds or removes {}, which is not modelled exactly", signature.name.text())
            }
            None if (grounds & self.grounds).any_of(Grounds::ROUNDED) => "the pass may round floats differently".into(),
            None if (grounds & self.grounds).any_of(Grounds::OPAQUE) => {
                "the pass may know more about an instruction that is not modelled".into()
            }
            None => "the pass moves stack objects whose address can be observed".into(),
        }))
    }
}

impl Difference {
    /// Of several, the user is shown the first that happens, and a wrong value before a missing one.
    fn rank(&self) -> impl Ord + use<> {
        let (key, before, after) = match *self {
            Self::Seen { key, before, after } => (key, before, after),
            Self::Order { key, before, after } => (key, Some(before), Some(after)),
            Self::NeverEnds { .. } => return (0, 0, 0, 0, ""),
        };
        let (place, label) = match key.what {
            What::Memory { address, .. } | What::Overwritten { address, .. } => (address, ""),
            What::Somewhere(byte) => (byte.into(), ""),
            What::Argument { offset, .. } | What::Pointee { offset, .. } => (offset.into(), ""),
            What::UnmodelledStore { hash, .. } => (hash, ""),
            What::Event { label, .. } => (0, label.text()),
            What::Lost(_) | What::StoresAnywhere => (after.map_or(0, |seen| seen.word.bits), ""),
        };
        let tick = after.or(before).map_or(0, |seen| seen.when.tick);
        // A call that is missing changes the order of all that follows.
        let is_order = matches!(self, Self::Order { .. });
        (
            u8::from(before.is_none()) + 2 * u8::from(after.is_none()) + 4 * u8::from(is_order),
            tick,
            key.thread,
            place,
            label,
        )
    }
}

pub fn compare(before: &Outcome, after: &Outcome, changes: &Changes, input: &Input) -> Comparison {
    match (before.end, after.end) {
        (End::Returned, End::Returned) => compare_seen([before, after], changes, input, Extent::All),
        (End::Stuck(reason), _) | (_, End::Stuck(reason)) => {
            match compare_seen([before, after], changes, input, Extent::SoFar) {
                differs @ Comparison::Differs(_) => differs,
                _ => Comparison::Unfit(reason.text().into()),
            }
        }
        (End::Returned, end) => {
            let difference = Comparison::Differs(Difference::NeverEnds { is_proved: end == End::Endless });
            changes.excuse(before.grounds | after.grounds).unwrap_or(difference)
        }
        (End::Budget | End::Endless, _) => {
            let unfit = Comparison::Unfit("the function does not end within its budget".into());
            // Two runs that circle for ever have left all in memory that they ever will. A pass may have put a store off.
            if (before.end, after.end) == (End::Endless, End::Endless)
                && let agreed @ (Comparison::Same | Comparison::Vacuous) =
                    compare_seen([before, after], changes, input, Extent::All)
            {
                return agreed;
            }
            match compare_seen([before, after], changes, input, Extent::SoFar) {
                Comparison::Vacuous => unfit,
                comparison => comparison,
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    All,
    /// The runs were cut off at different points. Only what both have done, and no later step can undo, counts.
    SoFar,
}

/// One observation, as the run before the pass and the one after it have it.
type Sighting = (Key, Option<Seen>, Option<Seen>);

/// All that either run has, but for these events, which both have alike.
fn sightings([before, after]: [&Outcome; 2]) -> (impl Iterator<Item = Sighting>, Vec<&Event>) {
    let [alike, old_events, new_events] = before.events.split_by_likeness(&after.events);
    let old_words = old_events.into_iter().flat_map(Event::words);
    let old_words = old_words.map(|(key, old)| (key, Some(old), after.events.get(&key)));
    let new_words = new_events.into_iter().flat_map(Event::words).filter(|(key, _)| before.events.get(key).is_none());
    let old_others = before.seen.iter().enumerate();
    let old_others =
        old_others.map(|(position, (key, old))| (*key, Some(*old), after.seen.get_near(key, position).copied()));
    let new_others =
        after.seen.iter().enumerate().filter(|(position, (key, _))| before.seen.get_near(key, *position).is_none());
    let added = new_words.chain(new_others.map(|(_, entry)| *entry)).map(|(key, new)| (key, None, Some(new)));
    (old_words.chain(old_others).chain(added), alike)
}

fn compare_seen(runs @ [before, after]: [&Outcome; 2], changes: &Changes, input: &Input, extent: Extent) -> Comparison {
    let of_runs = before.grounds | after.grounds;
    let bare_return = What::Event { name: Name::new(Site::RETURN), nth: 0, label: Name::default() };
    let is_telling = |key: Key, seen: Seen| key.what != bare_return && has_defined_bits(key, seen);
    let counts = |key: &Key, is_in_both: bool| extent == Extent::All || is_in_both && cannot_be_undone(key);
    let (sightings, alike_events) = sightings(runs);
    let mut has_telling_pair = alike_events.into_iter().flat_map(Event::words).any(|(key, seen)| is_telling(key, seen));
    let mut result = if has_telling_pair { Comparison::Same } else { Comparison::Vacuous };
    for (key, old, new) in sightings {
        if let (Some(old), Some(new)) = (old, new)
            && (old.word.bits, old.barriers) == (new.word.bits, new.barriers)
        {
            // Once one has shown that the runs have something to compare, the others that are alike say nothing more.
            if has_telling_pair {
                continue;
            }
            has_telling_pair = counts(&key, true) && is_telling(key, old);
        }
        if !counts(&key, old.is_some() && new.is_some()) {
            continue;
        }
        let (difference, grounds) = match (disagreement(key, [old, new], runs, changes, input), old, new) {
            (Some(grounds), _, _) => (Difference::Seen { key, before: old, after: new }, grounds),
            (None, Some(before), Some(after)) if is_reordered(key, before, after) => {
                (Difference::Order { key, before, after }, before.word.grounds | after.word.grounds)
            }
            _ => {
                if old.is_some_and(|old| is_telling(key, old)) && matches!(result, Comparison::Vacuous) {
                    result = Comparison::Same;
                }
                continue;
            }
        };
        let is_known = matches!(result, Comparison::Excused(_) | Comparison::Differs(_));
        if (grounds | of_runs).any_of(changes.grounds | Grounds::UNFIT_INPUT) {
            if !is_known {
                result = changes.excuse(grounds | of_runs).unwrap_or(result);
            }
        } else if !matches!(&result, Comparison::Differs(first) if first.rank() <= difference.rank()) {
            result = Comparison::Differs(difference);
        }
    }
    result
}

fn cannot_be_undone(key: &Key) -> bool {
    matches!(key.what, What::Event { .. } | What::Overwritten { .. } | What::Argument { .. } | What::Pointee { .. })
}

/// A store with undefined bits may be dropped, which leaves an earlier one as the last.
fn is_reordered(key: Key, before: Seen, after: Seen) -> bool {
    let has_order = matches!(key.what, What::Memory { .. } | What::Overwritten { .. } | What::Event { .. });
    has_order && before.barriers != after.barriers && before.word.undefined == 0 && before.word.bits == after.word.bits
}

fn has_defined_bits(key: Key, seen: Seen) -> bool {
    match key.what {
        What::StoresAnywhere | What::Lost(_) => false,
        What::Overwritten { .. } | What::Somewhere(_) | What::Pointee { .. } => seen.word.undefined as u8 != u8::MAX,
        What::Memory { .. } | What::Event { .. } | What::Argument { .. } | What::UnmodelledStore { .. } => {
            seen.word.undefined as u32 != u32::MAX
        }
    }
}

/// `None` if the runs agree on this. Otherwise, what the two values rest on.
fn disagreement(
    key: Key,
    [old, new]: [Option<Seen>; 2],
    runs: [&Outcome; 2],
    changes: &Changes,
    input: &Input,
) -> Option<Grounds> {
    let stores_anywhere = || runs.iter().any(|run| run.seen.contains(&Key { what: What::StoresAnywhere, ..key }));
    let (old, new) = (old.map(|seen| seen.word), new.map(|seen| seen.word));
    match key.what {
        What::Memory { space, address } => {
            let initial = || memory::initial(input, space, address);
            let grounds = changes.differing(old.unwrap_or_else(initial), new.unwrap_or_else(initial))?;
            if stores_anywhere() { None } else { Some(grounds) }
        }
        What::Overwritten { .. } => match (old, new) {
            _ if stores_anywhere() => None,
            (Some(old), Some(new)) => changes.differing(old, new),
            // A store of nothing may be dropped, and padding may be added.
            _ => old.or(new).filter(|word| word.undefined == 0).map(|word| word.grounds),
        },
        What::Somewhere(byte) => {
            let old = old.filter(|old| old.undefined == 0 && new.is_none())?;
            let mut grounds = old.grounds;
            for (other, seen) in runs[1].seen.iter().filter(|(other, _)| other.thread == key.thread) {
                // A pass may choose an address for the store.
                if matches!(other.what, What::Memory { .. } | What::Overwritten { .. })
                    && seen.word.bits.to_le_bytes()[..4].contains(&byte)
                {
                    return None;
                }
                grounds |= seen.word.grounds;
            }
            Some(grounds)
        }
        What::StoresAnywhere => None,
        What::Argument { .. } | What::Pointee { .. } | What::UnmodelledStore { .. } => match (old, new) {
            (Some(old), Some(new)) => changes.differing(old, new),
            (Some(old), None) if old.undefined == 0 => Some(old.grounds),
            _ => None,
        },
        What::Event { label, .. } => match (old, new) {
            (Some(old), Some(new)) => changes.differing(old, new),
            // Passes add and drop implicit operands. That the event itself happens has the empty label.
            _ if label != Name::default() => None,
            _ => Some(Grounds::NONE),
        },
        What::Lost(_) => {
            if old.is_none() {
                new.map(|word| word.grounds & Grounds::UNFIT_INPUT)
            } else {
                None
            }
        }
    }
}
