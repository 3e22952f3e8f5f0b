//! `mirdbg passes`: each function's stages, with size of change and register pressure.

use std::io::{self, Write};

use serde::Serialize;

use super::output::{BOLD, DIM, RED};
use super::{Output, Selection};
use crate::analysis::Pressure;
use crate::diff::Summary;
use crate::model::Model;
use crate::trace::{Form, Timeline};

#[derive(Serialize)]
struct Fields<'a> {
    changed: bool,
    form: Form,
    title: &'a str,
    changes: Option<Summary>,
    peak: Option<Pressure>,
}

pub fn passes(
    out: &mut Output<impl Write>,
    model: &Model,
    selection: &Selection,
    with_unchanged: bool,
) -> io::Result<()> {
    for (timeline, named) in &selection.functions {
        let stages = named.map_or(0..timeline.stages.len(), |stage| stage..stage + 1);
        if !out.json {
            table(out, model, timeline, stages.collect(), with_unchanged || named.is_some())?;
            continue;
        }
        for at in stages {
            let (stage, digest) = (&timeline.stages[at], model.digest(timeline, at));
            let fields = Fields {
                changed: stage.changed,
                form: stage.form,
                title: &stage.pass.title,
                changes: digest.summary,
                peak: digest.peak,
            };
            out.record(Some((timeline, at)), fields)?;
        }
    }
    Ok(())
}

fn table(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    stages: Vec<usize>,
    with_unchanged: bool,
) -> io::Result<()> {
    let diagnostics = |at: usize| timeline.diagnostics.iter().filter(move |diagnostic| diagnostic.stage == at);
    // A short list is the few passes that a test names, and each is of interest.
    let is_listed = |at: usize| {
        with_unchanged || stages.len() <= 4 || timeline.stages[at].changed || diagnostics(at).next().is_some()
    };
    let width = stages
        .iter()
        .filter(|&&at| is_listed(at))
        .map(|&at| timeline.stages[at].label().len())
        .max()
        .unwrap_or(0)
        .max(16);
    out.line(out.paint(BOLD, format!("@{}", timeline.display_name())))?;
    let has_pressure = stages.iter().any(|&at| model.digest(timeline, at).peak.is_some());
    out.line(out.paint(
        DIM,
        format!("stage  {:width$}  {:24}{}", "pass", "change", if has_pressure { "  sgpr  vgpr  agpr" } else { "" }),
    ))?;
    for group in stages.chunk_by(|&a, &b| !is_listed(a) && !is_listed(b)) {
        let (at, stage) = (group[0], &timeline.stages[group[0]]);
        if !is_listed(at) {
            out.line(out.paint(DIM, format!("       · {} unchanged", group.len())))?;
            continue;
        }
        let digest = model.digest(timeline, at);
        let change = if stage.changed { digest.summary.unwrap_or_default().to_string() } else { "unchanged".into() };
        let peak = digest.peak.map(|peak| format!("{:6}{:6}{:6}", peak.sgpr, peak.vgpr, peak.agpr)).unwrap_or_default();
        out.line(format!("{at:5}  {:width$}  {change:24}{peak}", stage.label()))?;
        for diagnostic in diagnostics(at) {
            out.line(out.paint(RED, format!("       ✗ llc: {}", diagnostic.message)))?;
        }
    }
    out.line("")
}
