//! The register of one stage that stands for a register of another.

use crate::analysis::Analysed;
use crate::diff::{Numbering, counterpart};
use crate::mir::{InstrIdx, LineIdx};
use crate::target::RegPart;

/// Bounds the work for a register whose instructions were all added.
const MOST_INSTRS_TRIED: usize = 32;

/// Two stages, seen from one of them.
pub struct StagePair<'a> {
    pub here: &'a Analysed,
    pub there: &'a Analysed,
    pub numbering: Numbering,
    /// The line there that a line here is paired with.
    pub partner_of: &'a dyn Fn(LineIdx) -> Option<LineIdx>,
}

impl StagePair<'_> {
    /// All of the register that takes the place of an operand in the other stage. `None` if that is not known.
    pub fn paired_register(&self, at: InstrIdx, position: usize) -> Option<RegPart> {
        if let Some(part) = self.in_partner(at, position) {
            return Some(part);
        }
        let function = &*self.here.function;
        let own = function.strip_part(function.instr(at).operands.get(position)?.reg()?)?;
        // A virtual register is the same wherever it is named, so any of its instructions can tell.
        if own.reg.is_virtual() {
            for other in self.here.liveness().instrs_touching(function, own.reg).take(MOST_INSTRS_TRIED) {
                let mut operands = function.instr(other).operands.iter();
                if let Some(position) = operands.position(|operand| operand.reg().is_some_and(|reg| reg.reg == own.reg))
                    && let Some(part) = self.in_partner(other, position)
                {
                    return Some(part);
                }
            }
        }
        let is_named_there = self.there.liveness().instrs_touching(&self.there.function, own.reg).next().is_some();
        if self.numbering == Numbering::Shared && (is_named_there || !own.reg.is_virtual()) { Some(own) } else { None }
    }

    fn in_partner(&self, at: InstrIdx, position: usize) -> Option<RegPart> {
        let function = &*self.here.function;
        let instr = function.instr(at);
        let there = &*self.there.function;
        let partner = there.instr(there.instr_on_line((self.partner_of)(function.line_of(at))?)?);
        let paired_position = match self.numbering {
            Numbering::Shared => counterpart(instr, position, partner)?,
            // An equal number is a coincidence, so only the place counts.
            Numbering::Separate if instr.opcode.is(partner.opcode) => position,
            Numbering::Separate if position == 0 && instr.result().is_some() && partner.result().is_some() => 0,
            Numbering::Separate => return None,
        };
        there.strip_part(partner.operands.get(paired_position)?.reg()?)
    }
}
