//! Vector lanes that a thread reads though they were never written for it.
//!
//! A VGPR or spill slot holds a value *for this thread* only if it was written while the thread was active. The value
//! ends where the thread, while active, passes its last use. While the thread is inactive nothing touches it, which
//! is why a register may be written in one arm and reused in the other.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::threads::{Rider, Solver};
use super::{Dependence, Exec, Kind, Mode, Role, dependence};
use crate::analysis::Analysed;
use crate::analysis::access::Var;
use crate::analysis::liveness::{LaneSet, lanes_in};
use crate::mir::{BlockIdx, InstrIdx};
use crate::target::{LaneMask, Op, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// Reads and writes for active threads only.
    Masked,
    /// As `Masked`, but inactive threads may be meant to keep their old value.
    MaskedMerge,
    /// Writes for every thread, and its reads are not judged.
    Unmasked,
}

struct Coverage<'a> {
    stage: &'a Analysed,
    /// For each variable.
    is_vector: Vec<bool>,
    /// For each instruction.
    effects: Vec<Effect>,
    uncovered: BTreeMap<(InstrIdx, Var), LaneMask>,
}

impl Exec {
    /// Each read by a thread for which the lanes hold nothing. `None` if the function is too intricate.
    pub fn uncovered_reads(&self, stage: &Analysed) -> Option<Vec<(InstrIdx, Reg, LaneMask)>> {
        let (function, liveness) = (&*stage.function, stage.liveness());
        let accesses = &liveness.accesses;
        if self.low.regions.roles.is_empty() {
            return Some(Vec::new());
        }
        let is_vector = accesses.regs.iter().map(|&reg| reg.is_slot() || function.is_vector(reg)).collect();
        let mut coverage = Coverage { stage, is_vector, effects: self.effects(stage), uncovered: BTreeMap::new() };
        // Lanes that are empty on entry are a matter for the lane rules.
        let on_entry = liveness
            .needed_in
            .first()?
            .iter()
            .filter(|(var, _)| !accesses.reg(*var).is_virtual() && coverage.is_vector[var.index()]);
        let on_entry = Rc::new(on_entry.copied().filter(|(var, _)| !accesses.reg(*var).is_slot()).collect());
        let found = Solver::new(stage, &self.low.slice, &self.low.values, &self.low.regions, &mut coverage)
            .solve(&[true], on_entry);
        (!found.gave_up)
            .then(|| coverage.uncovered.into_iter().map(|((at, var), lanes)| (at, accesses.reg(var), lanes)).collect())
    }

    fn effects(&self, stage: &Analysed) -> Vec<Effect> {
        let function = &*stage.function;
        let skips =
            |block| function.instrs_of(block).any(|at| function.outline(at).branches && function.op(at) != Op::Barrier);
        // Once a short arm loses its skip branch, a value that other threads keep no longer looks live.
        let narrows = |(&at, role): (&InstrIdx, &Role)| {
            matches!(role, Role::Narrow | Role::Else) && !skips(function.block_of(at))
        };
        let unskipped = self.low.regions.roles.iter().any(narrows);
        let mut effects = Vec::with_capacity(function.instr_count());
        for block in function.block_indices() {
            // These pseudos widen exec at the top of their block once they are lowered.
            let hoisted = function.instrs_of(block).find(|&at| matches!(function.op(at), Op::EndCf | Op::Else));
            effects.extend(function.instrs_of(block).map(|at| {
                let mark = self.before(at);
                // Strict whole-quad code inside a branch turns on threads that are not in it, on purpose.
                let helps = self.mode(mark) == Some(Mode::WholeQuad)
                    && self.opened_at(mark).is_some_and(|open| self.depth(self.before(open)) > 0);
                let odd_mask = helps
                    || matches!(self.mode(mark), Some(Mode::WholeWave | Mode::Constant | Mode::Inverted))
                    || matches!(mark.kind, Kind::Unknown | Kind::Constant(_));
                // A return, a call or an `S_NOP` hands on the VGPRs that it names, for the threads that are active.
                let hands_on = matches!(function.op(at), Op::Other | Op::Return | Op::Barrier);
                let masked =
                    hands_on || function.bundle(at).any(|member| dependence(function, member) == Dependence::Masked);
                if odd_mask && mark.kind != Kind::None
                    || !masked
                    || function.op(at) == Op::Phi
                    || hoisted.is_some_and(|pseudo| at < pseudo)
                {
                    Effect::Unmasked
                } else if unskipped && mark.kind != Kind::None && self.misplaced_by(stage, at).is_none() {
                    Effect::MaskedMerge
                } else {
                    Effect::Masked
                }
            }));
        }
        effects
    }

