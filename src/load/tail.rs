//! Reads a log that is still being written, without polling: at its end, waits to be told that it grew.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How much of the last read must still be in place for a change to count as growth.
const WITNESS_BYTES: usize = 4096;

#[derive(Default)]
struct State {
    /// The bytes read first and last, each with its offset.
    witnesses: Vec<(u64, Vec<u8>)>,
    grew: bool,
    ended: bool,
    file: Option<(u64, u64)>,
}

#[derive(Default)]
pub struct Growth {
    state: Mutex<State>,
    changed: Condvar,
}

fn identity(file: &File) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Growth {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the reader, if the file is the one that it reads and has only grown.
    pub fn notify(&self, path: &Path) -> bool {
        let mut state = self.lock();
        let Some(file) = File::open(path).ok().filter(|file| state.file.is_some() && identity(file) == state.file)
        else {
            return false;
        };
        let in_place = |(offset, bytes): &(u64, Vec<u8>)| {
            let mut now = vec![0; bytes.len()];
            file.read_exact_at(&mut now, *offset).is_ok() && now == *bytes
        };
        let read = state.witnesses.last().map_or(0, |(offset, bytes)| offset + bytes.len() as u64);
        // A file of the same length was written anew, and may differ anywhere.
        state.grew =
            state.witnesses.iter().all(in_place) && file.metadata().is_ok_and(|metadata| metadata.len() > read);
        self.changed.notify_all();
        state.grew
    }

    /// Waits until the file grows, and says whether it is still wanted.
    pub fn wait(&self) -> bool {
        let waited = self.changed.wait_while(self.lock(), |state| !state.grew && !state.ended);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.grew = false;
        !state.ended
    }

    pub fn end(&self) {
        self.lock().ended = true;
        self.changed.notify_all();
    }
}

/// Says `WouldBlock` at the end of the file.
pub struct Tail<'a> {
    file: File,
    offset: u64,
    growth: &'a Growth,
}

impl<'a> Tail<'a> {
    pub fn new(file: File, growth: &'a Growth) -> Self {
        growth.lock().file = identity(&file);
        Self { file, offset: 0, growth }
    }
}

impl Read for Tail<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count @ 1.. = self.file.read(buffer)? else { return Err(io::ErrorKind::WouldBlock.into()) };
        let (mut state, start) = (self.growth.lock(), count.saturating_sub(WITNESS_BYTES));
        state.witnesses.truncate(1);
        state.witnesses.push((self.offset + start as u64, buffer[start..count].to_vec()));
        self.offset += count as u64;
        Ok(count)
    }
}
