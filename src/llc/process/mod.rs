//! Runs a program in a process group of its own, which never outlives the run.

mod end;
mod group;
mod pipes;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, bail, eyre};
use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Resource, Rlimit};

pub use end::End;
pub use group::{Cancel, kill_all};

use super::{memory, shell_words};
use crate::text::limits::{MAX_LOG_BYTES, MAX_SOURCE_BYTES};
use group::{Running, StopOnPanic};
use pipes::{PacedReader, read_stdout};

/// A program that was just written may still be open for writing, and cannot start until it is closed.
const RETRIES_WHILE_BUSY: u32 = 20;
const PAUSE_WHILE_BUSY: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
pub struct Job {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub stdin: Option<PathBuf>,
    /// The working folder.
    pub dir: PathBuf,
    pub timeout: Option<Duration>,
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
}

/// In bytes.
struct Limits {
    memory: u64,
    stdout: u64,
    stderr: u64,
}

impl Limits {
    fn usual() -> Self {
        Self { memory: memory::limit(), stdout: MAX_SOURCE_BYTES, stderr: MAX_LOG_BYTES }
    }
}

#[derive(Clone, Copy)]
enum Streams {
    Apart,
    /// As with `2>&1`.
    Joined,
}

impl Job {
    /// Runs to the end, streaming standard error to `on_stderr`. An error means that the job could not start.
    pub fn run(&self, cancel: &Cancel, on_stderr: impl FnOnce(&mut dyn Read)) -> Result<Finished> {
        self.run_within(&Limits::usual(), Streams::Apart, cancel, on_stderr)
    }

    /// Standard error goes into standard output, in the order in which they are written.
    pub fn run_with_one_stream(&self, cancel: &Cancel) -> Result<Finished> {
        self.run_within(&Limits::usual(), Streams::Joined, cancel, |_| {})
    }

    /// Gives all of standard error too.
    pub fn run_with_two_streams(&self, cancel: &Cancel) -> Result<(Finished, Vec<u8>)> {
        let limits = Limits { stderr: MAX_SOURCE_BYTES, ..Limits::usual() };
        let mut bytes = Vec::new();
        let mut read = Ok(0);
        let finished =
            self.run_within(&limits, Streams::Apart, cancel, |stderr| read = stderr.read_to_end(&mut bytes))?;
        read?;
        Ok((finished, bytes))
    }

    /// As [`Self::run`], and gives the start of standard error too.
    pub(super) fn run_keeping_stderr(&self, cancel: &Cancel, most_bytes: u64) -> Result<(Finished, String)> {
        let mut bytes = Vec::new();
        let finished = self.run(cancel, |stderr| {
            // After an error, what was read so far is still of use.
            let _ = stderr.take(most_bytes).read_to_end(&mut bytes);
        })?;
        Ok((finished, String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn run_within(
        &self,
        limits: &Limits,
        streams: Streams,
        cancel: &Cancel,
        on_stderr: impl FnOnce(&mut dyn Read),
    ) -> Result<Finished> {
        let program = self.program.display();
        let started = Instant::now();
        let (stdout_pipe, stdout_end) = io::pipe()?;
        let (stderr_pipe, mut stderr_end) = io::pipe()?;
        if let Streams::Joined = streams {
            stderr_end = stdout_end.try_clone()?;
        }
        let Some(mut running) = self.start(stdout_end, stderr_end, cancel)? else {
            return Ok(Finished { end: End::Cancelled, stdout: Vec::new() });
        };
        let id = running.child.id();
        tracing::debug!(id, %program, args = shell_words(&self.args), "a process started");

        let group = &*running.group;
        let mut stderr = PacedReader::new(stderr_pipe, group, limits.stderr);
        let mut stdout = Vec::new();
        thread::scope(|scope| {
            let _unwinding = StopOnPanic(group);
            scope.spawn(|| group.await_leader());
            scope.spawn(|| group.enforce_limits(self.timeout, limits.memory));
            scope.spawn(|| stdout = read_stdout(stdout_pipe, group, limits.stdout));
            on_stderr(&mut stderr);
            // The job would block on a full pipe if `on_stderr` stopped early.
            let _ = io::copy(&mut stderr, &mut io::sink());
            // Past the limit it is not read to its end, so close it before the threads are joined.
            drop(stderr);
        });

        let stop_reason = group.stop_reason();
        let status = running.child.wait().map_err(|error| eyre!("lost track of {program}: {error}"))?;
        let end = stop_reason.unwrap_or(natural_end(status));
        tracing::debug!(id, %end, elapsed = ?started.elapsed(), stdout_bytes = stdout.len(), "a process ended");
        Ok(Finished { end, stdout })
    }

    /// `None` if the job was cancelled before it began.
    fn start(&self, stdout: PipeWriter, stderr: PipeWriter, cancel: &Cancel) -> Result<Option<Running>> {
        let mut command = self.command()?;
        command.stdout(stdout).stderr(stderr);
        let mut retries = 0;
        loop {
            match Running::spawn(&mut command, cancel) {
                Ok(running) => return Ok(running),
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && retries < RETRIES_WHILE_BUSY => {
                    retries += 1;
                    thread::sleep(PAUSE_WHILE_BUSY);
                }
                Err(error) => bail!("cannot start {}: {error}", self.program.display()),
            }
        }
    }

    fn command(&self) -> Result<Command> {
        let stdin = match &self.stdin {
            Some(path) => File::open(path).map_err(|error| eyre!("cannot open {}: {error}", path.display()))?.into(),
            None => Stdio::null(),
        };
        // A relative path must not be taken from the job's working folder.
        let has_folder = self.program.components().count() > 1;
        let program = if has_folder { std::path::absolute(&self.program)? } else { self.program.clone() };
        let mut command = Command::new(program);
        command.args(&self.args).current_dir(&self.dir).process_group(0);
        command.stdin(stdin);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env_remove("FILECHECK_OPTS");
        // A rustc that crashes would leave a report in the user's folder.
        command.env("RUSTC_ICE", "0");
        let parent = sys::getpid();
        // SAFETY: `prepare_child` only makes system calls. It neither allocates nor locks.
        unsafe { command.pre_exec(move || prepare_child(parent)) };
        Ok(command)
    }
}

/// Runs between fork and exec. The child is to leave no core file, and to die with us.
fn prepare_child(parent: Pid) -> io::Result<()> {
    sys::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Sent when the spawning thread ends, which stays in `run` for as long as the child lives.
    #[cfg(target_os = "linux")]
    sys::set_parent_process_death_signal(Some(sys::Signal::KILL))?;
    let parent_has_died = sys::getppid() != Some(parent);
    if parent_has_died {
        return Err(Errno::SRCH.into());
    }
    Ok(())
}

fn natural_end(status: ExitStatus) -> End {
    match status.code() {
        Some(code) => End::Exited(code),
        None => End::Signalled(status.signal().unwrap_or_default()),
    }
}
