//! The handle to the thread that watches.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use color_eyre::eyre::{Result, eyre};

use super::folders::WatchedFolders;
use super::worker::{Message, Worker};

/// Dropping it ends the watching.
pub struct Watcher {
    sender: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    /// `on_change` is called on another thread, once for each burst, with the paths as they were given. A change to
    /// the file `ignored` never counts.
    pub fn new(ignored: Option<&Path>, on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Watcher> {
        let (sender, messages) = mpsc::channel();
        let events = sender.clone();
        let folders = WatchedFolders::new(move |event| {
            let _ = events.send(Message::Event(event));
        })?;
        let worker = Worker::new(folders, ignored);
        let thread = thread::Builder::new().name("watch".into()).spawn(move || worker.run(&messages, on_change))?;
        Ok(Watcher { sender, thread: Some(thread) })
    }

    /// Replaces the files and folders that are watched. They need not exist yet.
    pub fn set_paths(&mut self, paths: &[PathBuf]) -> Result<()> {
        let (reply, answer) = mpsc::channel();
        let _ = self.sender.send(Message::SetPaths { paths: paths.to_vec(), reply });
        answer.recv().map_err(|_| eyre!("watching has stopped; restart to reload on changes again"))?
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.sender.send(Message::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
