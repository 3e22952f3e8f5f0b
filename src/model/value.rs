//! Follows a value through coalescing, splitting, spilling and allocation.
//!
//! Registers are renamed and reused, but instructions keep their identity. So a value is the set of operands that
//! hold it, and its registers at any stage are read off those operands.

use std::collections::{BTreeMap, BTreeSet};

use super::{Model, Place};
use crate::analysis::Analysed;
use crate::diff::counterpart;
use crate::mir::{Function, InstrIdx};
use crate::target::{Lane, LaneRange, RegRange};
use crate::trace::{Form, Stage, Timeline};

/// One lane of one operand, and which lane of the pinned register it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    at: InstrIdx,
    operand: usize,
    lane: u8,
    pinned: u8,
}

type Sites = BTreeSet<Site>;

/// Some lanes that hold the value, or a part of it that starts at lane `pinned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    pub range: RegRange,
    pub pinned: u8,
}

impl Holder {
    /// `s13`, `%stack.0` or `%5.sub1`.
    pub fn name(self, function: Option<&Function>) -> String {
        let is_part = self.range.reg.is_virtual()
            && function.is_some_and(|function| function.whole(self.range.reg) != self.range);
        if is_part {
            format!("{}.{}", self.range.reg, self.range.lanes.mask().names())
        } else {
            self.range.short_name()
        }
    }
}

/// For each stage, where the value is.
pub type Trail = Vec<Vec<Holder>>;

fn operand_range(function: &Function, at: InstrIdx, operand: usize) -> Option<RegRange> {
    function.range(function.instr(at).operands.get(operand)?.reg()?)
}

fn held_by(function: &Function, site: Site) -> Option<Lane> {
    operand_range(function, site.at, site.operand)
        .filter(|range| site.lane < range.lane_count())
        .map(|range| range.place(site.lane))
}

fn sites_in(
    function: &Function,
    at: InstrIdx,
    lane: Lane,
    pinned: u8,
    as_def: Option<bool>,
) -> impl Iterator<Item = Site> {
    let operands = function.instr(at).operands.iter().enumerate();
    operands.filter_map(move |(operand, own)| {
        let range = function.range(own.reg().filter(|reg| as_def.is_none_or(|as_def| reg.is_def() == as_def))?)?;
        Some(Site { at, operand, lane: (0..range.lane_count()).find(|&n| range.place(n) == lane)?, pinned })
    })
}

/// The operands that hold the same value as `lane` does at `at`: its defs, and all their uses.
fn web(stage: &Analysed, at: InstrIdx, lane: Lane, pinned: u8, is_def: bool) -> Vec<Site> {
    let (function, range) = (&*stage.function, RegRange { reg: lane.0, lanes: LaneRange::lanes(lane.1, 1) });
    if lane.0.is_virtual() {
        return stage
            .liveness()
            .instrs_touching(function, lane.0)
            .flat_map(|at| sites_in(function, at, lane, pinned, None))
            .collect();
    }
    let defs = if is_def { vec![at] } else { stage.reaching_defs(at, range) };
    let uses = defs.iter().flat_map(|&def| stage.later_uses(def, range)).chain((!is_def).then_some(at));
    let uses: Vec<_> = uses.flat_map(|at| sites_in(function, at, lane, pinned, Some(false))).collect();
    defs.into_iter().flat_map(|at| sites_in(function, at, lane, pinned, Some(true))).chain(uses).collect()
}

