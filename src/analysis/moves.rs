//! Instructions that only carry values about: copies, tuple builders, spills and reloads.

use smallvec::{SmallVec, smallvec};

use super::slots::{Slots, Spill};
use crate::mir::{Function, Instr, InstrIdx, Operand, OperandKind, RegFlags};
use crate::target::{Effects, LaneMask, Op, RegPart};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Lanes(RegPart),
    Immediate(i64),
    /// An operand marked `undef`.
    Undef,
    /// A symbol, an address or a register that is not modelled.
    Opaque,
}

impl Source {
    pub fn of(function: &Function, operand: &Operand) -> Self {
        match &operand.kind {
            OperandKind::Reg(reg) if reg.has(RegFlags::UNDEF) && !reg.reg.is_exec() => Self::Undef,
            OperandKind::Reg(reg) => function.part(reg).map_or(Self::Opaque, Self::Lanes),
            OperandKind::Imm(value) => Self::Immediate(*value),
            _ => Self::Opaque,
        }
    }

    pub fn lanes(self) -> Option<RegPart> {
        match self {
            Self::Lanes(part) => Some(part),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub to: RegPart,
    pub from: Source,
}

impl Transfer {
    /// The lanes of its source that end up in `wanted`, one by one.
    pub fn sources_of(self, wanted: RegPart) -> impl Iterator<Item = RegPart> {
        let indices = (0..self.to.lane_count()).map(LaneMask::lane);
        let indices = indices.filter(move |&index| self.to.select(index).overlaps(wanted));
        indices.filter_map(move |index| Some(self.from.lanes()?.select(index)))
    }
}

pub type Transfers = SmallVec<[Transfer; 2]>;

pub struct Moves {
    slots: Slots,
}

impl Moves {
    pub fn new(function: &Function) -> Self {
        Self { slots: Slots::new(function) }
    }

    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// The instruction as a spill or reload. Of a pair, this is the first.
    pub fn spill<'a>(&self, function: &Function, instr: &'a Instr) -> Option<Spill<'a>> {
        self.slots.spills(function, instr).first().copied()
    }

    /// What the instruction carries, in order. Empty if it computes something. PHIs are left to the caller.
    pub fn transfers(&self, function: &Function, at: InstrIdx) -> Transfers {
        // The commonest are ruled out without a look at the instruction itself.
        if matches!(function.op(at), Op::Other | Op::ThreadTest | Op::Barrier) {
            return Transfers::new();
        }
        self.try_transfers(function, function.instr(at)).unwrap_or_default()
    }

    fn try_transfers(&self, function: &Function, instr: &Instr) -> Option<Transfers> {
        let source = |operand| Source::of(function, operand);
        match instr.op {
            // %1 = COPY %0
            // $sgpr0 = S_MOVK_I32 65535
            Op::Move | Op::WholeWaveMove => {
                let mut from = source(instr.moved()?);
                if let Source::Immediate(value) = from
                    && instr.opcode.has(Effects::SHORT_IMMEDIATE)
                {
                    from = Source::Immediate((value as i16).into());
                }
                Some(smallvec![Transfer { to: function.result_part(instr)?, from }])
            }
            // $vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx11 $vgpr2, 0
            Op::DualMove => {
                let mut transfers = Transfers::new();
                for (to, from) in instr.explicit_defs().zip(instr.sources()) {
                    transfers.push(Transfer { to: function.part(to)?, from: source(from) });
                }
                Some(transfers)
            }
            // SI_SPILL_V32_SAVE %0, %stack.0, …
            op if op.may_store_to_slot() => {
                let spills = self.slots.spills(function, instr).into_iter();
                Some(spills.map(|spill| Transfer { to: spill.slot, from: source(spill.register) }).collect())
            }
            // $vgpr0 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 4, 0 :: (load (s32) from %stack.0)
            op if op.may_load_from_slot() => {
                let mut transfers = Transfers::new();
                for reload in self.slots.spills(function, instr) {
                    let result = reload.register.reg().filter(|register| register.is_def())?;
                    transfers.push(Transfer { to: function.part(result)?, from: Source::Lanes(reload.slot) });
                }
                Some(transfers)
            }
            // %2 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
            Op::RegSequence => {
                let mut transfers = Transfers::new();
                let mut sources = instr.sources();
                while let (Some(value), Some(index)) = (sources.next(), sources.next()) {
                    transfers.push(insertion(function, instr, value, index)?);
                }
                Some(transfers)
            }
            // %2 = INSERT_SUBREG %0, %1, %subreg.sub1
            Op::InsertSubreg => {
                let base = Transfer { to: function.result_part(instr)?, from: source(instr.operand("supersrc")?) };
                Some(smallvec![base, insertion(function, instr, instr.operand("subsrc")?, instr.operand("subidx")?)?])
            }
            // %1 = SUBREG_TO_REG 0, %0, %subreg.sub_32
            Op::SubregToReg => {
                let [.., value, index] = instr.sources().collect::<SmallVec<[_; 3]>>()[..] else { return None };
                let rest = Transfer { to: function.result_part(instr)?, from: Source::Opaque };
                Some(smallvec![rest, insertion(function, instr, value, index)?])
            }
            // %1 = EXTRACT_SUBREG %0, %subreg.sub_32
            Op::ExtractSubreg => {
                let from = match source(instr.operand("supersrc")?) {
                    Source::Lanes(whole) => {
                        selected(function, whole, instr.operand("subidx")?).map_or(Source::Opaque, Source::Lanes)
                    }
                    other => other,
                };
                Some(smallvec![Transfer { to: function.result_part(instr)?, from }])
            }
            _ => None,
        }
    }
}

/// With an index that is not modelled, or is written as a number, it is not known where the value goes.
fn insertion(function: &Function, instr: &Instr, value: &Operand, index: &Operand) -> Option<Transfer> {
    let result = function.result_part(instr)?;
    match selected(function, result, index) {
        Some(to) => Some(Transfer { to, from: Source::of(function, value) }),
        None if function.target.registers().are_modelled() => Some(Transfer { to: result, from: Source::Opaque }),
        None => None,
    }
}

fn selected(function: &Function, whole: RegPart, index: &Operand) -> Option<RegPart> {
    match index.kind {
        OperandKind::SubregIndex(index) => function.select(whole, index),
        _ => None,
    }
}
