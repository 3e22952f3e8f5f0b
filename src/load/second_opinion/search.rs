//! Finds the functions that the verifier refuses, one after the other.
//!
//! A run without dumps tells whether it refuses any, and for correct code that is all. Otherwise a run that prints
//! just that function tells after which pass, and the search starts again on a source in which the function is exempt.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use color_eyre::eyre::Result;

use super::opinion::{Opinion, Refusal};
use crate::llc::{Args, End};
use crate::load::collector::{Stretch, machine_scope};
use crate::load::{Compiler, dumping};
use crate::plan::{self, InputKind, WrittenFile};
use crate::text::printable;
use crate::trace::{Diagnostic, DiagnosticKind, Event, Scope, Splitter};

/// Each costs two more runs of llc, and a pass that breaks this many functions has made its point.
const MOST_REFUSED_FUNCTIONS: usize = 10;

pub struct Search {
    /// For the source in which the functions of `exempt` are so.
    compiler: Compiler,
    exempt: Vec<String>,
    flags: Args,
    only: Option<String>,
    opinions: Sender<Opinion>,
}

/// A run without dumps.
struct Trial {
    end: End,
    diagnostics: Vec<Diagnostic>,
}

impl Search {
    pub fn new(compiler: Compiler, flags: Args, only: Option<String>, opinions: Sender<Opinion>) -> Self {
        Self { compiler, exempt: Vec::new(), flags, only, opinions }
    }

    pub fn run(mut self) {
        let _span = tracing::debug_span!("verifier").entered();
        if let Err(error) = self.search() {
            self.send(Opinion::Unfinished(format!("{error:#}")));
        }
    }

    fn send(&self, opinion: Opinion) {
        // The load may have been dropped.
        let _ = self.opinions.send(opinion);
    }

    fn search(&mut self) -> Result<()> {
        loop {
            let trial = Trial::run(&self.compiler, &self.flags)?;
            if matches!(trial.end, End::Exited(0) | End::Cancelled) {
                return Ok(());
            }
            let Some(function) = trial.refused_function() else {
                self.send(Opinion::Unfinished(trial.failure_reason()));
                return Ok(());
            };
            // `-verify-each` takes no notice of an exemption.
            if self.exempt.contains(&function) || self.exempt.len() == MOST_REFUSED_FUNCTIONS {
                self.send(Opinion::StoppedAt(function));
                return Ok(());
            }

            let is_the_only_one = self.only.as_ref() == Some(&function);
            if is_the_only_one || self.only.is_none() {
                self.examine(&function, &trial)?;
            }
            if is_the_only_one {
                return Ok(());
            }

            let exempted = plan::with_function_exempt(self.compiler.source(), &function);
            // A compiler's own back end takes no IR but that of its front end.
            let (Some(source), None) = (exempted, self.compiler.own_back_end()) else {
                self.send(Opinion::StoppedAt(function));
                return Ok(());
            };
            self.compiler = self.compiler.with_source(Arc::new(source))?;
            self.exempt.push(function);
        }
    }

    /// The verifier names a pass by its title alone, so only the dumps tell which of its runs it was.
    fn examine(&self, function: &str, trial: &Trial) -> Result<()> {
        let source = self.compiler.source();
        let printed_alone = if plan::can_print_alone(&self.flags, function) { Some(function) } else { None };
        let dump_flags = plan::stage_dump_flags(&self.flags, source, self.compiler.back_end(), printed_alone);
        let scope = machine_scope(&self.compiler, &self.flags, Stretch::AllAtOnce);
        let scope = Scope { only: Scope::just(function), ..scope };
        let as_written = WrittenFile::parse(source).to_run(&self.flags);
        let dumped = dumping::run(&self.compiler, &dump_flags, as_written, scope, |_| {})?;

        let Some(timeline) = dumped.run.function(function) else { return Ok(()) };
        self.send(Opinion::Refused(Refusal {
            timeline: timeline.clone(),
            is_in_input: self.is_fault_of_input(function, trial)?,
            others_were_emptied: source.kind != InputKind::Mir && !self.exempt.is_empty(),
        }));
        Ok(())
    }

    /// Whether the verifier makes the same complaints of the function before any pass has changed it.
    fn is_fault_of_input(&self, function: &str, trial: &Trial) -> Result<bool> {
        if self.compiler.source().kind != InputKind::Mir {
            return Ok(false);
        }
        let of_input = Trial::run(&self.compiler, &plan::input_verifier_flags(&self.flags))?;
        let known = of_input.complaints_of(function);
        Ok(trial.complaints_of(function).iter().all(|complaint| known.contains(complaint)))
    }
}

impl Trial {
    fn run(compiler: &Compiler, flags: &Args) -> Result<Self> {
        let captured = compiler.capture(flags)?;
        let mut diagnostics = Vec::new();
        let mut keep = |event| {
            if let Event::Diagnostic(diagnostic) = event {
                diagnostics.push(diagnostic);
            }
        };
        let mut splitter = Splitter::for_llc();
        for line in printable(&String::from_utf8_lossy(&captured.stderr)).lines() {
            splitter.line(line, &mut keep);
        }
        splitter.loose_ends(&mut keep);
        Ok(Self { end: captured.end, diagnostics })
    }

    fn refused_function(&self) -> Option<String> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.kind == DiagnosticKind::Verifier)?.function.clone()
    }

    fn complaints_of(&self, function: &str) -> Vec<&str> {
        let mut complaints = Vec::new();
        for diagnostic in &self.diagnostics {
            if diagnostic.kind == DiagnosticKind::Verifier && diagnostic.function.as_deref() == Some(function) {
                complaints.push(diagnostic.message.as_str());
            }
        }
        complaints
    }

    fn failure_reason(&self) -> String {
        match self.diagnostics.first() {
            Some(diagnostic) if !diagnostic.message.is_empty() => diagnostic.message.clone(),
            _ => format!("llc {}", self.end),
        }
    }
}
