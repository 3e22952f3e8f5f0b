//! What lit would say of each RUN line. They are run one after the other, since each takes an llc.

use rustc_hash::FxHashMap;

use crate::app::latest::Ticket;
use crate::app::{Job, Message, Queue};
use crate::lit::{self, Outcome};
use crate::load::RunInfo;
use crate::plan::Request;

pub struct Judgement {
    position: usize,
    is_line_in_use: bool,
    outcome: Outcome,
    /// The RUN lines that are still to be run.
    remaining: Vec<usize>,
}

#[derive(Default)]
pub struct Outcomes {
    /// By position among the RUN lines.
    by_position: FxHashMap<usize, Outcome>,
    /// The load that the outcome of the RUN line in use is from.
    judged_load: Option<Ticket>,
}

impl Outcomes {
    pub fn get(&self, position: usize) -> Option<&Outcome> {
        self.by_position.get(&position)
    }

    pub fn is_judged_in(&self, load: Ticket) -> bool {
        self.judged_load == Some(load)
    }

    /// The outcome of the line in use outlives a reload, so that the banner does not flicker.
    pub fn keep_only(&mut self, line_in_use: Option<usize>) {
        self.by_position.retain(|&position, _| Some(position) == line_in_use);
    }

    /// Gives the job for the first of `positions`.
    pub fn judge(positions: Vec<usize>, request: &Request, info: &RunInfo, load: Ticket) -> Option<Job> {
        info.llc.as_ref()?;
        let (&position, remaining) = positions.split_first()?;
        Some(job(position, remaining.to_vec(), request.clone(), info.clone(), load))
    }

    /// Gives the RUN lines that are still to be run.
    pub fn receive(&mut self, load: Ticket, judgement: Judgement) -> Vec<usize> {
        self.by_position.insert(judgement.position, judgement.outcome);
        if judgement.is_line_in_use {
            self.judged_load = Some(load);
        }
        judgement.remaining
    }
}

fn job(position: usize, remaining: Vec<usize>, request: Request, info: RunInfo, load: Ticket) -> Job {
    let is_line_in_use = info.run_line == Some(position);
    // With one name, opening the list of RUN lines would displace the job for the line in use.
    let name = if is_line_in_use { "outcome" } else { "other outcomes" };
    Job::new(Queue::Llc, name, move |_, cancel| {
        let outcome = lit::outcome(&request, &info, position, cancel);
        Message::Judged(load, Judgement { position, is_line_in_use, outcome, remaining })
    })
}
