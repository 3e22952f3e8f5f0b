//! Reads a case as mirdbg would, and asks all that can be asked of it. It all happens on the calling thread.

use std::fmt;

use crate::analysis::Analysed;
use crate::check::{Checker, RuleSet};
use crate::llc::Args;
use crate::mir::Function;
use crate::model::{Location, Model, outline, selectable_registers, stated_figures};
use crate::plan::{InputKind, Source, WrittenFile, target_hint};
use crate::simulate::{End, Given, Product, Recording, StepIdx, Task};
use crate::target::Op;
use crate::text::{LogLines, decode};
use crate::trace::{Form, Recorder, Run, Scope, Splitter, StageIdx, Timeline, assembly, debug_info};
use crate::view::{NumberFormat, across_threads, folded};

/// The steps of a recording whose values are read. A loop may have many thousands.
const MOST_STEPS_READ: usize = 60;

/// What mirdbg is given. Any part may be empty.
#[derive(Clone, Default)]
pub struct Case {
    pub flags: String,
    /// A `.ll` file.
    pub module: String,
    /// A `.mir` file.
    pub document: Vec<u8>,
    pub log: Vec<u8>,
    pub assembly: String,
    pub skips_simulation: bool,
}

/// How far a case got.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    /// There is MIR, and the grammar understood all its instructions.
    pub parses: bool,
    pub decodes_an_operand: bool,
    /// The last MIR stage ran for at least one step.
    pub runs: bool,
    pub returns: bool,
    pub has_assembly: bool,
    pub has_source_lines: bool,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [document, log] = [&self.document, &self.log].map(|bytes| String::from_utf8_lossy(bytes));
        write!(f, "flags: {}\n{}{document}{log}{}", self.flags, self.module, self.assembly)
    }
}

pub fn exercise(case: &Case) -> Reach {
    let mut reach = Reach::default();
    let run = read(case);
    debug_info::files(&case.module);
    debug_info::stripped(&run);
    for timeline in &run.functions {
        let model = Model::default();
        Checker::new(RuleSet::default()).review(&model, timeline, timeline.stages.len_idx(), None);
        stated_figures(timeline);
        for stage in timeline.changed_stages() {
            model.digest(timeline, stage);
            read_lines(&model, timeline, stage, &mut reach);
        }
        if !case.skips_simulation {
            simulate(&model, timeline, &mut reach);
        }
    }
    reach
}

fn read(case: &Case) -> Run {
    let args = Args::parse(case.flags.split_whitespace());
    let source = match decode(&case.document) {
        Ok(document) if !document.is_empty() => Source::mir(&document),
        _ => Source::ir(&case.module),
    };
    let scope = Scope { hint: target_hint(&args, InputKind::Log, None), ..Scope::default() };
    let mut recorder = Recorder::new(WrittenFile::parse(&source).to_run(&args), scope);
    let mut splitter = Splitter::for_log();
    let mut lines = LogLines::new(&case.log[..]);
    // To refuse a log is a proper end too.
    while let Ok(true) = lines.read_more() {
        while let Ok(Some(line)) = lines.next_line() {
            splitter.line(line, &mut |event| recorder.record(event));
        }
    }
    splitter.loose_ends(&mut |event| recorder.record(event));
    recorder.finish(Some(&case.assembly)).run
}

fn read_lines(model: &Model, timeline: &Timeline, at: StageIdx, reach: &mut Reach) {
    let stage = &timeline.stages[at];
    let analysed = model.analysed(stage);
    let function = analysed.as_ref().map(|analysed| &*analysed.function);
    for (index, line) in stage.body.lines.iter_enumerated() {
        reach.has_source_lines |= Location::of(timeline, at, function, index).in_words().is_some();
        if stage.form == Form::Asm {
            let architecture = timeline.hint.likely_architecture();
            reach.has_assembly |= !assembly::operand_names(line.text(), architecture).is_empty();
            assembly::unnamed_registers(line.text(), architecture);
            assembly::block_number(line.text());
        }
    }
    if let Some(analysed) = &analysed {
        read_instructions(analysed, reach);
    }
}

fn read_instructions(stage: &Analysed, reach: &mut Reach) {
    let function: &Function = &stage.function;
    reach.parses = function.instr_count() > 0 && function.instr_indices().all(|at| function.op(at) != Op::Unparsed);
    outline(stage);
    stage.waits();
    for at in function.instr_indices() {
        let operands = function.instr(at).decoded(function.text(at), function.target);
        reach.decodes_an_operand |= operands.iter().any(|(_, decoded)| !decoded.meaning.is_empty());
        folded(&function.body.lines[function.line_of(at)], function.target);
        for part in selectable_registers(stage, at).iter().filter_map(|register| register.strip) {
            stage.cells(at, part);
        }
    }
}

fn simulate(model: &Model, timeline: &Timeline, reach: &mut Reach) {
    let task = Task { model, timeline, given: &Given::default() };
    let Some(last) = task.runs().pop() else { return };
    reach.returns |= last.summary.is_some_and(|summary| summary.end == End::Returned);
    if let Some(recording) = &task.record(&[(timeline, last.stage)])[0] {
        reach.runs |= recording.step_count() > 0;
        read_values(recording);
    }
}

fn read_values(recording: &Recording) {
    let stride = recording.step_count().div_ceil(MOST_STEPS_READ).max(1);
    for step in (0..recording.step_count()).step_by(stride).map(StepIdx::new) {
        recording.exec_around(step);
        recording.address(step);
        if let Product::Value(reading) = recording.product(step) {
            across_threads(&reading, NumberFormat::ALL[step.index() % NumberFormat::ALL.len()], 40);
        }
        for position in 0..recording.function().instr(recording.instr_of(step)).operands.len() {
            recording.register(step, position);
            recording.origin(step, position, 0);
        }
    }
}
