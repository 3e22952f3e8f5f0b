//! Says where the exec rules could not look.

use crate::analysis::exec::Kind;
use crate::check::Fault;
use crate::check::subject::Subject;

pub fn check(subject: &Subject) -> Vec<Fault> {
    let exec = subject.exec();
    if exec.gave_up {
        return vec![Fault::limit("its masks are too intricate to follow exactly")];
    }
    match subject.instrs().find(|&at| exec.before(at).kind == Kind::Unknown) {
        Some(at) => vec![Fault::limit("exec is not known from here on").at(subject.function, at)],
        None => Vec::new(),
    }
}
