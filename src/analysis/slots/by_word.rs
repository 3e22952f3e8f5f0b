//! Spill slots on a target whose lanes are words. A slot has a lane for each of its words, and nothing but spills and
//! reloads may touch it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Spill, SpillCounts};
use crate::mir::{Function, Instr, Traits};
use crate::target::{Effects, LaneMask, Op, Reg, RegPart};

pub struct Slots {
    spill_slots: FxHashSet<Reg>,
    /// For a slot whose memory operands leave out the offset within it: the instructions' offset of its start.
    slot_starts: FxHashMap<Reg, i64>,
}

impl Slots {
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

    pub fn counts(&self, function: &Function) -> SpillCounts {
        let mut counts = SpillCounts::default();
        for instr in function.instrs() {
            // An SGPR may be spilled to a thread of a VGPR, and names no slot then.
            let is_spill = instr.opcode.has(Effects::SPILL_PSEUDO)
                || instr.traits.contains(Traits::NAMES_SLOT) && self.spill(function, instr).is_some();
            if !is_spill {
                continue;
            }
            if instr.op.may_store_to_slot() || instr.op == Op::WriteLane {
                counts.spills += 1;
            } else {
                counts.reloads += 1;
            }
        }
        counts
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
