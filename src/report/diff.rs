//! `mirdbg diff`: what passes changed.

use std::io::{self, Write};

use serde::Serialize;

use super::listing::write_diff;
use super::{Layout, Output, Selection};
use crate::diff::{Change, Diff};
use crate::model::Model;
use crate::trace::{Stage, StageIdx};

#[derive(Serialize)]
struct Fields<'a> {
    rows: Vec<ChangedRow<'a>>,
}

#[derive(Serialize)]
struct ChangedRow<'a> {
    change: Change,
    moved: bool,
    before: Option<&'a str>,
    after: Option<&'a str>,
}

pub fn diff(out: &mut Output<impl Write>, model: &Model, selection: &Selection, layout: Layout) -> io::Result<()> {
    for selected in &selection.functions {
        let timeline = &*selected.timeline;
        let stages = selected.named_or_changed_stages();
        for &stage in &stages {
            let Some(diff) = model.step(timeline, stage) else {
                // Printing nothing at all for a function would look like a fault.
                if stages.len() == 1 && !out.json {
                    out.heading(
                        timeline,
                        stage,
                        if stage == StageIdx::FIRST { "no pass changed it" } else { "changed nothing" },
                    )?;
                }
                continue;
            };
            let old = &timeline.stages[stage - 1];
            let new = &timeline.stages[stage];
            if out.json {
                out.record(timeline, stage, Fields { rows: changed_rows(old, new, &diff) })?;
            } else {
                out.heading(timeline, stage, diff.summary)?;
                write_diff(out, old, new, &diff, layout)?;
            }
        }
    }
    Ok(())
}

fn changed_rows<'a>(old: &'a Stage, new: &'a Stage, diff: &Diff) -> Vec<ChangedRow<'a>> {
    let mut rows = Vec::new();
    for row in diff.rows() {
        if row.is_change() {
            rows.push(ChangedRow {
                change: row.change,
                moved: row.moved,
                before: row.old.map(|line| old.body.lines[line].text()),
                after: row.new.map(|line| new.body.lines[line].text()),
            });
        }
    }
    rows
}
