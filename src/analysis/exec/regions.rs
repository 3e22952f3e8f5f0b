//! The tree of regions. A region stands for a set of threads, and a child for some of its parent's.
//!
//! ```text
//!                                          exec's region afterwards
//! %1 = S_AND_SAVEEXEC_B64 %0               A, a branch on %0 inside the root
//! %2 = S_OR_SAVEEXEC_B64 -1                B, a whole-wave mode inside A
//! $exec = S_MOV_B64 %2                     A
//! $exec = S_OR_B64 $exec, %1               the root
//! ```
//!
//! A mode is the exception: it hangs in the tree where it was entered, though it may turn on threads that its parent
//! lacks. So it adds to a region's *height*, but not to the *depth* that the user sees.
//!
//! [`super::nesting`] builds the tree. This file holds its types, and the ways to add to it and to walk it.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flaw;
use super::slice::{Slice, StepIdx};
use crate::mir::{BlockIdx, InstrIdx, LoopIdx};
use crate::target::Reg;

index_vec::define_index_type! {
    pub struct RegionIdx = u32;
}

/// The threads that entered the function.
pub const ROOT: RegionIdx = RegionIdx::from_raw_unchecked(0);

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

impl Mode {
    /// Whether the mask from before is meant to come back.
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::WholeWave | Self::Constant | Self::Inverted)
    }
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
    /// Paths from several regions meet, and none from their parent.
    Several,
}

#[derive(Clone, Copy, Debug)]
pub struct Opening {
    /// Where exec was saved for the region.
    pub save: InstrIdx,
    /// Where exec first became the region.
    pub open: InstrIdx,
}

pub struct Region {
    pub parent: RegionIdx,
    pub shape: Shape,
    /// How many regions are around it, modes included.
    pub height: u32,
    pub opening: Option<Opening>,
}

/// What an instruction does to exec.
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

/// A step at which the solver notes, or checks, which threads are active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossing {
    /// It leaves a region of this height for one inside it.
    Opens(u32),
    /// It comes back to a region of this height.
    Closes(u32),
}

/// The three instructions around a region.
pub struct Link {
    pub save: InstrIdx,
    pub open: InstrIdx,
    pub close: InstrIdx,
}

pub struct Regions {
    pub tree: IndexVec<RegionIdx, Region>,
    /// Exec's region at the start of each block, and after each step.
    pub at_start: IndexVec<BlockIdx, RegionIdx>,
    pub after: IndexVec<StepIdx, RegionIdx>,
    pub crossings: IndexVec<StepIdx, Option<Crossing>>,
    /// The divergent loops that a block heads, each with the height of the region around it.
    pub loop_openings: IndexVec<BlockIdx, Vec<(LoopIdx, u32)>>,
    /// Each with the instruction at which threads leave it.
    pub divergent_loops: FxHashMap<LoopIdx, InstrIdx>,
    pub roles: FxHashMap<InstrIdx, Role>,
    pub links: Vec<Link>,
    pub restores: Vec<(StepIdx, Option<Flaw>)>,
    pub drops_threads: bool,
    /// The tree does not fit the code: a loop was not seen as one, or a branch skips back to its own block.
    pub is_irregular: bool,
}

impl Regions {
    /// With all of the slice in the root.
    pub fn flat(slice: &Slice) -> Self {
        Self {
            tree: index_vec![Region { parent: ROOT, shape: Shape::Root, height: 0, opening: None }],
            at_start: index_vec![ROOT; slice.blocks.len()],
            after: index_vec![ROOT; slice.steps.len()],
            crossings: index_vec![None; slice.steps.len()],
            loop_openings: index_vec![Vec::new(); slice.blocks.len()],
            divergent_loops: FxHashMap::default(),
            roles: FxHashMap::default(),
            links: Vec::new(),
            restores: Vec::new(),
            drops_threads: false,
            is_irregular: false,
        }
    }

    pub fn parent(&self, region: RegionIdx) -> RegionIdx {
        self.tree[region].parent
    }

    /// A region and those around it, without the root.
    pub fn outwards(&self, region: RegionIdx) -> impl Iterator<Item = RegionIdx> {
        std::iter::successors(Some(region), |&inner| Some(self.parent(inner))).take_while(|&region| region != ROOT)
    }

    /// Whether it is a branch or a loop, and so counts towards the depth.
    pub fn is_divergent(&self, region: RegionIdx) -> bool {
        matches!(self.tree[region].shape, Shape::Branch { .. } | Shape::Loop(_))
    }

    pub fn depth(&self, region: RegionIdx) -> u32 {
        self.outwards(region).filter(|&region| self.is_divergent(region)).count() as u32
    }

    pub fn mode(&self, region: RegionIdx) -> Option<Mode> {
        match self.tree[region].shape {
            Shape::Mode(mode) => Some(mode),
            _ => None,
        }
    }

    /// For each region from the outermost in: its save, its condition and its write of exec.
    pub fn formed_by(&self, region: RegionIdx) -> Vec<InstrIdx> {
        let mut instrs = Vec::new();
        for region in self.outwards(region) {
            let Some(opening) = self.tree[region].opening else { continue };
            instrs.push(opening.open);
            if let Shape::Branch { condition: Condition::Operand(at, _), .. } = self.tree[region].shape {
                instrs.push(at);
            }
            instrs.push(opening.save);
        }
        instrs.reverse();
        let mut seen = FxHashSet::default();
        instrs.retain(|&at| seen.insert(at));
        instrs
    }

    /// The innermost region that holds both.
    pub fn common(&self, mut a: RegionIdx, mut b: RegionIdx) -> RegionIdx {
        while a != b {
            if self.tree[a].height >= self.tree[b].height {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }

    pub fn add_child(&mut self, parent: RegionIdx, shape: Shape) -> RegionIdx {
        self.tree.push(Region { parent, shape, height: self.tree[parent].height + 1, opening: None })
    }

    /// A mode takes the place of a like one before it, so that a run of them does not nest.
    pub fn add_mode(&mut self, from: RegionIdx, mode: Mode) -> RegionIdx {
        let replaces =
            mode != Mode::Inverted && self.mode(from).is_some_and(|old| old.is_temporary() == mode.is_temporary());
        self.add_child(if replaces { self.parent(from) } else { from }, Shape::Mode(mode))
    }

    /// The threads of `parent` for which a condition among the operands of `at` holds, or does not.
    pub fn add_branch(&mut self, parent: RegionIdx, at: InstrIdx, condition: Option<Reg>, negated: bool) -> RegionIdx {
        self.add_child(parent, Shape::Branch { condition: Condition::Operand(at, condition), negated })
    }

    /// The threads of `parent` that are not in the arm which holds `inner`.
    pub fn add_other_arm(&mut self, parent: RegionIdx, inner: RegionIdx, at: InstrIdx) -> RegionIdx {
        let arm = self.outwards(inner).find(|&region| self.parent(region) == parent);
        match arm.map(|arm| self.tree[arm].shape) {
            Some(Shape::Branch { condition, negated }) => {
                self.add_child(parent, Shape::Branch { condition, negated: !negated })
            }
            _ => self.add_branch(parent, at, None, true),
        }
    }
}
