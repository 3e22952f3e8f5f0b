//! Runs a program in a process group of its own, which never outlives the run.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::eyre::{Result, eyre};
use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

use super::memory;
use crate::text::limits::{MAX_LOG_BYTES, MAX_SOURCE_BYTES};

const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// llc writes its dumps a few bytes at a time. Waking for each write doubles the cost of a run.
const READ_PAUSE: Duration = Duration::from_millis(2);
const SMALL_READ: usize = 16 << 10;

static GROUPS: Mutex<Vec<Arc<Group>>> = Mutex::new(Vec::new());

/// Stops the jobs that were started with it or with a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
        for group in lock(&GROUPS).iter().filter(|group| group.cancel.is_cancelled()) {
            group.stop(End::Cancelled);
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// Kills every running job. It takes a lock, so call it from a thread and not from inside a signal handler.
pub fn kill_all() {
    for group in lock(&GROUPS).iter() {
        group.stop(End::Cancelled);
    }
}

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

/// How a job ended. Displays as a phrase that follows "llc ".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    /// With the bytes that it held.
    OutOfMemory(u64),
    OutputLimit,
    Cancelled,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            End::Exited(status) => write!(f, "exited with status {status}"),
            End::Signalled(number) => match signal_hook::low_level::signal_name(number) {
                Some(name @ ("SIGKILL" | "SIGTERM" | "SIGINT" | "SIGHUP")) => write!(f, "was killed by {name}"),
                Some(name) => write!(f, "crashed with {name}"),
                None => write!(f, "was killed by signal {number}"),
            },
            End::TimedOut(limit) => write!(f, "was stopped at the timeout of {} s", limit.as_secs_f64()),
            End::OutOfMemory(bytes) => write!(f, "was stopped at {} MiB, most of the machine's memory", bytes >> 20),
            End::OutputLimit => write!(
                f,
                "was stopped at the output limit ({} GiB of dumps, {} GiB of result)",
                MAX_LOG_BYTES >> 30,
                MAX_SOURCE_BYTES >> 30
            ),
            End::Cancelled => write!(f, "was cancelled"),
        }
    }
}

struct Limits {
    memory: u64,
    stdout: u64,
    stderr: u64,
}

impl Job {
    /// Runs to the end, streaming standard error to `on_stderr`. An error means that the job could not start.
    pub fn run(&self, cancel: &Cancel, on_stderr: impl FnOnce(&mut dyn Read)) -> Result<Finished> {
        let limits = Limits { memory: memory::limit(), stdout: MAX_SOURCE_BYTES, stderr: MAX_LOG_BYTES };
        self.run_within(&limits, cancel, on_stderr)
    }

    fn run_within(&self, limits: &Limits, cancel: &Cancel, on_stderr: impl FnOnce(&mut dyn Read)) -> Result<Finished> {
        let Some(mut running) = self.start(cancel)? else {
            return Ok(Finished { end: End::Cancelled, stdout: Vec::new() });
        };
        let pipes = running.child.stdout.take().zip(running.child.stderr.take());
        let (stdout_pipe, pipe) = pipes.ok_or_else(|| eyre!("cannot read from {}", self.program.display()))?;
        // Room for what arrives during a pause. The default size works too, more slowly.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);

        let group = &*running.group;
        let mut stdout = Vec::new();
        thread::scope(|scope| {
            let _unwinding = StopOnPanic(group);
            scope.spawn(|| group.await_leader());
            scope.spawn(|| group.police(self.timeout, limits.memory));
            scope.spawn(|| {
                let _ = stdout_pipe.take(limits.stdout + 1).read_to_end(&mut stdout);
                if stdout.len() as u64 > limits.stdout {
                    stdout.pop();
                    group.stop(End::OutputLimit);
                }
            });
            let mut stderr = PacedReader { pipe, group, bytes_left: limits.stderr, pause: false };
            on_stderr(&mut stderr);
            let _ = io::copy(&mut stderr, &mut io::sink());
        });
        let stopped = lock(&group.state).stopped;
        let status =
            running.child.wait().map_err(|error| eyre!("lost track of {}: {error}", self.program.display()))?;
        let natural = status.code().map_or(End::Signalled(status.signal().unwrap_or_default()), End::Exited);
        Ok(Finished { end: stopped.unwrap_or(natural), stdout })
    }

