//! What the code itself shows of its target, where no flag or attribute says.

use rustc_hash::FxHashSet;

use super::syntax::{LineSyntax, RegisterName, ValueSyntax};
use super::{Body, Function, Instr, Line, RegOperand, Traits, grammar};
use crate::target::{Architecture, Bank, Op, Reg, Sign, Wave};

/// The target that alone has some register, class or opcode of this function.
pub fn claimed_architecture(body: &Body) -> Option<&'static Architecture> {
    let mut classes = body.properties.classes.iter();
    let by_class = classes.find_map(|(_, class)| Architecture::claiming(Sign::Class(class.text())));
    by_class.or_else(|| body.lines[body.code_start()..].iter().find_map(Line::claimant))
}

pub(super) fn claimant_of_line(text: &str) -> Option<&'static Architecture> {
    let LineSyntax::Instr(instr) = grammar::parse(text) else { return None };
    let mut signs = vec![Sign::Opcode(instr.opcode.of(text))];
    for operand in &instr.operands {
        if let ValueSyntax::Register(register) = &operand.value {
            signs.push(match register.name {
                RegisterName::Physical(name) => Sign::PhysicalRegister(name),
                RegisterName::Virtual { .. } => Sign::Class(register.class),
            });
        }
    }
    signs.into_iter().find_map(Architecture::claiming)
}

impl Function {
    /// The wave size that the widths of its masks show.
    pub fn evident_wave(&self) -> Option<&'static Wave> {
        let waves = self.target.architecture.waves;
        let [exec_low, exec_high] = *waves.first()?.exec;
        let with_units = |units: u8| waves.iter().find(|wave| wave.mask_units == units);
        let mut made = self.instrs().filter(|instr| makes_mask(instr));
        if let Some(units) = made.find_map(|instr| self.known_width(self.mask_made_by(instr)?)) {
            return with_units(units);
        }
        // Code for a narrow wave may read all of exec, and code for a wide one may name its halves one by one.
        let widest = |is_def: bool| {
            let named = self.instrs().flat_map(Instr::regs).filter(|reg| reg.is_def() == is_def);
            let widths = named.filter_map(|reg| match reg.reg {
                unit if unit == exec_high => Some(2),
                unit if unit == exec_low && !reg.is_implicit() => self.known_width(reg),
                _ => None,
            });
            widths.max()
        };
        with_units(widest(true).or_else(|| widest(false))?)
    }

    /// In generic code, the registers that hold one mask for the whole wave, since they steer control flow.
    pub fn generic_masks(&self) -> FxHashSet<Reg> {
        let mut masks = FxHashSet::default();
        if !self.any_instr_has(Traits::GENERIC) {
            return masks;
        }
        for instr in self.instrs() {
            if matches!(instr.op, Op::If | Op::Else | Op::IfBreak | Op::Loop | Op::EndCf) {
                // The first source of these two is a condition, which each thread has for itself.
                let conditions = usize::from(matches!(instr.op, Op::If | Op::IfBreak));
                masks.extend(instr.explicit_defs().chain(instr.source_regs().skip(conditions)).map(|mask| mask.reg));
            }
        }
        let mut count = 0;
        while count != masks.len() {
            count = masks.len();
            for instr in self.instrs().filter(|instr| matches!(instr.op, Op::Phi | Op::Move)) {
                if instr.result().is_some_and(|result| masks.contains(&result.reg)) {
                    masks.extend(instr.source_regs().map(|source| source.reg));
                }
            }
        }
        masks
    }

    fn mask_made_by<'a>(&self, instr: &'a Instr) -> Option<&'a RegOperand> {
        match instr.op {
            // %3:_(s1), %4:_(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.if), %2
            Op::If | Op::Else | Op::IfBreak => instr.explicit_defs().last(),
            // %1:vgpr_32, %2:sreg_64 = V_ADD_CO_U32_e64 …
            Op::ThreadTest => instr.explicit_defs().find(|def| !self.is_vector(def.reg)),
            _ => instr.result(),
        }
    }

    /// In units. A mask that has no scalar class yet has no width.
    fn known_width(&self, mask: &RegOperand) -> Option<u8> {
        let has_no_size = mask.reg.is_virtual() && self.class(mask.reg).halves == 0;
        if has_no_size || self.bank(mask.reg) == Some(Bank::ThreadMask) {
            return None;
        }
        Some(self.part(mask)?.lane_count())
    }
}

fn makes_mask(instr: &Instr) -> bool {
    match instr.op {
        Op::If | Op::Else | Op::IfBreak | Op::ThreadTest => true,
        Op::SaveExec(_) | Op::EnterWholeWave | Op::EnterWholeQuad => !instr.opcode.is_generic(),
        _ => false,
    }
}
