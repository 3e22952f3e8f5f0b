//! One stage, spelled out as steps and put in the order in which they run.
//!
//! Most instructions become one [`Action`] in their own place. The others are those that a later pass will move or
//! expand, and they run where that pass will put them: a PHI as copies in its predecessors, and `SI_END_CF` at the
//! start of its block. So each block is first gathered as a [`Draft`], with one list for each such place.

use std::collections::BTreeSet;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::setting::{Placed, Setting, addressed_slots};
use super::sites::Sites;
use super::symbols;
use crate::mir::{BlockIdx, Function, InstrIdx, Operand, Referent, Traits};
use crate::target::meaning::{
    self, Arg, CellIdx, CellKey, Cells, Code, Ending, EventKind, Operation, Phase, RegArg, Signature, Site, Spelled,
    Step, Widening,
};
use crate::target::{Effects, Op, Reg, RegPart};
use crate::trace::StageIdx;

/// Steps that run under one mask.
pub struct Action {
    /// `None` for what the end of the function implies.
    pub at: Option<InstrIdx>,
    pub steps: Vec<Step>,
    pub widening: Option<Widening>,
    /// Each execution of an instruction has one such action.
    pub is_main: bool,
}

#[derive(Default)]
pub struct Block {
    pub actions: Vec<Action>,
    /// The copies for scalar PHIs, which run on the way out.
    pub on_leaving: Vec<Action>,
    /// Where control goes if no branch is taken.
    pub next: Option<BlockIdx>,
}

pub struct Program {
    pub function: Arc<Function>,
    pub cells: Cells,
    pub blocks: IndexVec<BlockIdx, Block>,
    /// How often the stage uses each.
    pub signatures: FxHashMap<Signature, u32>,
    pub objects: FxHashMap<Reg, Placed>,
    pub addressed_slots: BTreeSet<Reg>,
    /// Its frame has its layout, and it saves what its caller expects back.
    pub is_lowered: bool,
    /// The units that hold a value on entry.
    pub live_ins: FxHashSet<Reg>,
    pub exec: Vec<CellIdx>,
    pub stack_pointer: Option<CellIdx>,
    pub has_calls: bool,
    /// The address of each jump table, with its blocks.
    pub jump_tables: Vec<(u64, Vec<u32>)>,
    /// The registers of each instruction, by the position of their operands. Empty unless they were asked for.
    pub operands: IndexVec<InstrIdx, Vec<Option<RegArg>>>,
}

/// The actions of a block, by where they go.
#[derive(Default)]
struct Draft {
    scalar_phis: Vec<Action>,
    at_start: Vec<Action>,
    vector_phis: Vec<Action>,
    body: Vec<Action>,
    for_successors: Vec<Action>,
    at_end: Vec<Action>,
    terminators: Vec<Action>,
    on_leaving: Vec<Action>,
}

struct Drafter<'a> {
    function: &'a Function,
    sites: Sites<'a>,
    code: Code,
    drafts: IndexVec<BlockIdx, Draft>,
    signatures: FxHashMap<Signature, u32>,
    /// The cells that an instruction wants computed for more threads than its own.
    widened: Vec<(CellIdx, Widening)>,
    narrow_reads: FxHashSet<(Option<InstrIdx>, CellIdx)>,
}

impl Action {
    fn all_of(at: Option<InstrIdx>, spelled: Spelled, is_main: bool) -> impl Iterator<Item = Self> {
        spelled.parts.into_iter().map(move |(_, steps)| Self { at, steps, widening: None, is_main })
    }

    fn reads(&self) -> impl Iterator<Item = CellIdx> {
        self.steps.iter().filter_map(|step| match step.operation {
            Operation::Read { cell, .. } => Some(cell),
            _ => None,
        })
    }

    fn writes(&self) -> impl Iterator<Item = CellIdx> {
        self.steps.iter().filter_map(|step| match step.operation {
            Operation::Write { cell, .. } => Some(cell),
            _ => None,
        })
    }

