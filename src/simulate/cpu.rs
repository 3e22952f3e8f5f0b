//! What all stages of a CPU's function must agree on besides the frame: the width of an address, where symbols lie, and
//! what the calling convention promises.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::definition::definition;
use super::symbols::Symbols;
use crate::mir::{BlockIdx, Function, InstrFlags};
use crate::target::{Cpu, Effects, Op, Reg, RegPart};
use crate::trace::{StageIdx, Timeline};

/// With one of these in its `define` line, a function may preserve less than the C convention does.
const UNUSUAL_IN_DEFINITION: [&str; 3] = ["swift", "internal", "private"];
/// The same for anywhere in its module.
const UNUSUAL_IN_MODULE: [&str; 3] = ["no_callee_saved_registers", "ilp32e", "lp64e"];
/// The conventions that preserve at least what C's does.
const LIKE_C: [&str; 4] = ["ccc", "preserve_mostcc", "preserve_allcc", "riscv_vector_cc"];

pub struct CpuSetting {
    pub cpu: &'static Cpu,
    /// The width of an address.
    pub word: u8,
    pub symbols: Symbols,
    /// Why no stage can be run.
    pub obstacle: Option<&'static str>,
    /// Some callee moves the stack pointer, and once the frame is lowered, nothing says by how much.
    pub callees_pop: bool,
    /// The most that a call passes on the stack.
    pub argument_bytes: u64,
    pub extends_arguments: bool,
    /// The units that the caller expects back.
    pub expected_back: FxHashSet<Reg>,
    /// Frame lowering aligns the stack pointer, or puts scalable objects among the others, so the places that it prints for
    /// them are not the real ones.
    pub has_shifted_frame: bool,
}

impl CpuSetting {
    /// `stages` are the changed ones, and `lowered` is the position of the first whose frame is lowered.
    pub fn new(timeline: &Timeline, stages: &[(StageIdx, Arc<Function>)], lowered: Option<usize>) -> Option<Self> {
        let first = &*stages.first()?.1;
        let cpu = first.target.architecture.semantics.cpu()?;
        let platform = first.target.subtarget.platform();
        let mut lines = stages.iter().flat_map(|(_, function)| function.instr_indices().map(|at| function.text(at)));
        let word = match platform {
            "" => Ok(lines.find_map(cpu.word_of_line).unwrap_or(64)),
            _ => (cpu.word_of_platform)(platform),
        };
        let mut setting = Self {
            cpu,
            word: word.unwrap_or(64),
            symbols: Symbols::default(),
            obstacle: word.err(),
            callees_pop: false,
            argument_bytes: 0,
            extends_arguments: cpu.extends_words && definition(timeline).is_none_or(|line| line.contains("ext ")),
            expected_back: FxHashSet::default(),
            has_shifted_frame: false,
        };
        for (_, function) in stages {
            setting.learn_from(function);
        }
        if let Some(position) = lowered {
            setting.learn_expectations(timeline, stages, position);
        }
        Some(setting)
    }

    /// Finds what the caller expects back. `lowered` is the position of the first stage whose frame is lowered.
    fn learn_expectations(&mut self, timeline: &Timeline, stages: &[(StageIdx, Arc<Function>)], lowered: usize) {
        let target = stages[0].1.target;
        let before_lowering = lowered.checked_sub(1).map(|before| &*stages[before].1);
        self.learn_from_frame(&stages[lowered].1, before_lowering);

        let definition = definition(timeline);
        let module = timeline.module.as_ref().map_or("", |module| &module.text);
        if definition.is_some_and(|line| follows_c(line, module)) {
            for register in self.cpu.callee_saved(self.word, target.subtarget.platform()) {
                self.expect_back(register);
            }
        }
        // With `fastcc` or `tailcc`, a function may pop its own arguments.
        if definition.is_none_or(has_convention_like_c)
            && !stages[..lowered.max(1)].iter().any(|(_, function)| sets_stack_pointer(function))
            && let Some(stack_pointer) = target.registers().physical(self.cpu.stack_pointer)
        {
            self.expect_back(stack_pointer);
        }
        for part in target.convention().reserved_by(target.subtarget) {
            self.expected_back.retain(|&unit| !part.overlaps(RegPart::unit(unit)));
        }
    }

