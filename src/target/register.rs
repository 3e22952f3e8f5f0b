//! Registers and their classes. AMDGPU's physical registers go by 32-bit unit, so that tuples alias.

use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{LaneMask, LaneRange};

/// Something that holds a value: a virtual register, a physical unit or a spill slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

const TAG_SHIFT: u32 = 28;
const INDEX_LIMIT: u32 = 1 << TAG_SHIFT;
const NUMBERED: u32 = 0;
const NAMED: u32 = 1;
const UNIT: u32 = 2;
const SLOT: u32 = 3;
const FIXED_SLOT: u32 = 4;
const UNMODELLED: u32 = 5;

/// MIR's prefix, the assembler's prefix, the first unit, the number of units and the bank.
const FILES: [(&str, &str, u32, u32, Bank); 4] = [
    ("sgpr", "s", 0, 128, Bank::Sgpr),
    ("vgpr", "v", 128, 1024, Bank::Vgpr),
    ("agpr", "a", 1152, 256, Bank::Agpr),
    ("ttmp", "ttmp", 1408, 16, Bank::Special),
];
const FIRST_SPECIAL: u32 = 1424;
const SPECIALS: [&str; 6] = ["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "scc"];

/// Names are interned for the whole process, since a line is parsed once for all functions that hold it.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<&'static str, u32>,
    texts: Vec<&'static str>,
}

static NAMES: LazyLock<Mutex<Names>> = LazyLock::new(Mutex::default);

impl Reg {
    pub const VCC_LO: Self = Self::tagged(UNIT, FIRST_SPECIAL);
    pub const VCC_HI: Self = Self::tagged(UNIT, FIRST_SPECIAL + 1);
    pub const EXEC_LO: Self = Self::tagged(UNIT, FIRST_SPECIAL + 2);
    pub const EXEC_HI: Self = Self::tagged(UNIT, FIRST_SPECIAL + 3);
    pub const M0: Self = Self::tagged(UNIT, FIRST_SPECIAL + 4);
    pub const SCC: Self = Self::tagged(UNIT, FIRST_SPECIAL + 5);

    const fn tagged(tag: u32, index: u32) -> Self {
        Self(tag << TAG_SHIFT | (index % INDEX_LIMIT))
    }

    fn interned(tag: u32, name: &str) -> Self {
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let number = names.numbers.get(name).copied().unwrap_or_else(|| {
            let (name, number) = (&*String::from(name).leak(), names.texts.len() as u32);
            names.texts.push(name);
            names.numbers.insert(name, number);
            number
        });
        Self::tagged(tag, number)
    }

    /// The register written `%name`.
    pub fn virtual_named(name: &str) -> Self {
        match name.parse() {
            Ok(number) if number < INDEX_LIMIT => Self::tagged(NUMBERED, number),
            _ => Self::interned(NAMED, name),
        }
    }

    pub fn slot(number: u32, fixed: bool) -> Self {
        Self::tagged(if fixed { FIXED_SLOT } else { SLOT }, number)
    }

    fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    fn index(self) -> u32 {
        self.0 % INDEX_LIMIT
    }

    pub fn is_virtual(self) -> bool {
        self.tag() <= NAMED
    }

    /// Whether this is a unit of an AMDGPU register that the analyses follow.
    pub fn is_unit(self) -> bool {
        self.tag() == UNIT
    }

    pub fn is_slot(self) -> bool {
        matches!(self.tag(), SLOT | FIXED_SLOT)
    }

    pub fn is_exec(self) -> bool {
        self == Self::EXEC_LO || self == Self::EXEC_HI
    }

    /// The unit that many places further in the same tuple.
    pub fn offset(self, units: u8) -> Self {
        Self(self.0 + u32::from(units))
    }

    /// For a physical unit: its bank, and its number there.
    pub fn in_bank(self) -> Option<(Bank, u32)> {
        self.is_unit().then(|| self.in_file().map_or((Bank::Special, 0), |(file, number)| (FILES[file].4, number)))
    }

    fn in_file(self) -> Option<(usize, u32)> {
        let file = FILES.iter().position(|&(_, _, first, count, _)| (first..first + count).contains(&self.index()))?;
        Some((file, self.index() - FILES[file].2))
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.index();
        let name = || NAMES.lock().unwrap_or_else(PoisonError::into_inner).texts[index as usize];
        match self.tag() {
            NUMBERED => write!(f, "%{index}"),
            NAMED => write!(f, "%{}", name()),
            SLOT => write!(f, "%stack.{index}"),
            FIXED_SLOT => write!(f, "%fixed-stack.{index}"),
            UNMODELLED => write!(f, "${}", name()),
            _ => match self.in_file() {
                Some((file, number)) => write!(f, "${}{number}", FILES[file].0),
                None => write!(f, "${}", SPECIALS.get((index - FIRST_SPECIAL) as usize).unwrap_or(&"?")),
            },
        }
    }
}

/// One lane of a virtual register or spill slot, or a physical unit with lane 0.
pub type Lane = (Reg, u8);

