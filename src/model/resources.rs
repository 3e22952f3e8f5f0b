//! What a stage takes of the machine: instructions, spills and registers, and the waves that these leave room for.

use smallvec::{SmallVec, smallvec};

use crate::analysis::{Analysed, SpillCounts};
use crate::mir::{Function, Traits};
use crate::target::{Demand, Occupancy, Op, Reg, RegisterFile, StatedFigures, Target};
use crate::trace::{Form, Timeline};

#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Without debug instructions and the heads of bundles.
    pub instructions: u32,
    /// `None` where registers are not modelled.
    pub spills: Option<SpillCounts>,
    /// Whether the target runs waves at all.
    pub has_waves: bool,
    /// `None` on a CPU, and while some register has no bank.
    pub registers: Option<RegisterUse>,
    /// `None` without `registers`, and for a processor that is not known.
    pub waves: Option<Waves>,
}

/// AMDGPU has three files.
const MOST_FILES: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct RegisterUse {
    target: Target,
    /// For each file: the peak pressure while it has virtual registers, and then all up to the highest that is used.
    counts: [u32; MOST_FILES],
    /// Whether any of the counts is a pressure.
    pub has_virtual_registers: bool,
    uses_condition: bool,
    /// A callee takes registers too.
    has_calls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waves {
    pub occupancy: Occupancy,
    /// Why there may be fewer. `None` if the figure is exact.
    pub doubt: Option<&'static str>,
}

impl Waves {
    pub fn exact(self) -> Option<Occupancy> {
        if self.doubt.is_none() { Some(self.occupancy) } else { None }
    }

    /// `4`, or `≤4`.
    pub fn figure(self) -> String {
        format!("{}{}", if self.doubt.is_some() { "≤" } else { "" }, self.occupancy.waves)
    }
}

impl Resources {
    /// Without `waves`, which depend on more than the stage.
    pub(super) fn of(stage: &Analysed) -> Self {
        let function = &*stage.function;
        let instrs = function.instr_indices().filter(|&at| !matches!(function.op(at), Op::Debug | Op::Bundle));
        let are_modelled = function.target.registers().are_modelled();
        let spills = if are_modelled { Some(stage.moves().slots().counts(function)) } else { None };
        Self {
            instructions: instrs.count() as u32,
            spills,
            has_waves: function.target.architecture.occupancy.is_some(),
            registers: RegisterUse::of(stage),
            waves: None,
        }
    }

    pub(super) fn with_waves(self, timeline: &Timeline) -> Self {
        Self { waves: self.registers.and_then(|registers| registers.waves(timeline)), ..self }
    }
}

impl RegisterUse {
    fn of(stage: &Analysed) -> Option<Self> {
        let function = &*stage.function;
        function.target.architecture.occupancy?;
        let mut usage = Self {
            target: function.target,
            counts: [0; MOST_FILES],
            has_virtual_registers: false,
            uses_condition: false,
            has_calls: function.any_instr_has(Traits::HAS_REGMASK),
        };
        let mut is_virtual = [false; MOST_FILES];
        // Until the frame is lowered, the stack's registers are stand-ins that nothing writes: `$sgpr32` in a kernel.
        let has_stand_ins = function
            .instrs()
            .any(|instr| instr.slot_operands().next().is_some() || instr.regs().any(|own| own.reg.is_virtual()));
        if has_stand_ins && let Some(entry) = function.entry() {
            for (unit, _) in function.live_ins(entry) {
                usage.add_unit(function, unit);
            }
        }
        for instr in function.instrs().filter(|instr| instr.op != Op::Debug) {
            for operand in instr.regs() {
                if let Some(part) = operand.physical()
                    && (operand.is_def() || !has_stand_ins)
                {
                    for (unit, _) in part.pieces() {
                        usage.add_unit(function, unit);
                    }
                } else if operand.reg.is_virtual()
                    && let Some(file) = function.bank(operand.reg)?.file()
                {
                    is_virtual[file.index()] = true;
                }
            }
        }
        for (position, (_, peak)) in stage.pressures().peak.by_file().enumerate() {
            if is_virtual[position] {
                usage.counts[position] = peak;
                usage.has_virtual_registers = true;
            }
        }
        Some(usage)
    }

    fn add_unit(&mut self, function: &Function, unit: Reg) {
        self.uses_condition |= self.target.wave.is_some_and(|wave| wave.condition.contains(&unit));
        if let Some(file) = function.bank(unit).and_then(|bank| bank.file())
            && let Some(number) = self.target.registers().number_in_file(unit)
        {
            self.counts[file.index()] = self.counts[file.index()].max(number as u32 + 1);
        }
    }

    /// The file that most often runs out comes first.
    pub fn by_file(&self) -> SmallVec<[(&'static RegisterFile, u32); MOST_FILES]> {
        let mut files = smallvec![];
        files.extend(self.target.registers().files().iter().zip(self.counts));
        files.sort_by_key(|&(file, _): &(&RegisterFile, u32)| file.scarcity_rank);
        files
    }

    fn waves(&self, timeline: &Timeline) -> Option<Waves> {
        let local_bytes = stated_figures(timeline).and_then(|figures| figures.local_bytes);
        let doubt = match &timeline.launch {
            _ if self.has_calls => Some("the functions that it calls take registers too"),
            None => Some("the function's attributes are not known"),
            Some(launch) if launch.may_use_local_memory && local_bytes.is_none() => {
                Some("only a kernel's assembly tells how much LDS it takes")
            }
            Some(_) => None,
        };
        let demand = Demand {
            registers: self.counts.to_vec(),
            uses_condition: self.uses_condition,
            local_bytes: local_bytes.unwrap_or(0),
            launch: timeline.launch.clone().unwrap_or_default(),
        };
        Some(Waves { occupancy: self.target.architecture.occupancy?(self.target, &demand)?, doubt })
    }
}

/// `None` unless the timeline ends in assembly that has them.
pub fn stated_figures(timeline: &Timeline) -> Option<StatedFigures> {
    let last = timeline.stages.last().filter(|last| last.form == Form::Asm)?;
    StatedFigures::read(last.body.lines.iter().rev().map(|line| line.text()))
}
