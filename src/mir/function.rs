//! A body's lines arranged into blocks and instructions.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Body, Instr, Line, Outline, RegOperand, Syntax};
use crate::target::{Bank, LaneMask, LaneRange, Op, Reg, RegClass, RegRange, Target, Wave};

/// A block's position in one stage. The number that LLVM prints for it is [`Block::number`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockIdx(pub u32);

/// An instruction's position in one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstrIdx(pub u32);

impl BlockIdx {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl InstrIdx {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Block {
    pub number: u32,
    pub lines: Range<u32>,
    pub instrs: Range<u32>,
    pub successors: SmallVec<[BlockIdx; 2]>,
    pub predecessors: SmallVec<[BlockIdx; 2]>,
}

#[derive(Debug)]
struct Placed {
    line: u32,
    block: BlockIdx,
    /// The first instruction of its bundle, or itself.
    head: InstrIdx,
    /// A copy, since most walks over a large function need no more, and the instruction itself is a cache miss away.
    outline: Outline,
}

#[derive(Debug)]
pub struct Function {
    pub body: Arc<Body>,
    pub target: Target,
    blocks: Vec<Block>,
    instrs: Vec<Placed>,
    numbered: FxHashMap<u32, BlockIdx>,
    classes: FxHashMap<Reg, RegClass>,
}

impl Function {
    pub fn new(body: Arc<Body>, target: Target) -> Self {
        let mut classes: FxHashMap<Reg, RegClass> = body.properties.classes.iter().copied().collect();
        let (mut blocks, mut instrs) = (Vec::<Block>::new(), Vec::new());
        let mut bundle = None;
        for (at, line) in (0u32..).zip(&body.lines).skip(body.code_start()) {
            let next = instrs.len() as u32;
            let header = if let Syntax::Header(number) = line.syntax() { Some(*number) } else { None };
            if header.is_some() || blocks.is_empty() {
                let (successors, predecessors) = Default::default();
                let number = header.unwrap_or(0);
                blocks.push(Block { number, lines: at..at, instrs: next..next, successors, predecessors });
            }
            let block = blocks.len() - 1;
            match line.syntax() {
                Syntax::Instr(instr) => {
                    let head = bundle.unwrap_or(InstrIdx(next));
                    instrs.push(Placed { line: at, block: BlockIdx(block as u32), head, outline: instr.outline });
                    bundle = bundle.or(instr.opens_bundle.then_some(head));
                    for operand in instr
                        .regs()
                        .take_while(|_| instr.outline.has_classes)
                        .filter(|operand| operand.class != RegClass::default())
                    {
                        let class = classes.entry(operand.reg).or_default();
                        *class = class.or(operand.class);
                    }
                }
                Syntax::Header(_) | Syntax::BundleEnd => bundle = None,
                _ => {}
            }
            blocks[block].lines.end = at + 1;
            blocks[block].instrs.end = instrs.len() as u32;
        }
        let numbered = (0..).zip(&blocks).map(|(at, block)| (block.number, BlockIdx(at))).collect();
        let mut function = Self { body, target, blocks, instrs, numbered, classes };
        function.link_blocks();
        function
    }

    fn link_blocks(&mut self) {
        for block in self.block_indices() {
            for successor in self.find_successors(block) {
                if !self.block(block).successors.contains(&successor) {
                    self.blocks[block.index()].successors.push(successor);
                    self.blocks[successor.index()].predecessors.push(block);
                }
            }
        }
    }

