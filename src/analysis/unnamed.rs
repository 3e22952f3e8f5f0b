//! What instructions read and write on a CPU without having it as an operand.

use crate::mir::{BlockIdx, Function, Instr, InstrFlags, InstrIdx, RegOperand};
use crate::target::{Op, Reg, RegPart};

#[derive(Default)]
pub struct Unnamed {
    /// What each return hands back to the caller.
    restored: Vec<Reg>,
    /// The first instruction of each landing pad, which stands for the unwinder's write of these units.
    exceptions: Vec<(InstrIdx, Reg)>,
}

impl Unnamed {
    pub fn new(function: &Function) -> Self {
        if !function.has_uneven_lanes() || function.entry().is_none() {
            return Self::default();
        }
        let mut exceptions = Vec::new();
        for block in function.block_indices().filter(|&block| function.is_landing_pad(block)) {
            let Some(first) = function.instrs_of(block).find(|&at| function.op(at) != Op::Phi) else { continue };
            let given = function.target.convention().exception_units();
            let listed = function.live_ins(block).into_iter().map(|(unit, _)| unit);
            exceptions.extend(listed.filter(|unit| given.contains(unit)).map(|unit| (first, unit)));
        }
        Self { restored: restored_units(function), exceptions }
    }

    pub fn reads(&self, function: &Function, at: InstrIdx) -> impl Iterator<Item = RegPart> {
        let units = if function.op(at) == Op::Return { &self.restored[..] } else { &[] };
        units.iter().map(|&unit| RegPart::unit(unit))
    }

    /// They come before all else that the instruction does.
    pub fn writes(&self, at: InstrIdx) -> impl Iterator<Item = RegPart> {
        self.exceptions.iter().filter(move |(first, _)| *first == at).map(|&(_, unit)| RegPart::unit(unit))
    }
}

/// Once the frame is lowered, the entry lists the callee-saved registers that the function saves.
fn restored_units(function: &Function) -> Vec<Reg> {
    if !function.instrs().any(|instr| instr.flags.contains(InstrFlags::FRAME_SETUP)) {
        return Vec::new();
    }
    let mut saved = function.target.convention().callee_saved();
    // Other conventions save more: frame-setup PUSH64r killed $rsi
    let is_save = |instr: &&Instr| instr.flags.contains(InstrFlags::FRAME_SETUP);
    let pushed: Vec<RegPart> =
        function.parts(function.instrs().filter(is_save).flat_map(|instr| instr.reads())).collect();
    for instr in function.instrs().filter(|instr| instr.flags.contains(InstrFlags::FRAME_DESTROY)) {
        let popped = instr.explicit_defs().filter_map(RegOperand::physical).filter(|part| pushed.contains(part));
        saved.extend(popped.flat_map(RegPart::pieces).map(|(unit, _)| unit));
    }
    let listed = function.live_ins(BlockIdx::ENTRY).into_iter().map(|(unit, _)| unit);
    let mut restored: Vec<Reg> = listed.filter(|unit| saved.contains(unit)).collect();
    // ARM pops the return address into `$pc`.
    if let Some(address) = function.target.convention().return_address()
        && function.instrs().any(|instr| instr.op == Op::Return && instr.explicit_defs().next().is_some())
    {
        restored.retain(|&unit| !address.pieces().any(|(own, _)| own == unit));
    }
    restored
}
