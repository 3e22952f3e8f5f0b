//! Exec left wrong: at a return, or by a restore from a mask that is not the saved one.

use super::Subject;
use crate::analysis::exec::{Flaw, Kind, Restore, Value};
use crate::check::{Fault, Rule, Severity};
use crate::mir::InstrIdx;
use crate::target::Op;

pub fn returns(subject: &Subject) -> Vec<Fault> {
    let (function, exec) = (subject.function, subject.exec);
    let fault = |at: InstrIdx| {
        let mark = exec.before(at);
        let severity = match mark.kind {
            Kind::Entry | Kind::Unknown => return None,
            // Past the `EXECNZ` of an endless loop, which only a wave without threads leaves.
            Kind::None if exec.opened_at(mark).is_none() => return None,
            // Threads that were killed stay out, and a mask that is known only in part proves nothing.
            _ if exec.drops_threads() && exec.depth(mark) == 0 || exec.gave_up => return None,
            Kind::Partial | Kind::Other if exec.depth(mark) == 0 => Severity::Warning,
            _ => Severity::Error,
        };
        let message = format!(
            "the function returns under {}, but its caller expects the mask that it entered with",
            subject.mask(at)
        );
        Some(Fault::new(Rule::ExecNotRestored, severity, message).at(function, at).with(
            function,
            exec.opened_at(mark),
            "changes exec, and is never undone",
        ))
    };
    let is_return = |&at: &InstrIdx| match subject.opcode(at) {
        "S_SETPC_B64" => {
            function.text(at).contains("$sgpr30_sgpr31") && function.block(function.block_of(at)).successors.is_empty()
        }
        // A shader may set the mask for its epilog, but not leave a branch open.
        "SI_RETURN_TO_EPILOG" => exec.depth(exec.before(at)) > 0 && !exec.drops_threads(),
        _ => function.op(at) == Op::Return,
    };
    subject.instrs().filter(|&at| !function.op(at).falls_through()).filter(is_return).filter_map(fault).collect()
}

pub fn restores(subject: &Subject) -> Vec<Fault> {
    let reachable = |restore: &&Restore| subject.stage.cfg().is_reachable(subject.function.block_of(restore.at));
    subject.exec.restores.iter().filter(reachable).filter_map(|restore| fault(subject, restore)).collect()
}

fn fault(subject: &Subject, restore: &Restore) -> Option<Fault> {
    let (function, exec, at) = (subject.function, subject.exec, restore.at);
    let operand = function.instr(at).sources().filter_map(|operand| operand.reg()).find(|reg| !reg.reg.is_exec());
    let mask = operand.map_or("its mask", |operand| operand.name.of(function.text(at)));
    let narrowed = exec.depth(exec.before(at)) > 0 || exec.mode(exec.before(at)).is_some();
    // After one bad restore exec is not known, and each later one would seem to lose threads.
    let is_known = exec.before(at).kind != Kind::Unknown;
    let exact = !exec.drops_threads() && !exec.gave_up;
    let overwritten = |by: InstrIdx| format!("which {} in {} has overwritten", subject.opcode(by), subject.block(by));
    let (severity, reason, culprit) = match (restore.source, restore.flaw.filter(|_| is_known)) {
        (Value::Undefined(by), _) if by.is_some() || narrowed => {
            (Severity::Error, "which on some path was never saved".into(), by.map(|by| (by, "leaves it undefined")))
        }
        (Value::Foreign(Some(by)), _) if may_bring_mask_back(subject, by) => return None,
        (Value::Foreign(Some(by)) | Value::Const(1..=0xFFFF_FFFE, by), _) if narrowed => {
            (Severity::Error, overwritten(by), Some((by, "overwrites the saved mask")))
        }
        (Value::Const(_, by), Some(_)) if exact => {
            (Severity::Error, overwritten(by), Some((by, "overwrites the saved mask")))
        }
        (Value::Foreign(None), _) if narrowed => {
            (Severity::Warning, "which on some path this function never saved".into(), None)
        }
        (source, _) if !source.is_modelled() => return None,
        (_, Some(Flaw::LosesThreads)) if exact => {
            (Severity::Error, "which leaves out threads that entered the region".into(), None)
        }
        (_, Some(Flaw::GainsThreads)) if exact => {
            (Severity::Error, "which adds threads that did not enter the region".into(), None)
        }
        (_, Some(Flaw::AddsNothing)) => {
            (Severity::Warning, "which holds no thread that is not active already".into(), None)
        }
        (_, Some(Flaw::ClosedEarly)) => {
            (Severity::Warning, "though on some path its region was closed before".into(), None)
        }
        _ => return None,
    };
    let message = format!("exec is restored in {} from {mask}, {reason}", subject.block(at));
    let fault = Fault {
        operand: operand.map(|operand| operand.name.range()),
        ..Fault::new(Rule::BadExecRestore, severity, message)
    };
    let fault = fault.at(function, at).with(
        function,
        culprit.map(|culprit| culprit.0),
        culprit.map_or("", |culprit| culprit.1),
    );
    Some(fault.with(function, exec.opened_for(at), "narrows exec"))
}

/// Whether the instruction may give back a mask that went a way which the analysis does not follow.
fn may_bring_mask_back(subject: &Subject, at: InstrIdx) -> bool {
    let instr = subject.function.instr(at);
    let from_elsewhere =
        matches!(instr.op, Op::ReadLane | Op::Spill { .. } | Op::Scratch { .. } | Op::WriteLane | Op::Phi)
            || subject.is_move(at);
    let opaque = ["READFIRSTLANE", "INLINEASM", "G_"].iter().any(|word| instr.opcode.name.contains(word));
    from_elsewhere
        || opaque
        || instr.clobbers().is_some()
        || instr.defs().any(|def| subject.function.is_vector(def.reg))
}
