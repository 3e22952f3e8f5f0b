//! A read after a `killed` or `dead` flag said that there would be none.
//!
//! ```text
//! $sgpr5 = S_MOV_B32 killed $sgpr4      the stale flag
//! S_CMP_EQ_U32 $sgpr4, 0                the reader
//! ```
//!
//! Liveness is computed without the flags. So a flag is suspect wherever its lanes are still live after its
//! instruction, and the next reader of those lanes decides how grave that is.

use crate::analysis::exec::Kind;
use crate::analysis::passed_on;
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{InstrIdx, RegFlags, RegOperand};
use crate::target::{LaneMask, Op, Reg, RegPart};

/// A flag that ends some lanes which are still live.
struct StaleFlag<'a> {
    at: InstrIdx,
    operand: &'a RegOperand,
    /// All that the flag speaks for.
    ended: RegPart,
    /// The first piece of that which is live.
    reg: Reg,
    lanes: LaneMask,
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    if !function.body.properties.tracks_liveness {
        return faults;
    }
    for at in subject.instrs().filter(|&at| !matches!(function.op(at), Op::Phi | Op::Debug | Op::Bundle)) {
        for operand in function.instr(at).regs().filter(|operand| operand.has(RegFlags::KILLED | RegFlags::DEAD)) {
            if let Some(flag) = stale_flag(subject, at, operand) {
                faults.extend(fault(subject, &flag));
            }
        }
    }
    faults
}

fn stale_flag<'a>(subject: &Subject, at: InstrIdx, operand: &'a RegOperand) -> Option<StaleFlag<'a>> {
    let function = subject.function;
    let liveness = subject.stage.liveness();
    // `killed` ends all of a virtual register. `dead` on a partial def speaks for the lanes that it writes.
    let ends_all = operand.reg.is_virtual() && !operand.is_def();
    let ended = if ends_all { function.whole(operand.reg) } else { function.part(operand)? };
    for (reg, lanes) in ended.pieces() {
        if !liveness.live_after(function, at, reg).overlaps(lanes) {
            continue;
        }
        let flags_mean_nothing =
            function.is_reserved(reg) || function.target.wave.is_some_and(|wave| wave.is_unused(reg));
        if !flags_mean_nothing
            && !is_rewritten(subject, at, reg, lanes)
            && !liveness.is_implied(function, reg)
            && !is_whole_wave_register(subject, at, reg)
        {
            return Some(StaleFlag { at, operand, ended, reg, lanes });
        }
    }
    None
}

/// Such a register is reserved, though no dump says so. It is written or saved for all threads.
fn is_whole_wave_register(subject: &Subject, at: InstrIdx, reg: Reg) -> bool {
    let function = subject.function;
    if !reg.is_unit() || !function.is_vector(reg) || subject.stage.exec().is_none() {
        return false;
    }
    let mut touching = subject.stage.liveness().instrs_touching(function, reg);
    let writes = |at: InstrIdx| function.parts(function.instr(at).defs()).any(|def| def.touches(reg, LaneMask::ALL));
    subject.is_whole_wave(at)
        || touching.any(|at| (subject.is_whole_wave(at) || function.op(at) == Op::WriteLane) && writes(at))
}

/// `$vgpr0 = V_NOT_B32_e32 killed $vgpr0`
fn is_rewritten(subject: &Subject, at: InstrIdx, reg: Reg, lanes: LaneMask) -> bool {
    let function = subject.function;
    let defs = function.bundle(function.bundle_head(at)).flat_map(|member| function.instr(member).defs());
    let mut live_defs = defs.filter(|def| !def.has(RegFlags::DEAD));
    // dead $eax = MOV32r0 implicit-def $al
    let has_parts = reg.is_unit() && function.has_uneven_lanes();
    let register = if has_parts { function.target.registers().register_of(reg) } else { RegPart::new(reg, lanes) };
    live_defs.any(|def| def.reg == reg || function.part(def).is_some_and(|part| part.overlaps(register)))
}

fn name(subject: &Subject, flag: &StaleFlag) -> String {
    let function = subject.function;
    if !function.has_uneven_lanes() {
        return function.name_of(flag.reg, flag.lanes);
    }
    if !flag.reg.is_unit() {
        return function.name_within(flag.ended, LaneMask::ALL);
    }
    let mut members = function.members(flag.ended).into_iter();
    let member = members.find(|&member| flag.ended.select(member).touches(flag.reg, flag.lanes));
    function.name_within(flag.ended, member.unwrap_or(LaneMask::ALL))
}

