//! The exec mask that each instruction runs under.
//!
//! Matching saves with restores breaks on each new lowering, so this follows **one arbitrary thread** instead. For
//! that thread, exec and every saved mask are one bit each, and the function is a small boolean program.
//!
//! - [`program`] lowers the function to that program, and [`slice`] keeps what can reach one half of exec.
//! - [`threads`] finds the reachable bit states. It alone proves `entry` and `partial`.
//! - [`values`] finds constants, and masks that come from somewhere that is not modelled.
//! - [`regions`] nests the narrowings, for depths and labels. It proves nothing.
//!
//! It cannot know which way a uniform branch goes, nor that two compares are related.

mod coverage;
mod label;
mod program;
#[cfg(test)]
mod property_test;
mod regions;
mod slice;
#[cfg(test)]
mod tests;
mod threads;
mod values;

pub use regions::{Mode, Role};
pub use values::Value;

use super::Analysed;
use crate::mir::{BlockIdx, Function, InstrIdx};
use crate::target::{Op, Wave};
use program::Program;
use regions::{RegionIdx, Regions};
use slice::Slice;
use threads::{Seen, Threads};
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
}

/// How an instruction relates to exec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// Runs once for each active thread.
    Masked,
    /// Reads or writes exec as a scalar value.
    Operand,
    /// Runs once for the wave, whatever exec is.
    Ignores,
    /// Generic code that has no register bank yet.
    Undecided,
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

impl Half {
    fn new(stage: &Analysed, program: &Program, slice: Slice) -> Self {
        let values = Values::new(stage, &slice);
        let regions = Regions::new(stage, program, &slice);
        let threads = Threads::new(stage, &slice, &values, &regions);
        Self { slice, values, regions, threads }
    }
}

pub struct Exec {
    before: Vec<Mark>,
    at_block_start: Vec<Mark>,
    low: Half,
    pub restores: Vec<Restore>,
    /// The function was too intricate to follow exactly, so some marks say less than they could.
    pub gave_up: bool,
}

impl Exec {
    pub(super) fn new(stage: &Analysed, wave: Wave) -> Self {
        let function = &*stage.function;
        let program = Program::new(stage, wave);
        let low = Half::new(stage, &program, Slice::new(stage, &program, 0));
        // The halves of a wave64 mask nearly always go through the same steps.
        let high =
            (wave == Wave::W64).then(|| Slice::new(stage, &program, 1)).filter(|high| !high.same_steps(&low.slice));
        let high = high.map(|slice| Half::new(stage, &program, slice));
        let halves = [&low, high.as_ref().unwrap_or(&low)];
        let (mut before, mut at_block_start) = (Vec::with_capacity(function.instr_count()), Vec::new());
        for block in function.block_indices() {
            let mut facts =
                halves.map(|half| (half.threads.at_start[block.index()], half.values.at_start[block.index()]));
            let mut mark = Mark { kind: kind(facts, wave), region: low.regions.at_start[block.index()] };
            at_block_start.push(mark);
            let mut writes = halves.map(|half| half.slice.exec_steps(block).peekable());
            for at in function.instrs_of(block) {
                before.push(mark);
                for (n, half) in halves.into_iter().enumerate() {
                    while let Some((position, _)) = writes[n].next_if(|(_, step)| step.at == at) {
                        facts[n] = (half.threads.after[position], half.values.after[position]);
                        let region = if n == 0 { low.regions.after[position] } else { mark.region };
                        mark = Mark { kind: kind(facts, wave), region };
                    }
                }
            }
        }
        let mut restores: Vec<Restore> = halves.iter().flat_map(|half| restores(half)).collect();
        // Of an instruction's two halves, the one that tells most about a fault is kept.
        let vagueness = |source: Value| match source {
            Value::Undefined(_) | Value::Foreign(_) | Value::Const(1..=0xFFFF_FFFE, _) => 0,
            Value::Lost => 1,
            _ => 2,
        };
        restores.sort_by_key(|restore| (restore.at, vagueness(restore.source), restore.flaw.is_none()));
        restores.dedup_by_key(|restore| restore.at);
        let gave_up = program.gave_up || halves.iter().any(|half| half.threads.gave_up);
        Self { before, at_block_start, low, restores, gave_up }
    }

    /// The mask that the instruction runs under, before its own write to exec.
    pub fn before(&self, at: InstrIdx) -> Mark {
        self.before[at.index()]
    }

    pub fn at_start(&self, block: BlockIdx) -> Mark {
        self.at_block_start[block.index()]
    }

    /// How many divergent branches and loops enclose a point.
    pub fn depth(&self, mark: Mark) -> u32 {
        if mark.kind == Kind::Entry { 0 } else { self.low.regions.depth(mark.region) }
    }

    /// The innermost mode that is in force, such as a whole-wave section.
    pub fn mode(&self, mark: Mark) -> Option<Mode> {
        self.low.regions.modes(mark.region).next()
    }

