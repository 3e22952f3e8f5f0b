//! The exec mask that each instruction runs under.
//!
//! Matching saves with restores breaks on each new lowering, so this follows **one arbitrary thread** instead. For
//! that thread, exec and every saved mask are one bit each, and the function is a small boolean program.
//!
//! - [`lowering`] makes that [`program`], and [`slice`] keeps what can reach one half of exec.
//! - [`solver`] finds the reachable bit [`states`]. It alone proves `entry`, `partial` and `wqm`.
//! - [`values`] finds constants, and masks that come from somewhere that is not modelled.
//! - [`nesting`] arranges the narrowings into [`regions`], for depths and labels. It proves nothing.
//!
//! It cannot know which way a uniform branch goes, nor that two compares are related. What it cannot prove is `?`.

mod carriers;
mod coverage;
mod dependence;
mod label;
mod lowering;
mod mask_steps;
mod nesting;
mod program;
#[cfg(test)]
mod property_test;
mod regions;
mod slice;
mod solver;
mod states;
#[cfg(test)]
mod tests;
mod values;

use index_vec::IndexVec;

pub use coverage::UncoveredRead;
pub use dependence::{Dependence, dependence};
pub use regions::{Mode, Role};
pub use values::Value;

use super::Analysed;
use crate::mir::{BlockIdx, InstrIdx, LoopIdx};
use crate::target::Wave;
use program::Program;
use regions::{RegionIdx, Regions};
use slice::{Slice, StepIdx};
use solver::Threads;
use states::Seen;
use values::Values;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Entry,
    Partial,
    All,
    None,
    Constant(u64),
    Wqm,
    Other,
    Unknown,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Partial => "partial",
            Self::All => "all",
            Self::None => "none",
            Self::Constant(_) => "constant",
            Self::Wqm => "wqm",
            Self::Other => "other",
            Self::Unknown => "unknown",
        }
    }

    /// Whether no thread runs that was inactive on entry.
    pub fn is_within_entry(self) -> bool {
        matches!(self, Self::Entry | Self::Partial | Self::None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    pub kind: Kind,
    region: RegionIdx,
    /// Exec is all of the whole quads that it was last made, and no narrowing of them.
    is_whole_quads: bool,
}

/// An instruction that puts threads back into exec.
#[derive(Clone, Copy, Debug)]
pub struct Restore {
    pub at: InstrIdx,
    /// Where the mask that it reads comes from.
    pub source: Value,
    pub flaw: Option<Flaw>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Some thread that entered the region does not come back.
    LosesThreads,
    /// Some thread comes back that did not enter the region.
    GainsThreads,
    /// The mask belongs to a region that is closed already.
    AddsNothing,
    /// On some path the region was closed before this point.
    ClosedEarly,
}

/// All that is known about one 32-bit half of exec.
struct Half {
    slice: Slice,
    values: Values,
    regions: Regions,
    threads: Threads,
}

/// What is known about one half at one point.
#[derive(Clone, Copy)]
struct HalfFact {
    seen: Seen,
    value: Value,
}

impl Half {
    fn new(stage: &Analysed, program: &Program, slice: Slice) -> Self {
        let values = Values::new(stage, &slice);
        let regions = nesting::nest(stage, program, &slice);
        let threads = Threads::new(stage, &slice, &values, &regions);
        Self { slice, values, regions, threads }
    }

    fn at_start(&self, block: BlockIdx) -> HalfFact {
        HalfFact { seen: self.threads.at_start[block], value: self.values.at_start[block] }
    }

    fn after(&self, step: StepIdx) -> HalfFact {
        HalfFact { seen: self.threads.after[step], value: self.values.after[step] }
    }

    fn restores(&self) -> impl Iterator<Item = Restore> {
        self.regions.restores.iter().map(|&(step, flaw)| {
            let flaw = flaw.or(self.threads.flaws.get(&step).copied());
            Restore {
                at: self.slice.steps[step].at,
                source: self.values.incoming[step],
                flaw: if self.regions.is_irregular { None } else { flaw },
            }
        })
    }
}

pub struct Exec {
    before: IndexVec<InstrIdx, Mark>,
    at_block_start: IndexVec<BlockIdx, Mark>,
    low: Half,
    pub restores: Vec<Restore>,
    /// The function was too intricate to follow exactly, so some marks say less than they could.
    pub gave_up: bool,
}

impl Exec {
    pub(super) fn new(stage: &Analysed, wave: &'static Wave) -> Self {
        let function = &*stage.function;
        let program = lowering::lower(stage, wave);
        let low = Half::new(stage, &program, Slice::new(stage, &program, program::EXEC_PLACES[0]));
        let mut high = None;
        if wave.mask_units > 1 {
            // The halves of a wide mask nearly always go through the same steps.
            let slice = Slice::new(stage, &program, program::EXEC_PLACES[1]);
            if !slice.has_same_steps(&low.slice) {
                high = Some(Half::new(stage, &program, slice));
            }
        }
        let halves = [&low, high.as_ref().unwrap_or(&low)];
        let mut before = IndexVec::with_capacity(function.instr_count());
        let mut at_block_start = IndexVec::with_capacity(function.block_count());
        for block in function.block_indices() {
            at_block_start.push(mark_block(stage, wave, halves, block, &mut before));
        }
        let restores = most_telling_restores(halves);
        let gave_up = program.gave_up || halves.iter().any(|half| half.threads.gave_up);
        tracing::debug!(
            steps = program.steps.len(),
            kept = low.slice.steps.len(),
            halves_differ = high.is_some(),
            gave_up
        );
        Self { before, at_block_start, low, restores, gave_up }
    }

    /// The mask that the instruction runs under, before its own write to exec.
    pub fn before(&self, at: InstrIdx) -> Mark {
        self.before[at]
    }

    pub fn at_start(&self, block: BlockIdx) -> Mark {
        self.at_block_start[block]
    }

    /// How many divergent branches and loops enclose a point.
    pub fn depth(&self, mark: Mark) -> u32 {
        if mark.kind == Kind::Entry { 0 } else { self.low.regions.depth(mark.region) }
    }

    /// The innermost mode that is in force, such as a whole-wave section.
    pub fn mode(&self, mark: Mark) -> Option<Mode> {
        let regions = &self.low.regions;
        regions.outwards(mark.region).find_map(|region| regions.mode(region))
    }

    pub fn role(&self, at: InstrIdx) -> Option<Role> {
        self.low.regions.roles.get(&at).copied()
    }

    /// Whether threads are killed or demoted anywhere, so that a restore need not bring all of them back.
    pub fn drops_threads(&self) -> bool {
        self.low.regions.drops_threads
    }

    /// From a save to its restore and back. From elsewhere, to where the enclosing region opens.
    pub fn partner(&self, at: InstrIdx) -> Option<InstrIdx> {
        let links = &self.low.regions.links;
        if let Some(link) = links.iter().find(|link| link.save == at || link.open == at) {
            return Some(link.close);
        }
        if let Some(link) = links.iter().rfind(|link| link.close == at) {
            return Some(link.save);
        }
        self.opened_at(self.before(at))
    }

    /// The instruction that narrowed exec for the outermost region that `restore` closes.
    pub fn opened_for(&self, restore: InstrIdx) -> Option<InstrIdx> {
        self.low.regions.links.iter().rfind(|link| link.close == restore).map(|link| link.open)
    }

    /// The write of exec that opened the innermost region around a point.
    pub fn opened_at(&self, mark: Mark) -> Option<InstrIdx> {
        if mark.kind == Kind::Entry {
            return None;
        }
        let regions = &self.low.regions;
        let opening = regions.outwards(mark.region).find_map(|region| regions.tree[region].opening)?;
        Some(opening.open)
    }

    /// The write of exec that ends the region which `open` began.
    pub fn closed_at(&self, open: InstrIdx) -> Option<InstrIdx> {
        self.low.regions.links.iter().find(|link| link.open == open).map(|link| link.close)
    }

    /// The instructions that formed a mask, outermost first.
    pub fn formed_by(&self, mark: Mark) -> Vec<InstrIdx> {
        if mark.kind == Kind::Entry { Vec::new() } else { self.low.regions.formed_by(mark.region) }
    }

    /// The loops that threads leave at different times.
    pub fn divergent_loops(&self) -> impl Iterator<Item = LoopIdx> {
        self.low.regions.divergent_loops.keys().copied()
    }
}

/// Adds the mark of each of a block's instructions, and gives that of its start. Regions go by the low half.
fn mark_block(
    stage: &Analysed,
    wave: &Wave,
    halves: [&Half; 2],
    block: BlockIdx,
    marks: &mut IndexVec<InstrIdx, Mark>,
) -> Mark {
    let [low, high] = halves;
    let mut facts = halves.map(|half| half.at_start(block));
    let at_start = mark_of(facts, wave, low.regions.at_start[block]);
    let mut mark = at_start;
    let mut low_writes = low.slice.exec_steps(block).peekable();
    let mut high_writes = high.slice.exec_steps(block).peekable();
    for at in stage.function.instrs_of(block) {
        marks.push(mark);
        while let Some((step, _)) = low_writes.next_if(|(_, step)| step.at == at) {
            facts[0] = low.after(step);
            mark = mark_of(facts, wave, low.regions.after[step]);
        }
        while let Some((step, _)) = high_writes.next_if(|(_, step)| step.at == at) {
            facts[1] = high.after(step);
            mark = mark_of(facts, wave, mark.region);
        }
        if mark != marks[at] {
            tracing::trace!(after = stage.function.text(at), ?mark);
        }
    }
    at_start
}

fn mark_of(halves: [HalfFact; 2], wave: &Wave, region: RegionIdx) -> Mark {
    let halves = &halves[..wave.mask_units.into()];
    Mark { kind: kind(halves, wave), region, is_whole_quads: halves.iter().all(|half| half.seen.is_whole_quads()) }
}

fn kind(halves: &[HalfFact], wave: &Wave) -> Kind {
    if !halves.iter().all(|half| half.seen.is_reached()) {
        return Kind::Unknown;
    }
    match constant(halves) {
        Some(0) => Kind::None,
        Some(mask) if mask.count_ones() == wave.threads() => Kind::All,
        Some(mask) => Kind::Constant(mask),
        None if halves.iter().all(|half| half.seen.is_entry()) => Kind::Entry,
        None if halves.iter().all(|half| half.seen.is_within_entry()) => Kind::Partial,
        None if halves.iter().any(|half| !half.value.is_modelled()) => Kind::Unknown,
        None if halves.iter().all(|half| half.value == Value::Quad && half.seen.is_within_quads()) => Kind::Wqm,
        None => Kind::Other,
    }
}

fn constant(halves: &[HalfFact]) -> Option<u64> {
    let mut mask = 0;
    for half in halves.iter().rev() {
        mask = mask << 32 | u64::from(half.value.constant().or(half.seen.constant())?);
    }
    Some(mask)
}

/// Of an instruction's two halves, keeps the one that tells most about a fault.
fn most_telling_restores(halves: [&Half; 2]) -> Vec<Restore> {
    let vagueness = |source: Value| match source {
        Value::Undefined(_) | Value::Foreign(_) | Value::Const(1..=0xFFFF_FFFE, _) => 0,
        Value::Lost => 1,
        _ => 2,
    };
    let mut restores: Vec<Restore> = halves.into_iter().flat_map(Half::restores).collect();
    restores.sort_by_key(|restore| (restore.at, vagueness(restore.source), restore.flaw.is_none()));
    restores.dedup_by_key(|restore| restore.at);
    restores
}
