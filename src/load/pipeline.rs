//! Follows the course that was planned for a source, and judges how llc ended.
//!
//! Stages come from one run wherever that can be had, since stopping and starting llc changes its results.

use std::sync::Arc;

use color_eyre::eyre::Result;

use super::collector::{Collector, Stretch};
use super::dumping::Dumped;
use super::loading::Context;
use super::{Captured, Compiler, Loaded, advice};
use crate::llc::{Args, End, Expect};
use crate::plan::{self, Course, InputKind, Source};
use crate::trace::{DiagnosticKind, Run};

struct Pipeline<'a> {
    collector: Collector<'a>,
    compiler: &'a Compiler,
    /// How the RUN line expects llc to end.
    expect: Expect,
}

/// Adds llc's stages to `loaded`, which holds the file as written.
pub fn run(context: &Context, compiler: &Compiler, args: &Args, loaded: &mut Loaded) -> Result<()> {
    let request = context.request;
    let kind = compiler.source().kind;
    let course = Course::choose(request, args, kind, loaded.info.run_line.is_some());
    tracing::debug!(?course, "planned");
    let expect = loaded.info.chosen_run_line().map(|line| line.expect).unwrap_or_default();
    loaded.info.stops_early = !request.full && (plan::lists_passes(args) || plan::has_stop(args));

    let mut collector = Collector { context, loaded };
    if request.ir && kind != InputKind::Mir {
        // The main run meets the same failure, and can place it among the machine passes.
        let ir_stages = collector.ir_stages(compiler, args)?.without_diagnostics();
        collector.keep(ir_stages);
    }
    let mut pipeline = Pipeline { collector, compiler, expect };
    match course {
        Course::AsRequested if request.full => pipeline.run_as_requested(args, Stretch::AllAtOnce),
        Course::AsRequested => pipeline.run_as_requested(args, Stretch::FocusFirst),
        Course::PastTheStop => pipeline.run_past_the_stop(args),
        Course::PastListedPasses => pipeline.run_past_listed_passes(args),
        Course::FromWhereItStands => pipeline.run_from_where_it_stands(args),
    }
}

