//! Loads MIR, IR or bitcode: shows it as written at once, and then lets llc fill it in.

use std::path::Path;
use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use super::loading::Context;
use super::preparation::{self, Failure, Prepared};
use super::{Compiler, Loaded, RunInfo, SourceFiles, known_llc, pipeline};
use crate::llc::{self, Args, Expect};
use crate::plan::{self, InputKind, PlannedFlags, Request, Source, WrittenFile};
use crate::text::printable;

pub fn load(context: &Context, source: Arc<Source>, loaded: &mut Loaded) -> Result<()> {
    let request = context.request;
    loaded.info = read_run_lines(request, &source)?;
    loaded.info.source_files = Arc::new(SourceFiles::of_module(source.text.clone(), request.input.file()));
    let mut written = WrittenFile::parse(&source);
    loaded.run = written.to_run(&loaded.info.args);
    // A prepared input may have other functions than the file, so the file is shown only if it cannot be made.
    let needs_preparation = loaded.info.chosen_run_line().is_some_and(|line| line.preparation.is_some());
    if !needs_preparation {
        context.publisher.publish(loaded);
    }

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
    if !needs_preparation {
        context.publisher.publish(loaded);
    }

    let compiler = Compiler::new(request, &loaded.info, context.cancel)?;
    let prepared = match follow_run_line(request, &compiler, &mut loaded.info) {
        Ok(prepared) => prepared,
        Err(Failure::Blocked(reason)) => return leave_as_written(loaded, &reason),
        Err(Failure::Error(error)) => return Err(error),
        Err(Failure::Failed(diagnostic)) => {
            loaded.info.failed = true;
            loaded.run.diagnostics.push(*diagnostic);
            return Ok(());
        }
    };
    if let Some(Prepared { source, .. }) = &prepared {
        loaded.info.kind = source.kind;
        written = WrittenFile::parse(source);
        loaded.run = written.to_run(&loaded.info.args);
    }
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
    let for_prepared = prepared.as_ref().map(|prepared| compiler.with_source(prepared.source.clone())).transpose()?;
    let compiler = for_prepared.as_ref().unwrap_or(&compiler);
    let respaced = with_readable_indents(compiler, &flags.args)?;
    pipeline::run(context, respaced.as_ref().unwrap_or(compiler), &flags.args, loaded)?;
    if let Some(prepared) = &prepared {
        prepared.pipe_into_commands(&mut loaded.info);
    }
    Ok(())
}

/// Gives what llc reads in place of the file. [`Failure::Blocked`] then holds the whole message for the user.
fn follow_run_line(request: &Request, compiler: &Compiler, info: &mut RunInfo) -> Result<Option<Prepared>, Failure> {
    let Some(position) = info.run_line else { return Ok(None) };
    let mut prepared = None;
    if request.why_blocked(&info.run_lines, position).is_none()
        && let Some(preparation) = &info.run_lines[position].preparation
    {
        match preparation::prepare(request, compiler, preparation) {
            Ok(made) => prepared = Some(made),
            // Some causes, such as a missing opt, show only now.
            Err(Failure::Blocked(reason)) => {
                info.run_lines[position].blocked = Some(reason);
                info.run_lines[position].preparation = None;
            }
            Err(failure) => return Err(failure),
        }
    }
    if let Some(message) = request.why_blocked(&info.run_lines, position) {
        return Err(Failure::Blocked(message));
    }

    if let Some(reason) = info.run_lines[position].blocked.clone() {
        // What the line expects of llc does not hold for another input or other flags.
        info.run_lines[position].expect = Expect::Success;
        let input = if prepared.is_some() { "" } else { " on the file itself" };
        info.notice(format!("RUN line {} {reason}. With your flags, llc runs{input} all the same.", position + 1));
    }
    if prepared.as_ref().is_some_and(|prepared| prepared.source.is_generated) {
        info.notice("RUN line: llc reads what other commands made of the file, so no line of the file is cited");
    }
    Ok(prepared)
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
    let is_generated = compiler.source().is_generated;
    compiler.with_source(Arc::new(Source { is_generated, ..respaced })).map(Some)
}
