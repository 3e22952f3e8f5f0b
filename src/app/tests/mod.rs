//! The state, on a recorded log, and what it shows of real runs.

mod app;
mod decoding;
mod mutants;
mod position;
mod session;
mod viewport;

use std::sync::Arc;

use super::testing::{load_to_end, start};
use crate::load::Loaded;
use crate::trace::{StageIdx, Timeline};

fn recorded() -> Loaded {
    load_to_end(start(None).request)
}

/// The recorded run, with a change to its one function.
fn recorded_with(change: impl FnOnce(&mut Timeline)) -> Loaded {
    let mut loaded = recorded();
    change(Arc::make_mut(&mut loaded.run.functions[0]));
    loaded
}

fn stage_named(loaded: &Loaded, pass: &str) -> StageIdx {
    loaded.run.functions[0].find_stage(pass).unwrap()
}