    fn find_successors(&self, block: BlockIdx) -> SmallVec<[BlockIdx; 2]> {
        let lists = self.block_lines(block).iter().filter_map(|line| match line.syntax() {
            Syntax::Successors(numbers) => Some(numbers),
            _ => None,
        });
        if !self.body.properties.file_syntax || lists.clone().next().is_some() {
            return lists.flatten().filter_map(|&number| self.block_numbered(number)).collect();
        }
        let code = || self.instrs_of(block).map(|at| self.instr(at)).filter(|instr| instr.op != Op::Debug);
        let targets = code().flat_map(Instr::branch_targets).filter_map(|number| self.block_numbered(number));
        let falls = code().next_back().is_none_or(|last| last.op.falls_through());
        targets.chain((falls && block.index() + 1 < self.blocks.len()).then_some(BlockIdx(block.0 + 1))).collect()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn block_indices(&self) -> impl DoubleEndedIterator<Item = BlockIdx> + use<> {
        (0..self.blocks.len() as u32).map(BlockIdx)
    }

    pub fn block(&self, block: BlockIdx) -> &Block {
        &self.blocks[block.index()]
    }

    pub fn block_numbered(&self, number: u32) -> Option<BlockIdx> {
        self.numbered.get(&number).copied()
    }

    fn block_lines(&self, block: BlockIdx) -> &[Line] {
        let lines = &self.block(block).lines;
        &self.body.lines[lines.start as usize..lines.end as usize]
    }

    pub fn live_ins(&self, block: BlockIdx) -> impl Iterator<Item = (Reg, LaneMask)> {
        let leading = self.block_lines(block).iter().take_while(|line| line.instr().is_none());
        leading.flat_map(|line| match line.syntax() {
            Syntax::LiveIns(units) => units.iter().copied(),
            _ => [].iter().copied(),
        })
    }

    pub fn instr_count(&self) -> usize {
        self.instrs.len()
    }

    pub fn instr_indices(&self) -> impl DoubleEndedIterator<Item = InstrIdx> + Clone + use<> {
        (0..self.instrs.len() as u32).map(InstrIdx)
    }

    pub fn instrs_of(&self, block: BlockIdx) -> impl DoubleEndedIterator<Item = InstrIdx> + Clone + use<> {
        self.block(block).instrs.clone().map(InstrIdx)
    }

    pub fn instr(&self, at: InstrIdx) -> &Instr {
        self.body.lines[self.line_of(at)].instr().expect("only instructions are placed")
    }

    pub fn op(&self, at: InstrIdx) -> Op {
        self.outline(at).op
    }

    pub fn outline(&self, at: InstrIdx) -> Outline {
        self.instrs[at.index()].outline
    }

    pub fn text(&self, at: InstrIdx) -> &str {
        self.body.lines[self.line_of(at)].text()
    }

    pub fn line_of(&self, at: InstrIdx) -> usize {
        self.instrs[at.index()].line as usize
    }

    pub fn instr_on_line(&self, line: usize) -> Option<InstrIdx> {
        self.instrs.binary_search_by_key(&line, |placed| placed.line as usize).ok().map(|at| InstrIdx(at as u32))
    }

    pub fn block_on_line(&self, line: usize) -> Option<BlockIdx> {
        let after = self.blocks.partition_point(|block| block.lines.start as usize <= line);
        after.checked_sub(1).map(|at| BlockIdx(at as u32))
    }

    pub fn block_of(&self, at: InstrIdx) -> BlockIdx {
        self.instrs[at.index()].block
    }

    /// The number that LLVM prints for this instruction's block.
    pub fn block_number_of(&self, at: InstrIdx) -> u32 {
        self.block(self.block_of(at)).number
    }

    pub fn bundle_head(&self, at: InstrIdx) -> InstrIdx {
        self.instrs[at.index()].head
    }

    /// The instructions of the bundle that `head` starts; just `head` outside a bundle.
    pub fn bundle(&self, head: InstrIdx) -> impl Iterator<Item = InstrIdx> + Clone {
        (head.0..self.instrs.len() as u32).map(InstrIdx).take_while(move |&at| self.bundle_head(at) == head)
    }

    pub fn bank(&self, reg: Reg) -> Option<Bank> {
        if reg.is_virtual() { self.classes.get(&reg)?.bank } else { reg.in_bank().map(|(bank, _)| bank) }
            .filter(|_| self.target.is_amdgpu())
    }

    pub fn is_vector(&self, reg: Reg) -> bool {
        self.bank(reg).is_some_and(Bank::is_vector)
    }

    /// All of a virtual register. Where its width is not known or not modelled, it has one lane.
    pub fn whole(&self, reg: Reg) -> RegRange {
        let halves = self.classes.get(&reg).filter(|_| self.target.is_amdgpu()).map_or(0, |class| class.halves);
        RegRange { reg, lanes: LaneRange { first_half: 0, halves: if halves == 0 { 2 } else { halves } } }
    }

    /// The lanes that an operand names, if the analyses follow its register.
    pub fn range(&self, operand: &RegOperand) -> Option<RegRange> {
        match operand.lanes.filter(|_| self.target.is_amdgpu()) {
            Some(lanes) => {
                (operand.reg.is_virtual() || operand.reg.is_unit()).then_some(RegRange { reg: operand.reg, lanes })
            }
            None => operand.reg.is_virtual().then(|| self.whole(operand.reg)),
        }
    }

    /// What a lane strip shows for an operand: all of a virtual register, or the units of a physical one.
    pub fn strip_range(&self, operand: &RegOperand) -> Option<RegRange> {
        if operand.reg.is_virtual() { Some(self.whole(operand.reg)) } else { self.range(operand) }
    }

    /// The wave size that the code itself shows.
    pub fn evident_wave(&self) -> Option<Wave> {
        let mut narrow = false;
        for instr in self.instr_indices().map(|at| self.instr(at)) {
            let explicit_exec = || instr.regs().find(|reg| reg.reg == Reg::EXEC_LO && !reg.is_implicit());
            let mask = match instr.op {
                Op::If | Op::Else | Op::IfBreak => instr.defs().filter(|def| !def.is_implicit()).last(),
                Op::SaveExec(_) | Op::EnterWholeWave | Op::EnterWholeQuad if !instr.opcode.is_generic() => {
                    instr.result()
                }
                Op::ThreadTest => instr.defs().find(|def| !self.is_vector(def.reg) && !def.is_implicit()),
                _ => explicit_exec(),
            };
            let scalar = |mask: &&RegOperand| self.bank(mask.reg) != Some(Bank::ThreadMask) && self.is_sized(mask.reg);
            match mask.filter(scalar).and_then(|mask| self.range(mask)).map(RegRange::lane_count) {
                Some(2) => return Some(Wave::W64),
                // Wave64 code may name the halves of exec one by one, so keep looking.
                Some(1) => narrow = true,
                _ => {}
            }
            if instr.regs().any(|reg| reg.reg == Reg::EXEC_HI) {
                return Some(Wave::W64);
            }
        }
        narrow.then_some(Wave::W32)
    }

    fn is_sized(&self, reg: Reg) -> bool {
        !reg.is_virtual() || self.classes.get(&reg).is_some_and(|class| class.halves > 0)
    }

    /// Whether any register or class is one that only AMDGPU has.
    pub fn looks_like_amdgpu(&self) -> bool {
        let own = |reg: &RegOperand| {
            reg.class.bank.is_some() || reg.reg.is_exec() || reg.reg.in_bank().is_some_and(|b| b.0 != Bank::Special)
        };
        let is_own = |instr: &Instr| {
            instr.regs().any(own) || instr.opcode.name.starts_with("SI_") || instr.opcode.name.starts_with("S_ENDPGM")
        };
        self.classes.values().any(|class| class.bank.is_some()) || self.instr_indices().any(|at| is_own(self.instr(at)))
    }
}
