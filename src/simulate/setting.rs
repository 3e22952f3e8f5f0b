//! What all stages of a function must agree on for their runs to be compared: the frame, above all.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::kernel::Kernel;
use crate::mir::{FrameObject, Function, Operand, Traits};
use crate::model::Model;
use crate::target::{Effects, Op, Reg, RegPart};
use crate::trace::{StageIdx, Timeline};

/// The pass that gives frame objects their places, and saves what the caller expects back, in either pass manager.
const FRAME_LOWERING: [&str; 2] = ["prologepilog", "prolog-epilog"];
/// Where a function that is called finds its frame. It is aligned for any object.
const CALLEE_FRAME: u64 = 1 << 20;
/// These count from the start of the frame. Objects that get no place from llc have one here,
const UNPLACED_OBJECTS: u64 = 1 << 23;
/// and the stack pointer stands here until the frame is lowered.
const BEYOND_OBJECTS: u64 = 3 << 23;
pub const STACK_BYTES: u64 = 1 << 25;
/// Keeps an access that strays from one unplaced object out of the next.
const GAP: u64 = 256;
const MOST_CONSTANTS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub address: u64,
    pub size: u64,
    /// Whether llc chose the place.
    pub is_final: bool,
}

#[derive(Debug, Default)]
pub struct Setting {
    /// The address of the frame in each thread's own memory.
    pub frame: u64,
    stack_pointer_scale: u64,
    objects: FxHashMap<Reg, Placed>,
    lowered_from: Option<StageIdx>,
    /// The stages before this one have their banks open.
    banks_settled_from: StageIdx,
    /// What the function hands to an epilog. A late pass deletes the instruction that lists it.
    pub handed_over: Option<Vec<RegPart>>,
    /// The function turns threads on that its caller left off.
    pub wants_full_wave: bool,
    /// The source itself writes to a thread that it names, which may be one that the caller left off.
    pub writes_chosen_threads: bool,
    pub constants: Vec<u32>,
    /// `None` unless the function is known to be a kernel.
    pub kernel: Option<Kernel>,
}

impl Setting {
    pub fn new(model: &Model, timeline: &Timeline) -> Self {
        let mut setting = Self { stack_pointer_scale: 1, kernel: Kernel::of(model, timeline), ..Self::default() };
        let mut is_called = false;
        let mut scale = None;
        let mut sizes = BTreeMap::new();
        let mut lowered_frame = Vec::new();
        let mut is_first = true;
        for (at, stage) in timeline.stages.iter_enumerated() {
            if FRAME_LOWERING.contains(&stage.pass.name.as_str()) && setting.lowered_from.is_none() {
                setting.lowered_from = Some(timeline.last_change(at));
                lowered_frame = stage.body.tables().frame;
            }
            let Some(function) = model.function(stage) else { continue };
            let semantics = function.target.architecture.semantics;
            if semantics.leaves_banks_open(&stage.pass.name) {
                setting.banks_settled_from = at + 1;
            } else if semantics.settles_banks(&stage.pass.name) {
                setting.banks_settled_from = at;
            }
            if !stage.changed {
                continue;
            }
            if std::mem::take(&mut is_first) {
                setting.constants = constants(&function);
            }
            is_called |= function.instr_indices().any(|at| function.op(at) == Op::Return);
            scale = scale.or_else(|| stack_pointer_scale(&function));
            setting.learn_from_code(&function);
            for object in stage.body.tables().frame {
                let (size, alignment) = sizes.entry(object.slot).or_insert((0, 1));
                (*size, *alignment) = (object.size.unwrap_or(0).max(*size), object.alignment.max(*alignment));
            }
        }
        // With the frame at 0, it does not matter what the stack pointer counts.
        if let (true, Some(scale)) = (is_called, scale) {
            (setting.frame, setting.stack_pointer_scale) = (CALLEE_FRAME, scale);
        } else if let Some(scale) = scale {
            setting.stack_pointer_scale = scale;
        }
        setting.place_objects(&sizes, &lowered_frame);
        setting
    }

