//! Tells when files change.
//!
//! A watch on a file goes silent after one save by rename, so folders are watched instead: the one that holds the
//! file, those that hold the links on the way to it, or the nearest one that exists. The way is traced again after
//! every burst of changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, eyre};
use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

const QUIET: Duration = Duration::from_millis(15);
const LONGEST_DELAY: Duration = Duration::from_millis(250);
/// The kernel's own limit, which ends a loop of links.
const MAX_LINKS: usize = 40;
const ADVICE: &str = "raise the system's limit on watches, or use --no-watch";

pub struct Watcher {
    sender: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

enum Message {
    Event(Event),
    SetPaths(Vec<PathBuf>, Sender<Result<()>>),
    Stop,
}

impl Watcher {
    /// `on_change` is called on another thread, once for each burst, with the paths as they were given.
    pub fn new(on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Watcher> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let forward = move |event: notify::Result<Event>| {
            if let Ok(event) = event {
                let _ = events.send(Message::Event(event));
            }
        };
        // By default reads are reported too, so each run of llc would start the next.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let backend =
            RecommendedWatcher::new(forward, config).map_err(|e| eyre!("cannot watch files: {e}; {ADVICE}"))?;
        let worker = Worker { backend, targets: Vec::new(), watched: BTreeMap::new() };
        let thread = thread::Builder::new().name("watch".into()).spawn(move || worker.run(&messages, on_change))?;
        Ok(Watcher { sender, thread: Some(thread) })
    }

