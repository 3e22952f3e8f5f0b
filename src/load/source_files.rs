//! The source files that a run's debug locations name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::target::Name;
use crate::text::{abridged, decode, printable};
use crate::trace::debug_info;

const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, Default)]
pub struct SourceFile {
    /// `None` if it was not found.
    pub path: Option<PathBuf>,
    pub lines: Vec<String>,
    /// It stands with the input or under the current folder, as a system header does not.
    pub is_users: bool,
}

impl SourceFile {
    /// From 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        Some(self.lines.get((number as usize).checked_sub(1)?)?)
    }
}

/// Each file is read once, so it stays what it was for this run.
#[derive(Debug, Default)]
pub struct SourceFiles {
    /// It gives each file's folder. A log has none.
    module: Arc<str>,
    input_folder: Option<PathBuf>,
    known: Mutex<FxHashMap<Name, Arc<SourceFile>>>,
}

impl SourceFiles {
    pub fn of_module(module: Arc<str>, input: Option<&Path>) -> Self {
        let input_folder = input.and_then(|input| Some(std::path::absolute(input).ok()?.parent()?.to_owned()));
        Self { module, input_folder, known: Mutex::default() }
    }

    /// `None` if it has not been looked for yet.
    pub fn get(&self, name: Name) -> Option<Arc<SourceFile>> {
        self.known().get(&name).cloned()
    }

    pub fn read(&self, name: Name) -> Arc<SourceFile> {
        self.get(name).unwrap_or_else(|| self.read_anew(name, &debug_info::files(&self.module)))
    }

    pub(super) fn read_all(&self) {
        let listed = debug_info::files(&self.module);
        for file in &listed {
            self.read_anew(Name::new(&file.name), &listed);
        }
    }

    fn known(&self) -> MutexGuard<'_, FxHashMap<Name, Arc<SourceFile>>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_anew(&self, name: Name, listed: &[debug_info::File]) -> Arc<SourceFile> {
        let file = Arc::new(self.find(name.text(), listed).and_then(|path| self.read_path(path)).unwrap_or_default());
        self.known().insert(name, file.clone());
        file
    }

    fn find(&self, name: &str, listed: &[debug_info::File]) -> Option<PathBuf> {
        let mut paths: Vec<PathBuf> = Vec::new();
        for file in listed.iter().filter(|file| file.name == name) {
            paths.push(Path::new(&file.folder).join(name));
        }
        paths.dedup();
        // A dump gives only the name, which then does not tell the files apart.
        if paths.len() > 1 {
            return None;
        }
        // The file may have been compiled on another machine.
        paths.extend(self.input_folder.iter().map(|folder| folder.join(name)));
        paths.push(name.into());
        paths
            .into_iter()
            .find(|path| path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MOST_BYTES))
    }

    fn read_path(&self, path: PathBuf) -> Option<SourceFile> {
        let text = decode(&std::fs::read(&path).ok()?).ok()?;
        let lines = text.lines().map(|line| abridged(printable(line).into_owned())).collect();
        let absolute = std::path::absolute(&path).ok()?;
        let folders = [self.input_folder.clone(), std::env::current_dir().ok()];
        let is_users = folders.iter().flatten().any(|folder| folder.parent().is_some() && absolute.starts_with(folder));
        Some(SourceFile { path: Some(path), lines, is_users })
    }
}
