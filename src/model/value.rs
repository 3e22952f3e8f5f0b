//! Follows a value through coalescing, splitting, spilling and allocation.
//!
//! Registers are renamed and reused, but instructions keep their identity. So a value is the set of operands that
//! hold it, and its registers at any stage are read off those operands.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::{IndexVec, index_vec};

use super::{Model, Place};
use crate::analysis::Analysed;
use crate::diff::{Diff, counterpart};
use crate::mir::{Function, InstrIdx, LineIdx};
use crate::target::{Lane, RegPart};
use crate::trace::{StageIdx, Timeline};

/// One lane of one operand, and which lane of the pinned register it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    at: InstrIdx,
    operand: usize,
    lane: u8,
    pinned: u8,
}

type Sites = BTreeSet<Site>;

const MOST_SITES: usize = 20_000;

/// A lane of some register, and which lane of the pinned register it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    pinned: u8,
    lane: Lane,
}

/// Some lanes that hold the value, or a part of it that starts at lane `pinned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    pub part: RegPart,
    pub pinned: u8,
}

impl Holder {
    /// `s13`, `%stack.0` or `%5.sub1`.
    pub fn name(self, function: Option<&Function>) -> String {
        match function {
            Some(function) if self.part.reg.is_virtual() && function.whole(self.part.reg) != self.part => {
                format!("{}.{}", self.part.reg, function.target.registers().lane_names(self.part.lanes()))
            }
            _ => self.part.short_name(),
        }
    }
}

/// For each stage, where the value is.
pub type Trail = IndexVec<StageIdx, Vec<Holder>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    Defs,
    Uses,
    All,
}

fn held_by(function: &Function, site: Site) -> Option<Held> {
    let part = function.part(function.instr(site.at).operands.get(site.operand)?.reg()?)?;
    if site.lane < part.lane_count() { Some(Held { pinned: site.pinned, lane: part.lane(site.lane) }) } else { None }
}

fn sites_in(function: &Function, at: InstrIdx, held: Held, wanted: Operands) -> impl Iterator<Item = Site> {
    function.instr(at).operands.iter().enumerate().filter_map(move |(position, operand)| {
        let reg = operand.reg()?;
        if wanted == Operands::Defs && !reg.is_def() || wanted == Operands::Uses && reg.is_def() {
            return None;
        }
        Some(Site { at, operand: position, lane: function.part(reg)?.position_of(held.lane)?, pinned: held.pinned })
    })
}

/// Every operand that names a lane of a virtual register.
fn sites_of_virtual(stage: &Analysed, held: Held) -> Vec<Site> {
    let function = &*stage.function;
    let instrs = stage.liveness().instrs_touching(function, held.lane.reg);
    instrs.flat_map(|at| sites_in(function, at, held, Operands::All)).collect()
}

/// The operands that hold the same value as a lane does at `at`: its defs, and all their uses.
fn web(stage: &Analysed, at: InstrIdx, held: Held, is_def: bool) -> Vec<Site> {
    if held.lane.reg.is_virtual() {
        return sites_of_virtual(stage, held);
    }
    let function = &*stage.function;
    let defs = if is_def { vec![at] } else { stage.reaching_defs(at, held.lane.part()) };
    let mut uses: Vec<InstrIdx> = defs.iter().flat_map(|&def| stage.later_uses(def, held.lane.part())).collect();
    if !is_def {
        uses.push(at);
    }
    let defs = defs.into_iter().flat_map(|at| sites_in(function, at, held, Operands::Defs));
    defs.chain(uses.into_iter().flat_map(|at| sites_in(function, at, held, Operands::Uses))).collect()
}

/// The lanes that a copy, spill or reload takes `lane` from (if it writes it) or puts it in.
fn other_sides(stage: &Analysed, at: InstrIdx, lane: Lane, is_def: bool) -> Vec<Lane> {
    let mut others = Vec::new();
    for transfer in stage.moves().transfers(&stage.function, at) {
        let Some(from) = transfer.from.lanes() else { continue };
        let (near, far) = if is_def { (transfer.to, from) } else { (from, transfer.to) };
        if let Some(n) = near.position_of(lane)
            && n < far.lane_count()
        {
            others.push(far.lane(n));
        }
    }
    others
}

/// Adds the other side of each copy that holds the value and that `crosses` accepts.
fn spread(stage: &Analysed, sites: &mut Sites, crosses: impl Fn(InstrIdx) -> bool) {
    let function = &*stage.function;
    let mut work: Vec<Site> = sites.iter().copied().collect();
    let mut seen = BTreeSet::new();
    while sites.len() < MOST_SITES
        && let Some(site) = work.pop()
    {
        let Some(held) = held_by(function, site) else { continue };
        let is_def = function.instr(site.at).operands[site.operand].reg().is_some_and(|reg| reg.is_def());
        let mut found = Vec::new();
        // Only the new copies around a physical register or a split range are of interest, not all its other uses.
        // A virtual register has one web, wherever it is met.
        let met_at = if held.lane.reg.is_virtual() { None } else { Some(site.at) };
        if seen.insert((held, met_at)) {
            found.extend(web(stage, site.at, held, is_def).into_iter().filter(|other| crosses(other.at)));
        }
        if crosses(site.at) {
            for lane in other_sides(stage, site.at, held.lane, is_def) {
                found.extend(web(stage, site.at, Held { lane, ..held }, !is_def));
            }
        }
        work.extend(found.into_iter().filter(|&site| sites.insert(site)));
    }
}

