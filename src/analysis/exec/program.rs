//! Lowers a function to assignments between 32-bit places that may hold part of a mask.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Analysed, Source};
use crate::mir::{BlockIdx, Flags, Function, Instr, InstrIdx, Operand, RegOperand};
use crate::target::{Bank, BitOp, Lane, Op, Reg, RegRange, Wave};

/// Past this many steps, masks are no longer followed through the threads of VGPRs.
const MOST_STEPS: usize = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Scalar(Lane),
    /// What one thread holds in a vector lane, which is where `V_WRITELANE` keeps a spilled SGPR.
    Thread(Lane, u8),
    /// A PHI's value on its way along the edge.
    Incoming(Lane),
    Temporary(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A place's number; in a slice, its slot.
    At(u32),
    Const(u32),
    Foreign,
    Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// `a`
    Copy,
    Logic(BitOp),
    /// `a & anything`
    Within,
    /// `a | anything`, as whole-quad mode gives.
    Around,
    /// `a` or `b`, chosen for the whole wave.
    Either,
    /// Some mask that the function sets on purpose.
    Given,
    /// `a` if this thread is active in the exec half `b`.
    CarriedBy(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub at: InstrIdx,
    pub to: u32,
    pub rule: Rule,
    pub inputs: [Input; 2],
}

pub struct Program {
    pub places: Vec<Place>,
    pub steps: Vec<Step>,
    pub blocks: Vec<Range<usize>>,
    pub gave_up: bool,
}

/// The inputs for each half of a mask.
type Mask = [Input; 2];

/// The places of `exec_lo` and `exec_hi` are 0 and 1.
const EXEC: Mask = [Input::At(0), Input::At(1)];
const ONES: Mask = [Input::Const(u32::MAX); 2];
const FOREIGN: Mask = [Input::Foreign; 2];

struct Builder<'a> {
    stage: &'a Analysed,
    function: &'a Function,
    halves: u8,
    program: Program,
    numbers: FxHashMap<Place, u32>,
    /// The vector lanes that may hold scalars, each with the threads that do.
    carriers: FxHashMap<Lane, u64>,
    at: InstrIdx,
}

impl Program {
    pub fn new(stage: &Analysed, wave: Wave) -> Self {
        let function = &*stage.function;
        let program = Self { places: Vec::new(), steps: Vec::new(), blocks: Vec::new(), gave_up: false };
        let (numbers, carriers) = (FxHashMap::default(), carriers(stage));
        let mut builder =
            Builder { stage, function, halves: wave.units(), program, numbers, carriers, at: InstrIdx(0) };
        [Reg::EXEC_LO, Reg::EXEC_HI].into_iter().for_each(|half| _ = builder.place(Place::Scalar((half, 0))));
        function.block_indices().for_each(|block| builder.block(block));
        builder.program
    }
}

/// For `V_WRITELANE` and `V_READLANE`: the thread, if it is a constant.
fn thread_operand(instr: &Instr) -> Option<u8> {
    instr.sources().nth(1)?.imm().and_then(|thread| u8::try_from(thread).ok()).filter(|&thread| thread < 64)
}

/// The lane that a `V_WRITELANE` takes the other threads from.
fn writelane_base(function: &Function, instr: &Instr) -> Option<Lane> {
    Some(function.range(instr.sources().nth(2)?.reg()?)?.place(0))
}

fn carriers(stage: &Analysed) -> FxHashMap<Lane, u64> {
    let function = &*stage.function;
    let mut carriers = FxHashMap::<Lane, u64>::default();
    let mut edges = FxHashMap::<Lane, Vec<Lane>>::default();
    for instr in function.instr_indices().filter(|&at| function.op(at) == Op::WriteLane).map(|at| function.instr(at)) {
        let Some(to) = instr.result().and_then(|result| function.range(result)).map(|range| range.place(0)) else {
            continue;
        };
        *carriers.entry(to).or_default() |= thread_operand(instr).map_or(0, |thread| 1 << thread);
        writelane_base(function, instr).into_iter().for_each(|from| edges.entry(from).or_default().push(to));
    }
    for at in function.instr_indices().filter(|_| !carriers.is_empty()) {
        for transfer in stage.moves().transfers(function, at).into_iter().filter(|t| t.to.lane_count() == 1) {
            transfer
                .from
                .lanes()
                .into_iter()
                .for_each(|from| edges.entry(from.place(0)).or_default().push(transfer.to.place(0)));
        }
    }
    let mut work: Vec<Lane> = carriers.keys().copied().collect();
    while let Some(from) = work.pop() {
        let threads = carriers[&from];
        for &to in edges.get(&from).into_iter().flatten() {
            let known = carriers.entry(to).or_default();
            work.extend((threads & !*known != 0).then_some(to));
            *known |= threads;
        }
    }
    carriers
}

