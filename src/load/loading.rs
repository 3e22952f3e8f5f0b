//! Starts a load, to its end or in the background.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, bail};

use super::snapshots::{self, Publisher};
use super::tail::{self, Growth, Tail};
use super::{Loaded, RunInfo, known_llc, log, program, source};
use crate::llc::{self, Cancel};
use crate::plan::{Opened, Request};
use crate::text::printable;

/// Snapshots come no more often than frames.
const SNAPSHOT_PAUSE: Duration = Duration::from_millis(15);

/// What every part of one load needs.
pub(super) struct Context<'a> {
    pub request: &'a Request,
    pub publisher: &'a Publisher,
    pub cancel: &'a Cancel,
}

/// Loads to the end. `meanwhile` gets snapshots, to work ahead on.
pub fn load(request: &Request, mut meanwhile: impl FnMut(&Loaded)) -> Loaded {
    let (publisher, subscriber) = snapshots::channel();
    let mut last = Loaded::default();
    thread::scope(|scope| {
        scope.spawn(move || load_and_publish(request, publisher, &Cancel::default(), None));
        while let Some(snapshot) = subscriber.next(SNAPSHOT_PAUSE) {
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
    let Some(llc) = known_llc::find(request)? else {
        bail!("no llc was found. {}", llc::HOW_TO_INSTALL);
    };
    Ok(RunInfo { llc: Some(llc), ..loaded.info })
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
        let (publisher, subscriber) = snapshots::channel();
        let cancel = loading.cancel.clone();
        let growth = if follow { Some(loading.growth.clone()) } else { None };
        thread::spawn(move || load_and_publish(&request, publisher, &cancel, growth.as_deref()));
        thread::spawn(move || {
            let mut pause = Duration::ZERO;
            while let Some(snapshot) = subscriber.next(pause) {
                // The first function is shown at once.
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
        tracing::debug!("dropping a load, for a reload or to quit");
        self.cancel.cancel();
        self.growth.end();
    }
}

fn load_and_publish(request: &Request, publisher: Publisher, cancel: &Cancel, growth: Option<&Growth>) {
    let _span = tracing::debug_span!("load", input = request.input.name()).entered();
    tracing::debug!(run = request.run, focus = request.focus, request.full, request.ir, "load started");
    let started = Instant::now();

    let mut loaded = Loaded::default();
    let context = Context { request, publisher: &publisher, cancel };
    // What was loaded before an error is still shown.
    if let Err(error) = load_input(&context, growth, &mut loaded) {
        loaded.error = Some(printable(&format!("{error:#}")).into_owned());
    }
    loaded.finish(request);
    tracing::debug!(
        time = ?started.elapsed(),
        functions = loaded.run.functions.len(),
        failed = loaded.info.failed,
        cancelled = cancel.is_cancelled(),
        error = loaded.error,
        "load ended"
    );
    publisher.publish(&loaded);
}

fn load_input(context: &Context, growth: Option<&Growth>, loaded: &mut Loaded) -> Result<()> {
    match context.request.input.open()? {
        Opened::Source(source) => source::load(context, Arc::new(source), loaded),
        Opened::Program => program::load(context, loaded),
        Opened::LogStream(stream) => log::load(context, stream, loaded),
        Opened::LogFile(file) => match growth {
            Some(growth) => {
                loaded.info.is_growing = tail::may_be_growing(&file);
                log::follow(context, Tail::new(file, growth), growth, loaded)
            }
            None => log::load(context, file, loaded),
        },
    }
}