    pub fn role(&self, at: InstrIdx) -> Option<Role> {
        self.low.regions.roles.get(&at).copied()
    }

    /// Whether threads are killed or demoted anywhere, so that a restore need not bring all of them back.
    pub fn drops_threads(&self) -> bool {
        self.low.regions.drops_threads
    }

    /// From a save to its restore and back; from elsewhere, to where the enclosing region opens.
    pub fn partner(&self, at: InstrIdx) -> Option<InstrIdx> {
        let links = &self.low.regions.links;
        let forward = links.iter().find(|link| link.save == at || link.open == at).map(|link| link.close);
        let backward = || links.iter().rfind(|link| link.close == at).map(|link| link.save);
        forward.or_else(backward).or_else(|| self.opened_at(self.before(at)))
    }

    /// The instruction that narrowed exec for the outermost region that `restore` closes.
    pub fn opened_for(&self, restore: InstrIdx) -> Option<InstrIdx> {
        self.low.regions.links.iter().rfind(|link| link.close == restore).map(|link| link.open)
    }

    /// The write of exec that opened the innermost region around a point.
    pub fn opened_at(&self, mark: Mark) -> Option<InstrIdx> {
        let regions = &self.low.regions;
        regions
            .outwards(mark.region)
            .find_map(|region| regions.region(region).opened)
            .map(|(_, open)| open)
            .filter(|_| mark.kind != Kind::Entry)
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
    pub fn divergent_loops(&self) -> impl Iterator<Item = crate::mir::LoopIdx> {
        self.low.regions.divergent_loops.keys().copied()
    }
}

fn kind(halves: [(Seen, Value); 2], wave: Wave) -> Kind {
    let halves = &halves[..usize::from(wave.units())];
    let word = |&(seen, value): &(Seen, Value)| value.constant().or(seen.constant());
    let all = |test: fn(Seen) -> bool| halves.iter().all(|&(seen, _)| test(seen));
    if !all(Seen::is_reached) {
        return Kind::Unknown;
    }
    match halves.iter().rev().try_fold(0u64, |mask, half| Some(mask << 32 | u64::from(word(half)?))) {
        Some(0) => Kind::None,
        Some(mask) if mask.count_ones() == wave.threads() => Kind::All,
        Some(mask) => Kind::Constant(mask),
        None if all(Seen::is_entry) => Kind::Entry,
        None if all(Seen::is_within_entry) => Kind::Partial,
        None if halves.iter().any(|half| !half.1.is_modelled()) => Kind::Unknown,
        None if halves.iter().all(|half| half.1 == Value::Quad) => Kind::Wqm,
        None => Kind::Other,
    }
}

fn restores(half: &Half) -> impl Iterator<Item = Restore> {
    half.regions.restores.iter().map(|&(position, flaw)| Restore {
        at: half.slice.steps[position].at,
        source: half.values.incoming[position],
        flaw: flaw.or_else(|| half.threads.flaws.get(&position).copied()).filter(|_| !half.regions.is_irregular),
    })
}

pub fn dependence(function: &Function, at: InstrIdx) -> Dependence {
    let instr = function.instr(at);
    let mut exec_operands = instr.regs().filter(|reg| reg.reg.is_exec());
    let vector_result = instr.defs().any(|def| function.is_vector(def.reg));
    match instr.op {
        Op::Debug | Op::ImplicitDef | Op::LivenessMarker | Op::ReadLane | Op::WriteLane | Op::WholeWaveMove => {
            Dependence::Ignores
        }
        Op::Spill { masked, .. } => {
            if masked {
                Dependence::Masked
            } else {
                Dependence::Ignores
            }
        }
        Op::Unparsed => Dependence::Undecided,
        Op::If | Op::Else | Op::IfBreak | Op::Loop | Op::EndCf | Op::EnterWholeWave | Op::EnterWholeQuad => {
            Dependence::Operand
        }
        Op::BranchIfNoThread | Op::BranchIfAnyThread | Op::DropThreads | Op::InitExec => Dependence::Operand,
        _ if vector_result => Dependence::Masked,
        _ if instr.opcode.name.starts_with("S_") || instr.opcode.name.starts_with("SI_") || instr.op == Op::Move => {
            if exec_operands.any(|reg| reg.is_def() || !reg.is_implicit()) {
                Dependence::Operand
            } else {
                Dependence::Ignores
            }
        }
        _ if exec_operands.next().is_some() => Dependence::Masked,
        _ if instr.regs().any(|reg| reg.reads() && function.is_vector(reg.reg)) => Dependence::Masked,
        _ if instr.opcode.is_generic() && instr.regs().any(|reg| function.bank(reg.reg).is_none()) => {
            Dependence::Undecided
        }
        _ => Dependence::Ignores,
    }
}
