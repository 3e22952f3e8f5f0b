//! Vector lanes that a thread reads though they were never written for it.
//!
//! A VGPR or spill slot holds a value *for this thread* only if it was written while the thread was active. The value
//! ends where the thread, while active, passes its last use. While the thread is inactive nothing touches it, which
//! is why a register may be written in one arm and reused in the other.
//!
//! This runs as a companion of the solver. Its fact is the set of lanes that hold a value, and equal states keep the
//! intersection. Code under a mask that is not understood counts as writing for every thread, so it proves nothing.

use std::collections::BTreeMap;
use std::rc::Rc;

use index_vec::IndexVec;

use super::solver::Solver;
use super::states::Companion;
use super::{Dependence, Exec, Kind, Mode, Role, dependence};
use crate::analysis::Analysed;
use crate::analysis::access::Var;
use crate::analysis::lane_set::{LaneSet, lanes_in};
use crate::mir::{BlockIdx, Function, InstrIdx, InstrRange, Traits};
use crate::target::{LaneMask, Op, Reg};

/// A read by a thread for which the lanes hold nothing.
#[derive(Clone, Copy, Debug)]
pub struct UncoveredRead {
    pub at: InstrIdx,
    pub reg: Reg,
    pub lanes: LaneMask,
}

/// For which threads an instruction acts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Reads and writes for active threads only.
    Masked,
    /// As `Masked`, but inactive threads may be meant to keep their old value.
    MaskedMerge,
    /// Writes for every thread, and its reads are not judged.
    Unmasked,
}

struct Coverage<'a> {
    stage: &'a Analysed,
    is_vector: IndexVec<Var, bool>,
    reaches: IndexVec<InstrIdx, Reach>,
    uncovered: BTreeMap<(InstrIdx, Var), LaneMask>,
}

impl Exec {
    /// `None` if the function is too intricate.
    pub fn uncovered_reads(&self, stage: &Analysed) -> Option<Vec<UncoveredRead>> {
        let function = &*stage.function;
        let liveness = stage.liveness();
        let accesses = &liveness.accesses;
        if self.low.regions.roles.is_empty() {
            return Some(Vec::new());
        }
        // Lanes that are empty on entry are a matter for the lane rules.
        let mut on_entry = liveness.needed_in[BlockIdx::ENTRY].to_vec();
        on_entry.retain(|&(var, _)| accesses.reg(var).is_unit() && function.is_vector(accesses.reg(var)));
        let mut coverage = Coverage {
            stage,
            is_vector: accesses.regs.iter().map(|&reg| reg.is_slot() || function.is_vector(reg)).collect(),
            reaches: self.reaches(stage),
            uncovered: BTreeMap::new(),
        };
        let solver = Solver::new(stage, &self.low.slice, &self.low.values, &self.low.regions, &mut coverage);
        if solver.solve(&[true], Rc::new(on_entry)).gave_up {
            return None;
        }
        let reads = coverage.uncovered.into_iter();
        Some(reads.map(|((at, var), lanes)| UncoveredRead { at, reg: accesses.reg(var), lanes }).collect())
    }

    fn reaches(&self, stage: &Analysed) -> IndexVec<InstrIdx, Reach> {
        let function = &*stage.function;
        let has_unskipped_arm = self.has_unskipped_arm(function);
        let mut reaches = IndexVec::with_capacity(function.instr_count());
        for block in function.block_indices() {
            // These pseudos widen exec at the top of their block once they are lowered.
            let widening = function.instrs_of(block).find(|&at| matches!(function.op(at), Op::EndCf | Op::Else));
            for at in function.instrs_of(block) {
                let has_threads = self.before(at).kind != Kind::None;
                let is_above_widening = widening.is_some_and(|pseudo| at < pseudo);
                let reach = if is_above_widening || !is_masked(function, at) || has_threads && self.has_odd_mask(at) {
                    Reach::Unmasked
                } else if has_unskipped_arm && has_threads && self.misplaced_by(stage, at).is_none()
                    || function.bundle(at).any(|member| self.writes_back(stage, member))
                {
                    Reach::MaskedMerge
                } else {
                    Reach::Masked
                };
                reaches.push(reach);
            }
        }
        reaches
    }

    /// Once a short arm loses its skip branch, a value that other threads keep no longer looks live.
    fn has_unskipped_arm(&self, function: &Function) -> bool {
        let is_skip = |at: InstrIdx| function.has(at, Traits::BRANCHES) && function.op(at) != Op::Barrier;
        let mut narrowings =
            self.low.regions.roles.iter().filter(|(_, role)| matches!(role, Role::Narrow | Role::Else));
        narrowings.any(|(&at, _)| !function.instrs_around(at).iter().any(is_skip))
    }

    /// Whether a spill leaves out only threads whose register still holds what the slot does, as in a waterfall loop.
    ///
    /// ```text
    /// $vgpr0_vgpr1 = SI_SPILL_V64_RESTORE %stack.0
    /// $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc
    /// $vgpr0_vgpr1 = V_INDIRECT_REG_WRITE_MOVREL_B32_V2 $vgpr0_vgpr1, $vgpr2
    /// SI_SPILL_V64_SAVE $vgpr0_vgpr1, %stack.0
    /// ```
    fn writes_back(&self, stage: &Analysed, at: InstrIdx) -> bool {
        let function = &*stage.function;
        if !function.op(at).may_store_to_slot() {
            return false;
        }
        let [spill] = stage.moves().transfers(function, at)[..] else { return false };
        let Some(register) = spill.from.lanes() else { return false };
        let Some(narrowing) = self.misplaced_by(stage, at).filter(|&exec_write| exec_write < at) else { return false };
        let is_reload = |write: InstrIdx| match stage.moves().transfers(function, write)[..] {
            [reload] => reload.to == register && reload.from.lanes() == Some(spill.to),
            _ => false,
        };
        let writes = stage.reaching_defs(narrowing, register);
        !writes.is_empty() && writes.into_iter().all(is_reload)
    }

