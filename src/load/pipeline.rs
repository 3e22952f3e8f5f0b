//! Decides which runs of llc give a file's stages, and makes them.
//!
//! Stages come from one run wherever that can be had, since stopping and starting llc changes its results.

use std::sync::Arc;
use std::time::Duration;

use color_eyre::eyre::Result;

use super::compile::Compiler;
use super::live::{Invocation, Live};
use super::plan::{self, LIST_FLAGS, START_FLAGS, STOP_FLAGS, has_any, with_passes, without};
use crate::llc::{self, Args, End, Expect, Finished, Llc};
use crate::plan::{InputKind, Source};
use crate::plan::{Request, resume};
use crate::trace::{DiagnosticKind, Pass, Scope, Timeline};

/// Below this size a whole run is as quick as one for a single function.
const LEAST_BYTES_FOR_FOCUS: usize = 16 << 10;
const MOST_TIME_FOR_A_HINT: Duration = Duration::from_secs(3);

pub struct Pipeline<'a> {
    pub compiler: Compiler,
    pub request: &'a Request,
    pub live: &'a Live,
    pub expect: Expect,
}

fn succeeded(finished: &Finished) -> bool {
    finished.end == End::Exited(0)
}

impl Pipeline<'_> {
    pub fn run(mut self, args: Args, has_run_line: bool) -> Result<()> {
        let is_mir = self.compiler.source.kind == InputKind::Mir;
        if let Some(respaced) = self.compiler.source.without_tab_indents()
            && !self.compiler.plain(&with_passes(&args, &["-run-pass=none"]), false)?.succeeded()
        {
            self.compiler = self.compiler.on(Arc::new(respaced))?;
        }
        let (lists, stops) = (has_any(&args, &LIST_FLAGS), has_any(&args, &STOP_FLAGS));
        self.live.update(|loaded| loaded.info.stops_early = (lists || stops) && !self.request.full);
        if self.request.ir && !is_mir {
            self.ir_stages(&args)?;
        }
        if is_mir && !has_run_line && !lists && !has_any(&args, &START_FLAGS) {
            return self.unplaced(&args);
        }
        let goes_on = self.request.full && stops && !lists;
        let to_the_end = without(&args, &STOP_FLAGS);
        if goes_on && (!is_mir || self.compiler.plain(&to_the_end, false)?.succeeded()) {
            return self.leg(&self.compiler, &to_the_end, None, true).map(|finished| self.judge(&finished, &args));
        }
        let finished = self.leg(&self.compiler, &args, None, !self.request.full)?;
        self.judge(&finished, &args);
        match succeeded(&finished) {
            true if self.request.full && lists => self.go_on(&args, &String::from_utf8_lossy(&finished.stdout)),
            true if goes_on => self.unfit(|| {
                self.live.update(|loaded| {
                    loaded.run.functions.iter_mut().for_each(|timeline| Arc::make_mut(timeline).stages.truncate(1))
                });
                self.leg(&self.compiler, &to_the_end, None, false)
            }),
            _ => Ok(()),
        }
    }

    /// Records the stages of one run. If it is the `last`, the function in focus gets a quick run of its own first.
    fn leg(&self, compiler: &Compiler, args: &Args, resumed_as: Option<Arc<Pass>>, last: bool) -> Result<Finished> {
        let listed = if args.has("passes") { plan::listed_passes(args) } else { Vec::new() };
        let is_resumed = resumed_as.is_some();
        let scope = Scope {
            skip_ir: true,
            hint: plan::hint(args, &compiler.source, None),
            listed,
            resumed_as,
            ..Scope::default()
        };
        if compiler.source.kind == InputKind::Mir && !args.has("run-pass") {
            // Only `-run-pass` can print a function before the first pass.
            let printing = without(&with_passes(args, &["-run-pass=machineinstr-printer"]), &["o"]);
            self.attempt(|| {
                compiler.traced(
                    &Args::parse(printing.words().iter().chain(&["-o=/dev/null".into()])),
                    scope.clone(),
                    self.live,
                )
            })?;
        }
        let focus = self.focus(args).filter(|_| last && !is_resumed);
        self.live.update(|loaded| {
            loaded
                .info
                .commands
                .push(compiler.command(&compiler.dumping(args, focus.as_deref().filter(|_| self.request.focus_only))));
            loaded.info.invocations.push(Invocation { source: compiler.source.clone(), args: args.clone() });
        });
        if let Some(name) = focus {
            let only = Scope { only: Some(name.clone()), ..scope.clone() };
            if let Some(finished) =
                self.attempt(|| compiler.traced(&compiler.dumping(args, Some(&name)), only, self.live))?
            {
                let close = |timeline: &mut Arc<Timeline>| Arc::make_mut(timeline).complete = true;
                self.live.update(|loaded| {
                    loaded.run.functions.iter_mut().filter(|timeline| timeline.name == name).for_each(close)
                });
                if self.request.focus_only {
                    return Ok(finished);
                }
            }
        }
        compiler.traced(&compiler.dumping(args, None), scope, self.live)
    }

    /// Makes a run whose failure is left for the main run to report. What it recorded is then undone.
    fn attempt(&self, run: impl FnOnce() -> Result<Finished>) -> Result<Option<Finished>> {
        let before = self.live.update(|loaded| (loaded.run.clone(), loaded.info.notices.clone()));
        let finished = run()?;
        if !succeeded(&finished) {
            self.live.update(|loaded| (loaded.run, loaded.info.notices) = before);
        }
        Ok(Some(finished).filter(succeeded))
    }

    fn focus(&self, args: &Args) -> Option<String> {
        let run = self.live.update(|loaded| loaded.run.clone());
        let timeline = match self.request.focus.as_deref()? {
            "" => run.functions.first()?,
            name => run.find(name).ok()?,
        };
        let pays = run.functions.len() > 2 && self.compiler.source.text.len() > LEAST_BYTES_FOR_FOCUS;
        let can_be_named = !timeline.name.is_empty() && !timeline.name.contains(',') && !args.has("filter-print-funcs");
        (pays && can_be_named).then(|| timeline.name.clone())
    }

    fn ir_stages(&self, args: &Args) -> Result<()> {
        let mut args = args.clone();
        if !has_any(&args, &STOP_FLAGS) {
            args.push("-stop-after=finalize-isel");
        }
        // Whichever of these runs first shows the input as llc prints it.
        ["-print-before=objc-arc-contract,pre-isel-intrinsic-lowering", "-print-after-all"]
            .iter()
            .for_each(|flag| args.push(flag));
        if self.compiler.llc.major >= 21 {
            args.push("-print-loop-func-scope");
        }
        if let Some(name) = self.focus(&args).filter(|_| self.request.focus_only) {
            args.push(format!("-filter-print-funcs={name}"));
        }
        self.compiler.traced(
            &args,
            Scope { skip_mir: true, hint: plan::hint(&args, &self.compiler.source, None), ..Scope::default() },
            self.live,
        )?;
        // The main run meets the same failure, and can place it among the machine passes.
        self.live.update(|loaded| {
            loaded.run.diagnostics.clear();
            loaded.run.functions.iter_mut().for_each(|timeline| Arc::make_mut(timeline).diagnostics.clear());
        });
        Ok(())
    }

    /// MIR without a RUN line: runs the rest of the pipeline from where it seems to stand.
    fn unplaced(&self, args: &Args) -> Result<()> {
        let only_read = with_passes(args, &["-run-pass=none"]);
        let stops: Vec<&str> =
            args.words().iter().map(String::as_str).filter(|word| word.starts_with("-stop-")).collect();
        let candidates = resume::starts(&self.compiler.source.text)
            .into_iter()
            .map(|start| with_passes(args, &[start, &stops].concat()));
        let (start, fits) = self.first_that_fits(&self.compiler, candidates.collect())?;
        if !fits && !self.compiler.plain(&only_read, false)?.succeeded() {
            return self.leg(&self.compiler, &only_read, None, true).map(|finished| self.judge(&finished, &only_read));
        }
        self.live.update(|loaded| {
            loaded
                .info
                .notice(format!("there is no RUN line, so assumed {} from the state of the code", start_flag(&start)));
            loaded.info.args = start.clone();
        });
        if fits {
            self.leg(&self.compiler, &start, None, true).map(drop)
        } else {
            self.unfit(|| self.leg(&self.compiler, &start, None, false))
        }
    }

    /// After the passes of a `-run-pass` line: reads their result back, and runs the rest of the pipeline on it.
    fn go_on(&self, args: &Args, result: &str) -> Result<()> {
        let compiler = self.compiler.on(Arc::new(Source::mir(result)))?;
        let inferred = resume::starts(result);
        let is_generic = inferred[0].contains(&"-global-isel");
        let last = plan::listed_passes(args).pop().map(|name| format!("-start-after={name}"));
        let after_last =
            last.iter().map(|flag| with_passes(args, &[flag.as_str(), "-global-isel"][..1 + usize::from(is_generic)]));
        let candidates = after_last.chain(inferred.into_iter().map(|start| with_passes(args, start)));
        let (start, fits) = self.first_that_fits(&compiler, candidates.collect())?;
        self.live.update(|loaded| {
            loaded.info.notice(format!(
                "went on with {} in a second run, which may differ from an unbroken one",
                start_flag(&start)
            ))
        });
        let leg = || {
            self.leg(&compiler, &start, Some(Pass::new("reread", "the result so far, printed and read again")), false)
        };
        if fits { leg().map(drop) } else { self.unfit(leg) }
    }

    /// The first flags with which llc gets to the end, and `true`; else the likeliest that it takes at all.
    fn first_that_fits(&self, compiler: &Compiler, candidates: Vec<Args>) -> Result<(Args, bool)> {
        let mut accepted = None;
        for args in &candidates {
            let plain = compiler.plain(args, false)?;
            // From some passes llc skips the rest of the pipeline, and writes a module without code.
            let has_code = has_any(args, &STOP_FLAGS)
                || ["-- End function", "func_end"]
                    .iter()
                    .any(|sign| String::from_utf8_lossy(&plain.stdout).contains(sign));
            if plain.succeeded() && has_code {
                return Ok((args.clone(), true));
            }
            accepted = accepted.or(String::from_utf8_lossy(&plain.stderr).contains("Running pass").then_some(args));
        }
        Ok((accepted.or(candidates.first()).cloned().unwrap_or_default(), false))
    }

    /// Makes a run of passes that the user did not ask for by name and that llc cannot finish. That is no finding.
    fn unfit(&self, run: impl FnOnce() -> Result<Finished>) -> Result<()> {
        let lengths: Vec<usize> =
            self.live.update(|loaded| loaded.run.functions.iter().map(|timeline| timeline.stages.len()).collect());
        run()?;
        self.live.update(|loaded| {
            let reason = loaded
                .run
                .all_diagnostics()
                .next()
                .map_or("llc wrote no code".into(), |diagnostic| diagnostic.message.clone());
            loaded.info.notice(format!("this file is not fit for the later passes ({reason}); that is no finding"));
            loaded.run.diagnostics.clear();
            for (timeline, length) in
                loaded.run.functions.iter_mut().map(Arc::make_mut).zip(lengths.into_iter().chain(std::iter::repeat(0)))
            {
                timeline.unfit_from = Some(length);
                timeline.diagnostics.clear();
            }
        });
        Ok(())
    }

    /// Sets the outcome of the run that the user asked for against what the RUN line expects.
    fn judge(&self, finished: &Finished, args: &Args) {
        let expected = self.expect != Expect::Success && matches!(finished.end, End::Exited(1..) | End::Signalled(_));
        let is_broken = self.live.update(|loaded| {
            (loaded.info.failed, loaded.info.failed_as_expected) = (!succeeded(finished) && !expected, expected);
            if self.expect != Expect::Success && succeeded(finished) {
                loaded.info.notice("the RUN line expects llc to fail, but it succeeded");
            }
            let own = loaded
                .run
                .functions
                .iter_mut()
                .filter(|timeline| !timeline.diagnostics.is_empty())
                .flat_map(|timeline| &mut Arc::make_mut(timeline).diagnostics);
            own.chain(&mut loaded.run.diagnostics).for_each(|diagnostic| diagnostic.expected = expected);
            loaded.is_broken()
                && loaded.run.all_diagnostics().all(|diagnostic| diagnostic.kind == DiagnosticKind::Error)
        });
        if is_broken {
            self.advise(args);
        }
    }

    /// llc refused the file or its flags. Says whether it lacks the target, and whether another llc would do.
    fn advise(&self, args: &Args) {
        let llc = &self.compiler.llc;
        let lacks_target = |message: &str| {
            ["unable to get target", "invalid target", "No available targets"].iter().any(|sign| message.contains(sign))
        };
        self.live.update(|loaded| {
            if loaded.run.all_diagnostics().any(|diagnostic| lacks_target(&diagnostic.message)) {
                loaded.info.notice(format!(
                    "this llc lacks the target (it has {}); name one that has it with --llc",
                    llc.targets.join(", ")
                ));
            }
        });
        let trial = if self.compiler.source.kind == InputKind::Mir && !args.has("run-pass") {
            with_passes(args, &["-run-pass=none"])
        } else {
            args.clone()
        };
        let others =
            llc::installed().into_iter().filter(|path| path.canonicalize().ok() != llc.path.canonicalize().ok());
        let accepts = |other: &Llc| {
            let compiler = self.compiler.on(self.compiler.source.clone()).map(|compiler| Compiler {
                llc: other.clone(),
                timeout: Some(MOST_TIME_FOR_A_HINT),
                ..compiler
            });
            compiler.and_then(|compiler| compiler.plain(&trial, false)).is_ok_and(|plain| plain.succeeded())
        };
        if let Some(other) = others.filter_map(|path| Llc::probe(&path).ok()).find(accepts) {
            let hint = format!("llc {} accepts this file: try --llc {}", other.version, other.path.display());
            self.live.update(|loaded| loaded.info.notice(hint));
        }
    }
}

fn start_flag(args: &Args) -> &str {
    args.words().iter().find(|word| word.starts_with("-start-")).map_or("", String::as_str)
}