    fn learn_from_code(&mut self, function: &Function) {
        for at in function.instr_indices() {
            match function.op(at) {
                Op::InitExec | Op::InitExecFromInput => self.wants_full_wave = true,
                Op::WriteLane
                    if self.lowered_from.is_none() && function.instr(at).defs().any(|def| def.reg.is_virtual()) =>
                {
                    self.writes_chosen_threads |= !function.instr(at).opcode.has(Effects::SPILL_PSEUDO);
                }
                Op::Barrier if function.instr(at).opcode.has(Effects::RETURNS_TO_EPILOG) => {
                    self.handed_over = Some(function.instr(at).regs().filter_map(|reg| reg.physical()).collect());
                }
                _ => {}
            }
        }
    }

    fn place_objects(&mut self, sizes: &BTreeMap<Reg, (u64, u64)>, lowered_frame: &[FrameObject]) {
        let mut next = self.frame + UNPLACED_OBJECTS;
        for (&slot, &(size, alignment)) in sizes {
            let size = size.min(UNPLACED_OBJECTS);
            let address = next.next_multiple_of(alignment.min(UNPLACED_OBJECTS));
            self.objects.insert(slot, Placed { address, size, is_final: false });
            next = address + size + GAP;
        }
        for object in lowered_frame.iter().filter(|object| !object.has_own_stack) {
            if let (Some(size), Some(offset)) = (object.size, object.offset) {
                let address = self.frame.wrapping_add_signed(offset);
                self.objects.insert(object.slot, Placed { address, size, is_final: true });
            }
        }
    }

    /// The objects of one stage. A fixed object has its place from the start, and its number may change.
    pub fn objects_of(&self, function: &Function) -> FxHashMap<Reg, Placed> {
        let mut objects = FxHashMap::default();
        for object in function.body.tables().frame {
            let placed = match object.offset {
                Some(offset) if object.slot.is_fixed_slot() => {
                    let address = self.frame.wrapping_add_signed(offset);
                    Some(Placed { address, size: object.size.unwrap_or(0), is_final: true })
                }
                _ => self.objects.get(&object.slot).copied(),
            };
            objects.extend(placed.map(|placed| (object.slot, placed)));
        }
        objects
    }

    pub fn is_lowered(&self, stage: StageIdx) -> bool {
        self.lowered_from.is_some_and(|first| first <= stage)
    }

    pub fn has_open_banks(&self, stage: StageIdx) -> bool {
        stage < self.banks_settled_from
    }

    /// The first address above the objects of a frame that is not lowered.
    pub fn beyond_objects(&self) -> u64 {
        self.frame + BEYOND_OBJECTS
    }

    /// The address in a thread's own memory that a value of the stack pointer stands for.
    pub fn address_in_thread(&self, stack_pointer: u64) -> u64 {
        stack_pointer / self.stack_pointer_scale
    }

    pub fn stack_pointer(&self, is_lowered: bool) -> u64 {
        self.stack_pointer_scale * if is_lowered { self.frame } else { self.beyond_objects() }
    }
}

fn stack_pointer_scale(function: &Function) -> Option<u64> {
    let target = function.target;
    let stack = target.convention().stack_address_space();
    let on_stack =
        function.instrs().filter(|instr| instr.memory_operands.iter().any(|memory| memory.address_space == stack));
    let is_scaled =
        on_stack.filter_map(|instr| target.architecture.semantics.scales_stack_pointer(instr.opcode)).next()?;
    Some(if is_scaled { target.wave?.threads().into() } else { 1 })
}

fn constants(function: &Function) -> Vec<u32> {
    let immediates = function.instrs().flat_map(|instr| instr.sources().filter_map(Operand::imm));
    let distinct: BTreeSet<u32> = immediates.map(|value| value as u32).collect();
    distinct.into_iter().take(MOST_CONSTANTS).collect()
}

/// The objects whose address a stage takes, apart from spill slots.
pub fn addressed_slots(function: &Function) -> BTreeSet<Reg> {
    let takers =
        function.instrs_with(Traits::NAMES_SLOT).filter(|&at| !matches!(function.op(at), Op::Spill { .. } | Op::Debug));
    takers.flat_map(|at| function.instr(at).slot_operands()).collect()
}