/// Some lanes of a virtual register or spill slot, or of the physical tuple that starts at `reg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegRange {
    pub reg: Reg,
    pub lanes: LaneRange,
}

impl RegRange {
    /// The register written `$name`. One that is not modelled has one lane and aliases nothing.
    pub fn physical(name: &str) -> Self {
        Self::amdgpu(name).unwrap_or_else(|| Self::units(Reg::interned(UNMODELLED, name), 1))
    }

    pub fn units(reg: Reg, count: u8) -> Self {
        Self { reg, lanes: LaneRange::lanes(0, count) }
    }

    /// Reads MIR's spelling: `sgpr4_sgpr5`, `vgpr0_hi16`, `exec`.
    pub fn amdgpu(name: &str) -> Option<Self> {
        for (suffix, first_half) in [("_lo16", 0), ("_hi16", 1)] {
            if let Some(whole) = name.strip_suffix(suffix) {
                return Some(Self { reg: Self::whole(whole)?.reg, lanes: LaneRange { first_half, halves: 1 } });
            }
        }
        Self::whole(name)
    }

    fn whole(name: &str) -> Option<Self> {
        match name {
            "vcc" => return Some(Self::units(Reg::VCC_LO, 2)),
            "exec" => return Some(Self::units(Reg::EXEC_LO, 2)),
            _ => {}
        }
        if let Some(index) = SPECIALS.iter().position(|&special| special == name) {
            return Some(Self::units(Reg::tagged(UNIT, FIRST_SPECIAL + index as u32), 1));
        }
        let file = FILES.iter().position(|file| name.starts_with(file.0))?;
        let number = |part: &str| part.strip_prefix(FILES[file].0)?.parse().ok();
        Self::in_file(file, number(name.split('_').next()?)?, number(name.rsplit('_').next()?)?)
    }

    /// Reads the assembler's spelling: `s13`, `v[0:3]`, `v1.h`, `exec_lo`.
    pub fn assembly(name: &str) -> Option<Self> {
        if let Some((whole, half @ ("l" | "h"))) = name.rsplit_once('.') {
            let reg = Self::assembly(whole.split('.').next()?)?.reg;
            return Some(Self { reg, lanes: LaneRange { first_half: u8::from(half == "h"), halves: 1 } });
        }
        let Some(split) = name.find(|c: char| c == '[' || c.is_ascii_digit()) else { return Self::whole(name) };
        let Some(file) = FILES.iter().position(|file| file.1 == &name[..split]) else { return Self::amdgpu(name) };
        let numbers = name[split..].strip_prefix('[').map_or(Some(&name[split..]), |rest| rest.strip_suffix(']'))?;
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        Self::in_file(file, first.parse().ok()?, last.parse().ok()?)
    }

    fn in_file(file: usize, first: u32, last: u32) -> Option<Self> {
        let (_, _, base, size, _) = FILES[file];
        (first <= last && last < size && last - first < u32::from(LaneMask::MAX_LANES))
            .then(|| Self::units(Reg::tagged(UNIT, base + first), (last - first + 1) as u8))
    }

    pub fn lane_count(self) -> u8 {
        self.lanes.lane_count()
    }

    /// What the analyses see: the lanes of the register itself, or each unit of a physical tuple.
    pub fn parts(self) -> impl Iterator<Item = (Reg, LaneMask)> {
        let count = if self.reg.is_unit() { self.lane_count() } else { 1 };
        (0..count).map(move |lane| if self.reg.is_unit() { self.lane(lane) } else { (self.reg, self.lanes.mask()) })
    }

    /// The `n`th lane of this range, as the analyses see it.
    pub fn lane(self, n: u8) -> (Reg, LaneMask) {
        let lane = self.lanes.first_lane().saturating_add(n);
        let mask = self.lanes.mask() & LaneMask::lane(lane);
        if self.reg.is_unit() {
            (self.reg.offset(lane), LaneMask(mask.0.checked_shr(2 * u32::from(lane)).unwrap_or(0)))
        } else {
            (self.reg, mask)
        }
    }

    /// Which lane of which register the `n`th lane of this range is.
    pub fn place(self, n: u8) -> Lane {
        let (reg, lanes) = self.lane(n);
        (reg, lanes.lanes().next().unwrap_or(LaneMask::MAX_LANES))
    }

    /// The part that a subregister index selects.
    pub fn select(self, index: LaneRange) -> Self {
        let first_half = self.lanes.first_half.saturating_add(index.first_half);
        if self.reg.is_unit() {
            Self { reg: self.reg.offset(first_half / 2), lanes: LaneRange { first_half: first_half % 2, ..index } }
        } else {
            Self { reg: self.reg, lanes: LaneRange { first_half, ..index } }
        }
    }

    pub fn touches(self, reg: Reg, lanes: LaneMask) -> bool {
        self.parts().any(|part| part.0 == reg && part.1.overlaps(lanes))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.parts().any(|(reg, lanes)| other.touches(reg, lanes))
    }

