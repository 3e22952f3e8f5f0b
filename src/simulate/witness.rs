//! Makes a difference easy to read: a small input that shows it, and a sentence.
//!
//! The input that showed the difference is random. The [`Shrinker`] tries simpler ones, and keeps each on which both
//! stages still differ at the same instructions: first fewer threads, and then for each register 0, 1, or its value
//! with some bits cleared.

use super::blame::{Blame, blame};
use super::compare::{Changes, Comparison, Difference, compare};
use super::given::{Given, RegisterSetting};
use super::inputs::Input;
use super::machine::Machine;
use super::outcome::Seen;
use super::program::Program;
use super::sentence::describe;
use super::setting::Setting;
use super::word::{hex, mix, ones, sign_extended};
use crate::target::meaning::{CellKey, stable_hash};
use crate::target::{Reg, RegPart};

/// Shrinking stops after this many actions.
const SHRINKING_BUDGET: u64 = 400_000;
const MOST_NAMED_REGISTERS: usize = 4;

#[derive(Clone, Debug)]
pub struct Witness {
    /// "With v2 = 0x11220000, thread 0 stores 0x11 before si-peephole-sdwa and 0x1122 after it."
    pub sentence: String,
    pub input: Given,
    /// The one that shows the difference, if the sentence names one.
    pub thread: Option<usize>,
    pub blame: Blame,
    /// Otherwise the later stage may only be much slower.
    pub is_certain: bool,
}

pub struct Pair<'a> {
    pub programs: [&'a Program; 2],
    pub setting: &'a Setting,
    pub changes: &'a Changes,
    pub budget: u32,
}

struct Shrinker<'a> {
    pair: &'a Pair<'a>,
    input: Input<'a>,
    difference: Difference,
    spent: u64,
}

impl Difference {
    pub fn thread(&self) -> Option<usize> {
        match self {
            Self::Seen { key, .. } | Self::Order { key, .. } => Some(key.thread.into()),
            Self::NeverEnds { .. } => None,
        }
    }

    /// Whether another input shows the same fault, and not some other.
    fn is_like(&self, other: &Self) -> bool {
        let place = |seen: &Option<Seen>| seen.map(|seen| seen.when.at);
        match (self, other) {
            (Self::Seen { before, after, .. }, Self::Seen { before: other_before, after: other_after, .. }) => {
                (place(before), place(after)) == (place(other_before), place(other_after))
            }
            (Self::Order { after, .. }, Self::Order { after: other, .. }) => after.when.at == other.when.at,
            (Self::NeverEnds { is_proved }, Self::NeverEnds { is_proved: other }) => is_proved <= other,
            _ => false,
        }
    }
}

impl<'a> Shrinker<'a> {
    /// Keeps these values if the difference still shows with them.
    fn attempt(&mut self, values: impl IntoIterator<Item = (Reg, Vec<u32>)>) -> bool {
        let mut input = self.input.clone();
        input.units.extend(values);
        self.attempt_input(input)
    }

    fn attempt_input(&mut self, input: Input<'a>) -> bool {
        if self.spent > SHRINKING_BUDGET {
            return false;
        }
        let Pair { programs, setting, changes, budget } = *self.pair;
        let [before, after] = programs.map(|program| Machine::new(program, setting, &input).run(budget));
        self.spent += u64::from(before.last.tick + after.last.tick) + 200;
        match compare(&before, &after, changes, &input) {
            Comparison::Differs(difference) if self.difference.is_like(&difference) => {
                self.input = input;
                self.difference = difference;
                true
            }
            _ => false,
        }
    }

    fn attempt_exec(&mut self, units: &[Reg], mask: u64) -> bool {
        self.attempt(units.iter().enumerate().map(|(half, &unit)| (unit, vec![(mask >> (32 * half)) as u32; 64])))
    }

    fn shrink_exec(&mut self, units: &[Reg], inputs: &[Reg]) {
        // Once any register is set, exec is no longer seeded.
        let mut mask = self.input.exec(units, self.pair.setting.wants_full_wave);
        self.attempt_exec(units, mask);
        let thread = self.difference.thread().unwrap_or(mask.trailing_zeros() as usize) % 64;
        if self.attempt_exec(units, 1 << thread) {
            let moved = inputs.iter().map(|&unit| (unit, vec![self.value_of(unit, thread); 64]));
            let first_thread = units.iter().enumerate().map(|(half, &unit)| (unit, vec![u32::from(half == 0); 64]));
            self.attempt(moved.chain(first_thread).collect::<Vec<_>>());
            return;
        }
        for run in [32, 16, 8, 4, 2, 1] {
            for start in (0..64).step_by(run) {
                let fewer = mask & !(u64::MAX >> (64 - run) << start);
                if fewer != mask && fewer != 0 && self.attempt_exec(units, fewer) {
                    mask = fewer;
                }
            }
        }
    }

    fn value_of(&self, unit: Reg, thread: usize) -> u32 {
        let thread = if self.pair.programs[0].function.is_vector(unit) { thread } else { 0 };
        match self.input.units.get(&unit) {
            Some(values) => values[thread],
            None => self.input.register(mix(stable_hash(&unit.to_string()), 0), thread),
        }
    }

