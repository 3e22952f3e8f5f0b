//! Branches, the pseudos for divergent control flow, kills, calls and returns.

use super::super::registers::{SCC, SGPR, numbered};
use super::super::starts_with_any;
use crate::target::meaning::{Arg, Code, Ending, EventKind, IntOp, Operation, Phase, RegArg, Site, Temp};
use crate::target::{Name, Op};

/// What only steers timing, caches or the scheduler.
const WITHOUT_EFFECT: [&str; 29] = [
    "S_WAIT",
    "S_NOP",
    "V_NOP",
    "DS_NOP",
    "S_DELAY_ALU",
    "S_CLAUSE",
    "S_SLEEP",
    "S_SETPRIO",
    "S_INST_PREFETCH",
    "S_SET_INST_PREFETCH",
    "S_DENORM_MODE",
    "S_ROUND_MODE",
    "S_SETREG",
    "S_SET_GPR_IDX_OFF",
    "S_SET_VGPR_MSB",
    "S_DCACHE",
    "S_SENDMSG_DEALLOC",
    "BUFFER_WB",
    "BUFFER_INV",
    "BUFFER_GL",
    "GLOBAL_WB",
    "GLOBAL_INV",
    "ADJCALLSTACK",
    "ATOMIC_FENCE",
    "WAVE_BARRIER",
    "SCHED_",
    "IGLP_OPT",
    "ENTER_PSEUDO_WM",
    "EXIT_PSEUDO_WM",
];

pub(super) fn spell(site: &Site, code: &mut Code) -> Option<()> {
    let name = site.opcode.name;
    if site.results.is_empty() && starts_with_any(name, &WITHOUT_EFFECT) {
        return Some(());
    }
    match site.op {
        Op::If | Op::Else | Op::Loop => return divergent_branch(site, code),
        Op::IfBreak => {
            let leaving = active_where(code, site.source(0)?)?;
            let left = code.read(site.source(1)?, code.threads())?;
            let all = code.int(IntOp::Or, leaving, left);
            code.write_all_threads(site.result(0)?, 0, all);
            return Some(());
        }
        Op::EndCf => return rejoin(code, site.source(0)?),
        Op::DropThreads => return kill(site, code),
        Op::InitExec | Op::InitExecFromInput => return initial_exec(site, code),
        _ => {}
    }
    if let Some(block) = site.source(0).and_then(Arg::block) {
        let when = branch_condition(code, name)?;
        code.branch_if(when, block);
        return Some(());
    }
    match name {
        "S_ENDPGM" | "S_ENDPGM_SAVED" => code.end(Ending::Stop),
        "SI_EARLY_TERMINATE_SCC0" => {
            let survives = code.scc()?;
            let when = code.not(survives);
            code.push(Operation::End { when, ending: Ending::Stop }, 1);
        }
        "ENDPGM_TRAP" | "SI_MASKED_UNREACHABLE" => {
            let exec = code.exec()?;
            let when = code.is_nonzero(exec);
            let ending = if name == "ENDPGM_TRAP" {
                Ending::Stop
            } else {
                Ending::Stuck(Name::new("a thread reaches code that is marked unreachable"))
            };
            code.push(Operation::End { when, ending }, 1);
        }
        "SI_RETURN" | "S_SETPC_B64_return" => leave(site, code, Ending::Return),
        "SI_RETURN_TO_EPILOG" => leave(site, code, Ending::HandOver),
        "S_TRAP" | "SIMULATED_TRAP" | "G_TRAP" => code.stuck("the function traps"),
        "SI_CALL" | "SI_CALL_ISEL" | "G_SI_CALL" => {
            let count = call(site, code, EventKind::Call)?;
            code.return_from_call(site, count, &site.implicit_writes);
        }
        _ if starts_with_any(name, &["SI_TCRETURN", "SI_CS_CHAIN"]) => {
            if name.starts_with("SI_CS_CHAIN") {
                let exec = code.read(site.source(3)?, code.threads())?;
                code.set_exec(exec);
                code.end_phase(Phase::Here);
            }
            call(site, code, EventKind::TailCall)?;
            code.end(Ending::HandOver);
        }
        _ => return None,
    }
    Some(())
}

fn branch_condition(code: &mut Code, name: &str) -> Option<Temp> {
    let tested = match name {
        "S_BRANCH" => return Some(code.truth(true)),
        "S_CBRANCH_SCC0" | "S_CBRANCH_SCC1" => code.scc()?,
        "S_CBRANCH_EXECZ" | "S_CBRANCH_EXECNZ" | "SI_WATERFALL_LOOP" => code.exec()?,
        "S_CBRANCH_VCCZ" | "S_CBRANCH_VCCNZ" => {
            let vcc = code.vcc();
            code.read(&vcc, code.threads())?
        }
        _ => return None,
    };
    let is_taken_on_zero = matches!(name, "S_CBRANCH_SCC0" | "S_CBRANCH_EXECZ" | "S_CBRANCH_VCCZ");
    Some(if is_taken_on_zero { code.is_zero(tested) } else { code.is_nonzero(tested) })
}