    /// `None` if the job was cancelled before it began.
    fn start(&self, cancel: &Cancel) -> Result<Option<Running>> {
        let mut command = self.command()?;
        let mut retries = 0;
        loop {
            // Held over the spawn, so that no cancellation falls between it and the registration.
            let mut groups = lock(&GROUPS);
            if cancel.is_cancelled() {
                return Ok(None);
            }
            match command.spawn() {
                Ok(child) => {
                    let (id, cancel) = (Pid::from_child(&child), cancel.clone());
                    let group = Arc::new(Group { id, cancel, state: Mutex::default(), exit: Condvar::new() });
                    groups.push(group.clone());
                    return Ok(Some(Running { child, group }));
                }
                // A program that was just written may still be open for writing.
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && retries < 20 => retries += 1,
                Err(error) => return Err(eyre!("cannot start {}: {error}", self.program.display())),
            }
            drop(groups);
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn command(&self) -> Result<Command> {
        let stdin = match &self.stdin {
            Some(path) => File::open(path).map_err(|error| eyre!("cannot open {}: {error}", path.display()))?.into(),
            None => Stdio::null(),
        };
        // A relative path must not be taken from the job's working folder.
        let has_folder = self.program.components().count() > 1;
        let mut command =
            Command::new(if has_folder { std::path::absolute(&self.program)? } else { self.program.clone() });
        command.args(&self.args).current_dir(&self.dir).process_group(0);
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env_remove("FILECHECK_OPTS");
        let parent = sys::getpid();
        let prepare = move || {
            sys::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
            // Sent when the spawning thread ends, which stays in `run` for as long as the child lives.
            #[cfg(target_os = "linux")]
            sys::set_parent_process_death_signal(Some(Signal::KILL))?;
            if sys::getppid() == Some(parent) { Ok(()) } else { Err(Errno::SRCH.into()) }
        };
        // SAFETY: between fork and exec, `prepare` only makes system calls. It neither allocates nor locks.
        unsafe { command.pre_exec(prepare) };
        Ok(command)
    }
}

struct Group {
    id: Pid,
    cancel: Cancel,
    state: Mutex<State>,
    exit: Condvar,
}

#[derive(Default)]
struct State {
    /// Set before the leader is reaped. From then on the id may be another's, and gets no signal.
    exited: bool,
    stopped: Option<End>,
}

impl Group {
    fn stop(&self, reason: End) {
        let mut state = lock(&self.state);
        state.stopped.get_or_insert(reason);
        if !state.exited {
            let _ = sys::kill_process_group(self.id, Signal::KILL);
        }
    }

    /// Waits for the leader without reaping it, then kills what it left behind, which would hold the pipes open.
    fn await_leader(&self) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        while matches!(sys::waitid(WaitId::Pid(self.id), options), Err(Errno::INTR)) {}
        let _ = sys::kill_process_group(self.id, Signal::KILL);
        lock(&self.state).exited = true;
        self.exit.notify_all();
    }

    /// Sleeps for `time`, or until the leader exits. Returns whether it has.
    fn exits_within(&self, time: Duration) -> bool {
        let waited = self.exit.wait_timeout_while(lock(&self.state), time, |state| !state.exited);
        waited.unwrap_or_else(PoisonError::into_inner).0.exited
    }

    fn police(&self, timeout: Option<Duration>, memory_limit: u64) {
        let (started, timeout) = (Instant::now(), timeout.unwrap_or(Duration::MAX));
        while !self.exits_within(timeout.saturating_sub(started.elapsed()).min(MEMORY_CHECK_INTERVAL)) {
            if started.elapsed() >= timeout {
                return self.stop(End::TimedOut(timeout));
            }
            let resident = memory::resident(self.id);
            if resident > memory_limit {
                return self.stop(End::OutOfMemory(resident));
            }
        }
    }
}

/// Reaps the child on every path out of a run.
struct Running {
    child: Child,
    group: Arc<Group>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.group.stop(End::Cancelled);
        lock(&GROUPS).retain(|group| !Arc::ptr_eq(group, &self.group));
        let _ = self.child.wait();
    }
}

/// A scope joins its threads before it lets a panic through, and they wait for the child.
struct StopOnPanic<'a>(&'a Group);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop(End::Cancelled);
        }
    }
}