    fn has_effect(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.operation, Operation::Store(..) | Operation::Event { .. }))
    }
}

impl Program {
    pub fn new(function: Arc<Function>, setting: &Setting, stage: StageIdx) -> Self {
        Self::build(function, setting, stage, false)
    }

    /// One whose registers the user can look at.
    pub fn with_operands(function: Arc<Function>, setting: &Setting, stage: StageIdx) -> Self {
        Self::build(function, setting, stage, true)
    }

    /// The text of each instruction that computes with floats.
    pub fn float_code(&self) -> Vec<&str> {
        let actions = self.blocks.iter().flat_map(|block| &block.actions);
        let on_floats =
            actions.filter(|action| action.steps.iter().any(|step| matches!(step.operation, Operation::Float(..))));
        on_floats.filter_map(|action| Some(self.function.text(action.at?))).collect()
    }

    fn build(function: Arc<Function>, setting: &Setting, stage: StageIdx, keeps_operands: bool) -> Self {
        let mut drafter = Drafter {
            function: &function,
            sites: Sites::new(&function, setting.has_open_banks(stage), setting.kernel.is_some()),
            code: Code::new(function.target, setting.word()),
            drafts: function.block_indices().map(|_| Draft::default()).collect(),
            signatures: FxHashMap::default(),
            widened: Vec::new(),
            narrow_reads: FxHashSet::default(),
        };
        let exec = drafter.name_physical_registers(setting);
        for block in function.block_indices() {
            drafter.add_block(block);
        }
        drafter.widen_what_feeds_markers();
        drafter.end_last_block(setting);
        drafter.end_after_calls_that_never_return();
        let is_abandoned = function.body.properties.failed_selection && function.any_instr_has(Traits::GENERIC);
        let mut obstacle = setting.obstacle(stage);
        if obstacle.is_none() && is_abandoned {
            obstacle = Some("GlobalISel gives up on the function");
        }
        if let (Some(reason), Some(entry)) = (obstacle, drafter.drafts.first_mut()) {
            drafter.code.stuck(reason);
            entry.scalar_phis = Action::all_of(None, drafter.code.finish(), false).collect();
        }
        let operands = if keeps_operands { drafter.operands() } else { IndexVec::new() };

        let Drafter { code, drafts, signatures, .. } = drafter;
        let blocks = drafts.into_iter_enumerated().map(|(block, draft)| draft.finish(&function, block)).collect();
        let has_calls = function.instrs().any(|instr| instr.clobbers().is_some());
        let semantics = function.target.architecture.semantics;
        let is_stack_pointer =
            |key: &CellKey| matches!(*key, CellKey::Register(reg, 0) if semantics.is_stack_pointer(reg));
        Self {
            stack_pointer: code.cells.keys.position(is_stack_pointer),
            has_calls,
            jump_tables: jump_tables(&function, setting),
            operands,
            cells: code.cells,
            blocks,
            signatures,
            objects: setting.objects_of(&function),
            addressed_slots: addressed_slots(&function),
            is_lowered: setting.is_lowered(stage),
            live_ins: live_ins(&function),
            exec,
            function,
        }
    }
}

fn jump_tables(function: &Function, setting: &Setting) -> Vec<(u64, Vec<u32>)> {
    let Some(cpu) = &setting.cpu else { return Vec::new() };
    let tables = function.body.tables();
    let address = |number| cpu.symbols.address(symbols::name_of(Referent::JumpTable(number), &tables));
    (0..).zip(&tables.jump_tables).filter_map(|(number, blocks)| Some((address(number)?, blocks.clone()))).collect()
}

fn live_ins(function: &Function) -> FxHashSet<Reg> {
    let listed = function.entry().map(|entry| function.live_ins(entry)).unwrap_or_default();
    let mut units: FxHashSet<Reg> = listed.into_iter().map(|(unit, _)| unit).collect();
    let declared = function.body.properties.defined_on_entry.iter();
    let declared = declared.filter_map(|name| function.target.registers().physical(name.text()));
    units.extend(declared.flat_map(RegPart::pieces).map(|(unit, _)| unit));
    units
}