    /// The exec write that a copy, spill or reload stands on the narrow side of, within its block.
    pub fn misplaced_by(&self, stage: &Analysed, at: InstrIdx) -> Option<InstrIdx> {
        let instrs = stage.function.block(stage.function.block_of(at)).instrs.clone();
        let changes_threads = |other: &InstrIdx| {
            !matches!(self.role(*other), None | Some(Role::Save | Role::Set(_)))
                && self
                    .mode(self.before(*other))
                    .is_none_or(|mode| !matches!(mode, Mode::WholeWave | Mode::Constant | Mode::Inverted))
        };
        // Code that is misplaced stands close to the write, and a far search would be quadratic in a long block.
        const REACH: usize = 256;
        let below = (at.0 + 1..instrs.end).take(REACH).map(InstrIdx).find(changes_threads);
        let above = || (instrs.start..at.0).rev().take(REACH).map(InstrIdx).find(changes_threads);
        let opens_block =
            || above().is_none() && stage.function.block(stage.function.block_of(at)).predecessors.len() > 1;
        let widening = below.filter(|&below| {
            matches!(self.role(below), Some(Role::Restore | Role::Else))
                && (opens_block()
                    || self.before(at).kind == Kind::None
                    || !stage.moves().transfers(&stage.function, at).is_empty())
        });
        widening.or_else(|| {
            above().filter(|&above| matches!(self.role(above), Some(Role::Narrow | Role::Else | Role::LoopExit)))
        })
    }
}

fn set(held: &mut Rc<LaneSet>, var: Var, lanes: LaneMask) {
    match held.binary_search_by_key(&var, |entry| entry.0) {
        Ok(at) if lanes.is_empty() => _ = Rc::make_mut(held).remove(at),
        Ok(at) if held[at].1 != lanes => Rc::make_mut(held)[at].1 = lanes,
        Err(at) if lanes.any() => Rc::make_mut(held).insert(at, (var, lanes)),
        _ => {}
    }
}

fn is_within(held: &[(Var, LaneMask)], others: &[(Var, LaneMask)]) -> bool {
    held.len() <= others.len() && held.iter().all(|&(var, lanes)| (lanes & !lanes_in(others, var)).is_empty())
}

fn keep_only(held: &mut Rc<LaneSet>, others: &[(Var, LaneMask)]) {
    if !is_within(held, others) {
        Rc::make_mut(held).retain_mut(|(var, lanes)| {
            *lanes &= lanes_in(others, *var);
            lanes.any()
        });
    }
}

impl Rider for Coverage<'_> {
    /// The lanes that hold a value for the thread.
    type Cargo = Rc<LaneSet>;
    const RIDES: bool = true;

    fn merge(held: &mut Rc<LaneSet>, other: &Rc<LaneSet>) {
        keep_only(held, other);
    }

    fn claims_no_more(held: &Rc<LaneSet>, other: &Rc<LaneSet>) -> bool {
        Rc::ptr_eq(held, other) || is_within(held, other)
    }

    fn ride(&mut self, held: &mut Rc<LaneSet>, block: BlockIdx, instrs: Range<u32>, active: bool) {
        let liveness = self.stage.liveness();
        if active
            && instrs.start == self.stage.function.block(block).instrs.start
            && self.effects[instrs.start as usize] != Effect::Unmasked
        {
            keep_only(held, &liveness.needed_in[block.index()]);
        }
        for position in liveness.accesses.positions(instrs) {
            let access = &liveness.accesses.all[position];
            let effect = self.effects[access.at.index()];
            if !self.is_vector[access.var.index()] || !active && effect == Effect::Masked {
                continue;
            }
            let mut lanes = lanes_in(held, access.var) | access.write;
            if active && effect != Effect::Unmasked {
                let missing = access.read & !lanes_in(held, access.var);
                if missing.any() {
                    *self.uncovered.entry((access.at, access.var)).or_default() |= missing;
                }
                lanes &= liveness.needed_after[position];
            }
            set(held, access.var, lanes);
        }
    }
}