    /// A physical register as the assembler writes it, `s[4:5]`; anything else by its plain name.
    pub fn short_name(self) -> String {
        let count = u32::from(self.lane_count());
        let half = if self.lanes.halves == 1 { [".l", ".h"][usize::from(self.lanes.first_half % 2)] } else { "" };
        match (self.reg, self.reg.is_unit().then(|| self.reg.in_file()).flatten()) {
            (_, Some((file, number))) if count == 1 => format!("{}{number}{half}", FILES[file].1),
            (_, Some((file, number))) => format!("{}[{number}:{}]", FILES[file].1, number + count - 1),
            (Reg::VCC_LO, _) if count == 2 => "vcc".into(),
            (Reg::EXEC_LO, _) if count == 2 => "exec".into(),
            (reg, _) if reg.is_unit() => reg.to_string().split_off(1),
            (reg, _) => reg.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
    /// `vcc`, `exec`, `m0`, `scc` and the trap registers.
    Special,
    /// One bit for each thread, before it is given a scalar class: `vreg_1` and the `vcc` bank.
    ThreadMask,
}

impl Bank {
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vgpr | Self::Agpr)
    }
}

/// What a class, bank or generic type says about a virtual register. A width of 0 is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegClass {
    pub bank: Option<Bank>,
    pub halves: u8,
}

impl RegClass {
    /// From the class (`vreg_64_align2`, `sgpr`, `_`) and the type (`s32`, `<8 x s32>`, `p1`), either of which may be empty.
    pub fn new(class: &str, generic_type: &str) -> Self {
        let mut words = class.split('_');
        let first = words.next().unwrap_or_default();
        let bank = match first {
            _ if class == "vreg_1" || class == "vcc" => Some(Bank::ThreadMask),
            "sgpr" | "sreg" | "ccr" | "gfx" | "ttmp" | "scc" | "m0" => Some(Bank::Sgpr),
            "vgpr" | "vreg" | "av" | "vs" | "vregorlds" => Some(Bank::Vgpr),
            "agpr" | "areg" => Some(Bank::Agpr),
            _ => None,
        };
        let class_bits = bank.and_then(|_| words.find_map(|word| word.trim_start_matches("lo").parse::<u32>().ok()));
        let bits = class_bits.or_else(|| type_bits(generic_type)).unwrap_or(0);
        // Booleans take a whole register; only true 16-bit values take half of one.
        let halves = if bits == 1 { 2 } else { bits.div_ceil(16).min(64) };
        Self { bank, halves: halves as u8 }
    }

    pub fn or(self, other: Self) -> Self {
        Self { bank: self.bank.or(other.bank), halves: self.halves.max(other.halves) }
    }
}

fn type_bits(name: &str) -> Option<u32> {
    let (count, element) = match name.strip_prefix('<') {
        Some(vector) => vector.trim_end_matches('>').split_once(" x ")?,
        None => ("1", name),
    };
    let number = element.trim_start_matches(char::is_alphabetic).parse().ok()?;
    let bits = match (element.starts_with('p'), number) {
        (false, bits) => bits,
        (true, 2 | 3 | 5 | 6) => 32,
        (true, 7) => 160,
        (true, 8) => 128,
        (true, 9) => 192,
        (true, _) => 64,
    };
    count.parse::<u32>().ok()?.checked_mul(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_name_the_same_units() {
        for (mir, assembly) in [("sgpr12_sgpr13", "s[12:13]"), ("vgpr3_hi16", "v3.h"), ("exec", "exec"), ("m0", "m0")] {
            assert_eq!(Some(RegRange::physical(mir)), RegRange::assembly(assembly));
            assert_eq!(RegRange::physical(mir).short_name(), assembly);
        }
        assert_eq!([RegRange::assembly("s130"), RegRange::assembly("s[3:1]"), RegRange::assembly("x1")], [None; 3]);
    }

    #[test]
    fn tuples_alias() {
        let overlap = |a, b| RegRange::physical(a).overlaps(RegRange::physical(b));
        assert!(overlap("sgpr12_sgpr13", "sgpr13") && overlap("exec", "exec_lo") && overlap("vgpr0", "vgpr0_lo16"));
        assert!(!overlap("sgpr12_sgpr13", "sgpr14") && !overlap("vgpr0_hi16", "vgpr0_lo16") && !overlap("eax", "ebx"));
    }

    #[test]
    fn classes_and_types_give_widths() {
        let lanes = |class, generic| RegClass::new(class, generic).halves / 2;
        assert_eq!(lanes("sgpr_1024", ""), 32);
        assert_eq!(lanes("vgpr_32_lo256", ""), 1);
        assert_eq!(lanes("ccr_sgpr_64", ""), 2);
        assert_eq!(lanes("_", "<8 x s32>"), 8);
        assert_eq!(lanes("vgpr", "p1"), 2);
        assert_eq!(lanes("sreg_64_xexec", "s1"), 2);
        assert_eq!(RegClass::new("gr32", ""), RegClass::default());
    }
}
