//! An ordinary move of a register that holds data for the whole wave, which drops that of the inactive threads.
//!
//! ```text
//! $vgpr1 = V_WRITELANE_B32 $sgpr4, 3, $vgpr1      the writer
//! $vgpr2 = COPY $vgpr1                            the move, which loses thread 3 if that is inactive
//! $sgpr4 = V_READLANE_B32 $vgpr2, 3               the reader
//! ```

use rustc_hash::FxHashSet;

use crate::analysis::exec::{Dependence, Kind, Mode, dependence};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{Instr, InstrIdx};
use crate::target::{Effects, Op, RegPart};

/// A point on the way back from a reader.
#[derive(Clone, Copy)]
struct Waypoint {
    /// The instruction that reads `part`.
    at: InstrIdx,
    part: RegPart,
    /// The one thread that the reader wants, if it names one.
    thread: Option<i64>,
    /// The earliest move so far that drops inactive threads.
    lossy_move: Option<InstrIdx>,
}

/// A def that some walk has passed. No later walk can find anything new behind it.
#[derive(PartialEq, Eq, Hash)]
struct Visit {
    def: InstrIdx,
    part: RegPart,
    thread: Option<i64>,
    is_lossy: bool,
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    let mut visited = FxHashSet::default();
    for reader in subject.instrs() {
        let thread = if function.op(reader) == Op::ReadLane {
            named_thread(function.instr(reader))
        } else if subject.is_whole_wave(reader) && function.instr(reader).opcode.has(Effects::CROSSES_THREADS) {
            None
        } else {
            continue;
        };
        let sources =
            function.instr(reader).source_regs().filter(|source| source.reads() && function.is_vector(source.reg));
        for part in function.parts(sources) {
            faults.extend(trace_back(subject, Waypoint { at: reader, part, thread, lossy_move: None }, &mut visited));
        }
    }
    faults
}

fn named_thread(instr: &Instr) -> Option<i64> {
    instr.source(1)?.imm()
}

/// Walks from a reader of other threads' data back through moves, to what wrote that data for the whole wave.
fn trace_back(subject: &Subject, start: Waypoint, visited: &mut FxHashSet<Visit>) -> Option<Fault> {
    let function = subject.function;
    let mut work = vec![start];
    while let Some(waypoint) = work.pop() {
        let Waypoint { at, part, thread, lossy_move } = waypoint;
        for def in subject.stage.reaching_defs(at, part) {
            if !visited.insert(Visit { def, part, thread, is_lossy: lossy_move.is_some() }) {
                continue;
            }
            let instr = function.instr(def);
            let mode = subject.exec().mode(subject.exec().before(def));
            let is_other_thread =
                matches!((thread, named_thread(instr)), (Some(wanted), Some(written)) if wanted != written);
            if instr.op == Op::WriteLane && is_other_thread {
                // It only carries the wanted thread along.
                let base = instr.source(2).and_then(|base| base.reg()).filter(|base| base.reads());
                work.extend(function.parts(base.into_iter()).map(|part| Waypoint { at: def, part, ..waypoint }));
            } else if !subject.is_move(def) || mode == Some(Mode::Inverted) {
                if let Some(lossy_move) = lossy_move
                    && writes_for_whole_wave(subject, def)
                    && let Some(fault) = fault(subject, def, lossy_move, start.at)
                {
                    return Some(fault);
                }
            } else if mode != Some(Mode::Constant) {
                work.extend(through_move(subject, def, waypoint));
            }
        }
    }
    None
}

fn writes_for_whole_wave(subject: &Subject, at: InstrIdx) -> bool {
    subject.function.op(at) == Op::WriteLane
        || subject.is_whole_wave(at) && dependence(subject.function, at) == Dependence::Masked
}

fn through_move(subject: &Subject, at: InstrIdx, waypoint: Waypoint) -> Vec<Waypoint> {
    let function = subject.function;
    let drops_threads =
        dependence(function, at) == Dependence::Masked && subject.exec().before(at).kind.is_within_entry();
    let lossy_move = if drops_threads { Some(at) } else { waypoint.lossy_move };
    let transfers = subject.stage.moves().transfers(function, at);
    let sources = transfers.into_iter().flat_map(|transfer| transfer.sources_of(waypoint.part));
    let vector_sources = sources.filter(|source| source.reg.is_slot() || function.is_vector(source.reg));
    vector_sources.map(|part| Waypoint { at, part, lossy_move, ..waypoint }).collect()
}

fn fault(subject: &Subject, writer: InstrIdx, lossy_move: InstrIdx, reader: InstrIdx) -> Option<Fault> {
    let function = subject.function;
    let moved = function.instr(lossy_move);
    // A copy between virtual registers may yet be coalesced away.
    let is_copy = moved.opcode.has(Effects::PLAIN_COPY) || matches!(moved.op, Op::RegSequence | Op::InsertSubreg);
    let is_real = !is_copy || moved.result().is_some_and(|result| result.reg.is_unit());
    let writes_lane = function.op(writer) == Op::WriteLane;
    let spills_scalar = function.instr(writer).opcode.has(Effects::SPILL_PSEUDO);
    let is_narrowed = subject.exec().before(lossy_move).kind != Kind::Entry;
    let severity = if writes_lane && (spills_scalar || is_real && is_narrowed) {
        Severity::Error
    } else if is_real && (writes_lane || subject.is_whole_wave(reader)) {
        Severity::Warning
    } else {
        // A whole-wave result leaves by an ordinary move.
        return None;
    };
    let message = format!(
        "{} moves a whole-wave register under {}, which drops the data of inactive threads; {} in {} reads it",
        subject.opcode(lossy_move),
        subject.mask(lossy_move),
        subject.opcode(reader),
        subject.block(reader),
    );
    let fault = Fault::new(severity, message).at(function, lossy_move);
    let fault = fault.with(function, Some(writer), "writes it, whatever exec is");
    Some(fault.with(function, Some(reader), "reads other threads' data"))
}
