//! All that the screen assumes about AMDGPU's registers. `view`, `app` and `ui` ask here, and name none themselves.

use crate::analysis::{Pressure, Pressures};
use crate::mir::{Flags, Function, InstrIdx, RegOperand};
use crate::target::{Bank, Op, Reg, RegRange};
use crate::trace::Stage;

/// A register bank whose pressure is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountedBank {
    bank: Bank,
    pub name: &'static str,
    /// The head of its gutter column.
    pub letter: &'static str,
    /// Most functions use none of it, so it is shown only where one does.
    pub is_rare: bool,
}

const SGPRS: CountedBank = CountedBank { bank: Bank::Sgpr, name: "sgpr", letter: "s", is_rare: false };
const VGPRS: CountedBank = CountedBank { bank: Bank::Vgpr, name: "vgpr", letter: "v", is_rare: false };
const AGPRS: CountedBank = CountedBank { bank: Bank::Agpr, name: "agpr", letter: "a", is_rare: true };

impl CountedBank {
    /// In the order in which their counts are written.
    pub const ALL: [Self; 3] = [SGPRS, VGPRS, AGPRS];
    /// The bank that most often limits a kernel comes first.
    pub const BY_IMPORTANCE: [Self; 3] = [VGPRS, SGPRS, AGPRS];

    pub fn of(function: &Function, reg: Reg) -> Option<Self> {
        let bank = function.bank(reg)?;
        Self::ALL.into_iter().find(|counted| counted.bank == bank)
    }

    pub fn count_in(self, pressure: Pressure) -> u32 {
        pressure.of(self.bank)
    }

    pub(super) fn peak_in(self, pressures: &Pressures) -> Option<InstrIdx> {
        pressures.peak_at(self.bank)
    }
}

/// Whether the target's registers are known by lane and by alias, and not only by name.
pub fn knows_registers(function: &Function) -> bool {
    function.target.is_amdgpu()
}

/// The same for a stage that is not parsed, whose flags may leave the target open.
pub fn may_know_registers(stage: &Stage) -> bool {
    stage.hint.amdgpu != Some(false)
}

/// `wave64`, on a target that has waves.
pub fn wave_name(function: &Function) -> Option<String> {
    let wave = function.target.wave()?;
    Some(format!("wave{}", wave.threads()))
}

/// `s[4:5]` for `$sgpr4_sgpr5`.
pub fn assembly_name(word: &str) -> Option<String> {
    let range = RegRange::amdgpu(word.strip_prefix('$')?)?;
    Some(range.short_name())
}

pub fn is_exec(reg: Reg) -> bool {
    reg.is_exec()
}

/// An operand such as `implicit $exec`, which nearly every instruction has. `text` is that of its line.
pub(super) fn is_ubiquitous(operand: &RegOperand, text: &str) -> bool {
    operand.is_implicit() && (is_exec(operand.reg) || operand.name.of(text) == "$mode")
}

/// An operand that follows from the opcode, such as `implicit-def dead $scc`. `text` is that of its line.
pub fn is_routine(operand: &RegOperand, text: &str) -> bool {
    let is_dead_flag = operand.reg == Reg::SCC && operand.flags.has(Flags::DEAD);
    let is_scratch_base = operand.name.of(text) == "$flat_scr";
    is_ubiquitous(operand, text) || operand.is_implicit() && (is_dead_flag || is_scratch_base)
}

/// Whether it gives one bit for each thread, as `%2 = V_CMP_EQ_U32_e64 0, %0` does.
pub(super) fn compares_threads(function: &Function, at: InstrIdx) -> bool {
    function.op(at) == Op::ThreadTest
}
