//! Checks many files on all cores, and hands the results out in order.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use color_eyre::eyre::Result;

/// Gives `receive` each result as soon as those of all earlier files are in. An error or a break from it ends the work.
///
/// These are threads of our own and not rayon's: they mostly wait for llc, and the analyses need the pool meanwhile.
pub fn check_in_parallel<File: Sync, Checked: Send>(
    files: &[File],
    check: impl Fn(&File) -> Checked + Sync,
    mut receive: impl FnMut(Checked) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let next_to_check = AtomicUsize::new(0);
    let work = |sender: mpsc::Sender<_>| {
        loop {
            let index = next_to_check.fetch_add(1, Ordering::Relaxed);
            let Some(file) = files.get(index) else { break };
            if sender.send((index, check(file))).is_err() {
                break;
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let progress = Progress::new(files.len());
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..cores.min(files.len()) {
            let sender = sender.clone();
            scope.spawn(|| work(sender));
        }
        drop(sender);

        let mut waiting = BTreeMap::new();
        let mut next_to_receive = 0;
        for (index, result) in results {
            waiting.insert(index, result);
            progress.clear();
            while let Some(result) = waiting.remove(&next_to_receive) {
                next_to_receive += 1;
                if receive(result)?.is_break() {
                    return Ok(());
                }
            }
            progress.show(next_to_receive + waiting.len());
        }
        Ok(())
    })
}

/// A line on the terminal that is written over.
struct Progress {
    is_shown: bool,
    total: usize,
}

impl Progress {
    const CLEAR_LINE: &str = "\r\x1b[K";

    fn new(total: usize) -> Self {
        Self { is_shown: total > 1 && io::stderr().is_terminal(), total }
    }

    fn clear(&self) {
        if self.is_shown {
            let _ = write!(io::stderr(), "{}", Self::CLEAR_LINE);
        }
    }

    fn show(&self, done: usize) {
        if self.is_shown && done < self.total {
            let _ = write!(io::stderr(), "{}checked {done} of {} files", Self::CLEAR_LINE, self.total);
        }
    }
}