    /// Replaces the files and folders that are watched. They need not exist yet.
    pub fn set_paths(&mut self, paths: &[PathBuf]) -> Result<()> {
        let (reply, answer) = mpsc::channel();
        let _ = self.sender.send(Message::SetPaths(paths.to_vec(), reply));
        answer.recv().map_err(|_| eyre!("watching has stopped; restart to reload on changes again"))?
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.sender.send(Message::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The folder entries that decide what a path leads to. None has a link among its ancestors.
#[derive(Default, PartialEq)]
struct Route {
    links: Vec<PathBuf>,
    /// The file or folder itself, or the first entry on the way that is missing.
    end: PathBuf,
    exists: bool,
    is_folder: bool,
}

impl Route {
    fn trace(path: &Path) -> Route {
        let mut route = Route::default();
        let mut rest = std::path::absolute(path).unwrap_or_default();
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else {
                return Route { exists: true, is_folder: route.end.is_dir(), ..route };
            };
            rest = match component {
                Component::CurDir => components.as_path().into(),
                Component::ParentDir => {
                    route.end.pop();
                    components.as_path().into()
                }
                _ => {
                    route.end.push(component);
                    match fs::read_link(&route.end) {
                        Ok(target) if route.links.len() < MAX_LINKS => {
                            route.links.push(route.end.clone());
                            route.end.pop();
                            target.join(components.as_path())
                        }
                        Err(_) if route.end.exists() => components.as_path().into(),
                        _ => return route,
                    }
                }
            };
        }
    }

    fn entries(&self) -> impl Iterator<Item = &PathBuf> {
        self.links.iter().chain([&self.end])
    }

    /// `moved` says that `path` came or went, which matters for the folders above an entry too.
    fn is_touched_by(&self, path: &Path, moved: bool) -> bool {
        self.entries().any(|entry| entry == path || (moved && entry.starts_with(path)))
            || (self.is_folder && path.starts_with(&self.end))
    }
}

struct Target {
    given: PathBuf,
    route: Route,
    touched: bool,
}

struct Worker {
    backend: RecommendedWatcher,
    targets: Vec<Target>,
    /// Each watched folder, and whether the folders in it are watched too.
    watched: BTreeMap<PathBuf, bool>,
}

impl Worker {
    fn run(mut self, messages: &Receiver<Message>, on_change: impl Fn(Vec<PathBuf>)) {
        // The first and the last change of the current burst.
        let mut burst: Option<(Instant, Instant)> = None;
        loop {
            let due = burst.map(|(first, last)| (first + LONGEST_DELAY).min(last + QUIET));
            let message = match due.map(|due| due.saturating_duration_since(Instant::now())) {
                None => messages.recv().map_err(RecvTimeoutError::from),
                Some(Duration::ZERO) => Err(RecvTimeoutError::Timeout),
                Some(wait) => messages.recv_timeout(wait),
            };
            match message {
                Ok(Message::Event(event)) => {
                    if self.note(&event) {
                        let now = Instant::now();
                        burst = Some((burst.map_or(now, |(first, _)| first), now));
                    }
                }
                Ok(Message::SetPaths(paths, reply)) => _ = reply.send(self.set_paths(paths)),
                Err(RecvTimeoutError::Timeout) => {
                    burst = None;
                    let changed = self.end_burst();
                    if !changed.is_empty() {
                        on_change(changed);
                    }
                }
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Marks the targets that `event` touches, and returns whether there are any.
    fn note(&mut self, event: &Event) -> bool {
        let moved = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let lost = event.need_rescan();
        if moved || lost {
            // A watch stays with the old folder, not with its name.
            self.unwatch(|folder, _| lost || event.paths.iter().any(|path| folder.starts_with(path)));
        }
        let mut any = false;
        for target in &mut self.targets {
            if lost || event.paths.iter().any(|path| target.route.is_touched_by(path, moved)) {
                (target.touched, any) = (true, true);
            }
        }
        any
    }

    fn set_paths(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        // A path that stays keeps the change that is yet to be reported.
        self.targets.retain(|target| paths.contains(&target.given));
        for given in paths {
            if self.targets.iter().all(|target| target.given != given) {
                self.targets.push(Target { route: Route::trace(&given), given, touched: false });
            }
        }
        self.arm()
    }

    /// Watches again before reporting, so that whoever then reads the files misses nothing.
    fn end_burst(&mut self) -> Vec<PathBuf> {
        let existed: Vec<bool> = self.targets.iter().map(|target| target.route.exists).collect();
        // Nobody waits for an error here, and the next burst tries again.
        let _ = self.arm();
        let changed = self.targets.iter_mut().zip(existed).filter_map(|(target, existed)| {
            (std::mem::take(&mut target.touched) && (existed || target.route.exists)).then(|| target.given.clone())
        });
        changed.collect()
    }

    /// Folders can come and go while the watches are set, so this repeats until the routes hold still.
    fn arm(&mut self) -> Result<()> {
        let mut result = Ok(());
        for round in 0..MAX_LINKS {
            let mut settled = round > 0;
            for target in &mut self.targets {
                let route = Route::trace(&target.given);
                if route != target.route {
                    (target.route, target.touched, settled) = (route, true, false);
                }
            }
            if settled {
                break;
            }
            result = self.watch_routes();
        }
        result
    }

    fn watch_routes(&mut self) -> Result<()> {
        let routes = || self.targets.iter().map(|target| &target.route);
        let holders: BTreeSet<&Path> = routes().flat_map(Route::entries).filter_map(|entry| entry.parent()).collect();
        let mut wanted: BTreeMap<PathBuf, bool> = holders.into_iter().map(|folder| (folder.into(), false)).collect();
        wanted.extend(routes().filter(|route| route.is_folder).map(|route| (route.end.clone(), true)));
        self.unwatch(|folder, deep| wanted.get(folder) != Some(&deep));
        wanted.retain(|folder, _| !self.watched.contains_key(folder));
        let mut result = Ok(());
        for (folder, deep) in wanted {
            let mode = if deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match self.backend.watch(&folder, mode) {
                Ok(()) => _ = self.watched.insert(folder, deep),
                Err(_) if !folder.exists() => {}
                Err(error) => result = Err(eyre!("cannot watch {}: {error}; {ADVICE}", folder.display())),
            }
        }
        result
    }

    fn unwatch(&mut self, unwanted: impl Fn(&Path, bool) -> bool) {
        for (folder, _) in self.watched.extract_if(.., |folder, deep| unwanted(folder, *deep)) {
            // It fails for a folder that is gone, whose watch went with it.
            let _ = self.backend.unwatch(&folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    struct Fixture {
        watcher: Watcher,
        changes: Receiver<Vec<PathBuf>>,
        root: tempfile::TempDir,
    }

    impl Fixture {
        /// Starts with the files `a/f` and `b/f`, and the links `link` to `hop` to `a/f`.
        fn watching(path: &str) -> Fixture {
            let (sender, changes) = mpsc::channel();
            let watcher = Watcher::new(move |paths| _ = sender.send(paths)).unwrap();
            let mut it = Fixture { watcher, changes, root: tempfile::tempdir().unwrap() };
            it.write("a/f");
            it.write("b/f");
            symlink("b/../a/f", it.at("hop")).unwrap();
            symlink(it.at("hop"), it.at("link")).unwrap();
            it.watcher.set_paths(&[it.at(path)]).unwrap();
            it.settle();
            it
        }

        fn at(&self, path: &str) -> PathBuf {
            self.root.path().join(path)
        }

        fn write(&self, path: &str) {
            fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
            fs::write(self.at(path), "text").unwrap();
        }

        /// Waits for quiet, and returns the number of calls.
        fn settle(&self) -> usize {
            std::iter::from_fn(|| self.changes.recv_timeout(Duration::from_millis(150)).ok()).count()
        }

        #[track_caller]
        fn expect(&self, path: &str) {
            assert_eq!(self.changes.recv_timeout(Duration::from_secs(5)), Ok(vec![self.at(path)]));
            self.settle();
        }
    }

    #[test]
    fn sees_every_way_of_saving() {
        let it = Fixture::watching("a/f");
        for _ in 0..2 {
            it.write("a/new");
            fs::rename(it.at("a/new"), it.at("a/f")).unwrap();
            it.expect("a/f");
            fs::remove_file(it.at("a/f")).unwrap();
            it.expect("a/f");
            it.write("a/f");
            it.expect("a/f");
            fs::set_permissions(it.at("a/f"), fs::Permissions::from_mode(0o755)).unwrap();
            it.expect("a/f");
        }
    }

    #[test]
    fn survives_the_loss_of_the_folder() {
        let it = Fixture::watching("a/f");
        let remove = || fs::remove_dir_all(it.at("a")).unwrap();
        let rename = || fs::rename(it.at("a"), it.at("old")).unwrap();
        for (lose, slowly) in [(&remove as &dyn Fn(), true), (&remove, false), (&rename, false)] {
            lose();
            if slowly {
                it.expect("a/f");
            }
            for _ in 0..2 {
                it.write("a/f");
                it.expect("a/f");
            }
        }
    }

    #[test]
    fn follows_links_and_their_new_targets() {
        let it = Fixture::watching("link");
        it.write("a/f");
        it.expect("link");
        fs::remove_file(it.at("hop")).unwrap();
        symlink("b/f", it.at("hop")).unwrap();
        it.expect("link");
        it.write("b/f");
        it.expect("link");
        it.write("a/f");
        assert_eq!(it.settle(), 0);
    }

    #[test]
    fn ignores_reads_neighbours_and_replaced_paths() {
        let mut it = Fixture::watching("b");
        it.write("b/deep/g");
        it.expect("b");
        it.watcher.set_paths(&[it.at("a/f")]).unwrap();
        fs::read(it.at("a/f")).unwrap();
        it.write("a/other");
        it.write("b/f");
        assert_eq!(it.settle(), 0);
        drop(it.watcher);
        assert_eq!(it.changes.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }

    #[test]
    fn reports_during_constant_writes() {
        let it = Fixture::watching("a/f");
        let started = Instant::now();
        while it.changes.recv_timeout(Duration::from_millis(2)).is_err() {
            it.write("a/f");
            assert!(started.elapsed() < Duration::from_secs(5));
        }
    }
}
