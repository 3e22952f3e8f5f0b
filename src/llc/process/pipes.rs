//! Reads a job's output, and stops a job that writes too much.

use std::io::{self, PipeReader, Read};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::End;
use super::group::Group;

/// llc writes its dumps a few bytes at a time. Waking for each write doubles the cost of a run.
const READ_PAUSE: Duration = Duration::from_millis(2);
const SMALL_READ: usize = 16 << 10;

/// How often a reader that gets nothing looks whether the job is over.
const POLL_TIME: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
/// How long a pipe may stay open once the job has ended.
const LINGER: Duration = Duration::from_millis(500);

/// A pipe that ends with its job. A process that has left the group, as with `setsid`, may hold it open for ever.
struct JobPipe<'a> {
    pipe: PipeReader,
    group: &'a Group,
    /// Once the job is over, how much of what the pipe held then is still to be read.
    last_bytes: Option<u64>,
}

impl<'a> JobPipe<'a> {
    fn new(pipe: PipeReader, group: &'a Group) -> Self {
        Self { pipe, group, last_bytes: None }
    }
}

impl Read for JobPipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(last_bytes) = &mut self.last_bytes {
                let count = (&mut self.pipe).take(*last_bytes).read(buffer)?;
                *last_bytes -= count as u64;
                return Ok(count);
            }
            if self.group.has_been_over_for(LINGER) {
                self.last_bytes = Some(rustix::io::ioctl_fionread(&self.pipe)?);
            } else if poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&POLL_TIME))? > 0 {
                return self.pipe.read(buffer);
            }
        }
    }
}

pub fn read_stdout(pipe: PipeReader, group: &Group, most_bytes: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    // After an error, what was read so far is still of use.
    let _ = JobPipe::new(pipe, group).take(most_bytes + 1).read_to_end(&mut bytes);
    if bytes.len() as u64 > most_bytes {
        bytes.pop();
        group.stop(End::OutputLimit);
    }
    bytes
}

/// Pauses after a small read, so that the next one is large.
pub struct PacedReader<'a> {
    pipe: JobPipe<'a>,
    group: &'a Group,
    bytes_left: u64,
    pause: bool,
}

impl<'a> PacedReader<'a> {
    pub fn new(pipe: PipeReader, group: &'a Group, most_bytes: u64) -> Self {
        // Room for what arrives during a pause. The default size works too, more slowly.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
        Self { pipe: JobPipe::new(pipe, group), group, bytes_left: most_bytes, pause: false }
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