fn fault(subject: &Subject, flag: &StaleFlag) -> Option<Fault> {
    let function = subject.function;
    let followed = if flag.reg.is_unit() { RegPart::unit(flag.reg) } else { flag.ended };
    for reader in subject.stage.next_uses(flag.at, followed) {
        let Some(severity) = severity(subject, flag, reader) else { continue };
        let message = format!(
            "{} in {} reads {} after {} marked it `{}`",
            subject.opcode(reader),
            subject.block(reader),
            name(subject, flag),
            subject.opcode(flag.at),
            if flag.operand.is_def() { "dead" } else { "killed" },
        );
        return Some(Fault::new(severity, message).at(function, reader).with(
            function,
            Some(flag.at),
            "has the stale flag",
        ));
    }
    None
}

fn severity(subject: &Subject, flag: &StaleFlag, reader: InstrIdx) -> Option<Severity> {
    let function = subject.function;
    let severity =
        function.instr(reader).reads().filter_map(|operand| severity_of_read(subject, flag, reader, operand)).max()?;
    if !flag.reg.is_unit() {
        return Some(severity);
    }
    let block = function.block_of(flag.at);
    let is_in_same_block = function.block_of(reader) == block;
    // A reader above the flag is reached round a loop, which may have arms.
    let stays_in_block = is_in_same_block && (flag.at < reader || function.block(block).successors.contains(&block));
    if function.is_vector(flag.reg) && !stays_in_block {
        // Each thread may get a new value in one arm or another, though one path skips both.
        if subject.stage.reaching_defs(reader, RegPart::unit(flag.reg)).len() > 1 {
            return None;
        }
        // A VGPR may end for the threads of one arm, and live on for those of the other.
        if subject.stage.exec().is_some_and(|exec| exec.before(flag.at).kind != Kind::Entry) {
            return None;
        }
    }
    Some(if is_in_same_block { severity } else { Severity::Warning })
}

/// A tuple is read legally while any part of it is live, so only a read of nothing but ended lanes is proved wrong.
fn severity_of_read(subject: &Subject, flag: &StaleFlag, reader: InstrIdx, operand: &RegOperand) -> Option<Severity> {
    let read = subject.function.part(operand).filter(|read| read.touches(flag.reg, flag.lanes))?;
    // A piece of an expanded spill stands for the tuple that it names:
    // BUFFER_STORE_DWORD_OFFSET $vgpr0, …, implicit $vgpr0_vgpr1
    let mut tuples = subject.function.parts(subject.function.instr(reader).reads().filter(|own| own.is_implicit()));
    if subject.is_move(reader) && tuples.any(|tuple| tuple.overlaps(read) && tuple.lane_count() > read.lane_count()) {
        return None;
    }
    // A 16-bit value is widened by reading its whole register, with whatever is in the other half.
    let is_half = |part: RegPart| part.lanes().half_count() == 1;
    let writes_half = |&def: &InstrIdx| subject.function.parts(subject.function.instr(def).defs()).any(is_half);
    if !is_half(read) && (is_half(flag.ended) || subject.stage.reaching_defs(reader, read).iter().any(writes_half)) {
        return None;
    }
    // The upper half of an addend may be any register, if that of the result is not used.
    let passed = passed_on(subject.function, subject.function.instr(reader)).filter(|passed| passed.computes_too);
    let mut only_passed = passed.iter().flat_map(|passed| &passed.transfers).filter_map(|own| own.from.lanes());
    if only_passed.any(|from| from != read && from.touches(flag.reg, flag.lanes)) {
        return None;
    }
    // `killed $w0` ends all of `$x0`.
    let rest = subject.function.cleared_by(flag.ended);
    let is_ended = |(reg, lanes)| rest.iter().chain([&flag.ended]).any(|part| part.touches(reg, lanes));
    let is_all_ended = read.pieces().all(is_ended);
    let refills = |def: &InstrIdx| (flag.at..reader).contains(def) && (*def != flag.at || !flag.operand.is_def());
    if is_all_ended && !subject.stage.reaching_defs(reader, read).iter().any(refills) {
        return Some(Severity::Error);
    }
    if operand.is_implicit() || subject.is_move(reader) { None } else { Some(Severity::Warning) }
}
