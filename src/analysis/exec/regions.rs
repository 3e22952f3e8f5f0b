//! Nests the narrowings of exec into a tree of regions.
//!
//! One pass in reverse post-order gives each mask the region whose threads it stands for. Narrowing makes a child,
//! and OR goes to the common ancestor, so a collapsed restore needs no special case.

use rustc_hash::FxHashMap;

use super::Flaw;
use super::program::{Input, Place, Program, Rule, Step};
use super::slice::{EXEC_SLOT, Slice};
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, Function, InstrIdx, LoopIdx};
use crate::target::{BitOp, Op, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegionIdx(u32);

const ROOT: RegionIdx = RegionIdx(0);

/// A change of exec that is no branch or loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// All threads, for a while: the old mask is saved.
    WholeWave,
    /// A constant, for a while.
    Constant,
    /// The threads that were inactive.
    Inverted,
    WholeQuad,
    /// Less the threads that were killed or demoted, or that only whole-quad mode had added.
    Dropped,
    /// A new mask, for good.
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Root,
    Branch {
        condition: Condition,
        negated: bool,
    },
    Loop(LoopIdx),
    /// A waterfall loop's narrowing to the threads that share a value. It is part of the loop, and no branch.
    Round,
    Mode(Mode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// The register among the instruction's operands that holds it.
    Operand(InstrIdx, Option<Reg>),
    Several,
}

pub struct Region {
    pub parent: RegionIdx,
    pub shape: Shape,
    height: u32,
    /// Where exec was saved for it, and where exec first became it.
    pub opened: Option<(InstrIdx, InstrIdx)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Save,
    Narrow,
    Else,
    /// Takes the threads that are done out of a loop.
    LoopExit,
    Restore,
    Set(Mode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    None,
    /// The step leaves a region of this height for one inside it.
    Open(u32),
    /// The step comes back to a region of this height.
    Close(u32),
}

pub struct Link {
    pub save: InstrIdx,
    pub open: InstrIdx,
    pub close: InstrIdx,
}

pub struct Regions {
    tree: Vec<Region>,
    pub at_start: Vec<RegionIdx>,
    /// For each step, exec's region after it.
    pub after: Vec<RegionIdx>,
    pub hooks: Vec<Hook>,
    /// For the header of a divergent loop, the height of the region around it.
    pub loop_opens: Vec<Option<u32>>,
    /// Each with the instruction at which threads leave it.
    pub divergent_loops: FxHashMap<LoopIdx, InstrIdx>,
    pub roles: FxHashMap<InstrIdx, Role>,
    pub links: Vec<Link>,
    /// Step positions.
    pub restores: Vec<(usize, Option<Flaw>)>,
    pub drops_threads: bool,
    /// The tree does not fit the code: two loops share a header, or a branch skips back to its own block.
    pub is_irregular: bool,
}

type Slots = Vec<Option<RegionIdx>>;

struct Walk<'a> {
    stage: &'a Analysed,
    program: &'a Program,
    slice: &'a Slice,
    found: Regions,
    block: BlockIdx,
    slots: Slots,
    /// The latest copy of exec in this block.
    save: Option<InstrIdx>,
    /// A region that some path into this block skips, and another has closed already.
    closed_early: Option<RegionIdx>,
}

impl Regions {
    pub fn new(stage: &Analysed, program: &Program, slice: &Slice) -> Self {
        let (blocks, steps) = (slice.blocks.len(), slice.steps.len());
        let exits = stage.function.block_indices().filter_map(|block| loop_exit(stage, slice, block));
        let found = Self {
            tree: vec![Region { parent: ROOT, shape: Shape::Root, height: 0, opened: None }],
            at_start: vec![ROOT; blocks],
            after: vec![ROOT; steps],
            hooks: vec![Hook::None; steps],
            loop_opens: vec![None; blocks],
            divergent_loops: exits.map(|(exited, position)| (exited, slice.steps[position].at)).collect(),
            roles: FxHashMap::default(),
            links: Vec::new(),
            restores: Vec::new(),
            drops_threads: false,
            is_irregular: false,
        };
        let mut walk = Walk {
            stage,
            program,
            slice,
            found,
            block: BlockIdx(0),
            slots: Vec::new(),
            save: None,
            closed_early: None,
        };
        let mut leaving: Vec<Slots> = vec![Vec::new(); blocks];
        for &block in &stage.cfg().order {
            walk.enter(block, &leaving);
            slice.steps_of(block).for_each(|(position, step)| walk.step(position, step));
            leaving[block.index()] = std::mem::take(&mut walk.slots);
        }
        walk.found
    }

    pub fn region(&self, region: RegionIdx) -> &Region {
        &self.tree[region.0 as usize]
    }

    /// A region and those around it, without the root.
    pub fn outwards(&self, region: RegionIdx) -> impl Iterator<Item = RegionIdx> {
        std::iter::successors(Some(region), |&inner| Some(self.region(inner).parent))
            .take_while(|&region| region != ROOT)
    }

    fn counts(&self, region: RegionIdx) -> bool {
        matches!(self.region(region).shape, Shape::Branch { .. } | Shape::Loop(_))
    }

    pub fn depth(&self, region: RegionIdx) -> u32 {
        self.outwards(region).filter(|&region| self.counts(region)).count() as u32
    }

    fn mode(&self, region: RegionIdx) -> Option<Mode> {
        if let Shape::Mode(mode) = self.region(region).shape { Some(mode) } else { None }
    }

    pub fn modes(&self, region: RegionIdx) -> impl Iterator<Item = Mode> {
        self.outwards(region).filter_map(|region| self.mode(region))
    }

    pub fn formed_by(&self, region: RegionIdx) -> Vec<InstrIdx> {
        let mut instrs = Vec::new();
        for region in self.outwards(region).map(|region| self.region(region)) {
            let condition = if let Shape::Branch { condition: Condition::Operand(at, _), .. } = region.shape {
                Some(at)
            } else {
                None
            };
            instrs.extend(
                region.opened.into_iter().flat_map(|(save, open)| [Some(open), condition, Some(save)]).flatten(),
            );
        }
        let mut seen = rustc_hash::FxHashSet::default();
        instrs.into_iter().rev().filter(|&at| seen.insert(at)).collect()
    }

    fn common(&self, mut a: RegionIdx, mut b: RegionIdx) -> RegionIdx {
        while a != b {
            let deeper = if self.region(a).height >= self.region(b).height { &mut a } else { &mut b };
            *deeper = self.region(*deeper).parent;
        }
        a
    }

    fn child(&mut self, parent: RegionIdx, shape: Shape) -> RegionIdx {
        self.tree.push(Region { parent, shape, height: self.region(parent).height + 1, opened: None });
        RegionIdx(self.tree.len() as u32 - 1)
    }

    /// A mode takes the place of the one before it, so that a run of them does not nest.
    fn switch(&mut self, from: RegionIdx, mode: Mode) -> RegionIdx {
        let temporary = |mode| matches!(mode, Mode::WholeWave | Mode::Constant | Mode::Inverted);
        let replaces = self.mode(from).is_some_and(|old| mode != Mode::Inverted && temporary(old) == temporary(mode));
        self.child(if replaces { self.region(from).parent } else { from }, Shape::Mode(mode))
    }
}

fn branches_on_exec(function: &Function, block: BlockIdx) -> bool {
    function
        .instrs_of(block)
        .any(|at| matches!(function.op(at), Op::BranchIfNoThread | Op::BranchIfAnyThread | Op::Loop))
}

/// If the block ends by taking threads out of exec and leaving a loop once none remain: that loop, and the step.
fn loop_exit(stage: &Analysed, slice: &Slice, block: BlockIdx) -> Option<(LoopIdx, usize)> {
    let innermost = stage.cfg().loops_around(block).next()?;
    let (position, step) = slice.exec_steps(block).last()?;
    let removes = matches!(step.rule, Rule::Logic(BitOp::ANDN2 | BitOp::XOR)) && step.inputs[0] == Input::At(EXEC_SLOT);
    let leaves = stage.function.block(block).successors.iter().any(|&next| !stage.cfg().contains(innermost, next));
    (removes && leaves && branches_on_exec(&stage.function, block)).then_some((innermost, position))
}

impl Walk<'_> {
    fn exec(&self) -> RegionIdx {
        self.slots[EXEC_SLOT as usize].unwrap_or(ROOT)
    }

    fn enter(&mut self, block: BlockIdx, leaving: &[Slots]) {
        (self.block, self.save, self.closed_early) = (block, None, None);
        self.slots = vec![None; self.slice.blocks[block.index()].slot_count];
        let mut arrivals = smallvec::SmallVec::<[(RegionIdx, bool); 4]>::new();
        for from in
            self.stage.function.block(block).predecessors.iter().filter(|from| !leaving[from.index()].is_empty())
        {
            for edge in self.slice.blocks[from.index()].edges.iter().filter(|edge| edge.to == block) {
                for (slot, &source) in self.slots.iter_mut().zip(&edge.slots) {
                    *slot = [*slot, leaving[from.index()][source as usize]]
                        .into_iter()
                        .flatten()
                        .reduce(|a, b| self.found.common(a, b));
                }
                arrivals.push((leaving[from.index()][0].unwrap_or(ROOT), edge.no_thread));
            }
        }
        let mut exec = self.exec();
        let outer_depth = self.found.depth(exec);
        let deeper = |&(region, _): &(RegionIdx, bool)| self.found.depth(region) > outer_depth;
        if !arrivals.is_empty() && arrivals.iter().all(deeper) {
            exec = self.found.child(exec, Shape::Branch { condition: Condition::Several, negated: false });
        } else if arrivals.iter().any(|arrival| !deeper(arrival) && !arrival.1)
            && !arrivals.iter().any(|arrival| !deeper(arrival) && arrival.1)
        {
            self.closed_early = arrivals.iter().find(|arrival| deeper(arrival) && arrival.1).map(|arrival| arrival.0);
        }
        let headed =
            self.stage.cfg().loops_around(block).next().filter(|&inner| self.stage.cfg().header(inner) == block);
        if let Some((headed, &exit)) =
            headed.and_then(|headed| Some((headed, self.found.divergent_loops.get(&headed)?)))
        {
            self.found.loop_opens[block.index()] = Some(self.found.region(exec).height);
            exec = self.found.child(exec, Shape::Loop(headed));
            self.found.tree[exec.0 as usize].opened = Some((exit, exit));
        }
        self.slots[EXEC_SLOT as usize] = Some(exec);
        self.found.at_start[block.index()] = exec;
    }

    fn step(&mut self, position: usize, step: &Step) {
        let before = self.exec();
        let inputs =
            step.inputs.map(|input| if let Input::At(slot) = input { self.slots[slot as usize] } else { None });
        if step.to != EXEC_SLOT {
            let place = self.program.places[self.program.steps[self.slice.origin[position] as usize].to as usize];
            if step.rule == Rule::Copy && step.inputs[0] == Input::At(EXEC_SLOT) && matches!(place, Place::Scalar(_)) {
                self.save = Some(step.at);
                self.found.roles.entry(step.at).or_insert(Role::Save);
            }
            self.slots[step.to as usize] = self.derive(position, step, inputs);
            self.found.after[position] = before;
            return;
        }
        let exited = loop_exit(self.stage, self.slice, self.block).filter(|exit| exit.1 == position).map(|exit| exit.0);
        let after = match exited
            .and_then(|exited| self.found.outwards(before).find(|&r| self.found.region(r).shape == Shape::Loop(exited)))
        {
            Some(the_loop) => {
                if step.rule == Rule::Logic(BitOp::XOR) && self.found.region(before).parent == the_loop {
                    self.found.tree[before.0 as usize].shape = Shape::Round;
                }
                self.found.roles.insert(step.at, Role::LoopExit);
                the_loop
            }
            None => {
                let after = self.new_exec(position, step, inputs);
                self.record(position, step.at, before, after);
                after
            }
        };
        self.slots[EXEC_SLOT as usize] = Some(after);
        self.found.after[position] = after;
    }

    fn new_exec(&mut self, position: usize, step: &Step, inputs: [Option<RegionIdx>; 2]) -> RegionIdx {
        let (exec, instr) = (self.exec(), self.stage.function.instr(step.at));
        let constant =
            step.inputs.iter().find_map(|input| if let Input::Const(bits) = input { Some(*bits) } else { None });
        let reads_exec = step.inputs.iter().position(|&input| input == Input::At(EXEC_SLOT));
        let in_temporary_mode = matches!(self.found.mode(exec), Some(Mode::WholeWave | Mode::Constant));
        let for_a_while =
            in_temporary_mode || self.save.is_some() || matches!(instr.op, Op::SaveExec(_) | Op::EnterWholeWave);
        let mode = match (step.rule, constant, reads_exec) {
            (Rule::Logic(BitOp::XOR), Some(u32::MAX), Some(_)) if self.found.mode(exec) == Some(Mode::Inverted) => {
                return self.found.region(exec).parent;
            }
            (Rule::Logic(BitOp::XOR), Some(u32::MAX), Some(_)) => Mode::Inverted,
            (Rule::Copy | Rule::Logic(BitOp::OR), Some(u32::MAX), _)
                if for_a_while && !instr.opcode.name.contains("WHOLE_WAVE") =>
            {
                Mode::WholeWave
            }
            (Rule::Copy, Some(0), _) if !for_a_while => Mode::Dropped,
            (Rule::Copy, Some(_), _) if for_a_while && instr.op == Op::Move => Mode::Constant,
            (Rule::Logic(BitOp::OR), None, Some(n)) => return self.restore(position, inputs[1 - n]),
            (Rule::Within, ..) if instr.op == Op::DropThreads => Mode::Dropped,
            (Rule::Within, ..) => return self.branch(exec, step.at, None, false),
            _ => match self.derive(position, step, inputs) {
                Some(region) => {
                    let goes_back =
                        step.rule == Rule::Copy && region != exec && self.found.common(region, exec) == region;
                    self.found.restores.extend(goes_back.then_some((position, None)));
                    return region;
                }
                None => {
                    let should_go_back = step.rule == Rule::Copy
                        && constant.is_none()
                        && (in_temporary_mode || self.found.depth(exec) > 0);
                    self.found.restores.extend(should_go_back.then_some((position, None)));
                    Mode::Replaced
                }
            },
        };
        self.found.switch(exec, mode)
    }

    fn restore(&mut self, position: usize, mask: Option<RegionIdx>) -> RegionIdx {
        let exec = self.exec();
        let innermost = self.found.outwards(exec).find(|&region| self.found.counts(region));
        let after_loop = innermost.is_some_and(|region| matches!(self.found.region(region).shape, Shape::Loop(_)));
        let (after, flaw) = match mask.map(|mask| self.found.common(mask, exec)) {
            Some(outer) if outer != exec => (outer, None),
            Some(_) if !after_loop => {
                (exec, self.closed_early.map(|_| Flaw::ClosedEarly).or(innermost.map(|_| Flaw::AddsNothing)))
            }
            // A loop gathers its leaving threads in a mask that stands for no one region.
            _ => (innermost.map_or(exec, |region| self.found.region(region).parent), None),
        };
        self.found.restores.push((position, flaw));
        after
    }

    fn branch(&mut self, parent: RegionIdx, at: InstrIdx, condition: Option<Reg>, negated: bool) -> RegionIdx {
        self.found.child(parent, Shape::Branch { condition: Condition::Operand(at, condition), negated })
    }

    /// The region that a step's result stands for, if any.
    fn derive(&mut self, position: usize, step: &Step, inputs: [Option<RegionIdx>; 2]) -> Option<RegionIdx> {
        let exec = self.exec();
        let op = match step.rule {
            Rule::Copy | Rule::CarriedBy(_) => return inputs[0],
            Rule::Around => return Some(self.found.switch(inputs[0]?, Mode::WholeQuad)),
            Rule::Logic(op @ (BitOp::AND | BitOp::XOR | BitOp::ANDN1 | BitOp::ANDN2)) => op,
            _ => return None,
        };
        let swap = match op {
            BitOp::ANDN1 => true,
            BitOp::ANDN2 => false,
            _ => inputs[0].is_none() || inputs[1] == Some(exec) && step.inputs[0] != Input::At(EXEC_SLOT),
        };
        let (mask, other) = (inputs[usize::from(swap)]?, inputs[usize::from(!swap)]);
        let condition = match self.program.steps[self.slice.origin[position] as usize].inputs[usize::from(!swap)] {
            Input::At(place) => {
                if let Place::Scalar((reg, _)) = self.program.places[place as usize] {
                    Some(reg)
                } else {
                    None
                }
            }
            _ => None,
        };
        let around = other.map(|other| (other, self.found.common(mask, other)));
        Some(match (op, around) {
            (BitOp::AND, Some((other, _))) if other == mask => mask,
            (BitOp::AND, Some((other, common))) if other == common || self.found.mode(other).is_some() => {
                self.found.switch(mask, Mode::Dropped)
            }
            (BitOp::AND, Some((other, _))) if self.found.region(other).parent == mask => other,
            (BitOp::AND, _) => self.branch(mask, step.at, condition, false),
            (BitOp::XOR, Some((other, common))) => {
                self.complement(common, if other == common { mask } else { other }, step.at)
            }
            (BitOp::XOR, None) => self.branch(mask, step.at, condition, true),
            // The switch to an else arm: what was left out, less what is active now.
            (_, Some((other, common))) if other == exec && mask != exec => {
                if common == mask {
                    self.complement(mask, other, step.at)
                } else {
                    mask
                }
            }
            _ if step.to == EXEC_SLOT && branches_on_exec(&self.stage.function, self.block) => {
                self.branch(mask, step.at, condition, true)
            }
            _ => self.found.switch(mask, Mode::Dropped),
        })
    }

    fn complement(&mut self, parent: RegionIdx, inner: RegionIdx, at: InstrIdx) -> RegionIdx {
        let arm = self.found.outwards(inner).find(|&region| self.found.region(region).parent == parent);
        match arm.map(|arm| self.found.region(arm).shape) {
            Some(Shape::Branch { condition, negated }) => {
                self.found.child(parent, Shape::Branch { condition, negated: !negated })
            }
            _ => self.branch(parent, at, None, true),
        }
    }

    fn record(&mut self, position: usize, at: InstrIdx, before: RegionIdx, after: RegionIdx) {
        let found = &mut self.found;
        let common = found.common(before, after);
        let left: Vec<_> = found.outwards(before).take_while(|&region| region != common).collect();
        let opened = left.iter().filter_map(|&region| found.tree[region.0 as usize].opened);
        found.links.extend(opened.map(|(save, open)| Link { save, open, close: at }));
        let (role, hook) = match found.mode(after) {
            _ if after == common => {
                (Role::Restore, if after == before { Hook::None } else { Hook::Close(found.region(after).height) })
            }
            _ if before != common && found.counts(after) => (Role::Else, Hook::None),
            mode => (
                mode.map_or(Role::Narrow, Role::Set),
                if before == common { Hook::Open(found.region(before).height) } else { Hook::None },
            ),
        };
        let loops_back = self
            .stage
            .function
            .block(self.block)
            .successors
            .iter()
            .any(|&next| self.stage.cfg().is_back_edge(self.block, next));
        let keeps_looping = self
            .stage
            .function
            .instrs_of(self.block)
            .any(|at| matches!(self.stage.function.op(at), Op::Loop | Op::BranchIfAnyThread));
        found.is_irregular |= role == Role::Narrow
            && loops_back
            && keeps_looping
            && self.slice.steps[position].rule == Rule::Logic(BitOp::ANDN2);
        let repeats_itself = self.stage.function.block(self.block).successors.contains(&self.block) && !keeps_looping;
        found.is_irregular |= role == Role::Narrow && repeats_itself;
        found.hooks[position] = hook;
        found.roles.insert(at, role);
        found.drops_threads |= matches!(role, Role::Set(Mode::Dropped | Mode::WholeQuad));
        if after != common {
            found.tree[after.0 as usize].opened.get_or_insert((self.save.unwrap_or(at), at));
        }
        if self.save != Some(at) || role != Role::Restore {
            self.save = None;
        }
    }
}
