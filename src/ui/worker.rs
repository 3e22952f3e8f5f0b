//! A thread that does jobs in turn. A job replaces a waiting one of the same kind.

use std::sync::mpsc::{self, Sender};
use std::thread;

type Job = Box<dyn FnOnce() + Send>;

pub struct Worker(Sender<(&'static str, Job)>);

impl Default for Worker {
    fn default() -> Self {
        let (sender, jobs) = mpsc::channel::<(&'static str, Job)>();
        thread::spawn(move || {
            let mut waiting = Vec::new();
            loop {
                let first = if waiting.is_empty() { jobs.recv().ok() } else { None };
                for (kind, job) in first.into_iter().chain(jobs.try_iter()) {
                    waiting.retain(|(other, _)| *other != kind);
                    waiting.push((kind, job));
                }
                if waiting.is_empty() {
                    return;
                }
                (waiting.remove(0).1)();
            }
        });
        Self(sender)
    }
}

impl Worker {
    pub fn submit(&self, kind: &'static str, job: impl FnOnce() + Send + 'static) {
        // The thread ends only with the program.
        _ = self.0.send((kind, Box::new(job)));
    }
}