    fn expect_back(&mut self, register: RegPart) {
        self.expected_back.extend(register.pieces().map(|(unit, _)| unit));
    }

    fn learn_from(&mut self, function: &Function) {
        let tables = function.body.tables();
        self.symbols.add_those_of(function, &tables);
        self.has_shifted_frame |= tables.frame.iter().any(|object| object.has_own_stack);
        for instr in function.instrs().filter(|instr| instr.opcode.has(Effects::CLOSES_CALL_FRAME)) {
            let amount = |position| instr.source(position).and_then(|operand| operand.imm()).unwrap_or(0);
            self.argument_bytes = self.argument_bytes.max(amount(0).unsigned_abs());
            self.callees_pop |= amount(1) != 0;
        }
    }

    /// Frame lowering lists the registers that it saves as live on entry.
    fn learn_from_frame(&mut self, lowered: &Function, before: Option<&Function>) {
        let listed =
            |function: &Function| function.entry().map(|_| function.live_ins(BlockIdx::ENTRY)).unwrap_or_default();
        let arguments = before.map(listed).unwrap_or_default();
        let callee_saved = lowered.target.convention().callee_saved();
        let saved = listed(lowered).into_iter().filter(|own| !arguments.contains(own) && callee_saved.contains(&own.0));
        self.expected_back.extend(saved.map(|(unit, _)| unit));
        let semantics = lowered.target.architecture.semantics;
        // $rsp = frame-setup AND64ri32 $rsp, -32
        for instr in lowered.instrs().filter(|instr| self.cpu.may_align(instr.opcode)) {
            self.has_shifted_frame |= instr.result().is_some_and(|result| semantics.is_stack_pointer(result.reg));
        }
    }
}

/// Whether the source itself writes it, as `llvm.write_register` does, and not for a variable of dynamic size.
fn sets_stack_pointer(function: &Function) -> bool {
    let semantics = function.target.architecture.semantics;
    let has_dynamic_variable = function.body.tables().frame.iter().any(|object| object.size.is_none());
    let mut results = function.instrs().filter_map(|instr| instr.result());
    !has_dynamic_variable
        && !looks_lowered(function)
        && results.any(|result| !result.is_implicit() && semantics.is_stack_pointer(result.reg))
}

/// The calling convention that a `define` line names.
fn convention(definition: &str) -> Option<&str> {
    let mut words = definition.split('@').next()?.split(' ');
    words.find(|word| word.ends_with("cc") || word.starts_with("cc") || word.ends_with("_pcs") || word.contains("_cc("))
}

fn has_convention_like_c(definition: &str) -> bool {
    convention(definition).is_none_or(|name| LIKE_C.contains(&name))
}

fn follows_c(definition: &str, module: &str) -> bool {
    let in_definition = UNUSUAL_IN_DEFINITION.iter().any(|word| definition.contains(word));
    let in_module = UNUSUAL_IN_MODULE.iter().any(|word| module.contains(word));
    has_convention_like_c(definition) && !in_definition && !in_module
}

/// For a stage of a run that does not include frame lowering.
pub fn looks_lowered(function: &Function) -> bool {
    let is_abstract = |at| {
        let instr = function.instr(at);
        function.op(at) != Op::Debug
            && (instr.opcode.has(Effects::OPENS_CALL_FRAME)
                || instr.slot_operands().next().is_some()
                || instr.regs().any(|operand| operand.reg.is_virtual()))
    };
    let has_frame = function.instrs().any(|instr| instr.flags.contains(InstrFlags::FRAME_SETUP))
        || !function.body.tables().frame.is_empty();
    function.has_uneven_lanes() && has_frame && !function.instr_indices().any(is_abstract)
}