/// The mask of the active threads for which a condition holds.
fn active_where(code: &mut Code, condition: &Arg) -> Option<Temp> {
    let truth = code.read_truth(condition)?;
    Some(code.ballot(truth))
}

/// Lowering puts the restore at the start of the block, so what stands above the pseudo runs for all threads too.
fn rejoin(code: &mut Code, saved: &Arg) -> Option<()> {
    let exec = code.exec()?;
    let saved = code.read(saved, code.threads())?;
    let joined = code.int(IntOp::Or, exec, saved);
    code.set_exec(joined);
    code.end_phase(Phase::BlockStart);
    Some(())
}

/// `SI_IF`, `SI_ELSE` and `SI_LOOP`, and the intrinsics that they are before legalization.
fn divergent_branch(site: &Site, code: &mut Code) -> Option<()> {
    let exec_register = code.mask_register(&super::EXEC);
    let carried = Arg::Reg(code.hidden_like(exec_register.reg()?));
    let source = site.source(0)?;
    if site.op == Op::Else {
        let exec = code.exec()?;
        code.write(&carried, exec);
        rejoin(code, source)?;
    }
    let exec = code.exec()?;
    let staying = match site.op {
        Op::If => active_where(code, source)?,
        _ => {
            let done = code.read(if site.op == Op::Else { &carried } else { source }, code.threads())?;
            code.and_not(exec, done)
        }
    };
    if site.op != Op::Loop {
        let waiting = code.and_not(exec, staying);
        code.write_all_threads(site.results.last()?, 0, waiting);
    }
    let has_threads = code.is_nonzero(staying);
    let has_none = code.not(has_threads);
    if site.intrinsic.is_empty() {
        code.set_exec(staying);
        code.branch_if(if site.op == Op::Loop { has_threads } else { has_none }, site.source(1)?.block()?);
        return Some(());
    }
    // %1:_(s1), %2:_(s64) = G_INTRINSIC intrinsic(@llvm.amdgcn.if), %0; G_BRCOND %1, %bb.1
    code.write_all_threads(site.result(0)?, 0, if site.op == Op::Loop { has_none } else { has_threads });
    code.write(&carried, staying);
    code.end_phase(Phase::Here);
    let staying = code.read(&carried, code.threads())?;
    code.set_exec(staying);
    code.end_phase(Phase::BlockEnd);
    Some(())
}

/// A demoted thread only goes on to help its quad, which the instructions that ask for whole quads see to.
fn kill(site: &Site, code: &mut Code) -> Option<()> {
    let survives = if site.opcode.name.starts_with("SI_KILL_F32") {
        let (a, b) = (code.read(site.source(0)?, 32)?, code.read(site.source(1)?, 32)?);
        // LLVM's condition codes are the relations that they accept. From 16 on they do not care about NaNs.
        code.compare_floats(site.source(2)?.imm()? as u64 & 15, a, b)?
    } else {
        let truth = code.read_truth(site.source(0)?)?;
        if site.source(1).and_then(Arg::imm).unwrap_or(0) == 0 { truth } else { code.not(truth) }
    };
    let survivors = code.ballot(survives);
    code.set_exec(survivors);
    if site.opcode.name.ends_with("TERMINATOR") {
        code.mark_terminator();
    }
    Some(())
}

fn initial_exec(site: &Site, code: &mut Code) -> Option<()> {
    let threads = code.threads();
    let mask = if site.op == Op::InitExec {
        code.read(site.source(0)?, threads)?
    } else {
        let shift = u32::try_from(site.source(1)?.imm()?).ok()?;
        let count = code.read_at(site.source(0)?, shift, 7)?;
        let one = code.constant(1, threads);
        let bit = code.shift(IntOp::ShiftLeft, one, count);
        let below = code.add_constant(bit, -1);
        let is_full = code.int_with(IntOp::Equal, count, threads.into());
        code.constant_if(is_full, u64::MAX, below)
    };
    code.set_exec(mask);
    code.end_phase(Phase::BlockStart);
    Some(())
}

/// The registers that carry arguments or results.
fn passed(site: &Site) -> Vec<RegArg> {
    let is_passed = |reg: &&RegArg| {
        // A kernel's prologue adds the wave's offset to the scratch descriptor.
        let is_descriptor = reg.reg.is_unit() && numbered(reg.reg) == Some((SGPR, 0)) && reg.bits == 128;
        reg.reg.is_unit() && !reg.reg.is_exec() && reg.reg != SCC && !is_descriptor
    };
    site.implicit_reads.iter().filter(is_passed).cloned().collect()
}

fn leave(site: &Site, code: &mut Code, ending: Ending) {
    code.show_registers(Site::RETURN, EventKind::Plain, &passed(site), Vec::new());
    code.end(ending);
}

fn call(site: &Site, code: &mut Code, kind: EventKind) -> Option<Temp> {
    let address = code.read(site.source(0)?, 64)?;
    Some(code.show_registers("a call", kind, &passed(site), vec![(Name::new("the callee's address"), address)]))
}
