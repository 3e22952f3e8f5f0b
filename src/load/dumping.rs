//! One run of llc that prints its stages, and the value that it returns.

use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use super::{Compiler, failure, stream};
use crate::llc::{Args, End};
use crate::text::{LogLines, printable};
use crate::trace::{DiagnosticKind, Recorder, Run, Scope, Splitter, StageIdx, looks_like_log};

const MOST_WARNINGS: usize = 5;

/// What a run of llc gave. It counts only once it is kept.
pub struct Dumped {
    /// The stages that the run started from, and those that it added.
    pub run: Run,
    pub notices: Vec<String>,
    pub end: End,
    pub stdout: Vec<u8>,
}

/// Runs llc with `args`, which ask for dumps, and records those, its diagnostics and its result after `earlier`.
pub fn run(
    compiler: &Compiler,
    args: &Args,
    earlier: Run,
    mut scope: Scope,
    on_progress: impl Fn(&Run),
) -> Result<Dumped> {
    let wants_output = !scope.skip_mir && !args.has("o");
    // With a filter, `-print-after-all` says nothing of the other functions, and the wanted one may have no code.
    let prints_always = !scope.skip_mir && (args.has("print-changed") || !args.has("filter-print-funcs"));
    scope.watches_outliner = args.has("print-changed") && (args.has("print-before-all") || args.has("print-before"));
    let mut recorder = Recorder::new(earlier, scope);
    let mut splitter = Splitter::for_llc();
    let mut read_result = Ok(());
    let finished = compiler.stream(args, |stderr| {
        let mut lines = LogLines::new(stderr);
        read_result = stream::record_lines(&mut lines, &mut splitter, &mut recorder, compiler.cancel(), &on_progress);
    })?;
    if prints_always && !splitter.has_seen_dumps() {
        explain_missing_dumps(compiler, finished.end, &String::from_utf8_lossy(&finished.stdout))?;
    }
    splitter.loose_ends(&mut |event| recorder.record(event));
    failure::name_failed_passes(&mut recorder, compiler, args);
    failure::explain_end(&mut recorder, finished.end);

    // An llc that was killed may have written half of its result.
    let mut recording = if wants_output && matches!(finished.end, End::Exited(_)) {
        recorder.finish(Some(&printable(&String::from_utf8_lossy(&finished.stdout))))
    } else {
        recorder.finish(None)
    };
    if compiler.source().is_generated {
        recording.run.change_diagnostics(|diagnostics| {
            for diagnostic in diagnostics {
                diagnostic.file_line = None;
            }
        });
    }
    let mut notices = warnings(&recording.stray_lines);
    notices.extend(recording.notices);
    if let Err(error) = read_result {
        notices.push(error.to_string());
    }
    Ok(Dumped { run: recording.run, notices, end: finished.end, stdout: finished.stdout })
}

/// Without this, a run whose dumps are lost would look like one in which no pass changes or breaks anything.
fn explain_missing_dumps(compiler: &Compiler, end: End, stdout: &str) -> Result<()> {
    let llc = compiler.back_end().path.display();
    if stdout.lines().any(looks_like_log) {
        bail!("{llc} wrote its dumps to standard output; if it is a wrapper, let it keep standard error apart");
    }
    let has_machine_code = wrote_code(stdout) || stdout.starts_with("---") && stdout.contains("\n  bb.");
    if end.is_success() && has_machine_code {
        bail!(
            "{llc} compiled the file but printed no dump; if it is a wrapper, let it pass on all flags and standard error"
        );
    }
    Ok(())
}

pub fn wrote_code(assembly: &str) -> bool {
    assembly.contains("-- End function") || assembly.contains("func_end")
}

fn warnings(stray_lines: &[String]) -> Vec<String> {
    // 'gfx9000' is not a recognized processor for this target (ignoring processor)
    let is_warning = |line: &&String| line.contains("warning: ") || line.contains("not a recognized");
    stray_lines.iter().filter(is_warning).take(MOST_WARNINGS).map(|line| format!("llc: {line}")).collect()
}

impl Dumped {
    pub fn succeeded(&self) -> bool {
        self.end.is_success()
    }

    /// For a run that did not get to the end.
    pub fn failure_reason(&self) -> String {
        match self.run.all_diagnostics().next() {
            Some(diagnostic) => diagnostic.message.clone(),
            None => "llc wrote no code".into(),
        }
    }

    /// Whether llc failed in a pass that came after the stages of `earlier`, and not on reading or at a limit.
    pub fn fails_in_a_pass_after(&self, earlier: &Run) -> bool {
        for (timeline, before) in self.run.functions.iter().zip(&earlier.functions) {
            for diagnostic in &timeline.diagnostics {
                if diagnostic.kind != DiagnosticKind::Stopped && diagnostic.stage >= before.stages.len_idx() {
                    return true;
                }
            }
        }
        false
    }

    /// For a run whose failure a later run will meet too.
    pub fn without_diagnostics(mut self) -> Self {
        self.run.change_diagnostics(Vec::clear);
        self
    }

    /// For a run that failed as its RUN line expects.
    pub fn with_failure_expected(mut self) -> Self {
        self.run.change_diagnostics(|diagnostics| {
            for diagnostic in diagnostics {
                diagnostic.expected = true;
            }
        });
        self
    }

    /// For a run of passes that the user did not ask for by name and that llc cannot finish. That is no finding.
    /// `requested` holds the stages that the user did ask for.
    pub fn with_failure_excused(mut self, requested: &Run) -> Self {
        for (position, timeline) in self.run.functions.iter_mut().enumerate() {
            let end = requested.functions.get(position).map_or(StageIdx::FIRST, |timeline| timeline.stages.len_idx());
            Arc::make_mut(timeline).unfit_from = Some(end);
        }
        self.without_diagnostics()
    }
}
