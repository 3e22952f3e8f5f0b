//! Writes a `.mir` test that runs one pass on one function.
//!
//! Stopping llc, printing its state and reading that back often changes the result. So each way of doing so is tried
//! and compared with the real run, and the user is told how the best one fared.

mod recipes;
mod replay;
mod test_file;

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use color_eyre::eyre::{Report, Result, bail, eyre};

pub use replay::Replay;

use crate::llc::{Args, Cancel};
use crate::load::{Compiler, Invocation, Loaded};
use crate::model::Model;
use crate::plan::{Request, Source};
use crate::trace::{Form, StageIdx, Timeline};
use replay::Replayer;

pub struct Exported {
    pub replay: Replay,
    pub message: String,
}

pub fn export(
    request: &Request,
    loaded: &Loaded,
    model: &Model,
    (timeline, stage): (&Timeline, StageIdx),
    path: &Path,
    force: bool,
) -> Result<Exported> {
    let label = timeline.stages[stage].label();
    if stage == StageIdx::FIRST || timeline.stages[stage - 1..=stage].iter().any(|stage| stage.form != Form::Mir) {
        bail!("`{label}` is no pass from MIR to MIR, so no .mir test can run it; name a machine pass");
    }
    check_destination(request, path, force)?;

    let compiler = Compiler::new(request, &loaded.info, &Cancel::default())?;
    let replayer = Replayer { llc: compiler.llc(), timeout: request.timeout, model, timeline, stage };
    let mut search = Search { compiler: &compiler, replayer, best: None };
    search.try_all(&loaded.info.invocations)?;
    let Some(Test { replay, text }) = search.best else {
        bail!("llc cannot stop before `{label}`, so there is no state to export");
    };

    write_test(path, &text, force)?;
    let message = format!("wrote {}; its replay of {label} {}", path.display(), replay.describe());
    Ok(Exported { replay, message })
}

/// Refuses before the search, which may take long.
pub fn check_destination(request: &Request, path: &Path, force: bool) -> Result<()> {
    if let Some(input) = request.input.file()
        && let Ok(input) = input.canonicalize()
        && path.canonicalize().is_ok_and(|path| path == input)
    {
        bail!("{} is the input, which mirdbg never writes to; choose another name", path.display());
    }
    if !force && path.symlink_metadata().is_ok() {
        return Err(name_is_taken(path));
    }
    Ok(())
}

fn write_test(path: &Path, text: &str, force: bool) -> Result<()> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).create_new(!force).open(path);
    match file.and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(name_is_taken(path)),
        Err(error) => bail!("cannot write {}: {error}", path.display()),
    }
}

fn name_is_taken(path: &Path) -> Report {
    eyre!("{} exists; choose another name, or overwrite it with --force", path.display())
}

struct Test {
    replay: Replay,
    text: String,
}

/// Looks for the test whose replay is closest to the real run.
struct Search<'a> {
    compiler: &'a Compiler,
    replayer: Replayer<'a>,
    best: Option<Test>,
}

impl Search<'_> {
    fn try_all(&mut self, invocations: &[Invocation]) -> Result<()> {
        let Replayer { timeline, stage, .. } = self.replayer;
        for invocation in invocations {
            let compiler = self.compiler.with_source(invocation.source.clone())?;
            for recipe in recipes::for_stage(invocation, timeline, stage) {
                let state = compiler.capture(&recipe.flags_for_state)?;
                let inputs = test_file::reductions(&String::from_utf8_lossy(&state.stdout), &timeline.name);
                for flags in &recipe.flags_for_test {
                    for mir in &inputs {
                        if self.try_one(flags, mir)? == Replay::Same {
                            return Ok(());
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn try_one(&mut self, flags: &Args, mir: &str) -> Result<Replay> {
        let replay = self.replayer.replay(&test_file::bare(flags, mir));
        tracing::debug!(?replay, ?flags, "tried a test");
        if self.best.as_ref().is_none_or(|best| replay > best.replay) {
            let output = self.compiler.with_source(Arc::new(Source::mir(mir)))?.capture(flags)?;
            let text = test_file::with_checks(flags, mir, &self.replayer.timeline.name, &output);
            self.best = Some(Test { replay: replay.clone(), text });
        }
        Ok(replay)
    }
}
