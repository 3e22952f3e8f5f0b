//! The part of the mask program that can reach one half of exec.
//!
//! A function has thousands of places, but few hold such a value at once. Each block numbers its own as *slots*, from
//! 0, so that a state is a few bits. Slot 0 is exec.

use std::ops::Range;

use smallvec::SmallVec;

use super::program::{Input, Place, Program, Step};
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, Function, InstrIdx};
use crate::target::Op;

pub const EXEC_SLOT: u32 = 0;

#[derive(Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockIdx,
    /// For each slot of the successor, the slot that it is taken from.
    pub slots: SmallVec<[u32; 8]>,
    /// The edge is taken only when no thread is active.
    pub no_thread: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub steps: Range<usize>,
    pub slot_count: usize,
    pub edges: SmallVec<[Edge; 2]>,
}

#[derive(Default)]
pub struct Slice {
    /// With slots for places.
    pub steps: Vec<Step>,
    /// For each step, which of its inputs are read for the last time.
    pub last_use: Vec<[bool; 2]>,
    /// For each step, its position in the program.
    pub origin: Vec<u32>,
    pub blocks: Vec<Block>,
    /// For each slot of the entry block, whether the caller gives it a value.
    pub given: Vec<bool>,
}

/// A small sorted set of places, without exec, which is always needed.
type Places = SmallVec<[u32; 8]>;

fn insert(set: &mut Places, place: u32) -> bool {
    set.binary_search(&place).map_err(|at| set.insert(at, place)).is_err()
}

struct Needs<'a> {
    function: &'a Function,
    program: &'a Program,
    exec: u32,
    entering: Vec<Places>,
}

impl Needs<'_> {
    /// Walks a block backwards, calls `keep` for each step whose result is needed, and gives what it needs itself.
    fn walk(&self, block: BlockIdx, mut keep: impl FnMut(usize, [bool; 2])) -> Places {
        let mut needed = Places::new();
        for next in &self.function.block(block).successors {
            self.entering[next.index()].iter().for_each(|&place| _ = insert(&mut needed, place));
        }
        for position in self.program.blocks[block.index()].clone().rev() {
            let step = &self.program.steps[position];
            if step.to == self.exec || needed.binary_search(&step.to).map(|at| needed.remove(at)).is_ok() {
                keep(
                    position,
                    step.inputs.map(
                        |input| matches!(input, Input::At(place) if place != self.exec && insert(&mut needed, place)),
                    ),
                );
            }
        }
        needed
    }
}

impl Slice {
    pub fn new(stage: &Analysed, program: &Program, half: u32) -> Self {
        let function = &*stage.function;
        let mut needs = Needs { function, program, exec: half, entering: vec![Places::new(); function.block_count()] };
        stage.cfg().backward(|block, changed| {
            let needed = needs.walk(block, |_, _| {});
            if needed != needs.entering[block.index()] {
                needs.entering[block.index()] = needed;
                changed.extend(&function.block(block).predecessors);
            }
        });
        let mut slice = Self::default();
        let mut slot_of = vec![EXEC_SLOT; program.places.len()];
        function.block_indices().for_each(|block| slice.add_block(&needs, block, &mut slot_of));
        let given = |&place: &u32| match program.places[place as usize] {
            Place::Scalar((reg, _)) | Place::Thread((reg, _), _) => stage.liveness().is_defined_on_entry(reg),
            _ => false,
        };
        slice.given = std::iter::once(true).chain(needs.entering.iter().take(1).flatten().map(given)).collect();
        slice
    }

    fn add_block(&mut self, needs: &Needs, block: BlockIdx, slot_of: &mut [u32]) {
        let mut kept = Vec::new();
        let entering = needs.walk(block, |position, last_use| kept.push((position, last_use)));
        entering.iter().zip(1..).for_each(|(&place, slot)| slot_of[place as usize] = slot);
        let (mut slot_count, mut free, start) = (entering.len() + 1, Places::new(), self.steps.len());
        for (position, last_use) in kept.into_iter().rev() {
            let step = needs.program.steps[position];
            let inputs = step
                .inputs
                .map(|input| if let Input::At(place) = input { Input::At(slot_of[place as usize]) } else { input });
            for (input, _) in inputs.iter().zip(last_use).filter(|(_, last)| *last) {
                if let Input::At(slot) = input {
                    free.push(*slot);
                }
            }
            if step.to != needs.exec {
                slot_of[step.to as usize] = free.pop().unwrap_or_else(|| {
                    slot_count += 1;
                    slot_count as u32 - 1
                });
            }
            self.steps.push(Step { to: slot_of[step.to as usize], inputs, ..step });
            self.last_use.push(last_use);
            self.origin.push(position as u32);
        }
        let edge = |&to: &BlockIdx| Edge {
            to,
            slots: std::iter::once(EXEC_SLOT)
                .chain(needs.entering[to.index()].iter().map(|&place| slot_of[place as usize]))
                .collect(),
            no_thread: needs_no_thread(needs.function, block, to),
        };
        let edges = needs.function.block(block).successors.iter().map(edge).collect();
        self.blocks.push(Block { steps: start..self.steps.len(), slot_count, edges });
    }

    pub fn same_steps(&self, other: &Self) -> bool {
        self.steps == other.steps && self.blocks == other.blocks && self.given == other.given
    }

    /// A block's steps, each with its position.
    pub fn steps_of(&self, block: BlockIdx) -> impl Iterator<Item = (usize, &Step)> {
        self.blocks[block.index()].steps.clone().map(|position| (position, &self.steps[position]))
    }

    pub fn exec_steps(&self, block: BlockIdx) -> impl Iterator<Item = (usize, &Step)> {
        self.steps_of(block).filter(|(_, step)| step.to == EXEC_SLOT)
    }
}

/// Whether control goes from `block` to `to` only with exec empty: a taken `EXECZ`, or past an untaken `EXECNZ`.
fn needs_no_thread(function: &Function, block: BlockIdx, to: BlockIdx) -> bool {
    let number = function.block(to).number;
    let (mut empty, mut some_way, mut all_ways) = (false, false, true);
    let matters = |&at: &InstrIdx| function.outline(at).writes_exec || function.outline(at).branches;
    for instr in function.instrs_of(block).filter(matters).map(|at| function.instr(at)) {
        empty &= !instr.writes_exec();
        if instr.branch_targets().any(|target| target == number) {
            some_way = true;
            all_ways &= empty || matches!(instr.op, Op::BranchIfNoThread | Op::If | Op::Else);
        }
        empty |= matches!(instr.op, Op::BranchIfAnyThread | Op::Loop) && !instr.opcode.is_generic();
    }
    let last = function.instrs_of(block).map(|at| function.op(at)).rfind(|&op| op != Op::Debug);
    if to.0 == block.0 + 1 && last.is_none_or(Op::falls_through) {
        return all_ways && empty;
    }
    some_way && all_ways
}
