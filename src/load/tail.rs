//! Reads a log that is still being written, without polling: at its end, waits to be told that it grew.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How much at each end of what was read must still be in place for a change to count as growth.
const SAMPLE_BYTES: usize = 4096;

/// A log that has been left alone for this long is taken to be complete.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub fn may_be_growing(file: &File) -> bool {
    let Ok(modified) = file.metadata().and_then(|metadata| metadata.modified()) else { return false };
    modified.elapsed().unwrap_or_default() < LONGEST_PAUSE
}

/// Reads a file, and says `WouldBlock` at its end.
pub struct Tail<'a> {
    file: File,
    growth: &'a Growth,
}

impl<'a> Tail<'a> {
    pub fn new(file: File, growth: &'a Growth) -> Self {
        growth.lock().read.file = file.metadata().ok().map(|metadata| FileId::of(&metadata));
        Self { file, growth }
    }
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if count == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.growth.lock().read.add(&buffer[..count]);
        Ok(count)
    }
}

/// Stands between the thread that reads the log and the one that hears of changes to it.
#[derive(Default)]
pub struct Growth {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    read: ReadSoFar,
    has_grown: bool,
    is_ended: bool,
}

impl Growth {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the reader, if the file is the one that it reads and has only grown. Says whether that is so.
    pub fn notify(&self, path: &Path) -> bool {
        let mut state = self.lock();
        let Ok(file) = File::open(path) else { return false };
        let Ok(metadata) = file.metadata() else { return false };
        if state.read.file != Some(FileId::of(&metadata)) {
            return false;
        }
        // A file of the same length was written anew, and may differ anywhere.
        state.has_grown = metadata.len() > state.read.length && state.read.is_still_in(&file);
        tracing::debug!(only_grew = state.has_grown, bytes = metadata.len(), "the log changed");
        self.changed.notify_all();
        state.has_grown
    }

    /// Waits until the file grows, and says whether it is still wanted.
    pub fn wait(&self) -> bool {
        let waited = self.changed.wait_while(self.lock(), |state| !state.has_grown && !state.is_ended);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.has_grown = false;
        !state.is_ended
    }

    pub fn end(&self) {
        self.lock().is_ended = true;
        self.changed.notify_all();
    }
}

#[derive(PartialEq)]
struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }
}

/// Enough of what was read to tell a file that grew from one that was written anew.
#[derive(Default)]
struct ReadSoFar {
    file: Option<FileId>,
    length: u64,
    first_bytes: Vec<u8>,
    last_bytes: Vec<u8>,
}

impl ReadSoFar {
    fn add(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let room = SAMPLE_BYTES - self.first_bytes.len();
        self.first_bytes.extend(bytes.iter().take(room));
        self.last_bytes.extend(&bytes[bytes.len().saturating_sub(SAMPLE_BYTES)..]);
        let excess = self.last_bytes.len().saturating_sub(SAMPLE_BYTES);
        self.last_bytes.drain(..excess);
    }

    fn is_still_in(&self, file: &File) -> bool {
        let offset_of_last = self.length - self.last_bytes.len() as u64;
        holds_at(file, 0, &self.first_bytes) && holds_at(file, offset_of_last, &self.last_bytes)
    }
}

fn holds_at(file: &File, offset: u64, bytes: &[u8]) -> bool {
    let mut found = vec![0; bytes.len()];
    file.read_exact_at(&mut found, offset).is_ok() && found == bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::LogLines;

    /// The lines that have been ended so far.
    fn read_on(log: &mut LogLines<Tail>) -> Vec<String> {
        let mut lines = Vec::new();
        while log.read_more().is_ok() {
            while let Some(line) = log.next_line().unwrap() {
                lines.push(line.to_owned());
            }
        }
        lines
    }

    #[test]
    fn only_appending_counts_as_growth() {
        let old = "line\n".repeat(3000);
        let counts_as_growth = |new: String| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &old).unwrap();
            let growth = Growth::default();
            read_on(&mut LogLines::new(Tail::new(file.reopen().unwrap(), &growth)));
            std::fs::write(&file, new).unwrap();
            growth.notify(file.path())
        };
        assert!(counts_as_growth(format!("{old}more\n")));
        assert!(!counts_as_growth(old.clone()));
        assert!(!counts_as_growth(format!("line\nLINE\n{}more\n", &old[10..])));
        assert!(!counts_as_growth(format!("{}LINE\nmore\n", &old[5..])));
    }

    #[test]
    fn utf16_may_stop_in_the_middle_of_a_character() {
        let bytes: Vec<u8> = "\u{feff}one\ntwo 😀\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes[..bytes.len() - 3]).unwrap();
        let growth = Growth::default();
        let mut log = LogLines::new(Tail::new(file.reopen().unwrap(), &growth));
        assert_eq!(read_on(&mut log), ["one"]);
        std::fs::write(&file, &bytes).unwrap();
        assert_eq!(read_on(&mut log), ["two 😀"]);
    }
}
