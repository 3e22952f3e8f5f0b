//! Answers the questions about registers from a target's [`Table`].

use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::is_among;
use super::table::{Rest, Table};
use crate::target::{
    Bank, FlagKind, FlagRegister, GenericType, LaneMask, Reg, RegClass, RegPart, RegisterFile, Registers, SubregIndex,
};

pub struct CpuRegisters {
    pub table: &'static LazyLock<Table>,
    pub files: &'static [RegisterFile],
    /// The class that a register of one of GlobalISel's banks is like, for a type of this many bits.
    pub class_of_bank: fn(bank: &str, bits: u32) -> Option<&'static str>,
    /// The name that MIR has for a register of the assembler's, or its members with `_` between them.
    pub name_in_mir: fn(&str) -> Option<String>,
    /// The implicit operands that tell a reader nothing.
    pub routine: &'static str,
}

impl CpuRegisters {
    fn table(&self) -> &'static Table {
        self.table
    }

    /// What a write of these lanes of one register does to its others.
    fn rest(&self, family: u8, lanes: LaneMask) -> Rest {
        let views = &self.table().family_of(family).views;
        views.iter().find(|view| view.lanes == lanes).map_or(Rest::Kept, |view| view.rest)
    }
}

fn units_of(part: RegPart) -> SmallVec<[Reg; 8]> {
    part.pieces().map(|(unit, _)| unit).collect()
}

/// Equal tuples share their list of units, which lives as long as the process.
fn stored_once(units: Vec<Reg>) -> RegPart {
    static TUPLES: Mutex<FxHashMap<&[Reg], RegPart>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let mut tuples = TUPLES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&known) = tuples.get(&units[..]) {
        return known;
    }
    let units: &'static [Reg] = units.leak();
    *tuples.entry(units).or_insert(RegPart::physical(units))
}

