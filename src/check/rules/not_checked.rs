//! Says where the other rules could not look.

use super::Subject;
use crate::check::{Fault, Rule, Severity};
use crate::target::Op;

/// A line that is not understood may write any register, so no rule could prove anything.
pub fn unreadable(subject: &Subject) -> Option<Fault> {
    let at = subject.instrs().find(|&at| subject.function.op(at) == Op::Unparsed)?;
    Some(note("this line was not understood").at(subject.function, at))
}

pub fn too_intricate(subject: &Subject) -> Vec<Fault> {
    let unknown = subject.instrs().find(|&at| subject.exec.before(at).kind == crate::analysis::exec::Kind::Unknown);
    match unknown {
        _ if subject.exec.gave_up => vec![note("its masks are too intricate to follow exactly")],
        Some(at) => vec![note("exec is not known from here on").at(subject.function, at)],
        None => Vec::new(),
    }
}

pub fn note(reason: &str) -> Fault {
    Fault::new(Rule::NotChecked, Severity::Note, format!("the function was not checked in full: {reason}"))
}
