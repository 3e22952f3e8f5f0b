//! What the app asks the terminal loop to do, since it neither waits nor starts anything itself.

use std::path::PathBuf;

use super::latest::Ticket;
use super::{List, Message};
use crate::llc::Cancel;
use crate::plan::Request;
use crate::review::{Assignment, Reviewer};

pub enum Effect {
    /// Ends the loads in progress, and starts these.
    Load {
        ticket: Ticket,
        requests: Vec<(WhichRun, Request)>,
    },
    /// Checks a run, starting with one function.
    Review(Assignment),
    Work(Job),
    /// Lets the user pick from a list.
    Offer(List),
    Copy(String),
    Edit {
        path: PathBuf,
        line: usize,
    },
    Suspend,
    Quit,
    /// Ends with this error.
    Fail(String),
}

impl Effect {
    /// For the log, which a whole effect would flood.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Load { .. } => "load",
            Self::Review(_) => "review",
            Self::Work(job) => job.name,
            Self::Offer(_) => "offer",
            Self::Copy(_) => "copy",
            Self::Edit { .. } => "edit",
            Self::Suspend => "suspend",
            Self::Quit => "quit",
            Self::Fail(_) => "fail",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichRun {
    Own,
    /// The second run of `compare`.
    Other,
}

/// Each has a thread of its own, so that slow work never holds up a step.
#[derive(Clone, Copy, Debug)]
pub enum Queue {
    Scene,
    Query,
    /// Records runs for the user to step through.
    Record,
    Llc,
}

type Work = Box<dyn FnOnce(&Reviewer, &Cancel) -> Option<Message> + Send>;

/// Work for another thread. It owns what it needs, and never sees the app.
pub struct Job {
    pub queue: Queue,
    /// A job replaces a waiting one with the same name.
    pub name: &'static str,
    work: Work,
}

impl Job {
    pub fn new(
        queue: Queue,
        name: &'static str,
        work: impl FnOnce(&Reviewer, &Cancel) -> Message + Send + 'static,
    ) -> Self {
        Self { queue, name, work: Box::new(|reviewer, cancel| Some(work(reviewer, cancel))) }
    }

    /// One that only fills the model's caches, and has nothing to tell.
    pub fn warming(name: &'static str, work: impl FnOnce(&Reviewer) + Send + 'static) -> Self {
        let work: Work = Box::new(|reviewer, _| {
            work(reviewer);
            None
        });
        Self { queue: Queue::Query, name, work }
    }

    pub fn run(self, reviewer: &Reviewer, cancel: &Cancel) -> Option<Message> {
        (self.work)(reviewer, cancel)
    }
}
