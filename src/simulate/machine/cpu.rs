//! What only a CPU's run has: its registers on entry and on return, jump tables, and the stack below its pointer.

use index_vec::IndexVec;

use super::{Flow, Machine};
use crate::simulate::cpu::CpuSetting;
use crate::simulate::outcome::{Key, What};
use crate::simulate::symbols::jump_table_entry;
use crate::simulate::word::{Grounds, Value, Word, mix, sign_extended};
use crate::target::meaning::{CellIdx, CellKey, Ending, Temp, stable_hash};
use crate::target::{FlagKind, Name, Op, Reg, RegPart};

impl Machine<'_> {
    /// The units that have some of a register's `number`th word.
    fn units_in_word(&self, register: Reg, number: u16) -> impl Iterator<Item = Reg> {
        let registers = self.program.function.target.registers();
        let start = 32 * u32::from(number);
        let units = registers.register_of(register).pieces().map(|(unit, _)| unit);
        units.filter(move |&unit| {
            registers.bits_of_unit(unit).start < start + 32 && registers.bits_of_unit(unit).end > start
        })
    }

    pub(super) fn word_on_entry(&self, cpu: &CpuSetting, register: Reg, number: u16) -> Word {
        let Self { program, setting, input, .. } = *self;
        let (function, half) = (&*program.function, 32 * (number % 2) as u8);
        let registers = function.target.registers();
        if !register.is_unit() {
            return Word::undefined(0, 32);
        }
        let set = input.registers.iter().rfind(|(part, _)| registers.register_of(part.reg).reg == register);
        if let Some(&(part, value)) = set
            && number < 2
        {
            return Word::exact(value.unbounded_shl(registers.bits_of_unit(part.reg).start)).field(half, 32);
        }
        if function.target.architecture.semantics.is_stack_pointer(register) {
            let grounds = if program.is_lowered { Grounds::NONE } else { Grounds::FRAME };
            return Word::exact(setting.stack_pointer(program.is_lowered)).field(half, 32).resting_on(grounds);
        }
        if registers.flags().iter().any(|flag| flag.unit == register && matches!(flag.kind, FlagKind::Mode(_))) {
            return Word::exact(0);
        }
        let value = seeded_register(self, cpu, register, number / 2);
        let is_given = |unit| program.live_ins.contains(&unit) || function.target.convention().is_reserved(unit);
        let word = Word::exact(value).field(half, 32);
        if self.units_in_word(register, number).any(is_given) { word } else { Word::undefined(word.bits, 32) }
    }

    pub(super) fn note_lost_cpu_registers(&mut self, cpu: &CpuSetting, on_entry: &IndexVec<CellIdx, Value>) {
        let function = &*self.program.function;
        let semantics = function.target.architecture.semantics;
        // Some conventions return a result in such a register.
        let last = self.now.at.filter(|&at| function.op(at) == Op::Return).map(|at| function.instr(at));
        let handed_on = last.into_iter().flat_map(|instr| instr.reads()).filter_map(|operand| operand.physical());
        let handed_on: Vec<RegPart> = handed_on.filter(|part| !semantics.is_stack_pointer(part.reg)).collect();
        for &cell in &self.program.cells.of_units {
            let CellKey::Register(register, number) = self.program.cells.keys[cell] else { continue };
            let is_expected = |unit| {
                cpu.expected_back.contains(&unit) && !handed_on.iter().any(|part| part.overlaps(RegPart::unit(unit)))
            };
            let word = self.cells[cell].of(0);
            if word.bits != on_entry[cell].of(0).bits && self.units_in_word(register, number).any(is_expected) {
                self.memory.show(Key { thread: 0, what: What::Lost(register) }, word, self.now);
            }
        }
    }

    pub(super) fn jump(&mut self, target: Temp) -> Flow {
        let target = self.steer_by(&self.temp(target).clone()).bits;
        let mut tables = self.program.jump_tables.iter();
        match tables.find_map(|(table, blocks)| blocks.get(jump_table_entry(*table, target)?)) {
            Some(&block) => Flow::Jump(block),
            None => Flow::End(Ending::Stuck(Name::new("a jump goes to an address that no jump table gave"))),
        }
    }

    pub(super) fn stack_pointer(&self) -> Option<u64> {
        let low = self.program.stack_pointer?;
        let CellKey::Register(register, _) = self.program.cells.keys[low] else { return None };
        let high =
            if self.setting.cpu.is_some() { self.program.cells.find(CellKey::Register(register, 1)) } else { None };
        Some(self.cells[low].of(0).bits | high.map_or(0, |cell| self.cells[cell].of(0).bits << 32))
    }

    /// A callee may overwrite all below the stack pointer, and a signal handler all below the red zone.
    pub(super) fn give_up_stack_below(&mut self, spares_red_zone: bool) {
        if let (Some(cpu), Some(pointer)) = (&self.setting.cpu, self.stack_pointer()) {
            self.memory.forget_stack_below(pointer.saturating_sub(if spares_red_zone { cpu.cpu.red_zone } else { 0 }));
        }
    }
}

fn seeded_register(machine: &Machine, cpu: &CpuSetting, register: Reg, position: u16) -> u64 {
    let value = machine.input.wide(mix(stable_hash(&register.to_string()), position.into()));
    let is_general = machine.program.function.file_of(register).is_some_and(|file| !file.is_rare);
    if cpu.extends_arguments && is_general { sign_extended(value, 32) as u64 } else { value }
}
