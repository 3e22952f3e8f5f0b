//! The part of the mask program that can reach one half of exec.
//!
//! A function has thousands of places, but few hold such a value at once. Each block numbers its own as *slots*, from
//! 0, so that a state is a few bits. Slot 0 is exec.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::program::{Place, PlaceIdx, Program, Step};
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, Function, Traits};
use crate::target::Op;

index_vec::define_index_type! {
    pub struct Slot = u32;
}

index_vec::define_index_type! {
    /// A position among the steps of a slice.
    pub struct StepIdx = u32;
}

pub const EXEC_SLOT: Slot = Slot::from_raw_unchecked(0);

#[derive(Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockIdx,
    /// For each slot of the successor, the slot that it is taken from.
    pub slots: SmallVec<[Slot; 8]>,
    /// The edge is taken only when no thread is active.
    pub needs_no_thread: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SliceBlock {
    first_step: StepIdx,
    end_step: StepIdx,
    pub slot_count: usize,
    pub edges: SmallVec<[Edge; 2]>,
}

#[derive(Default)]
pub struct Slice {
    pub steps: IndexVec<StepIdx, Step<Slot>>,
    /// Which of a step's inputs are read for the last time.
    pub last_uses: IndexVec<StepIdx, [bool; 2]>,
    /// Each step's position in the program.
    pub origins: IndexVec<StepIdx, usize>,
    pub blocks: IndexVec<BlockIdx, SliceBlock>,
    /// For each slot of the entry block, whether the caller gives it a value.
    pub given: Vec<bool>,
}

/// A small sorted set of places, without exec, which is always needed.
#[derive(Clone, Default, PartialEq)]
struct Places(SmallVec<[PlaceIdx; 8]>);

impl Places {
    /// Says whether it is new.
    fn insert(&mut self, place: PlaceIdx) -> bool {
        let Err(position) = self.0.binary_search(&place) else { return false };
        self.0.insert(position, place);
        true
    }

    /// Says whether it was there.
    fn remove(&mut self, place: PlaceIdx) -> bool {
        let Ok(position) = self.0.binary_search(&place) else { return false };
        self.0.remove(position);
        true
    }
}

/// Backward liveness of places, in which only what feeds exec counts as a use.
struct Needs<'a> {
    function: &'a Function,
    program: &'a Program,
    exec: PlaceIdx,
    entering: IndexVec<BlockIdx, Places>,
}

impl Needs<'_> {
    /// Walks a block backwards and gives what it needs. `keep` gets each step whose result is needed, with which of
    /// its inputs it reads for the last time.
    fn walk(&self, block: BlockIdx, mut keep: impl FnMut(usize, [bool; 2])) -> Places {
        let mut needed = Places::default();
        for &next in &self.function.block(block).successors {
            for &place in &self.entering[next].0 {
                needed.insert(place);
            }
        }
        for position in self.program.blocks[block].clone().rev() {
            let step = &self.program.steps[position];
            if step.to != self.exec && !needed.remove(step.to) {
                continue;
            }
            let last_uses = step.inputs.map(|input| match input.at() {
                Some(place) if place != self.exec => needed.insert(place),
                _ => false,
            });
            keep(position, last_uses);
        }
        needed
    }
}

impl Slice {
    /// `exec` is the place of the half.
    pub fn new(stage: &Analysed, program: &Program, exec: PlaceIdx) -> Self {
        let function = &*stage.function;
        let mut needs =
            Needs { function, program, exec, entering: index_vec![Places::default(); function.block_count()] };
        stage.cfg().backward(|block, changed| {
            let needed = needs.walk(block, |_, _| {});
            if needed != needs.entering[block] {
                needs.entering[block] = needed;
                changed.extend(&function.block(block).predecessors);
            }
        });
        let mut slice = Self { given: vec![true], ..Self::default() };
        let mut slot_of = index_vec![EXEC_SLOT; program.places.len()];
        for block in function.block_indices() {
            slice.add_block(&needs, block, &mut slot_of);
        }
        if let Some(entry) = function.entry() {
            slice.given.extend(needs.entering[entry].0.iter().map(|&place| match program.places[place] {
                Place::Scalar(lane) | Place::Thread(lane, _) => stage.liveness().is_defined_on_entry(lane.reg),
                Place::Incoming(_) | Place::Temporary(_) => false,
            }));
        }
        slice
    }

