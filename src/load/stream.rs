//! Feeds a stream of dumps to a recorder, be it a log or llc's standard error.

use std::io::Read;

use color_eyre::eyre::Result;

use crate::llc::Cancel;
use crate::text::LogLines;
use crate::trace::{Recorder, Run, Splitter};

/// Reads until the stream ends, fails or is cancelled.
///
/// `on_progress` gets the stages so far before each wait for more. So if llc hangs, all that it printed is on show.
pub fn record_lines(
    lines: &mut LogLines<impl Read>,
    splitter: &mut Splitter,
    recorder: &mut Recorder,
    cancel: &Cancel,
    on_progress: &impl Fn(&Run),
) -> Result<()> {
    while lines.read_more()? {
        let mut has_news = false;
        while let Some(line) = lines.next_line()? {
            if cancel.is_cancelled() {
                return Ok(());
            }
            splitter.line(line, &mut |event| {
                recorder.record(event);
                has_news = true;
            });
        }
        if has_news {
            on_progress(recorder.run_so_far());
        }
    }
    Ok(())
}