impl Draft {
    fn finish(self, function: &Function, block: BlockIdx) -> Block {
        let in_order = [
            self.scalar_phis,
            self.at_start,
            self.vector_phis,
            self.body,
            self.for_successors,
            self.at_end,
            self.terminators,
        ];
        let next = next_in_layout(function, block);
        Block { actions: in_order.into_iter().flatten().collect(), on_leaving: self.on_leaving, next }
    }
}

/// Only an exception leads to a landing pad, and no run throws one.
fn next_in_layout(function: &Function, block: BlockIdx) -> Option<BlockIdx> {
    let next = block + 1;
    if function.block(block).successors.contains(&next) && !function.is_landing_pad(next) { Some(next) } else { None }
}

impl Drafter<'_> {
    /// A call overwrites only units that have a cell, so all get theirs first. Gives those of exec.
    fn name_physical_registers(&mut self, setting: &Setting) -> Vec<CellIdx> {
        let named = self.function.instrs().flat_map(|instr| instr.regs()).filter_map(|reg| reg.physical());
        for part in named.chain(setting.handed_over.iter().flatten().copied()) {
            self.code.physical(part);
        }
        if let Some(cpu) = &setting.cpu {
            self.code.named(cpu.cpu.stack_pointer);
        }
        let Some(wave) = self.function.target.wave else { return Vec::new() };
        self.code.physical(wave.exec_part(wave.mask_units)).cells.to_vec()
    }

    fn operands(&mut self) -> IndexVec<InstrIdx, Vec<Option<RegArg>>> {
        let mut register = |operand: &Operand| {
            let followed = operand.reg().filter(|own| own.reg.is_virtual() || own.reg.is_unit())?;
            self.sites.register(followed, &mut self.code)
        };
        self.function.instrs().map(|instr| instr.operands.iter().map(&mut register).collect()).collect()
    }

    fn add_block(&mut self, block: BlockIdx) {
        let mut written = FxHashSet::default();
        for at in self.function.instrs_of(block) {
            if self.function.op(at) == Op::Phi && self.add_phi(block, at).is_some() {
                continue;
            }
            let mut spelled = self.spell(at);
            // The user can step to a wait, though it does nothing.
            if spelled.parts.is_empty() && !matches!(self.function.op(at), Op::Debug | Op::Bundle) {
                spelled.parts.push((Phase::Here, Vec::new()));
            }
            let main_part = spelled.parts.iter().rposition(|(phase, _)| *phase == Phase::Here).unwrap_or(0);
            let draft = &mut self.drafts[block];
            for signature in spelled.signatures {
                *self.signatures.entry(signature).or_default() += 1;
            }
            self.narrow_reads.extend(spelled.narrow_reads.iter().map(|&cell| (Some(at), cell)));
            for (position, (phase, steps)) in spelled.parts.into_iter().enumerate() {
                let action = Action { at: Some(at), steps, widening: None, is_main: position == main_part };
                if let Some(widening) = spelled.widening {
                    self.widened.extend(action.reads().map(|cell| (cell, widening)));
                }
                if phase == Phase::BlockStart && !action.reads().any(|cell| written.contains(&cell)) {
                    draft.at_start.push(action);
                } else if phase == Phase::BlockEnd {
                    draft.at_end.push(action);
                } else {
                    written.extend(action.writes());
                    if spelled.is_terminator || !draft.terminators.is_empty() {
                        draft.terminators.push(action);
                    } else {
                        draft.body.push(action);
                    }
                }
            }
        }
    }

    fn spell(&mut self, at: InstrIdx) -> Spelled {
        match self.function.op(at) {
            Op::Debug | Op::Bundle => return Spelled::default(),
            Op::Unparsed | Op::Phi => self.code.stuck("a line was not understood"),
            _ => match self.sites.site(at, &mut self.code) {
                Some(site) => return meaning::spell(&site, &mut self.code),
                None => self.code.stuck("a subregister index or a register class is not modelled"),
            },
        }
        self.code.finish()
    }

    /// A PHI is a copy to a hidden register in each predecessor, and one out of it in its own block. For a vector
    /// register both depend on exec.
    fn add_phi(&mut self, block: BlockIdx, at: InstrIdx) -> Option<()> {
        let instr = self.function.instr(at);
        let result = self.sites.register(instr.result()?, &mut self.code)?;
        let hidden = self.code.hidden_like(&result);
        for (source, number) in instr.incoming() {
            let source = Arg::Reg(self.sites.register(source, &mut self.code)?);
            let draft = &mut self.drafts[self.function.block_numbered(number)?];
            let list = if result.is_vector { &mut draft.for_successors } else { &mut draft.on_leaving };
            list.extend(Action::all_of(Some(at), meaning::spell_copy(&hidden, &source, &mut self.code), false));
        }
        let draft = &mut self.drafts[block];
        let list = if result.is_vector { &mut draft.vector_phis } else { &mut draft.scalar_phis };
        list.extend(Action::all_of(Some(at), meaning::spell_copy(&result, &Arg::Reg(hidden), &mut self.code), true));
        Some(())
    }

    /// Before a pass sets exec for it, a marker such as a whole-wave copy asks that all which feeds it runs on more
    /// threads.
    fn widen_what_feeds_markers(&mut self) {
        if self.widened.is_empty() {
            return;
        }
        let mut writers: FxHashMap<CellIdx, Vec<(BlockIdx, usize)>> = FxHashMap::default();
        for (block, draft) in self.drafts.iter_enumerated() {
            for (position, action) in draft.body.iter().enumerate() {
                for cell in action.writes() {
                    writers.entry(cell).or_default().push((block, position));
                }
            }
        }
        while let Some((cell, widening)) = self.widened.pop() {
            if matches!(self.code.cells.keys[cell], CellKey::Register(reg, _) if reg.is_exec()) {
                continue;
            }
            for &(block, position) in writers.get(&cell).into_iter().flatten() {
                let action = &mut self.drafts[block].body[position];
                if action.has_effect() {
                    self.code.stuck("a call or an atomic feeds whole-wave or whole-quad code");
                    action.steps = self.code.finish().parts.remove(0).1;
                } else if action.widening < Some(widening) {
                    action.widening = Some(widening);
                    let feeding = action.reads().filter(|&cell| !self.narrow_reads.contains(&(action.at, cell)));
                    self.widened.extend(feeding.map(|cell| (cell, widening)));
                }
            }
        }
    }

    fn end_after_calls_that_never_return(&mut self) {
        let function = self.function;
        if !function.has_uneven_lanes() {
            return;
        }
        for block in function.block_indices() {
            let is_call = |at| function.instr(at).clobbers().is_some();
            if next_in_layout(function, block).is_none() && function.instrs_of(block).any(is_call) {
                self.code.end(Ending::Stop);
                self.drafts[block].terminators.extend(Action::all_of(None, self.code.finish(), false));
            }
        }
    }

    /// Control may run off the end of a shader that an epilog follows, and of a test that has no ending at all.
    fn end_last_block(&mut self, setting: &Setting) {
        let actions = self.drafts.iter().flat_map(|draft| &draft.terminators);
        let has_ending =
            actions.flat_map(|action| &action.steps).any(|step| matches!(step.operation, Operation::End { .. }));
        let lists_results = self.function.instrs().any(|instr| instr.opcode.has(Effects::RETURNS_TO_EPILOG));
        if has_ending && (lists_results || setting.handed_over.is_none()) {
            return;
        }
        if let Some(parts) = &setting.handed_over {
            let registers: Vec<_> = parts.iter().map(|&part| self.code.physical(part)).collect();
            self.code.show_registers(Site::RETURN, EventKind::Plain, &registers, Vec::new());
        }
        self.code.end(Ending::HandOver);
        let ending = Action::all_of(None, self.code.finish(), false);
        if let Some(last) = self.drafts.last_mut() {
            last.terminators.extend(ending);
        }
    }
}
