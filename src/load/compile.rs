//! Single runs of llc on one source: plain ones, and those whose dumps go into the timelines.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use color_eyre::eyre::Result;
use tempfile::TempDir;

use super::live::Live;
use super::{plan, scratch};
use crate::llc::{Args, Cancel, End, Finished, Job, Llc, shell_words};
use crate::plan::{InputKind, Source};
use crate::text::{LogLines, printable};
use crate::trace::{Diagnostic, DiagnosticKind, Event, Pass, Recorder, Scope, Splitter};

/// llc, ready to run on one source.
pub struct Compiler {
    pub llc: Llc,
    pub source: Arc<Source>,
    pub path: PathBuf,
    pub scratch: TempDir,
    pub timeout: Option<Duration>,
    /// The user's own flags may hold relative paths. A RUN line's may not reach the user's folder.
    pub in_current_folder: bool,
    pub cancel: Cancel,
}

pub struct Plain {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Plain {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

/// Feeds the lines of a log to a recorder, until it ends or cannot be read.
pub fn record(
    lines: &mut LogLines<impl Read>,
    splitter: &mut Splitter,
    recorder: &mut Recorder,
    live: &Live,
    cancel: &Cancel,
) -> Result<()> {
    while let Some(line) = lines.next_line()?.filter(|_| !cancel.is_cancelled()) {
        splitter.line(line, &mut |event| live.update(|loaded| recorder.record(&mut loaded.run, event)));
    }
    Ok(())
}

impl Compiler {
    pub fn new(
        llc: Llc,
        source: Arc<Source>,
        timeout: Option<Duration>,
        in_current_folder: bool,
        cancel: Cancel,
    ) -> Result<Self> {
        let scratch = scratch::folder()?;
        Ok(Self { path: source.on_disk(scratch.path())?, llc, source, scratch, timeout, in_current_folder, cancel })
    }

    /// The same llc for another source.
    pub fn on(&self, source: Arc<Source>) -> Result<Self> {
        Self::new(self.llc.clone(), source, self.timeout, self.in_current_folder, self.cancel.clone())
    }

    fn job(&self, args: &Args, piped_in: bool) -> Job {
        let mut words = plan::without(args, &["x"]).words().to_vec();
        let is_named_mir = self.path.extension().is_some_and(|extension| extension == "mir") && !piped_in;
        if (self.source.kind == InputKind::Mir) != is_named_mir {
            words.push(if is_named_mir { "-x=ir" } else { "-x=mir" }.into());
        }
        words.extend((!args.has("o")).then(|| "-o=-".into()));
        words.extend((!piped_in).then(|| self.path.to_string_lossy().into()));
        let dir = if self.in_current_folder { ".".into() } else { self.scratch.path().into() };
        Job {
            program: self.llc.path.clone(),
            args: words,
            stdin: piped_in.then(|| self.path.clone()),
            dir,
            timeout: self.timeout,
        }
    }

    pub fn command(&self, args: &Args) -> String {
        let job = self.job(args, false);
        printable(&shell_words([job.program.to_string_lossy().into()].into_iter().chain(job.args))).into_owned()
    }

    pub fn plain(&self, args: &Args, piped_in: bool) -> Result<Plain> {
        const MOST_MESSAGE_BYTES: u64 = 256 << 20;
        let mut stderr = Vec::new();
        let Finished { end, stdout } = self
            .job(args, piped_in)
            .run(&self.cancel, |pipe| _ = pipe.take(MOST_MESSAGE_BYTES).read_to_end(&mut stderr))?;
        Ok(Plain { end, stdout, stderr })
    }

    /// The flags with those added that make llc print its stages.
    pub fn dumping(&self, args: &Args, only: Option<&str>) -> Args {
        // `-print-changed` prints nothing in llc 14, and never shows what the outliner did.
        let may_outline = args.words().iter().any(|word| word.contains("outlin"))
            || self.source.text.contains("minsize") && plan::hint(args, &self.source, None).amdgpu != Some(true);
        let mut all = Args::default();
        if args.has("run-pass") {
            all.push("-run-pass=machineinstr-printer");
        }
        args.words().iter().filter(|word| *word != "-run-pass=none").for_each(|word| all.push(word));
        all.push(if self.llc.major < 16 || may_outline { "-print-after-all" } else { "-print-changed" });
        only.into_iter().for_each(|name| all.push(format!("-filter-print-funcs={name}")));
        all
    }

