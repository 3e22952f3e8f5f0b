//! A first partial def without `undef`, which claims to keep lanes that nothing has written.

use super::Subject;
use crate::check::{Fault, Rule, Severity};
use crate::mir::Flags;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    for at in subject.instrs() {
        let instr = function.instr(at);
        let partial = instr
            .defs()
            .filter(|def| def.reg.is_virtual() && def.has_index && !def.flags.has(Flags::UNDEF.with(Flags::INTERNAL)));
        for def in partial.filter(|def| function.range(def) != Some(function.whole(def.reg))) {
            let marked_beside =
                instr.defs().any(|other| other.reg == def.reg && (other.flags.has(Flags::UNDEF) || !other.has_index));
            if !marked_beside && subject.stage.may_be_unwritten(at, def.reg) {
                let name = def.name.of(function.text(at));
                let message = format!(
                    "{name} is a first def of {}, but has no `undef`, so it reads lanes that nothing has written",
                    def.reg
                );
                faults.push(
                    Fault {
                        operand: Some(def.name.range()),
                        ..Fault::new(Rule::UndefFlagMissing, Severity::Error, message)
                    }
                    .at(function, at),
                );
            }
        }
    }
    faults
}
