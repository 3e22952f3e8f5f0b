//! llc, ready to run on one source.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, bail};
use tempfile::TempDir;

use super::RunInfo;
use super::program::OwnBackEnd;
use crate::llc::{Args, Cancel, End, Finished, HOW_TO_INSTALL, Job, Llc, RunLine, scratch_folder, shell_words};
use crate::plan::{self, InputKind, Request, Source};
use crate::text::printable;

pub const NEEDS_LLC_AND_SOURCE: &str = "this needs llc and the file that it compiled; a log or --no-llc is not enough";
const MOST_MESSAGE_BYTES: u64 = 256 << 20;

pub struct Compiler {
    settings: Settings,
    source: Arc<Source>,
    /// Where llc finds the source.
    source_path: PathBuf,
    scratch: TempDir,
}

/// What stays the same from one source to another.
#[derive(Clone)]
struct Settings {
    llc: Llc,
    /// It takes llc's place for the one source that it can compile.
    own_back_end: Option<Arc<OwnBackEnd>>,
    timeout: Option<Duration>,
    /// The user's own flags may hold relative paths. A RUN line's may not reach the user's folder.
    in_current_folder: bool,
    cancel: Cancel,
}

/// All that a run of llc wrote.
pub struct Captured {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Captured {
    pub fn succeeded(&self) -> bool {
        self.end.is_success()
    }
}

impl Compiler {
    /// For the llc and the source that a load has found.
    pub fn new(request: &Request, info: &RunInfo, cancel: &Cancel) -> Result<Self> {
        let (Some(llc), Some(source)) = (info.llc.as_ref().or(info.back_end()), &info.source) else {
            bail!(NEEDS_LLC_AND_SOURCE);
        };
        let settings = Settings {
            llc: llc.clone(),
            own_back_end: info.own_back_end().cloned(),
            timeout: request.timeout,
            in_current_folder: !request.args.words().is_empty(),
            cancel: cancel.clone(),
        };
        Self::in_new_folder(settings, source.clone())
    }

    /// The same llc for another source.
    pub fn with_source(&self, source: Arc<Source>) -> Result<Self> {
        if let Some(own) = &self.settings.own_back_end
            && !Arc::ptr_eq(&own.source, &source)
            && own.as_llc == self.settings.llc
        {
            bail!("this needs llc, and none was found. {HOW_TO_INSTALL}");
        }
        Self::in_new_folder(self.settings.clone(), source)
    }

    /// The same llc and source, for runs that `cancel` stops.
    pub(super) fn with_cancel(&self, cancel: Cancel) -> Result<Self> {
        Self::in_new_folder(Settings { cancel, ..self.settings.clone() }, self.source.clone())
    }

    /// Another llc for the same source.
    pub(super) fn with_llc(&self, llc: Llc, timeout: Duration) -> Result<Self> {
        let settings = Settings { llc, timeout: Some(timeout), ..self.settings.clone() };
        Self::in_new_folder(settings, self.source.clone())
    }

    fn in_new_folder(settings: Settings, source: Arc<Source>) -> Result<Self> {
        let scratch = scratch_folder()?;
        let source_path = source.on_disk(scratch.path())?;
        Ok(Self { settings, source, source_path, scratch })
    }

    pub fn llc(&self) -> &Llc {
        &self.settings.llc
    }

    /// `None` if llc compiles this source.
    pub(super) fn own_back_end(&self) -> Option<&OwnBackEnd> {
        let own = self.settings.own_back_end.as_deref()?;
        if Arc::ptr_eq(&own.source, &self.source) { Some(own) } else { None }
    }

    /// What compiles this source.
    pub(super) fn back_end(&self) -> &Llc {
        self.own_back_end().map_or(self.llc(), |own| &own.as_llc)
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// It holds the `%t` files of [`Self::requested_flags`].
    pub(super) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub(super) fn cancel(&self) -> &Cancel {
        &self.settings.cancel
    }

    /// The flags of the RUN line and the user, with this compiler's files for `%s` and `%t`.
    pub fn requested_flags(&self, request: &Request, line: Option<&RunLine>) -> Args {
        plan::requested_flags(request, line, &self.source_path, self.scratch.path())
    }

    /// The command as it would be typed.
    pub(super) fn command(&self, args: &Args) -> String {
        match self.own_back_end() {
            Some(own) => command_line(&own.plain_job(args, self.scratch.path())),
            None => command_line(&self.job(args)),
        }
    }

    /// Runs llc to its end, and keeps what it writes.
    pub fn capture(&self, args: &Args) -> Result<Captured> {
        self.capture_job(&self.job(args))
    }

    /// Runs llc to its end, while `on_stderr` reads what it prints.
    pub(super) fn stream(&self, args: &Args, on_stderr: impl FnOnce(&mut dyn Read)) -> Result<Finished> {
        self.run(&self.job(args), on_stderr)
    }

    pub(super) fn capture_job(&self, job: &Job) -> Result<Captured> {
        let mut stderr = Vec::new();
        let finished = self.run(job, |pipe| {
            // What came before a failed read is still of use, and llc's end tells the rest.
            let _ = pipe.take(MOST_MESSAGE_BYTES).read_to_end(&mut stderr);
        })?;
        Ok(Captured { end: finished.end, stdout: finished.stdout, stderr })
    }

    fn run(&self, job: &Job, on_stderr: impl FnOnce(&mut dyn Read)) -> Result<Finished> {
        tracing::debug!("running {}", command_line(job));
        let started = Instant::now();
        let finished = job.run(&self.settings.cancel, |stderr| match self.own_back_end() {
            Some(_) => on_stderr(&mut OwnBackEnd::messages_of_back_end(stderr)),
            None => on_stderr(stderr),
        });
        match &finished {
            Ok(finished) => tracing::debug!(time = ?started.elapsed(), "llc {}", finished.end),
            Err(error) => tracing::debug!(time = ?started.elapsed(), "{error:#}"),
        }
        finished
    }

    fn job(&self, args: &Args) -> Job {
        if let Some(own) = self.own_back_end() {
            return own.job(args, self.scratch.path());
        }
        let mut words = plan::without(args, &["x"]).words().to_vec();
        // llc goes by the file's name, and mirdbg by its content.
        let is_mir = self.source.kind == InputKind::Mir;
        let is_named_mir = self.source_path.extension().is_some_and(|ending| ending == "mir");
        if is_mir && !is_named_mir {
            words.push("-x=mir".into());
        } else if !is_mir && is_named_mir {
            words.push("-x=ir".into());
        }
        if !args.has("o") {
            words.push("-o=-".into());
        }
        words.push(self.source_path.to_string_lossy().into());
        let dir = if self.settings.in_current_folder { Path::new(".") } else { self.scratch.path() };
        Job {
            program: self.llc().path.clone(),
            args: words,
            stdin: None,
            dir: dir.into(),
            timeout: self.settings.timeout,
        }
    }
}

fn command_line(job: &Job) -> String {
    let mut words = vec![job.program.to_string_lossy().into_owned()];
    words.extend_from_slice(&job.args);
    printable(&shell_words(words)).into_owned()
}
