//! Follows a value through coalescing, splitting, spilling and allocation.
//!
//! Registers are renamed and reused, but instructions keep their identity. So a value is the set of operands that
//! hold it, and its registers at any stage are read off those operands.
//!
//! ```text
//! %5 = S_LOAD_DWORD_IMM …        $sgpr13 = S_LOAD_DWORD_IMM …
//!                                SI_SPILL_S32_SAVE $sgpr13, %stack.0
//!                                $sgpr4 = SI_SPILL_S32_RESTORE %stack.0
//! S_CMP_EQ_U32 %5, 0             S_CMP_EQ_U32 $sgpr4, 0
//! ```
//!
//! A pin on `%5` starts as the two operands on the left. Each step to the next stage has three parts. The set first
//! spreads over the copies that the pass removes. The diff then carries it to the paired instructions, where it names
//! `$sgpr13` and `$sgpr4`. Last it spreads over the copies and spills that the pass adds, which gives `%stack.0`. A
//! step back is the same.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};

use super::operands::{part_at, parts_of};
use super::tenancy::Tenancy;
use super::{Model, Place};
use crate::analysis::Analysed;
use crate::diff::{Diff, counterpart};
use crate::mir::{Function, InstrIdx, LineIdx};
use crate::target::{Lane, LaneMask, Reg, RegPart};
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

/// `s13`, `%stack.0` or `%5.sub1`. `function` is `None` for the assembly.
pub fn holder_names(holders: &[Holder], function: Option<&Function>) -> Vec<String> {
    let name = |reg: Reg, lanes: LaneMask| function.map_or(reg.to_string(), |function| function.name_of(reg, lanes));
    let mut names = Vec::new();
    let mut lanes_by_reg: BTreeMap<Reg, LaneMask> = BTreeMap::new();
    let mut units = Vec::new();
    for Holder { part, .. } in holders {
        // On a CPU, one register may hold the lanes of a value in another order or number.
        let is_uneven = function.map_or(part.has_uneven_lanes(), Function::has_uneven_lanes);
        match (is_uneven, part.reg.is_unit()) {
            (false, true) => names.push(part.short_name()),
            (false, false) => names.push(name(part.reg, part.lanes())),
            (true, true) => units.extend(part.pieces().map(|(unit, _)| unit)),
            (true, false) => *lanes_by_reg.entry(part.reg).or_default() |= part.lanes(),
        }
    }
    names.extend(RegPart::covering(&units).into_iter().map(RegPart::short_name));
    names.extend(lanes_by_reg.into_iter().map(|(reg, lanes)| name(reg, lanes)));
    names
}

/// For each stage, where the value is.
pub type Trail = IndexVec<StageIdx, Holding>;