impl Registers for CpuRegisters {
    fn units(&self) -> &'static [Reg] {
        &self.table().all_units
    }

    /// A lane without a name is called after what lies below it, as LLVM's `$w0_hi` is.
    fn unit_name(&self, unit: Reg) -> String {
        let table = self.table();
        let own = table.unit(unit);
        let whole = RegPart::physical(own.register);
        if let Some(name) = table.names.get(&whole.select(LaneMask::lane(own.lane))) {
            return name.clone();
        }
        let below = if own.lane == 0 { None } else { table.names.get(&whole.select(LaneMask::run(0, own.lane))) };
        format!("{}_{}", below.unwrap_or(&table.names[&whole]), if own.lane == 0 { "lo" } else { "hi" })
    }

    fn physical(&self, name: &str) -> Option<RegPart> {
        match self.table().parts.get(name) {
            Some(&part) => Some(part),
            None => self.table().tuple_units(name).map(stored_once),
        }
    }

    fn named_in_assembly(&self, name: &str) -> Option<RegPart> {
        self.physical(&(self.name_in_mir)(name)?)
    }

    fn short_name(&self, part: RegPart) -> String {
        let table = self.table();
        if let Some(name) = table.names.get(&part) {
            return format!("${name}");
        }
        let members: Vec<&str> = table.covering(&units_of(part)).iter().map(|own| &table.names[own][..]).collect();
        format!("${}", members.join("_"))
    }

    fn subreg_index(&self, name: &str) -> Option<SubregIndex> {
        self.table().index_named(name)
    }

    fn lanes_of(&self, class: RegClass, index: SubregIndex) -> Option<LaneMask> {
        let shape = self.table().shape_of(class)?;
        let lanes = shape.lanes.decompose(index.lanes);
        if shape.family == index.family && lanes.any() { Some(lanes) } else { None }
    }

    fn lane_names(&self, class: RegClass, lanes: LaneMask) -> String {
        match self.table().shape_of(class) {
            Some(shape) => self.table().describe_lanes(shape, shape.lanes.compose(lanes) & shape.lanes),
            None => "all lanes".into(),
        }
    }

    fn unit_names(&self, units: &[Reg]) -> String {
        self.table().describe_units(units)
    }

    fn class(&self, name: &str, generic_type: Option<GenericType>) -> RegClass {
        const POINTER_BITS: u32 = 64;
        let element_bits = |own: GenericType| if own.is_pointer { POINTER_BITS } else { own.number.into() };
        let bits = generic_type.map(|own| u32::from(own.elements) * element_bits(own));
        let name = bits.and_then(|bits| (self.class_of_bank)(name, bits)).unwrap_or(name);
        let matching = self.table().classes.iter().filter(|(prefix, _)| name.starts_with(prefix));
        matching.max_by_key(|(prefix, _)| prefix.len()).map(|&(_, class)| class).unwrap_or_default()
    }

    fn bank_of(&self, unit: Reg) -> Bank {
        let own = self.table().unit(unit);
        if own.is_reserved { Bank::Special } else { self.table().family_of(own.family).bank }
    }

    fn files(&self) -> &'static [RegisterFile] {
        self.files
    }

    fn flags(&self) -> &'static [FlagRegister] {
        &self.table().flags
    }

    fn is_routine(&self, name: &str, is_dead: bool) -> bool {
        let is_conditions = |flag: &FlagRegister| flag.kind == FlagKind::Conditions && &flag.name[1..] == name;
        is_among(name, self.routine) || is_dead && self.flags().iter().any(is_conditions)
    }

    fn is_constant(&self, unit: Reg) -> bool {
        self.table().unit(unit).is_constant
    }

    fn has_uneven_lanes(&self) -> bool {
        true
    }

    fn register_of(&self, unit: Reg) -> RegPart {
        RegPart::physical(self.table().unit(unit).register)
    }

    fn covering(&self, units: &[Reg]) -> Vec<RegPart> {
        self.table().covering(units)
    }

    fn lanes_per_register(&self, class: RegClass) -> u8 {
        self.table().shape_of(class).map_or(1, |shape| shape.width)
    }

    fn bits_of_unit(&self, unit: Reg) -> Range<u32> {
        let own = self.table().unit(unit);
        self.table().family_of(own.family).bits_of(own.lane)
    }

    fn bits_of_lane(&self, class: RegClass, lane: u8) -> Option<Range<u32>> {
        let shape = self.table().shape_of(class)?;
        if let Some(bits) = shape.bits {
            return Some(0..bits);
        }
        let family = self.table().family_of(shape.family);
        let start = u32::from(lane / shape.width) * family.bits_of(shape.width - 1).end;
        let within = family.bits_of(lane % shape.width);
        Some(start + within.start..start + within.end)
    }

    fn counts_lanes(&self, bank: Bank) -> bool {
        self.table().families.iter().any(|family| family.bank == bank && family.counts_lanes)
    }

    fn cleared_units(&self, written: RegPart) -> SmallVec<[RegPart; 1]> {
        let mut cleared = SmallVec::new();
        let mut first = 0;
        while first < written.lane_count() {
            let own = self.table().unit(written.lane(first).reg);
            let whole = RegPart::physical(own.register);
            let count =
                (first..written.lane_count()).take_while(|&n| own.register.contains(&written.lane(n).reg)).count();
            let lanes = LaneMask::run(own.lane, count as u8);
            if lanes != whole.lanes() && self.rest(own.family, lanes) != Rest::Kept {
                cleared.push(whole.select(whole.lanes() & !lanes));
            }
            first += count as u8;
        }
        cleared
    }

    fn cleared_lanes(&self, class: RegClass, written: LaneMask) -> LaneMask {
        match self.table().shape_of(class) {
            Some(shape) if self.rest(shape.family, written) == Rest::AlwaysCleared => shape.lanes & !written,
            _ => LaneMask::NONE,
        }
    }
}
