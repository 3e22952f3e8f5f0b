//! A first partial def without `undef`, which claims to keep lanes that nothing has written.

use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::mir::{Function, Instr, RegFlags, RegOperand};

pub fn check(subject: &Subject) -> Vec<Fault> {
    let function = subject.function;
    let mut faults = Vec::new();
    for at in subject.instrs() {
        let instr = function.instr(at);
        for def in instr.defs() {
            if !keeps_other_lanes(function, instr, def) || !subject.stage.may_be_unwritten(at, def.reg) {
                continue;
            }
            let message = format!(
                "{} is a first def of {}, but has no `undef`, so it reads lanes that nothing has written",
                def.name.of(function.text(at)),
                def.reg
            );
            faults.push(Fault::new(Severity::Error, message).at(function, at).on_operand(Some(def)));
        }
    }
    faults
}

/// `%0.sub1 = …`, as against `undef %0.sub1 = …`.
fn keeps_other_lanes(function: &Function, instr: &Instr, def: &RegOperand) -> bool {
    if !def.has_index() || def.has(RegFlags::INTERNAL) || function.has_unknown_index(def) {
        return false;
    }
    if function.part(def) == Some(function.whole(def.reg)) {
        return false;
    }
    // undef %0.sub0, %0.sub1 = …, or %0.sub1 = …, implicit-def %0
    !instr.defs().any(|other| other.reg == def.reg && (other.has(RegFlags::UNDEF) || !other.has_index()))
}
