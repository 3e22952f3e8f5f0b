//! Loads MIR, IR or bitcode: shows it as written at once, and then lets llc fill it in.

use std::path::Path;
use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use super::loading::Context;
use super::{Compiler, Loaded, RunInfo, SourceFiles, known_llc, pipeline};
use crate::llc::{self, Args};
use crate::plan::{self, InputKind, PlannedFlags, Request, Source, WrittenFile};
use crate::text::printable;

pub fn load(context: &Context, source: Arc<Source>, loaded: &mut Loaded) -> Result<()> {
    let request = context.request;
    loaded.info = read_run_lines(request, &source)?;
    loaded.info.source_files = Arc::new(SourceFiles::of_module(source.text.clone(), request.input.file()));
    let written = WrittenFile::parse(&source);
    loaded.run = written.to_run(&loaded.info.args);
    context.publisher.publish(loaded);

    if request.no_llc {
        if source.kind == InputKind::Bitcode {
            return leave_as_written(loaded, "Leave out --no-llc.");
        }
        return Ok(());
    }
    let Some(llc) = known_llc::find(request)? else {
        return leave_as_written(loaded, &format!("No llc was found. {}", llc::HOW_TO_INSTALL));
    };
    loaded.info.llc = Some(llc);
    context.publisher.publish(loaded);
    if let Some(position) = loaded.info.run_line
        && let Some(reason) = request.why_blocked(&loaded.info.run_lines, position)
    {
        return leave_as_written(loaded, &reason);
    }

    let compiler = Compiler::new(request, &loaded.info, context.cancel)?;
    let flags = plan_flags(request, &compiler, loaded);
    if loaded.info.run_line.is_none() {
        // An assumed processor tells the wave size.
        loaded.run = written.to_run(&flags.args);
    }
    loaded.info.args = flags.args.clone();
    for notice in flags.notices {
        loaded.info.notice(notice);
    }
    context.publisher.publish(loaded);

    // The flags name files in the first compiler's folder, so that one must live on.
    let respaced = with_readable_indents(&compiler, &flags.args)?;
    pipeline::run(context, respaced.as_ref().unwrap_or(&compiler), &flags.args, loaded)
}

/// What the file and the request say before any llc is known.
fn read_run_lines(request: &Request, source: &Arc<Source>) -> Result<RunInfo> {
    let run_lines = llc::run_lines(&printable(&source.text));
    let run_line = request.choose_run_line(&run_lines)?;
    let mut info =
        RunInfo { kind: source.kind, source: Some(source.clone()), run_lines, run_line, ..RunInfo::default() };
    // There is no temporary folder yet for `%s` and `%t` to name.
    info.args = plan::requested_flags(request, info.chosen_run_line(), Path::new(""), Path::new(""));
    let notices = info.chosen_run_line().map(|line| line.notices.clone()).unwrap_or_default();
    for notice in notices {
        info.notice(format!("RUN line: {notice}"));
    }
    Ok(info)
}

fn leave_as_written(loaded: &mut Loaded, reason: &str) -> Result<()> {
    if loaded.info.kind == InputKind::Bitcode {
        bail!("bitcode cannot be shown without running llc. {reason}");
    }
    loaded.info.notice(format!("showing the file as written. {reason}"));
    Ok(())
}

fn plan_flags(request: &Request, compiler: &Compiler, loaded: &Loaded) -> PlannedFlags {
    let line = loaded.info.chosen_run_line();
    let mut flags = PlannedFlags::new(compiler.requested_flags(request, line));
    if line.is_none() {
        flags.assume_target(compiler.source(), &loaded.run);
    }
    flags.fit_for_dumps(request, compiler.llc());
    flags
}

/// llc takes some tab indents and refuses others. It gets a copy with spaces only if it refuses the file.
fn with_readable_indents(compiler: &Compiler, args: &Args) -> Result<Option<Compiler>> {
    let Some(respaced) = compiler.source().without_tab_indents() else { return Ok(None) };
    if compiler.capture(&plan::only_reading(args))?.succeeded() {
        return Ok(None);
    }
    compiler.with_source(Arc::new(respaced)).map(Some)
}
