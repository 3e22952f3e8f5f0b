//! Nests the narrowings of exec into the tree of regions.
//!
//! One pass in reverse post-order gives each slot the region whose threads it stands for, if any. AND makes a child,
//! XOR and ANDN2 make the other arm, and OR goes to the common ancestor, so a collapsed restore needs no special case.
//! Back edges are not followed. The result names and counts regions; the solver checks whether they close properly.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::Flaw;
use super::program::{Formula, Input, Place, Program, Step};
use super::regions::{Condition, Crossing, Link, Mode, Opening, ROOT, RegionIdx, Regions, Role, Shape};
use super::slice::{EXEC_SLOT, Slice, Slot, StepIdx};
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, InstrIdx, LoopIdx};
use crate::target::{BitOp, Effects, Op, Reg};

type Slots = IndexVec<Slot, Option<RegionIdx>>;

/// The regions of a step's two inputs.
type InputRegions = [Option<RegionIdx>; 2];

/// One way into a block.
struct Arrival {
    region: RegionIdx,
    /// It is a skip over code, taken when no thread is active.
    is_skip: bool,
}

struct Walk<'a> {
    stage: &'a Analysed,
    program: &'a Program,
    slice: &'a Slice,
    regions: Regions,
    block: BlockIdx,
    slots: Slots,
    /// The latest copy of exec in this block.
    save: Option<InstrIdx>,
    /// Some path into this block skips a region that another path has closed already.
    is_closed_early: bool,
}

pub fn nest(stage: &Analysed, program: &Program, slice: &Slice) -> Regions {
    let mut walk = Walk {
        stage,
        program,
        slice,
        regions: Regions::flat(slice),
        block: BlockIdx::ENTRY,
        slots: Slots::new(),
        save: None,
        is_closed_early: false,
    };
    for block in stage.function.block_indices() {
        if let Some((exited, step)) = walk.loop_exit(block) {
            walk.regions.divergent_loops.insert(exited, slice.steps[step].at);
        }
    }
    // Empty for a block that has not been walked.
    let mut leaving: IndexVec<BlockIdx, Slots> = index_vec![Slots::new(); slice.blocks.len()];
    for &block in &stage.cfg().order {
        walk.enter(block, &leaving);
        for (index, step) in slice.steps_of(block) {
            walk.step(index, step);
        }
        leaving[block] = std::mem::take(&mut walk.slots);
    }
    walk.regions
}

