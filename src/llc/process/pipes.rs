//! Reads a job's output, and stops a job that writes too much.

use std::io::{self, Read};
use std::process::{ChildStderr, ChildStdout};
use std::time::Duration;

use super::End;
use super::group::Group;

/// llc writes its dumps a few bytes at a time. Waking for each write doubles the cost of a run.
const READ_PAUSE: Duration = Duration::from_millis(2);
const SMALL_READ: usize = 16 << 10;

pub fn read_stdout(pipe: ChildStdout, group: &Group, most_bytes: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    // After an error, what was read so far is still of use.
    let _ = pipe.take(most_bytes + 1).read_to_end(&mut bytes);
    if bytes.len() as u64 > most_bytes {
        bytes.pop();
        group.stop(End::OutputLimit);
    }
    bytes
}

/// Pauses after a small read, so that the next one is large.
pub struct PacedReader<'a> {
    pipe: ChildStderr,
    group: &'a Group,
    bytes_left: u64,
    pause: bool,
}

impl<'a> PacedReader<'a> {
    pub fn new(pipe: ChildStderr, group: &'a Group, most_bytes: u64) -> Self {
        // Room for what arrives during a pause. The default size works too, more slowly.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
        Self { pipe, group, bytes_left: most_bytes, pause: false }
    }
}

impl Read for PacedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_left == 0 {
            self.group.stop(End::OutputLimit);
            return Ok(0);
        }
        if self.pause {
            self.group.exits_within(READ_PAUSE);
        }
        let count = (&mut self.pipe).take(self.bytes_left).read(buffer)?;
        self.bytes_left -= count as u64;
        self.pause = count > 0 && count < buffer.len().min(SMALL_READ);
        Ok(count)
    }
}
