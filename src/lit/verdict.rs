//! Runs a RUN line as lit would, without dump flags, and asks FileCheck about the result.

use std::sync::Arc;

use color_eyre::eyre::Result;

use crate::llc::{self, Cancel, End, Expect, Mismatch, Verdict};
use crate::load;
use crate::load::{RunInfo, plan};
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
            Self::Failed(mismatch, _) => format!(
                "FileCheck fails{}: {}",
                mismatch.check_line.map(|line| format!(" at line {line}")).unwrap_or_default(),
                mismatch.message
            ),
            Self::WrongEnd(text) => format!("fails: {text}"),
            Self::NotRun(reason) => format!("not run: {reason}"),
        }
    }

    pub fn glyph(&self) -> char {
        self.passes().map_or('·', |passes| if passes { '✓' } else { '✗' })
    }

    /// Whether lit would pass the line, if that is known.
    pub fn passes(&self) -> Option<bool> {
        (!matches!(self, Self::NotRun(_))).then_some(matches!(self, Self::Ran | Self::Passed))
    }
}

/// For the RUN line at `position`.
pub fn outcome(request: &Request, info: &RunInfo, position: usize, cancel: &Cancel) -> Outcome {
    try_outcome(request, info, position, cancel).unwrap_or_else(|error| Outcome::NotRun(format!("{error:#}")))
}

fn try_outcome(request: &Request, info: &RunInfo, position: usize, cancel: &Cancel) -> Result<Outcome> {
    let line = &info.run_lines[position];
    if let Some(reason) = &line.blocked {
        return Ok(Outcome::NotRun(format!("it {reason}")));
    }
    let mut compiler = load::compiler(request, info, cancel)?;
    if let Some(leg) = info.invocations.first().filter(|leg| !Arc::ptr_eq(&leg.source, &compiler.source)) {
        compiler = compiler.on(leg.source.clone())?;
    }
    let request = Request {
        args_replace_run_line: request.args_replace_run_line && info.run_line == Some(position),
        ..request.clone()
    };
    let args = plan::flags(&request, Some(line), &compiler.path, compiler.scratch.path());
    if !compiler.llc.assertions && plan::has_any(&args, &["debug", "debug-only"]) {
        return Ok(Outcome::NotRun("it needs an llc with assertions".into()));
    }
    let plain = compiler.plain(&args, line.piped_in)?;
    match (line.expect, plain.end) {
        (Expect::Success, End::Exited(0))
        | (Expect::Failure, End::Exited(1..))
        | (Expect::Crash, End::Signalled(_)) => {}
        (Expect::Success, end)
        | (_, end @ (End::TimedOut(_) | End::OutOfMemory(_) | End::OutputLimit | End::Cancelled)) => {
            return Ok(Outcome::WrongEnd(format!("llc {end}")));
        }
        (expect, end) => {
            return Ok(Outcome::WrongEnd(format!(
                "llc {end}, and the line expects {}",
                if expect == Expect::Crash { "a crash" } else { "an error" }
            )));
        }
    }
    let Some(check) = &line.check else { return Ok(Outcome::Ran) };
    let Some(program) = compiler.llc.file_check() else {
        return Ok(Outcome::NotRun(format!(
            "this llc has no FileCheck; install llvm-{}-tools, or build it",
            compiler.llc.major
        )));
    };
    // llc holds back its result until the end, so its messages come first.
    let input = [(check.stderr, plain.stderr), (check.stdout, plain.stdout)]
        .into_iter()
        .filter(|part| part.0)
        .flat_map(|part| part.1)
        .collect::<Vec<u8>>();
    Ok(match llc::file_check(&program, check, &compiler.path, &input, cancel)? {
        Verdict::Passed => Outcome::Passed,
        Verdict::Failed(mismatch) => Outcome::Failed(mismatch, printable(&String::from_utf8_lossy(&input)).into()),
    })
}
