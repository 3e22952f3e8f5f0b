//! Several llcs that each compile the whole module and print a share of its functions.
//!
//! Printing is most of llc's time, so they finish sooner than one. Each function's stages still come from one unbroken
//! run. Whatever might make the result differ from that of a single llc, such as a crash, makes this give up, and the
//! caller then runs a single llc.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use color_eyre::eyre::Result;

use super::Compiler;
use super::dumping::{self, Dumped};
use crate::llc::Args;
use crate::plan::Share;
use crate::trace::{Run, Scope};

/// `args` ask for the dumps of all functions. `None` if it gave up.
pub fn run(
    compiler: &Compiler,
    args: &Args,
    shares: &[Share],
    earlier: &Run,
    scope: &Scope,
    on_progress: impl Fn(&Run) + Sync,
) -> Result<Option<Dumped>> {
    let compiler = &compiler.with_cancel(compiler.cancel().child())?;
    let merged = Mutex::new(earlier.clone());
    let merge = |share: &Share, run: &Run| {
        let mut merged = merged.lock().unwrap_or_else(PoisonError::into_inner);
        for &position in &share.positions {
            merged.functions[position] = run.functions[position].clone();
        }
        on_progress(&merged);
    };
    let run_share = |share: &Share| {
        let scope = Scope { only: Some(Arc::new(share.names.iter().cloned().collect())), ..scope.clone() };
        match dumping::run(compiler, &share.flags(args), earlier.clone(), scope, |run| merge(share, run)) {
            Ok(dumped) if dumped.succeeded() && dumped.run.all_diagnostics().next().is_none() => {
                merge(share, &dumped.run);
                Some(dumped)
            }
            _ => {
                compiler.cancel().cancel();
                None
            }
        }
    };
    let results: Vec<Option<Dumped>> = thread::scope(|threads| {
        let handles: Vec<_> = shares.iter().map(|share| threads.spawn(|| run_share(share))).collect();
        handles.into_iter().map(|handle| handle.join().ok().flatten()).collect()
    });

    let Some(mut results) = results.into_iter().collect::<Option<Vec<Dumped>>>() else { return Ok(None) };
    let mut whole = results.remove(0);
    whole.run = merged.into_inner().unwrap_or_else(PoisonError::into_inner);
    for other in results {
        whole.notices.extend(other.notices);
    }
    // A pass may add a function, which is then in no share.
    let printed = whole.run.functions.iter().filter(|timeline| timeline.compiled).count();
    Ok(if printed == functions_written(&whole.stdout) { Some(whole) } else { None })
}

/// In assembly, or in the MIR of `-stop-after`.
fn functions_written(output: &[u8]) -> usize {
    let marker = if output.starts_with(b"---") { "\nbody: " } else { " -- Begin function " };
    memchr::memmem::find_iter(output, marker).count()
}
