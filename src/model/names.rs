//! What a register was called before, or is called in another run.

use super::{Model, Place};
use crate::diff::counterpart;
use crate::mir::LineIdx;
use crate::target::{Reg, RegPart};
use crate::trace::{Stage, StageIdx, Timeline};

/// One operand of one line of a changed stage.
#[derive(Clone, Copy)]
struct OperandPlace {
    stage: StageIdx,
    line: LineIdx,
    operand: usize,
}

impl Model {
    /// What `part`, as an instruction of one run names it, is called by the same instruction in another run.
    pub fn renamed_part(
        &self,
        old: &Stage,
        old_line: LineIdx,
        new: &Stage,
        new_line: LineIdx,
        part: RegPart,
    ) -> RegPart {
        let renamed = || {
            let (old, new) = (self.function(old)?, self.function(new)?);
            let old_operands = old.instr(old.instr_on_line(old_line)?).regs();
            let new_operands = new.instr(new.instr_on_line(new_line)?).regs();
            let (_, now) = old_operands.zip(new_operands).find(|(then, _)| then.reg == part.reg)?;
            Some(now.physical().unwrap_or_else(|| RegPart::new(now.reg, part.lanes())))
        };
        renamed().unwrap_or(part)
    }

    /// For a physical register, the virtual one that it was. For a virtual one, its name in the user's file.
    pub fn earlier_name(&self, timeline: &Timeline, place: Place, operand: usize) -> Option<String> {
        let mut at = OperandPlace { stage: timeline.last_change(place.stage), line: place.line, operand };
        let (own, _) = self.register_at(timeline, at)?;
        let mut first_reg = own;
        let mut virtual_name = None;
        while let Some(earlier) = self.one_stage_earlier(timeline, at)
            && let Some((reg, name)) = self.register_at(timeline, earlier)
        {
            if virtual_name.is_none() && reg.is_virtual() && !own.is_virtual() {
                virtual_name = Some(name);
            }
            at = earlier;
            first_reg = reg;
        }
        let mut notes = Vec::new();
        if let Some(name) = &virtual_name {
            notes.push(format!("was {name}"));
        }
        if at.stage == StageIdx::FIRST
            && first_reg.is_virtual()
            && let Some(origin) = self.origin(timeline)
        {
            let in_file = origin.name_in_file(first_reg).unwrap_or(first_reg);
            if in_file != own && Some(in_file.to_string()) != virtual_name {
                notes.push(format!("{in_file} in the file"));
            }
        }
        if notes.is_empty() { None } else { Some(notes.join(", ")) }
    }

    /// The register, and how the line writes it.
    fn register_at(&self, timeline: &Timeline, place: OperandPlace) -> Option<(Reg, String)> {
        let function = self.function(&timeline.stages[place.stage])?;
        let at = function.instr_on_line(place.line)?;
        let operand = function.instr(at).operands.get(place.operand)?.reg()?;
        Some((operand.reg, operand.name.of(function.text(at)).into()))
    }

    fn one_stage_earlier(&self, timeline: &Timeline, place: OperandPlace) -> Option<OperandPlace> {
        let line = self.step(timeline, place.stage)?.old_of(place.line)?;
        let old = self.function(&timeline.stages[place.stage - 1])?;
        let new = self.function(&timeline.stages[place.stage])?;
        let operand =
            counterpart(new.instr(new.instr_on_line(place.line)?), place.operand, old.instr(old.instr_on_line(line)?))?;
        Some(OperandPlace { stage: timeline.last_change(place.stage - 1), line, operand })
    }
}
