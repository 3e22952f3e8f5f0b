//! For the subcommands: does the work on each stage while llc still runs, and the rest of it on all cores.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Reviewer, Work};
use crate::load::{self, Loaded};
use crate::mir::indices;
use crate::plan::Request;
use crate::trace::StageIdx;

/// After this long on one snapshot, it looks whether llc has ended and the other cores are free.
const TURN: Duration = Duration::from_millis(40);

struct PendingStage {
    function: usize,
    stage: StageIdx,
}

impl Reviewer {
    /// Loads to the end, with `work` done for the functions that the request asks for.
    pub fn load(&self, request: &Request, work: Work) -> Loaded {
        // For each function, the first stage that is not done.
        let mut progress = Vec::new();
        let loaded = load::load(request, |snapshot| {
            if snapshot.done {
                return;
            }
            let started = Instant::now();
            progress.resize(snapshot.run.functions.len(), StageIdx::FIRST);
            for PendingStage { function, stage } in pending_stages(request, snapshot, &progress) {
                if started.elapsed() >= TURN {
                    break;
                }
                self.prepare(&snapshot.run.functions[function], stage, work);
                progress[function] = stage + 1;
            }
        });
        pending_stages(request, &loaded, &progress)
            .into_par_iter()
            .with_min_len(4)
            .for_each(|pending| self.prepare(&loaded.run.functions[pending.function], pending.stage, work));
        if work.faults && request.focus.is_none() && loaded.run.functions.len() > 1 {
            // The stages of one function run in order, so the work is shared out by function.
            loaded.run.functions.par_iter().for_each(|timeline| drop(self.verdicts(timeline, &self.given, &|| false)));
        }
        loaded
    }
}

fn pending_stages(request: &Request, loaded: &Loaded, progress: &[StageIdx]) -> Vec<PendingStage> {
    let focus = request.focus.as_ref().and_then(|name| loaded.run.find(name).ok());
    let mut pending = Vec::new();
    for (function, timeline) in loaded.run.functions.iter().enumerate() {
        // The file's own text is about to give way to llc's reading of it.
        let is_provisional = !timeline.compiled && !loaded.done;
        if is_provisional || focus.is_some_and(|focus| focus.name != timeline.name) {
            continue;
        }
        let first_pending = progress.get(function).copied().unwrap_or(StageIdx::FIRST);
        for stage in indices(first_pending..timeline.stages.len_idx()) {
            if timeline.stages[stage].changed {
                pending.push(PendingStage { function, stage });
            }
        }
    }
    pending
}
