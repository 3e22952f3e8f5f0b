//! The registers of one CPU target, as its module lists them.
//!
//! A register is cut into lanes wherever one of its subregisters ends, so `$rax` has lanes of 8, 8, 16 and 32 bits.
//! Each lane is a unit. A tuple has the lanes of its registers, one after another.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expand;
use crate::target::{Bank, FlagKind, FlagRegister, LaneMask, Reg, RegClass, RegPart, SubregIndex};

/// What a write of a subregister does to the rest of its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Kept,
    /// The processor clears it. LLVM does not count on that in a virtual register.
    Cleared,
    /// LLVM has no lane for it, so it is overwritten in a virtual register too.
    AlwaysCleared,
}

/// A position in [`Table::families`], from 1.
pub type FamilyId = u8;

/// Registers that are all built alike.
pub(super) struct Family {
    pub bank: Bank,
    pub lane_bits: &'static [u16],
    pub units: &'static [Reg],
    pub views: Vec<View>,
    /// Pressure counts its lanes, since each is a register of its own.
    pub counts_lanes: bool,
    /// The width that the simulator gives a lane of 0 bits.
    pub open_bits: u16,
}

impl Family {
    /// Where a lane lies in its register, for the simulator.
    pub fn bits_of(&self, lane: u8) -> Range<u32> {
        let width = |&bits: &u16| u32::from(if bits == 0 { self.open_bits } else { bits });
        let start = self.lane_bits[..lane.into()].iter().map(width).sum();
        start..start + width(&self.lane_bits[usize::from(lane)])
    }
}

/// One way to name each register of a family, or a part of it.
pub(super) struct View {
    pub lanes: LaneMask,
    pub rest: Rest,
}

/// The lanes of a virtual register, in the numbering of the subregister indices.
pub(super) struct Shape {
    pub family: FamilyId,
    pub lanes: LaneMask,
    /// How many of them each of its registers has.
    pub width: u8,
    /// How many bits count, if those are fewer than its one lane has.
    pub bits: Option<u32>,
}

pub(super) struct NamedIndex {
    pub name: String,
    pub index: SubregIndex,
    /// It picks registers out of a tuple.
    pub is_of_tuple: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub family: FamilyId,
    /// All of its register.
    pub register: &'static [Reg],
    pub lane: u8,
    pub is_reserved: bool,
    pub is_constant: bool,
}

pub struct Table {
    architecture: u8,
    pub(super) all_units: Vec<Reg>,
    pub(super) units: Vec<Unit>,
    pub(super) families: Vec<Family>,
    pub(super) shapes: Vec<Shape>,
    pub(super) indices: Vec<NamedIndex>,
    /// How the names of classes start.
    pub(super) classes: Vec<(String, RegClass)>,
    pub(super) parts: FxHashMap<String, RegPart>,
    pub(super) names: FxHashMap<RegPart, String>,
    pub(super) flags: Vec<FlagRegister>,
}

impl Table {
    pub fn new(architecture: u8) -> Self {
        Self {
            architecture,
            all_units: Vec::new(),
            units: Vec::new(),
            families: Vec::new(),
            shapes: Vec::new(),
            indices: Vec::new(),
            classes: Vec::new(),
            parts: FxHashMap::default(),
            names: FxHashMap::default(),
            flags: Vec::new(),
        }
    }

    /// Adds registers with these names, each with lanes of these widths.
    pub fn family(&mut self, bank: Bank, lane_bits: &'static [u16], names: &str) -> FamilyId {
        let family = self.families.len() as FamilyId + 1;
        let first = self.all_units.len();
        let numbers = first..first + expand(names).len() * lane_bits.len();
        let units: &'static [Reg] = Vec::leak(numbers.map(|number| Reg::unit(self.architecture, number)).collect());
        self.all_units.extend(units);
        for register in units.chunks(lane_bits.len()) {
            for lane in 0..lane_bits.len() as u8 {
                self.units.push(Unit { family, register, lane, is_reserved: false, is_constant: false });
            }
        }
        self.families.push(Family { bank, lane_bits, units, views: Vec::new(), counts_lanes: false, open_bits: 128 });
        self.view(family, "", 0..lane_bits.len() as u8, Rest::Kept, names);
        family
    }

