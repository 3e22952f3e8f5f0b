//! Fills in what llc leaves unsaid when a run ends badly.

use std::sync::Arc;

use color_eyre::eyre::Result;

use super::Compiler;
use crate::llc::{Args, End};
use crate::plan::{self, Source};
use crate::trace::{Diagnostic, DiagnosticKind, Event, Pass, Recorder, Splitter};

const MOST_LAST_WORDS: usize = 8;

/// A crash names its pass by title only, and that pass has printed no banner which would give its name.
pub fn name_failed_passes(recorder: &mut Recorder, compiler: &Compiler, args: &Args) {
    if recorder.unknown_pass_titles().is_empty() {
        return;
    }
    // Without the names, the titles stand in for them.
    let Ok(pipeline) = passes_of_pipeline(compiler, args) else { return };
    for pass in &pipeline {
        recorder.learn_pass(pass);
    }
    // A pass that only `-run-pass` runs is in no pipeline.
    let mut listed = plan::listed_passes(args);
    listed.retain(|name| name != "machineinstr-printer");
    if let [title] = &recorder.unknown_pass_titles()[..]
        && let [name] = &listed[..]
    {
        recorder.learn_pass(&Pass::new(name, title));
    }
}

/// Compiles an empty function for the same target, and reads the banners.
fn passes_of_pipeline(compiler: &Compiler, args: &Args) -> Result<Vec<Arc<Pass>>> {
    let mut module = String::new();
    if let Some(triple) = compiler.source().triple() {
        module += &format!("target triple = \"{triple}\"\n");
    }
    module += "define void @f() {\nret void\n}\n";
    let captured = compiler.with_source(Arc::new(Source::ir(&module)))?.capture(&plan::pass_name_flags(args))?;

    let mut passes = Vec::new();
    let mut splitter = Splitter::for_llc();
    for line in String::from_utf8_lossy(&captured.stderr).lines() {
        splitter.line(line, &mut |event| {
            if let Event::Dump { pass, .. } = event {
                passes.push(pass);
            }
        });
    }
    Ok(passes)
}

/// For a program that did not succeed.
pub fn kind_of_failure(end: End) -> DiagnosticKind {
    match end {
        End::Exited(_) => DiagnosticKind::Error,
        End::Signalled(_) => DiagnosticKind::Crash,
        _ => DiagnosticKind::Stopped,
    }
}

/// Makes sure that a run which ended badly has a diagnostic that says so.
pub fn explain_end(recorder: &mut Recorder, end: End) {
    let stray_lines = recorder.stray_lines();
    let last_words = stray_lines[stray_lines.len().saturating_sub(MOST_LAST_WORDS)..].to_vec();
    let has_placed_diagnostic = recorder.run_so_far().all_diagnostics().next().is_some();

    let unplaced = recorder.unplaced_diagnostics();
    for diagnostic in unplaced.iter_mut() {
        // A stack dump without a message above it.
        if diagnostic.message.is_empty() {
            diagnostic.message = format!("llc {end}");
        }
        // The IR verifier gives its reasons above `error: input module cannot be verified`.
        if diagnostic.message.contains("cannot be verified") {
            diagnostic.detail = last_words.clone();
        }
    }

    let llc_said_why = has_placed_diagnostic || !unplaced.is_empty();
    match end {
        End::Exited(0) | End::Cancelled => return,
        End::Exited(_) | End::Signalled(_) if llc_said_why => return,
        _ => {}
    }
    let kind = kind_of_failure(end);
    let message = match last_words.first() {
        Some(line) if kind == DiagnosticKind::Error => format!("llc {end}: {line}"),
        _ => format!("llc {end}"),
    };
    let detail = last_words.into_iter().skip(1).collect();
    unplaced.push(Diagnostic { kind, message, detail, ..Diagnostic::default() });
}
