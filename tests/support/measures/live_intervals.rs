//! Reads what `print<live-intervals>` prints.

use std::collections::BTreeMap;
use std::ops::Range;

pub struct Function<'a> {
    pub name: &'a str,
    /// By virtual register.
    pub intervals: BTreeMap<&'a str, Interval>,
    /// The slot number of each instruction. Debug instructions and those inside a bundle have none.
    pub slots: Vec<Option<u64>>,
}

pub fn functions(report: &str) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    for part in report.split("Live intervals for machine function: ").skip(1) {
        let (name, rest) = part.split_once(":\n").unwrap();
        let (head, code) = rest.split_once("MACHINEINSTRS").unwrap();
        let mut intervals = BTreeMap::new();
        for line in head.lines().filter(|line| line.starts_with('%')) {
            let (register, interval) = line.split_once(' ').unwrap();
            intervals.insert(register, Interval::parse(interval));
        }
        functions.push(Function { name, intervals, slots: slot_numbers(code) });
    }
    functions
}

pub struct Interval {
    pub main: LiveRange,
    /// Each with its lane mask. There are none if LLVM does not tell the register's lanes apart.
    pub subranges: Vec<(u64, LiveRange)>,
}

impl Interval {
    /// Reads `[16r,48B:0) 0@16r  L000000000000000C [16r,32r:0) 0@16r …`.
    fn parse(text: &str) -> Self {
        let mut parts = text.split(" L");
        let main = LiveRange::parse(parts.next().unwrap());
        let mut subranges = Vec::new();
        for part in parts {
            let (mask, segments) = part.split_once(' ').unwrap();
            subranges.push((u64::from_str_radix(mask, 16).unwrap(), LiveRange::parse(segments)));
        }
        Self { main, subranges }
    }
}

pub struct LiveRange(Vec<Range<SlotIndex>>);

impl LiveRange {
    /// Reads `[16r,48B:0)[64r,80r:1)`.
    fn parse(text: &str) -> Self {
        let mut segments = Vec::new();
        for segment in text.split('[').skip(1) {
            let (bounds, _value_number) = segment.split_once(':').unwrap();
            let (start, end) = bounds.split_once(',').unwrap();
            segments.push(SlotIndex::parse(start)..SlotIndex::parse(end));
        }
        Self(segments)
    }

    pub fn is_live_after(&self, instruction: u64) -> bool {
        let just_after = SlotIndex { instruction, moment: Moment::Dead };
        self.0.iter().any(|segment| segment.contains(&just_after))
    }
}

/// LLVM's slot index: an instruction, and a moment within it.
#[derive(PartialEq, PartialOrd)]
struct SlotIndex {
    instruction: u64,
    moment: Moment,
}

#[derive(PartialEq, PartialOrd)]
enum Moment {
    Block,
    EarlyClobber,
    Register,
    Dead,
}

impl SlotIndex {
    /// Reads `16r`.
    fn parse(text: &str) -> Self {
        let (number, letter) = text.split_at(text.len() - 1);
        let moment = match letter {
            "B" => Moment::Block,
            "e" => Moment::EarlyClobber,
            "r" => Moment::Register,
            "d" => Moment::Dead,
            _ => panic!("`{text}` is no slot index"),
        };
        Self { instruction: number.parse().unwrap(), moment }
    }
}

/// Reads `16B<tab>  %0 = …` lines.
fn slot_numbers(code: &str) -> Vec<Option<u64>> {
    let mut numbers = Vec::new();
    for line in code.lines() {
        let Some((slot, text)) = line.split_once('\t') else { continue };
        if text.starts_with("  ") && !text.contains("successors:") && !text.contains("liveins:") {
            numbers.push(slot.trim_end_matches('B').parse().ok());
        }
    }
    numbers
}
