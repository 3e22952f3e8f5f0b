//! The signals that the terminal sends to a whole job, of which mirdbg may be only one process.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::{io, mem, ptr, thread};

use libc::{SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, c_int};
use rustix::process::{Signal, kill_current_process_group};
use signal_hook::iterator::Signals;

/// Ctrl-c and Ctrl-\.
const FROM_KEYS: [c_int; 2] = [SIGINT, SIGQUIT];

/// Calls `handle`, on another thread, for each signal that would end the program. llc has a process group of its own,
/// so it does not get them. One that is ignored, as SIGHUP is under `nohup`, stays so.
pub fn on_ending_signal(handle: impl Fn(c_int) + Send + 'static) -> io::Result<()> {
    let ending = [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter();
    let mut signals = Signals::new(ending.filter(|&signal| action_of(signal).sa_sigaction != SIG_IGN))?;
    thread::spawn(move || signals.forever().for_each(handle));
    Ok(())
}

/// Does what Ctrl-z does outside raw mode. The shell prompts only once all of the job has stopped, `make` or `cat` too.
pub fn suspend_job() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}

/// Runs a program that takes over the terminal. As with `system(3)`, Ctrl-c is meanwhile the program's alone.
pub(super) fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    let own_actions = FROM_KEYS.map(action_of);
    set_actions(own_actions.map(|action| libc::sigaction { sa_sigaction: SIG_IGN, ..action }));
    // SAFETY: `set_actions` only makes system calls. It neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            // An ignored signal would stay so in the program, while a handler gives way to the default.
            set_actions(own_actions);
            Ok(())
        })
    };
    let status = command.status();
    set_actions(own_actions);
    status
}

fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

fn set_actions(actions: [libc::sigaction; FROM_KEYS.len()]) {
    for (signal, action) in FROM_KEYS.into_iter().zip(actions) {
        // SAFETY: the action ignores the signal, or is the one that it had before.
        unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
    }
}
