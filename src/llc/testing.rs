//! Helpers for this module's tests.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{HOW_TO_INSTALL, Llc, find};

pub fn real_llc() -> Llc {
    Llc::probe(&find(None, None).unwrap().expect(HOW_TO_INSTALL)).unwrap()
}

pub fn executable(path: &Path, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    path.to_owned()
}
