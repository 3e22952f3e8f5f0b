//! Writes the files that a program is to read into a temporary folder.

use std::path::Path;

use color_eyre::eyre::{Result, WrapErr};

pub const NO_ROOM: &str = "cannot write to a temporary folder; check $TMPDIR";

pub fn write_temporary(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, content).wrap_err(NO_ROOM)
}
