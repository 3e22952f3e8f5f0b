//! `mirdbg compare`: the first pass at which two runs differ.

use std::io::{self, Write};

use serde::Serialize;

use super::diff::write_diff;
use super::{Layout, Output, Selection};
use crate::diff::{Numbering, Strictness};
use crate::load::{Loaded, RunInfo};
use crate::model::Model;
use crate::trace::Timeline;

#[derive(Serialize)]
struct Fields<'a> {
    /// The other run's stage at that point.
    other_pass: Option<String>,
    message: &'a str,
}

/// Two versions of llc print the same function differently in details.
pub fn strictness(this: &RunInfo, other: &RunInfo) -> Strictness {
    let major = |info: &RunInfo| info.llc.as_ref().map(|llc| llc.major);
    if major(this) == major(other) { Strictness::Everything } else { Strictness::Code }
}

/// Gives how many functions differ.
pub fn compare(
    out: &mut Output<impl Write>,
    model: &Model,
    selection: &Selection,
    [this, other]: [&Loaded; 2],
    all_functions: bool,
) -> io::Result<usize> {
    let mut count = 0;
    let mut tell =
        |out: &mut Output<_>, timeline: &Timeline, stage: usize, other_pass: Option<String>, message: &str| {
            count += 1;
            if out.json {
                out.record(Some((timeline, stage)), Fields { other_pass, message })
            } else {
                out.heading(timeline, stage, message)
            }
        };
    for (timeline, _) in &selection.functions {
        let Some(theirs) = other.run.function(&timeline.name) else {
            tell(out, timeline, 0, None, "only the first run has this function")?;
            continue;
        };
        let messages = |timeline: &'_ Timeline| {
            timeline.diagnostics.iter().map(|diagnostic| diagnostic.message.clone()).collect::<Vec<_>>()
        };
        if let Some(parting) = model.pairing(timeline, theirs, strictness(&this.info, &other.info)).parting {
            let (own, their) = (&timeline.stages[parting.this], &theirs.stages[parting.other]);
            match parting.by_other {
                true => tell(
                    out,
                    theirs,
                    parting.other,
                    Some(their.label()),
                    "the runs part here, at a pass that only the other run has (- this run, + the other)",
                )?,
                false => tell(
                    out,
                    timeline,
                    parting.this,
                    Some(their.label()),
                    "the runs part here (- this run, + the other)",
                )?,
            }
            if !out.json {
                write_diff(
                    out,
                    [own, their],
                    &model.diff(own, their, Numbering::Separate),
                    Layout { unified: true, context: 2 },
                )?;
            }
        } else if messages(timeline) != messages(theirs) {
            let failed = if timeline.diagnostics.is_empty() { theirs } else { timeline };
            tell(
                out,
                failed,
                failed.diagnostics[0].stage,
                None,
                &format!("only one run fails so: {}", failed.diagnostics[0].message),
            )?;
        }
    }
    for theirs in other
        .run
        .functions
        .iter()
        .filter(|theirs| all_functions && !theirs.stages.is_empty() && this.run.function(&theirs.name).is_none())
    {
        tell(out, theirs, 0, None, "only the other run has this function")?;
    }
    if count == 0 && !out.json {
        out.line("no difference")?;
    }
    Ok(count)
}
