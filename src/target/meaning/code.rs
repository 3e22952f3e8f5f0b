//! Builds the steps of one instruction, and reads and writes its operands.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Arg, Doubt, Form, Operation, RegArg, Signature, Step, Temp, Widening};
use crate::target::{LaneMask, Name, Reg, RegPart, Target};

index_vec::define_index_type! {
    /// A position in [`Cells`].
    pub struct CellIdx = u32;
}

/// Names 32 bits of state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CellKey {
    /// Some 32 bits of a virtual register or spill slot, or of the physical register that starts with this unit.
    Register(Reg, u16),
    /// Carries a value from one phase of an instruction to another. The first number is unique to the instruction.
    Hidden(u32, u16),
}

/// The cells of one function.
#[derive(Debug, Default)]
pub struct Cells {
    pub keys: IndexVec<CellIdx, CellKey>,
    /// Whether a write changes only the active threads.
    pub is_vector: IndexVec<CellIdx, bool>,
    positions: FxHashMap<CellKey, CellIdx>,
    hidden_count: u32,
    /// Those of physical registers.
    pub of_units: Vec<CellIdx>,
}

impl Cells {
    pub fn cell(&mut self, key: CellKey, is_vector: bool) -> CellIdx {
        *self.positions.entry(key).or_insert_with(|| {
            if matches!(key, CellKey::Register(reg, _) if reg.is_unit()) {
                self.of_units.push(self.keys.next_idx());
            }
            self.is_vector.push(is_vector);
            self.keys.push(key)
        })
    }

    pub fn find(&self, key: CellKey) -> Option<CellIdx> {
        self.positions.get(&key).copied()
    }
}

/// When steps run, if not at the place of their instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// At the start of the block, unless the block computes what they read.
    BlockStart,
    Here,
    /// After the copies for the PHIs of the block's successors.
    BlockEnd,
}

#[derive(Debug, Default)]
pub struct Spelled {
    pub parts: Vec<(Phase, Vec<Step>)>,
    /// The copies for PHIs go before it.
    pub is_terminator: bool,
    pub widening: Option<Widening>,
    /// What it reads only in the threads that are active anyway, even if it is widened.
    pub narrow_reads: Vec<CellIdx>,
    /// One for each use.
    pub signatures: Vec<Signature>,
}

/// Writes take effect when a phase ends, so all of its reads see the state before it.
pub struct Code {
    pub target: Target,
    /// The width of a CPU's addresses and general registers.
    pub word: u8,
    pub cells: Cells,
    steps: Vec<Step>,
    writes: Vec<Step>,
    spelled: Spelled,
}

impl Code {
    pub fn new(target: Target, word: u8) -> Self {
        Self {
            target,
            word,
            cells: Cells::default(),
            steps: Vec::new(),
            writes: Vec::new(),
            spelled: Spelled::default(),
        }
    }

    /// The width of a mask.
    pub fn threads(&self) -> u8 {
        self.target.wave.map_or(1, |wave| wave.threads() as u8)
    }

    pub fn push(&mut self, operation: Operation, bits: u8) -> Temp {
        match operation {
            Operation::Doubt { doubt: Doubt::Opaque(signature) | Doubt::Inexact(signature), .. }
            | Operation::FirstActive(_, signature)
            | Operation::UnknownEffect(Doubt::Opaque(signature) | Doubt::Inexact(signature)) => {
                self.spelled.signatures.push(signature)
            }
            _ => {}
        }
        self.steps.push(Step { operation, bits });
        Temp { step: self.steps.len() as u32 - 1, bits }
    }

    /// Ends the steps so far, which run in this phase. Their temporaries cannot be used afterwards.
    pub fn end_phase(&mut self, phase: Phase) {
        self.steps.append(&mut self.writes);
        if !self.steps.is_empty() {
            self.spelled.parts.push((phase, std::mem::take(&mut self.steps)));
        }
    }

    pub fn mark_terminator(&mut self) {
        self.spelled.is_terminator = true;
    }

    pub fn widen(&mut self, widening: Widening) {
        self.spelled.widening = Some(widening);
    }

    pub fn keep_narrow(&mut self, source: &Arg) {
        self.spelled.narrow_reads.extend(source.reg().iter().flat_map(|reg| &reg.cells));
    }

