//! Runs llc once more with LLVM's machine verifier, where the user's flags leave that out.
//!
//! The stages that are shown stay those of the user's own flags: the verifier ends llc at its first complaint, and its
//! presence can change the code. So it gets runs of its own, on a thread of its own. `search` makes those runs, and
//! `opinion` moves what they found to the stages that are shown.

mod opinion;
mod search;

use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use color_eyre::eyre::Result;

use super::Compiler;
use crate::llc::{Args, Cancel};
use opinion::Opinion;
use search::Search;

/// Dropping it ends the verifier's llc, and so does cancelling the load.
pub struct SecondOpinion {
    cancel: Cancel,
    /// Until it is started or stopped.
    search: Option<Search>,
    thread: Option<JoinHandle<()>>,
    opinions: Receiver<Opinion>,
}

impl SecondOpinion {
    /// `flags` ask for the verifier. With `only`, other functions are of no interest. Nothing runs yet.
    pub fn new(compiler: &Compiler, flags: Args, only: Option<String>) -> Result<Self> {
        let cancel = compiler.cancel().child();
        let (sender, opinions) = mpsc::channel();
        let search = Search::new(compiler.with_cancel(cancel.clone())?, flags, only, sender);
        Ok(Self { cancel, search: Some(search), thread: None, opinions })
    }

    /// Does nothing the second time.
    pub fn start(&mut self) {
        if let Some(search) = self.search.take() {
            self.thread = Some(thread::spawn(move || search.run()));
        }
    }

    pub fn stop(&mut self) {
        self.search = None;
        self.cancel.cancel();
    }

    /// Waits for the next, once it is started or stopped. `None` after the last.
    pub fn next(&self) -> Option<Opinion> {
        self.opinions.recv().ok()
    }
}

impl Drop for SecondOpinion {
    fn drop(&mut self) {
        self.stop();
        if let Some(thread) = self.thread.take() {
            // A panic there has been reported, and the stages are of use without it.
            let _ = thread.join();
        }
    }
}
