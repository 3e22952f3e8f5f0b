//! A scalar that changes in a divergent loop and is read by vector code after it. Each thread wants the value from
//! the round in which it left, and gets that of the last round.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::analysis::exec::{Dependence, dependence};
use crate::check::{Fault, Rule, Severity};
use crate::mir::{InstrIdx, LoopIdx};
use crate::target::{Bank, Op, Reg, RegRange};

const MOST_VISITS: usize = 64;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let (function, cfg) = (subject.function, subject.stage.cfg());
    let divergent: FxHashSet<LoopIdx> = subject.exec.divergent_loops().collect();
    let mut faults = Vec::new();
    for block in function.block_indices().filter(|_| !divergent.is_empty()) {
        for the_loop in cfg.loops_around(block).filter(|around| divergent.contains(around)) {
            for def in function.instrs_of(block) {
                // A compare's result has no bit for the threads that left in an earlier round.
                let compared = function
                    .instr(def)
                    .result()
                    .filter(|_| function.op(def) == Op::ThreadTest)
                    .and_then(|result| function.range(result));
                let compared =
                    compared.filter(|range| function.bank(range.reg) == Some(Bank::Sgpr) || range.reg == Reg::VCC_LO);
                let Some(range) = scalar_result(subject, def).or(compared) else { continue };
                if let Some(reader) = vector_reader(subject, the_loop, def, range).filter(|&reader| {
                    if compared.is_some() { !subject.is_move(reader) } else { varies(subject, the_loop, def) }
                }) {
                    let message = format!(
                        "{} reads the scalar {} after the divergent loop at bb.{}, so every thread gets the value of the last round, not of its own",
                        subject.opcode(reader),
                        range.short_name(),
                        function.block(cfg.header(the_loop)).number,
                    );
                    faults.push(
                        Fault::new(Rule::TemporalDivergence, Severity::Warning, message).at(function, reader).with(
                            function,
                            [def],
                            "changes it in each round",
                        ),
                    );
                }
            }
        }
    }
    faults
}

/// The SGPRs that an instruction writes, unless they hold one bit for each thread.
fn scalar_result(subject: &Subject, at: InstrIdx) -> Option<RegRange> {
    let (function, instr) = (subject.function, subject.function.instr(at));
    let is_mask = instr.regs().any(|reg| reg.reg.is_exec() && !reg.is_implicit())
        || !matches!(instr.op, Op::Other | Op::Move | Op::Phi | Op::Logic(_) | Op::Not | Op::Select | Op::RegSequence);
    function.range(instr.result()?).filter(|range| !is_mask && function.bank(range.reg) == Some(Bank::Sgpr))
}

/// A vector instruction outside the loop that takes the value, directly or through scalar code.
fn vector_reader(subject: &Subject, the_loop: LoopIdx, def: InstrIdx, range: RegRange) -> Option<InstrIdx> {
    let (function, cfg) = (subject.function, subject.stage.cfg());
    let (mut work, mut seen) = (vec![(def, range)], FxHashSet::default());
    while let Some((def, range)) = work.pop().filter(|_| seen.len() < MOST_VISITS) {
        let outside = subject
            .stage
            .later_uses(def, range)
            .into_iter()
            .filter(|&at| !cfg.contains(the_loop, function.block_of(at)));
        for reader in outside.filter(|&at| seen.insert(at)) {
            let instr = function.instr(reader);
            let as_data =
                instr.sources().filter_map(|operand| function.range(operand.reg()?)).any(|read| read.overlaps(range));
            // A vector PHI copies at the end of its predecessor, which is still in the loop.
            if as_data && instr.op != Op::Phi && dependence(function, reader) == Dependence::Masked {
                return Some(reader);
            }
            work.extend(scalar_result(subject, reader).filter(|_| as_data).map(|result| (reader, result)));
        }
    }
    None
}

/// Whether the value depends on a scalar that arithmetic carries from round to round, and on no mask of threads.
fn varies(subject: &Subject, the_loop: LoopIdx, def: InstrIdx) -> bool {
    let (function, cfg) = (subject.function, subject.stage.cfg());
    let (mut inputs, mut work) = (FxHashMap::<InstrIdx, Vec<InstrIdx>>::default(), vec![def]);
    while let Some(at) = work.pop().filter(|_| inputs.len() < MOST_VISITS) {
        let instr = function.instr(at);
        if instr.result().is_some() && scalar_result(subject, at).is_none() {
            return false;
        }
        if let Entry::Vacant(entry) = inputs.entry(at) {
            let ranges =
                instr.regs().filter(|reg| reg.reads() && !reg.reg.is_exec()).filter_map(|reg| function.range(reg));
            let defs = ranges.flat_map(|range| subject.stage.reaching_defs(at, range));
            let inside: Vec<_> = defs.filter(|&def| cfg.contains(the_loop, function.block_of(def))).collect();
            work.extend(&inside);
            entry.insert(inside);
        }
    }
    let feeds_itself = |start: InstrIdx| {
        let (mut seen, mut work) = (FxHashSet::default(), vec![start]);
        while let Some(at) = work.pop() {
            work.extend(inputs.get(&at).into_iter().flatten().filter(|&&input| seen.insert(input)));
        }
        seen.contains(&start)
    };
    inputs.keys().any(|&at| !subject.is_move(at) && feeds_itself(at))
}
