//! A pass made a surviving instruction read its SCC, VCC or exec from an instruction that computes something else.

use super::Subject;
use crate::analysis::Analysed;
use crate::analysis::exec::{Dependence, Kind, dependence};
use crate::check::{Fault, Rule, Severity};
use crate::diff::Diff;
use crate::mir::{Function, Instr, InstrIdx};
use crate::target::{Op, Reg, RegRange};

/// Two stages, and the way between them.
struct Step<'a> {
    old: &'a Analysed,
    new: &'a Analysed,
    diff: &'a Diff,
}

impl Step<'_> {
    /// The same instruction in the old stage, if it kept its opcode and is no guess.
    fn before(&self, at: InstrIdx) -> Option<InstrIdx> {
        let line = self.new.function.line_of(at);
        let old = self.old.function.instr_on_line(self.diff.old_of(line).filter(|_| !self.diff.is_guess(line))?)?;
        std::ptr::eq(self.old.function.instr(old).opcode, self.new.function.instr(at).opcode).then_some(old)
    }

    fn survives(&self, old: InstrIdx) -> bool {
        self.diff.new_of(self.old.function.line_of(old)).is_some()
    }
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let Some((old, diff)) = subject.step else { return Vec::new() };
    let (step, function) = (Step { old, new: subject.stage, diff }, subject.function);
    if diff.summary.added + diff.summary.removed + diff.summary.moved + diff.summary.changed == 0 {
        return Vec::new();
    }
    let mut faults = Vec::new();
    let exec_writers = [&old.function, &subject.stage.function].map(|function| latest_exec_writers(function));
    let has_same_writer = |at: InstrIdx| {
        let old_line = diff.old_of(function.line_of(at));
        let was = old_line
            .and_then(|line| old.function.instr_on_line(line))
            .map(|earlier| exec_writers[0][earlier.index()].map(|writer| old.function.line_of(writer)));
        was.is_none_or(|was| {
            was == exec_writers[1][at.index()].and_then(|writer| diff.old_of(function.line_of(writer)))
        })
    };
    let readers = subject.instrs().filter(|&at| function.outline(at).reads_scc_or_vcc || !has_same_writer(at));
    for (reader, earlier) in readers.filter_map(|at| Some((at, step.before(at)?))) {
        let reads = |function: &Function, at, unit| {
            function.op(at) != Op::Bundle && function.instr(at).regs().any(|reg| reg.reg == unit && reg.reads())
        };
        for unit in [Reg::SCC, Reg::VCC_LO]
            .into_iter()
            .filter(|&unit| reads(function, reader, unit) && reads(&old.function, earlier, unit))
        {
            faults.extend(flag_fault(subject, &step, (earlier, reader), unit));
        }
        faults.extend(exec_fault(
            subject,
            &step,
            (earlier, reader),
            (exec_writers[0][earlier.index()], exec_writers[1][reader.index()]),
        ));
    }
    // One lost write of exec changes the mask of all that follows it.
    faults.dedup_by(|later, first| later.related == first.related);
    faults
}

fn flag_fault(subject: &Subject, step: &Step, (earlier, reader): (InstrIdx, InstrIdx), unit: Reg) -> Option<Fault> {
    let (range, old) = (RegRange::units(unit, 1), &*step.old.function);
    let (was, now) = (step.old.reaching_defs(earlier, range), step.new.reaching_defs(reader, range));
    let is_stranger = |&def: &InstrIdx| {
        // A def that this pass made may well compute the same as the one that it replaces.
        let own = step.before(def);
        let inserted = step.diff.old_of(subject.function.line_of(def)).is_none()
            && !was.is_empty()
            && was.iter().all(|&old_def| step.survives(old_def));
        let clobbers = inserted
            && unit == Reg::SCC
            && subject.function.instr(def).result().is_some()
            && !subject.is_move(def)
            && !tests_saved_flag(subject.function.instr(def));
        clobbers
            || own.is_some_and(|own| {
                !was.is_empty()
                    && was.iter().all(|&old_def| old_def != own && !equivalent(step, old_def, own, def, unit))
            })
    };
    let def = now.iter().copied().find(is_stranger)?;
    // Of two equal readers that a scheduler moved, either may be the one that this was.
    let (function, own) = (subject.function, subject.function.instr(reader).exact_key);
    let has_twin = || {
        function
            .instrs_of(function.block_of(reader))
            .any(|other| other != reader && function.instr(other).exact_key == own)
    };
    // A pass that rewrites branches makes them anew, so one that seems to have moved is another.
    let is_branch = function.instr(reader).branch_targets().next().is_some();
    let left_its_def =
        || was.iter().any(|&old_def| step.survives(old_def)) && step.diff.is_moved(function.line_of(reader));
    if step.diff.summary.moved > 0 && has_twin() || is_branch && left_its_def() {
        return None;
    }
    let name = if unit == Reg::SCC { "SCC" } else { "VCC" };
    let message = format!(
        "{} read the {name} of {}, and now reads that of {}, which computes something else",
        subject.opcode(reader),
        old.instr(was[0]).opcode.name,
        subject.opcode(def)
    );
    let proved =
        was.len() == 1 && now.len() == 1 && unit == Reg::SCC && !old.instr(was[0]).opcode.name.starts_with("S_CMP");
    let fault = Fault::new(Rule::ChangedFlagSource, if proved { Severity::Error } else { Severity::Warning }, message);
    Some(fault.at(subject.function, reader).with(subject.function, [def], "is what it reads now"))
}