impl Walk<'_> {
    fn exec(&self) -> RegionIdx {
        self.slots[EXEC_SLOT].unwrap_or(ROOT)
    }

    fn block_has(&self, block: BlockIdx, ops: &[Op]) -> bool {
        self.stage.function.instrs_of(block).any(|at| ops.contains(&self.stage.function.op(at)))
    }

    fn branches_on_exec(&self, block: BlockIdx) -> bool {
        self.block_has(block, &[Op::BranchIfNoThread, Op::BranchIfAnyThread, Op::Loop])
    }

    /// The loop that a block takes threads out of, and leaves once none remain, with the step that does so.
    ///
    /// ```text
    /// $exec = S_ANDN2_B64_term $exec, %left
    /// S_CBRANCH_EXECNZ %bb.1
    /// ```
    fn loop_exit(&self, block: BlockIdx) -> Option<(LoopIdx, StepIdx)> {
        let cfg = self.stage.cfg();
        let innermost = cfg.innermost_loop(block)?;
        let (index, step) = self.slice.exec_steps(block).next_back()?;
        let removes_threads =
            matches!(step.formula, Formula::Logic(BitOp::ANDN2 | BitOp::XOR)) && step.inputs[0] == Input::At(EXEC_SLOT);
        let leaves = self.stage.function.block(block).successors.iter().any(|&next| !cfg.contains(innermost, next));
        if removes_threads && leaves && self.branches_on_exec(block) { Some((innermost, index)) } else { None }
    }

    fn enter(&mut self, block: BlockIdx, leaving: &IndexVec<BlockIdx, Slots>) {
        self.block = block;
        self.save = None;
        self.is_closed_early = false;
        let arrivals = self.join_predecessors(leaving);
        let mut exec = self.exec();
        let depth = self.regions.depth(exec);
        let (inner, outer): (Vec<_>, Vec<_>) =
            arrivals.iter().partition(|arrival| self.regions.depth(arrival.region) > depth);
        if outer.is_empty() && !inner.is_empty() {
            // The tails of two arms were merged, so this is still inside one of them.
            exec = self.regions.add_child(exec, Shape::Branch { condition: Condition::Several, negated: false });
        } else if outer.iter().all(|arrival| !arrival.is_skip) {
            self.is_closed_early = inner.iter().any(|arrival| arrival.is_skip);
        }
        let cfg = self.stage.cfg();
        let headed: SmallVec<[LoopIdx; 2]> =
            cfg.loops_around(block).take_while(|&own| cfg.header(own) == block).collect();
        for &the_loop in headed.iter().rev() {
            let Some(&exit) = self.regions.divergent_loops.get(&the_loop) else { continue };
            self.regions.loop_openings[block].push((the_loop, self.regions.tree[exec].height));
            exec = self.regions.add_child(exec, Shape::Loop(the_loop));
            self.regions.tree[exec].opening = Some(Opening { save: exit, open: exit });
        }
        self.slots[EXEC_SLOT] = Some(exec);
        self.regions.at_start[block] = exec;
    }

    /// Gives each slot the region that holds what all the predecessors so far leave in it.
    fn join_predecessors(&mut self, leaving: &IndexVec<BlockIdx, Slots>) -> SmallVec<[Arrival; 4]> {
        self.slots = index_vec![None; self.slice.blocks[self.block].slot_count];
        let mut arrivals = SmallVec::new();
        for &from in &self.stage.function.block(self.block).predecessors {
            let Some(edge) = self.slice.blocks[from].edges.iter().find(|edge| edge.to == self.block) else { continue };
            if leaving[from].is_empty() {
                continue;
            }
            for (slot, &source) in self.slots.iter_mut().zip(&edge.slots) {
                *slot = match (*slot, leaving[from][source]) {
                    (Some(known), Some(arriving)) => Some(self.regions.common(known, arriving)),
                    (known, arriving) => known.or(arriving),
                };
            }
            arrivals.push(Arrival { region: leaving[from][EXEC_SLOT].unwrap_or(ROOT), is_skip: edge.needs_no_thread });
        }
        arrivals
    }

    fn step(&mut self, index: StepIdx, step: &Step<Slot>) {
        let inputs = step.inputs.map(|input| self.slots[input.at()?]);
        if step.to != EXEC_SLOT {
            // %0 = COPY $exec
            let place = self.program.places[self.program.steps[self.slice.origins[index]].to];
            let copies_exec = step.formula == Formula::Copy && step.inputs[0] == Input::At(EXEC_SLOT);
            if copies_exec && matches!(place, Place::Scalar(_)) {
                self.save = Some(step.at);
                self.regions.roles.entry(step.at).or_insert(Role::Save);
            }
            self.slots[step.to] = self.region_of_result(index, step, inputs);
        } else if let Some(the_loop) = self.loop_left_at(index) {
            // A waterfall loop takes out the threads that it just ran for: $exec = S_XOR_B64_term $exec, %before
            let before = self.exec();
            if step.formula == Formula::Logic(BitOp::XOR) && self.regions.parent(before) == the_loop {
                self.regions.tree[before].shape = Shape::Round;
            }
            self.regions.roles.insert(step.at, Role::LoopExit);
            self.slots[EXEC_SLOT] = Some(the_loop);
        } else {
            let after = self.new_exec(index, step, inputs);
            self.record(index, step.at, self.exec(), after);
            self.slots[EXEC_SLOT] = Some(after);
        }
        self.regions.after[index] = self.exec();
    }

    /// The region of the loop that this step takes threads out of.
    fn loop_left_at(&self, index: StepIdx) -> Option<RegionIdx> {
        let (exited, _) = self.loop_exit(self.block).filter(|&(_, exit)| exit == index)?;
        self.regions.outwards(self.exec()).find(|&region| self.regions.tree[region].shape == Shape::Loop(exited))
    }

    fn new_exec(&mut self, index: StepIdx, step: &Step<Slot>, inputs: InputRegions) -> RegionIdx {
        let exec = self.exec();
        let instr = self.stage.function.instr(step.at);
        let constant = step.inputs.into_iter().find_map(Input::constant);
        let exec_input = step.inputs.iter().position(|&input| input == Input::At(EXEC_SLOT));
        let is_in_saved_mode = matches!(self.regions.mode(exec), Some(Mode::WholeWave | Mode::Constant));
        let is_saved =
            is_in_saved_mode || self.save.is_some() || matches!(instr.op, Op::SaveExec(_) | Op::EnterWholeWave);
        let mode = match (step.formula, constant, exec_input) {
            // $exec = S_NOT_B64 $exec, and the same again to come back.
            (Formula::Logic(BitOp::XOR), Some(u32::MAX), Some(_)) => {
                if self.regions.mode(exec) == Some(Mode::Inverted) {
                    return self.regions.parent(exec);
                }
                Mode::Inverted
            }
            // %0 = S_OR_SAVEEXEC_B64 -1
            (Formula::Copy | Formula::Logic(BitOp::OR), Some(u32::MAX), _)
                if is_saved && !self.turns_all_on_for_good(step.at) =>
            {
                Mode::WholeWave
            }
            // $exec = S_MOV_B64 0, once a kill has ended every thread.
            (Formula::Copy, Some(0), _) if !is_saved => Mode::Dropped,
            // %0 = S_MOV_B64 $exec
            // $exec = S_MOV_B64 7, around the spill of three SGPRs.
            (Formula::Copy, Some(_), _) if is_saved && instr.op == Op::Move => Mode::Constant,
            // $exec = S_OR_B64 $exec, %0
            (Formula::Logic(BitOp::OR), None, Some(position)) => return self.restore(index, inputs[1 - position]),
            // SI_KILL_I1_TERMINATOR %0, 0
            (Formula::Within, ..) if instr.op == Op::DropThreads => Mode::Dropped,
            // V_CMPX_EQ_U32_nosdst_e64 0, %0
            (Formula::Within, ..) => return self.regions.add_branch(exec, step.at, None, false),
            _ => {
                let is_copy = step.formula == Formula::Copy;
                if let Some(region) = self.region_of_result(index, step, inputs) {
                    // $exec = S_MOV_B64 %0, where %0 was saved further out.
                    if is_copy && region != exec && self.regions.common(region, exec) == region {
                        self.regions.restores.push((index, None));
                    }
                    return region;
                }
                // The same, where %0 is no saved mask though it should be.
                if is_copy && constant.is_none() && (is_in_saved_mode || self.regions.depth(exec) > 0) {
                    self.regions.restores.push((index, None));
                }
                Mode::Replaced
            }
        };
        self.regions.add_mode(exec, mode)
    }

    /// `init.whole.wave` is lowered to what starts any whole-wave section. But it stands in the first block of a
    /// function that never returns, and the mask that it saves serves as a condition and is never put back.
    fn turns_all_on_for_good(&self, at: InstrIdx) -> bool {
        let function = &*self.stage.function;
        let instr = function.instr(at);
        if instr.opcode.has(Effects::SETS_MASK_FOR_GOOD) {
            return true;
        }
        // %0 = S_OR_SAVEEXEC_B64 -1
        if instr.op != Op::SaveExec(BitOp::OR) || self.block != BlockIdx::ENTRY {
            return false;
        }
        let Some(saved) = function.result_part(instr) else { return false };
        let users = self.stage.next_uses(at, saved);
        if users.iter().any(|&user| function.op(user) == Op::Move && function.instr(user).writes_exec()) {
            return false;
        }
        let is_condition =
            |&user: &InstrIdx| matches!(function.op(user), Op::Logic(BitOp::AND) | Op::SaveExec(BitOp::AND));
        let chains = function.instrs().any(|instr| instr.opcode.has(Effects::TAKES_ANY_MASK));
        let returns = function.instrs().any(|instr| instr.op == Op::Return);
        !returns && (chains || users.iter().any(is_condition))
    }

    /// For `$exec = S_OR_B64 $exec, %mask`.
    fn restore(&mut self, index: StepIdx, mask: Option<RegionIdx>) -> RegionIdx {
        let exec = self.exec();
        let innermost = self.regions.outwards(exec).find(|&region| self.regions.is_divergent(region));
        let is_after_loop = innermost.is_some_and(|region| matches!(self.regions.tree[region].shape, Shape::Loop(_)));
        let (after, flaw) = match mask.map(|mask| self.regions.common(mask, exec)) {
            Some(outer) if outer != exec => (outer, None),
            Some(_) if !is_after_loop && self.is_closed_early => (exec, Some(Flaw::ClosedEarly)),
            Some(_) if !is_after_loop && innermost.is_some() => (exec, Some(Flaw::AddsNothing)),
            // A loop gathers its leaving threads in a mask that stands for no one region.
            _ => (innermost.map_or(exec, |region| self.regions.parent(region)), None),
        };
        self.regions.restores.push((index, flaw));
        after
    }

    /// The region that a step's result stands for, if any.
    fn region_of_result(&mut self, index: StepIdx, step: &Step<Slot>, inputs: InputRegions) -> Option<RegionIdx> {
        match step.formula {
            Formula::Copy | Formula::CarriedBy(_) => inputs[0],
            // $exec = S_WQM_B64 $exec
            Formula::Around => Some(self.regions.add_mode(inputs[0]?, Mode::WholeQuad)),
            Formula::Logic(op @ (BitOp::AND | BitOp::XOR | BitOp::ANDN1 | BitOp::ANDN2)) => {
                // One input is the mask that is narrowed. Of two that may be, exec is taken.
                let is_mask_second = match op {
                    BitOp::ANDN1 => true,
                    BitOp::ANDN2 => false,
                    _ => {
                        inputs[0].is_none() || inputs[1] == Some(self.exec()) && step.inputs[0] != Input::At(EXEC_SLOT)
                    }
                };
                let (mask, other) = if is_mask_second { (1, 0) } else { (0, 1) };
                Some(self.narrowing(step, op, inputs[mask]?, inputs[other], self.register_of_input(index, other)))
            }
            _ => None,
        }
    }

    fn register_of_input(&self, index: StepIdx, input: usize) -> Option<Reg> {
        let place = self.program.steps[self.slice.origins[index]].inputs[input].at()?;
        match self.program.places[place] {
            Place::Scalar(lane) => Some(lane.reg),
            _ => None,
        }
    }

    /// The region of `mask OP other`. `condition` is the register that holds `other`.
    fn narrowing(
        &mut self,
        step: &Step<Slot>,
        op: BitOp,
        mask: RegionIdx,
        other: Option<RegionIdx>,
        condition: Option<Reg>,
    ) -> RegionIdx {
        let exec = self.exec();
        let holds_mask = |other: RegionIdx| self.regions.common(mask, other) == other;
        match (op, other) {
            // %1 = S_AND_SAVEEXEC_B64 %0, where the condition was made from a copy of exec.
            (BitOp::AND, Some(other))
                if other == mask
                    && step.inputs[0] != step.inputs[1]
                    && self.block_has(self.block, &[Op::BranchIfNoThread, Op::If]) =>
            {
                self.regions.add_branch(mask, step.at, condition, false)
            }
            // $vcc = S_AND_B64 $exec, $exec
            (BitOp::AND, Some(other)) if other == mask => mask,
            // $exec = S_AND_B64 $exec, %live_mask, to leave whole-quad mode or drop killed threads.
            (BitOp::AND, Some(other)) if holds_mask(other) || self.regions.mode(other).is_some() => {
                self.regions.add_mode(mask, Mode::Dropped)
            }
            // %1 = S_AND_B64 $exec, %0, where %0 is one of its arms already.
            (BitOp::AND, Some(other)) if self.regions.parent(other) == mask => other,
            // %1 = S_AND_B64 $exec, %condition
            (BitOp::AND, _) => self.regions.add_branch(mask, step.at, condition, false),
            // %else = S_XOR_B64 %then, %saved
            (BitOp::XOR, Some(other)) => {
                let inner = if holds_mask(other) { mask } else { other };
                self.regions.add_other_arm(self.regions.common(mask, other), inner, step.at)
            }
            // $exec = S_XOR_B64 $exec, %condition
            (BitOp::XOR, None) => self.regions.add_branch(mask, step.at, condition, true),
            // $exec = S_ANDN2_B64 %saved, $exec switches to the else arm: what was left out, less what is active now.
            (_, Some(other)) if other == exec && mask != exec => {
                let is_around = self.regions.common(mask, other) == mask;
                if is_around { self.regions.add_other_arm(mask, other, step.at) } else { mask }
            }
            // $exec = S_ANDN2_B64 $exec, %condition
            // S_CBRANCH_EXECZ %bb.2
            _ if step.to == EXEC_SLOT && self.branches_on_exec(self.block) => {
                self.regions.add_branch(mask, step.at, condition, true)
            }
            // %live_mask = S_ANDN2_B64 %live_mask, %killed
            _ => self.regions.add_mode(mask, Mode::Dropped),
        }
    }

    /// Notes what a write of exec that goes from `before` to `after` opens and closes.
    fn record(&mut self, index: StepIdx, at: InstrIdx, before: RegionIdx, after: RegionIdx) {
        let regions = &mut self.regions;
        let common = regions.common(before, after);
        let closed = regions.outwards(before).take_while(|&region| region != common);
        let openings: Vec<Opening> = closed.filter_map(|region| regions.tree[region].opening).collect();
        regions.links.extend(openings.into_iter().map(|Opening { save, open }| Link { save, open, close: at }));
        let role = if after == common {
            Role::Restore
        } else if before != common && regions.is_divergent(after) {
            Role::Else
        } else {
            regions.mode(after).map_or(Role::Narrow, Role::Set)
        };
        regions.roles.insert(at, role);
        if after == common && before != common {
            regions.crossings[index] = Some(Crossing::Closes(regions.tree[after].height));
        } else if before == common && after != common {
            regions.crossings[index] = Some(Crossing::Opens(regions.tree[before].height));
        }
        if after != common {
            regions.tree[after].opening.get_or_insert(Opening { save: self.save.unwrap_or(at), open: at });
        }
        if matches!(role, Role::Set(Mode::Dropped | Mode::WholeQuad)) {
            regions.drops_threads = true;
        }
        if role == Role::Narrow && self.is_irregular_narrowing(index) {
            self.regions.is_irregular = true;
        }
        // %0 = S_OR_SAVEEXEC_B64 %else restores, and saves for the write that follows.
        if self.save != Some(at) || role != Role::Restore {
            self.save = None;
        }
    }

    fn is_irregular_narrowing(&self, index: StepIdx) -> bool {
        let successors = &self.stage.function.block(self.block).successors;
        if !self.block_has(self.block, &[Op::Loop, Op::BranchIfAnyThread]) {
            // A branch that skips back to its own block.
            return successors.contains(&self.block);
        }
        // The exit of an inner loop that shares its header with the outer one in a way that the CFG does not show.
        let loops_back = successors.iter().any(|&next| self.stage.cfg().is_back_edge(self.block, next));
        loops_back && self.slice.steps[index].formula == Formula::Logic(BitOp::ANDN2)
    }
}
