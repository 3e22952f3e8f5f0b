//! From a request to a run: reads the input, shows it as written at once, and then lets llc or the log fill it in.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, SystemTime};

use color_eyre::eyre::{Result, bail};

use super::compile::Compiler;
use super::live::{Live, Loaded};
use super::pipeline::Pipeline;
use super::tail::{Growth, Tail};
use super::{RunInfo, log, plan};
use crate::llc::{self, Cancel, Llc};
use crate::plan::Request;
use crate::plan::{InputKind, Opened, Source};

/// Snapshots come no more often than frames.
const SNAPSHOT_PAUSE: Duration = Duration::from_millis(15);

/// Loads to the end. `meanwhile` gets snapshots, to work ahead on.
pub fn load(request: &Request, mut meanwhile: impl FnMut(&Loaded)) -> Loaded {
    let (live, mut last) = (Live::default(), Loaded::default());
    thread::scope(|scope| {
        scope.spawn(|| fill(request, &live, &Cancel::default(), None));
        while let Some(snapshot) = live.next(SNAPSHOT_PAUSE) {
            meanwhile(&snapshot);
            last = snapshot;
        }
    });
    last
}

/// The file's RUN lines and the llc to run them with, without running any.
pub fn run_info(request: &Request) -> Result<RunInfo> {
    let loaded = load(&Request { no_llc: true, ..request.clone() }, |_| {});
    if let Some(error) = loaded.error {
        bail!("{error}");
    }
    let Some(path) = llc::find(request.llc.as_deref(), request.default_llc.as_deref())? else {
        bail!("no llc was found. {}", llc::HOW_TO_INSTALL);
    };
    Ok(RunInfo { llc: Some(probed(&path)?), ..loaded.info })
}

/// A load in the background. Dropping it ends the load and its llc.
pub struct Loading {
    cancel: Cancel,
    growth: Arc<Growth>,
}

impl Loading {
    /// With `follow`, a log file is read on as it grows.
    pub fn start(request: Request, follow: bool, on_snapshot: impl Fn(Loaded) + Send + 'static) -> Self {
        let loading = Self { cancel: Cancel::default(), growth: Arc::default() };
        let live = Arc::new(Live::default());
        let (cancel, growth, filled) = (loading.cancel.clone(), loading.growth.clone(), live.clone());
        thread::spawn(move || fill(&request, &filled, &cancel, follow.then_some(&growth)));
        thread::spawn(move || {
            let mut pause = Duration::ZERO;
            while let Some(snapshot) = live.next(pause) {
                pause = if snapshot.run.functions.is_empty() { Duration::ZERO } else { SNAPSHOT_PAUSE };
                on_snapshot(snapshot);
            }
        });
        loading
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// Tells a followed log that its file changed. `false` if it did more than grow, and so needs a new load.
    pub fn reads_on(&self, path: &Path) -> bool {
        self.growth.notify(path)
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        self.cancel.cancel();
        self.growth.end();
    }
}

/// Closes `Live` also when its thread panics, so that no reader waits for ever.
struct Closing<'a>(&'a Live);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn fill(request: &Request, live: &Live, cancel: &Cancel, growth: Option<&Growth>) {
    let _closing = Closing(live);
    let result = request.input.open().and_then(|opened| match (opened, growth) {
        (Opened::Source(source), _) => from_source(request, Arc::new(source), live, cancel),
        (Opened::LogFile(file), Some(growth)) => {
            log::load(request, Tail::new(file, growth), Some(growth), live, cancel)
        }
        (Opened::LogFile(file), None) => log::load(request, file, None, live, cancel),
        (Opened::LogStream(stream), _) => log::load(request, stream, None, live, cancel),
    });
    live.update(|loaded| {
        loaded.run.functions.iter_mut().for_each(|timeline| Arc::make_mut(timeline).complete = true);
        loaded.error = result.err().map(|error| crate::text::printable(&format!("{error:#}")).into_owned());
        loaded.done = true;
    });
}