    pub fn finish(&mut self) -> Spelled {
        self.end_phase(Phase::Here);
        std::mem::take(&mut self.spelled)
    }

    pub fn discard(&mut self) {
        self.steps.clear();
        self.writes.clear();
        self.spelled = Spelled::default();
    }

    /// A physical register.
    pub fn physical(&mut self, part: RegPart) -> RegArg {
        if self.target.registers().has_uneven_lanes() {
            return self.cpu_register(part);
        }
        let is_vector = self.target.registers().bank_of(part.reg).is_vector();
        let cells = part.pieces().map(|(unit, _)| self.cells.cell(CellKey::Register(unit, 0), is_vector)).collect();
        let lanes = part.lanes();
        let shift = if lanes.overlaps(LaneMask::LOW_HALF) { 0 } else { 16 };
        RegArg { cells, shift, ..RegArg::plain(part.reg, 16 * u32::from(lanes.half_count()), is_vector) }
    }

    pub fn units(&mut self, units: &'static [Reg]) -> Arg {
        Arg::Reg(self.physical(RegPart::physical(units)))
    }

    /// Some bits of a virtual register or spill slot.
    pub fn stretch(&mut self, reg: Reg, offset: u32, bits: u32, is_vector: bool) -> RegArg {
        let numbers = offset / 32..(offset + bits).div_ceil(32);
        let cells = numbers.map(|number| self.cells.cell(CellKey::Register(reg, number as u16), is_vector)).collect();
        RegArg { cells, shift: (offset % 32) as u8, ..RegArg::plain(reg, bits, is_vector) }
    }

    /// A register of the same shape, which no instruction names.
    pub fn hidden_like(&mut self, model: &RegArg) -> RegArg {
        self.cells.hidden_count += 1;
        let owner = self.cells.hidden_count;
        let numbers = 0..model.cells.len() as u16;
        let cells = numbers.map(|number| self.cells.cell(CellKey::Hidden(owner, number), model.is_vector)).collect();
        RegArg { cells, rest: Vec::new(), ..model.clone() }
    }

    pub fn read(&mut self, arg: &Arg, bits: u8) -> Option<Temp> {
        self.read_at(arg, 0, bits)
    }

    /// What lies beyond the end of a register is undefined. `None` for an operand that is no number.
    pub fn read_at(&mut self, arg: &Arg, offset: u32, bits: u8) -> Option<Temp> {
        let whole = match arg {
            Arg::Reg(reg) => return Some(self.read_register(reg, offset, bits)),
            Arg::Imm(value) => return Some(self.constant((value >> offset.min(63)) as u64, bits)),
            Arg::Slot(slot) => self.push(Operation::SlotAddress(*slot), 64),
            Arg::Symbol { name, offset, flags, .. } => {
                // target-flags(amdgpu-abs32-hi) @table
                let address = self.push(Operation::SymbolAddress(*name), 64);
                let address = self.add_constant(address, *offset);
                if flags.text().ends_with("32-hi") { self.extract(address, 32, 32) } else { address }
            }
            _ => return None,
        };
        Some(self.extract(whole, offset.min(64) as u8, bits))
    }

    fn read_register(&mut self, reg: &RegArg, offset: u32, bits: u8) -> Temp {
        let value = match reg.form {
            Form::Mask if bits == 1 => {
                let mask = self.read_cells(reg, 0, self.threads());
                self.push(Operation::OwnBit(mask), 1)
            }
            Form::Truth if bits > 1 => {
                let truth = self.read_cells(reg, 0, 1);
                let mask = self.ballot(truth);
                self.extract(mask, offset.min(64) as u8, bits)
            }
            _ => self.read_cells(reg, offset, bits),
        };
        if !reg.is_undefined {
            value
        } else if reg.reg.is_virtual() {
            self.undefined(bits)
        } else {
            // The hardware reads what is there, as the code that saves a register's inactive threads needs.
            self.spoil(value)
        }
    }

    fn read_cells(&mut self, reg: &RegArg, offset: u32, bits: u8) -> Temp {
        let mut value: Option<Temp> = None;
        let mut done = 0;
        while done < bits {
            let piece = match reg.piece_at(offset + u32::from(done), bits - done) {
                Some((cell, shift, width)) => self.push(Operation::Read { cell, shift }, width),
                None => self.undefined(bits - done),
            };
            done += piece.bits;
            value = Some(value.map_or(piece, |low| self.join(low, piece)));
        }
        value.unwrap_or_else(|| self.undefined(1))
    }

