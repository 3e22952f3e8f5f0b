//! What a run starts with: the user's values, and seeded ones for all else.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::floats::encoded;
use super::given::Given;
use super::kernel::Kernel;
use super::setting::Setting;
use super::symbols::Symbols;
use super::word::{mix, ones};
use crate::target::meaning::{KERNEL_ARGUMENTS, Space};
use crate::target::{Architecture, Reg, RegPart};
use crate::trace::Timeline;

/// What kind of numbers a seed gives. Consecutive seeds go through [`STYLES`] in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// No two pointers meet.
    RandomBits,
    Mixed,
    /// Loops end soon, and indices are in range.
    Small,
    Floats,
    /// Close to the function's own constants, so that its compares come out both ways.
    NearConstants,
    Tiny,
}

const STYLES: [Style; 6] =
    [Style::RandomBits, Style::Mixed, Style::Small, Style::Floats, Style::NearConstants, Style::Tiny];

const EDGES: [u32; 16] = [
    0,
    1,
    0x7F,
    0x80,
    0xFF,
    0x7FFF,
    0x8000,
    0xFFFF,
    0x1_0000,
    0xFF_FFFF,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFF,
    0xFFFF_FFFE,
    0x3F80_0000,
    0x7F80_0000,
];

#[derive(Clone)]
pub struct Input<'a> {
    pub seed: u64,
    /// The value of a unit in each thread, as the user or the search for a witness set it.
    pub units: FxHashMap<Reg, Vec<u32>>,
    /// The same for the units whose value the calling convention promises.
    pub promised: FxHashMap<Reg, Vec<u32>>,
    /// On a CPU they go by register instead. The rest of its low 64 bits are 0.
    pub registers: Vec<(RegPart, u64)>,
    pub given: &'a Given,
    /// The bytes that memory starts with, by address. A later entry outranks an earlier one.
    memory: Vec<(u64, Arc<[u8]>)>,
    /// The function's own, from its first stage.
    constants: &'a [u32],
    pub symbols: Option<&'a Symbols>,
    /// No further threads are active, unless exec is set.
    most_threads: u32,
}

fn set_units(units: &mut FxHashMap<Reg, Vec<u32>>, part: RegPart, values: &[u64]) {
    for (position, (unit, _)) in part.pieces().enumerate() {
        units.insert(unit, values.iter().map(|value| (value >> (32 * position)) as u32).collect());
    }
}

impl<'a> Input<'a> {
    /// Settings that do not fit the function are left out. [`Given::check`] reports them.
    pub fn new(given: &'a Given, timeline: &Timeline, architecture: &Architecture, setting: &'a Setting) -> Self {
        let mut input = Self {
            seed: given.seed,
            units: FxHashMap::default(),
            promised: FxHashMap::default(),
            registers: Vec::new(),
            given,
            memory: Vec::new(),
            constants: &setting.constants,
            symbols: setting.cpu.as_ref().map(|cpu| &cpu.symbols),
            most_threads: setting.kernel.and_then(|kernel| kernel.most_threads).unwrap_or(u32::MAX),
        };
        for (part, values) in given.registers.iter().filter_map(|setting| setting.resolve(architecture).ok()) {
            if part.has_uneven_lanes() {
                input.registers.push((part, values[0]));
            } else {
                set_units(&mut input.units, part, &values);
            }
        }
        input.memory.extend(given.memory.iter().map(|setting| (setting.address, setting.bytes.clone())));
        if let Some(kernel) = setting.kernel {
            input.start_kernel(kernel, timeline);
        }
        input
    }

    fn start_kernel(&mut self, kernel: Kernel, timeline: &Timeline) {
        self.promised.extend(kernel.thread_number.map(|unit| (unit, (0..64).collect())));
        let mut start = KERNEL_ARGUMENTS;
        if let Some(pointer) = kernel.argument_pointer {
            set_units(&mut self.promised, pointer, &[KERNEL_ARGUMENTS; 64]);
            let half = |position: u8| self.preset(pointer.piece(position).0).map_or(0, |values| u64::from(values[0]));
            start = half(0) | half(1) << 32;
        }
        for (offset, bytes) in self.given.arguments.iter().filter_map(|setting| Kernel::place(timeline, setting).ok()) {
            self.memory.push((start.wrapping_add(offset), bytes.into()));
        }
    }