#[derive(Clone, Debug, Default)]
pub struct Holding {
    pub holders: Vec<Holder>,
    /// Without it, the holders are shown with whatever they hold.
    pub tenancy: Option<Arc<Tenancy>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operands {
    Defs,
    Uses,
    All,
}

fn held_by(stage: &Analysed, site: Site) -> Option<Held> {
    let (part, _) = part_at(stage, site.at, site.operand)?;
    if site.lane < part.lane_count() { Some(Held { pinned: site.pinned, lane: part.lane(site.lane) }) } else { None }
}

fn is_def(stage: &Analysed, site: Site) -> bool {
    part_at(stage, site.at, site.operand).is_some_and(|(_, is_def)| is_def)
}

fn sites_in(stage: &Analysed, at: InstrIdx, held: Held, wanted: Operands) -> impl Iterator<Item = Site> {
    parts_of(stage, at).filter_map(move |(operand, part, is_def)| {
        if wanted == Operands::Defs && !is_def || wanted == Operands::Uses && is_def {
            return None;
        }
        Some(Site { at, operand, lane: part.position_of(held.lane)?, pinned: held.pinned })
    })
}

/// The lanes of `far` that take the one at `position` in `near`. A CPU's registers of two kinds are cut into lanes in
/// different ways, and then the last lane of the shorter one stands for all that the other has left.
fn lanes_taking(function: &Function, near: RegPart, position: u8, far: RegPart) -> Range<u8> {
    let far_count = far.lane_count();
    let end = far_count.min(position + 1);
    if !function.has_uneven_lanes() {
        return position..end;
    }
    let start = position.min(far_count.saturating_sub(1));
    let is_last = position + 1 == near.lane_count();
    if is_last { start..far_count } else { start..end }
}

/// Every operand that names a lane of a virtual register.
fn sites_of_virtual(stage: &Analysed, held: Held) -> Vec<Site> {
    let function = &*stage.function;
    let instrs = stage.liveness().instrs_touching(function, held.lane.reg);
    instrs.flat_map(|at| sites_in(stage, at, held, Operands::All)).collect()
}

/// The operands that hold the same value as a lane does at `at`: its defs, and all their uses.
fn web(stage: &Analysed, at: InstrIdx, held: Held, is_def: bool) -> Vec<Site> {
    if held.lane.reg.is_virtual() {
        return sites_of_virtual(stage, held);
    }
    let defs = if is_def { vec![at] } else { stage.reaching_defs(at, held.lane.part()) };
    let mut uses: Vec<InstrIdx> = defs.iter().flat_map(|&def| stage.later_uses(def, held.lane.part())).collect();
    if !is_def {
        uses.push(at);
    }
    let defs = defs.into_iter().flat_map(|at| sites_in(stage, at, held, Operands::Defs));
    defs.chain(uses.into_iter().flat_map(|at| sites_in(stage, at, held, Operands::Uses))).collect()
}

/// The lanes that a copy, spill or reload takes `lane` from (if it writes it) or puts it in.
fn other_sides(stage: &Analysed, at: InstrIdx, lane: Lane, is_def: bool) -> Vec<Lane> {
    let mut others = Vec::new();
    for transfer in stage.moves().transfers(&stage.function, at) {
        let Some(from) = transfer.from.lanes() else { continue };
        let (near, far) = if is_def { (transfer.to, from) } else { (from, transfer.to) };
        if let Some(position) = near.position_of(lane) {
            others.extend(lanes_taking(&stage.function, near, position, far).map(|taken| far.lane(taken)));
        }
    }
    others
}

/// Adds the other side of each copy that holds the value and that `crosses` accepts.
fn spread(stage: &Analysed, sites: &mut Sites, crosses: impl Fn(InstrIdx) -> bool) {
    let mut work: Vec<Site> = sites.iter().copied().collect();
    let mut seen = BTreeSet::new();
    while sites.len() < MOST_SITES
        && let Some(site) = work.pop()
    {
        let Some(held) = held_by(stage, site) else { continue };
        let is_def = is_def(stage, site);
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
        let Some(held) = held_by(stage, site) else { continue };
        lanes.insert(held);
        let mut found = Vec::new();
        if held.lane.reg.is_slot() {
            found.extend(web(stage, site.at, held, is_def(stage, site)));
        }
        if stage.moves().spill(function, function.instr(site.at)).is_some() {
            for lane in other_sides(stage, site.at, held.lane, is_def(stage, site)) {
                found.extend(web(stage, site.at, Held { lane, ..held }, !is_def(stage, site)));
            }
        }
        if sites.len() < MOST_SITES {
            work.extend(found.into_iter().filter(|&site| sites.insert(site)));
        }
    }
    lanes
}

/// Joins single lanes into runs.
fn holders(function: &Function, lanes: BTreeSet<Held>) -> Vec<Holder> {
    let mut by_lane: Vec<(Lane, u8)> = lanes.into_iter().rev().map(|held| (held.lane, held.pinned)).collect();
    by_lane.sort_by_key(|&(lane, _)| lane);
    // On a CPU, one lane may stand for several.
    if !function.has_uneven_lanes() {
        by_lane.dedup_by_key(|&mut (lane, _)| lane);
    }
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

/// `None` on a GPU, where a write leaves the old value in the threads that are off.
fn tenancy(stage: &Analysed, sites: &Sites) -> Option<Arc<Tenancy>> {
    if !stage.function.has_uneven_lanes() {
        return None;
    }
    let mut tenancy = Tenancy::default();
    for &site in sites {
        if let Some(held) = held_by(stage, site).filter(|held| !held.lane.reg.is_virtual()) {
            tenancy.add(stage, site.at, held.lane, is_def(stage, site));
        }
    }
    Some(Arc::new(tenancy))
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

    fn carry_site(&self, site: Site) -> Option<impl Iterator<Item = Site> + use<>> {
        let at = self.there.function.instr_on_line(self.counterpart_there(site.at)?)?;
        let (near, is_def) = part_at(self.here, site.at, site.operand)?;
        let slots_of =
            |stage, at| parts_of(stage, at).filter(move |&(_, part, own)| part.reg.is_slot() && own == is_def);
        let operand = if near.reg.is_slot() {
            // Stack slot colouring gives it another number.
            let slots: Vec<_> = slots_of(self.there, at).collect();
            slots.iter().find(|(_, part, _)| part.reg == near.reg || slots.len() == 1)?.0
        } else if let Some(own) =
            counterpart(self.here.function.instr(site.at), site.operand, self.there.function.instr(at))
        {
            own
        } else if is_def && site.operand == 0 && slots_of(self.here, site.at).next().is_none() {
            // The spill was folded into the def: MOV32mi %stack.0, …
            slots_of(self.there, at).next()?.0
        } else {
            return None;
        };
        let (far, _) = part_at(self.there, at, operand)?;
        Some(lanes_taking(&self.here.function, near, site.lane, far).map(move |lane| Site {
            at,
            operand,
            lane,
            ..site
        }))
    }

    /// Takes the sites to the other stage.
    fn carry(&self, sites: &mut Sites) {
        let held: BTreeSet<Held> = sites.iter().filter_map(|&site| held_by(self.here, site)).collect();
        // The copies that go take the value with them into other operands.
        spread(self.here, sites, |at| self.counterpart_there(at).is_none());
        *sites = sites.iter().filter_map(|&site| self.carry_site(site)).flatten().collect();
        // A virtual register that is still there holds the value, whatever happened to its instructions.
        if self.diff.summary.renumbered == 0 {
            for held in held.into_iter().filter(|held| held.lane.reg.is_virtual()) {
                let (near, far) = (self.here.function.whole(held.lane.reg), self.there.function.whole(held.lane.reg));
                for number in lanes_taking(&self.here.function, near, held.lane.number, far) {
                    sites.extend(sites_of_virtual(self.there, Held { lane: Lane { number, ..held.lane }, ..held }));
                }
            }
        }
        // The copies and spills that come give it new places.
        spread(self.there, sites, |at| self.counterpart_here(at).is_none());
    }
}

impl Model {
    /// Where the value that `part` holds at `place` is in every stage.
    pub fn trail(&self, timeline: &Timeline, place: Place, part: RegPart) -> Trail {
        let mut trail: Trail = index_vec![Holding::default(); timeline.stages.len()];
        let start = timeline.last_change(place.stage);
        trail[start].holders = vec![Holder { part, pinned: 0 }];
        if let Some(stage) = self.analysed(&timeline.stages[start])
            && let Some(at) = stage.function.instr_on_line(place.line)
        {
            let is_def = parts_of(&stage, at).any(|(_, own, is_def)| is_def && own == part);
            let mut sites = Sites::new();
            for pinned in 0..part.lane_count() {
                sites.extend(web(&stage, at, Held { pinned, lane: part.lane(pinned) }, is_def));
            }
            let mut others = follow_spills(&stage, &mut sites);
            others.retain(|held| part.position_of(held.lane).is_none());
            trail[start].holders.extend(holders(&stage.function, others));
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
                    let holders = trail[from].holders.iter().copied();
                    trail[to].holders = holders.filter(|holder| holder.part.reg.is_unit()).collect();
                }
                return;
            };
            Crossing { here: &here, there: &there, diff: &diff, is_forwards }.carry(&mut sites);
            let holders = holders(&there.function, follow_spills(&there, &mut sites));
            trail[to] = Holding { holders, tenancy: tenancy(&there, &sites) };
            from = to;
        }
    }
}