    /// Whether the instruction runs under a mask that is not the threads of some branch.
    fn has_odd_mask(&self, at: InstrIdx) -> bool {
        let mark = self.before(at);
        if matches!(mark.kind, Kind::Unknown | Kind::Constant(_)) {
            return true;
        }
        match self.mode(mark) {
            // Strict whole-quad code inside a branch turns on threads that are not in it, on purpose.
            Some(Mode::WholeQuad) => self.opened_at(mark).is_some_and(|open| self.depth(self.before(open)) > 0),
            mode => mode.is_some_and(Mode::is_temporary),
        }
    }

    /// The exec write that a copy, spill or reload stands on the narrow side of, within its block.
    pub fn misplaced_by(&self, stage: &Analysed, at: InstrIdx) -> Option<InstrIdx> {
        // Code that is misplaced stands close to the write, and a far search would be quadratic in a long block.
        const FURTHEST: usize = 256;
        let function = &*stage.function;
        let instrs = function.instrs_around(at);
        let above = instrs.before(at).iter().rev().take(FURTHEST).find(|&other| self.changes_threads(other));
        let below = instrs.after(at).iter().take(FURTHEST).find(|&other| self.changes_threads(other));
        // bb.2:
        //   SI_SPILL_V32_SAVE $vgpr1, %stack.0
        //   $exec = S_OR_B64 $exec, $sgpr4_sgpr5
        if let Some(below) = below
            && matches!(self.role(below), Some(Role::Restore | Role::Else))
        {
            let opens_join = above.is_none() && function.block(function.block_of(at)).predecessors.len() > 1;
            let is_move = !stage.moves().transfers(function, at).is_empty();
            if opens_join || is_move || self.before(at).kind == Kind::None {
                return Some(below);
            }
        }
        //   $exec = S_MOV_B64_term $sgpr6_sgpr7
        //   SI_SPILL_V32_SAVE $vgpr1, %stack.0
        //   S_CBRANCH_EXECZ %bb.2
        above.filter(|&above| matches!(self.role(above), Some(Role::Narrow | Role::Else | Role::LoopExit)))
    }

    /// Whether it enters or leaves a branch or a loop. The end of a whole-wave section does not.
    fn changes_threads(&self, at: InstrIdx) -> bool {
        matches!(self.role(at), Some(Role::Narrow | Role::Else | Role::LoopExit | Role::Restore))
            && !self.mode(self.before(at)).is_some_and(Mode::is_temporary)
    }
}

fn is_masked(function: &Function, at: InstrIdx) -> bool {
    match function.op(at) {
        // A return, a call or an `S_NOP` hands on the VGPRs that it names, for the threads that are active.
        Op::Other | Op::Return | Op::Barrier => true,
        Op::Phi => false,
        _ => function.bundle(at).any(|member| dependence(function, member) == Dependence::Masked),
    }
}

/// Most states share their set, so it is copied only if it really changes.
fn set(held: &mut Rc<LaneSet>, var: Var, lanes: LaneMask) {
    match held.binary_search_by_key(&var, |&(own, _)| own) {
        Ok(position) if lanes.is_empty() => {
            Rc::make_mut(held).remove(position);
        }
        Ok(position) if held[position].1 != lanes => Rc::make_mut(held)[position] = (var, lanes),
        Err(position) if lanes.any() => Rc::make_mut(held).insert(position, (var, lanes)),
        _ => {}
    }
}

fn is_within(held: &[(Var, LaneMask)], others: &[(Var, LaneMask)]) -> bool {
    held.len() <= others.len() && held.iter().all(|&(var, lanes)| lanes_in(others, var).contains(lanes))
}

fn keep_only(held: &mut Rc<LaneSet>, others: &[(Var, LaneMask)]) {
    if !is_within(held, others) {
        Rc::make_mut(held).retain_mut(|(var, lanes)| {
            *lanes &= lanes_in(others, *var);
            lanes.any()
        });
    }
}

impl Companion for Coverage<'_> {
    /// The lanes that hold a value for the thread.
    type Fact = Rc<LaneSet>;
    const FOLLOWS_CODE: bool = true;

    fn merge(held: &mut Rc<LaneSet>, other: &Rc<LaneSet>) {
        keep_only(held, other);
    }

    fn claims_no_more(held: &Rc<LaneSet>, other: &Rc<LaneSet>) -> bool {
        Rc::ptr_eq(held, other) || is_within(held, other)
    }

    fn pass(&mut self, held: &mut Rc<LaneSet>, block: BlockIdx, instrs: InstrRange, is_active: bool) {
        let liveness = self.stage.liveness();
        // A value may end on an edge, without a last use.
        let starts_block = instrs.start == self.stage.function.block(block).instrs.start;
        if is_active && starts_block && self.reaches[instrs.start] != Reach::Unmasked {
            keep_only(held, &liveness.needed_in[block]);
        }
        for (position, access) in liveness.accesses.of_instrs(instrs) {
            let reach = self.reaches[access.at];
            if !self.is_vector[access.var] || !is_active && reach == Reach::Masked {
                continue;
            }
            let before = lanes_in(held, access.var);
            let mut after = before | access.write;
            if is_active && reach != Reach::Unmasked {
                if !before.contains(access.read) {
                    *self.uncovered.entry((access.at, access.var)).or_default() |= access.read & !before;
                }
                after &= liveness.needed_after[position];
            }
            set(held, access.var, after);
        }
    }
}
