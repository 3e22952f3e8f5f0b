//! Runs a RUN line as lit would, without dump flags, and asks FileCheck about the result.

use std::sync::Arc;
use std::time::Instant;

use color_eyre::eyre::Result;

use crate::llc::{self, Cancel, End, Expect, Mismatch, RunLine, Verdict};
use crate::load::{Captured, Compiler, RunInfo};
use crate::plan::Request;
use crate::text::printable;

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// llc ended as the line expects, and there is no FileCheck.
    Ran,
    Passed,
    /// With the output that FileCheck was given.
    Failed(Mismatch, Arc<str>),
    /// llc did not end as the line expects.
    WrongEnd(String),
    /// With the reason.
    NotRun(String),
}

impl Outcome {
    pub fn describe(&self) -> String {
        match self {
            Self::Ran => "ran, without FileCheck".into(),
            Self::Passed => "FileCheck passes".into(),
            Self::Failed(mismatch, _) => match mismatch.check_line {
                Some(line) => format!("FileCheck fails at line {line}: {}", mismatch.message),
                None => format!("FileCheck fails: {}", mismatch.message),
            },
            Self::WrongEnd(text) => format!("fails: {text}"),
            Self::NotRun(reason) => format!("not run: {reason}"),
        }
    }

    pub fn glyph(&self) -> char {
        match self.passes() {
            Some(true) => '✓',
            Some(false) => '✗',
            None => '·',
        }
    }

    /// Whether lit would pass the line, if that is known.
    pub fn passes(&self) -> Option<bool> {
        match self {
            Self::Ran | Self::Passed => Some(true),
            Self::Failed(..) | Self::WrongEnd(_) => Some(false),
            Self::NotRun(_) => None,
        }
    }
}

/// For the RUN line at `position`.
pub fn outcome(request: &Request, info: &RunInfo, position: usize, cancel: &Cancel) -> Outcome {
    let _span = tracing::debug_span!("run_line", number = position + 1).entered();
    let started = Instant::now();
    let outcome = match try_outcome(request, info, position, cancel) {
        Ok(outcome) => outcome,
        Err(error) => Outcome::NotRun(format!("{error:#}")),
    };
    tracing::debug!(time = ?started.elapsed(), "{}", outcome.describe());
    outcome
}

fn try_outcome(request: &Request, info: &RunInfo, position: usize, cancel: &Cancel) -> Result<Outcome> {
    let line = &info.run_lines[position];
    if let Some(reason) = &line.blocked {
        return Ok(Outcome::NotRun(format!("it {reason}")));
    }
    let compiler = compiler_as_loaded(request, info, cancel)?;
    // Flags that the user edited replace only the line that they were made from.
    let args_replace_run_line = request.args_replace_run_line && info.run_line == Some(position);
    let args = compiler.requested_flags(&Request { args_replace_run_line, ..request.clone() }, Some(line));
    if !compiler.llc().assertions && (args.has("debug") || args.has("debug-only")) {
        return Ok(Outcome::NotRun("it needs an llc with assertions".into()));
    }
    let captured = if line.piped_in { compiler.capture_piped(&args)? } else { compiler.capture(&args)? };
    if let Some(reason) = wrong_end(line.expect, captured.end) {
        return Ok(Outcome::WrongEnd(reason));
    }
    check_output(&compiler, line, captured, cancel)
}

/// llc gets the source that the load gave it, which may be a copy without tab indents.
fn compiler_as_loaded(request: &Request, info: &RunInfo, cancel: &Cancel) -> Result<Compiler> {
    let compiler = Compiler::new(request, info, cancel)?;
    match info.invocations.first() {
        Some(first) if !Arc::ptr_eq(&first.source, compiler.source()) => compiler.with_source(first.source.clone()),
        _ => Ok(compiler),
    }
}

/// `None` if llc ended as the line expects.
fn wrong_end(expect: Expect, end: End) -> Option<String> {
    let ended_by_itself = matches!(end, End::Exited(_) | End::Signalled(_));
    match (expect, end) {
        (Expect::Success, End::Exited(0)) => None,
        (Expect::Failure, End::Exited(1..)) => None,
        (Expect::Crash, End::Signalled(_)) => None,
        (Expect::Failure, _) if ended_by_itself => Some(format!("llc {end}, and the line expects an error")),
        (Expect::Crash, _) if ended_by_itself => Some(format!("llc {end}, and the line expects a crash")),
        _ => Some(format!("llc {end}")),
    }
}

fn check_output(compiler: &Compiler, line: &RunLine, captured: Captured, cancel: &Cancel) -> Result<Outcome> {
    let Some(check) = &line.check else { return Ok(Outcome::Ran) };
    let Some(program) = compiler.llc().file_check() else {
        let major = compiler.llc().major;
        return Ok(Outcome::NotRun(format!("this llc has no FileCheck; install llvm-{major}-tools, or build it")));
    };
    // llc holds back its result until the end, so its messages come first.
    let mut input = Vec::new();
    if check.stderr {
        input.extend(captured.stderr);
    }
    if check.stdout {
        input.extend(captured.stdout);
    }
    match llc::file_check(&program, check, compiler.source_path(), &input, cancel)? {
        Verdict::Passed => Ok(Outcome::Passed),
        Verdict::Failed(mismatch) => Ok(Outcome::Failed(mismatch, printable(&String::from_utf8_lossy(&input)).into())),
    }
}
