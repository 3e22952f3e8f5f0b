//! The functions and stages that `-f` and `-p` choose.

use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use crate::load::Loaded;
use crate::trace::{Run, StageIdx, Timeline};

pub struct Selection {
    pub functions: Vec<SelectedFunction>,
}

pub struct SelectedFunction {
    pub timeline: Arc<Timeline>,
    /// The stage that `-p` names.
    pub named_stage: Option<StageIdx>,
}

impl Selection {
    pub fn new(loaded: &Loaded, function: Option<&str>, pass: Option<&str>) -> Result<Self> {
        let timelines = select_timelines(loaded, function)?;
        let mut functions = Vec::new();
        for timeline in &timelines {
            let named_stage = pass.and_then(|pass| timeline.find_stage(pass));
            if pass.is_none() || named_stage.is_some() {
                functions.push(SelectedFunction { timeline: timeline.clone(), named_stage });
            }
        }
        // If llc failed, that is why the pass is missing, and it is what the user should hear of.
        if let Some(pass) = pass
            && functions.is_empty()
            && !loaded.info.failed
        {
            let advice = if loaded.info.stops_early { ". --full goes on to the later passes" } else { "" };
            bail!("{}{advice}", Run::no_such_pass(pass, timelines.iter()));
        }
        Ok(Self { functions })
    }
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
