//! `mirdbg compare`: the first pass at which two runs differ.

use std::io::{self, Write};

use serde::Serialize;

use super::listing::write_diff_of_runs;
use super::output::DIM;
use super::passes::Resources;
use super::{Layout, Output, Selection};
use crate::diff::{Numbering, Strictness};
use crate::load::Loaded;
use crate::model::{Model, Pairing};
use crate::trace::{Stage, StageIdx, Timeline};
use crate::view::costs::{OtherRun, drift_in_words, table};

const LAYOUT: Layout = Layout { unified: true, context: 2 };

#[derive(Serialize)]
struct Fields<'a> {
    /// The other run's stage at that point.
    other_pass: Option<String>,
    message: &'a str,
    /// Where the code differs.
    #[serde(flatten)]
    figures: Option<Figures>,
}

#[derive(Serialize)]
struct Figures {
    /// For each stage of MIR that the first run changed.
    resources: Vec<StageFigures>,
    worse: Option<Worse>,
}

#[derive(Serialize)]
struct StageFigures {
    pass: String,
    this: Resources,
    other: Option<Resources>,
}

#[derive(Serialize)]
struct Worse {
    /// `this` or `other`.
    run: &'static str,
    measure: String,
    /// Of the first run.
    pass: String,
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
    timelines: [&'a Timeline; 2],
    pairing: Pairing,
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
        let unreached_in = if failed_before(this, ours) {
            Some("first")
        } else if failed_before(other, theirs) {
            Some("other")
        } else {
            None
        };
        // All that such a run has of the function is the file's text, so no pass of the other can be blamed.
        if let Some(which) = unreached_in {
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

/// Whether llc failed before it reached this function.
fn failed_before(loaded: &Loaded, timeline: &Timeline) -> bool {
    loaded.info.failed && !timeline.compiled && timeline.diagnostics.is_empty()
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
    let pairing = model.pairing(ours, theirs, strictness);
    let parting = pairing.parting?;
    let stages = Some(DifferingStages {
        this: &ours.stages[parting.this],
        other: &theirs.stages[parting.other],
        timelines: [ours, theirs],
        pairing,
    });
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
        let figures = stages.as_ref().map(|stages| figures(model, stages));
        return out.record(timeline, *stage, Fields { other_pass, message, figures });
    }
    out.heading(timeline, *stage, message)?;
    if let Some(stages @ DifferingStages { this, other, .. }) = stages {
        write_diff_of_runs(out, [this, other], &model.diff(this, other, Numbering::Separate), LAYOUT)?;
        write_figures(out, model, stages)?;
    }
    Ok(())
}

fn figures(model: &Model, DifferingStages { timelines: [ours, theirs], pairing, .. }: &DifferingStages) -> Figures {
    let (costs, their_costs) = (model.costs(ours), model.costs(theirs));
    let mut resources = Vec::new();
    for cost in costs.stages.iter().filter(|cost| ours.stages[cost.stage].changed) {
        resources.push(StageFigures {
            pass: ours.stages[cost.stage].label(),
            this: Resources::of(cost.resources),
            other: their_costs.at(pairing.other[cost.stage]).map(|other| Resources::of(other.resources)),
        });
    }
    let worse = costs.drift(&their_costs, pairing).map(|drift| Worse {
        run: if drift.is_own_worse { "this" } else { "other" },
        measure: drift.measure.name(),
        pass: ours.stages[drift.stage].label(),
    });
    Figures { resources, worse }
}

/// Nothing is written for runs that end with the same figures.
fn write_figures(out: &mut Output<impl Write>, model: &Model, stages: &DifferingStages) -> io::Result<()> {
    let DifferingStages { timelines: [ours, theirs], pairing, .. } = stages;
    let (costs, their_costs) = (model.costs(ours), model.costs(theirs));
    let Some(drift) = costs.drift(&their_costs, pairing) else { return Ok(()) };
    let table = table(ours, &costs, Some(OtherRun { timeline: theirs, costs: &their_costs, pairing }), &[drift.stage]);
    out.painted_line(DIM, format!("{}  (this run/the other)", table.head.plain()))?;
    for (_, row) in table.rows {
        out.line(row.plain())?;
    }
    out.line(drift_in_words(ours, &drift, ["This run", "The other run"]))?;
    out.line("")
}
