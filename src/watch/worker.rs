//! The thread that gathers the system's events into bursts, and keeps the watches in place.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use color_eyre::eyre::Result;
use notify::event::ModifyKind;
use notify::{Event, EventKind};

use super::folders::WatchedFolders;
use super::route::Route;

/// A burst ends after this long without a change.
const QUIET: Duration = Duration::from_millis(15);
/// It ends after this long in any case, so that a file which is written all the time is still reported.
const LONGEST_BURST: Duration = Duration::from_millis(250);
const MOST_ROUNDS_TO_SETTLE: usize = 40;

pub enum Message {
    Event(Event),
    SetPaths { paths: Vec<PathBuf>, reply: Sender<Result<()>> },
    Stop,
}

struct WatchedPath {
    given: PathBuf,
    /// The same, or for a relative path also where it led at the start.
    traced: PathBuf,
    route: Route,
    /// It has a change that is yet to be reported.
    touched: bool,
}

/// Changes that follow each other closely, as those of one save do.
#[derive(Clone, Copy)]
struct Burst {
    first_change: Instant,
    last_change: Instant,
}

impl Burst {
    fn time_left(self) -> Duration {
        let end = (self.last_change + QUIET).min(self.first_change + LONGEST_BURST);
        end.saturating_duration_since(Instant::now())
    }
}

pub struct Worker {
    folders: WatchedFolders,
    paths: Vec<WatchedPath>,
    burst: Option<Burst>,
    /// The current folder at the start. It may be renamed, or removed and made anew.
    first_folder: PathBuf,
    ignored: Option<PathBuf>,
}

impl Worker {
    pub fn new(folders: WatchedFolders, ignored: Option<&Path>) -> Self {
        let first_folder = std::env::current_dir().unwrap_or_default();
        let ignored = ignored.map(|path| Route::trace(path).end);
        Self { folders, paths: Vec::new(), burst: None, first_folder, ignored }
    }

    pub fn run(mut self, messages: &Receiver<Message>, on_change: impl Fn(Vec<PathBuf>)) {
        loop {
            match self.next_message(messages) {
                Ok(Message::Event(event)) => self.note_event(&event),
                Ok(Message::SetPaths { paths, reply }) => {
                    let _ = reply.send(self.set_paths(paths));
                }
                Err(RecvTimeoutError::Timeout) => {
                    let changed = self.end_burst();
                    if !changed.is_empty() {
                        tracing::debug!(paths = ?changed, "files changed");
                        on_change(changed);
                    }
                }
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Times out when the burst is over, even if messages are waiting.
    fn next_message(&self, messages: &Receiver<Message>) -> Result<Message, RecvTimeoutError> {
        let Some(burst) = self.burst else { return Ok(messages.recv()?) };
        let time_left = burst.time_left();
        if time_left.is_zero() {
            return Err(RecvTimeoutError::Timeout);
        }
        messages.recv_timeout(time_left)
    }

    fn is_idle(&self, event: &Event) -> bool {
        let [path] = event.paths.as_slice() else { return false };
        // A program cannot start until its writer has closed it. For any other file, the writes have told all.
        let is_program = || path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0);
        self.ignored.as_ref() == Some(path) || (event.kind.is_access() && !is_program())
    }

    fn note_event(&mut self, event: &Event) {
        if self.is_idle(event) {
            return;
        }
        let moved = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let events_were_lost = event.need_rescan();
        if events_were_lost {
            self.folders.unwatch_where(|_, _| true);
        } else if moved {
            // A watch stays with the old folder, not with its name.
            self.folders.unwatch_where(|folder, _| event.paths.iter().any(|path| folder.starts_with(path)));
        }

        let mut touched_any = false;
        for watched in &mut self.paths {
            if events_were_lost || event.paths.iter().any(|path| watched.route.is_touched_by(path, moved)) {
                watched.touched = true;
                touched_any = true;
            }
        }
        if touched_any {
            tracing::trace!(kind = ?event.kind, paths = ?event.paths, "event");
            let now = Instant::now();
            let first_change = self.burst.map_or(now, |burst| burst.first_change);
            self.burst = Some(Burst { first_change, last_change: now });
        }
    }

    fn set_paths(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        tracing::debug!(?paths, "watching");
        // A path that stays keeps the change that is yet to be reported.
        self.paths.retain(|watched| paths.contains(&watched.given));
        for given in paths {
            for traced in [self.first_folder.join(&given), given.clone()] {
                if self.paths.iter().all(|watched| watched.given != given || watched.traced != traced) {
                    let route = Route::trace(&traced);
                    self.paths.push(WatchedPath { given: given.clone(), traced, route, touched: false });
                }
            }
        }
        self.renew_watches()
    }

    /// Gives the paths that changed. It watches again first, so that whoever then reads the files misses nothing.
    fn end_burst(&mut self) -> Vec<PathBuf> {
        self.burst = None;
        let existed: Vec<bool> = self.paths.iter().map(|watched| watched.route.exists).collect();
        // Nobody waits for an error here, and the next burst tries again.
        if let Err(error) = self.renew_watches() {
            tracing::debug!("{error:#}");
        }
        let mut changed = Vec::new();
        for (watched, existed) in self.paths.iter_mut().zip(existed) {
            if watched.touched && (existed || watched.route.exists) {
                changed.push(watched.given.clone());
            }
            watched.touched = false;
        }
        changed.dedup();
        changed
    }

    /// Folders can come and go while the watches are set, so this repeats until the routes hold still.
    fn renew_watches(&mut self) -> Result<()> {
        self.retrace_routes();
        let mut result = Ok(());
        for _ in 0..MOST_ROUNDS_TO_SETTLE {
            let routes: Vec<&Route> = self.paths.iter().map(|watched| &watched.route).collect();
            result = self.folders.cover(&routes);
            if !self.retrace_routes() {
                break;
            }
        }
        result
    }

    /// Says whether any route changed.
    fn retrace_routes(&mut self) -> bool {
        let mut any_changed = false;
        for watched in &mut self.paths {
            let route = Route::trace(&watched.traced);
            if route != watched.route {
                watched.route = route;
                watched.touched = true;
                any_changed = true;
            }
        }
        any_changed
    }
}