/// Adds the other side of each copy that holds the value and that `crosses` accepts.
fn spread(stage: &Analysed, sites: &mut Sites, slots: &mut BTreeSet<(u8, Lane)>, crosses: impl Fn(InstrIdx) -> bool) {
    const MOST_SITES: usize = 20_000;
    let function = &*stage.function;
    let (mut work, mut seen): (Vec<Site>, _) = (sites.iter().copied().collect(), BTreeSet::new());
    while let Some(site) = work.pop().filter(|_| sites.len() < MOST_SITES) {
        let Some(lane) = held_by(function, site) else { continue };
        let is_def = function.instr(site.at).operands[site.operand].reg().is_some_and(|reg| reg.is_def());
        let mut found = Vec::new();
        // Only the new copies around a physical register or a split range are of interest, not all its other uses.
        if seen.insert((lane, site.pinned, (!lane.0.is_virtual()).then_some(site.at))) {
            found.extend(web(stage, site.at, lane, site.pinned, is_def).into_iter().filter(|other| crosses(other.at)));
        }
        for transfer in stage.moves().transfers(function, site.at).into_iter().filter(|_| crosses(site.at)) {
            let Some(from) = transfer.from.lanes() else { continue };
            let (near, far) = if is_def { (transfer.to, from) } else { (from, transfer.to) };
            let Some(other) =
                (0..near.lane_count().min(far.lane_count())).find(|&n| near.place(n) == lane).map(|n| far.place(n))
            else {
                continue;
            };
            if other.0.is_slot() {
                slots.insert((site.pinned, other));
            }
            found.extend(web(stage, site.at, other, site.pinned, !is_def));
        }
        work.extend(found.into_iter().filter(|&site| sites.insert(site)));
    }
}

/// Joins single lanes into runs.
fn holders(lanes: BTreeSet<(u8, Lane)>) -> Vec<Holder> {
    let by_place: BTreeMap<Lane, u8> = lanes.into_iter().map(|(pinned, lane)| (lane, pinned)).collect();
    let mut found: Vec<Holder> = Vec::new();
    for ((reg, lane), pinned) in by_place {
        let continues = |last: &&mut Holder| {
            let count = last.range.lane_count();
            let longer = RegRange { lanes: LaneRange::lanes(last.range.lanes.first_lane(), count + 1), ..last.range };
            longer.place(count) == (reg, lane) && last.pinned + count == pinned
        };
        match found.last_mut().filter(continues) {
            Some(last) => last.range.lanes.halves += 2,
            None => found.push(Holder { range: RegRange { reg, lanes: LaneRange::lanes(lane, 1) }, pinned }),
        }
    }
    found
}

impl Model {
    /// What `range`, as an instruction of one run names it, is called by the same instruction in another run.
    pub fn renamed_range(
        &self,
        old: &Stage,
        old_line: usize,
        new: &Stage,
        new_line: usize,
        range: RegRange,
    ) -> RegRange {
        let renamed = || {
            let (before, after) = (self.function(old)?, self.function(new)?);
            let (before, after) =
                (before.instr(before.instr_on_line(old_line)?), after.instr(after.instr_on_line(new_line)?));
            let (_, now) = before.regs().zip(after.regs()).find(|(then, _)| then.reg == range.reg)?;
            Some(RegRange { reg: now.reg, ..range })
        };
        renamed().unwrap_or(range)
    }

    /// For a physical register, the virtual one that it was; for a virtual one, its name in the user's file.
    pub fn earlier_name(&self, timeline: &Timeline, place: Place, mut operand: usize) -> Option<String> {
        let line = |stage: usize, line: usize| {
            timeline.stages[stage].body.lines.get(line).filter(|_| timeline.stages[stage].form == Form::Mir)
        };
        let named = |stage: usize, at: usize, operand: usize| {
            let own = line(stage, at)?.instr()?.operands.get(operand)?.reg()?;
            Some((own.reg, own.name.of(line(stage, at)?.text())))
        };
        let (own, mut at, mut stage) =
            (named(place.stage, place.line, operand)?.0, place.line, timeline.last_change(place.stage));
        let mut virtual_name = None;
        while let Some(old) = self.step(timeline, stage).and_then(|diff| diff.old_of(at)) {
            let Some(position) = line(stage - 1, old)
                .and_then(|before| counterpart(line(stage, at)?.instr()?, operand, before.instr()?))
            else {
                break;
            };
            (at, operand, stage) = (old, position, timeline.last_change(stage - 1));
            virtual_name = virtual_name.or(named(stage, at, operand)
                .filter(|(reg, _)| reg.is_virtual() && !own.is_virtual())
                .map(|named| named.1));
        }
        let first =
            named(stage, at, operand).filter(|(reg, _)| stage == 0 && reg.is_virtual()).zip(self.origin(timeline));
        let in_file = first
            .map(|((reg, _), origin)| origin.name_in_file(reg).unwrap_or(reg))
            .filter(|reg| *reg != own && Some(&*reg.to_string()) != virtual_name);
        let parts = [virtual_name.map(|name| format!("was {name}")), in_file.map(|reg| format!("{reg} in the file"))];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    }

