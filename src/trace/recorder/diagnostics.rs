//! Finds the function and the stage that each of llc's diagnostics belongs to.

use std::sync::Arc;

use super::Recorder;
use crate::mir::{Body, Properties};
use crate::text::abridged;
use crate::text::limits::MAX_DIAGNOSTICS;
use crate::trace::{Diagnostic, DiagnosticKind, Form, Pass};

/// How many diagnostics a log has had. Errors count apart, so that a flood of them cannot hide the crash at its end.
#[derive(Clone, Default)]
pub struct Counts {
    errors: usize,
    failures: usize,
}

impl Counts {
    pub fn notice(&self) -> Option<String> {
        let left_out = self.errors.saturating_sub(MAX_DIAGNOSTICS) + self.failures.saturating_sub(MAX_DIAGNOSTICS);
        if left_out == 0 {
            return None;
        }
        Some(format!("only llc's first {MAX_DIAGNOSTICS} errors are shown; it gave {left_out} more"))
    }
}

impl Recorder {
    pub(super) fn record_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        let counts = &mut self.diagnostic_counts;
        let count = if diagnostic.kind == DiagnosticKind::Error { &mut counts.errors } else { &mut counts.failures };
        *count += 1;
        if *count > MAX_DIAGNOSTICS {
            return;
        }
        diagnostic.message = abridged(diagnostic.message);
        diagnostic.detail = diagnostic.detail.into_iter().map(abridged).collect();
        self.unplaced_diagnostics.push(diagnostic);
    }

    /// The diagnostics that have no stage yet.
    pub fn unplaced_diagnostics(&mut self) -> &mut Vec<Diagnostic> {
        &mut self.unplaced_diagnostics
    }

    /// The titles of passes that those diagnostics name and no banner has.
    pub fn unknown_pass_titles(&self) -> Vec<String> {
        let mut titles = Vec::new();
        for diagnostic in &self.unplaced_diagnostics {
            if let Some(title) = &diagnostic.pass_title
                && !self.passes_by_title.contains_key(title)
            {
                titles.push(title.clone());
            }
        }
        titles
    }

    /// An error after which llc goes on stands before the dump of its pass:
    ///
    /// ```text
    /// error: <unknown>:0:0: ran out of registers during register allocation in function 'f'
    /// *** IR Dump After Greedy Register Allocator (greedy) on f ***
    /// ```
    pub(super) fn place_diagnostics_at_new_stage(&mut self, position: usize) {
        for diagnostic in std::mem::take(&mut self.unplaced_diagnostics) {
            if self.is_error_in_other_function(&diagnostic, position) {
                self.unplaced_diagnostics.push(diagnostic);
            } else {
                self.place_diagnostic(diagnostic);
            }
        }
    }

    fn is_error_in_other_function(&self, diagnostic: &Diagnostic, position: usize) -> bool {
        let Some(name) = &diagnostic.function else { return false };
        diagnostic.kind == DiagnosticKind::Error
            && *name != self.timeline(position).name
            && self.positions.contains_key(name)
    }

    pub(super) fn place_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        let Some(position) = self.function_of(&diagnostic) else {
            self.run.diagnostics.push(diagnostic);
            return;
        };
        self.add_stage_of_failure(&diagnostic, position);
        let timeline = self.timeline_mut(position);
        if timeline.stages.is_empty() {
            // llc failed before it printed the function, and a diagnostic needs a stage to stand at.
            timeline.push(Pass::input(), Form::Ir, Arc::new(Body::new(Vec::new(), Properties::default())));
        }
        diagnostic.stage = timeline.stages.last_idx();
        diagnostic.function = Some(timeline.name.clone());
        timeline.diagnostics.push(diagnostic);
    }

    fn function_of(&mut self, diagnostic: &Diagnostic) -> Option<usize> {
        // The name in an error is picked from free text, so it counts only if such a function is known.
        if let Some(name) = &diagnostic.function
            && (diagnostic.kind != DiagnosticKind::Error || self.positions.contains_key(name))
        {
            return self.open_timeline(name);
        }
        if self.latest_function.is_some() {
            return self.latest_function;
        }
        // error: a.mir:15:5: unknown machine instruction name 'X'
        let line = diagnostic.file_line?;
        self.run
            .functions
            .iter()
            .rposition(|timeline| timeline.source.as_ref().is_some_and(|source| source.first_line <= line))
    }

    /// A pass that ends the run may have no dump of its own, so its stage is made from the diagnostic.
    fn add_stage_of_failure(&mut self, diagnostic: &Diagnostic, position: usize) {
        let verified_body = self.take_verified_body(diagnostic, position);
        let mut pass = self.pass_without_stage(diagnostic, position, verified_body.as_deref());
        if diagnostic.kind == DiagnosticKind::Verifier {
            pass = pass.map(|pass| self.named_as_listed(position, pass));
        }
        let timeline = self.timeline_mut(position);
        match (pass, verified_body) {
            // # After Two-Address instruction pass
            // # Machine code for function f: …
            // *** Bad machine code: No live subrange at use ***
            (Some(pass), Some(body)) => {
                timeline.push(pass, Form::Mir, body);
            }
            // 2.  Running pass 'Greedy Register Allocator' on function '@f'
            (Some(pass), None) => {
                timeline.push_unchanged(pass);
            }
            // The verifier refuses the function as llc read it, before any pass.
            (None, Some(body)) if !timeline.compiled => {
                timeline.stages.retain(|stage| stage.form == Form::Ir);
                timeline.push(Pass::input(), Form::Mir, body);
            }
            (None, _) => {}
        }
    }

    /// The function as the verifier printed it above its report.
    fn take_verified_body(&mut self, diagnostic: &Diagnostic, position: usize) -> Option<Arc<Body>> {
        if diagnostic.kind != DiagnosticKind::Verifier {
            return None;
        }
        let name = &self.run.functions[position].name;
        let dump = self.dump_without_banner.take_if(|dump| dump.function == *name)?;
        Some(self.shared_body(position, dump.body))
    }

    /// The pass that the diagnostic blames, unless the last stage stands for it already.
    fn pass_without_stage(
        &self,
        diagnostic: &Diagnostic,
        position: usize,
        verified_body: Option<&Body>,
    ) -> Option<Arc<Pass>> {
        let title = diagnostic.pass_title.as_ref()?;
        let timeline = self.timeline(position);
        let known_pass = self.passes_by_title.get(title).cloned();
        let shows_other_code = verified_body.is_some_and(|body| !timeline.ends_with(body));
        if diagnostic.kind == DiagnosticKind::Crash || shows_other_code {
            return Some(known_pass.unwrap_or_else(|| Pass::new(title, title)));
        }
        // The verifier's headings also name points of the pipeline, such as "Instruction Selection". Those are no
        // known pass, and get no stage.
        let is_last_stage = timeline.stages.last().is_some_and(|last| last.pass.title == *title);
        if is_last_stage { None } else { known_pass }
    }
}
