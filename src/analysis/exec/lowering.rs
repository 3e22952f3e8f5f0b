//! Lowers a function to its mask program: blocks, PHIs, moves and calls. What computes a mask is in `mask_steps`.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::carriers::{Carriers, named_thread, other_threads_source};
use super::program::{EXEC_PLACES, Formula, Input, Place, PlaceIdx, Program, Step};
use crate::analysis::{Analysed, Source, Transfer};
use crate::mir::{BlockIdx, Function, Instr, InstrIdx, RegFlags, Traits};
use crate::target::{Bank, Clobbers, Effects, Lane, Op, Reg, RegPart, Wave};

/// Past this many steps, masks are no longer followed through the threads of VGPRs.
const MOST_STEPS: usize = 4_000_000;

pub(super) struct Lowering<'a> {
    stage: &'a Analysed,
    pub function: &'a Function,
    pub wave: &'static Wave,
    program: Program,
    place_indices: FxHashMap<Place, PlaceIdx>,
    carriers: Carriers,
    /// GlobalISel may give these the vector bank for a few stages.
    generic_masks: FxHashSet<Reg>,
    /// The instruction at hand.
    pub at: InstrIdx,
}

pub fn lower(stage: &Analysed, wave: &'static Wave) -> Program {
    let mut lowering = Lowering {
        stage,
        function: &stage.function,
        wave,
        program: Program::default(),
        place_indices: FxHashMap::default(),
        carriers: Carriers::new(stage),
        generic_masks: stage.function.generic_masks(),
        at: InstrIdx::new(0),
    };
    let exec_places = wave.exec.map(|unit| lowering.place(Place::Scalar(Lane::of_unit(unit))));
    debug_assert_eq!(exec_places, EXEC_PLACES);
    for block in stage.function.block_indices() {
        lowering.block(block);
    }
    lowering.program
}

/// A chain call takes its mask from an argument: `$exec = S_MOV_B64 $sgpr4_sgpr5` and then `SI_TCRETURN_CHAIN`.
fn mask_for_next_function(function: &Function, block: BlockIdx) -> Option<InstrIdx> {
    let last = function.instrs_of(block).rfind(|&at| function.op(at) != Op::Debug)?;
    if function.op(last) != Op::Barrier || !function.instr(last).opcode.has(Effects::TAKES_ANY_MASK) {
        return None;
    }
    let at = function.instrs_of(block).rfind(|&at| at < last && function.has(at, Traits::WRITES_EXEC))?;
    // The pseudo still has the mask among its operands.
    let is_lowered = !function.instr(last).opcode.has(Effects::SETS_MASK_FOR_GOOD);
    let takes_argument = match function.op(at) {
        Op::Move => function.instr(at).source_regs().next().is_some(),
        Op::Select => true,
        _ => false,
    };
    if is_lowered && takes_argument { Some(at) } else { None }
}

