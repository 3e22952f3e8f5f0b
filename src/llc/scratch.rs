//! Temporary folders. All stand in one, so that a sudden end can remove them together.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use color_eyre::eyre::{Result, WrapErr};
use tempfile::TempDir;

static ROOT: Mutex<Option<TempDir>> = Mutex::new(None);

pub const NO_ROOM: &str = "cannot write to a temporary folder; check $TMPDIR";

pub fn scratch_folder() -> Result<TempDir> {
    let mut root = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(root) = root.as_ref() {
        return TempDir::new_in(root).wrap_err(NO_ROOM);
    }
    let root = root.insert(TempDir::with_prefix("mirdbg-").wrap_err(NO_ROOM)?);
    TempDir::new_in(root).wrap_err(NO_ROOM)
}

pub fn write_temporary(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, content).wrap_err(NO_ROOM)
}

/// Whether a word of a command holds the path of a temporary file.
pub fn names_scratch_file(word: &str) -> bool {
    let root = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    root.as_ref().is_some_and(|root| word.contains(&*root.path().to_string_lossy()))
}

/// Ends every llc and removes every temporary file. Nothing may be started afterwards.
pub fn shut_down() {
    super::kill_all();
    let root = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
    // The folder stays on record, so that a late thread fails to use it and makes no new one.
    if let Some(root) = root.as_ref() {
        let _ = std::fs::remove_dir_all(root.path());
    }
}
