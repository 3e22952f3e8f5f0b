//! A scalar that changes in a divergent loop and is read by vector code after it. Each thread wants the value from
//! the round in which it left, and gets that of the last round.
//!
//! ```text
//! bb.1:
//!   %1:sreg_32 = PHI %0, %bb.0, %2, %bb.1
//!   %2:sreg_32 = S_ADD_I32 %1, 1               changes in each round
//!   SI_LOOP %4, %bb.1
//! bb.2:
//!   %5:vgpr_32 = V_MOV_B32_e32 %2              the reader
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::exec::{Dependence, dependence};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{InstrIdx, LoopIdx};
use crate::target::{Bank, Op, RegPart};

/// How many instructions one search looks at.
const MOST_VISITS: usize = 64;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let divergent: FxHashSet<LoopIdx> = subject.exec().divergent_loops().collect();
    let mut faults = Vec::new();
    for block in subject.function.block_indices() {
        for the_loop in subject.stage.cfg().loops_around(block).filter(|around| divergent.contains(around)) {
            faults.extend(subject.function.instrs_of(block).filter_map(|def| fault(subject, the_loop, def)));
        }
    }
    faults
}

fn fault(subject: &Subject, the_loop: LoopIdx, def: InstrIdx) -> Option<Fault> {
    let function = subject.function;
    let compared = compare_result(subject, def);
    let part = scalar_result(subject, def).or(compared)?;
    let reader = vector_reader(subject, the_loop, def, part)?;
    let is_wrong = if compared.is_some() { !subject.is_move(reader) } else { varies(subject, the_loop, def) };
    if !is_wrong {
        return None;
    }
    let message = format!(
        "{} reads the scalar {} after the divergent loop at bb.{}, so every thread gets the value of the last round, not of its own",
        subject.opcode(reader),
        part.short_name(),
        function.block(subject.stage.cfg().header(the_loop)).number,
    );
    Some(Fault::new(Severity::Warning, message).at(function, reader).with(
        function,
        Some(def),
        "changes it in each round",
    ))
}

/// `%1:sreg_64 = V_CMP_EQ_U32_e64 …` has no bit for the threads that left in an earlier round.
fn compare_result(subject: &Subject, at: InstrIdx) -> Option<RegPart> {
    let function = subject.function;
    if function.op(at) != Op::ThreadTest {
        return None;
    }
    let result = function.result_part(function.instr(at))?;
    let is_mask =
        function.bank(result.reg).is_some_and(Bank::is_scalar) || result.reg == function.target.wave?.condition[0];
    if is_mask { Some(result) } else { None }
}

/// The SGPRs that an instruction writes, unless they hold one bit for each thread.
fn scalar_result(subject: &Subject, at: InstrIdx) -> Option<RegPart> {
    let function = subject.function;
    let instr = function.instr(at);
    let is_plain =
        matches!(instr.op, Op::Other | Op::Move | Op::Phi | Op::Logic(_) | Op::Not | Op::Select | Op::RegSequence);
    if !is_plain || instr.regs().any(|operand| operand.reg.is_exec() && !operand.is_implicit()) {
        return None;
    }
    function.result_part(instr).filter(|result| function.bank(result.reg).is_some_and(Bank::is_scalar))
}

fn is_in_loop(subject: &Subject, the_loop: LoopIdx, at: InstrIdx) -> bool {
    subject.stage.cfg().contains(the_loop, subject.function.block_of(at))
}

/// A vector instruction outside the loop that takes the value, directly or through scalar code.
fn vector_reader(subject: &Subject, the_loop: LoopIdx, def: InstrIdx, part: RegPart) -> Option<InstrIdx> {
    let function = subject.function;
    let mut work = vec![(def, part)];
    let mut seen = FxHashSet::default();
    while seen.len() < MOST_VISITS
        && let Some((def, part)) = work.pop()
    {
        for reader in subject.stage.later_uses(def, part) {
            if is_in_loop(subject, the_loop, reader) || !seen.insert(reader) {
                continue;
            }
            let instr = function.instr(reader);
            if !function.parts(instr.source_regs()).any(|read| read.overlaps(part)) {
                continue;
            }
            // A vector PHI copies at the end of its predecessor, which is still in the loop.
            if instr.op != Op::Phi && dependence(function, reader) == Dependence::Masked {
                return Some(reader);
            }
            if let Some(result) = scalar_result(subject, reader) {
                work.push((reader, result));
            }
        }
    }
    None
}

/// Whether the value depends on a scalar that arithmetic carries from round to round, and on no mask of threads.
fn varies(subject: &Subject, the_loop: LoopIdx, def: InstrIdx) -> bool {
    let function = subject.function;
    let mut inputs = FxHashMap::<InstrIdx, Vec<InstrIdx>>::default();
    let mut work = vec![def];
    while inputs.len() < MOST_VISITS
        && let Some(at) = work.pop()
    {
        let instr = function.instr(at);
        if instr.result().is_some() && scalar_result(subject, at).is_none() {
            return false;
        }
        if inputs.contains_key(&at) {
            continue;
        }
        let parts = function.parts(instr.reads().filter(|operand| !operand.reg.is_exec()));
        let mut defs: Vec<InstrIdx> = parts.flat_map(|part| subject.stage.reaching_defs(at, part)).collect();
        defs.retain(|&def| is_in_loop(subject, the_loop, def));
        work.extend(&defs);
        inputs.insert(at, defs);
    }
    inputs.keys().any(|&at| !subject.is_move(at) && feeds_itself(&inputs, at))
}

/// `%2 = S_ADD_I32 %1, 1`, where `%1 = PHI %0, %bb.0, %2, %bb.1`.
fn feeds_itself(inputs: &FxHashMap<InstrIdx, Vec<InstrIdx>>, start: InstrIdx) -> bool {
    let mut seen = FxHashSet::default();
    let mut work = vec![start];
    while let Some(at) = work.pop() {
        for &input in inputs.get(&at).into_iter().flatten() {
            if seen.insert(input) {
                work.push(input);
            }
        }
    }
    seen.contains(&start)
}
