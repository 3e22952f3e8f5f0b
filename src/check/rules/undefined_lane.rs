//! A lane that is read but holds nothing.

use std::cell::LazyCell;

use super::Subject;
use crate::analysis::{Analysed, Holes, VacantRead};
use crate::check::{Fault, Rule, Severity};
use crate::diff::{Change, Diff};
use crate::mir::{Flags, InstrIdx};
use crate::target::{LaneMask, LaneRange, Op, RegRange};

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;

    let earlier = LazyCell::new(|| {
        subject.step.filter(rewrote_a_blank).map(|(before, _)| Holes::with_blanks(before).reads).unwrap_or_default()
    });
    let was_blank = |read: &VacantRead| {
        let at = subject
            .step
            .and_then(|(before, diff)| before.function.instr_on_line(diff.old_of(function.line_of(read.at))?));
        at.is_some_and(|at| earlier.iter().any(|old| old.at == at && old.vacancy.blank.any()))
    };
    let reads = subject.holes.reads.iter().filter(|read| read.vacancy.maybe.any());
    reads.take(4 * super::MOST_FAULTS_OF_A_RULE).map(|read| fault(subject, read, was_blank(read))).collect()
}

/// Whether the pass deleted or changed an instruction that leaves lanes undefined on purpose.
fn rewrote_a_blank(&(before, diff): &(&Analysed, &Diff)) -> bool {
    let function = &*before.function;
    let makes_blank = |&at: &InstrIdx| {
        let instr = function.instr(at);
        matches!(instr.op, Op::ImplicitDef | Op::LivenessMarker | Op::RegSequence)
            || instr.regs().any(|reg| {
                reg.flags.has(Flags::UNDEF) && !reg.is_def()
                    || reg.is_implicit() && reg.is_def() && instr.op == Op::Move
            })
    };
    function.instr_indices().filter(makes_blank).any(|at| {
        diff.new_of(function.line_of(at)).is_none_or(|new| diff.change(new) != Change::Kept || diff.is_moved(new))
    })
}

fn fault(subject: &Subject, read: &VacantRead, was_blank: bool) -> Fault {
    let (function, vacancy) = (subject.function, read.vacancy);
    let all = LaneRange { first_half: 0, ..read.range.lanes }.mask();
    let nothing_at_all = vacancy.surely == all;
    let severity = match () {
        // A pass that drops an `IMPLICIT_DEF` or an `undef` must mark a reader of nothing else as `undef`.
        () if nothing_at_all
            && read.range.reg.is_virtual()
            && !subject.stage.holds_value(read.at, read.range.reg, read.range.lanes.mask()) =>
        {
            Severity::Error
        }
        () if was_blank || read.implicit && !nothing_at_all => Severity::Note,
        () if nothing_at_all && (!read.implicit || read.range.reg.is_virtual()) => Severity::Error,
        () => Severity::Warning,
    };
    let is_excused = severity == Severity::Note && was_blank;
    let lanes = if vacancy.surely.any() { vacancy.surely } else { vacancy.maybe };
    let (cause, culprit) = cause(subject, read, lanes);
    let state = if vacancy.surely.any() { "holds nothing" } else { "holds nothing on some paths" };
    let message =
        format!("{} reads {}, which {state}{cause}", subject.opcode(read.at), subject.name_within(read.range, lanes));
    let operand = function.instr(read.at).regs().find(|reg| reg.reads() && function.range(reg) == Some(read.range));
    let fault = Fault {
        operand: operand.map(|operand| operand.name.range()),
        is_excused,
        ..Fault::new(Rule::UndefinedLane, severity, message)
    };
    fault.at(function, read.at).with(
        function,
        culprit.map(|culprit| culprit.0),
        culprit.map_or("", |culprit| culprit.1),
    )
}

/// Walks back through copies and spills to where the first of the empty lanes was lost.
fn cause(subject: &Subject, read: &VacantRead, lanes: LaneMask) -> (String, Option<(InstrIdx, &'static str)>) {
    const MOST_MOVES: usize = 16;
    let (function, stage) = (subject.function, subject.stage);
    let (mut at, mut lane) = (read.at, read.range.select(LaneRange::lanes(lanes.lanes().next().unwrap_or(0), 1)));
    for moves in 0..MOST_MOVES {
        let (reg, mask) = lane.lane(0);
        let origins = stage.origins(at, reg, mask);
        let via = if moves == 0 { String::new() } else { format!("it is a copy of {}, and ", subject.name(reg, mask)) };
        let source = |write: InstrIdx| -> Option<RegRange> {
            let transfer =
                stage.moves().transfers(function, write).into_iter().rfind(|transfer| transfer.to.overlaps(lane))?;
            let n =
                (0..transfer.to.lane_count()).find(|&n| transfer.to.select(LaneRange::lanes(n, 1)).overlaps(lane))?;
            let from = transfer.from.lanes()?.select(LaneRange::lanes(n, 1));
            let (reg, mask) = from.lane(0);
            subject.holes.maybe_empty(function.bundle_head(write), reg).overlaps(mask).then_some(from)
        };
        if let Some(&discard) = origins.discards.first() {
            let (how, part) = match function.instr(discard).clobbers() {
                Some(_) => ("a call clobbers it", "clobbers it"),
                None if function.bundle(discard).nth(1).is_some() => {
                    ("a copy bundle leaves it out", "leaves the lane out")
                }
                None if stage.holds_value(discard, reg, mask) => {
                    ("an `undef` def discards it", "discards the other lanes")
                }
                None if origins.writes.is_empty() => ("it is never written", "writes other lanes only"),
                None => ("not every path writes it", "writes other lanes only"),
            };
            return (format!(": {via}{how}"), Some((discard, part)));
        }
        match origins.writes.iter().find_map(|&write| Some((write, source(write)?))) {
            Some(earlier) => (at, lane) = earlier,
            None if origins.writes.is_empty() => {
                return (
                    format!(": {via}it is never written"),
                    (moves > 0).then_some((at, "copies what holds nothing")),
                );
            }
            None => {
                return (
                    format!(": {via}not every path writes it"),
                    Some((origins.writes[0], "writes it on one path")),
                );
            }
        }
    }
    (String::new(), None)
}
