//! A body's lines, resolved against a target and arranged into blocks and instructions.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::registers::PhysicalUse;
use super::{Body, Instr, LineIdx, Statement, Traits, claimed_architecture, indices};
use crate::target::{Architecture, LaneMask, Op, Reg, RegClass, Target, TargetHint, Wave};

index_vec::define_index_type! {
    /// A block's position in one stage. The number that LLVM prints for it is [`Block::number`].
    pub struct BlockIdx = u32;
}

index_vec::define_index_type! {
    /// An instruction's position in one stage.
    pub struct InstrIdx = u32;
}

impl BlockIdx {
    pub const ENTRY: Self = Self::from_raw_unchecked(0);
}

/// A run of instructions, without the one at `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstrRange {
    pub start: InstrIdx,
    pub end: InstrIdx,
}

impl InstrRange {
    pub fn only(at: InstrIdx) -> Self {
        Self { start: at, end: at + 1 }
    }

    /// Those before `at`.
    pub fn before(self, at: InstrIdx) -> Self {
        Self { end: at, ..self }
    }

    /// Those after `at`.
    pub fn after(self, at: InstrIdx) -> Self {
        Self { start: at + 1, ..self }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = InstrIdx> + Clone + use<> {
        (self.start.raw()..self.end.raw()).map(InstrIdx::from_raw_unchecked)
    }
}

#[derive(Debug)]
pub struct Block {
    pub number: u32,
    /// The header first.
    pub lines: Range<LineIdx>,
    pub instrs: InstrRange,
    pub successors: SmallVec<[BlockIdx; 2]>,
    pub predecessors: SmallVec<[BlockIdx; 2]>,
}

impl Block {
    fn starting(number: u32, line: LineIdx, instr: InstrIdx) -> Self {
        let instrs = InstrRange { start: instr, end: instr };
        Self { number, lines: line..line, instrs, successors: SmallVec::new(), predecessors: SmallVec::new() }
    }
}

/// Where an instruction stands.
#[derive(Debug)]
struct Placed {
    line: LineIdx,
    block: BlockIdx,
    /// The first instruction of its bundle, or itself.
    head: InstrIdx,
    /// Copies, since the instruction itself is a cache miss away.
    op: Op,
    traits: Traits,
}

#[derive(Debug)]
pub struct Function {
    pub body: Arc<Body>,
    pub target: Target,
    blocks: IndexVec<BlockIdx, Block>,
    instrs: IndexVec<InstrIdx, Placed>,
    blocks_by_number: FxHashMap<u32, BlockIdx>,
    classes: FxHashMap<Reg, RegClass>,
    pub(super) physical_use: OnceLock<PhysicalUse>,
}

impl Function {
    /// What the hint leaves open is read off the code.
    pub fn new(body: Arc<Body>, hint: TargetHint) -> Self {
        let architecture = hint.architecture.or_else(|| claimed_architecture(&body)).unwrap_or(Architecture::other());
        let declared = body.properties.classes.iter();
        let mut function = Self {
            classes: declared.map(|&(reg, name)| (reg, architecture.registers.class(name.text(), None))).collect(),
            body,
            target: Target { architecture, subtarget: hint.subtarget, wave: None },
            blocks: IndexVec::new(),
            instrs: IndexVec::new(),
            blocks_by_number: FxHashMap::default(),
            physical_use: OnceLock::new(),
        };
        function.place_lines();
        function.link_blocks();
        let settled = architecture.recognition.wave_of(hint.subtarget);
        function.target.wave = settled.or_else(|| function.evident_wave()).or(architecture.waves.first());
        let Target { subtarget, wave, .. } = function.target;
        tracing::trace!(?architecture, ?subtarget, threads = wave.map(Wave::threads), tables = ?function.body.tables());
        function
    }

