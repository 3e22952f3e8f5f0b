//! Instructions that only carry values about: copies, tuple builders, spills and reloads.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::mir::{Flags, Function, Instr, InstrIdx, Operand, OperandKind};
use crate::target::{LaneMask, LaneRange, Op, Reg, RegRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Lanes(RegRange),
    Immediate(i64),
    /// An operand marked `undef`.
    Undef,
    /// A symbol, an address or a register that is not modelled.
    Opaque,
}

impl Source {
    pub fn of(function: &Function, operand: &Operand) -> Self {
        match &operand.kind {
            OperandKind::Reg(reg) if reg.flags.has(Flags::UNDEF) && !reg.reg.is_exec() => Self::Undef,
            OperandKind::Reg(reg) => function.range(reg).map_or(Self::Opaque, Self::Lanes),
            OperandKind::Imm(value) => Self::Immediate(*value),
            _ => Self::Opaque,
        }
    }

    pub fn lanes(self) -> Option<RegRange> {
        if let Self::Lanes(range) = self { Some(range) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub to: RegRange,
    pub from: Source,
}

/// Knows which stack slots are spill slots: those that nothing but spills and reloads touch.
pub struct Moves {
    spill_slots: FxHashSet<Reg>,
}

impl Moves {
    pub fn new(function: &Function) -> Self {
        let (mut spill_slots, mut escaped) = (FxHashSet::default(), FxHashSet::default());
        for at in function.instr_indices().filter(|&at| function.target.is_amdgpu() && function.outline(at).names_slot)
        {
            let instr = function.instr(at);
            match (instr.op, slot_access(function, instr)) {
                // A frame access that is never stored to here reads an argument.
                (Op::Scratch { store: false }, Some(_)) | (Op::Bundle | Op::Debug, _) => {}
                (_, Some((slot, _))) => _ = spill_slots.insert(slot.reg),
                (_, None) => {
                    escaped.extend(slot_operand(instr));
                    let numbers = instr.memory.of(function.text(at)).split("%stack.").skip(1);
                    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
                    escaped.extend(numbers.filter_map(number).map(|number| Reg::slot(number, false)));
                }
            }
        }
        spill_slots.retain(|slot| !escaped.contains(slot));
        Self { spill_slots }
    }

    /// For a spill or reload: the lanes of its slot, and its register operand.
    pub fn spill<'a>(&self, function: &Function, instr: &'a Instr) -> Option<(RegRange, &'a Operand)> {
        slot_access(function, instr).filter(|(slot, _)| self.spill_slots.contains(&slot.reg))
    }

    /// What the instruction carries, in order. Empty if it computes something. PHIs are left to the caller.
    pub fn transfers(&self, function: &Function, at: InstrIdx) -> SmallVec<[Transfer; 2]> {
        let may_carry = !matches!(function.op(at), Op::Other | Op::ThreadTest | Op::Barrier);
        may_carry.then(|| self.try_transfers(function, function.instr(at))).flatten().unwrap_or_default()
    }

    fn try_transfers(&self, function: &Function, instr: &Instr) -> Option<SmallVec<[Transfer; 2]>> {
        let result = || function.range(instr.result()?);
        let source = |operand| Source::of(function, operand);
        let part = |value, index: &Operand| match index.kind {
            OperandKind::SubregIndex(index) => Some(Transfer { to: result()?.select(index), from: source(value) }),
            _ => None,
        };
        let mut sources = instr.sources();
        match instr.op {
            Op::Move | Op::WholeWaveMove => {
                let from = match source(sources.next()?) {
                    Source::Immediate(value) if instr.opcode.name == "S_MOVK_I32" => {
                        Source::Immediate((value as i16).into())
                    }
                    from => from,
                };
                Some(smallvec![Transfer { to: result()?, from }])
            }
            Op::DualMove => {
                let results = instr.defs().filter(|def| !def.is_implicit());
                results
                    .zip(sources)
                    .map(|(to, from)| Some(Transfer { to: function.range(to)?, from: source(from) }))
                    .collect()
            }
            Op::Spill { store, .. } | Op::Scratch { store } => {
                let (slot, register) = self.spill(function, instr)?;
                let (to, from) = if store { (slot, source(register)) } else { (result()?, Source::Lanes(slot)) };
                Some(smallvec![Transfer { to, from }])
            }
            Op::RegSequence if function.target.is_amdgpu() => {
                std::iter::from_fn(|| Some(part(sources.next()?, sources.next()?))).collect()
            }
            Op::InsertSubreg if function.target.is_amdgpu() => {
                let base = Transfer { to: result()?, from: source(sources.next()?) };
                Some(smallvec![base, part(sources.next()?, sources.next()?)?])
            }
            _ => None,
        }
    }
}

fn slot_operand(instr: &Instr) -> impl Iterator<Item = Reg> {
    instr
        .operands
        .iter()
        .filter_map(|operand| if let OperandKind::Slot(slot) = operand.kind { Some(slot) } else { None })
}

fn slot_access<'a>(function: &Function, instr: &'a Instr) -> Option<(RegRange, &'a Operand)> {
    let (slot, first_lane) = match instr.op {
        Op::Spill { .. } => (slot_operand(instr).next()?, 0),
        // Before frame lowering these opcodes, with a slot for an address, access local variables.
        Op::Scratch { .. } if slot_operand(instr).next().is_none() => instr.memory_slot?,
        _ => return None,
    };
    let register = instr.operands.first()?;
    let halves = function.range(register.reg()?)?.lanes.halves;
    let fits = u32::from(first_lane) + u32::from(halves.div_ceil(2)) <= u32::from(LaneMask::MAX_LANES);
    fits.then(|| (RegRange { reg: slot, lanes: LaneRange { first_half: 2 * first_lane, halves } }, register))
}
