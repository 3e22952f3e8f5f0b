//! Mixing up whole-wave code and ordinary code: a store for all threads, or a move for only some.

use rustc_hash::FxHashSet;

use super::Subject;
use crate::analysis::exec::{Dependence, Kind, Mode, dependence};
use crate::check::{Fault, Rule, Severity};
use crate::mir::InstrIdx;
use crate::target::{LaneRange, Op, RegRange};

fn is_whole_wave(subject: &Subject, at: InstrIdx) -> bool {
    matches!(subject.exec.mode(subject.exec.before(at)), Some(Mode::WholeWave | Mode::Inverted))
}

pub fn stores(subject: &Subject) -> Vec<Fault> {
    let (function, exec) = (subject.function, subject.exec);
    let fault = |at: InstrIdx| {
        let (instr, mark) = (function.instr(at), exec.before(at));
        let memory = instr.memory.of(function.text(at));
        let is_spill = memory.contains("stack")
            || matches!(instr.op, Op::Scratch { .. }) && (memory.is_empty() || memory.contains("addrspace 5"));
        if is_spill || matches!(mark.kind, Kind::Unknown) || mark.kind.is_within_entry() {
            return None;
        }
        // An atomic whose result feeds whole-wave code belongs to that code.
        let severity = if instr.result().is_some() { Severity::Warning } else { Severity::Error };
        let message = format!(
            "{} runs under the whole-wave mask {}, so it also stores for threads that are inactive",
            subject.opcode(at),
            subject.mask(at)
        );
        Some(Fault::new(Rule::StoreInWholeWave, severity, message).at(function, at).with(
            function,
            exec.opened_at(mark),
            "turns on inactive threads",
        ))
    };
    subject
        .instrs()
        .filter(|&at| is_whole_wave(subject, at) && function.instr(at).opcode.is_vector_store())
        .filter_map(fault)
        .collect()
}

pub fn moves(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let (mut faults, mut seen) = (Vec::new(), FxHashSet::default());
    for reader in subject.instrs().filter(|&at| function.op(at) == Op::ReadLane || is_whole_wave(subject, at)) {
        let instr = function.instr(reader);
        if instr.op == Op::ReadLane || instr.opcode.crosses_threads() {
            let thread = instr.sources().nth(1).and_then(|thread| thread.imm()).filter(|_| instr.op == Op::ReadLane);
            let sources = instr
                .sources()
                .filter_map(|operand| operand.reg())
                .filter(|reg| reg.reads() && function.is_vector(reg.reg));
            for range in sources.filter_map(|reg| function.range(reg)) {
                faults.extend(trace_back(subject, reader, range, thread, &mut seen));
            }
        }
    }
    faults
}

/// Walks from a reader of other threads' data back through moves, to what wrote that data for the whole wave.
fn trace_back(
    subject: &Subject,
    reader: InstrIdx,
    range: RegRange,
    thread: Option<i64>,
    seen: &mut FxHashSet<(InstrIdx, RegRange, Option<i64>, bool)>,
) -> Option<Fault> {
    let (function, exec) = (subject.function, subject.exec);
    let mut work = vec![(reader, range, None)];
    while let Some((at, range, lossy)) = work.pop() {
        for def in subject
            .stage
            .reaching_defs(at, range)
            .into_iter()
            .filter(|&def| seen.insert((def, range, thread, lossy.is_some())))
        {
            let (instr, mark) = (function.instr(def), exec.before(def));
            let written = instr.sources().nth(1).and_then(|thread| thread.imm());
            if instr.op == Op::WriteLane && thread.is_some() && written.is_some() && written != thread {
                work.extend(
                    instr
                        .sources()
                        .nth(2)
                        .and_then(|base| base.reg())
                        .filter(|base| base.reads())
                        .and_then(|base| function.range(base))
                        .map(|base| (def, base, lossy)),
                );
            } else if !subject.is_move(def) || exec.mode(mark) == Some(Mode::Inverted) {
                let whole = instr.op == Op::WriteLane
                    || is_whole_wave(subject, def) && dependence(function, def) == Dependence::Masked;
                if let Some(fault) = lossy.filter(|_| whole).and_then(|lossy| fault(subject, def, lossy, reader)) {
                    return Some(fault);
                }
            } else if exec.mode(mark) != Some(Mode::Constant) {
                let drops = dependence(function, def) == Dependence::Masked && mark.kind.is_within_entry();
                for transfer in subject.stage.moves().transfers(function, def) {
                    let lanes = (0..transfer.to.lane_count())
                        .filter(|&n| transfer.to.select(LaneRange::lanes(n, 1)).overlaps(range));
                    let sources = lanes.filter_map(|n| Some(transfer.from.lanes()?.select(LaneRange::lanes(n, 1))));
                    let vector = sources.filter(|from| from.reg.is_slot() || function.is_vector(from.reg));
                    work.extend(vector.map(|from| (def, from, if drops { Some(def) } else { lossy })));
                }
            }
        }
    }
    None
}

fn fault(subject: &Subject, writer: InstrIdx, mover: InstrIdx, reader: InstrIdx) -> Option<Fault> {
    let function = subject.function;
    let (moved, kind) = (function.instr(mover), subject.exec.before(mover).kind);
    let spills_sgpr = subject.opcode(writer).starts_with("SI_SPILL");
    let is_real = moved.opcode.name != "COPY" && moved.op != Op::RegSequence && moved.op != Op::InsertSubreg
        || moved.result().is_some_and(|result| result.reg.is_unit());
    // A copy between virtual registers may yet be coalesced away, and a whole-wave result leaves by an ordinary move.
    let severity = match function.op(writer) {
        Op::WriteLane if spills_sgpr || is_real && kind != Kind::Entry => Severity::Error,
        _ if is_real && (is_whole_wave(subject, reader) || function.op(writer) == Op::WriteLane) => Severity::Warning,
        _ => return None,
    };
    let message = format!(
        "{} moves a whole-wave register under {}, which drops the data of inactive threads; {} in {} reads it",
        subject.opcode(mover),
        subject.mask(mover),
        subject.opcode(reader),
        subject.block(reader),
    );
    let fault = Fault::new(Rule::WholeWaveMove, severity, message).at(function, mover);
    Some(fault.with(function, [writer], "writes it, whatever exec is").with(
        function,
        [reader],
        "reads other threads' data",
    ))
}
