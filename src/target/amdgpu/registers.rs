//! AMDGPU's registers and classes. A unit, like a lane, has 32 bits.

use super::{Amdgpu, ID};
use crate::target::{
    Bank, FileIdx, FlagKind, FlagRegister, GenericType, LaneMask, Reg, RegClass, RegPart, RegisterFile, Registers,
    SubregIndex,
};

static FILES: [RegisterFile; 3] = [
    RegisterFile { key: "sgpr", name: "SGPR", letter: "s", scarcity_rank: 1, is_rare: false },
    RegisterFile { key: "vgpr", name: "VGPR", letter: "v", scarcity_rank: 0, is_rare: false },
    RegisterFile { key: "agpr", name: "AGPR", letter: "a", scarcity_rank: 2, is_rare: true },
];

pub(super) const SGPR: Bank = Bank::Scalar(FileIdx::from_raw_unchecked(0));
pub(super) const VGPR: Bank = Bank::Vector(FileIdx::from_raw_unchecked(1));
pub(super) const AGPR: Bank = Bank::Vector(FileIdx::from_raw_unchecked(2));

/// Registers that go by a prefix and a number.
struct Series {
    mir_prefix: &'static str,
    assembly_prefix: &'static str,
    first_unit: usize,
    count: usize,
    bank: Bank,
}

const SERIES: [Series; 4] = [
    Series { mir_prefix: "sgpr", assembly_prefix: "s", first_unit: 0, count: 128, bank: SGPR },
    Series { mir_prefix: "vgpr", assembly_prefix: "v", first_unit: 128, count: 1024, bank: VGPR },
    Series { mir_prefix: "agpr", assembly_prefix: "a", first_unit: 1152, count: 256, bank: AGPR },
    Series { mir_prefix: "ttmp", assembly_prefix: "ttmp", first_unit: 1408, count: 16, bank: Bank::Special },
];

