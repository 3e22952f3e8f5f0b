//! What an operand names: some lanes of a virtual register or slot, or some units of a physical register.

use super::{LaneMask, Reg};

/// One lane of a virtual register or spill slot, or a physical unit with lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lane {
    pub reg: Reg,
    pub number: u8,
}

impl Lane {
    pub fn of_unit(unit: Reg) -> Self {
        Self { reg: unit, number: 0 }
    }

    pub fn part(self) -> RegPart {
        RegPart::new(self.reg, LaneMask::lane(self.number))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegPart {
    /// The virtual register or slot, or the first unit.
    pub reg: Reg,
    lanes: LaneMask,
    /// The unit of each lane of a physical register, in any numbering: a tuple may be spaced, or wrap around.
    /// The first and the last are always among `lanes`. Empty for a virtual register or slot.
    units: &'static [Reg],
}

impl RegPart {
    /// Some lanes of a virtual register or slot, or the halves of one unit.
    pub fn new(reg: Reg, lanes: LaneMask) -> Self {
        match reg.architecture() {
            Some(architecture) => {
                let unit = &architecture.registers.units()[reg.unit_number()];
                Self { reg, lanes: lanes.halves_of(0), units: std::slice::from_ref(unit) }
            }
            None => Self { reg, lanes, units: &[] },
        }
    }

    pub fn unit(unit: Reg) -> Self {
        Self::new(unit, LaneMask::lane(0))
    }

    /// The physical register with these units, from its low end. There must be at least one.
    pub const fn physical(units: &'static [Reg]) -> Self {
        Self { reg: units[0], lanes: LaneMask::run(0, units.len() as u8), units }
    }

    /// Within its virtual register or slot, or counted from its first unit.
    pub fn lanes(self) -> LaneMask {
        self.lanes
    }

    pub fn lane_count(self) -> u8 {
        self.lanes.lane_count()
    }

    /// All of it, as an index into itself.
    pub fn own_index(self) -> LaneMask {
        LaneMask::first_halves(self.lanes.half_count().into())
    }

    /// What the analyses see: the lanes of the register itself, or each unit of a physical one.
    pub fn pieces(self) -> impl Iterator<Item = (Reg, LaneMask)> + Clone {
        self.pieces_of(self.lanes)
    }

    /// Each of [`Self::pieces`], cut down to what `index` selects, which may be nothing.
    pub fn scatter(self, index: LaneMask) -> impl Iterator<Item = (Reg, LaneMask)> + Clone {
        self.pieces_of(self.lanes.compose(index) & self.lanes)
    }

    /// The reverse of [`Self::scatter`]: the index that selects the lanes which `lanes_of` gives for each piece.
    pub fn gather(self, lanes_of: impl Fn(Reg) -> LaneMask) -> LaneMask {
        if self.units.is_empty() {
            return self.lanes.decompose(lanes_of(self.reg));
        }
        let mut gathered = LaneMask::NONE;
        for lane in self.lanes.lanes() {
            gathered |= lanes_of(self.units[usize::from(lane)]).halves_of(0).moved_up(lane);
        }
        self.lanes.decompose(gathered)
    }

    fn pieces_of(self, wanted: LaneMask) -> impl Iterator<Item = (Reg, LaneMask)> + Clone {
        let one_for_each_piece = if self.units.is_empty() { LaneMask::lane(0) } else { self.lanes };
        one_for_each_piece.lanes().map(move |lane| match self.units.get(usize::from(lane)) {
            Some(&unit) => (unit, wanted.halves_of(lane)),
            None => (self.reg, wanted),
        })
    }

    /// Its `n`th lane, as the analyses see it. Past the last, the mask is empty.
    pub fn piece(self, n: u8) -> (Reg, LaneMask) {
        let Some(lane) = self.lanes.nth_lane(n) else { return (self.reg, LaneMask::NONE) };
        match self.units.get(usize::from(lane)) {
            Some(&unit) => (unit, self.lanes.halves_of(lane)),
            None => (self.reg, self.lanes & LaneMask::lane(lane)),
        }
    }

    /// Which lane of which register its `n`th lane is. Past the last, it is a lane that no register has.
    pub fn lane(self, n: u8) -> Lane {
        let (reg, lanes) = self.piece(n);
        Lane { reg, number: lanes.first_lane().unwrap_or(LaneMask::MAX_LANES) }
    }

    pub fn each_lane(self) -> impl Iterator<Item = Lane> + Clone {
        (0..self.lane_count()).map(move |n| self.lane(n))
    }

    /// The reverse of [`Self::lane`].
    pub fn position_of(self, lane: Lane) -> Option<u8> {
        (0..self.lane_count()).find(|&n| self.lane(n) == lane)
    }

    /// The part that a subregister index selects.
    pub fn select(self, index: LaneMask) -> Self {
        let lanes = self.lanes.compose(index);
        if self.units.is_empty() {
            return Self { lanes, ..self };
        }
        let lanes = lanes & LaneMask::run(0, self.units.len() as u8);
        let first = lanes.first_lane().unwrap_or(0);
        let last = lanes.last_lane().unwrap_or(0);
        let units = &self.units[first.into()..=last.into()];
        Self { reg: units[0], lanes: lanes.moved_down(first), units }
    }

    /// This part with `next` as one more lane at its high end, if that is a run of one register or register file.
    pub fn extended_by(self, next: Lane) -> Option<Self> {
        let Some(architecture) = self.reg.architecture() else {
            let follows = next.reg == self.reg && next.number == self.lanes.last_lane()? + 1;
            return if follows { Some(Self { lanes: self.lanes | LaneMask::lane(next.number), ..self }) } else { None };
        };
        let longer = architecture.registers.units().get(self.reg.unit_number()..)?.get(..self.units.len() + 1)?;
        let follows = longer.split_last() == Some((&next.reg, self.units));
        if follows && longer.len() <= usize::from(LaneMask::MAX_LANES) { Some(Self::physical(longer)) } else { None }
    }

    pub fn touches(self, reg: Reg, lanes: LaneMask) -> bool {
        self.pieces().any(|(own_reg, own_lanes)| own_reg == reg && own_lanes.overlaps(lanes))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.pieces().any(|(reg, lanes)| other.touches(reg, lanes))
    }

    /// Whether it is a physical register of a target with [uneven lanes](super::Registers::has_uneven_lanes).
    pub fn has_uneven_lanes(self) -> bool {
        self.reg.architecture().is_some_and(|architecture| architecture.registers.has_uneven_lanes())
    }

    /// See [`super::Registers::covering`]. The units are those of one target.
    pub fn covering(units: &[Reg]) -> Vec<Self> {
        let architecture = units.first().and_then(|unit| unit.architecture());
        architecture.map(|architecture| architecture.registers.covering(units)).unwrap_or_default()
    }

    /// A physical register as a user would write it, `s[4:5]` or `$eax`. Anything else goes by its plain name.
    pub fn short_name(self) -> String {
        match self.reg.architecture() {
            Some(architecture) => architecture.registers.short_name(self),
            None => self.reg.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The units of a made-up target.
    const fn unit(number: usize) -> Reg {
        Reg::unit(200, number)
    }

    static WRAPPING: [Reg; 3] = [unit(31), unit(0), unit(1)];
    static SPACED: [Reg; 3] = [unit(0), unit(2), unit(4)];
    static BETWEEN: [Reg; 2] = [unit(1), unit(3)];

    #[test]
    fn tuples_alias_by_unit_in_any_numbering() {
        let [wrapping, spaced, between] = [&WRAPPING[..], &SPACED, &BETWEEN].map(RegPart::physical);
        assert!(wrapping.overlaps(spaced) && wrapping.overlaps(between));
        assert!(!spaced.overlaps(between));
        assert_eq!(wrapping.lane(1), Lane::of_unit(unit(0)));
    }

    #[test]
    fn an_index_selects_units() {
        let wrapping = RegPart::physical(&WRAPPING);
        assert_eq!(wrapping.select(LaneMask::run(1, 2)), RegPart::physical(&WRAPPING[1..]));
        let ends = wrapping.select(LaneMask::lane(0) | LaneMask::lane(2));
        assert_eq!(ends.pieces().map(|(unit, _)| unit).collect::<Vec<_>>(), [unit(31), unit(1)]);
        assert_eq!(ends.select(LaneMask::lane(1)), RegPart::physical(&WRAPPING[2..]));
    }

    #[test]
    fn gathering_undoes_scattering() {
        let index = LaneMask(0b10_00_11);
        for part in [RegPart::physical(&SPACED), RegPart::new(Reg::virtual_named("1"), LaneMask::run(4, 3))] {
            let pieces: Vec<_> = part.scatter(index).collect();
            let lanes_of = |reg| pieces.iter().find(|piece| piece.0 == reg).unwrap().1;
            assert_eq!(part.gather(lanes_of), index);
        }
    }
}
