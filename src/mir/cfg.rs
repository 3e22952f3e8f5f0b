//! The order of a function's blocks, its loops, and the worklist that every dataflow runs on.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};

use super::{BlockIdx, Function, Traits};
use crate::target::{BitOp, Op};

index_vec::define_index_type! {
    pub struct LoopIdx = u32;
}

#[derive(Debug)]
struct Loop {
    header: BlockIdx,
    parent: Option<LoopIdx>,
}

#[derive(Debug)]
pub struct Cfg {
    /// Reverse post-order from the entry, then the blocks that cannot be reached.
    pub order: Vec<BlockIdx>,
    reachable_count: usize,
    /// Each block's position in `order`.
    rank: IndexVec<BlockIdx, usize>,
    loops: IndexVec<LoopIdx, Loop>,
    innermost: IndexVec<BlockIdx, Option<LoopIdx>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let block_count = function.block_count();
        let mut seen = index_vec![false; block_count];
        let mut order = post_order(function, &mut seen);
        order.reverse();
        let reachable_count = order.len();
        order.extend(function.block_indices().filter(|&block| !seen[block]));
        let mut rank = index_vec![0; block_count];
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
        }
        let mut cfg =
            Self { order, reachable_count, rank, loops: IndexVec::new(), innermost: index_vec![None; block_count] };
        // Going backwards finds inner loops first.
        for position in (0..reachable_count).rev() {
            cfg.find_loops_headed_by(function, cfg.order[position]);
        }
        cfg
    }

    /// An inner loop that threads leave one by one may have lost its own header to the loop around it.
    fn find_loops_headed_by(&mut self, function: &Function, header: BlockIdx) {
        let mut latches = self.predecessors_below(function, header, header);
        latches.sort_by_key(|&latch| self.rank[latch]);
        for (position, &latch) in latches.iter().enumerate() {
            let later = &latches[position + 1..];
            if later.is_empty()
                || takes_threads_out(function, latch) && self.leads_to_all(function, latch, later, header)
            {
                self.find_loop(function, header, latches[..=position].to_vec());
            }
        }
    }

    /// Whether each of `ends` can be reached from `start` without going through `header`.
    fn leads_to_all(&self, function: &Function, start: BlockIdx, ends: &[BlockIdx], header: BlockIdx) -> bool {
        let mut seen = BTreeSet::from([header]);
        let mut work = vec![start];
        while let Some(block) = work.pop() {
            for &next in &function.block(block).successors {
                if self.rank[next] > self.rank[header] && seen.insert(next) {
                    work.push(next);
                }
            }
        }
        ends.iter().all(|end| seen.contains(end))
    }

    /// Walks back from the latches to the header. An irreducible cycle counts as a loop headed by its first block.
    fn find_loop(&mut self, function: &Function, header: BlockIdx, mut work: Vec<BlockIdx>) {
        let the_loop = self.loops.push(Loop { header, parent: None });
        match self.loops_around(header).last() {
            Some(inner) => self.loops[inner].parent = Some(the_loop),
            None => self.innermost[header] = Some(the_loop),
        }
        while let Some(block) = work.pop() {
            let entered_at = match self.loops_around(block).last() {
                Some(outermost) if outermost == the_loop => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(the_loop);
                    self.header(inner)
                }
                None => {
                    self.innermost[block] = Some(the_loop);
                    block
                }
            };
            work.extend(self.predecessors_below(function, entered_at, header));
        }
    }

    /// The predecessors of `block` that do not come before `header` in the order.
    fn predecessors_below(&self, function: &Function, block: BlockIdx, header: BlockIdx) -> Vec<BlockIdx> {
        function.block(block).predecessors.iter().copied().filter(|&from| self.is_back_edge(from, header)).collect()
    }

    pub fn is_reachable(&self, block: BlockIdx) -> bool {
        self.rank[block] < self.reachable_count
    }

    pub fn rank(&self, block: BlockIdx) -> usize {
        self.rank[block]
    }

    /// No block that is placed before this rank can be reached from `block`.
    pub fn lowest_rank_from(&self, block: BlockIdx) -> usize {
        if !self.is_reachable(block) {
            return 0;
        }
        match self.loops_around(block).last() {
            Some(outermost) => self.rank[self.header(outermost)],
            None => self.rank[block],
        }
    }

    pub fn is_back_edge(&self, from: BlockIdx, to: BlockIdx) -> bool {
        self.is_reachable(from) && self.rank[from] >= self.rank[to]
    }

    pub fn header(&self, the_loop: LoopIdx) -> BlockIdx {
        self.loops[the_loop].header
    }

    pub fn innermost_loop(&self, block: BlockIdx) -> Option<LoopIdx> {
        self.innermost[block]
    }

    /// The loops that hold a block, from the innermost outwards.
    pub fn loops_around(&self, block: BlockIdx) -> impl Iterator<Item = LoopIdx> {
        std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent)
    }

    pub fn contains(&self, the_loop: LoopIdx, block: BlockIdx) -> bool {
        self.loops_around(block).any(|around| around == the_loop)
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
        take_next: fn(&mut BTreeSet<usize>) -> Option<usize>,
        visit: &mut dyn FnMut(BlockIdx, &mut Vec<BlockIdx>),
    ) {
        let mut waiting: BTreeSet<usize> = start.into_iter().map(|block| self.rank[block]).collect();
        let mut changed = Vec::new();
        while let Some(rank) = take_next(&mut waiting) {
            visit(self.order[rank], &mut changed);
            waiting.extend(changed.drain(..).map(|block| self.rank[block]));
        }
    }
}

/// `SI_LOOP`, or `$exec = S_ANDN2_B64 $exec, %left` and a branch on exec.
fn takes_threads_out(function: &Function, block: BlockIdx) -> bool {
    let has = |wanted: &[Op]| function.instrs_of(block).any(|at| wanted.contains(&function.op(at)));
    let last_write = function.instrs_of(block).rfind(|&at| function.has(at, Traits::WRITES_EXEC));
    let removes = last_write.is_some_and(|at| matches!(function.op(at), Op::Logic(BitOp::ANDN2 | BitOp::XOR)));
    has(&[Op::Loop]) || removes && has(&[Op::BranchIfAnyThread])
}

fn post_order(function: &Function, seen: &mut IndexVec<BlockIdx, bool>) -> Vec<BlockIdx> {
    let mut order = Vec::with_capacity(function.block_count());
    let Some(entry) = function.entry() else { return order };
    // Each block on the way, with how many of its successors have been looked at.
    let mut stack = vec![(entry, 0)];
    while let Some((block, looked_at)) = stack.pop() {
        seen[block] = true;
        // Visiting the last successor first tends to keep the order of the text.
        let Some(&successor) = function.block(block).successors.iter().rev().nth(looked_at) else {
            order.push(block);
            continue;
        };
        stack.push((block, looked_at + 1));
        if !seen[successor] {
            stack.push((successor, 0));
        }
    }
    order
}
