//! A restore of exec from a mask that is not the saved one.
//!
//! ```text
//! $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc       narrows exec
//! $sgpr4 = S_MOV_B32 42                        overwrites the saved mask
//! $exec = S_OR_B64 $exec, $sgpr4_sgpr5         the restore
//! ```
//!
//! For each restore, the exec analysis tells where its mask comes from, and what is wrong with the threads that come
//! out.

use crate::analysis::exec::{Flaw, Kind, Restore, Value};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::InstrIdx;
use crate::target::{Effects, Op};

/// What is wrong with the mask.
struct Objection {
    severity: Severity,
    /// Goes on from "exec is restored from %0, ".
    reason: String,
    /// The instruction that spoilt the mask, and how.
    culprit: Option<(InstrIdx, &'static str)>,
}

impl Objection {
    fn new(severity: Severity, reason: &str) -> Self {
        Self { severity, reason: reason.into(), culprit: None }
    }

    fn overwritten(subject: &Subject, by: InstrIdx) -> Self {
        let reason = format!("which {} in {} has overwritten", subject.opcode(by), subject.block(by));
        Self { severity: Severity::Error, reason, culprit: Some((by, "overwrites the saved mask")) }
    }
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let mut faults = Vec::new();
    for restore in &subject.exec().restores {
        if subject.stage.cfg().is_reachable(subject.function.block_of(restore.at))
            && let Some(objection) = objection(subject, restore)
        {
            faults.push(fault(subject, restore.at, objection));
        }
    }
    faults
}

fn objection(subject: &Subject, restore: &Restore) -> Option<Objection> {
    let exec = subject.exec();
    let mark = exec.before(restore.at);
    let is_narrowed = exec.depth(mark) > 0 || exec.mode(mark).is_some();
    // After one bad restore exec is not known, and each later one would seem to lose threads.
    let flaw = if mark.kind == Kind::Unknown { None } else { restore.flaw };
    let is_exact = !exec.drops_threads() && !exec.gave_up;
    Some(match (restore.source, flaw) {
        (Value::Undefined(by), _) if by.is_some() || is_narrowed => Objection {
            culprit: by.map(|by| (by, "leaves it undefined")),
            ..Objection::new(Severity::Error, "which on some path was never saved")
        },
        (Value::Foreign(Some(by)), _) if may_bring_mask_back(subject, by) => return None,
        // $sgpr4 = S_ADD_U32 …, or $sgpr4 = S_MOV_B32 42
        (Value::Foreign(Some(by)) | Value::Const(1..=0xFFFF_FFFE, by), _) if is_narrowed => {
            Objection::overwritten(subject, by)
        }
        // 0 and -1 are masks too, so they are wrong only if the threads come out wrong.
        (Value::Const(_, by), Some(_)) if is_exact => Objection::overwritten(subject, by),
        (Value::Foreign(None), _) if is_narrowed => {
            Objection::new(Severity::Warning, "which on some path this function never saved")
        }
        (source, _) if !source.is_modelled() => return None,
        (_, Some(Flaw::LosesThreads)) if is_exact => {
            Objection::new(Severity::Error, "which leaves out threads that entered the region")
        }
        (_, Some(Flaw::GainsThreads)) if is_exact => {
            Objection::new(Severity::Error, "which adds threads that did not enter the region")
        }
        (_, Some(Flaw::AddsNothing)) => {
            Objection::new(Severity::Warning, "which holds no thread that is not active already")
        }
        (_, Some(Flaw::ClosedEarly)) => {
            Objection::new(Severity::Warning, "though on some path its region was closed before")
        }
        _ => return None,
    })
}

fn fault(subject: &Subject, at: InstrIdx, objection: Objection) -> Fault {
    let function = subject.function;
    let operand = function.instr(at).source_regs().find(|operand| !operand.reg.is_exec());
    let mask = operand.map_or("its mask", |operand| operand.name.of(function.text(at)));
    let message = format!("exec is restored in {} from {mask}, {}", subject.block(at), objection.reason);
    let mut fault = Fault::new(objection.severity, message).at(function, at).on_operand(operand);
    if let Some((culprit, part)) = objection.culprit {
        fault = fault.with(function, Some(culprit), part);
    }
    fault.with(function, subject.exec().opened_for(at), "narrows exec")
}

/// Whether the instruction may give back a mask that went a way which the analysis does not follow.
fn may_bring_mask_back(subject: &Subject, at: InstrIdx) -> bool {
    let instr = subject.function.instr(at);
    matches!(instr.op, Op::ReadLane | Op::WriteLane | Op::Spill { .. } | Op::Scratch { .. } | Op::RegSequence)
        || subject.is_move(at)
        || instr.opcode.has(Effects::READS_FIRST_THREAD | Effects::INLINE_ASSEMBLY | Effects::GENERIC)
        || instr.clobbers().is_some()
        || instr.defs().any(|def| subject.function.is_vector(def.reg))
}
