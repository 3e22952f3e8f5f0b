//! The process groups that are running, and all the ways to stop one.

use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self as sys, Pid, Signal, WaitId, WaitIdOptions};

use super::End;
use crate::llc::memory;

const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// A wait is longer only if mirdbg was suspended, and the job cannot get on while its pipes are not read.
const LONGEST_COUNTED_WAIT: Duration = Duration::from_secs(1);

static GROUPS: Mutex<Vec<Arc<Group>>> = Mutex::new(Vec::new());

/// Stops the jobs that were started with it or with a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    is_set: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// One for a part of the work. It is cancelled with this one, and can also be cancelled alone.
    pub fn child(&self) -> Self {
        Self { is_set: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    pub fn cancel(&self) {
        self.is_set.store(true, Ordering::SeqCst);
        for group in lock(&GROUPS).iter() {
            if group.cancel.is_cancelled() {
                group.stop(End::Cancelled);
            }
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_set.load(Ordering::SeqCst) || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }
}

/// Kills every running job. It takes a lock, so call it from a thread and not from inside a signal handler.
pub fn kill_all() {
    for group in lock(&GROUPS).iter() {
        group.stop(End::Cancelled);
    }
}

pub struct Group {
    id: Pid,
    cancel: Cancel,
    state: Mutex<State>,
    exit: Condvar,
}

#[derive(Default)]
struct State {
    /// Set before the leader is reaped. From then on the id may be another's, and gets no signal.
    exited_at: Option<Instant>,
    stopped: Option<End>,
    /// In bytes, at the last look.
    resident: u64,
}

impl Group {
    /// Why it was stopped, if it was.
    pub fn stop_reason(&self) -> Option<End> {
        lock(&self.state).stopped
    }

    pub fn stop(&self, reason: End) {
        let mut state = lock(&self.state);
        state.stopped.get_or_insert(reason);
        if state.exited_at.is_none() {
            let _ = sys::kill_process_group(self.id, Signal::KILL);
        }
    }

    /// Waits for the leader without reaping it, then kills what it left behind, which would hold the pipes open.
    pub fn await_leader(&self) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        while matches!(sys::waitid(WaitId::Pid(self.id), options), Err(Errno::INTR)) {}
        let _ = sys::kill_process_group(self.id, Signal::KILL);
        lock(&self.state).exited_at = Some(Instant::now());
        self.exit.notify_all();
    }

    /// Sleeps for `time`, or until the leader exits. Returns whether it has.
    pub fn exits_within(&self, time: Duration) -> bool {
        let waited = self.exit.wait_timeout_while(lock(&self.state), time, |state| state.exited_at.is_none());
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.exited_at.is_some()
    }

    pub fn has_been_over_for(&self, time: Duration) -> bool {
        lock(&self.state).exited_at.is_some_and(|exited_at| exited_at.elapsed() >= time)
    }

    /// Returns once the leader has exited or was stopped.
    pub fn enforce_limits(&self, timeout: Option<Duration>, memory_limit: u64) {
        let timeout = timeout.unwrap_or(Duration::MAX);
        let mut time_left = timeout;
        let mut last_look = Instant::now();
        while !self.exits_within(time_left.min(MEMORY_CHECK_INTERVAL)) {
            time_left = time_left.saturating_sub(last_look.elapsed().min(LONGEST_COUNTED_WAIT));
            last_look = Instant::now();
            if time_left.is_zero() {
                self.stop(End::TimedOut(timeout));
                return;
            }
            let resident = memory::resident(self.id);
            lock(&self.state).resident = resident;
            // All jobs share the machine's memory, and the largest gives way.
            let sizes: Vec<u64> = lock(&GROUPS).iter().map(|group| lock(&group.state).resident).collect();
            let is_largest = sizes.iter().all(|&size| size <= resident);
            if resident > memory_limit || is_largest && sizes.iter().sum::<u64>() > memory::limit() {
                self.stop(End::OutOfMemory(resident));
                return;
            }
        }
    }
}

/// Reaps the child on every path out of a run.
pub struct Running {
    pub child: Child,
    pub group: Arc<Group>,
}

impl Running {
    /// `None` if the job was cancelled before it began.
    pub fn spawn(command: &mut Command, cancel: &Cancel) -> io::Result<Option<Self>> {
        // Held over the spawn, so that no cancellation falls between it and the registration.
        let mut groups = lock(&GROUPS);
        if cancel.is_cancelled() {
            return Ok(None);
        }
        let child = command.spawn()?;
        let id = Pid::from_child(&child);
        let group = Arc::new(Group { id, cancel: cancel.clone(), state: Mutex::default(), exit: Condvar::new() });
        groups.push(group.clone());
        Ok(Some(Self { child, group }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.group.stop(End::Cancelled);
        lock(&GROUPS).retain(|group| !Arc::ptr_eq(group, &self.group));
        let _ = self.child.wait();
    }
}

/// A scope joins its threads before it lets a panic through, and they wait for the child.
pub struct StopOnPanic<'a>(pub &'a Group);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop(End::Cancelled);
        }
    }
}

/// Jobs must still be killed after a panic elsewhere, so poisoning is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
