//! The names of a CPU's registers and subregister indices, in both directions.

use super::table::{Family, Shape, Table};
use crate::target::{LaneMask, Reg, RegPart, SubregIndex};

/// A longer run of one kind of index is written as its first and last.
const MOST_SPELT_OUT: usize = 3;

impl Table {
    /// The units of `q0_q1_q2`.
    pub(super) fn tuple_units(&self, name: &str) -> Option<Vec<Reg>> {
        let mut units = Vec::new();
        for member in name.split('_') {
            for (unit, _) in self.parts.get(member)?.pieces() {
                if units.contains(&unit) || units.len() == usize::from(LaneMask::MAX_LANES) {
                    return None;
                }
                units.push(unit);
            }
        }
        Some(units)
    }

    /// TableGen strings names together: `qsub0_qsub1` is both, and `dsub1_then_ssub` the second within the first.
    pub(super) fn index_named(&self, name: &str) -> Option<SubregIndex> {
        let (mut index, mut rest) = self.leading_index(name)?;
        while let Some(inner) = rest.strip_prefix("_then_") {
            let (inner, after) = self.leading_index(inner)?;
            index.lanes = inner.lanes.moved_up(index.lanes.first_lane()?);
            rest = after;
        }
        if !rest.is_empty() {
            // No name that TableGen makes is longer, and the recursion must end.
            const LONGEST_NAME: usize = 200;
            if rest.len() > LONGEST_NAME {
                return None;
            }
            index.lanes |= self.index_named(rest.strip_prefix('_')?)?.lanes;
        }
        Some(index)
    }

    fn leading_index<'a>(&self, name: &'a str) -> Option<(SubregIndex, &'a str)> {
        let matches = self.indices.iter().filter_map(|own| Some((own.index, name.strip_prefix(&own.name)?)));
        matches.filter(|(_, rest)| rest.is_empty() || rest.starts_with('_')).min_by_key(|(_, rest)| rest.len())
    }

    /// For each register that has some of these units, in their order, the smallest part with a name that has them all.
    pub(super) fn covering(&self, units: &[Reg]) -> Vec<RegPart> {
        let mut parts = Vec::new();
        for (register, lanes) in self.by_register(units) {
            let whole = RegPart::physical(register);
            let views = self.family_of(self.unit(register[0]).family).views.iter();
            let named = views.filter(|view| view.lanes.contains(lanes)).map(|view| whole.select(view.lanes));
            parts.extend(named.filter(|part| self.names.contains_key(part)).min_by_key(|part| part.lane_count()));
        }
        parts
    }

    /// Each register that has some of these units, with their lanes.
    pub(super) fn by_register(&self, units: &[Reg]) -> Vec<(&'static [Reg], LaneMask)> {
        let mut registers: Vec<(&[Reg], LaneMask)> = Vec::new();
        for &unit in units {
            let own = self.unit(unit);
            match registers.iter_mut().find(|(register, _)| register[0] == own.register[0]) {
                Some((_, lanes)) => *lanes |= LaneMask::lane(own.lane),
                None => registers.push((own.register, LaneMask::lane(own.lane))),
            }
        }
        registers
    }

    /// `$al`, `$q0, $q1`, or `bits 64–127 of $q8`.
    pub(super) fn describe_units(&self, units: &[Reg]) -> String {
        let mut names = Vec::new();
        for (register, lanes) in self.by_register(units) {
            let whole = RegPart::physical(register);
            for run in runs(lanes) {
                let part = whole.select(run);
                names.push(match self.names.get(&part) {
                    Some(name) => format!("${name}"),
                    None => {
                        let family = self.family_of(self.unit(register[0]).family);
                        format!("{} of {}", bits_of(family, run), part.short_name())
                    }
                });
            }
        }
        joined(names)
    }

    /// `sub_8bit`, `qsub0, qsub2`, or `bits 32–63`. `lanes` is in the numbering of the indices.
    pub(super) fn describe_lanes(&self, shape: &Shape, mut lanes: LaneMask) -> String {
        if lanes == shape.lanes {
            return "all lanes".into();
        }
        let family = self.family_of(shape.family);
        let step = family.lane_bits.len() as u8;
        let mut names = Vec::new();
        while let Some(first) = lanes.first_lane() {
            let start = first - first % step;
            let register = LaneMask::run(start, step) & shape.lanes;
            let (name, named) = self.widest_index(shape, lanes).unwrap_or_else(|| {
                let run = runs(lanes & register)[0];
                let bits = bits_of(family, run.moved_down(start));
                match self.widest_index(shape, register) {
                    Some((outer, _)) if register != shape.lanes => (format!("{bits} of {outer}"), run),
                    _ => (bits, run),
                }
            });
            names.push(name);
            lanes &= !named;
        }
        joined(names)
    }

    /// The index that selects the first of these lanes, and as many others of them as it can.
    fn widest_index(&self, shape: &Shape, lanes: LaneMask) -> Option<(String, LaneMask)> {
        let is_tuple = shape.lanes.lane_count() > shape.width;
        let fitting = self.indices.iter().filter(|own| {
            own.index.family == shape.family
                && lanes.contains(own.index.lanes)
                && own.index.lanes.first_lane() == lanes.first_lane()
        });
        let widest = fitting.rev().max_by_key(|own| (own.index.lanes.lane_count(), own.is_of_tuple == is_tuple))?;
        Some((widest.name.clone(), widest.index.lanes))
    }
}

fn runs(lanes: LaneMask) -> Vec<LaneMask> {
    let numbers: Vec<u8> = lanes.lanes().collect();
    numbers.chunk_by(|own, next| own + 1 == *next).map(|run| LaneMask::run(run[0], run.len() as u8)).collect()
}

/// For a run of the lanes of one register. A lane of 0 bits is as wide as the processor likes.
fn bits_of(family: &Family, run: LaneMask) -> String {
    let start_of = |lane: u8| family.lane_bits[..lane.into()].iter().sum::<u16>();
    let first = run.first_lane().unwrap_or(0);
    let last = run.last_lane().unwrap_or(0);
    if family.lane_bits[usize::from(last)] == 0 {
        return format!("bits {} up", start_of(first));
    }
    format!("bits {}–{}", start_of(first), start_of(last + 1) - 1)
}

/// `$v8, $v9, $v10, $v11` becomes `$v8…$v11`.
fn joined(names: Vec<String>) -> String {
    fn numbered(name: &str) -> Option<(&str, u32)> {
        let stem = name.trim_end_matches(|symbol: char| symbol.is_ascii_digit());
        Some((stem, name[stem.len()..].parse().ok()?))
    }
    let follows = |own: &String, next: &String| {
        numbered(own).is_some_and(|(stem, number)| !stem.contains(' ') && numbered(next) == Some((stem, number + 1)))
    };
    let runs = names.chunk_by(follows).map(|run| match run {
        [first, .., last] if run.len() > MOST_SPELT_OUT => format!("{first}…{last}"),
        _ => run.join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}
