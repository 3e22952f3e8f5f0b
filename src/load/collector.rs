//! Makes the runs of llc that give the stages of one stretch of the pipeline, and keeps those that count.

use std::thread;

use color_eyre::eyre::Result;

use super::dumping::{self, Dumped};
use super::loading::Context;
use super::second_opinion::SecondOpinion;
use super::{Compiler, Invocation, Loaded, sharing};
use crate::llc::Args;
use crate::plan::{self, InputKind};
use crate::target::TargetHint;
use crate::trace::{DiagnosticKind, Pass, Scope};

/// How a stretch of the pipeline stands to the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Stretch {
    /// No other follows, so the function in focus can be finished first, in a quick run of its own.
    FocusFirst,
    /// All functions come from one run.
    AllAtOnce,
    /// The same, on what an earlier stretch wrote.
    Resumed,
}

pub struct Collector<'a> {
    pub context: &'a Context<'a>,
    /// All that has been kept.
    pub loaded: &'a mut Loaded,
    pub second_opinion: Option<SecondOpinion>,
}

impl Collector<'_> {
    pub fn keep(&mut self, dumped: Dumped) {
        self.loaded.take_run(dumped.run, dumped.notices);
        self.context.publisher.publish(self.loaded);
    }

    pub fn notice(&mut self, text: String) {
        self.loaded.info.notice(text);
        self.context.publisher.publish(self.loaded);
    }

    /// Gives the stages of the IR passes.
    pub fn ir_stages(&self, compiler: &Compiler, args: &Args) -> Result<Dumped> {
        let only = if self.context.request.focus_only { self.focus_function(compiler, args) } else { None };
        let flags = plan::ir_dump_flags(args, compiler.back_end(), only.as_deref());
        self.run(compiler, &flags, Scope { skip_mir: true, hint: target_hint(compiler, args), ..Scope::default() })
    }

    /// Gives the stages of the machine passes that `args` choose.
    ///
    /// Short runs may go before the main one. If one fails it is dropped, and the main run reports the failure.
    pub fn machine_stages(&mut self, compiler: &Compiler, args: &Args, stretch: Stretch) -> Result<Dumped> {
        let scope = machine_scope(compiler, args, stretch);
        let dump_flags = |only| plan::stage_dump_flags(args, compiler.source(), compiler.back_end(), only);
        if compiler.source().kind == InputKind::Mir && !args.has("run-pass") {
            let input = self.run(compiler, &plan::input_dump_flags(args), scope.clone())?;
            if input.succeeded() {
                self.keep(input);
            }
        }

        let focus = if stretch == Stretch::FocusFirst { self.focus_function(compiler, args) } else { None };
        let focus_only = self.context.request.focus_only;
        let shown_flags = dump_flags(if focus_only { focus.as_deref() } else { None });
        self.loaded.info.commands.push(compiler.command(&shown_flags));
        self.loaded.info.invocations.push(Invocation { source: compiler.source().clone(), args: args.clone() });

        if let Some(name) = &focus {
            if focus_only {
                self.start_verifier_alongside();
            }
            let focus_scope = Scope { only: Scope::just(name), ..scope.clone() };
            let mut focused = self.run(compiler, &dump_flags(Some(name)), focus_scope)?;
            if focused.succeeded() {
                focused.run.mark_complete(Some(name));
                if focus_only {
                    return Ok(focused);
                }
                self.keep(focused);
            }
        }
        self.start_verifier_alongside();
        let flags = dump_flags(None);
        if let Some(dumped) = self.run_in_shares(compiler, &flags, &scope)? {
            return Ok(dumped);
        }
        self.run(compiler, &flags, scope)
    }

    /// `None` if a single llc must give the stages.
    fn run_in_shares(&self, compiler: &Compiler, args: &Args, scope: &Scope) -> Result<Option<Dumped>> {
        let Context { request, publisher, .. } = self.context;
        let is_verifying = request.second_opinion && self.second_opinion.is_some();
        let cores = request.cores.saturating_sub(usize::from(is_verifying));
        let shares = plan::shares(args, compiler.source(), &self.loaded.run, cores);
        // A compiler's own back end would run its front end for each share.
        if shares.is_empty() || compiler.own_back_end().is_some() || scope.resumed_as.is_some() {
            return Ok(None);
        }
        publisher.publish(self.loaded);
        sharing::run(compiler, args, &shares, &self.loaded.run, scope, |run| publisher.publish_progress(run))
    }

    /// This is called only after the short runs, which the user is waiting for. With a single core the verifier would
    /// slow the main run too, so there it starts after that.
    fn start_verifier_alongside(&mut self) {
        let has_spare_core = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        if self.context.request.second_opinion
            && has_spare_core
            && let Some(second_opinion) = &mut self.second_opinion
        {
            second_opinion.start();
        }
    }

    /// Waits for the verifier, once all stages are there. Gives the passes that it blames, as in `greedy in @f`.
    pub fn await_verifier(&mut self) -> Vec<String> {
        let mut blamed = Vec::new();
        let Some(mut second_opinion) = self.second_opinion.take() else { return blamed };
        self.loaded.run.mark_complete(None);
        self.loaded.is_verifying = true;
        self.context.publisher.publish(self.loaded);

        // An llc that hung or ran out of memory would do so again. What the verifier found before that still counts.
        if self.loaded.run.all_diagnostics().any(|diagnostic| diagnostic.kind == DiagnosticKind::Stopped) {
            second_opinion.stop();
        } else {
            second_opinion.start();
        }
        while let Some(opinion) = second_opinion.next() {
            blamed.extend(opinion.add_to(self.loaded));
            self.context.publisher.publish(self.loaded);
        }
        blamed
    }

    fn focus_function(&self, compiler: &Compiler, args: &Args) -> Option<String> {
        plan::focus_function(self.context.request, args, compiler.source(), &self.loaded.run)
    }

    /// Runs llc once, and shows its stages as they come, after those that have been kept.
    fn run(&self, compiler: &Compiler, args: &Args, scope: Scope) -> Result<Dumped> {
        let publisher = self.context.publisher;
        // This supersedes whatever a run that was dropped has shown.
        publisher.publish(self.loaded);
        dumping::run(compiler, args, self.loaded.run.clone(), scope, |run| publisher.publish_progress(run))
    }
}

pub fn machine_scope(compiler: &Compiler, args: &Args, stretch: Stretch) -> Scope {
    let mut scope = Scope { skip_ir: true, hint: target_hint(compiler, args), ..Scope::default() };
    if args.has("passes") {
        scope.listed = plan::listed_passes(args);
    }
    if stretch == Stretch::Resumed {
        scope.resumed_as = Some(Pass::new("reread", "the result so far, printed and read again"));
    }
    scope
}

fn target_hint(compiler: &Compiler, args: &Args) -> TargetHint {
    plan::target_hint(args, compiler.source().kind, compiler.source().triple())
}