/// A pass that must clobber SCC saves it as a mask, and tests that to get it back.
fn tests_saved_flag(instr: &Instr) -> bool {
    matches!(instr.op, Op::Logic(_)) && instr.result().is_some_and(|result| result.flags.has(crate::mir::Flags::DEAD))
}

/// Whether `other`, which became `now`, may give the flag that `def` gave. Both are in the old stage.
fn equivalent(step: &Step, def: InstrIdx, other: InstrIdx, now: InstrIdx, unit: Reg) -> bool {
    const MOST_LINKS: usize = 4;
    let function = &*step.old.function;
    let (lost, kept) = (function.instr(def), function.instr(other));
    let rewritten = step.new.function.instr(now).shape_key != kept.shape_key;
    if lost.shape_key == kept.shape_key && !step.survives(def)
        || rewritten
        || matches!(lost.op, Op::ImplicitDef | Op::LivenessMarker)
    {
        return true;
    }
    // A compare, copy or mask of the other's result or flag is redundant: `S_CMP_LG 0` of an `S_AND`, say.
    let mut frontier = vec![def];
    for _ in 0..MOST_LINKS {
        let mut next = Vec::new();
        for at in frontier {
            for (operand, range) in function
                .instr(at)
                .regs()
                .filter(|reg| reg.reads() && !reg.reg.is_exec())
                .filter_map(|reg| Some((reg, function.range(reg)?)))
            {
                let defs = step.old.reaching_defs(at, range);
                let adds_one = kept.opcode.name == "S_ADD_U32" && kept.sources().any(|source| source.imm() == Some(1));
                if defs.contains(&other)
                    && (unit != Reg::SCC || operand.reg == Reg::SCC || kept.opcode.scc_tests_result() || adds_one)
                {
                    return !step.survives(def);
                }
                next.extend(defs.into_iter().take(2));
            }
        }
        frontier = next;
        frontier.truncate(16);
    }
    false
}

/// For each instruction, the last one above it in its block that writes exec.
fn latest_exec_writers(function: &Function) -> Vec<Option<InstrIdx>> {
    let mut writers = Vec::with_capacity(function.instr_count());
    for block in function.block_indices() {
        let mut latest = None;
        for at in function.instrs_of(block) {
            writers.push(latest);
            latest = if function.outline(at).writes_exec { Some(at) } else { latest };
        }
    }
    writers
}

/// An instruction that crossed a write of exec within its block, or lost the one above it.
fn exec_fault(
    subject: &Subject,
    step: &Step,
    (earlier, reader): (InstrIdx, InstrIdx),
    (was, now): (Option<InstrIdx>, Option<InstrIdx>),
) -> Option<Fault> {
    let (function, old) = (subject.function, &*step.old.function);
    let now_before = match now {
        Some(writer) => Some(step.before(writer)?),
        None => None,
    };
    if now_before == was || dependence(function, reader) != Dependence::Masked {
        return None;
    }
    let header = |function: &Function, at| function.block(function.block_of(at)).lines.start as usize;
    let same_block = step.diff.old_of(header(function, reader)) == Some(header(old, earlier));
    let (old_exec, marks) = (step.old.exec()?, (step.old.exec()?.before(earlier), subject.exec.before(reader)));
    let differs = (marks.0.kind, old_exec.depth(marks.0)) != (marks.1.kind, subject.exec.depth(marks.1));
    let is_pseudo = |at: InstrIdx| matches!(old.instr(at).op, Op::EndCf | Op::Else);
    let known = marks.0.kind != Kind::Unknown && marks.1.kind != Kind::Unknown;
    let matters = function.instr(reader).opcode.is_vector_store()
        || function.op(reader) == Op::ThreadTest
        || marks.1.kind.is_within_entry()
            && subject.exec.depth(marks.1) > old_exec.depth(marks.0)
            && !step.diff.is_moved(function.line_of(reader));
    if !same_block || !differs || !known || !matters || now_before.is_some_and(is_pseudo) {
        return None;
    }
    let message = format!(
        "{} ran under `{}`, and now runs under {}",
        subject.opcode(reader),
        old_exec.label(step.old, marks.0),
        subject.mask(reader)
    );
    Some(Fault::new(Rule::ChangedFlagSource, Severity::Warning, message).at(function, reader).with(
        function,
        subject.exec.opened_at(marks.1).or(now),
        "sets the mask that it runs under now",
    ))
}
