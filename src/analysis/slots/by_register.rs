//! Spill slots on a CPU. A slot has the lanes of the registers that are spilled to it, and memory operands say what any
//! instruction does to it:
//!
//! ```text
//! %3 = ADD32rm %2, %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{SlotAccess, Spill, SpillCounts};
use crate::mir::{Function, Instr, MemoryFlags, Operand, Pointer, Traits};
use crate::target::{Effects, LaneMask, Op, Reg, RegPart};

#[derive(Default)]
struct Slot {
    /// Those of the widest register that is spilled to it.
    lanes: u8,
    is_stored: bool,
    is_loaded: bool,
    /// Its address is taken, or it is accessed in pieces.
    is_obscure: bool,
    /// Some instruction has it as an operand, so the frame is not lowered and no use of its address is hidden.
    is_operand: bool,
    is_followed: bool,
    is_for_spills: bool,
    offset: Option<i64>,
}

pub struct Slots {
    slots: FxHashMap<Reg, Slot>,
}

/// The slots that an instruction loads from, or stores to.
fn accessed(instr: &Instr, flags: MemoryFlags) -> impl Iterator<Item = Reg> {
    let operands = if instr.op == Op::Bundle { &[][..] } else { &instr.memory_operands };
    operands.iter().filter(move |memory| memory.flags.contains(flags)).filter_map(|memory| match memory.pointer {
        Pointer::Slot(slot) => Some(slot),
        _ => None,
    })
}

/// The registers that a plain load or store moves, from the lowest address.
fn data_operands<'a>(function: &Function, instr: &'a Instr) -> SmallVec<[&'a Operand; 2]> {
    let count = if instr.opcode.has(Effects::MOVES_PAIR) { 2 } else { 1 };
    match instr.op {
        Op::Scratch { store: true } => instr.sources().skip(instr.opcode.data.into()).take(count).collect(),
        // The stack pointer is no data: $sp, $fp, $lr = LDPXpost $sp, 2
        Op::Scratch { store: false } => {
            let is_data = |operand: &&Operand| {
                let is_base = |reg: Reg| reg.is_unit() && function.target.convention().is_reserved(reg);
                operand.reg().is_some_and(|def| def.is_def() && !def.is_implicit() && !is_base(def.reg))
            };
            instr.operands.iter().filter(is_data).take(count).collect()
        }
        _ => SmallVec::new(),
    }
}

fn lane_count(function: &Function, register: &Operand) -> u8 {
    register.reg().and_then(|reg| function.part(reg)).map_or(1, RegPart::lane_count)
}

impl Slots {
    pub fn new(function: &Function) -> Self {
        let mut this = Self { slots: FxHashMap::default() };
        let mut last_store = FxHashMap::default();
        for at in
            function.instrs_with(Traits::NAMES_SLOT).filter(|&at| !matches!(function.op(at), Op::Debug | Op::Bundle))
        {
            let instr = function.instr(at);
            this.note(function, instr);
            for slot in accessed(instr, MemoryFlags::LOAD) {
                last_store.remove(&slot);
            }
            // A scalable tuple is spilled in several stores, each of which names the start of the slot.
            let is_scalable = instr.memory_operands.iter().any(|memory| memory.value_type.is_none());
            for slot in accessed(instr, MemoryFlags::STORE) {
                if last_store.insert(slot, function.block_of(at)) == Some(function.block_of(at)) && is_scalable {
                    this.slots.entry(slot).or_default().is_obscure = true;
                }
            }
        }
        if !this.slots.is_empty() {
            this.decide(function);
        }
        this
    }

