//! A channel that holds only the newest snapshot of a load, so that a slow reader skips the others.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Loaded;
use crate::trace::Run;

pub fn channel() -> (Publisher, Subscriber) {
    let shared = Arc::new(Shared::default());
    (Publisher(shared.clone()), Subscriber(shared))
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    newest: Loaded,
    is_unread: bool,
    is_closed: bool,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it closes the channel, also in a panic, so that no reader waits for ever.
pub struct Publisher(Arc<Shared>);

impl Publisher {
    pub fn publish(&self, loaded: &Loaded) {
        let mut state = self.0.lock();
        state.newest = loaded.clone();
        self.announce(&mut state);
    }

    /// Publishes the last snapshot again, with these stages. This is cheap enough to do after every read.
    pub fn publish_progress(&self, run: &Run) {
        let mut state = self.0.lock();
        state.newest.run = run.clone();
        self.announce(&mut state);
    }

    fn announce(&self, state: &mut State) {
        if !state.is_unread {
            state.is_unread = true;
            self.0.changed.notify_all();
        }
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

pub struct Subscriber(Arc<Shared>);

impl Subscriber {
    /// Waits for a new snapshot, and first for `pause`, so that changes come in batches. `None` after the last.
    pub fn next(&self, pause: Duration) -> Option<Loaded> {
        let changed = &self.0.changed;
        let paused = changed.wait_timeout_while(self.0.lock(), pause, |state| !state.is_closed);
        let (state, _) = paused.unwrap_or_else(PoisonError::into_inner);
        let waited = changed.wait_while(state, |state| !state.is_unread && !state.is_closed);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if !state.is_unread {
            return None;
        }
        state.is_unread = false;
        Some(state.newest.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_supersedes_the_progress_before_it() {
        let (publisher, subscriber) = channel();
        let mut kept = Loaded::default();
        kept.info.notice("kept");
        publisher.publish(&kept);
        publisher.publish_progress(&Run { functions: vec![Arc::default()], ..Run::default() });
        let snapshot = subscriber.next(Duration::ZERO).unwrap();
        assert_eq!(snapshot.run.functions.len(), 1);
        assert_eq!(snapshot.info.notices, ["kept"]);

        publisher.publish(&kept);
        drop(publisher);
        assert!(subscriber.next(Duration::from_secs(60)).unwrap().run.functions.is_empty());
        assert!(subscriber.next(Duration::from_secs(60)).is_none());
    }
}