struct PacedReader<'a> {
    pipe: ChildStderr,
    group: &'a Group,
    bytes_left: u64,
    pause: bool,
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

/// Jobs must still be killed after a panic elsewhere, so poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llc::testing::real_llc;

    /// A wrapper whose child holds the pipes: a run of it returns only once the whole group is dead.
    const HANG: &str = "sleep 1000 & echo started; echo started >&2; wait";

    fn shell(script: &str) -> Job {
        let args = vec!["-c".into(), script.into()];
        Job { program: "sh".into(), args, stdin: None, dir: "/".into(), timeout: None }
    }

    fn run(job: &Job) -> (End, String) {
        let finished = job.run(&Cancel::default(), |_| {}).unwrap();
        (finished.end, String::from_utf8(finished.stdout).unwrap())
    }

    fn run_hang(cancel: &Cancel, once_started: impl FnOnce()) -> End {
        let on_stderr = |stderr: &mut dyn Read| {
            stderr.read_exact(&mut [0; 7]).unwrap();
            once_started();
        };
        shell(HANG).run(cancel, on_stderr).unwrap().end
    }

    #[test]
    fn streams_the_dumps_of_llc() {
        let dir = tempfile::tempdir().unwrap();
        let input = dir.path().join("f.ll");
        std::fs::write(&input, "define void @probe() {\n  ret void\n}\n").unwrap();
        let args = vec!["-print-after-all".into()];
        let job = Job { program: real_llc().path, args, stdin: Some(input), dir: dir.path().into(), timeout: None };
        let mut dumps = String::new();
        let finished = job.run(&Cancel::default(), |stderr| _ = stderr.read_to_string(&mut dumps)).unwrap();
        assert_eq!(finished.end, End::Exited(0));
        assert!(dumps.contains("IR Dump After") && String::from_utf8_lossy(&finished.stdout).contains("probe:"));
    }

    #[test]
    fn reports_how_the_job_ended() {
        let script = "head -c 3000000 /dev/zero >&2; ulimit -c; echo $LLVM_DISABLE_SYMBOLIZATION; sleep 1000 & exit 3";
        assert_eq!(run(&shell(script)), (End::Exited(3), "0\n1\n".into()));
        assert_eq!(run(&shell("kill -ABRT $$")).0.to_string(), "crashed with SIGABRT");
        let missing = Job { program: "/no/such/llc".into(), ..shell("") };
        assert!(missing.run(&Cancel::default(), |_| {}).unwrap_err().to_string().contains("/no/such/llc"));
    }

    #[test]
    fn a_timeout_kills_the_group_and_keeps_the_output() {
        let timeout = Duration::from_secs(1);
        assert_eq!(run(&Job { timeout: Some(timeout), ..shell(HANG) }), (End::TimedOut(timeout), "started\n".into()));
    }

    #[test]
    fn cancelling_or_a_panic_kills_the_group() {
        let cancel = Cancel::default();
        assert_eq!(run_hang(&cancel, || cancel.cancel()), End::Cancelled);
        assert_eq!(run_hang(&cancel, || unreachable!()), End::Cancelled);
        assert!(std::panic::catch_unwind(|| run_hang(&Cancel::default(), || panic!("in the reader"))).is_err());
    }

    #[test]
    fn kill_all_kills_the_group() {
        // It would kill the jobs of other tests, so this one runs again in a process of its own.
        if std::env::var_os("MIRDBG_TEST_ALONE").is_some() {
            return assert_eq!(run_hang(&Cancel::default(), kill_all), End::Cancelled);
        }
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let output = alone.arg("kill_all_kills_the_group").env("MIRDBG_TEST_ALONE", "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
    }

    #[test]
    fn stops_at_the_limits() {
        let end = |memory, script| {
            let limits = Limits { memory, stdout: 1000, stderr: 1000 };
            shell(script).run_within(&limits, &Cancel::default(), |_| {}).unwrap().end
        };
        assert!(matches!(end(4096, HANG), End::OutOfMemory(4097..)));
        assert_eq!(end(u64::MAX, "yes"), End::OutputLimit);
        assert_eq!(end(u64::MAX, "yes >&2"), End::OutputLimit);
    }
}