    /// A truth value for each thread, from a mask or from a generic `s1`.
    pub fn read_truth(&mut self, arg: &Arg) -> Option<Temp> {
        if arg.reg().is_some_and(|reg| reg.bits == 1) {
            return self.read(arg, 1);
        }
        let mask = self.read(arg, self.threads())?;
        Some(self.push(Operation::OwnBit(mask), 1))
    }

    pub fn write_truth(&mut self, arg: &Arg, truth: Temp) {
        let value = if arg.bits() == Some(1) { truth } else { self.ballot(truth) };
        self.write(arg, value);
    }

    pub fn write(&mut self, arg: &Arg, value: Temp) {
        self.write_at(arg, 0, value);
    }

    /// What lies beyond the end of the register is dropped, and so is a write to one with a fixed value.
    pub fn write_at(&mut self, arg: &Arg, offset: u32, value: Temp) {
        self.write_cells(arg, offset, value, false);
    }

    pub fn write_all_threads(&mut self, arg: &Arg, offset: u32, value: Temp) {
        self.write_cells(arg, offset, value, true);
    }

    fn write_cells(&mut self, arg: &Arg, offset: u32, value: Temp, all_threads: bool) {
        let Arg::Reg(reg) = arg else { return };
        let value = match reg.form {
            Form::Mask if value.bits == 1 => self.ballot(value),
            Form::Truth if value.bits > 1 => self.push(Operation::OwnBit(value), 1),
            _ => value,
        };
        if offset == 0 {
            for rest in &reg.rest {
                self.clear(&Arg::Reg(rest.clone()), 0, true);
            }
        }
        let mut done = 0;
        while done < value.bits
            && let Some((cell, shift, bits)) = reg.piece_at(offset + u32::from(done), value.bits - done)
        {
            let from = self.extract(value, done, bits);
            self.writes.push(Step { operation: Operation::Write { cell, shift, from, all_threads }, bits });
            done += bits;
        }
    }

    /// Copies any number of bits.
    pub fn copy_bits(&mut self, to: &Arg, to_offset: u32, from: &Arg, from_offset: u32, bits: u32) -> Option<()> {
        for (offset, width) in words(bits) {
            let value = self.read_at(from, from_offset.saturating_add(offset), width)?;
            self.write_at(to, to_offset.saturating_add(offset), value);
        }
        Some(())
    }

    /// Fills a register with undefined bits, from `offset` to its end.
    pub fn undefine(&mut self, arg: &Arg, offset: u32) {
        let Arg::Reg(reg) = arg else { return };
        for (start, width) in words(reg.stored_bits().saturating_sub(offset)) {
            let value = self.undefined(width);
            self.write_at(arg, offset + start, value);
        }
    }
}

/// The offset and width of each piece, when a number of bits is cut into pieces of 32.
pub fn words(bits: u32) -> impl Iterator<Item = (u32, u8)> {
    (0..bits).step_by(32).map(move |offset| (offset, (bits - offset).min(32) as u8))
}

impl RegArg {
    fn plain(reg: Reg, bits: u32, is_vector: bool) -> Self {
        Self {
            reg,
            cells: SmallVec::new(),
            shift: 0,
            bits,
            elements: 1,
            address_space: None,
            form: Form::Number,
            is_vector,
            is_undefined: false,
            name: Name::default(),
            is_reserved: false,
            rest: Vec::new(),
        }
    }

    /// How many bits its cells hold for it.
    pub fn stored_bits(&self) -> u32 {
        if self.form == Form::Mask { 32 * self.cells.len() as u32 } else { self.bits }
    }

    /// The cell that holds the bit at `offset`, the bit's place there, and how many of `wanted` bits the cell has.
    pub fn piece_at(&self, offset: u32, wanted: u8) -> Option<(CellIdx, u8, u8)> {
        let left = self.stored_bits().checked_sub(offset).filter(|&left| left > 0)?;
        let position = offset + u32::from(self.shift);
        let shift = position % 32;
        let width = left.min(32 - shift).min(wanted.into());
        Some((*self.cells.get(position as usize / 32)?, shift as u8, width as u8))
    }
}