impl Lowering<'_> {
    pub fn place(&mut self, place: Place) -> PlaceIdx {
        *self.place_indices.entry(place).or_insert_with(|| self.program.places.push(place))
    }

    pub fn step(&mut self, to: Place, formula: Formula, inputs: [Input<PlaceIdx>; 2]) {
        let to = self.place(to);
        self.program.steps.push(Step { at: self.at, to, formula, inputs });
    }

    pub fn copy(&mut self, to: Place, from: Input<PlaceIdx>) {
        self.step(to, Formula::Copy, [from, Input::Foreign]);
    }

    /// Whether a register can hold a mask as a whole. Wide generic values cannot, and are many.
    pub fn is_scalar(&self, reg: Reg) -> bool {
        match self.function.bank(reg) {
            Some(Bank::Scalar(_)) => true,
            Some(Bank::Special) => reg != self.wave.scalar_flag,
            Some(Bank::Vector(_)) => self.generic_masks.contains(&reg),
            Some(Bank::ThreadMask) => false,
            None => reg.is_slot() || self.function.whole(reg).lane_count() <= 2,
        }
    }

    /// Lane `n` of a source that is `width` lanes wide.
    pub fn input(&mut self, from: Source, n: u8, width: u8) -> Input<PlaceIdx> {
        match from {
            Source::Lanes(part) if self.is_scalar(part.reg) && part.lanes().is_whole_lanes(width) => {
                Input::At(self.place(Place::Scalar(part.lane(n))))
            }
            Source::Immediate(value) if n < 2 => Input::Const((value >> (32 * n)) as u32),
            Source::Undef => Input::Undefined,
            _ => Input::Foreign,
        }
    }

    fn block(&mut self, block: BlockIdx) {
        let function = self.function;
        let first_step = self.program.steps.len();
        let mut has_branched = false;
        let mask_for_next_function = mask_for_next_function(function, block);
        for at in function.instrs_of(block) {
            self.at = at;
            let instr = function.instr(at);
            if Some(at) == mask_for_next_function {
                self.give_exec();
                continue;
            }
            self.instr(instr);
            // Edges leave with the state at the block's end, which an earlier branch does not see.
            if has_branched && instr.writes_exec() {
                self.lose_exec();
            }
            if instr.is_branch() && instr.op != Op::Bundle && !instr.opcode.has(Effects::TAKES_BLOCK_ADDRESS) {
                has_branched = true;
            }
        }
        for &next in &function.block(block).successors {
            for phi in function.instrs_of(next).take_while(|&at| matches!(function.op(at), Op::Phi | Op::Debug)) {
                self.phi_edge(function.instr(phi), function.block(block).number);
            }
        }
        self.program.blocks.push(first_step..self.program.steps.len());
    }

    /// All PHIs of a block read at once, so each value first goes to a place of its own.
    fn phi_edge(&mut self, phi: &Instr, from_block: u32) {
        let Some(to) = self.function.result_part(phi).filter(|to| self.is_scalar(to.reg)) else { return };
        let value = phi.operands[1..].chunks_exact(2).find(|pair| pair[1].block() == Some(from_block));
        let from = value.map_or(Source::Opaque, |pair| Source::of(self.function, &pair[0]));
        for n in 0..to.lane_count() {
            let input = self.input(from, n, to.lane_count());
            self.copy(Place::Incoming(to.lane(n)), input);
        }
    }

    fn instr(&mut self, instr: &Instr) {
        self.discard_other_lanes(instr);
        let first_step = self.program.steps.len();
        // On a data move, an implicit def only keeps a tuple alive.
        if !self.data_steps(instr) {
            self.mask_steps(instr);
            if matches!(instr.op, Op::Debug | Op::Bundle) {
                return;
            }
            self.fill_other_defs(instr, first_step);
        }
        if let Some(clobbers) = instr.clobbers() {
            self.clobber(clobbers);
        }
    }

    /// `undef %0.sub1:sreg_64 = S_MOV_B32 0` leaves `%0.sub0` undefined.
    fn discard_other_lanes(&mut self, instr: &Instr) {
        for def in instr.defs().filter(|def| def.has(RegFlags::UNDEF) && def.has_index()) {
            if let Some(written) = self.function.part(def)
                && self.is_scalar(def.reg)
            {
                for number in (self.function.whole(def.reg).lanes() & !written.lanes()).lanes() {
                    self.copy(Place::Scalar(Lane { reg: def.reg, number }), Input::Undefined);
                }
            }
        }
    }

    /// Whatever the steps from `first_step` on have not written, and the instruction does, is foreign.
    fn fill_other_defs(&mut self, instr: &Instr, first_step: usize) {
        let assigned: SmallVec<[PlaceIdx; 8]> = self.program.steps[first_step..].iter().map(|step| step.to).collect();
        // A pseudo that is modelled lists `implicit-def $exec` whether or not it changes each half.
        let is_exec_settled = !matches!(instr.op, Op::Other | Op::ThreadTest);
        let filler = if instr.op == Op::ImplicitDef { Input::Undefined } else { Input::Foreign };
        let defs = instr.defs().filter(|def| !(is_exec_settled && def.is_implicit() && def.reg.is_exec()));
        for part in self.function.parts(defs) {
            let is_scalar = self.is_scalar(part.reg);
            for lane in part.each_lane() {
                if is_scalar && !assigned.contains(&self.place(Place::Scalar(lane))) {
                    self.copy(Place::Scalar(lane), filler);
                }
                for thread in self.carriers.threads_of(lane) {
                    self.copy(Place::Thread(lane, thread), filler);
                }
            }
        }
    }

    /// `$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, @f, csr_amdgpu`
    fn clobber(&mut self, clobbers: &Clobbers) {
        for &unit in self.wave.scalar_units.iter().chain(self.wave.condition) {
            if clobbers.contains(unit) {
                self.copy(Place::Scalar(Lane::of_unit(unit)), Input::Foreign);
            }
        }
        let carriers: Vec<Lane> = self.carriers.lanes().filter(|lane| clobbers.contains(lane.reg)).collect();
        for lane in carriers {
            for thread in self.carriers.threads_of(lane) {
                self.copy(Place::Thread(lane, thread), Input::Foreign);
            }
        }
    }

    /// What one thread holds in a vector lane.
    fn thread_input(&mut self, from: Option<Lane>, thread: u8) -> Input<PlaceIdx> {
        if self.program.steps.len() > MOST_STEPS {
            self.program.gave_up = true;
            return Input::Foreign;
        }
        match from {
            Some(from) if self.carriers.carries(from, thread) => Input::At(self.place(Place::Thread(from, thread))),
            _ => Input::Foreign,
        }
    }

    /// Lowers an instruction that only moves data, and says whether it was one.
    fn data_steps(&mut self, instr: &Instr) -> bool {
        match (instr.op, self.function.result_part(instr)) {
            // $sgpr0_sgpr1 = KILL $sgpr0_sgpr1 leaves a physical register as it was.
            (Op::LivenessMarker, result) => return result.is_none_or(|result| result.reg.is_unit()),
            // %2:sreg_64 = PHI %0, %bb.0, %1, %bb.1
            (Op::Phi, Some(to)) if self.is_scalar(to.reg) => {
                for lane in to.each_lane() {
                    let incoming = self.place(Place::Incoming(lane));
                    self.copy(Place::Scalar(lane), Input::At(incoming));
                }
            }
            (Op::WriteLane, Some(to)) => self.write_lane(instr, to.lane(0)),
            (Op::ReadLane, Some(to)) => self.read_lane(instr, to.lane(0)),
            _ => {
                let transfers = self.stage.moves().transfers(self.function, self.at);
                for transfer in &transfers {
                    self.transfer(instr.op, transfer);
                }
                return !transfers.is_empty();
            }
        }
        true
    }

    /// `$vgpr40 = V_WRITELANE_B32 $sgpr4, 3, $vgpr40`
    fn write_lane(&mut self, instr: &Instr, to: Lane) {
        let [value, _] = self.mask(instr.source(0), 1);
        let base = other_threads_source(self.function, instr);
        let Some(written) = named_thread(instr) else {
            // Any thread may be the one.
            for thread in self.carriers.threads_of(to) {
                self.copy(Place::Thread(to, thread), Input::Foreign);
            }
            return;
        };
        for thread in self.carriers.threads_of(to) {
            if thread == written {
                self.copy(Place::Thread(to, thread), value);
            } else if base != Some(to) {
                let kept = self.thread_input(base, thread);
                self.copy(Place::Thread(to, thread), kept);
            }
        }
    }

    /// `$sgpr4 = V_READLANE_B32 $vgpr40, 3`
    fn read_lane(&mut self, instr: &Instr, to: Lane) {
        let from = instr.source(0).and_then(|from| self.function.part(from.reg()?)).map(|from| from.lane(0));
        let value = match (from, named_thread(instr)) {
            // In a register of spilled SGPRs, a thread that is never written holds nothing.
            (Some(from), Some(thread)) if self.carriers.carries_any(from) && !self.carriers.carries(from, thread) => {
                Input::Undefined
            }
            (_, Some(thread)) => self.thread_input(from, thread),
            (_, None) => Input::Foreign,
        };
        self.copy(Place::Scalar(to), value);
    }

    fn transfer(&mut self, op: Op, transfer: &Transfer) {
        let width = transfer.to.lane_count();
        // $sgpr1_sgpr2 = COPY $sgpr0_sgpr1 must start at the top, so that no lane is overwritten before it is read.
        let from_the_top = transfer.from.lanes().is_some_and(|from| from.lane(0) < transfer.to.lane(0));
        let is_vector_spill = matches!(op, Op::Scratch { .. } | Op::Spill { masked: true, .. });
        let may_hold_mask = self.is_scalar(transfer.to.reg) && !is_vector_spill;
        for count in 0..width {
            let n = if from_the_top { width - 1 - count } else { count };
            let to = transfer.to.lane(n);
            if may_hold_mask {
                let is_whole = transfer.to.lanes().is_whole_lanes(width);
                let input = if is_whole { self.input(transfer.from, n, width) } else { Input::Foreign };
                self.copy(Place::Scalar(to), input);
            }
            if self.carriers.carries_any(to) {
                self.transfer_threads(op, transfer.from.lanes().map(|from: RegPart| from.lane(n)), to);
            }
        }
    }

    /// An ordinary vector move carries a spilled scalar only if the thread that holds it is active.
    fn transfer_threads(&mut self, op: Op, from: Option<Lane>, to: Lane) {
        for thread in self.carriers.threads_of(to) {
            let value = self.thread_input(from, thread);
            if matches!(op, Op::WholeWaveMove | Op::Spill { masked: false, .. }) {
                self.copy(Place::Thread(to, thread), value);
            } else {
                let exec = Input::At(EXEC_PLACES[usize::from(thread / 32)]);
                self.step(Place::Thread(to, thread), Formula::CarriedBy(thread % 32), [value, exec]);
            }
        }
    }
}
