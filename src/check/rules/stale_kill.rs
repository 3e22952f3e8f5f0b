//! A read after a `killed` or `dead` flag said that there would be none.

use super::Subject;
use crate::analysis::exec::Kind;
use crate::analysis::is_reserved;
use crate::check::{Fault, Rule, Severity};
use crate::mir::{Flags, InstrIdx, RegOperand};
use crate::target::{Op, Reg, RegRange, Wave};

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    if !function.body.properties.tracks_liveness {
        return Vec::new();
    }
    let judged = subject.instrs().filter(|&at| !matches!(function.op(at), Op::Phi | Op::Debug | Op::Bundle));
    let flagged = |at: InstrIdx| {
        function.instr(at).regs().filter(|reg| reg.flags.has(Flags::KILLED.with(Flags::DEAD))).map(move |reg| (at, reg))
    };
    judged.flat_map(flagged).filter_map(|(at, operand)| fault(subject, at, operand)).collect()
}

fn fault(subject: &Subject, at: InstrIdx, operand: &RegOperand) -> Option<Fault> {
    let (function, liveness) = (subject.function, subject.stage.liveness());
    // `killed` ends all of a virtual register; `dead` on a partial def speaks for the lanes that it writes.
    let range = if operand.reg.is_virtual() && !operand.is_def() {
        function.whole(operand.reg)
    } else {
        function.range(operand)?
    };
    // Wave32 code may name all of vcc.
    let unused = if function.target.wave() == Some(Wave::W32) { Reg::VCC_HI } else { Reg::EXEC_HI };
    let mut live = range.parts().filter(|&(reg, lanes)| {
        liveness.live_after(function, at, reg).overlaps(lanes) && !is_reserved(reg) && reg != unused
    });
    let defs = function
        .bundle(function.bundle_head(at))
        .flat_map(|member| function.instr(member).defs())
        .filter(|def| !def.flags.has(Flags::DEAD));
    let rewritten = |&(reg, lanes): &_| {
        defs.clone().any(|def| def.reg == reg || function.range(def).is_some_and(|own| own.touches(reg, lanes)))
    };
    let (reg, lanes) = live.find(|part| !rewritten(part) && !liveness.is_implied(function, part.0))?;
    let part = if reg.is_unit() { RegRange::units(reg, 1) } else { range };
    let is_refilled = |reader: InstrIdx, read: RegRange| {
        subject
            .stage
            .reaching_defs(reader, read)
            .into_iter()
            .any(|def| (at..reader).contains(&def) && (def != at || !operand.is_def()))
    };
    // A tuple is read legally while any part of it is live, so only a reader of nothing but ended lanes is proved wrong.
    let severity = |reader: InstrIdx| {
        let operands = function.instr(reader).regs().filter(|other| other.reads());
        let of_operand = |other: &RegOperand| match function.range(other).filter(|read| read.touches(reg, lanes))? {
            read if read.parts().all(|(reg, lanes)| range.touches(reg, lanes)) && !is_refilled(reader, read) => {
                Some(Severity::Error)
            }
            _ => (!other.is_implicit() && !subject.is_move(reader)).then_some(Severity::Warning),
        };
        let severity = operands.filter_map(of_operand).max()?;
        match reg.is_unit() && function.block_of(reader) != function.block_of(at) {
            // A VGPR may end for the threads of one arm, and live on for those of the other.
            true if function.is_vector(reg) && subject.exec.before(at).kind != Kind::Entry => None,
            // Each thread may get a new value in one arm or another, though one path skips both.
            true if function.is_vector(reg) && subject.stage.reaching_defs(reader, part).len() > 1 => None,
            true => Some(Severity::Warning),
            false => Some(severity),
        }
    };
    let (reader, severity) =
        subject.stage.next_uses(at, part).into_iter().find_map(|reader| Some((reader, severity(reader)?)))?;
    let flag = if operand.is_def() { "dead" } else { "killed" };
    let message = format!(
        "{} in {} reads {} after {} marked it `{flag}`",
        subject.opcode(reader),
        subject.block(reader),
        subject.name(reg, lanes),
        subject.opcode(at)
    );
    Some(Fault::new(Rule::StaleKill, severity, message).at(function, reader).with(function, [at], "has the stale flag"))
}
