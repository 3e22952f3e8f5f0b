//! Loads a file for a subcommand, and tells on standard error how that went.

use color_eyre::eyre::{Result, bail};

use super::{Settings, Status, tell};
use crate::load::Loaded;
use crate::plan::{InputKind, Request};
use crate::report::{PassNaming, Selection};
use crate::review::{Reviewer, Work};
use crate::trace::Diagnostic;

/// Loads a file, and picks what `-f` and `-p` name.
pub fn load_and_select(
    settings: &Settings,
    reviewer: &Reviewer,
    request: &Request,
    work: Work,
) -> Result<(Loaded, Selection)> {
    let function = settings.options.function.as_deref();
    let pass = settings.options.pass.as_deref();
    // Work on all stages is wasted on a report of one, but a finding is known only from all.
    let needs_one_stage = pass.is_some() && !work.faults;
    let loaded = reviewer.load(request, if needs_one_stage { Work::default() } else { work });
    if let Some(error) = &loaded.error {
        bail!("{error}");
    }
    let naming = if left_out_ir_passes(request, &loaded) { PassNaming::Whole } else { PassNaming::WholeOrPart };
    match Selection::new(&loaded, function, pass, naming) {
        Ok(selection) => {
            for note in &selection.notes {
                tell(format!("{}: note: {note}", request.input.name()));
            }
            Ok((loaded, selection))
        }
        // IR passes cost ten times as much to dump, so they are loaded only once a pass is missed.
        Err(_) if pass.is_some() && left_out_ir_passes(request, &loaded) => {
            load_and_select(settings, reviewer, &Request { ir: true, ..request.clone() }, work)
        }
        Err(error) => Err(error),
    }
}

fn left_out_ir_passes(request: &Request, loaded: &Loaded) -> bool {
    !request.ir && !request.no_llc && matches!(loaded.info.kind, InputKind::Ir | InputKind::Bitcode)
}

/// Says what llc complained of, and what was assumed.
pub fn tell_about_run(request: &Request, loaded: &Loaded) -> Status {
    let file = request.input.name();
    for diagnostic in loaded.run.all_diagnostics() {
        tell_diagnostic(&file, loaded, diagnostic);
    }
    for notice in &loaded.info.notices {
        tell(format!("{file}: note: {notice}"));
    }
    Status::found_if(loaded.info.failed)
}

fn tell_diagnostic(file: &str, loaded: &Loaded, diagnostic: &Diagnostic) {
    let place = match diagnostic.file_line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_owned(),
    };
    let mut message = diagnostic.message.clone();
    if let Some(name) = &diagnostic.function
        && let Some(timeline) = loaded.run.function(name)
    {
        message += &format!(" (@{}, at {})", timeline.display_name(), timeline.stages[diagnostic.stage].label());
    }
    if diagnostic.expected {
        tell(format!("{place}: note: llc fails, as the RUN line expects: {message}"));
        return;
    }
    tell(format!("{place}: error: {}: {message}", loaded.info.back_end_name()));
    for line in &diagnostic.detail {
        tell(format!("  {line}"));
    }
}
