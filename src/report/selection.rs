//! The functions and stages that `-f` and `-p` choose.

use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use crate::load::Loaded;
use crate::trace::{Run, Timeline};

pub struct Selection {
    /// Each function, with the stage that `-p` names.
    pub functions: Vec<(Arc<Timeline>, Option<usize>)>,
}

impl Selection {
    pub fn new(loaded: &Loaded, function: Option<&str>, pass: Option<&str>) -> Result<Self> {
        let timelines = match function {
            // The function may be one that llc did not get as far as.
            Some(name) if loaded.is_broken() => loaded.run.find(name).into_iter().cloned().collect(),
            Some(name) => vec![loaded.run.find(name)?.clone()],
            None => loaded.run.functions.iter().filter(|timeline| !timeline.stages.is_empty()).cloned().collect(),
        };
        let Some(pass) = pass else {
            return Ok(Self { functions: timelines.into_iter().map(|timeline| (timeline, None)).collect() });
        };
        let functions: Vec<_> = timelines
            .iter()
            .filter_map(|timeline| Some((timeline.clone(), Some(timeline.find_stage(pass)?))))
            .collect();
        if functions.is_empty() && !loaded.info.failed {
            let advice = if loaded.info.stops_early { ". --full goes on to the later passes" } else { "" };
            bail!("{}{advice}", Run::no_such_pass(pass, timelines.iter()));
        }
        Ok(Self { functions })
    }

    /// The named stage of each function, or all that changed it.
    pub(super) fn stages(&self) -> impl Iterator<Item = (&Timeline, Vec<usize>)> {
        self.functions.iter().map(|(timeline, stage)| {
            (&**timeline, stage.map_or_else(|| timeline.changed_stages().collect(), |stage| vec![stage]))
        })
    }
}