    /// Where the value that `range` holds at `place` is in every stage.
    pub fn trail(&self, timeline: &Timeline, place: Place, range: RegRange) -> Trail {
        let mut trail: Trail = vec![Vec::new(); timeline.stages.len()];
        let start = timeline.last_change(place.stage);
        trail[start] = vec![Holder { range, pinned: 0 }];
        if let Some((stage, at)) = self
            .analysed(&timeline.stages[start])
            .and_then(|stage| stage.function.instr_on_line(place.line).map(|at| (stage, at)))
        {
            let is_def = stage.function.instr(at).defs().any(|def| stage.function.range(def) == Some(range));
            let sites: Sites =
                (0..range.lane_count()).flat_map(|n| web(&stage, at, range.place(n), n, is_def)).collect();
            let changed = timeline.changed_stages();
            self.walk(timeline, start, changed.clone().filter(|&stage| stage > start), sites.clone(), &mut trail);
            self.walk(timeline, start, changed.rev().filter(|&stage| stage < start), sites, &mut trail);
        }
        for stage in (1..trail.len()).filter(|&stage| !timeline.stages[stage].changed) {
            trail[stage] = trail[stage - 1].clone();
        }
        trail
    }

    fn walk(
        &self,
        timeline: &Timeline,
        mut from: usize,
        stages: impl Iterator<Item = usize>,
        mut sites: Sites,
        trail: &mut Trail,
    ) {
        let mut slots = BTreeSet::new();
        for to in stages {
            let (here, there) = (self.analysed(&timeline.stages[from]), self.analysed(&timeline.stages[to]));
            let Some((here, diff)) = here.zip(self.step(timeline, from.max(to))) else { return };
            let Some(there) = there else {
                // The assembly has the registers of the last machine stage.
                trail[to] =
                    trail[from].iter().filter(|holder| to > from && holder.range.reg.is_unit()).copied().collect();
                return;
            };
            let across = |line| if to > from { diff.new_of(line) } else { diff.old_of(line) };
            let back = |line| if to > from { diff.old_of(line) } else { diff.new_of(line) };
            let carried = |site: &Site| {
                let at = there.function.instr_on_line(across(here.function.line_of(site.at))?)?;
                Some(Site {
                    at,
                    operand: counterpart(here.function.instr(site.at), site.operand, there.function.instr(at))?,
                    ..*site
                })
            };
            let own_registers: BTreeSet<_> =
                sites.iter().filter_map(|&site| Some((site.pinned, held_by(&here.function, site)?))).collect();
            spread(&here, &mut sites, &mut BTreeSet::new(), |at| across(here.function.line_of(at)).is_none());
            sites = sites.iter().filter_map(carried).collect();
            // A virtual register that is still there holds the value, whatever happened to its instructions.
            let kept =
                own_registers.into_iter().filter(|(_, lane)| lane.0.is_virtual() && diff.summary.renumbered == 0);
            sites.extend(kept.flat_map(|(pinned, lane)| web(&there, InstrIdx(0), lane, pinned, false)));
            slots.retain(|(_, (slot, _)): &(u8, Lane)| {
                to > from && there.liveness().instrs_touching(&there.function, *slot).next().is_some()
            });
            spread(&there, &mut sites, &mut slots, |at| back(there.function.line_of(at)).is_none());
            let lanes = sites.iter().filter_map(|&site| Some((site.pinned, held_by(&there.function, site)?)));
            trail[to] = holders(lanes.chain(slots.iter().copied()).collect());
            from = to;
        }
    }
}