    /// Names the same lanes of the first registers of a family. `index` is LLVM's name for them, or empty.
    pub fn view(&mut self, family: FamilyId, index: &str, lanes: Range<u8>, rest: Rest, names: &str) {
        let lanes = LaneMask::run(lanes.start, lanes.len() as u8);
        let own = &mut self.families[usize::from(family) - 1];
        own.views.push(View { lanes, rest });
        let registers = own.units.chunks(own.lane_bits.len());
        for (name, register) in expand(names).into_iter().zip(registers) {
            self.name(name, RegPart::physical(register).select(lanes));
        }
        if !index.is_empty() {
            self.indices.push(NamedIndex {
                name: index.into(),
                index: SubregIndex { family, lanes },
                is_of_tuple: false,
            });
        }
    }

    /// Names each run of `count` registers.
    pub fn groups(&mut self, family: FamilyId, count: usize, name_of: impl Fn(usize) -> String) {
        let own = self.family_of(family);
        for (number, units) in own.units.chunks(count * own.lane_bits.len()).enumerate() {
            self.name(name_of(number), RegPart::physical(units));
        }
    }

    /// Adds a name for the units of some registers that have names already.
    pub fn alias(&mut self, name: &str, registers: &str) {
        self.name(name.into(), RegPart::physical(self.units_of(registers).leak()));
    }

    /// A register is shown by the first name that it gets.
    fn name(&mut self, name: String, part: RegPart) {
        self.names.entry(part).or_insert_with(|| name.clone());
        self.parts.insert(name, part);
    }

    /// Adds indices that each select `width` lanes of a tuple, the first at lane 0 and each further one `step` above.
    pub fn tuple_indices(&mut self, family: FamilyId, names: &str, width: u8, step: u8) {
        for (position, name) in (0..).zip(expand(names)) {
            let index = SubregIndex { family, lanes: LaneMask::run(position * step, width) };
            self.indices.push(NamedIndex { name, index, is_of_tuple: true });
        }
    }

    /// Adds the classes whose names start so, for the lowest `width` lanes of one register.
    pub fn class(&mut self, family: FamilyId, prefixes: &str, width: u8) {
        self.tuple_class(family, prefixes, width, &[0]);
    }

    /// The same for a tuple. `registers` has their positions among those that the indices count.
    pub fn tuple_class(&mut self, family: FamilyId, prefixes: &str, width: u8, registers: &[u8]) {
        let own = self.family_of(family);
        let mut lanes = LaneMask::NONE;
        for &position in registers {
            lanes |= LaneMask::run(position * own.lane_bits.len() as u8, width);
        }
        let class = RegClass { bank: Some(own.bank), halves: lanes.half_count(), shape: self.shapes.len() as u8 + 1 };
        self.shapes.push(Shape { family, lanes, width, bits: None });
        self.classes.extend(expand(prefixes).into_iter().map(|prefix| (prefix, class)));
    }

    /// Adds classes that use only some bits of the lowest lane, so that a spill saves no more.
    pub fn narrow_class(&mut self, family: FamilyId, prefixes: &str, bits: u32) {
        self.class(family, prefixes, 1);
        if let Some(shape) = self.shapes.last_mut() {
            shape.bits = Some(bits);
        }
    }

    pub fn set_open_bits(&mut self, family: FamilyId, bits: u16) {
        self.families[usize::from(family) - 1].open_bits = bits;
    }

    pub fn count_lanes(&mut self, family: FamilyId) {
        self.families[usize::from(family) - 1].counts_lanes = true;
    }

    /// These always hold a value, and `killed` and `dead` mean nothing on them.
    pub fn reserve(&mut self, registers: &str) {
        for unit in self.units_of(registers) {
            self.units[unit.unit_number()].is_reserved = true;
        }
    }

    /// A write does not change these.
    pub fn make_constant(&mut self, registers: &str) {
        self.reserve(registers);
        for unit in self.units_of(registers) {
            self.units[unit.unit_number()].is_constant = true;
        }
    }

    pub fn flag(&mut self, name: &'static str, kind: FlagKind) {
        self.flags.push(FlagRegister { unit: self.parts[&name[1..]].reg, name, kind });
    }

    /// For a list of names that are all in the table.
    pub(super) fn units_of(&self, registers: &str) -> Vec<Reg> {
        expand(registers).iter().flat_map(|name| self.parts[name].pieces()).map(|(unit, _)| unit).collect()
    }

    pub(super) fn family_of(&self, family: FamilyId) -> &Family {
        &self.families[usize::from(family) - 1]
    }

    pub(super) fn unit(&self, unit: Reg) -> Unit {
        self.units[unit.unit_number()]
    }

    pub(super) fn shape_of(&self, class: RegClass) -> Option<&Shape> {
        self.shapes.get(usize::from(class.shape).checked_sub(1)?)
    }
}