    /// The value of a unit in each thread, unless the seed chooses it.
    pub fn preset(&self, unit: Reg) -> Option<&Vec<u32>> {
        self.units.get(&unit).or_else(|| self.promised.get(&unit))
    }

    fn style(&self) -> Style {
        STYLES[(self.seed % STYLES.len() as u64) as usize]
    }

    pub fn pointers_may_meet(&self) -> bool {
        self.style() != Style::RandomBits
    }

    /// The threads that are active on entry. A caller of `wants_all` has code that assumes a full wave.
    pub fn exec(&self, units: &[Reg], wants_all: bool) -> u64 {
        let all = ones(self.most_threads.min(32 * units.len() as u32) as u8);
        if units.iter().any(|unit| self.units.contains_key(unit)) {
            let half =
                |position: usize| units.get(position).and_then(|unit| self.units.get(unit)).map_or(0, |set| set[0]);
            return u64::from(half(0)) | u64::from(half(1)) << 32;
        }
        let random = |salt: u64| mix(self.seed, salt);
        let sparse = match self.style() {
            _ if wants_all || !self.units.is_empty() || !self.given.arguments.is_empty() => u64::MAX,
            Style::RandomBits => u64::MAX,
            Style::Mixed => random(1),
            _ => random(1) & random(2) & (random(3) | random(4)),
        };
        if sparse & all == 0 { 1 } else { sparse & all }
    }

    /// `name` is a hash of the register's name. A scalar register counts as thread 0.
    pub fn register(&self, name: u64, thread: usize) -> u32 {
        let of_register = mix(self.seed, name);
        let is_uniform = self.style() != Style::RandomBits && of_register.is_multiple_of(5);
        self.number(mix(of_register, if is_uniform { 0 } else { thread as u64 }))
    }

    /// 64 bits for a CPU. They are mostly a number of 32 bits, so that loops end.
    pub fn wide(&self, name: u64) -> u64 {
        let random = mix(self.seed, name);
        let low = self.number(random);
        let choice = mix(random, 1);
        // A result is seldom exact unless all inputs have the function's own format, so the seeds take turns.
        let short_float = f32::from_bits(low & !0xFFFF);
        let high = match self.style() {
            Style::RandomBits => choice as u32,
            Style::Floats => match self.seed / STYLES.len() as u64 % 3 {
                0 => return encoded(short_float.into(), 64),
                1 => return short_float.to_bits().into(),
                _ if choice & 1 == 0 => return encoded(short_float.into(), 64),
                _ => 0,
            },
            Style::Mixed if choice & 1 == 0 => self.number(mix(random, 2)),
            _ => (low.cast_signed() >> 31).cast_unsigned(),
        };
        u64::from(low) | u64::from(high) << 32
    }

    /// The 32 bits at an address that is a multiple of 4.
    pub fn memory(&self, space: Space, address: u64) -> u32 {
        let mut bytes = self.number(mix(mix(self.seed, space as u64), address)).to_le_bytes();
        for (start, content) in &self.memory {
            for (offset, byte) in (0..).zip(&mut bytes) {
                let position = usize::try_from((address + offset).wrapping_sub(*start));
                if let Some(&given) = position.ok().and_then(|position| content.get(position)) {
                    *byte = given;
                }
            }
        }
        u32::from_le_bytes(bytes)
    }

    fn number(&self, random: u64) -> u32 {
        let choice = (random >> 32) as usize;
        let bits = random as u32;
        let style = match self.style() {
            Style::Mixed if choice % 8 >= 6 => return EDGES[bits as usize % EDGES.len()],
            Style::Mixed => STYLES[choice % 8],
            Style::NearConstants if choice.is_multiple_of(4) => Style::Tiny,
            style => style,
        };
        // From -2 to 2, in steps of a sixteenth.
        let fraction = |bits: u32| (f64::from(bits % 65) - 32.0) / 16.0;
        match style {
            Style::Small => bits % 64,
            Style::Tiny => bits % 4,
            // The low half is a small `half` too, and a `float` hardly notices it.
            Style::Floats if choice & 8 == 0 => (encoded(fraction(bits), 32) | encoded(fraction(bits >> 8), 16)) as u32,
            Style::Floats => encoded(fraction(bits), 32) as u32,
            Style::NearConstants if !self.constants.is_empty() => {
                let near = [0, 0, 1, u32::MAX][choice >> 8 & 3];
                self.constants[bits as usize % self.constants.len()].wrapping_add(near)
            }
            _ => bits,
        }
    }
}
