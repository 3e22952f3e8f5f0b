//! Loads a saved log, to its end or for as long as it grows.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use color_eyre::eyre::{Report, Result, bail};

use super::loading::Context;
use super::tail::{Growth, Tail};
use super::{Loaded, SourceFiles, stream};
use crate::plan::{self, InputKind};
use crate::text::LogLines;
use crate::trace::{Recorder, Recording, Run, Scope, Splitter};

pub fn load(context: &Context, reader: impl Read, loaded: &mut Loaded) -> Result<()> {
    let mut log = Log::start(context, reader, loaded);
    let result = log.read_on(context);
    if log.recorder.has_diff_dumps() {
        return result;
    }
    let recording = recording_at_end(&log.splitter, log.recorder);
    loaded.take_run(recording.run, recording.notices);
    result?;
    if loaded.run.functions.is_empty() {
        bail!(
            "{}: the log holds no whole dump of a function; llc 14 needs -print-after-all, not -print-changed",
            context.request.input.name()
        );
    }
    Ok(())
}

/// Each time that all of the file has been read, shows it as if it ended there, and waits for more.
pub fn follow(context: &Context, tail: Tail, growth: &Growth, loaded: &mut Loaded) -> Result<()> {
    let mut log = Log::start(context, tail, loaded);
    let info_at_start = loaded.info.clone();
    loop {
        let result = log.read_on(context);
        let may_grow = result.as_ref().is_err_and(is_end_for_now);
        if may_grow {
            log.splitter.unfinished_line(&log.lines.unfinished_line(), &mut |event| log.recorder.record(event));
        }
        // A copy of the recorder is ended, since a dump that stops short now may yet be finished.
        let recording = recording_at_end(&log.splitter, log.recorder.clone());
        *loaded = Loaded { info: info_at_start.clone(), ..Loaded::default() };
        loaded.take_run(recording.run, recording.notices);
        if !may_grow {
            return result;
        }
        loaded.finish(context.request);
        context.publisher.publish(loaded);

        tracing::debug!(functions = loaded.run.functions.len(), "waiting for the log to grow");
        if !growth.wait() {
            return Ok(());
        }
        let run = log.recorder.run_so_far().clone();
        context.publisher.publish(&Loaded { run, info: info_at_start.clone(), ..Loaded::default() });
    }
}

/// A log, as far as it has been read.
struct Log<R> {
    lines: LogLines<R>,
    splitter: Splitter,
    recorder: Recorder,
}

impl<R: Read> Log<R> {
    fn start(context: &Context, reader: R, loaded: &mut Loaded) -> Self {
        loaded.info.kind = InputKind::Log;
        loaded.info.source_files = Arc::new(SourceFiles::of_module("".into(), context.request.input.file()));
        context.publisher.publish(loaded);
        let scope = Scope { hint: plan::target_hint(&context.request.args, InputKind::Log, None), ..Scope::default() };
        let recorder = Recorder::new(Run::default(), scope);
        Self { lines: LogLines::new(reader), splitter: Splitter::for_log(), recorder }
    }

    fn read_on(&mut self, context: &Context) -> Result<()> {
        let on_progress = |run: &Run| context.publisher.publish_progress(run);
        let result =
            stream::record_lines(&mut self.lines, &mut self.splitter, &mut self.recorder, context.cancel, &on_progress);
        if self.recorder.has_diff_dumps() {
            bail!(
                "{}: the log is in the form of -print-changed=diff or =cdiff, which mirdbg does not read; \
                 make it with plain -print-changed",
                context.request.input.name()
            );
        }
        result
    }
}

fn recording_at_end(splitter: &Splitter, mut recorder: Recorder) -> Recording {
    splitter.loose_ends(&mut |event| recorder.record(event));
    recorder.finish(None)
}

/// Whether a [`Tail`] has reached the end of what has been written so far.
fn is_end_for_now(error: &Report) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::WouldBlock)
}