impl Pipeline<'_> {
    fn run_as_requested(&mut self, args: &Args, stretch: Stretch) -> Result<()> {
        let dumped = self.collector.machine_stages(self.compiler, args, stretch)?;
        self.keep_and_judge(dumped, args);
        Ok(())
    }

    fn run_past_the_stop(&mut self, args: &Args) -> Result<()> {
        let to_the_end = plan::without_stop(args);
        // Any IR should compile. Hand-written MIR is often fit only for the passes that it tests.
        if self.compiler.source().kind != InputKind::Mir || self.compiler.capture(&to_the_end)?.succeeded() {
            let dumped = self.collector.machine_stages(self.compiler, &to_the_end, Stretch::FocusFirst)?;
            self.keep_and_judge(dumped, args);
            return Ok(());
        }

        // A run that does stop shows whether the failure lies in the passes that were asked for.
        let stopped = self.collector.machine_stages(self.compiler, args, Stretch::AllAtOnce)?;
        let fails_before_the_stop = !stopped.succeeded();
        self.keep_and_judge(stopped, args);
        if fails_before_the_stop {
            return Ok(());
        }
        // The unbroken run gives those stages again, so it starts from the input.
        let requested = self.collector.loaded.run.clone();
        self.collector.loaded.run = first_stages(&requested);
        let unbroken = self.collector.machine_stages(self.compiler, &to_the_end, Stretch::AllAtOnce)?;
        self.collector.keep(unbroken.with_failure_excused(&requested));
        Ok(())
    }

    /// llc cannot go on after `-run-pass`, so a second run reads the result back and does the rest.
    fn run_past_listed_passes(&mut self, args: &Args) -> Result<()> {
        let listed = self.collector.machine_stages(self.compiler, args, Stretch::AllAtOnce)?;
        if !listed.succeeded() {
            self.keep_and_judge(listed, args);
            return Ok(());
        }
        let result = Arc::new(Source::mir(&String::from_utf8_lossy(&listed.stdout)));
        self.keep_and_judge(listed, args);

        let compiler = self.compiler.with_source(result.clone())?;
        let start = Start::try_each(&compiler, &plan::starts_after_listed_passes(args, &result.text))?;
        let flag = start.flag();
        self.collector.notice(format!("went on with {flag} in a second run, which may differ from an unbroken one"));
        self.run_from(&start, &compiler, Stretch::Resumed)
    }

    fn run_from_where_it_stands(&mut self, args: &Args) -> Result<()> {
        let candidates = plan::starts_without_run_line(args, &self.compiler.source().text);
        let start = Start::try_each(self.compiler, &candidates)?;
        // If llc cannot even read the file, the fault is the file's and not that of the guess.
        let only_reading = plan::only_reading(args);
        if !start.reaches_the_end && !self.compiler.capture(&only_reading)?.succeeded() {
            return self.run_as_requested(&only_reading, Stretch::FocusFirst);
        }
        self.collector.loaded.info.args = start.args.clone();
        self.collector.notice(format!("there is no RUN line, so assumed {} from the state of the code", start.flag()));
        let stretch = if start.reaches_the_end { Stretch::FocusFirst } else { Stretch::AllAtOnce };
        self.run_from(&start, self.compiler, stretch)
    }

    /// Runs passes that mirdbg chose.
    fn run_from(&mut self, start: &Start, compiler: &Compiler, stretch: Stretch) -> Result<()> {
        let requested = self.collector.loaded.run.clone();
        let mut dumped = self.collector.machine_stages(compiler, &start.args, stretch)?;
        if !start.reaches_the_end {
            dumped = dumped.with_failure_excused(&requested);
        }
        self.collector.keep(dumped);
        Ok(())
    }

    /// Sets the end of the run that the user asked for against what the RUN line expects.
    fn keep_and_judge(&mut self, mut dumped: Dumped, args: &Args) {
        let expects_failure = self.expect != Expect::Success;
        let info = &mut self.collector.loaded.info;
        if dumped.succeeded() {
            if expects_failure {
                dumped.notices.push("the RUN line expects llc to fail, but it succeeded".into());
            }
        } else if expects_failure && matches!(dumped.end, End::Exited(1..) | End::Signalled(_)) {
            info.failed_as_expected = true;
            dumped = dumped.with_failure_expected();
        } else {
            info.failed = true;
        }
        self.collector.keep(dumped);

        let loaded = &self.collector.loaded;
        let only_errors = loaded.run.all_diagnostics().all(|diagnostic| diagnostic.kind == DiagnosticKind::Error);
        if loaded.is_broken() && only_errors {
            self.advise(args);
        }
    }

    /// llc refused the file or its flags.
    fn advise(&mut self, args: &Args) {
        if let Some(notice) = advice::missing_target(self.compiler.llc(), &self.collector.loaded.run) {
            self.collector.notice(notice);
        }
        if let Some(notice) = advice::other_llc(self.compiler, args) {
            self.collector.notice(notice);
        }
    }
}

/// The run with only the first stage of each function.
fn first_stages(run: &Run) -> Run {
    let mut run = run.clone();
    for timeline in &mut run.functions {
        Arc::make_mut(timeline).stages.truncate(1);
    }
    run
}

/// Flags that start llc somewhere in its pipeline.
struct Start {
    args: Args,
    reaches_the_end: bool,
}

impl Start {
    /// The first of the candidates with which llc gets to the end, or else the first that it takes at all.
    fn try_each(compiler: &Compiler, candidates: &[Args]) -> Result<Self> {
        let mut first_taken = None;
        for args in candidates {
            let captured = compiler.capture(args)?;
            // From some passes llc skips the rest of the pipeline, and writes a module without code.
            if captured.succeeded() && (plan::has_stop(args) || wrote_code(&captured)) {
                return Ok(Self { args: args.clone(), reaches_the_end: true });
            }
            if first_taken.is_none() && String::from_utf8_lossy(&captured.stderr).contains("Running pass") {
                first_taken = Some(args);
            }
        }
        let args = first_taken.or(candidates.first()).cloned().unwrap_or_default();
        Ok(Self { args, reaches_the_end: false })
    }

    /// Such as `-start-before=greedy`.
    fn flag(&self) -> &str {
        self.args.words().iter().find(|word| word.starts_with("-start-")).map_or("", String::as_str)
    }
}

fn wrote_code(captured: &Captured) -> bool {
    let assembly = String::from_utf8_lossy(&captured.stdout);
    assembly.contains("-- End function") || assembly.contains("func_end")
}