    /// A register that the user set stays as it is.
    fn shrink_cpu_register(&mut self, part: RegPart) {
        let function = &*self.pair.programs[0].function;
        let setting = self.pair.setting;
        let registers = function.target.registers();
        if self.input.registers.iter().any(|(set, _)| registers.register_of(set.reg) == registers.register_of(part.reg))
        {
            return;
        }
        let width: u32 = part.pieces().map(|(unit, _)| registers.bits_of_unit(unit).len() as u32).sum();
        let is_general = function.file_of(part.reg).is_none_or(|file| !file.is_rare);
        let width = width.min(if is_general { setting.word().into() } else { 64 });
        let extends = setting.cpu.as_ref().is_some_and(|cpu| cpu.extends_arguments);
        let mut value = self.input.wide(mix(stable_hash(&part.reg.to_string()), 0));
        let mut attempt = |value: u64| {
            let value = if extends { sign_extended(value, 32) as u64 } else { value };
            let mut input = self.input.clone();
            input.registers.retain(|&(set, _)| set != part);
            input.registers.push((part, value & ones(width as u8)));
            self.attempt_input(input)
        };
        if attempt(0) || attempt(1) || !attempt(value) {
            return;
        }
        for cleared in
            [!ones(8), !ones(16), !ones(32), ones(32), ones(16), 0xF0F0_F0F0_F0F0_F0F0, 0x0F0F_0F0F_0F0F_0F0F]
        {
            if value & cleared != 0 && attempt(value & !cleared) {
                value &= !cleared;
            }
        }
    }

    fn shrink_register(&mut self, unit: Reg) {
        let mut value = self.value_of(unit, self.difference.thread().unwrap_or(0));
        let mut attempt = |value: u32| self.attempt([(unit, vec![value; 64])]);
        if attempt(0) || attempt(1) || !attempt(value) {
            return;
        }
        for cleared in [0xFFFF_0000, 0xFFFF, 0xFF00_0000, 0xFF_0000, 0xFF00, 0xFF, 0xF0F0_F0F0, 0x0F0F_0F0F] {
            if value & cleared != 0 && attempt(value & !cleared) {
                value &= !cleared;
            }
        }
    }
}

impl Witness {
    pub(super) fn new(pair: &Pair, input: &Input, difference: Difference, pass: &str) -> Self {
        let before = pair.programs[0];
        let semantics = before.function.target.architecture.semantics;
        let is_input = |unit: &Reg| {
            let is_promised = semantics.is_stack_pointer(*unit) || input.promised.contains_key(unit);
            before.cells.find(CellKey::Register(*unit, 0)).is_some() && !is_promised
        };
        let mut inputs: Vec<Reg> = before.live_ins.iter().copied().filter(is_input).collect();
        inputs.sort();
        let exec = before.function.target.wave.map_or(&[][..], |wave| &wave.exec[..wave.mask_units.into()]);

        let mut shrinker = Shrinker { pair, input: input.clone(), difference, spent: 0 };
        let mut parts: Vec<RegPart> = inputs.iter().map(|&unit| RegPart::unit(unit)).collect();
        if pair.setting.cpu.is_some() {
            parts = cpu_arguments(pair);
            for &part in &parts {
                shrinker.shrink_cpu_register(part);
            }
        } else {
            shrinker.shrink_exec(exec, &inputs);
            if exec.iter().all(|unit| shrinker.input.units.contains_key(unit)) {
                for &unit in &inputs {
                    shrinker.shrink_register(unit);
                }
            }
        }
        let Shrinker { input, difference, .. } = shrinker;
        Self {
            sentence: format!("{}, {}.", condition(&input, &parts), describe(difference, pass, &before.function)),
            input: as_given(&input, exec),
            thread: difference.thread(),
            blame: blame(pair, &input, difference),
            is_certain: !matches!(difference, Difference::NeverEnds { is_proved: false }),
        }
    }
}

/// The single registers that hold an argument.
fn cpu_arguments(pair: &Pair) -> Vec<RegPart> {
    let program = pair.programs[0];
    let is_argument = |unit: &Reg| {
        let is_saved = pair.setting.cpu.as_ref().is_some_and(|cpu| cpu.expected_back.contains(unit));
        !is_saved && program.function.file_of(*unit).is_some()
    };
    let mut units: Vec<Reg> = program.live_ins.iter().copied().filter(is_argument).collect();
    units.sort();
    RegPart::covering(&units)
}

fn as_given(input: &Input, exec: &'static [Reg]) -> Given {
    let mut registers: Vec<_> =
        input.registers.iter().map(|&(part, value)| RegisterSetting::of(part, &[value])).collect();
    if exec.iter().any(|unit| input.units.contains_key(unit)) {
        registers.push(RegisterSetting::of(RegPart::physical(exec), &[input.exec(exec, false)]));
    }
    let mut units: Vec<_> = input.units.iter().filter(|(unit, _)| !unit.is_exec()).collect();
    units.sort();
    for (&unit, values) in units {
        let count = if values.iter().all(|&value| value == values[0]) { 1 } else { values.len() };
        let values: Vec<u64> = values[..count].iter().map(|&value| value.into()).collect();
        registers.push(RegisterSetting::of(RegPart::unit(unit), &values));
    }
    Given { registers, seed: input.seed, ..input.given.clone() }
}

/// "With v2 = 0x11220000". It names the registers that could not be made 0.
fn condition(input: &Input, inputs: &[RegPart]) -> String {
    let mut named = Vec::new();
    for part in inputs {
        let of_unit = input.units.get(&part.reg).filter(|values| values.iter().all(|&value| value == values[0]));
        let of_register = input.registers.iter().rfind(|(set, _)| set.overlaps(*part)).map(|&(_, value)| value);
        match of_unit.map(|values| values[0].into()).or(of_register) {
            Some(0) => {}
            Some(value) => named.push(format!("{} = {}", part.short_name(), hex(value))),
            None => return format!("With seed {}", input.seed),
        }
    }
    match named.as_slice() {
        [] if !inputs.is_empty() => "With 0 in each register".into(),
        [only] => format!("With {only}"),
        [others @ .., last] if named.len() <= MOST_NAMED_REGISTERS => format!("With {} and {last}", others.join(", ")),
        _ => format!("With seed {}", input.seed),
    }
}