impl Builder<'_> {
    fn place(&mut self, place: Place) -> u32 {
        *self.numbers.entry(place).or_insert_with(|| {
            self.program.places.push(place);
            self.program.places.len() as u32 - 1
        })
    }

    fn step(&mut self, to: Place, rule: Rule, inputs: [Input; 2]) {
        let to = self.place(to);
        self.program.steps.push(Step { at: self.at, to, rule, inputs });
    }

    fn copy(&mut self, to: Place, from: Input) {
        self.step(to, Rule::Copy, [from, Input::Foreign]);
    }

    /// Whether a register can hold a mask as a whole. Wide generic values cannot, and are many.
    fn is_scalar(&self, reg: Reg) -> bool {
        match self.function.bank(reg) {
            Some(bank) => !bank.is_vector() && bank != Bank::ThreadMask && reg != Reg::SCC,
            None => reg.is_slot() || self.function.whole(reg).lane_count() <= 2,
        }
    }

    fn input(&mut self, from: Source, n: u8, width: u8) -> Input {
        match from {
            Source::Lanes(range)
                if self.is_scalar(range.reg) && range.lanes.halves == 2 * width && range.lanes.first_half % 2 == 0 =>
            {
                Input::At(self.place(Place::Scalar(range.place(n))))
            }
            Source::Immediate(value) if n < 2 => Input::Const((value >> (32 * n)) as u32),
            Source::Undef => Input::Undefined,
            _ => Input::Foreign,
        }
    }

    fn mask(&mut self, operand: Option<&Operand>, width: u8) -> Mask {
        let from = operand.map_or(Source::Opaque, |operand| Source::of(self.function, operand));
        [0, 1].map(|n| if n < width { self.input(from, n, width) } else { Input::Foreign })
    }

    /// Assigns to each half of `to`. A register of another width gets nothing that is known.
    fn assign(&mut self, to: Option<RegRange>, width: u8, rule: Rule, a: Mask, b: Mask) {
        let Some(to) = to.filter(|to| self.is_scalar(to.reg)) else { return };
        for n in 0..to.lane_count() {
            match to.lanes.halves == 2 * width && width <= 2 {
                true => self.step(Place::Scalar(to.place(n)), rule, [a[usize::from(n)], b[usize::from(n)]]),
                false => self.copy(Place::Scalar(to.place(n)), Input::Foreign),
            }
        }
    }

    fn assign_exec(&mut self, width: u8, rule: Rule, a: Mask, b: Mask) {
        self.assign(Some(RegRange::units(Reg::EXEC_LO, width)), width, rule, a, b);
    }

    /// Keeps a value that the same instruction goes on to overwrite.
    fn temporary(&mut self, number: u8, width: u8, rule: Rule, a: Mask, b: Mask) -> Mask {
        [0, 1].map(|n| match a[usize::from(n)] {
            _ if n >= width => Input::Foreign,
            constant @ Input::Const(_) if rule == Rule::Copy => constant,
            a => {
                let place = Place::Temporary(2 * number + n);
                self.step(place, rule, [a, b[usize::from(n)]]);
                Input::At(self.place(place))
            }
        })
    }

    fn block(&mut self, block: BlockIdx) {
        let (function, start) = (self.function, self.program.steps.len());
        let mut branched = false;
        for at in function.instrs_of(block) {
            self.at = at;
            let instr = function.instr(at);
            self.instr(instr);
            // Edges leave with the state at the block's end, which an earlier branch does not see.
            if branched && instr.writes_exec() {
                self.assign_exec(2, Rule::Copy, FOREIGN, FOREIGN);
            }
            branched |= instr.outline.branches && instr.op != Op::Bundle && !instr.opcode.name.contains("ADD");
        }
        let number = function.block(block).number;
        for &next in &function.block(block).successors {
            for phi in function.instrs_of(next).take_while(|&at| matches!(function.op(at), Op::Phi | Op::Debug)) {
                self.phi_edge(function.instr(phi), number);
            }
        }
        self.program.blocks.push(start..self.program.steps.len());
    }

    fn phi_edge(&mut self, phi: &Instr, from_block: u32) {
        let Some(to) = self.result(phi).filter(|to| self.is_scalar(to.reg)) else { return };
        let value = phi.operands[1..].chunks_exact(2).find(|pair| pair[1].block() == Some(from_block));
        let from = value.map_or(Source::Opaque, |pair| Source::of(self.function, &pair[0]));
        for n in 0..to.lane_count() {
            let input = self.input(from, n, to.lane_count());
            self.copy(Place::Incoming(to.place(n)), input);
        }
    }

    fn result(&self, instr: &Instr) -> Option<RegRange> {
        self.function.range(instr.result()?)
    }

    fn instr(&mut self, instr: &Instr) {
        for def in instr.defs().filter(|def| def.flags.has(Flags::UNDEF) && def.has_index) {
            let Some(written) = self.function.range(def).filter(|_| self.is_scalar(def.reg)) else { continue };
            let discarded = self.function.whole(def.reg).lanes.mask() & !written.lanes.mask();
            discarded.lanes().for_each(|n| self.copy(Place::Scalar((def.reg, n)), Input::Undefined));
        }
        let first_step = self.program.steps.len();
        let carries_data = self.data_step(instr);
        if !carries_data {
            self.mask_step(instr);
        }
        if matches!(instr.op, Op::Debug | Op::Bundle) {
            return;
        }
        // Whatever else is written is foreign. On a data move, an implicit def only keeps a tuple alive.
        let assigned: SmallVec<[u32; 8]> = self.program.steps[first_step..].iter().map(|step| step.to).collect();
        let keeps_exec = instr.op != Op::Other && instr.op != Op::ThreadTest;
        let real = |def: &&RegOperand| !(carries_data || def.is_implicit() && def.reg.is_exec() && keeps_exec);
        let filler = if instr.op == Op::ImplicitDef { Input::Undefined } else { Input::Foreign };
        for range in instr.defs().filter(real).filter_map(|def| self.function.range(def)) {
            for lane in (0..range.lane_count()).map(|n| range.place(n)) {
                if self.is_scalar(range.reg) && !assigned.contains(&self.place(Place::Scalar(lane))) {
                    self.copy(Place::Scalar(lane), filler);
                }
                self.threads_of(lane).for_each(|thread| self.copy(Place::Thread(lane, thread), filler));
            }
        }
        if let Some(mask) = instr.clobbers() {
            let clobbered =
                |place: &Place| matches!(place, Place::Scalar(lane) | Place::Thread(lane, _) if mask.clobbers(lane.0));
            let sgprs = (0..106).map(|n| Place::Scalar((RegRange::physical("sgpr0").reg.offset(n), 0)));
            let threads = self
                .carriers
                .keys()
                .flat_map(|&lane| self.threads_of(lane).map(move |thread| Place::Thread(lane, thread)));
            let places: Vec<Place> = sgprs
                .chain([Reg::VCC_LO, Reg::VCC_HI].map(|vcc| Place::Scalar((vcc, 0))))
                .chain(threads)
                .filter(clobbered)
                .collect();
            places.into_iter().for_each(|place| self.copy(place, Input::Foreign));
        }
    }

    fn threads_of(&self, lane: Lane) -> impl Iterator<Item = u8> + use<> {
        let threads = if self.carriers.is_empty() { 0 } else { self.carriers.get(&lane).copied().unwrap_or(0) };
        (0..64 - threads.leading_zeros() as u8).filter(move |thread| threads >> thread & 1 == 1)
    }

    fn thread(&mut self, from: Option<Lane>, thread: u8) -> Input {
        self.program.gave_up |= self.program.steps.len() > MOST_STEPS;
        let from = from.filter(|from| self.carriers.get(from).is_some_and(|threads| threads >> thread & 1 == 1));
        from.filter(|_| !self.program.gave_up)
            .map_or(Input::Foreign, |from| Input::At(self.place(Place::Thread(from, thread))))
    }

    /// Lowers an instruction that only moves data, and says whether it was one.
    fn data_step(&mut self, instr: &Instr) -> bool {
        let function = self.function;
        match (instr.op, self.result(instr)) {
            (Op::LivenessMarker, result) => return result.is_none_or(|result| result.reg.is_unit()),
            (Op::Phi, Some(to)) if self.is_scalar(to.reg) => {
                for lane in (0..to.lane_count()).map(|n| to.place(n)) {
                    let incoming = Input::At(self.place(Place::Incoming(lane)));
                    self.copy(Place::Scalar(lane), incoming);
                }
            }
            (Op::WriteLane, Some(to)) => {
                let (to, written) = (to.place(0), thread_operand(instr));
                let (value, base) = (self.mask(instr.sources().next(), 1)[0], writelane_base(function, instr));
                for thread in
                    self.threads_of(to).filter(|&thread| base != Some(to) || written.is_none_or(|w| w == thread))
                {
                    let kept = self.thread(base.filter(|_| written.is_some()), thread);
                    self.copy(Place::Thread(to, thread), if written == Some(thread) { value } else { kept });
                }
            }
            (Op::ReadLane, Some(to)) => {
                let from =
                    instr.sources().next().and_then(|from| function.range(from.reg()?)).map(|from| from.place(0));
                let carried = from.and_then(|from| self.carriers.get(&from)).copied().unwrap_or(0);
                let value = match thread_operand(instr) {
                    // In a register of spilled SGPRs, a thread that is never written holds nothing.
                    Some(thread) if carried != 0 && carried >> thread & 1 == 0 => Input::Undefined,
                    Some(thread) => self.thread(from, thread),
                    None => Input::Foreign,
                };
                self.copy(Place::Scalar(to.place(0)), value);
            }
            _ => return self.transfer_steps(instr),
        }
        true
    }

    fn transfer_steps(&mut self, instr: &Instr) -> bool {
        let transfers = self.stage.moves().transfers(self.function, self.at);
        let masked = !matches!(instr.op, Op::WholeWaveMove | Op::Spill { masked: false, .. });
        let vector_spill = matches!(instr.op, Op::Scratch { .. } | Op::Spill { masked: true, .. });
        for transfer in &transfers {
            let width = transfer.to.lane_count();
            // Copy downwards where the tuples overlap, so that no lane is overwritten before it is read.
            let upwards = transfer.from.lanes().is_none_or(|from| from.place(0) >= transfer.to.place(0));
            for n in (0..width).map(|n| if upwards { n } else { width - 1 - n }) {
                let to = transfer.to.place(n);
                if self.is_scalar(to.0) && !vector_spill {
                    let whole = transfer.to.lanes.halves % 2 == 0;
                    let input = if whole { self.input(transfer.from, n, width) } else { Input::Foreign };
                    self.copy(Place::Scalar(to), input);
                }
                for thread in self.threads_of(to) {
                    let from = self.thread(transfer.from.lanes().map(|from| from.place(n)), thread);
                    let rule = if masked { Rule::CarriedBy(thread % 32) } else { Rule::Copy };
                    let exec = if masked { EXEC[usize::from(thread / 32)] } else { Input::Foreign };
                    self.step(Place::Thread(to, thread), rule, [from, exec]);
                }
            }
        }
        !transfers.is_empty()
    }

    fn mask_step(&mut self, instr: &Instr) {
        let function = self.function;
        let (first, second) = (instr.sources().next(), instr.sources().nth(1));
        let wave = self.halves;
        // Generic `amdgcn.if` gives a boolean first, and the mask last.
        let saved = || instr.defs().filter(|def| !def.is_implicit()).last().and_then(|def| function.range(def));
        let result = self.result(instr);
        let width = result.map_or(wave, |result| result.lane_count().min(2));
        let [and, or, xor] = [BitOp::AND, BitOp::OR, BitOp::XOR].map(Rule::Logic);
        match instr.op {
            Op::Logic(_) | Op::Select | Op::Not | Op::WholeQuad => {
                let (a, b) = (self.mask(first, width), self.mask(second, width));
                match instr.op {
                    Op::Logic(op) => self.assign(result, width, Rule::Logic(op), a, b),
                    Op::Select => self.assign(result, width, Rule::Either, a, b),
                    Op::Not => self.assign(result, width, xor, a, ONES),
                    _ => self.assign(result, width, Rule::Around, a, FOREIGN),
                }
            }
            Op::SaveExec(op) | Op::WriteExec(op) => {
                let width = if instr.opcode.name.contains("_B32") { 1 } else { 2 };
                let source = self.mask(first, width);
                let source = self.temporary(0, width, Rule::Copy, source, FOREIGN);
                let saves = matches!(instr.op, Op::SaveExec(_));
                self.assign(result.filter(|_| saves), width, Rule::Copy, EXEC, FOREIGN);
                self.assign_exec(width, Rule::Logic(op), source, EXEC);
                self.assign(result.filter(|_| !saves), width, Rule::Copy, EXEC, FOREIGN);
            }
            Op::ThreadTest => {
                for range in instr.defs().filter(|def| !def.reg.is_exec()).filter_map(|def| function.range(def)) {
                    // Wave32 code may name all of vcc.
                    let range = if range.reg == Reg::VCC_LO { RegRange::units(range.reg, wave) } else { range };
                    self.assign(Some(range), wave, Rule::Within, EXEC, FOREIGN);
                }
                if instr.writes_exec() {
                    self.assign_exec(2, Rule::Within, EXEC, FOREIGN);
                }
            }
            Op::If => {
                let condition = self.mask(first, wave);
                let before = self.temporary(0, wave, Rule::Copy, EXEC, FOREIGN);
                self.assign_exec(wave, and, EXEC, condition);
                self.assign(saved(), wave, xor, before, EXEC);
            }
            Op::Else => {
                let rest = self.mask(first, wave);
                let before = self.temporary(0, wave, Rule::Copy, EXEC, FOREIGN);
                self.assign_exec(wave, Rule::Logic(BitOp::ANDN2), rest, EXEC);
                self.assign(saved(), wave, Rule::Copy, before, FOREIGN);
            }
            Op::IfBreak => {
                let (condition, so_far) = (self.mask(first, wave), self.mask(second, wave));
                let leaving = self.temporary(0, wave, and, EXEC, condition);
                self.assign(saved(), wave, or, leaving, so_far);
            }
            Op::Loop | Op::EndCf => {
                let mask = self.mask(first, wave);
                self.assign_exec(wave, if instr.op == Op::Loop { Rule::Logic(BitOp::ANDN2) } else { or }, EXEC, mask);
            }
            Op::EnterWholeWave | Op::EnterWholeQuad => {
                self.assign(result, wave, Rule::Copy, EXEC, FOREIGN);
                let (rule, from) =
                    if instr.op == Op::EnterWholeWave { (Rule::Copy, ONES) } else { (Rule::Around, EXEC) };
                self.assign_exec(wave, rule, from, FOREIGN);
            }
            Op::InitExec => {
                let value = self.mask(first, wave);
                self.assign_exec(wave, Rule::Copy, value, FOREIGN);
            }
            Op::InitExecFromInput => self.assign_exec(wave, Rule::Given, FOREIGN, FOREIGN),
            Op::DropThreads => self.assign_exec(wave, Rule::Within, EXEC, FOREIGN),
            Op::Unparsed if function.text(self.at).to_ascii_lowercase().contains("exec") => {
                self.assign_exec(2, Rule::Copy, FOREIGN, FOREIGN)
            }
            _ => {}
        }
    }
}
