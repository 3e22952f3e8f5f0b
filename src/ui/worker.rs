//! The threads that do the app's jobs, one for each queue.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use crate::app::{Job, Message, Queue};
use crate::llc::Cancel;
use crate::review::Reviewer;

struct Task {
    job: Job,
    cancel: Cancel,
}

pub struct Workers {
    scene: Sender<Task>,
    query: Sender<Task>,
    record: Sender<Task>,
    llc: Sender<Task>,
}

impl Workers {
    pub fn start(reviewer: &Arc<Reviewer>, report: impl Fn(Message) + Clone + Send + 'static) -> Self {
        let start_one = || {
            let (sender, tasks) = mpsc::channel();
            let reviewer = reviewer.clone();
            let report = report.clone();
            thread::spawn(move || work(&tasks, &reviewer, report));
            sender
        };
        Self { scene: start_one(), query: start_one(), record: start_one(), llc: start_one() }
    }

    pub fn submit(&self, job: Job, cancel: Cancel) {
        let worker = match job.queue {
            Queue::Scene => &self.scene,
            Queue::Query => &self.query,
            Queue::Record => &self.record,
            Queue::Llc => &self.llc,
        };
        // The thread ends only with the program.
        _ = worker.send(Task { job, cancel });
    }
}

/// Does jobs in turn. A job replaces a waiting one with the same name.
fn work(tasks: &Receiver<Task>, reviewer: &Reviewer, report: impl Fn(Message)) {
    let mut waiting: VecDeque<Task> = VecDeque::new();
    loop {
        if waiting.is_empty() {
            let Ok(task) = tasks.recv() else { return };
            waiting.push_back(task);
        }
        for task in tasks.try_iter() {
            waiting.retain(|older| older.job.name != task.job.name);
            waiting.push_back(task);
        }
        let Some(Task { job, cancel }) = waiting.pop_front() else { continue };
        let name = job.name;
        let started = Instant::now();
        let message = job.run(reviewer, &cancel);
        tracing::debug!(name, took = ?started.elapsed(), "job done");
        if let Some(message) = message {
            report(message);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::app::Remark;
    use crate::view::Tone;

    #[test]
    fn a_job_replaces_a_waiting_one_with_its_name() {
        let (sender, tasks) = mpsc::channel();
        for (name, text) in [("scene", "old"), ("detail", "other"), ("scene", "new")] {
            let job = Job::new(Queue::Query, name, move |_, _| Message::Remark(Remark::new(Tone::Plain, text)));
            sender.send(Task { job, cancel: Cancel::default() }).unwrap();
        }
        drop(sender);
        let done = RefCell::new(Vec::new());
        work(&tasks, &Reviewer::default(), |message| {
            if let Message::Remark(remark) = message {
                done.borrow_mut().push(remark.text);
            }
        });
        assert_eq!(done.into_inner(), ["other", "new"]);
    }
}