    fn note(&mut self, function: &Function, instr: &Instr) {
        let lanes = data_operands(function, instr).iter().map(|register| lane_count(function, register)).max();
        for memory in &instr.memory_operands {
            let Some(reg) = memory.pointer.slot() else { continue };
            let slot = self.slots.entry(reg).or_default();
            slot.lanes = slot.lanes.max(lanes.unwrap_or(1));
            slot.is_stored |= memory.flags.contains(MemoryFlags::STORE);
            slot.is_loaded |= memory.flags.contains(MemoryFlags::LOAD);
            slot.is_obscure |= memory.offset != 0 || memory.pointer != Pointer::Slot(reg);
        }
        for reg in instr.slot_operands() {
            let slot = self.slots.entry(reg).or_default();
            slot.is_operand = true;
            slot.is_obscure |= instr.memory_operands.iter().all(|memory| memory.pointer.slot() != Some(reg));
        }
    }

    /// Settles which slots are spill slots, and which are followed like registers.
    fn decide(&mut self, function: &Function) {
        for object in function.body.tables().frame {
            self.slots.entry(object.slot).and_modify(|slot| slot.offset = object.offset);
        }
        for (reg, slot) in self.slots.iter_mut().filter(|(reg, _)| !reg.is_fixed_slot()) {
            let looks_like_spill_slot = slot.is_stored && slot.is_loaded && !slot.is_obscure;
            slot.is_for_spills = match function.body.properties.variables {
                Some(count) => *reg >= Reg::slot(count),
                None => looks_like_spill_slot,
            };
            slot.is_followed = slot.is_for_spills && !slot.is_obscure || looks_like_spill_slot && slot.is_operand;
        }
    }

    fn followed(&self, reg: Reg) -> Option<&Slot> {
        self.slots.get(&reg).filter(|slot| slot.is_followed)
    }

    pub fn spills<'a>(&self, function: &Function, instr: &'a Instr) -> SmallVec<[Spill<'a>; 2]> {
        let mut spills = SmallVec::new();
        if !instr.traits.contains(Traits::NAMES_SLOT) {
            return spills;
        }
        let registers = data_operands(function, instr);
        let mut slots: SmallVec<[Reg; 2]> = accessed(instr, MemoryFlags::empty()).collect();
        // A pass that joins two spills lists their slots in the order in which it met them.
        let offset = |reg: &Reg| self.slots.get(reg).and_then(|slot| slot.offset);
        slots.sort_by_key(offset);
        if slots.len() != registers.len() || slots.len() > 1 && slots.iter().any(|reg| offset(reg).is_none()) {
            return spills;
        }
        for (reg, register) in slots.into_iter().zip(registers).filter(|&(reg, _)| self.followed(reg).is_some()) {
            spills.push(Spill { slot: RegPart::new(reg, LaneMask::run(0, lane_count(function, register))), register });
        }
        spills
    }

    /// Registers of several widths may share a slot, so a store overwrites all of it.
    pub fn accesses(&self, function: &Function, instr: &Instr) -> SmallVec<[SlotAccess; 2]> {
        let mut accesses = SmallVec::new();
        if !instr.traits.contains(Traits::NAMES_SLOT) {
            return accesses;
        }
        let spills = self.spills(function, instr);
        for (flags, is_store) in [(MemoryFlags::LOAD, false), (MemoryFlags::STORE, true)] {
            for reg in accessed(instr, flags) {
                let Some(slot) = self.followed(reg) else { continue };
                let part = match spills.iter().find(|spill| spill.slot.reg == reg) {
                    Some(reload) if !is_store => reload.slot,
                    _ => RegPart::new(reg, LaneMask::run(0, slot.lanes)),
                };
                accesses.push(SlotAccess { part, is_store });
            }
        }
        accesses
    }

    pub fn counts(&self, function: &Function) -> SpillCounts {
        let mut counts = SpillCounts::default();
        let is_for_spills = |reg: Reg| self.slots.get(&reg).is_some_and(|slot| slot.is_for_spills);
        for instr in function.instrs_with(Traits::NAMES_SLOT).map(|at| function.instr(at)) {
            counts.spills += u32::from(accessed(instr, MemoryFlags::STORE).any(is_for_spills));
            counts.reloads += u32::from(accessed(instr, MemoryFlags::LOAD).any(is_for_spills));
        }
        counts
    }
}
