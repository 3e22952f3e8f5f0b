//! `mirdbg refs`: every def and use of a register.

use std::io::{self, Write};

use serde::Serialize;

use super::output::{DIM, YELLOW};
use super::{Output, Selection};
use crate::model::{Model, Query};
use crate::trace::{StageIdx, Timeline};

#[derive(Serialize)]
struct Fields<'a> {
    block: Option<u32>,
    text: &'a str,
    role: &'static str,
}

/// Gives how many instructions it found.
pub fn refs(out: &mut Output<impl Write>, model: &Model, selection: &Selection, query: &Query) -> io::Result<usize> {
    let mut count = 0;
    for selected in &selection.functions {
        let stage = selected.named_stage.unwrap_or(selected.timeline.stages.last_idx());
        count += refs_in_stage(out, model, &selected.timeline, stage, query)?;
    }
    Ok(count)
}

/// llc renumbers the virtual registers of a `.mir` file as it reads it, and the answer is in its numbers.
pub fn numbering_notes(model: &Model, selection: &Selection, register: &str) -> Vec<String> {
    let mut notes = Vec::new();
    for selected in &selection.functions {
        if let Some(note) = model.origin(&selected.timeline).and_then(|origin| origin.both_meanings(register)) {
            notes.push(format!("in @{}, {note}", selected.timeline.display_name()));
        }
    }
    notes
}

fn refs_in_stage(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    position: StageIdx,
    query: &Query,
) -> io::Result<usize> {
    let stage = &timeline.stages[position];
    let references = query.references(stage, model.function(stage).as_deref());
    if !out.json && !references.is_empty() {
        out.heading(timeline, position, "")?;
    }
    for reference in &references {
        let text = stage.body.lines[reference.line].text();
        let role = reference.hits.role();
        if out.json {
            out.record(timeline, position, Fields { block: reference.block, text: text.trim(), role })?;
            continue;
        }
        let block = match reference.block {
            Some(number) => format!("bb.{number}"),
            None => String::new(),
        };
        let block = out.paint(DIM, format!("{block:6}"));
        let marked = out.paint_ranges(YELLOW.bold(), text, reference.hits.ranges.iter().cloned());
        out.line(format!("  {block} {role:4}  {}", marked.trim()))?;
    }
    Ok(references.len())
}
