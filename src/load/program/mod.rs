//! Loads a C, C++, OpenCL, HIP or Rust file, or the user's own compile command.
//!
//! The compiler always runs once to give the optimised IR, which tells the functions, their attributes and their
//! source files. The stages then come from llc on that IR, or from the compiler's own back end.

mod command;
mod compile;
mod own_back_end;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use color_eyre::eyre::{Result, bail};

pub use compile::CompileError;
pub use own_back_end::OwnBackEnd;

use super::loading::Context;
use super::{Compiler, Loaded, SourceFiles, known_llc, pipeline};
use crate::llc::{Args, Bounds, FrontEnd, Llc, scratch_folder, shell_words};
use crate::plan::{self, InputKind, PlannedFlags, Request, Source, WrittenFile};
use crate::trace::{Run, StageIdx};

/// How the IR came from a source file.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// As the user would type it.
    pub command: Vec<String>,
    /// The programs that make up the compiler.
    pub compiler_parts: Vec<PathBuf>,
    /// The source and its headers.
    pub files: Arc<[PathBuf]>,
    /// A file that was written after this may be newer than what the compiler read.
    pub started: Option<SystemTime>,
    pub has_line_tables: bool,
    /// The first, if the source does not compile.
    pub error: Option<CompileError>,
    /// `None` if llc gives the stages.
    pub own_back_end: Option<Arc<OwnBackEnd>>,
}

pub fn load(context: &Context, loaded: &mut Loaded) -> Result<()> {
    let request = context.request;
    if let Some(wanted) = request.run {
        bail!("there is no RUN line {wanted}: mirdbg reads none in a source file");
    }
    loaded.info.kind = InputKind::Ir;
    loaded.info.build = Some(Build::default());
    context.publisher.publish(loaded);

    let llc = known_llc::find(request)?;
    let folder = scratch_folder()?;
    let bounds = Bounds { folder: folder.path(), timeout: request.timeout, cancel: context.cancel };
    let build = loaded.info.build.insert(Build { started: Some(SystemTime::now()), ..Build::default() });
    let mut front_end = command::resolve(request, llc.as_ref(), bounds, &mut build.command)?;
    build.compiler_parts.clone_from(&front_end.parts);
    let source = Arc::new(compile::to_ir(request, &mut front_end, bounds, build)?);

    let mut notices = std::mem::take(&mut front_end.notices);
    let flags = llc_flags(request, &front_end, &source);
    if !is_users_own(request) {
        notices.push(format!("compiled with: {}", shell_words(&build.command)));
    }
    if !request.no_llc && takes_own_back_end(request, &front_end, llc.as_ref(), &mut notices) {
        build.own_back_end = Some(Arc::new(OwnBackEnd::new(front_end, source.clone(), folder, context)?));
    }
    build.has_line_tables = source.text.contains("!DICompileUnit(");
    if !build.has_line_tables && !request.ignores_debug_info {
        notices.push("the command gives no source lines; add -gline-tables-only or -g for those".into());
    }

    let info = &mut loaded.info;
    info.source_files = Arc::new(SourceFiles::of_module(source.text.clone(), request.input.file()));
    // They are read now, while they are still what was compiled.
    info.source_files.read_all();
    info.source = Some(source.clone());
    info.args = flags.clone();
    for notice in notices {
        info.notice(notice);
    }
    loaded.run = WrittenFile::parse(&source).to_run(&flags);
    note_lines_of_functions(&mut loaded.run, &request.input.path);
    if loaded.run.functions.is_empty() {
        bail!(
            "{}: the compiler made no function of it. It leaves out what is static, inline or generic and never used",
            request.input.name()
        );
    }
    if request.no_llc {
        return Ok(());
    }

    loaded.info.llc = llc;
    let compiler = Compiler::new(request, &loaded.info, context.cancel)?;
    let mut flags = PlannedFlags::new(flags);
    flags.fit_for_dumps(request, compiler.back_end());
    loaded.info.args = flags.args.clone();
    for notice in flags.notices {
        loaded.info.notice(notice);
    }
    context.publisher.publish(loaded);
    pipeline::run(context, &compiler, &flags.args, loaded)
}

/// For those that the input file itself defines.
fn note_lines_of_functions(run: &mut Run, input: &Path) {
    for timeline in &mut run.functions {
        if let (Some(module), Some(signature)) = (&timeline.module, timeline.stages[StageIdx::FIRST].body.lines.first())
            && let Some(position) = module.source_positions(signature.text()).first()
            && input.ends_with(position.file.text())
        {
            Arc::make_mut(timeline).defined_at = Some(position.line as usize);
        }
    }
}

fn is_users_own(request: &Request) -> bool {
    request.input.command.as_ref().is_some_and(|command| command.runs_back_end)
}

/// Whether the stages come from the compiler itself, and not from llc.
fn takes_own_back_end(request: &Request, front_end: &FrontEnd, llc: Option<&Llc>, notices: &mut Vec<String>) -> bool {
    let compiler = front_end.family.name();
    let is_llc_named = request.llc.is_some();
    if is_users_own(request) {
        if is_llc_named {
            notices.push(format!("the stages are those of {compiler} itself, and --llc only replays what is exported"));
        }
        return true;
    }
    let Some(llc) = llc else {
        notices.push(format!("no llc was found, so the stages are those of {compiler}'s own back end"));
        return true;
    };
    if llc.major >= front_end.major() {
        return false;
    }
    let mismatch = format!("llc {} is older than the LLVM {} of this {compiler}", llc.major, front_end.major());
    if is_llc_named {
        notices.push(format!("{mismatch}, and may refuse its IR; a {compiler} of LLVM {} or older fits", llc.major));
    } else {
        notices.push(format!("{mismatch}, so the stages are those of {compiler}'s own back end"));
    }
    !is_llc_named
}

/// What the compiler would tell its own back end, with the user's flags laid over that.
fn llc_flags(request: &Request, front_end: &FrontEnd, source: &Source) -> Args {
    let mut flags = front_end.llc_flags.clone();
    if !flags.has("relocation-model") && source.text.contains("!\"PIC Level\"") {
        flags.push("-relocation-model=pic");
    }
    flags.overlay(&compile::quiet_options(front_end));
    // clang gives this to the optimiser of every HIP file.
    flags.remove("amdgpu-internalize-symbols");
    // Unless the user has written the whole command, it has taken its share of the flags.
    let args = match request.input.command {
        Some(_) => request.args.clone(),
        None => plan::without_compiler_flags(&request.args),
    };
    plan::with_users_flags(&Request { args, ..request.clone() }, flags)
}
