//! The ways in which a job ends.

use std::fmt;
use std::time::Duration;

use crate::text::limits::{MAX_LOG_BYTES, MAX_SOURCE_BYTES};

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

impl End {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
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
