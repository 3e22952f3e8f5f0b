//! A lane that is read but holds nothing.
//!
//! ```text
//! undef %0.sub0:vreg_64 = V_MOV_B32_e32 0      writes other lanes only
//! %1:vreg_64 = COPY %0                         carries the empty lane along
//! %2 = V_NOT_B32_e32 %1.sub1                   the reader
//! ```
//!
//! `Holes` finds such reads. This rule leaves out those of *blanks*, which are lanes that were left undefined on
//! purpose, grades the rest, and walks back through the copies to where the lane was lost.

use super::MOST_CANDIDATES_OF_A_RULE;
use crate::analysis::{Holes, VacantRead, passed_on};
use crate::check::fault::Nature;
use crate::check::subject::{Previous, Subject};
use crate::check::{Fault, Severity};
use crate::diff::Change;
use crate::mir::{Instr, InstrFlags, InstrIdx, LineIdx, RegFlags};
use crate::target::{LaneMask, Op, RegPart};

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    // A CPU's prologue saves what the caller left in a register, though no list of live-ins may have it.
    let only_saves = |at| function.has_uneven_lanes() && function.instr(at).flags.contains(InstrFlags::FRAME_SETUP);
    let reads = subject.holes().reads.iter().filter(|read| read.vacancy.maybe.any() && !only_saves(read.at));
    let reads: Vec<&VacantRead> = reads.take(MOST_CANDIDATES_OF_A_RULE).collect();
    if reads.is_empty() {
        return Vec::new();
    }
    let excused = subject.previous().map(lines_that_read_blanks).unwrap_or_default();
    // Where the stages before are missing, any lane may have been left undefined on purpose.
    let was_blank = |read: &VacantRead| subject.lacks_history() || excused.contains(&subject.function.line_of(read.at));
    let mut faults: Vec<Fault> = reads.into_iter().map(|read| fault(subject, read, was_blank(read))).collect();
    // A read of nothing is a note while its register is virtual, and must not become an error by being allocated.
    let is_plain_error = |fault: &Fault| fault.severity == Severity::Error && fault.nature == Nature::Ordinary;
    if faults.iter().any(is_plain_error) {
        let known = subject.previous().map(lines_that_read_nothing).unwrap_or_default();
        for fault in faults.iter_mut().filter(|fault| fault.line.is_some_and(|line| known.contains(&line))) {
            if is_plain_error(fault) {
                fault.nature = Nature::Excusable;
            }
        }
    }
    faults
}

/// The lines of this stage that, before the pass, had an operand which was all empty.
fn lines_that_read_nothing(previous: &Previous) -> Vec<LineIdx> {
    let reads =
        Holes::new(&previous.stage).reads.into_iter().filter(|read| read.vacancy.surely == read.part.own_index());
    reads.filter_map(|read| previous.diff.new_of(previous.stage.function.line_of(read.at))).collect()
}

/// The lines of this stage that, before the pass, read lanes which were undefined on purpose.
fn lines_that_read_blanks(previous: &Previous) -> Vec<LineIdx> {
    if !rewrote_a_blank(previous) {
        return Vec::new();
    }
    let reads = Holes::with_blanks(&previous.stage).reads.into_iter().filter(|read| read.vacancy.blank.any());
    reads.filter_map(|read| previous.diff.new_of(previous.stage.function.line_of(read.at))).collect()
}

/// Whether the pass deleted or changed an instruction that leaves lanes undefined on purpose.
fn rewrote_a_blank(previous: &Previous) -> bool {
    let function = &*previous.stage.function;
    let mut blanks = function.instr_indices().filter(|&at| makes_blank(function.instr(at)));
    blanks.any(|at| match previous.diff.new_of(function.line_of(at)) {
        Some(line) => previous.diff.change(line) != Change::Kept || previous.diff.is_moved(line),
        None => true,
    })
}

fn makes_blank(instr: &Instr) -> bool {
    matches!(instr.op, Op::ImplicitDef | Op::LivenessMarker | Op::RegSequence)
        // %1 = COPY undef %0
        || instr.regs().any(|operand| operand.has(RegFlags::UNDEF) && !operand.is_def())
        // $vgpr0 = V_MOV_B32_e32 $vgpr2, implicit-def $vgpr0_vgpr1
        || instr.op == Op::Move && instr.defs().any(|def| def.is_implicit())
}

/// Whether some lane of a virtual register has been written. `REG_SEQUENCE` with an `undef` input becomes that.
fn has_other_lanes(subject: &Subject, read: &VacantRead) -> bool {
    let reg = read.part.reg;
    reg.is_virtual() && subject.stage.holds_value(read.at, reg, subject.function.whole(reg).lanes())
}

