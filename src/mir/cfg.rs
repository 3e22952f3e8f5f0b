//! The order of a function's blocks, and its loops.

use std::collections::BTreeSet;

use super::{BlockIdx, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopIdx(pub u32);

#[derive(Debug)]
struct Loop {
    header: BlockIdx,
    parent: Option<LoopIdx>,
}

#[derive(Debug)]
pub struct Cfg {
    /// Reverse post-order from the entry, then the blocks that cannot be reached.
    pub order: Vec<BlockIdx>,
    reachable: usize,
    rank: Vec<u32>,
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopIdx>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let count = function.block_count();
        let (mut seen, mut order) = (vec![false; count], Vec::with_capacity(count));
        let mut stack: Vec<(BlockIdx, usize)> = function.block_indices().take(1).map(|entry| (entry, 0)).collect();
        while let Some((block, next)) = stack.pop() {
            seen[block.index()] = true;
            // Visiting the last successor first tends to keep the order of the text.
            match function.block(block).successors.iter().rev().nth(next) {
                Some(&successor) if seen[successor.index()] => stack.push((block, next + 1)),
                Some(&successor) => stack.extend([(block, next + 1), (successor, 0)]),
                None => order.push(block),
            }
        }
        order.reverse();
        let reachable = order.len();
        order.extend(function.block_indices().filter(|block| !seen[block.index()]));
        let mut rank = vec![0; count];
        (0..).zip(&order).for_each(|(at, block)| rank[block.index()] = at);
        let mut cfg = Self { order, reachable, rank, loops: Vec::new(), innermost: vec![None; count] };
        cfg.find_loops(function);
        cfg
    }

    /// Inner loops come first. An irreducible cycle counts as a loop headed by its first block.
    fn find_loops(&mut self, function: &Function) {
        for position in (0..self.reachable).rev() {
            let header = self.order[position];
            let latches = function.block(header).predecessors.iter().copied();
            let mut work: Vec<_> = latches.filter(|&latch| self.is_back_edge(latch, header)).collect();
            if work.is_empty() {
                continue;
            }
            let this = LoopIdx(self.loops.len() as u32);
            self.loops.push(Loop { header, parent: None });
            self.innermost[header.index()] = Some(this);
            while let Some(block) = work.pop() {
                let entered_at = match self.loops_around(block).last() {
                    Some(outermost) if outermost == this => continue,
                    Some(inner) => {
                        self.loops[inner.0 as usize].parent = Some(this);
                        self.header(inner)
                    }
                    None => {
                        self.innermost[block.index()] = Some(this);
                        block
                    }
                };
                work.extend(function.block(entered_at).predecessors.iter().filter(|&&p| self.is_back_edge(p, header)));
            }
        }
    }

    pub fn is_reachable(&self, block: BlockIdx) -> bool {
        (self.rank[block.index()] as usize) < self.reachable
    }

    /// No block that is placed before this rank can be reached from `block`.
    pub fn lowest_rank_from(&self, block: BlockIdx) -> u32 {
        let top = self.loops_around(block).last().map_or(block, |outermost| self.header(outermost));
        if self.is_reachable(block) { self.rank(top) } else { 0 }
    }

    pub fn rank(&self, block: BlockIdx) -> u32 {
        self.rank[block.index()]
    }

    pub fn is_back_edge(&self, from: BlockIdx, to: BlockIdx) -> bool {
        self.is_reachable(from) && self.rank[from.index()] >= self.rank[to.index()]
    }

    pub fn header(&self, of: LoopIdx) -> BlockIdx {
        self.loops[of.0 as usize].header
    }

    /// The loops that hold a block, from the innermost outwards.
    pub fn loops_around(&self, block: BlockIdx) -> impl Iterator<Item = LoopIdx> {
        std::iter::successors(self.innermost[block.index()], |inner| self.loops[inner.0 as usize].parent)
    }

    pub fn contains(&self, this: LoopIdx, block: BlockIdx) -> bool {
        self.loops_around(block).any(|around| around == this)
    }

    /// Runs a forward dataflow from `start`. `visit` pushes the blocks whose input it changed.
    pub fn forward(
        &self,
        start: impl IntoIterator<Item = BlockIdx>,
        mut visit: impl FnMut(BlockIdx, &mut Vec<BlockIdx>),
    ) {
        self.solve(start, BTreeSet::pop_first, &mut visit);
    }

    /// Runs a backward dataflow over all blocks. `visit` pushes the blocks whose input it changed.
    pub fn backward(&self, mut visit: impl FnMut(BlockIdx, &mut Vec<BlockIdx>)) {
        self.solve(self.order.iter().copied(), BTreeSet::pop_last, &mut visit);
    }

    fn solve(
        &self,
        start: impl IntoIterator<Item = BlockIdx>,
        next: fn(&mut BTreeSet<u32>) -> Option<u32>,
        visit: &mut dyn FnMut(BlockIdx, &mut Vec<BlockIdx>),
    ) {
        let mut waiting: BTreeSet<u32> = start.into_iter().map(|block| self.rank[block.index()]).collect();
        let mut changed = Vec::new();
        while let Some(rank) = next(&mut waiting) {
            visit(self.order[rank as usize], &mut changed);
            waiting.extend(changed.drain(..).map(|block| self.rank[block.index()]));
        }
    }
}