    /// Gives out slots as a register allocator would: a result takes one that a last use has freed.
    fn add_block(&mut self, needs: &Needs, block: BlockIdx, slot_of: &mut IndexVec<PlaceIdx, Slot>) {
        let mut kept = Vec::new();
        let entering = needs.walk(block, |position, last_uses| kept.push((position, last_uses)));
        let mut slot_count = 1;
        let mut new_slot = || {
            slot_count += 1;
            Slot::new(slot_count - 1)
        };
        for &place in &entering.0 {
            slot_of[place] = new_slot();
        }
        let first_step = self.steps.next_idx();
        let mut free = SmallVec::<[Slot; 8]>::new();
        for (position, last_uses) in kept.into_iter().rev() {
            let step = needs.program.steps[position];
            let inputs = step.inputs.map(|input| input.map(|place| slot_of[place]));
            for (input, is_last_use) in inputs.into_iter().zip(last_uses) {
                if is_last_use {
                    free.extend(input.at());
                }
            }
            if step.to != needs.exec {
                slot_of[step.to] = free.pop().unwrap_or_else(&mut new_slot);
            }
            self.steps.push(Step { at: step.at, to: slot_of[step.to], formula: step.formula, inputs });
            self.last_uses.push(last_uses);
            self.origins.push(position);
        }
        let mut edges = SmallVec::new();
        for &to in &needs.function.block(block).successors {
            let mut slots = SmallVec::from_slice(&[EXEC_SLOT]);
            slots.extend(needs.entering[to].0.iter().map(|&place| slot_of[place]));
            edges.push(Edge { to, slots, needs_no_thread: needs_no_thread(needs.function, block, to) });
        }
        self.blocks.push(SliceBlock { first_step, end_step: self.steps.next_idx(), slot_count, edges });
    }

    pub fn has_same_steps(&self, other: &Self) -> bool {
        self.steps == other.steps && self.blocks == other.blocks && self.given == other.given
    }

    pub fn steps_of(&self, block: BlockIdx) -> impl DoubleEndedIterator<Item = (StepIdx, &Step<Slot>)> {
        let SliceBlock { first_step, end_step, .. } = self.blocks[block];
        (first_step.raw()..end_step.raw()).map(StepIdx::from_raw_unchecked).zip(&self.steps[first_step..end_step])
    }

    /// The steps of a block that write exec.
    pub fn exec_steps(&self, block: BlockIdx) -> impl DoubleEndedIterator<Item = (StepIdx, &Step<Slot>)> {
        self.steps_of(block).filter(|(_, step)| step.to == EXEC_SLOT)
    }
}

/// Whether control goes from `block` to `to` only with exec empty.
fn needs_no_thread(function: &Function, block: BlockIdx, to: BlockIdx) -> bool {
    let number = function.block(to).number;
    let mut is_exec_empty = false;
    let mut is_branched_to = false;
    for at in function.instrs_of(block).filter(|&at| function.has(at, Traits::WRITES_EXEC | Traits::BRANCHES)) {
        let instr = function.instr(at);
        if instr.writes_exec() {
            is_exec_empty = false;
        }
        if instr.branch_targets().any(|target| target == number) {
            // S_CBRANCH_EXECZ %bb.2, and the pseudos that become one.
            if !is_exec_empty && !matches!(instr.op, Op::BranchIfNoThread | Op::If | Op::Else) {
                return false;
            }
            is_branched_to = true;
        }
        // Past S_CBRANCH_EXECNZ %bb.1, no thread is left.
        if matches!(instr.op, Op::BranchIfAnyThread | Op::Loop) && !instr.opcode.is_generic() {
            is_exec_empty = true;
        }
    }
    if to == block + 1 && function.falls_through(block) { is_exec_empty } else { is_branched_to }
}
