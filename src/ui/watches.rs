//! Which files are watched: the inputs and their headers, the theme, what `--watch` names, and each compiler with
//! its libraries.

use std::env;
use std::path::{Path, PathBuf};

use color_eyre::eyre::Result;
use rustc_hash::FxHashSet;

use crate::app::Session;
use crate::llc;
use crate::watch::Watcher;

pub struct Watches {
    /// Those that are known from the start, until they are watched.
    initial: Vec<PathBuf>,
    watched: FxHashSet<PathBuf>,
    watcher: Option<Watcher>,
    first_folder: Option<PathBuf>,
}

impl Watches {
    pub fn new(session: &Session, theme: Option<&Path>, also_watch: &[PathBuf]) -> Self {
        let mut initial = Vec::new();
        initial.extend(session.request().input.file().map(PathBuf::from));
        if let Some(other) = session.other_request() {
            initial.extend(other.input.file().map(PathBuf::from));
        }
        initial.extend(theme.map(PathBuf::from));
        initial.extend_from_slice(also_watch);
        Self { initial, watched: FxHashSet::default(), watcher: None, first_folder: env::current_dir().ok() }
    }

    /// If the current folder was made anew, relative paths still lead into the old one until it is entered again.
    pub fn reenter_folder(&self) {
        if let Some(folder) = &self.first_folder {
            // While there is no new one, the old one is the best there is.
            let _ = env::set_current_dir(folder);
        }
    }

    pub fn has_watcher(&self) -> bool {
        self.watcher.is_some()
    }

    /// The compilers and headers are known only once a load has found them, so this follows each frame. Says
    /// whether one of them has changed unseen.
    pub fn update(&mut self, session: &Session, on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<bool> {
        let mut new = std::mem::take(&mut self.initial);
        let mut compiled = Vec::new();
        for loaded in [Some(session.shown()), session.broken(), session.baseline().loaded()].into_iter().flatten() {
            let mut programs = Vec::from_iter(loaded.info.back_end().map(|back_end| &back_end.path));
            if let Some(build) = &loaded.info.build {
                programs.extend(&build.compiler_parts);
                for file in build.files.iter().filter(|file| !self.watched.contains(*file)) {
                    new.push(file.clone());
                    compiled.push((file, build.started));
                }
            }
            for program in programs.into_iter().filter(|program| !self.watched.contains(*program)) {
                new.extend(llc::shared_libraries(program));
                new.push(program.clone());
            }
        }
        if new.is_empty() {
            return Ok(false);
        }
        tracing::debug!(paths = ?new, "watching");
        self.watched.extend(new);
        // Each reload writes to mirdbg's own trace, which may lie in a watched folder.
        let trace = env::var_os("MIRDBG_LOG").map(PathBuf::from);
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            None => self.watcher.insert(Watcher::new(trace.as_deref(), on_change)?),
        };
        watcher.set_paths(&Vec::from_iter(self.watched.iter().cloned()))?;
        // A header may have been saved after the compiler read it, and before it was watched.
        let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
        Ok(compiled.into_iter().any(|(file, started)| modified(file) >= started))
    }
}