    fn place_lines(&mut self) {
        let body = self.body.clone();
        let mut open_bundle = None;
        for line in indices(body.code_start()..body.lines.len_idx()) {
            body.prefetch_after(line);
            let statement = body.lines[line].statement(self.target.architecture);
            let next = self.instrs.next_idx();
            if let Statement::Header(number) = statement {
                self.blocks.push(Block::starting(*number, line, next));
            } else if self.blocks.is_empty() {
                self.blocks.push(Block::starting(0, line, next));
            }
            let block = self.blocks.last_idx();
            match statement {
                Statement::Instr(instr) => {
                    let head = open_bundle.unwrap_or(next);
                    self.instrs.push(Placed { line, block, head, op: instr.op, traits: instr.traits });
                    if instr.opens_bundle {
                        open_bundle = Some(head);
                    }
                    self.learn_classes(instr);
                }
                Statement::Header(_) | Statement::BundleEnd => open_bundle = None,
                _ => {}
            }
            self.blocks[block].lines.end = line + 1;
            self.blocks[block].instrs.end = self.instrs.next_idx();
        }
        self.blocks_by_number = self.blocks.iter_enumerated().map(|(index, block)| (block.number, index)).collect();
    }

    /// A register's class may stand on only one of its operands.
    fn learn_classes(&mut self, instr: &Instr) {
        if !instr.traits.contains(Traits::HAS_CLASSES) {
            return;
        }
        for operand in instr.regs().filter(|operand| operand.class != RegClass::default()) {
            let class = self.classes.entry(operand.reg).or_default();
            *class = class.merged(operand.class);
        }
    }

    fn link_blocks(&mut self) {
        for block in self.block_indices() {
            for successor in self.find_successors(block) {
                if !self.blocks[block].successors.contains(&successor) {
                    self.blocks[block].successors.push(successor);
                    self.blocks[successor].predecessors.push(block);
                }
            }
        }
    }

    fn find_successors(&self, block: BlockIdx) -> SmallVec<[BlockIdx; 2]> {
        let mut successors = SmallVec::new();
        let mut are_listed = !self.body.properties.file_syntax;
        for line in self.lines_of(block) {
            if let Statement::Successors(numbers) = self.statement(line) {
                successors.extend(numbers.iter().filter_map(|&number| self.block_numbered(number)));
                are_listed = true;
            }
        }
        if are_listed {
            return successors;
        }
        // A file may leave them to follow from the branches.
        for at in self.instrs_of(block).filter(|&at| self.op(at) != Op::Debug) {
            successors.extend(self.instr(at).branch_targets().filter_map(|number| self.block_numbered(number)));
        }
        if self.falls_through(block) && block < self.blocks.last_idx() {
            successors.push(block + 1);
        }
        successors
    }