/// Adds what is reloaded from a slot that the value is spilled to, and the reverse. Gives all lanes that hold the value.
fn follow_spills(stage: &Analysed, sites: &mut Sites) -> BTreeSet<Held> {
    let function = &*stage.function;
    let mut lanes = BTreeSet::new();
    let mut work: Vec<Site> = sites.iter().copied().collect();
    while let Some(site) = work.pop() {
        let Some(held) = held_by(function, site) else { continue };
        lanes.insert(held);
        if stage.moves().spill(function, function.instr(site.at)).is_none() {
            continue;
        }
        let is_reload = function.op(site.at).may_load_from_slot();
        for slot in other_sides(stage, site.at, held.lane, is_reload) {
            lanes.insert(Held { lane: slot, ..held });
            let partners = if is_reload {
                stage.reaching_defs(site.at, slot.part())
            } else {
                stage.later_uses(site.at, slot.part())
            };
            for at in partners.into_iter().take(MOST_SITES.saturating_sub(sites.len())) {
                for lane in other_sides(stage, at, slot, is_reload) {
                    let found = web(stage, at, Held { lane, ..held }, !is_reload);
                    work.extend(found.into_iter().filter(|&site| sites.insert(site)));
                }
            }
        }
    }
    lanes
}

/// Joins single lanes into runs.
fn holders(lanes: BTreeSet<Held>) -> Vec<Holder> {
    let by_lane: BTreeMap<Lane, u8> = lanes.into_iter().map(|held| (held.lane, held.pinned)).collect();
    let mut found: Vec<Holder> = Vec::new();
    for (lane, pinned) in by_lane {
        if let Some(last) = found.last_mut()
            && last.pinned + last.part.lane_count() == pinned
            && let Some(longer) = last.part.extended_by(lane)
        {
            last.part = longer;
        } else {
            found.push(Holder { part: lane.part(), pinned });
        }
    }
    found
}

/// A step from one changed stage to the next, or back to the one before.
struct Crossing<'a> {
    here: &'a Analysed,
    there: &'a Analysed,
    diff: &'a Diff,
    is_forwards: bool,
}

impl Crossing<'_> {
    fn counterpart_there(&self, at: InstrIdx) -> Option<LineIdx> {
        let line = self.here.function.line_of(at);
        if self.is_forwards { self.diff.new_of(line) } else { self.diff.old_of(line) }
    }

    fn counterpart_here(&self, at: InstrIdx) -> Option<LineIdx> {
        let line = self.there.function.line_of(at);
        if self.is_forwards { self.diff.old_of(line) } else { self.diff.new_of(line) }
    }

    fn carry_site(&self, site: Site) -> Option<Site> {
        let at = self.there.function.instr_on_line(self.counterpart_there(site.at)?)?;
        let operand = counterpart(self.here.function.instr(site.at), site.operand, self.there.function.instr(at))?;
        Some(Site { at, operand, ..site })
    }

    /// Takes the sites to the other stage.
    fn carry(&self, sites: &mut Sites) {
        let held: BTreeSet<Held> = sites.iter().filter_map(|&site| held_by(&self.here.function, site)).collect();
        // The copies that go take the value with them into other operands.
        spread(self.here, sites, |at| self.counterpart_there(at).is_none());
        *sites = sites.iter().filter_map(|&site| self.carry_site(site)).collect();
        // A virtual register that is still there holds the value, whatever happened to its instructions.
        if self.diff.summary.renumbered == 0 {
            for held in held.into_iter().filter(|held| held.lane.reg.is_virtual()) {
                sites.extend(sites_of_virtual(self.there, held));
            }
        }
        // The copies and spills that come give it new places.
        spread(self.there, sites, |at| self.counterpart_here(at).is_none());
    }
}

impl Model {
    /// Where the value that `part` holds at `place` is in every stage.
    pub fn trail(&self, timeline: &Timeline, place: Place, part: RegPart) -> Trail {
        let mut trail: Trail = index_vec![Vec::new(); timeline.stages.len()];
        let start = timeline.last_change(place.stage);
        trail[start] = vec![Holder { part, pinned: 0 }];
        if let Some(stage) = self.analysed(&timeline.stages[start])
            && let Some(at) = stage.function.instr_on_line(place.line)
        {
            let is_def = stage.function.parts(stage.function.instr(at).defs()).any(|def| def == part);
            let mut sites = Sites::new();
            for pinned in 0..part.lane_count() {
                sites.extend(web(&stage, at, Held { pinned, lane: part.lane(pinned) }, is_def));
            }
            let mut others = follow_spills(&stage, &mut sites);
            others.retain(|held| part.position_of(held.lane).is_none());
            trail[start].extend(holders(others));
            let later = timeline.changed_stages().filter(|&stage| stage > start);
            self.walk(timeline, start, later, sites.clone(), &mut trail);
            let earlier = timeline.changed_stages().rev().filter(|&stage| stage < start);
            self.walk(timeline, start, earlier, sites, &mut trail);
        }
        for stage in trail.indices().skip(1) {
            if !timeline.stages[stage].changed {
                trail[stage] = trail[stage - 1].clone();
            }
        }
        trail
    }

    fn walk(
        &self,
        timeline: &Timeline,
        mut from: StageIdx,
        stages: impl Iterator<Item = StageIdx>,
        mut sites: Sites,
        trail: &mut Trail,
    ) {
        for to in stages {
            let Some(here) = self.analysed(&timeline.stages[from]) else { return };
            let Some(diff) = self.step(timeline, from.max(to)) else { return };
            let is_forwards = to > from;
            let Some(there) = self.analysed(&timeline.stages[to]) else {
                // The assembly has the registers of the last machine stage.
                if is_forwards {
                    trail[to] = trail[from].iter().filter(|holder| holder.part.reg.is_unit()).copied().collect();
                }
                return;
            };
            Crossing { here: &here, there: &there, diff: &diff, is_forwards }.carry(&mut sites);
            trail[to] = holders(follow_spills(&there, &mut sites));
            from = to;
        }
    }
}
