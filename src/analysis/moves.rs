//! Instructions that only carry values about: copies, tuple builders, spills and reloads.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::mir::{Function, Instr, InstrIdx, Operand, OperandKind, RegFlags, Traits};
use crate::target::{Effects, LaneMask, Op, Reg, RegPart};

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

/// A spill or a reload.
#[derive(Clone, Copy, Debug)]
pub struct Spill<'a> {
    pub slot: RegPart,
    pub register: &'a Operand,
}

/// Knows which stack slots are spill slots: those that nothing but spills and reloads touch.
pub struct Moves {
    spill_slots: FxHashSet<Reg>,
    /// For a slot whose memory operands leave out the offset within it: the instructions' offset of its start.
    slot_starts: FxHashMap<Reg, i64>,
}

impl Moves {
    pub fn new(function: &Function) -> Self {
        let mut spill_slots = FxHashSet::default();
        let mut escaped = FxHashSet::default();
        for at in function.instrs_with(Traits::NAMES_SLOT) {
            let instr = function.instr(at);
            match (instr.op, as_spill(function, instr, &FxHashMap::default())) {
                (Op::Bundle | Op::Debug, _) => {}
                // A frame access that is never stored to here reads an argument.
                (Op::Scratch { store: false }, Some(_)) => {}
                (_, Some(spill)) => {
                    spill_slots.insert(spill.slot.reg);
                }
                (_, None) => {
                    escaped.extend(instr.slot_operands());
                    escaped.extend(instr.memory_operands.iter().filter_map(|memory| memory.pointer.slot()));
                }
            }
        }
        spill_slots.retain(|slot| !escaped.contains(slot));
        Self { spill_slots, slot_starts: slot_starts(function) }
    }

    pub fn spill<'a>(&self, function: &Function, instr: &'a Instr) -> Option<Spill<'a>> {
        as_spill(function, instr, &self.slot_starts).filter(|spill| self.spill_slots.contains(&spill.slot.reg))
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
                let mut from = source(instr.source(0)?);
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
                let spill = self.spill(function, instr)?;
                Some(smallvec![Transfer { to: spill.slot, from: source(spill.register) }])
            }
            // $vgpr0 = SCRATCH_LOAD_DWORD_SADDR $sgpr32, 4, 0 :: (load (s32) from %stack.0)
            op if op.may_load_from_slot() => {
                let spill = self.spill(function, instr)?;
                Some(smallvec![Transfer { to: function.result_part(instr)?, from: Source::Lanes(spill.slot) }])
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
            _ => None,
        }
    }
}

/// With an index that is not modelled, or is written as a number, it is not known where the value goes.
fn insertion(function: &Function, instr: &Instr, value: &Operand, index: &Operand) -> Option<Transfer> {
    let result = function.result_part(instr)?;
    match index.kind {
        OperandKind::SubregIndex(index) => {
            Some(Transfer { to: result.select(index), from: Source::of(function, value) })
        }
        _ if function.target.registers().are_modelled() => Some(Transfer { to: result, from: Source::Opaque }),
        _ => None,
    }
}

/// Some spill code names only the slot for each of its words: `… $sgpr32, 4 :: (store (s32) into %stack.0)`.
fn slot_starts(function: &Function) -> FxHashMap<Reg, i64> {
    let mut accesses: FxHashMap<Reg, Vec<&Instr>> = FxHashMap::default();
    for at in function.instrs_with(Traits::NAMES_SLOT).filter(|&at| matches!(function.op(at), Op::Scratch { .. })) {
        if let Some((slot, _)) = function.instr(at).memory_slot() {
            accesses.entry(slot).or_default().push(function.instr(at));
        }
    }
    let base = |instr: &Instr| Some(instr.operand("soffset").or(instr.operand("saddr"))?.reg()?.reg);
    let mut starts = FxHashMap::default();
    let mut frame = None;
    for (slot, instrs) in accesses {
        // A register that is not reserved may hold another address at each access.
        let has_one_base =
            |instr: &&Instr| base(instr) == base(instrs[0]) && base(instr).is_none_or(|reg| function.is_reserved(reg));
        if !instrs.iter().all(|instr| has_one_base(instr) && instr.memory_operands[0].offset == 0) {
            continue;
        }
        let offsets = instrs.iter().filter_map(|instr| instr.operand("offset")?.imm());
        let (Some(first), Some(last)) = (offsets.clone().min(), offsets.max()) else { continue };
        if first == last {
            continue;
        }
        let object =
            frame.get_or_insert_with(|| function.body.tables().frame).iter().find(|object| object.slot == slot);
        if object.and_then(|object| object.size).is_some_and(|size| last.abs_diff(first) < size) {
            starts.insert(slot, first);
        }
    }
    starts
}

/// The instruction as a spill or reload, whatever else touches its slot.
fn as_spill<'a>(function: &Function, instr: &'a Instr, slot_starts: &FxHashMap<Reg, i64>) -> Option<Spill<'a>> {
    let (slot, first_lane) = match instr.op {
        Op::Spill { .. } => (instr.slot_operands().next()?, 0),
        // Before frame lowering these opcodes, with a slot for an address, access local variables.
        Op::Scratch { .. } if instr.slot_operands().next().is_none() => {
            let (slot, lane) = instr.memory_slot()?;
            match slot_starts.get(&slot) {
                Some(start) => (slot, u8::try_from((instr.operand("offset")?.imm()? - start) / 4).ok()?),
                None => (slot, lane),
            }
        }
        _ => return None,
    };
    let register = instr.operands.first()?;
    let part = function.part(register.reg()?)?;
    if first_lane.checked_add(part.lane_count())? > LaneMask::MAX_LANES {
        return None;
    }
    Some(Spill { slot: RegPart::new(slot, part.own_index().moved_up(first_lane)), register })
}
