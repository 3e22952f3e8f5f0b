//! The functions and stages that `-f` and `-p` choose.

use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use crate::load::Loaded;
use crate::trace::{Run, StageIdx, Timeline};

pub struct Selection {
    pub functions: Vec<SelectedFunction>,
    /// What the user should know about how `-p` was taken.
    pub notes: Vec<String>,
}

pub struct SelectedFunction {
    pub timeline: Arc<Timeline>,
    /// The stage that `-p` names.
    pub named_stage: Option<StageIdx>,
}

/// How `-p` may name a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassNaming {
    /// While the IR passes are not loaded, `sink` may be the whole name of one, and not a part of `machine-sink`.
    Whole,
    WholeOrPart,
}

impl Selection {
    pub fn new(loaded: &Loaded, function: Option<&str>, pass: Option<&str>, naming: PassNaming) -> Result<Self> {
        let timelines = select_timelines(loaded, function)?;
        let Some(pass) = pass else {
            let functions = timelines.into_iter().map(|timeline| SelectedFunction { timeline, named_stage: None });
            return Ok(Self { functions: functions.collect(), notes: Vec::new() });
        };
        let named = Self::at_pass(&timelines, pass);
        if !named.functions.is_empty() {
            return Ok(named);
        }
        match Run::complete_pass(pass, &timelines) {
            Ok(label) if naming == PassNaming::WholeOrPart => {
                let mut completed = Self::at_pass(&timelines, &label);
                completed.notes.insert(0, format!("-p {pass} is taken as {label}"));
                Ok(completed)
            }
            Ok(_) => bail!("no pass is named `{pass}`"),
            // If llc failed, that is why the pass is missing, and it is what the user should hear of.
            Err(_) if loaded.info.failed => Ok(named),
            Err(error) if loaded.info.stops_early => bail!("{error}. --full goes on to the later passes"),
            Err(error) => Err(error),
        }
    }

    fn at_pass(timelines: &[Arc<Timeline>], pass: &str) -> Self {
        let mut functions = Vec::new();
        for timeline in timelines {
            if let Some(stage) = timeline.find_stage(pass) {
                functions.push(SelectedFunction { timeline: timeline.clone(), named_stage: Some(stage) });
            }
        }
        Self { functions, notes: Vec::from_iter(other_runs(timelines, pass)) }
    }
}

/// `greedy` names the first run, which often changes nothing.
fn other_runs(timelines: &[Arc<Timeline>], pass: &str) -> Option<String> {
    let run_count = timelines.iter().map(|timeline| timeline.runs_of(pass).len()).max()?;
    let mut others = Vec::new();
    for occurrence in 2..=run_count {
        let label = format!("{pass}#{occurrence}");
        let is_changed_in =
            |timeline: &Arc<Timeline>| timeline.find_stage(&label).is_some_and(|stage| timeline.stages[stage].changed);
        let remark = if timelines.iter().any(is_changed_in) { "" } else { " (unchanged)" };
        others.push(format!("{label}{remark}"));
    }
    if others.is_empty() {
        return None;
    }
    Some(format!("this is the first run of {pass}; -p also takes {}", others.join(", ")))
}

fn select_timelines(loaded: &Loaded, function: Option<&str>) -> Result<Vec<Arc<Timeline>>> {
    let Some(name) = function else {
        return Ok(loaded.run.functions.iter().filter(|timeline| !timeline.stages.is_empty()).cloned().collect());
    };
    match loaded.run.find(name) {
        Ok(timeline) => Ok(vec![timeline.clone()]),
        // The function may be one that llc did not get as far as.
        Err(_) if loaded.is_broken() => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

impl SelectedFunction {
    pub(super) fn named_or_changed_stages(&self) -> Vec<StageIdx> {
        match self.named_stage {
            Some(stage) => vec![stage],
            None => self.timeline.changed_stages().collect(),
        }
    }
}