fn severity(subject: &Subject, read: &VacantRead, was_blank: bool) -> Severity {
    let is_all_empty = read.vacancy.surely == read.part.own_index();
    let is_virtual = read.part.reg.is_virtual();
    // A pass that drops an `IMPLICIT_DEF` or an `undef` must mark a reader of nothing else as `undef`.
    if is_all_empty && is_virtual && !has_other_lanes(subject, read) {
        Severity::Error
    } else if was_blank || read.is_implicit && !is_all_empty {
        Severity::Note
    } else if is_all_empty && (is_virtual || !read.is_implicit) {
        Severity::Error
    } else {
        Severity::Warning
    }
}

fn fault(subject: &Subject, read: &VacantRead, was_blank: bool) -> Fault {
    let function = subject.function;
    let (lanes, state) = if read.vacancy.surely.any() {
        (read.vacancy.surely, "holds nothing")
    } else {
        (read.vacancy.maybe, "holds nothing on some paths")
    };
    let mut message =
        format!("{} reads {}, which {state}", subject.opcode(read.at), function.name_within(read.part, lanes));
    let cause = cause(subject, read, lanes);
    if let Some(cause) = &cause {
        message += &format!(": {}", cause.explanation);
    }
    let operand = function.instr(read.at).reads().find(|operand| function.part(operand) == Some(read.part));
    let mut fault = Fault::new(severity(subject, read, was_blank), message).at(function, read.at).on_operand(operand);
    if was_blank && fault.severity == Severity::Note {
        fault.nature = Nature::Excused;
    } else if has_other_lanes(subject, read) {
        fault.nature = Nature::Excusable;
    }
    match cause {
        Some(cause) => fault.with(function, Some(cause.culprit), cause.part),
        None => fault,
    }
}

/// Where a lane was lost.
struct Cause {
    explanation: String,
    culprit: InstrIdx,
    part: &'static str,
}

impl Cause {
    fn new(explanation: &str, culprit: InstrIdx, part: &'static str) -> Self {
        Self { explanation: explanation.into(), culprit, part }
    }
}

/// Walks back through copies and spills to where the first of the empty lanes was lost.
fn cause(subject: &Subject, read: &VacantRead, lanes: LaneMask) -> Option<Cause> {
    const MOST_MOVES: usize = 16;
    let mut at = read.at;
    let mut lane = read.part.select(LaneMask::lane(lanes.first_lane()?));
    for moves in 0..MOST_MOVES {
        let (reg, mask) = lane.piece(0);
        let origins = subject.stage.origins(at, reg, mask);
        let mut cause = if let Some(&discard) = origins.discards.first() {
            cause_of_discard(subject, discard, lane, !origins.writes.is_empty())
        } else if let Some((copy, source)) =
            origins.writes.iter().find_map(|&write| Some((write, empty_source(subject, write, lane)?)))
        {
            at = copy;
            lane = source;
            continue;
        } else if let Some(&write) = origins.writes.first() {
            Cause::new("not every path writes it", write, "writes it on one path")
        } else {
            Cause::new("it is never written", at, "copies what holds nothing")
        };
        if moves > 0 {
            cause.explanation = format!("it is a copy of {}, and {}", name_of_lane(subject, lane), cause.explanation);
        }
        return Some(cause);
    }
    None
}

/// On a CPU, a register's first lane stands for the register.
fn name_of_lane(subject: &Subject, lane: RegPart) -> String {
    let (reg, mask) = lane.piece(0);
    if !subject.function.has_uneven_lanes() {
        subject.function.name_of(reg, mask)
    } else if reg.is_unit() {
        subject.function.named_register(reg).short_name()
    } else {
        reg.to_string()
    }
}

fn cause_of_discard(subject: &Subject, discard: InstrIdx, lane: RegPart, is_written_elsewhere: bool) -> Cause {
    let (reg, mask) = lane.piece(0);
    if subject.function.bundle(discard).any(|member| subject.function.instr(member).clobbers().is_some()) {
        Cause::new("a call clobbers it", discard, "clobbers it")
    } else if subject.function.is_in_bundle(discard) {
        Cause::new("a copy bundle leaves it out", discard, "leaves the lane out")
    } else if subject.stage.holds_value(discard, reg, mask) {
        Cause::new("an `undef` def discards it", discard, "discards the other lanes")
    } else if is_written_elsewhere {
        Cause::new("not every path writes it", discard, "writes other lanes only")
    } else {
        Cause::new("it is never written", discard, "writes other lanes only")
    }
}

/// What a move copies into `lane`, if that may be empty itself.
fn empty_source(subject: &Subject, write: InstrIdx, lane: RegPart) -> Option<RegPart> {
    let passed = passed_on(subject.function, subject.function.instr(write)).map(|passed| passed.transfers);
    let moved = subject.stage.moves().transfers(subject.function, write);
    let transfers = if moved.is_empty() { passed? } else { moved };
    let source = transfers.iter().rfind(|transfer| transfer.to.overlaps(lane))?.sources_of(lane).next()?;
    let (reg, mask) = source.piece(0);
    let empty = subject.holes().maybe_empty(subject.function.bundle_head(write), reg);
    if empty.overlaps(mask) { Some(source) } else { None }
}
