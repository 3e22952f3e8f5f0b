//! `mirdbg compare`: the first pass at which two runs differ.

use std::io::{self, Write};

use serde::Serialize;

use super::listing::write_diff_of_runs;
use super::{Layout, Output, Selection};
use crate::diff::{Numbering, Strictness};
use crate::load::Loaded;
use crate::model::Model;
use crate::trace::{Stage, StageIdx, Timeline};

const LAYOUT: Layout = Layout { unified: true, context: 2 };

#[derive(Serialize)]
struct Fields<'a> {
    /// The other run's stage at that point.
    other_pass: Option<String>,
    message: &'a str,
}

/// The first thing in which one function differs between the runs.
struct Difference<'a> {
    /// The function, in the run where the difference shows.
    timeline: &'a Timeline,
    stage: StageIdx,
    message: String,
    /// Where it is the code that differs.
    stages: Option<DifferingStages<'a>>,
}

struct DifferingStages<'a> {
    this: &'a Stage,
    other: &'a Stage,
}

/// Gives how many functions differ.
pub fn compare(
    out: &mut Output<impl Write>,
    model: &Model,
    selection: &Selection,
    [this, other]: [&Loaded; 2],
    all_functions: bool,
) -> io::Result<usize> {
    let strictness = this.info.strictness_against(&other.info);
    let mut differences = Vec::new();
    for selected in &selection.functions {
        let ours = &*selected.timeline;
        let Some(theirs) = other.run.function(&ours.name) else {
            differences.push(lone_function(ours, "only the first run has this function"));
            continue;
        };
        // All that such a run has of the function is the file's text, so no pass of the other can be blamed.
        let unreached = [(this, ours, "first"), (other, theirs, "other")]
            .into_iter()
            .find(|(run, timeline, _)| run.info.failed && !timeline.compiled && timeline.diagnostics.is_empty());
        if let Some((_, _, which)) = unreached {
            if ours.compiled || theirs.compiled {
                differences
                    .push(lone_function(ours, &format!("the {which} run failed before it reached this function")));
            }
        } else if let Some(difference) = in_code(model, ours, theirs, strictness).or_else(|| in_failures(ours, theirs))
        {
            differences.push(difference);
        }
    }
    if all_functions {
        for theirs in &other.run.functions {
            if !theirs.stages.is_empty() && this.run.function(&theirs.name).is_none() {
                differences.push(lone_function(theirs, "only the other run has this function"));
            }
        }
    }

    for difference in &differences {
        write_difference(out, model, difference)?;
    }
    if differences.is_empty() && !out.json {
        out.line("no difference")?;
    }
    Ok(differences.len())
}

fn lone_function<'a>(timeline: &'a Timeline, message: &str) -> Difference<'a> {
    Difference { timeline, stage: StageIdx::FIRST, message: message.into(), stages: None }
}

fn in_code<'a>(
    model: &Model,
    ours: &'a Timeline,
    theirs: &'a Timeline,
    strictness: Strictness,
) -> Option<Difference<'a>> {
    let parting = model.pairing(ours, theirs, strictness).parting?;
    let stages = Some(DifferingStages { this: &ours.stages[parting.this], other: &theirs.stages[parting.other] });
    if parting.by_other {
        let message = "the runs part here, at a pass that only the other run has (- this run, + the other)";
        Some(Difference { timeline: theirs, stage: parting.other, message: message.into(), stages })
    } else {
        let message = "the runs part here (- this run, + the other)";
        Some(Difference { timeline: ours, stage: parting.this, message: message.into(), stages })
    }
}

fn in_failures<'a>(ours: &'a Timeline, theirs: &'a Timeline) -> Option<Difference<'a>> {
    let messages = |timeline: &'a Timeline| timeline.diagnostics.iter().map(|diagnostic| &diagnostic.message);
    if messages(ours).eq(messages(theirs)) {
        return None;
    }
    let failed = if ours.diagnostics.is_empty() { theirs } else { ours };
    let failure = failed.diagnostics.first()?;
    let message = format!("only one run fails so: {}", failure.message);
    Some(Difference { timeline: failed, stage: failure.stage, message, stages: None })
}

fn write_difference(out: &mut Output<impl Write>, model: &Model, difference: &Difference) -> io::Result<()> {
    let Difference { timeline, stage, message, stages } = difference;
    if out.json {
        let other_pass = stages.as_ref().map(|stages| stages.other.label());
        return out.record(timeline, *stage, Fields { other_pass, message });
    }
    out.heading(timeline, *stage, message)?;
    if let Some(DifferingStages { this, other }) = stages {
        write_diff_of_runs(out, [this, other], &model.diff(this, other, Numbering::Separate), LAYOUT)?;
    }
    Ok(())
}