fn from_source(request: &Request, source: Arc<Source>, live: &Live, cancel: &Cancel) -> Result<()> {
    let run_lines = llc::run_lines(&crate::text::printable(&source.text));
    let position = match (request.run, run_lines.len()) {
        (Some(wanted), count) if wanted > count => {
            bail!("there is no RUN line {wanted}: {} has {count} that call llc", request.input.name())
        }
        (_, 0) => None,
        (wanted, _) => Some(wanted.unwrap_or(1) - 1),
    };
    let line = position.map(|position| run_lines[position].clone());
    let args = plan::flags(request, line.as_ref(), Path::new(""), Path::new(""));
    let run = plan::as_written(&source, &args);
    let mut info = RunInfo {
        kind: source.kind,
        source: Some(source.clone()),
        run_lines,
        run_line: position,
        args,
        ..Default::default()
    };
    line.iter().flat_map(|line| &line.notices).for_each(|notice| info.notice(format!("RUN line: {notice}")));
    live.update(|loaded| (loaded.run, loaded.info) = (run.clone(), info.clone()));

    let as_written = |reason: String| match source.kind {
        InputKind::Bitcode => bail!("bitcode cannot be shown without running llc. {reason}"),
        _ => {
            live.update(|loaded| loaded.info.notice(format!("showing the file as written. {reason}")));
            Ok(())
        }
    };
    if request.no_llc {
        return if source.kind == InputKind::Bitcode { as_written("Leave out --no-llc.".into()) } else { Ok(()) };
    }
    let Some(path) = llc::find(request.llc.as_deref(), request.default_llc.as_deref())? else {
        return as_written(format!("No llc was found. {}", llc::HOW_TO_INSTALL));
    };
    info.llc = Some(probed(&path)?);
    live.update(|loaded| loaded.info.llc.clone_from(&info.llc));
    if let Some((position, reason)) =
        position.zip(line.as_ref().and_then(|line| line.blocked.as_ref())).filter(|_| !request.args_replace_run_line)
    {
        let usable = info
            .run_lines
            .iter()
            .position(|line| line.blocked.is_none())
            .map(|usable| format!(" Try --run {}.", usable + 1));
        return as_written(format!(
            "RUN line {} {reason}, and mirdbg starts only llc and FileCheck.{}",
            position + 1,
            usable.unwrap_or_default()
        ));
    }
    let compiler = compiler(request, &info, cancel)?;
    let mut args = plan::flags(request, line.as_ref(), &compiler.path, compiler.scratch.path());
    plan::complete(&mut args, &source, &run, &compiler.llc, request, &mut info);
    info.args = args.clone();
    // An assumed processor tells the wave size.
    let run = if line.is_none() { plan::as_written(&source, &args) } else { run };
    live.update(|loaded| (loaded.run, loaded.info) = (run, info));
    Pipeline { compiler, request, live, expect: line.as_ref().map(|line| line.expect).unwrap_or_default() }
        .run(args, line.is_some())
}

pub fn compiler(request: &Request, info: &RunInfo, cancel: &Cancel) -> Result<Compiler> {
    let Some((llc, source)) = info.llc.clone().zip(info.source.clone()) else {
        bail!("this needs llc and the file that it compiled; a log or --no-llc is not enough");
    };
    Compiler::new(llc, source, request.timeout, !request.args.words().is_empty(), cancel.clone())
}

/// Asking llc for its version takes as long as a small run, so the answer is kept until llc or its libraries change.
fn probed(path: &Path) -> Result<Llc> {
    type Stamp = Vec<(PathBuf, Option<(SystemTime, u64)>)>;
    static KNOWN: Mutex<Vec<(Stamp, Llc)>> = Mutex::new(Vec::new());
    let files = [path.to_owned()].into_iter().chain(llc::shared_libraries(path));
    let stamp: Stamp = files
        .map(|file| {
            (file.clone(), file.metadata().ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len()))))
        })
        .collect();
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, llc)) = known.iter().find(|entry| entry.0 == stamp) {
        return Ok(llc.clone());
    }
    let llc = Llc::probe(path)?;
    known.push((stamp, llc.clone()));
    Ok(llc)
}
