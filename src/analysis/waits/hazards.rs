//! Finds the instructions that run while an operation which they depend on may be outstanding.

use rustc_hash::FxHashSet;

use super::Waits;
use crate::mir::{Function, Instr, InstrIdx, MemoryFlags, Operand, RegFlags, RegOperand, Traits};
use crate::target::{Counter, Effects, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HazardKind {
    Reads(RegOperand),
    Overwrites(RegOperand),
    /// The operation loads into the workgroup's memory, though perhaps not at this address.
    ReadsLocalMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub at: InstrIdx,
    /// `None` for whatever the caller left outstanding.
    pub operation: Option<InstrIdx>,
    pub kind: HazardKind,
}

impl Waits {
    /// The first for each operation, in the order of the text.
    pub fn hazards(&self, function: &Function) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        let mut reported = FxHashSet::default();
        for block in function.block_indices() {
            let Some(mut flight) = self.on_entry[block].clone() else { continue };
            for at in function.instrs_of(block) {
                self.pass_wait(at, &mut flight);
                for (operation, counter) in flight.operations() {
                    if let Some(kind) = self.conflict(function, operation, counter, at)
                        && reported.insert(Some(operation))
                    {
                        hazards.push(Hazard { at, operation: Some(operation), kind });
                    }
                }
                if flight.has_callers
                    && let Some(argument) = read_argument(function, at)
                    && reported.insert(None)
                {
                    hazards.push(Hazard { at, operation: None, kind: HazardKind::Reads(argument) });
                }
                self.pass_work(function, at, &mut flight);
            }
        }
        hazards
    }

    /// Why the instruction at `at` must not run while the operation is on this counter.
    pub(super) fn conflict(
        &self,
        function: &Function,
        operation: InstrIdx,
        counter: Counter,
        at: InstrIdx,
    ) -> Option<HazardKind> {
        let (traffic, own_traffic) = (self.traffic.get(&operation)?, self.traffic.get(&at));
        let instr = function.instr(at);
        if traffic.fills_local_memory {
            let reads = own_traffic.is_some_and(|own| !own.fills_local_memory) && self.reads_local_memory(function, at);
            return if reads { Some(HazardKind::ReadsLocalMemory) } else { None };
        }
        let queue = traffic.result_queue.filter(|_| traffic.other_way != Some(counter));
        let keeps_order =
            queue.is_some() && own_traffic.is_some_and(|own| own.result_queue == queue && own.other_way.is_none());
        for result in function.parts(function.instr(operation).explicit_defs()) {
            // The results come first, and a read is the better reason.
            for operand in instr.operands.iter().rev().filter_map(Operand::reg) {
                let overlaps = function.part(operand).is_some_and(|part| part.overlaps(result));
                if !overlaps || !is_really_used(function, instr, operand) {
                    continue;
                }
                // A load of half a register names the whole as a source, and only keeps the other half.
                let only_keeps = operand.tied_to.is_some() && own_traffic.is_some();
                match operand.is_def() {
                    false if !only_keeps => return Some(HazardKind::Reads(*operand)),
                    true if !keeps_order => return Some(HazardKind::Overwrites(*operand)),
                    _ => {}
                }
            }
        }
        None
    }

    /// With alias information, LLVM may have proved that it is another part.
    fn reads_local_memory(&self, function: &Function, at: InstrIdx) -> bool {
        let instr = function.instr(at);
        let mut loads = instr.memory_operands.iter().filter(|memory| memory.flags.contains(MemoryFlags::LOAD));
        loads.any(|memory| self.counters.may_be_local(memory.address_space))
            && !instr.memory_span.of(function.text(at)).contains('!')
    }
}

/// Most implicit operands only keep a tuple alive. A callee waits for its arguments itself.
fn is_really_used(function: &Function, instr: &Instr, operand: &RegOperand) -> bool {
    if instr.opcode.has(Effects::EMITS_NO_CODE) && !instr.opcode.has(Effects::RETURNS_TO_EPILOG) {
        return false;
    }
    if !operand.is_def() && operand.has(RegFlags::UNDEF) {
        return false;
    }
    let is_call = instr.traits.contains(Traits::HAS_REGMASK);
    if !operand.is_implicit() {
        // The return address is written only as the call begins.
        return !(is_call && operand.is_def());
    }
    let returns = instr.op == Op::Return || instr.opcode.has(Effects::RETURNS_TO_EPILOG);
    !is_call && (returns || function.file_of(operand.reg).is_none())
}

fn read_argument(function: &Function, at: InstrIdx) -> Option<RegOperand> {
    let instr = function.instr(at);
    let arguments = function.live_ins(function.entry()?);
    let is_argument = |operand: &&RegOperand| {
        function.part(operand).is_some_and(|part| arguments.iter().any(|&(unit, lanes)| part.touches(unit, lanes)))
    };
    instr.reads().filter(|operand| is_really_used(function, instr, operand)).find(is_argument).copied()
}
