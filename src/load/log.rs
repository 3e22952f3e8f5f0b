//! Loads a saved log, to its end or for as long as it grows.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use super::live::{Live, Loaded};
use super::tail::Growth;
use super::{compile, plan};
use crate::llc::Cancel;
use crate::plan::Request;
use crate::plan::{InputKind, Source};
use crate::text::LogLines;
use crate::trace::{Recorder, Scope, Splitter};

/// With `growth`, the reader says `WouldBlock` at the end of what has been written so far.
pub fn load(request: &Request, reader: impl Read, growth: Option<&Growth>, live: &Live, cancel: &Cancel) -> Result<()> {
    let scope = Scope { hint: plan::hint(&request.args, &Source::mir(""), None), ..Scope::default() };
    let mut recorder = live.update(|loaded| {
        loaded.info.kind = InputKind::Log;
        Recorder::new(&loaded.run, scope)
    });
    let (mut lines, mut splitter) = (LogLines::new(reader), Splitter::new(false));
    loop {
        let result = compile::record(&mut lines, &mut splitter, &mut recorder, live, cancel);
        let would_block = |error: &color_eyre::Report| {
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::WouldBlock)
        };
        let Some(growth) = growth.filter(|_| result.as_ref().is_err_and(would_block)) else {
            let is_empty = live.update(|loaded| conclude(loaded, &splitter, recorder));
            result?;
            if is_empty {
                bail!(
                    "{}: the log holds no whole dump of a function; llc 14 needs -print-after-all, not -print-changed",
                    request.input.name()
                );
            }
            return Ok(());
        };
        // The log is shown as if it ended here, and that is undone if more comes.
        let open = live.update(|loaded| {
            splitter.unfinished_line(&lines.unfinished(), &mut |event| recorder.record(&mut loaded.run, event));
            let open = loaded.clone();
            conclude(loaded, &splitter, recorder.clone());
            open
        });
        if !growth.wait() {
            return Ok(());
        }
        live.update(|loaded| *loaded = open);
    }
}

/// Says whether the log held no function.
fn conclude(loaded: &mut Loaded, splitter: &Splitter, mut recorder: Recorder) -> bool {
    splitter.loose_ends(&mut |event| recorder.record(&mut loaded.run, event));
    recorder.finish(&mut loaded.run);
    recorder.notices.iter().for_each(|notice| loaded.info.notice(notice));
    loaded.run.functions.iter_mut().for_each(|timeline| Arc::make_mut(timeline).complete = true);
    loaded.done = true;
    loaded.run.functions.is_empty()
}
