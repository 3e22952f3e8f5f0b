//! What to try when llc refuses a file or its flags.

use std::time::Duration;

use super::{Compiler, known_llc};
use crate::llc::{self, Args, Llc};
use crate::plan::{self, InputKind};
use crate::trace::Run;

const MOST_TIME_FOR_A_TRIAL: Duration = Duration::from_secs(3);

/// Says so if llc was built without the target.
pub fn missing_target(llc: &Llc, run: &Run) -> Option<String> {
    const SIGNS: [&str; 3] = ["unable to get target", "invalid target", "No available targets"];
    if !run.all_diagnostics().any(|diagnostic| SIGNS.iter().any(|sign| diagnostic.message.contains(sign))) {
        return None;
    }
    Some(format!("this llc lacks the target (it has {}); name one that has it with --llc", llc.targets.join(", ")))
}

/// Names another installed llc that accepts the file, if there is one.
pub fn other_llc(compiler: &Compiler, args: &Args) -> Option<String> {
    let is_mir_in_pipeline = compiler.source().kind == InputKind::Mir && !args.has("run-pass");
    let trial_flags = if is_mir_in_pipeline { plan::only_reading(args) } else { args.clone() };
    let own_path = compiler.llc().path.canonicalize().ok();
    for path in llc::installed() {
        // A run that a newer save has ended says nothing about the file.
        if compiler.cancel().is_cancelled() {
            break;
        }
        if path.canonicalize().ok() == own_path {
            continue;
        }
        let Ok(other) = known_llc::at(&path) else { continue };
        let Ok(trial) = compiler.with_llc(other, MOST_TIME_FOR_A_TRIAL) else { continue };
        if trial.capture(&trial_flags).is_ok_and(|captured| captured.succeeded()) {
            let other = trial.llc();
            return Some(format!("llc {} accepts this file: try --llc {}", other.version, other.path.display()));
        }
    }
    None
}
