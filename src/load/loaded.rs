//! A run with all that is known about it.

use std::sync::Arc;

use super::program::OwnBackEnd;
use super::{Build, CompileError, SourceFiles};
use crate::diff::Strictness;
use crate::llc::{Args, Llc, RunLine};
use crate::plan::{InputKind, Request, Source};
use crate::text::printable;
use crate::trace::{Run, debug_info};

/// One run of llc that stages came from.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub source: Arc<Source>,
    pub args: Args,
}

#[derive(Clone, Debug, Default)]
pub struct RunInfo {
    pub kind: InputKind,
    pub source: Option<Arc<Source>>,
    /// `None` unless the input is a source file or a compile command.
    pub build: Option<Build>,
    pub source_files: Arc<SourceFiles>,
    pub llc: Option<Llc>,
    pub run_lines: Vec<RunLine>,
    /// The position in `run_lines` of the one in use.
    pub run_line: Option<usize>,
    /// llc's flags, without those that mirdbg adds to get dumps.
    pub args: Args,
    /// Each llc command that gave stages, as it would be typed.
    pub commands: Vec<String>,
    pub invocations: Vec<Invocation>,
    /// What was assumed, dropped or left out.
    pub notices: Vec<String>,
    /// llc failed, and the RUN line does not expect that.
    pub failed: bool,
    /// llc failed, as the RUN line expects.
    pub failed_as_expected: bool,
    /// The run ends before the assembly, and `--full` would go on.
    pub stops_early: bool,
    /// It is a log that is followed, and that was written to a moment ago.
    pub is_growing: bool,
}

impl RunInfo {
    pub(super) fn chosen_run_line(&self) -> Option<&RunLine> {
        self.run_lines.get(self.run_line?)
    }

    /// `None` if it is llc that gives the stages, or nothing.
    pub fn own_back_end(&self) -> Option<&Arc<OwnBackEnd>> {
        self.build.as_ref()?.own_back_end.as_ref()
    }

    /// What gives the stages. `None` for a log, and for a file that is shown as written.
    pub fn back_end(&self) -> Option<&Llc> {
        self.own_back_end().map(|own| &own.as_llc).or(self.llc.as_ref())
    }

    /// `llc`, `clang` or `rustc`.
    pub fn back_end_name(&self) -> &'static str {
        self.own_back_end().map_or("llc", |own| own.name())
    }

    pub fn compile_error(&self) -> Option<&CompileError> {
        self.build.as_ref()?.error.as_ref()
    }

    /// A line of the input file, from 1.
    pub fn file_line(&self, number: usize) -> Option<String> {
        let line = self.source.as_ref()?.text.lines().nth(number.checked_sub(1)?)?;
        Some(printable(line).into_owned())
    }

    /// How closely to compare the two runs. Two versions of llc print the same function differently in details.
    pub fn strictness_against(&self, other: &Self) -> Strictness {
        let major = |info: &Self| info.back_end().map(|llc| llc.major);
        if major(self) == major(other) { Strictness::Everything } else { Strictness::Code }
    }

    /// Adds a notice, unless it is there already.
    pub fn notice(&mut self, text: impl AsRef<str>) {
        let text = printable(text.as_ref()).into_owned();
        if !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub run: Run,
    pub info: RunInfo,
    /// All stages are there, and only LLVM's verifier is still running.
    pub is_verifying: bool,
    /// No more will come, unless a log grows.
    pub done: bool,
    /// Why it could not run at all.
    pub error: Option<String>,
}

impl Loaded {
    /// Whether llc failed before it ran any pass: a broken file, or a broken compiler.
    pub fn is_broken(&self) -> bool {
        let ran_a_pass = self.run.functions.iter().any(|timeline| timeline.stages.len() > 1);
        self.error.is_some() || (self.info.failed && !ran_a_pass)
    }

    /// Takes `run` in place of the stages so far, with what there is to say about it.
    pub(super) fn take_run(&mut self, run: Run, notices: Vec<String>) {
        self.run = run;
        for notice in notices {
            self.info.notice(notice);
        }
    }

    pub(super) fn finish(&mut self, request: &Request) {
        if request.ignores_debug_info {
            self.run = debug_info::stripped(&self.run);
        }
        self.run.mark_complete(None);
        self.is_verifying = false;
        self.done = true;
    }
}
