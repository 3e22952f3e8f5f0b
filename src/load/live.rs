//! A run with all that is known about it, shared between the thread that loads it and the one that takes snapshots.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::llc::{Args, Llc, RunLine};
use crate::plan::{InputKind, Source};
use crate::trace::Run;

/// One run of llc that stages came from.
#[derive(Clone, Debug)]
pub struct Invocation {
    pub source: Arc<Source>,
    pub args: Args,
}

#[derive(Clone, Debug, Default)]
pub struct RunInfo {
    pub kind: InputKind,
    pub source: Option<Arc<Source>>,
    pub llc: Option<Llc>,
    pub run_lines: Vec<RunLine>,
    /// The position in `run_lines` of the one in use.
    pub run_line: Option<usize>,
    /// llc's flags, without those that mirdbg adds to get dumps.
    pub args: Args,
    /// Each llc command that gave stages, as it would be typed.
    pub commands: Vec<String>,
    pub invocations: Vec<Invocation>,
    /// What was assumed, dropped or left out.
    pub notices: Vec<String>,
    /// llc failed, and the RUN line does not expect that.
    pub failed: bool,
    /// llc failed, as the RUN line expects.
    pub failed_as_expected: bool,
    /// The run ends before the assembly, and `--full` would go on.
    pub stops_early: bool,
}

impl RunInfo {
    /// A line of the input file, from 1.
    pub fn file_line(&self, number: usize) -> Option<String> {
        Some(crate::text::printable(self.source.as_ref()?.text.lines().nth(number.checked_sub(1)?)?).into_owned())
    }

    pub fn notice(&mut self, text: impl AsRef<str>) {
        let text = crate::text::printable(text.as_ref()).into_owned();
        if !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub run: Run,
    pub info: RunInfo,
    /// No more will come, unless a log grows.
    pub done: bool,
    /// Why it could not run at all.
    pub error: Option<String>,
}

impl Loaded {
    /// Whether llc failed before it ran any pass: a broken file, or a broken compiler.
    pub fn is_broken(&self) -> bool {
        self.error.is_some() || self.info.failed && !self.run.functions.iter().any(|timeline| timeline.stages.len() > 1)
    }
}

#[derive(Default)]
struct State {
    loaded: Loaded,
    fresh: bool,
    closed: bool,
}

#[derive(Default)]
pub struct Live {
    state: Mutex<State>,
    changed: Condvar,
}

impl Live {
    pub fn update<R>(&self, change: impl FnOnce(&mut Loaded) -> R) -> R {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::replace(&mut state.fresh, true) {
            self.changed.notify_all();
        }
        change(&mut state.loaded)
    }

    pub fn close(&self) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).closed = true;
        self.changed.notify_all();
    }

    /// Waits for a change, and first for `pause`, so that changes come in batches. `None` after the last.
    pub fn next(&self, pause: std::time::Duration) -> Option<Loaded> {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let (state, _) = self
            .changed
            .wait_timeout_while(state, pause, |state| !state.closed)
            .unwrap_or_else(PoisonError::into_inner);
        let mut state = self
            .changed
            .wait_while(state, |state| !state.fresh && !state.closed)
            .unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut state.fresh).then(|| state.loaded.clone())
    }
}
