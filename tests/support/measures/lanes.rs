//! The live lanes of virtual registers against LLVM's LiveIntervals.
//!
//! Both comparisons take what `print<live-intervals>` printed, and the records of `show --json` for the same MIR.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Score;
use super::live_intervals::{self, Function, Interval, LiveRange};
use crate::harness::{instructions, text_field};

/// The lane mask of X86's `sub_8bit_hi_phony`, which has no bits.
const X86_PHONY_LANE: u64 = 0b100;

/// The slot numbers of the instructions after which something is live.
type Lifetime = BTreeSet<u64>;

/// For AMDGPU, whose lanes have known numbers. An instruction is right if all registers are right after it.
pub fn score_instructions(report: &str, stages: &[Value]) -> Score {
    let mut score = Score::default();
    for function in live_intervals::functions(report) {
        // After allocation there would be nothing to get wrong.
        if function.intervals.is_empty() {
            continue;
        }
        for (slot, instruction) in with_slots(&function, stages) {
            let wrong = first_wrong_register(&function, slot, instruction);
            score.record(wrong.is_none(), || {
                format!("{} in {}, after {}", wrong.unwrap(), function.name, text_field(instruction, "text"))
            });
        }
    }
    score
}

fn with_slots<'a>(function: &Function, stages: &'a [Value]) -> Vec<(u64, &'a Value)> {
    let Some(stage) = stages.iter().find(|stage| stage["function"] == function.name) else {
        panic!("mirdbg does not show {}", function.name);
    };
    let shown = instructions(stage);
    assert_eq!(shown.len(), function.slots.len(), "the number of instructions in {}", function.name);
    let mut pairs = Vec::new();
    for (slot, instruction) in function.slots.iter().zip(shown) {
        if let Some(slot) = slot {
            pairs.push((*slot, instruction));
        }
    }
    pairs
}

/// The lanes of each virtual register that mirdbg has live after an instruction.
fn live_lanes(instruction: &Value) -> BTreeMap<&str, Vec<u64>> {
    let mut live = BTreeMap::new();
    for (register, lanes) in instruction["live"].as_object().unwrap() {
        if register.starts_with('%') {
            let lanes = lanes.as_array().unwrap().iter().map(|lane| lane.as_u64().unwrap());
            live.insert(register.as_str(), lanes.collect());
        }
    }
    live
}

fn first_wrong_register<'a>(function: &Function<'a>, slot: u64, instruction: &'a Value) -> Option<&'a str> {
    let mut live = live_lanes(instruction);
    for (&register, interval) in &function.intervals {
        let lanes = live.remove(register).unwrap_or_default();
        if !agrees_with_interval(&lanes, interval, slot) {
            return Some(register);
        }
    }
    // LLVM has no interval for what is left.
    live.into_keys().next()
}

fn agrees_with_interval(lanes: &[u64], interval: &Interval, slot: u64) -> bool {
    if interval.subranges.is_empty() {
        return interval.main.is_live_after(slot) != lanes.is_empty();
    }
    let mut live_halves = 0;
    for (mask, range) in &interval.subranges {
        if range.is_live_after(slot) {
            live_halves |= mask;
        }
    }
    // LLVM's mask has a bit for each half of a 32-bit lane.
    let live_lanes: Vec<u64> = (0..32).filter(|lane| (live_halves >> (2 * lane)) & 0b11 != 0).collect();
    lanes == live_lanes
}

#[derive(Default)]
pub struct RegisterScores {
    /// Registers whose parts live differently.
    pub split: Score,
    pub whole: Score,
}

/// For a CPU, whose lanes mirdbg numbers in its own way. A register is right if each of LLVM's subranges is live
/// exactly where one lane is, and no lane anywhere else.
pub fn score_registers(report: &str, stages: &[Value], is_x86: bool) -> RegisterScores {
    let mut scores = RegisterScores::default();
    for function in live_intervals::functions(report) {
        let mut lifetimes: BTreeMap<&str, BTreeMap<u64, Lifetime>> = BTreeMap::new();
        for (slot, instruction) in with_slots(&function, stages) {
            for (register, lanes) in live_lanes(instruction) {
                for lane in lanes {
                    lifetimes.entry(register).or_default().entry(lane).or_default().insert(slot);
                }
            }
        }
        for (register, interval) in &function.intervals {
            let found: BTreeSet<Lifetime> = lifetimes.remove(register).unwrap_or_default().into_values().collect();
            let expected = expected_lifetimes(&function, interval, is_x86);
            let describe = || format!("{register} in {}", function.name);
            if expected.len() > 1 {
                scores.split.record(agrees_with_subranges(&found, &expected, is_x86), describe);
            } else {
                scores.whole.record(union(&found) == union(&expected), describe);
            }
        }
    }
    scores
}

fn union(lifetimes: &BTreeSet<Lifetime>) -> Lifetime {
    lifetimes.iter().flatten().copied().collect()
}

fn agrees_with_subranges(found: &BTreeSet<Lifetime>, expected: &BTreeSet<Lifetime>, is_x86: bool) -> bool {
    // LLVM has no lane for the upper half of a 64-bit register of X86, and mirdbg has.
    let most_lanes = expected.len() + usize::from(is_x86);
    found.is_superset(expected) && found.len() <= most_lanes && union(found) == union(expected)
}

fn expected_lifetimes(function: &Function, interval: &Interval, is_x86: bool) -> BTreeSet<Lifetime> {
    let lifetime_of = |range: &LiveRange| -> Lifetime {
        function.slots.iter().flatten().copied().filter(|&slot| range.is_live_after(slot)).collect()
    };
    let mut lifetimes = BTreeSet::new();
    // A write of one part keeps the main range alive even where no part is ever read, so subranges come first.
    if interval.subranges.is_empty() {
        lifetimes.insert(lifetime_of(&interval.main));
    }
    for (mask, range) in &interval.subranges {
        if !(is_x86 && *mask == X86_PHONY_LANE) {
            lifetimes.insert(lifetime_of(range));
        }
    }
    lifetimes.remove(&Lifetime::new());
    lifetimes
}

/// llc writes ARM's `ADC` and `SBC` without an operand that it asks for when it reads them.
pub fn readable_by_llc(mir: &str) -> String {
    let mut text = String::new();
    for line in mir.lines() {
        let has_carry = ["ADCr", "SBCr", "RSCr"].iter().any(|start| line.contains(start));
        text += line;
        text += if has_carry && line.ends_with("$cpsr") { ", implicit-def dead $cpsr\n" } else { "\n" };
    }
    text
}