const FIRST_SPECIAL: usize = 1424;
const SPECIAL_NAMES: [&str; 6] = ["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "scc"];
const UNIT_COUNT: usize = FIRST_SPECIAL + SPECIAL_NAMES.len();

pub(super) const VCC: [Reg; 2] = [Reg::unit(ID, FIRST_SPECIAL), Reg::unit(ID, FIRST_SPECIAL + 1)];
pub const EXEC: [Reg; 2] = [Reg::unit(ID, FIRST_SPECIAL + 2), Reg::unit(ID, FIRST_SPECIAL + 3)];
pub(super) const M0: Reg = Reg::unit(ID, FIRST_SPECIAL + 4);
pub(super) const SCC: Reg = Reg::unit(ID, FIRST_SPECIAL + 5);

pub(super) static UNITS: [Reg; UNIT_COUNT] = {
    let mut units = [Reg::unit(ID, 0); UNIT_COUNT];
    let mut number = 0;
    while number < UNIT_COUNT {
        units[number] = Reg::unit(ID, number);
        number += 1;
    }
    units
};

/// No processor has more than these 106.
pub(super) static REAL_SGPRS: &[Reg] = UNITS.split_at(106).0;

static FLAGS: [FlagRegister; 2] = [
    FlagRegister { unit: SCC, name: "SCC", kind: FlagKind::OneBit },
    FlagRegister { unit: VCC[0], name: "VCC", kind: FlagKind::Mask },
];

impl Series {
    fn tuple(&self, first: usize, last: usize) -> Option<RegPart> {
        if first > last || last >= self.count || last - first >= usize::from(LaneMask::MAX_LANES) {
            return None;
        }
        Some(RegPart::physical(&UNITS[self.first_unit + first..=self.first_unit + last]))
    }
}

/// The series that a unit belongs to, and its number there.
fn in_series(unit: Reg) -> Option<(&'static Series, usize)> {
    let number = unit.unit_number();
    let series =
        SERIES.iter().find(|series| (series.first_unit..series.first_unit + series.count).contains(&number))?;
    Some((series, number - series.first_unit))
}

/// The bank and number of `$sgpr4` or `$ttmp7`. `None` for `$vcc_lo` and the others that have a name of their own.
pub(super) fn numbered(unit: Reg) -> Option<(Bank, usize)> {
    let (series, number) = in_series(unit)?;
    Some((series.bank, number))
}

/// Reads `sgpr4_sgpr5`, `exec` or `m0`, but no half of a register.
fn whole_register(name: &str) -> Option<RegPart> {
    match name {
        "vcc" => return Some(RegPart::physical(&VCC)),
        "exec" => return Some(RegPart::physical(&EXEC)),
        _ => {}
    }
    if let Some(position) = SPECIAL_NAMES.iter().position(|&special| special == name) {
        return Some(RegPart::physical(std::slice::from_ref(&UNITS[FIRST_SPECIAL + position])));
    }
    let series = SERIES.iter().find(|series| name.starts_with(series.mir_prefix))?;
    let number = |word: &str| word.strip_prefix(series.mir_prefix)?.parse().ok();
    series.tuple(number(name.split('_').next()?)?, number(name.rsplit('_').next()?)?)
}

fn bank_of_class(class: &str) -> Option<Bank> {
    if class == "vreg_1" || class == "vcc" {
        return Some(Bank::ThreadMask);
    }
    match class.split('_').next()? {
        "sgpr" | "sreg" | "ccr" | "gfx" | "ttmp" | "scc" | "m0" => Some(SGPR),
        "vgpr" | "vreg" | "av" | "vs" | "vregorlds" => Some(VGPR),
        "agpr" | "areg" => Some(AGPR),
        _ => None,
    }
}

/// The first number in `vreg_64_align2`, `ccr_sgpr_64` or `sgpr_lo16`.
fn bits_of_class(class: &str) -> Option<u32> {
    class.split('_').skip(1).find_map(|word| word.trim_start_matches("lo").parse().ok())
}

pub(super) fn pointer_bits(address_space: u16) -> u32 {
    match address_space {
        2 | 3 | 5 | 6 => 32,
        7 => 160,
        8 => 128,
        9 => 192,
        _ => 64,
    }
}

fn bits_of_type(generic_type: GenericType) -> u32 {
    let GenericType { elements, number, is_pointer } = generic_type;
    u32::from(elements) * if is_pointer { pointer_bits(number) } else { number.into() }
}

impl Registers for Amdgpu {
    fn units(&self) -> &'static [Reg] {
        &UNITS
    }

    fn unit_name(&self, unit: Reg) -> String {
        match in_series(unit) {
            Some((series, number)) => format!("{}{number}", series.mir_prefix),
            None => SPECIAL_NAMES[unit.unit_number() - FIRST_SPECIAL].into(),
        }
    }

    /// `sgpr4_sgpr5`, `vgpr0_hi16` or `exec`.
    fn physical(&self, name: &str) -> Option<RegPart> {
        for (suffix, half) in [("_lo16", LaneMask::LOW_HALF), ("_hi16", LaneMask::HIGH_HALF)] {
            if let Some(whole) = name.strip_suffix(suffix) {
                return Some(whole_register(whole)?.select(half));
            }
        }
        whole_register(name)
    }

    /// `s13`, `v[0:3]`, `v1.h` or `exec_lo`.
    fn named_in_assembly(&self, name: &str) -> Option<RegPart> {
        if let Some((whole, half @ ("l" | "h"))) = name.rsplit_once('.') {
            let half = if half == "l" { LaneMask::LOW_HALF } else { LaneMask::HIGH_HALF };
            return Some(self.named_in_assembly(whole.split('.').next()?)?.select(half));
        }
        let Some(end_of_prefix) = name.find(|c: char| c == '[' || c.is_ascii_digit()) else {
            return whole_register(name);
        };
        let (prefix, numbers) = name.split_at(end_of_prefix);
        let Some(series) = SERIES.iter().find(|series| series.assembly_prefix == prefix) else {
            return self.physical(name);
        };
        let numbers = match numbers.strip_prefix('[') {
            Some(bracketed) => bracketed.strip_suffix(']')?,
            None => numbers,
        };
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        series.tuple(first.parse().ok()?, last.parse().ok()?)
    }

    fn short_name(&self, part: RegPart) -> String {
        let count = usize::from(part.lane_count());
        let Some((series, number)) = in_series(part.reg) else {
            return match count {
                2 if part.reg == VCC[0] => "vcc".into(),
                2 if part.reg == EXEC[0] => "exec".into(),
                _ => self.unit_name(part.reg),
            };
        };
        let prefix = series.assembly_prefix;
        match part.lanes() {
            LaneMask::LOW_HALF => format!("{prefix}{number}.l"),
            LaneMask::HIGH_HALF => format!("{prefix}{number}.h"),
            _ if count <= 1 => format!("{prefix}{number}"),
            _ => format!("{prefix}[{number}:{}]", number + count - 1),
        }
    }

    /// `sub1`, `sub2_sub3`, `hi16`, `sub1_lo16`, or a name that TableGen strung together from those.
    fn subreg_index(&self, name: &str) -> Option<SubregIndex> {
        let mut lanes = LaneMask::NONE;
        let mut lane = 0;
        let mut words = name.split('_').peekable();
        while let Some(word) = words.next() {
            match word {
                "lo16" => lanes |= LaneMask::LOW_HALF.moved_up(lane),
                "hi16" => lanes |= LaneMask::HIGH_HALF.moved_up(lane),
                _ => {
                    lane = word.strip_prefix("sub")?.parse().ok()?;
                    if lane >= LaneMask::MAX_LANES {
                        return None;
                    }
                    if !matches!(words.peek(), Some(&("lo16" | "hi16"))) {
                        lanes |= LaneMask::lane(lane);
                    }
                }
            }
        }
        Some(SubregIndex { family: 0, lanes })
    }

    /// `sub2_sub3`, or `sub0, sub2_hi16`.
    fn lane_names(&self, _: RegClass, lanes: LaneMask) -> String {
        let is_whole = |lane: u8| lanes.contains(LaneMask::lane(lane));
        let mut names = String::new();
        for lane in lanes.lanes() {
            if !names.is_empty() {
                names += if is_whole(lane) && is_whole(lane - 1) { "_" } else { ", " };
            }
            names += &match (lane, lanes.halves_of(lane)) {
                (0, LaneMask::LOW_HALF) => "lo16".into(),
                (0, LaneMask::HIGH_HALF) => "hi16".into(),
                (_, LaneMask::LOW_HALF) => format!("sub{lane}_lo16"),
                (_, LaneMask::HIGH_HALF) => format!("sub{lane}_hi16"),
                _ => format!("sub{lane}"),
            };
        }
        names
    }

    fn class(&self, name: &str, generic_type: Option<GenericType>) -> RegClass {
        let bank = bank_of_class(name);
        let class_bits = if bank.is_some() { bits_of_class(name) } else { None };
        let bits = class_bits.or(generic_type.map(bits_of_type)).unwrap_or(0);
        // Booleans take a whole register. Only true 16-bit values take half of one.
        let halves = if bits == 1 { 2 } else { bits.div_ceil(16).min(64) };
        RegClass { bank, halves: halves as u8, shape: 0 }
    }

    fn number_in_file(&self, unit: Reg) -> Option<usize> {
        numbered(unit).map(|(_, number)| number)
    }

    fn bank_of(&self, unit: Reg) -> Bank {
        in_series(unit).map_or(Bank::Special, |(series, _)| series.bank)
    }

    fn files(&self) -> &'static [RegisterFile] {
        &FILES
    }

    fn flags(&self) -> &'static [FlagRegister] {
        &FLAGS
    }

    fn is_ubiquitous(&self, name: &str) -> bool {
        matches!(name, "exec" | "exec_lo" | "exec_hi" | "mode")
    }

    fn is_routine(&self, name: &str, is_dead: bool) -> bool {
        self.is_ubiquitous(name) || name == "flat_scr" || name == "scc" && is_dead
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn physical(name: &str) -> RegPart {
        Amdgpu.physical(name).unwrap()
    }

    #[test]
    fn both_spellings_name_the_same_units() {
        for (mir, assembly) in [("sgpr12_sgpr13", "s[12:13]"), ("vgpr3_hi16", "v3.h"), ("exec", "exec"), ("m0", "m0")] {
            assert_eq!(Some(physical(mir)), Amdgpu.named_in_assembly(assembly));
            assert_eq!(physical(mir).short_name(), assembly);
        }
        assert_eq!(["s130", "s[3:1]", "x1"].map(|name| Amdgpu.named_in_assembly(name)), [None; 3]);
    }

    #[test]
    fn tuples_alias() {
        let overlap = |a, b| physical(a).overlaps(physical(b));
        assert!(overlap("sgpr12_sgpr13", "sgpr13") && overlap("exec", "exec_lo") && overlap("vgpr0", "vgpr0_lo16"));
        assert!(!overlap("sgpr12_sgpr13", "sgpr14") && !overlap("vgpr0_hi16", "vgpr0_lo16"));
    }

    #[test]
    fn classes_and_types_give_widths() {
        let lanes = |class, generic_type| Amdgpu.class(class, generic_type).halves / 2;
        let typed = |elements, number, is_pointer| Some(GenericType { elements, number, is_pointer });
        assert_eq!(lanes("sgpr_1024", None), 32);
        assert_eq!(lanes("vgpr_32_lo256", None), 1);
        assert_eq!(lanes("ccr_sgpr_64", None), 2);
        assert_eq!(lanes("_", typed(8, 32, false)), 8);
        assert_eq!(lanes("vgpr", typed(1, 1, true)), 2);
        assert_eq!(lanes("sreg_64_xexec", typed(1, 1, false)), 2);
        assert_eq!(Amdgpu.class("gr32", None), RegClass::default());
    }

    #[test]
    fn indices_give_llvms_masks() {
        let mask = |name| Amdgpu.subreg_index(name).map(|index| index.lanes.0);
        assert_eq!(mask("sub2_sub3"), Some(0xF0));
        assert_eq!(mask("hi16"), Some(2));
        assert_eq!(mask("sub1_lo16"), Some(4));
        assert_eq!(mask("sub31"), Some(3 << 62));
        assert_eq!(mask("lo16_hi16_sub1_lo16_sub1_hi16"), Some(0xF));
        assert_eq!([mask("sub_32bit"), mask("sub32"), mask("")], [None; 3]);
    }

    #[test]
    fn masks_have_names() {
        assert_eq!(Amdgpu.lane_names(RegClass::default(), LaneMask(0xF0)), "sub2_sub3");
        assert_eq!(Amdgpu.lane_names(RegClass::default(), LaneMask(0x23)), "sub0, sub2_hi16");
    }
}