    /// Runs llc, and records its dumps, its diagnostics and its result.
    pub fn traced(&self, args: &Args, scope: Scope, live: &Live) -> Result<Finished> {
        let wants_result = !scope.skip_mir && !args.has("o");
        let mut recorder = live.update(|loaded| Recorder::new(&loaded.run, scope));
        let (mut splitter, mut over_limit) = (Splitter::new(true), None);
        let finished = self.job(args, false).run(&self.cancel, |stderr| {
            over_limit = record(&mut LogLines::new(stderr), &mut splitter, &mut recorder, live, &self.cancel).err()
        })?;
        live.update(|loaded| splitter.loose_ends(&mut |event| recorder.record(&mut loaded.run, event)));
        if recorder.unknown_titles().next().is_some() {
            self.learn_pass_names(args, &mut recorder);
        }
        let complained = live.update(|loaded| loaded.run.all_diagnostics().next().is_some());
        explain_end(&mut recorder, finished.end, complained);
        live.update(|loaded| {
            recorder.finish(&mut loaded.run);
            if wants_result && matches!(finished.end, End::Exited(_)) {
                recorder.result(&mut loaded.run, &printable(&String::from_utf8_lossy(&finished.stdout)));
            }
            let warnings = recorder
                .strays
                .iter()
                .filter(|line| line.contains("warning: ") || line.contains("not a recognized"))
                .take(5);
            let notices = warnings
                .map(|line| format!("llc: {line}"))
                .chain(recorder.notices)
                .chain(over_limit.map(|error| error.to_string()));
            notices.for_each(|notice| loaded.info.notice(notice));
        });
        Ok(finished)
    }

    /// A crash names its pass by title only. Compiling an empty function shows the names that go with the titles.
    fn learn_pass_names(&self, args: &Args, recorder: &mut Recorder) {
        let listed: Vec<String> =
            plan::listed_passes(args).into_iter().filter(|name| name != "machineinstr-printer").collect();
        let triple =
            crate::trace::ir::triple(&self.source.text).map(|triple| format!("target triple = \"{triple}\"\n"));
        let empty = Source {
            kind: InputKind::Ir,
            ..Source::mir(&(triple.unwrap_or_default() + "define void @f() {\nret void\n}\n"))
        };
        let mut args =
            plan::without(&plan::with_passes(args, &[]), &["print-changed", "print-after-all", "filter-print-funcs"]);
        args.push("-print-after-all");
        let Ok(plain) = self.on(Arc::new(empty)).and_then(|compiler| compiler.plain(&args, false)) else { return };
        let mut splitter = Splitter::new(true);
        for line in String::from_utf8_lossy(&plain.stderr).lines() {
            splitter.line(line, &mut |event| {
                if let Event::Dump(_, pass, _) = event {
                    recorder.learn_name(pass)
                }
            });
        }
        // A pass that only `-run-pass` runs is in no pipeline.
        let unknown: Vec<String> = recorder.unknown_titles().map(String::from).collect();
        if let ([title], [name]) = (&unknown[..], &listed[..]) {
            recorder.learn_name(Pass::new(name, title));
        }
    }
}

/// Makes sure that a run which ended badly has a diagnostic that says so.
fn explain_end(recorder: &mut Recorder, end: End, complained: bool) {
    let said: Vec<String> = recorder.strays.iter().rev().take(8).rev().cloned().collect();
    let waiting = recorder.waiting();
    waiting
        .iter_mut()
        .filter(|diagnostic| diagnostic.message.is_empty())
        .for_each(|diagnostic| diagnostic.message = format!("llc {end}"));
    // The IR verifier gives its reasons above the error.
    waiting
        .iter_mut()
        .filter(|diagnostic| diagnostic.message.contains("cannot be verified"))
        .for_each(|diagnostic| diagnostic.detail.clone_from(&said));
    let (kind, message) = match end {
        End::Exited(0) | End::Cancelled => return,
        End::Exited(_) | End::Signalled(_) if complained || !waiting.is_empty() => return,
        End::Exited(_) => {
            (DiagnosticKind::Error, said.first().map_or(format!("llc {end}"), |line| format!("llc {end}: {line}")))
        }
        End::Signalled(_) => (DiagnosticKind::Crash, format!("llc {end}")),
        _ => (DiagnosticKind::Stopped, format!("llc {end}")),
    };
    waiting.push(Diagnostic { kind, message, detail: said.into_iter().skip(1).collect(), ..Diagnostic::default() });
}
