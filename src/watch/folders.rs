//! The system's watches on folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use color_eyre::eyre::{Result, eyre};
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::route::Route;

const ADVICE: &str = "raise the system's limit on watches, or use --no-watch";

pub struct WatchedFolders {
    backend: RecommendedWatcher,
    watched: BTreeMap<PathBuf, RecursiveMode>,
}

impl WatchedFolders {
    /// `on_event` is called on another thread.
    pub fn new(on_event: impl Fn(Event) + Send + 'static) -> Result<Self> {
        let forward = move |event: notify::Result<Event>| {
            if let Ok(event) = event {
                on_event(event);
            }
        };
        // By default reads are reported too, so each run of llc would start the next.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        let backend =
            RecommendedWatcher::new(forward, config).map_err(|error| eyre!("cannot watch files: {error}; {ADVICE}"))?;
        Ok(Self { backend, watched: BTreeMap::new() })
    }

    /// Watches the folders that these routes need, and no others. A failure does not keep it from the rest.
    pub fn cover(&mut self, routes: &[&Route]) -> Result<()> {
        let needed = folders_for(routes);
        let wanted = with_folders_above(&needed);
        self.unwatch_where(|folder, mode| wanted.get(folder) != Some(&mode));
        let mut result = Ok(());
        for (folder, mode) in wanted {
            if self.watched.contains_key(&folder) {
                continue;
            }
            match self.backend.watch(&folder, mode) {
                Ok(()) => {
                    tracing::trace!(?folder, ?mode, "watching a folder");
                    self.watched.insert(folder, mode);
                }
                // It went since the route was traced.
                Err(_) if !folder.exists() => {}
                // It may not be ours to read, and only its renaming is missed.
                Err(_) if !needed.contains_key(&folder) => {}
                Err(error) => result = Err(eyre!("cannot watch {}: {error}; {ADVICE}", folder.display())),
            }
        }
        result
    }

    pub fn unwatch_where(&mut self, is_unwanted: impl Fn(&Path, RecursiveMode) -> bool) {
        for (folder, _) in self.watched.extract_if(.., |folder, mode| is_unwanted(folder, *mode)) {
            // It fails for a folder that is gone, whose watch went with it.
            let _ = self.backend.unwatch(&folder);
        }
    }
}

fn folders_for(routes: &[&Route]) -> BTreeMap<PathBuf, RecursiveMode> {
    let mut folders = BTreeMap::new();
    for route in routes {
        for holder in route.entries().filter_map(|entry| entry.parent()) {
            folders.entry(holder.to_owned()).or_insert(RecursiveMode::NonRecursive);
        }
        if route.is_folder {
            folders.insert(route.end.clone(), RecursiveMode::Recursive);
        }
    }
    folders
}

/// When a higher folder is renamed, inotify tells only those who watch that folder or the one that holds it.
fn with_folders_above(needed: &BTreeMap<PathBuf, RecursiveMode>) -> BTreeMap<PathBuf, RecursiveMode> {
    let mut folders = needed.clone();
    // Elsewhere, a watch on a folder costs as much as one on all that is below it.
    if !cfg!(target_os = "linux") {
        return folders;
    }
    let is_covered =
        |folder: &Path| folder.ancestors().any(|above| needed.get(above) == Some(&RecursiveMode::Recursive));
    for above in needed.keys().flat_map(|folder| folder.ancestors()) {
        if !is_covered(above) {
            folders.insert(above.to_owned(), RecursiveMode::NonRecursive);
        }
    }
    folders
}
