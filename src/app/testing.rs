//! Carries out the app's effects on the test's own thread, so that a test decides what arrives when.

use std::sync::{Arc, mpsc};

use super::{App, Effect, Message, Start};
use crate::load::{Loaded, Loading};
use crate::plan::{Input, Request};
use crate::review::{Assignment, ReviewThread, Reviewer};
use crate::simulate::Given;
use crate::trace::StageIdx;
use crate::view::Room;

/// It has one function, in which `greedy#3` makes an error.
pub const LOG: &str = "tests/data/spill.log";

/// Wide enough for two panes.
pub const ROOM: Room = Room { width: 200, rows: 40 };

pub fn start(pass: Option<&str>) -> Start {
    Start {
        request: Request::new(Input::path(LOG)),
        other: None,
        pass: pass.map(String::from),
        watch: false,
        given: Given::default(),
    }
}

pub fn load_to_end(request: Request) -> Loaded {
    let (sender, snapshots) = mpsc::channel();
    let _loading = Loading::start(request, false, move |loaded| drop(sender.send(loaded)));
    snapshots.iter().find(|loaded| loaded.done).expect("every load ends")
}

pub struct Driver {
    pub app: App,
    /// Those that only a terminal could carry out.
    pub unhandled: Vec<Effect>,
    reviewer: Arc<Reviewer>,
}

impl Driver {
    /// Nothing is loaded yet.
    pub fn new(start: Start) -> Self {
        Self { app: App::new(start, ROOM), unhandled: Vec::new(), reviewer: Arc::default() }
    }

    pub fn opened_at(pass: Option<&str>) -> Self {
        let mut driver = Self::new(start(pass));
        driver.settle();
        driver
    }

    /// Does the work that the app has asked for, and gives the results without delivering them.
    pub fn work(&mut self) -> Vec<Message> {
        self.app.refresh();
        let mut messages = Vec::new();
        for effect in self.app.take_effects() {
            match effect {
                Effect::Load { ticket, requests } => {
                    for (run, request) in requests {
                        messages.push(Message::Snapshot { ticket, run, loaded: Box::new(load_to_end(request)) });
                    }
                }
                Effect::Review(assignment) => messages.extend(self.review(assignment)),
                Effect::Work(job) => messages.extend(job.run(&self.reviewer, &Default::default())),
                other => self.unhandled.push(other),
            }
        }
        messages
    }

    pub fn deliver(&mut self, messages: Vec<Message>) {
        for message in messages {
            self.app.receive(message);
        }
    }

    /// Goes on until the app asks for nothing more.
    pub fn settle(&mut self) {
        loop {
            let messages = self.work();
            if messages.is_empty() {
                return;
            }
            self.deliver(messages);
        }
    }

    fn review(&self, assignment: Assignment) -> Vec<Message> {
        let (sender, reports) = mpsc::channel();
        let thread = ReviewThread::new(self.reviewer.clone(), move |done| drop(sender.send(Message::Reviewed(done))));
        thread.review(assignment);
        // With no more to come, the thread ends once it is through, and so closes the channel.
        drop(thread);
        reports.iter().collect()
    }

    /// The pass in the right pane.
    pub fn shown_pass(&self) -> String {
        self.app.viewport().scene().unwrap().right.stage().label()
    }

    pub fn cursor_text(&self) -> &str {
        let viewport = self.app.viewport();
        viewport.cursor_side().unwrap().line(viewport.cursor().line).unwrap().text()
    }

    pub fn stage_named(&self, pass: &str) -> StageIdx {
        self.app.timeline().unwrap().find_stage(pass).unwrap()
    }
}
