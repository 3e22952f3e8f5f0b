//! Writes a `.mir` test that runs one pass on one function.
//!
//! Stopping llc, printing its state and reading that back often changes the result. So each way of doing so is tried
//! and compared with the real run, and the user is told how the best one fared. That one is then cut down to what the
//! pass needs, and compared with the real run once more.
//!
//! `recipes` lists those ways, `search` tries them, and `replay` judges each. `simplify` looks for the `cuts` that
//! leave the pass's `effect` as it is, and a `draft` makes them, through `module` for the IR and `function` for the
//! MIR. `test_file` adds the RUN line and the `checks`.

mod checks;
mod code;
mod cuts;
mod draft;
mod effect;
mod function;
mod module;
mod recipes;
mod replay;
mod search;
mod signature;
mod simplify;
mod stub;
mod test_file;
mod tokens;

use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use color_eyre::eyre::{Report, Result, bail, eyre};

pub use replay::Replay;

use crate::llc::Cancel;
use crate::load::{Compiler, Loaded};
use crate::model::Model;
use crate::plan::Request;
use crate::trace::{Form, StageIdx, Timeline};
use effect::Effect;
use replay::Replayer;

/// A cut can send a pass into an endless loop. A run is stopped after this time and four times that of the uncut test.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);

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
    let Some(mut found) = search::closest(&compiler, &replayer, &loaded.info.invocations)? else {
        bail!("llc cannot stop before `{label}`, so there is no state to export");
    };

    let started = Instant::now();
    let mut effect = Effect::of(&compiler, &found.test, &timeline.name)?;
    // A failure that the real run does not have is no result to preserve.
    if !matches!(found.replay, Replay::Fails(_)) {
        let impatient = Request { timeout: Some(LEAST_PATIENCE + 4 * started.elapsed()), ..request.clone() };
        let impatient = Compiler::new(&impatient, &loaded.info, &Cancel::default())?;
        if let Some(shorter) = simplify::simplify(&impatient, &replayer, &found, &effect)? {
            let shorter_replay = replayer.replay(&test_file::bare(&shorter));
            let shorter_effect = Effect::of(&compiler, &shorter, &timeline.name)?;
            tracing::debug!(replay = ?found.replay, ?shorter_replay, "simplified the test");
            if shorter_replay >= found.replay && (effect.changes_nothing() || !shorter_effect.changes_nothing()) {
                found.test = shorter;
                found.replay = shorter_replay;
                effect = shorter_effect;
            }
        }
    }

    write_test(path, &test_file::with_checks(&found.test, &effect), force)?;
    let mut message = format!("wrote {}; its replay of {label} {}", path.display(), found.replay.describe());
    if found.start != stage {
        message += &format!("; for that it has to start at {}", timeline.stages[found.start].label());
    }
    if effect.changes_nothing() {
        message += "; the pass changes nothing here, so the test passes without it too";
    }
    Ok(Exported { replay: found.replay, message })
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
