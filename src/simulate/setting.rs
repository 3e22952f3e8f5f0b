//! What all stages of a function must agree on for their runs to be compared: the frame, above all.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::cpu::{CpuSetting, looks_lowered};
use super::kernel::Kernel;
use super::stack::Stack;
use crate::mir::{FrameObject, Function, Operand, Traits};
use crate::model::Model;
use crate::target::{Effects, Op, Reg, RegPart, VECTOR_SCALE};
use crate::trace::{StageIdx, Timeline};

/// The pass that gives frame objects their places, and saves what the caller expects back, in either pass manager.
const FRAME_LOWERING: [&str; 2] = ["prologepilog", "prolog-epilog"];
/// Where a GPU's function that is called finds its frame. It is aligned for any object.
const CALLEE_FRAME: u64 = 1 << 20;
/// Keeps an access that strays from one unplaced object out of the next.
const GAP: u64 = 4096;
const MOST_CONSTANTS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub address: u64,
    pub size: u64,
    /// Whether llc chose the place.
    pub is_final: bool,
}

#[derive(Default)]
pub struct Setting {
    pub stack: Stack,
    /// `None` on a GPU.
    pub cpu: Option<CpuSetting>,
    stack_pointer_scale: u64,
    objects: FxHashMap<Reg, Placed>,
    /// The same, each far from the others.
    pub spread_objects: FxHashMap<Reg, Placed>,
    /// The objects that the first stage has, and that are therefore no spill slots.
    pub variables: Vec<Reg>,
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
        // The largest size and alignment that each object has in any stage.
        let mut sizes = BTreeMap::new();
        let mut lowered_frame = Vec::new();
        let mut functions = Vec::new();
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
            if functions.is_empty() {
                setting.constants = constants(&function);
                setting.variables = stage.body.tables().frame.iter().map(|object| object.slot).collect();
                if looks_lowered(&function) {
                    setting.lowered_from = Some(at);
                    lowered_frame = stage.body.tables().frame;
                }
            }
            is_called |= function.instr_indices().any(|at| function.op(at) == Op::Return);
            scale = scale.or_else(|| stack_pointer_scale(&function));
            setting.learn_from_code(&function);
            for object in stage.body.tables().frame {
                let (size, alignment) = sizes.entry(object.slot).or_insert((0, 1));
                let scale = if object.has_own_stack && function.has_uneven_lanes() { VECTOR_SCALE } else { 1 };
                *size = object.size.unwrap_or(0).saturating_mul(scale).max(*size);
                *alignment = object.alignment.max(*alignment);
            }
            functions.push((at, function));
        }
        let lowered = functions.iter().position(|&(at, _)| setting.is_lowered(at));
        setting.cpu = CpuSetting::new(timeline, &functions, lowered);
        // With the frame at 0, it does not matter what the stack pointer counts.
        setting.stack_pointer_scale = scale.unwrap_or(1);
        setting.stack = match &setting.cpu {
            Some(cpu) => Stack::of_cpu(cpu.word, cpu.cpu.pushes_return_address),
            None => Stack::of_gpu(if is_called && scale.is_some() { CALLEE_FRAME } else { 0 }),
        };
        let room = setting.stack.unplaced.end - setting.stack.unplaced.start;
        if let Some(cpu) = &mut setting.cpu
            && sizes.values().fold(0, |sum: u64, &(size, _)| sum.saturating_add(size)) > room / 2
        {
            cpu.obstacle = Some("the frame is larger than the simulator's stack");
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
        let mut next = self.stack.unplaced.start;
        let room = self.stack.unplaced.end - self.stack.unplaced.start;
        for (&slot, &(size, alignment)) in sizes {
            let size = size.min(room);
            let address = next.next_multiple_of(alignment.clamp(1, room));
            self.objects.insert(slot, Placed { address, size, is_final: false });
            next = address + size + GAP;
        }
        self.spread_objects = self.objects.clone();
        let is_final = self.cpu.as_ref().is_none_or(|cpu| !cpu.has_shifted_frame);
        for object in lowered_frame.iter().filter(|object| !object.has_own_stack) {
            if let (Some(size), Some(offset)) = (object.size, object.offset) {
                let address = self.stack.frame.wrapping_add_signed(offset);
                self.objects.insert(object.slot, Placed { address, size, is_final });
            }
        }
    }

    /// The objects of one stage. A fixed object has its place from the start, and its number may change.
    pub fn objects_of(&self, function: &Function) -> FxHashMap<Reg, Placed> {
        let mut objects = FxHashMap::default();
        for object in function.body.tables().frame {
            let placed = match object.offset {
                Some(offset) if object.slot.is_fixed_slot() => {
                    let address = self.stack.frame.wrapping_add_signed(offset);
                    Some(Placed { address, size: object.size.unwrap_or(0), is_final: true })
                }
                // Colouring gives a spill slot's number to one of another size.
                _ if self.cpu.is_some() && !self.variables.contains(&object.slot) => {
                    self.spread_objects.get(&object.slot).copied()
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

    /// The width of a CPU's addresses.
    pub fn word(&self) -> u8 {
        self.cpu.as_ref().map_or(64, |cpu| cpu.word)
    }

    /// Why a stage cannot be run.
    pub fn obstacle(&self, stage: StageIdx) -> Option<&'static str> {
        let cpu = self.cpu.as_ref()?;
        if cpu.obstacle.is_none() && cpu.callees_pop && self.is_lowered(stage) {
            return Some("a callee moves the stack pointer, and this stage does not say how far");
        }
        cpu.obstacle
    }

    /// The address in a thread's own memory that a value of the stack pointer stands for.
    pub fn address_in_thread(&self, stack_pointer: u64) -> u64 {
        stack_pointer / self.stack_pointer_scale
    }

    pub fn stack_pointer(&self, is_lowered: bool) -> u64 {
        self.stack_pointer_scale * if is_lowered { self.stack.frame } else { self.stack.early_pointer }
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