    /// Whether its last instruction lets control go on to the next block.
    pub fn falls_through(&self, block: BlockIdx) -> bool {
        let last = self.instrs_of(block).map(|at| self.op(at)).rfind(|&op| op != Op::Debug);
        last.is_none_or(Op::falls_through)
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn block_indices(&self) -> impl DoubleEndedIterator<Item = BlockIdx> + use<> {
        (0..self.blocks.len() as u32).map(BlockIdx::from_raw_unchecked)
    }

    /// `None` for a function without blocks.
    pub fn entry(&self) -> Option<BlockIdx> {
        self.block_indices().next()
    }

    pub fn block(&self, block: BlockIdx) -> &Block {
        &self.blocks[block]
    }

    pub fn block_numbered(&self, number: u32) -> Option<BlockIdx> {
        self.blocks_by_number.get(&number).copied()
    }

    pub fn header_line(&self, block: BlockIdx) -> LineIdx {
        self.blocks[block].lines.start
    }

    /// The `loop` of `bb.1.loop (align 16):`, and the `4` of `bb.1 (%ir-block.4):`. It outlasts the block's number.
    pub fn ir_block(&self, block: BlockIdx) -> Option<&str> {
        let header = self.body.lines[self.header_line(block)].text().strip_prefix("bb.")?;
        let rest = header.trim_start_matches(|c: char| c.is_ascii_digit());
        let name = rest.strip_prefix('.').or_else(|| Some(rest.split_once("%ir-block.")?.1))?;
        name.split([' ', ':', ',', ')']).next()
    }

    pub fn is_landing_pad(&self, block: BlockIdx) -> bool {
        self.body.lines[self.header_line(block)].text().contains("landing-pad")
    }

    /// The header first.
    pub fn lines_of(&self, block: BlockIdx) -> impl DoubleEndedIterator<Item = LineIdx> + use<> {
        indices(self.blocks[block].lines.clone())
    }

    /// The units that a block's `liveins:` lists.
    pub fn live_ins(&self, block: BlockIdx) -> Vec<(Reg, LaneMask)> {
        let mut units = Vec::new();
        for line in self.lines_of(block) {
            match self.statement(line) {
                Statement::LiveIns(listed) => units.extend(listed),
                Statement::Instr(_) => break,
                _ => {}
            }
        }
        units
    }

    /// For a line from [`Body::code_start`] on.
    pub fn statement(&self, line: LineIdx) -> &Statement {
        self.body.prefetch_after(line);
        self.body.lines[line].statement(self.target.architecture)
    }

    pub fn instr_count(&self) -> usize {
        self.instrs.len()
    }

    pub fn instr_indices(&self) -> impl DoubleEndedIterator<Item = InstrIdx> + Clone + use<> {
        (0..self.instrs.len() as u32).map(InstrIdx::from_raw_unchecked)
    }

    pub fn instrs(&self) -> impl Iterator<Item = &Instr> + Clone {
        self.instr_indices().map(|at| self.instr(at))
    }

    pub fn instrs_of(&self, block: BlockIdx) -> impl DoubleEndedIterator<Item = InstrIdx> + Clone + use<> {
        self.blocks[block].instrs.iter()
    }

    /// The instructions that have any of these traits.
    pub fn instrs_with(&self, traits: Traits) -> impl Iterator<Item = InstrIdx> {
        self.instr_indices().filter(move |&at| self.has(at, traits))
    }

    pub fn any_instr_has(&self, traits: Traits) -> bool {
        self.instrs_with(traits).next().is_some()
    }

    pub fn instr(&self, at: InstrIdx) -> &Instr {
        self.body.prefetch_after(self.line_of(at));
        self.body.lines[self.line_of(at)].instr(self.target.architecture).expect("only instructions are placed")
    }

    pub fn op(&self, at: InstrIdx) -> Op {
        self.instrs[at].op
    }

    /// Whether the instruction has any of these traits.
    pub fn has(&self, at: InstrIdx, traits: Traits) -> bool {
        self.instrs[at].traits.intersects(traits)
    }

    pub fn text(&self, at: InstrIdx) -> &str {
        self.body.lines[self.line_of(at)].text()
    }

    pub fn line_of(&self, at: InstrIdx) -> LineIdx {
        self.instrs[at].line
    }

    pub fn instr_on_line(&self, line: LineIdx) -> Option<InstrIdx> {
        self.instrs.binary_search_by_key(&line, |placed| placed.line).ok()
    }

    pub fn block_on_line(&self, line: LineIdx) -> Option<BlockIdx> {
        let started = self.blocks.raw.partition_point(|block| block.lines.start <= line);
        started.checked_sub(1).map(BlockIdx::new)
    }

    pub fn block_of(&self, at: InstrIdx) -> BlockIdx {
        self.instrs[at].block
    }

    /// All instructions of the block that holds this one.
    pub fn instrs_around(&self, at: InstrIdx) -> InstrRange {
        self.blocks[self.block_of(at)].instrs
    }

    /// The number that LLVM prints for this instruction's block.
    pub fn block_number_of(&self, at: InstrIdx) -> u32 {
        self.blocks[self.block_of(at)].number
    }

    pub fn bundle_head(&self, at: InstrIdx) -> InstrIdx {
        self.instrs[at].head
    }

    /// The instructions of the bundle that `head` starts. Outside a bundle that is just `head`, and inside one, none.
    pub fn bundle(&self, head: InstrIdx) -> impl Iterator<Item = InstrIdx> + Clone {
        let from_here = InstrRange { start: head, end: self.instrs.next_idx() };
        from_here.iter().take_while(move |&at| self.bundle_head(at) == head)
    }

    pub fn is_in_bundle(&self, at: InstrIdx) -> bool {
        self.bundle(self.bundle_head(at)).nth(1).is_some()
    }

    pub fn class(&self, reg: Reg) -> RegClass {
        self.classes.get(&reg).copied().unwrap_or_default()
    }
}
