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

    pub fn end(&self) {
        self.lock().ended = true;
        self.changed.notify_all();
    }
}

pub struct Tail<'a, F> {
    file: File,
    offset: u64,
    growth: &'a Growth,
    /// Told when the reader starts and stops waiting.
    set_idle: F,
}

impl<'a, F: Fn(bool)> Tail<'a, F> {
    pub fn new(file: File, growth: &'a Growth, set_idle: F) -> Self {
        growth.lock().file = identity(&file);
        Self { file, offset: 0, growth, set_idle }
    }
}

impl<F: Fn(bool)> Read for Tail<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.file.read(buffer)?;
            let mut state = self.growth.lock();
            if count > 0 || state.ended {
                let start = count.saturating_sub(WITNESS_BYTES);
                state.witnesses.truncate(1);
                state.witnesses.push((self.offset + start as u64, buffer[start..count].to_vec()));
                self.offset += count as u64;
                return Ok(count);
            }
            (self.set_idle)(true);
            let mut state = self
                .growth
                .changed
                .wait_while(state, |state| !state.grew && !state.ended)
                .unwrap_or_else(PoisonError::into_inner);
            state.grew = false;
            (self.set_idle)(false);
        }
    }
}
