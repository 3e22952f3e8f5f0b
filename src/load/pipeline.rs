//! Follows the course that was planned for a source, and judges how llc ended.
//!
//! Stages come from one run wherever that can be had, since stopping and starting llc changes its results.

use std::sync::Arc;

use color_eyre::eyre::Result;

use super::collector::{Collector, Stretch};
use super::dumping::{self, Dumped};
use super::loading::Context;
use super::second_opinion::SecondOpinion;
use super::{Captured, Compiler, Loaded, advice};
use crate::llc::{Args, End, Expect};
use crate::plan::{self, Course, InputKind, Request, Source};
use crate::trace::{DiagnosticKind, Run};

struct Pipeline<'a> {
    collector: Collector<'a>,
    compiler: &'a Compiler,
    /// How the RUN line expects llc to end.
    expect: Expect,
    later_failure: Option<LaterFailure>,
}

/// llc could not finish the passes that mirdbg chose.
struct LaterFailure {
    reason: String,
    /// The passes under test, if llc does finish without them.
    suspects: Vec<String>,
}

impl LaterFailure {
    /// `blamed` are the passes after which the verifier refuses the code.
    fn notice(&self, blamed: &[String]) -> String {
        let reason = &self.reason;
        if let Some(pass) = blamed.first() {
            return format!("the later passes fail ({reason}), after {pass} left code that the verifier refuses");
        }
        // This proves no fault: `-run-pass=regallocfast` does work that the pipeline spreads over several passes.
        if !self.suspects.is_empty() {
            let passes = self.suspects.join(", ");
            return format!("the later passes fail ({reason}) only after {passes}, which may be the cause");
        }
        format!("this file is not fit for the later passes ({reason}); that is no finding")
    }
}

/// Adds llc's stages to `loaded`, which holds the file as written.
pub fn run(context: &Context, compiler: &Compiler, args: &Args, loaded: &mut Loaded) -> Result<()> {
    let request = context.request;
    let kind = compiler.source().kind;
    let course = Course::choose(request, args, kind, loaded.info.run_line.is_some());
    tracing::debug!(?course, "planned");
    let expect = loaded.info.chosen_run_line().map(|line| line.expect).unwrap_or_default();
    loaded.info.stops_early = !request.full && (plan::lists_passes(args) || plan::has_stop(args));

    let may_need_verifier = request.second_opinion || request.full;
    // A test that expects llc to fail is invalid on purpose.
    let is_meant_to_be_valid = expect == Expect::Success;
    let mut second_opinion = None;
    if may_need_verifier
        && is_meant_to_be_valid
        && let Some(flags) = plan::verifier_flags(args, course, kind, compiler.back_end())
    {
        second_opinion = Some(SecondOpinion::new(compiler, flags, only_function(request, &loaded.run))?);
    }

    let mut collector = Collector { context, loaded, second_opinion };
    if request.ir && kind != InputKind::Mir {
        // The main run meets the same failure, and can place it among the machine passes.
        let ir_stages = collector.ir_stages(compiler, args)?.without_diagnostics();
        collector.keep(ir_stages);
    }
    let mut pipeline = Pipeline { collector, compiler, expect, later_failure: None };
    match course {
        Course::AsRequested if request.full => pipeline.run_as_requested(args, Stretch::AllAtOnce),
        Course::AsRequested => pipeline.run_as_requested(args, Stretch::FocusFirst),
        Course::PastTheStop => pipeline.run_past_the_stop(args),
        Course::PastListedPasses => pipeline.run_past_listed_passes(args),
        Course::FromWhereItStands => pipeline.run_from_where_it_stands(args),
    }?;
    pipeline.finish();
    Ok(())
}

/// The function that is wanted, if no other is. With `--full` any function may be what stops the later passes.
fn only_function(request: &Request, run: &Run) -> Option<String> {
    if !request.focus_only || request.full {
        return None;
    }
    let timeline = run.find(request.focus.as_ref()?).ok()?;
    Some(timeline.name.clone())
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
        self.keep_and_excuse(unbroken, &requested, Vec::new());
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

        let requested = self.collector.loaded.run.clone();
        let later = self.collector.machine_stages(&compiler, &start.args, Stretch::Resumed)?;
        if start.reaches_the_end {
            self.collector.keep(later);
            return Ok(());
        }
        let mut suspects = Vec::new();
        if later.fails_in_a_pass_after(&requested) && self.input_gets_through(args, &start)? {
            suspects = plan::listed_passes(args);
        }
        self.keep_and_excuse(later, &requested, suspects);
        Ok(())
    }

    /// Whether the later passes compile the file if the listed ones are left out. It is printed and read again, as
    /// their result was.
    fn input_gets_through(&self, args: &Args, start: &Start) -> Result<bool> {
        let reread = self.compiler.capture(&plan::only_reading(args))?;
        if !reread.succeeded() {
            return Ok(false);
        }
        let source = Source::mir(&String::from_utf8_lossy(&reread.stdout));
        let captured = self.compiler.with_source(Arc::new(source))?.capture(&start.args)?;
        Ok(captured.succeeded() && wrote_code(&captured))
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
        let requested = self.collector.loaded.run.clone();
        let dumped = self.collector.machine_stages(self.compiler, &start.args, stretch)?;
        if start.reaches_the_end {
            self.collector.keep(dumped);
        } else {
            self.keep_and_excuse(dumped, &requested, Vec::new());
        }
        Ok(())
    }

    /// For passes that mirdbg chose and llc could not finish. `requested` holds the stages before those.
    fn keep_and_excuse(&mut self, dumped: Dumped, requested: &Run, suspects: Vec<String>) {
        self.later_failure = Some(LaterFailure { reason: dumped.failure_reason(), suspects });
        self.collector.keep(dumped.with_failure_excused(requested));
    }

    /// Adds what the verifier says. Only that tells a file which is unfit for the later passes from one that a pass
    /// under test broke, so after such a failure it is asked even if no second opinion was requested.
    fn finish(&mut self) {
        let is_wanted = self.collector.context.request.second_opinion || self.later_failure.is_some();
        let loaded = &self.collector.loaded;
        let has_code_to_verify = !loaded.is_broken() && !loaded.run.functions.is_empty();
        let mut blamed = Vec::new();
        if is_wanted && has_code_to_verify {
            blamed = self.collector.await_verifier();
        }
        if let Some(failure) = &self.later_failure {
            self.collector.notice(failure.notice(&blamed));
        }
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
        if loaded.is_broken() && only_errors && self.compiler.own_back_end().is_none() {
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
    dumping::wrote_code(&String::from_utf8_lossy(&captured.stdout))
}
