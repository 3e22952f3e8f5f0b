//! `mirdbg history`: what each pass did to the instructions that match.

use std::io::{self, Write};

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::output::{BOLD, DIM};
use super::{Output, Selection};
use crate::mir::LineIdx;
use crate::model::{HistoryEvent, HistoryKind, Model, Place};
use crate::trace::{StageIdx, Timeline};

/// Room for `expanded (a guess)`.
const EVENT_WIDTH: usize = 18;

#[derive(Serialize)]
struct Fields<'a> {
    /// Which of the function's matches the event belongs to.
    instruction: usize,
    event: HistoryKind,
    text: &'a str,
    expansion: Vec<&'a str>,
    guess: bool,
}

/// Gives how many instructions matched.
pub fn history(out: &mut Output<impl Write>, model: &Model, selection: &Selection, wanted: &str) -> io::Result<usize> {
    let mut count = 0;
    for selected in &selection.functions {
        let timeline = &*selected.timeline;
        let histories = histories(model, timeline, &selected.named_or_changed_stages(), wanted);
        count += histories.len();
        for (instruction, events) in histories.iter().enumerate() {
            if out.json {
                write_records(out, timeline, instruction, events)?;
            } else {
                write_text(out, model, timeline, events)?;
            }
        }
    }
    Ok(count)
}

/// One history for each instruction, however many stages it matches in.
fn histories(model: &Model, timeline: &Timeline, stages: &[StageIdx], wanted: &str) -> Vec<Vec<HistoryEvent>> {
    let mut histories = Vec::new();
    let mut places_told: FxHashSet<Place> = FxHashSet::default();
    for &stage in stages {
        for line in matching_lines(model, timeline, stage, wanted) {
            let events = model.history(timeline, Place { stage, line });
            // Its last event up to this stage stands for the instruction, whichever stage it was found in.
            let latest = events.iter().rfind(|event| event.stage <= stage);
            if latest.is_some_and(|latest| places_told.contains(&latest.place)) {
                continue;
            }
            places_told.extend(events.iter().map(|event| event.place));
            histories.push(events);
        }
    }
    histories
}

/// In MIR, only instructions match.
fn matching_lines(model: &Model, timeline: &Timeline, position: StageIdx, wanted: &str) -> Vec<LineIdx> {
    let stage = &timeline.stages[position];
    let function = model.function(stage);
    let matching_in_file =
        if position == StageIdx::FIRST { input_lines_matching_in_file(model, timeline, wanted) } else { Vec::new() };
    let mut lines = Vec::new();
    for (index, line) in stage.body.lines.iter_enumerated() {
        let matches = line.text().contains(wanted) || matching_in_file.contains(&index);
        if matches && function.as_ref().is_none_or(|function| function.instr_on_line(index).is_some()) {
            lines.push(index);
        }
    }
    lines
}

/// The user may quote the file, whose register numbers are not llc's.
fn input_lines_matching_in_file(model: &Model, timeline: &Timeline, wanted: &str) -> Vec<LineIdx> {
    let (Some(source), Some(origin)) = (&timeline.source, model.origin(timeline)) else { return Vec::new() };
    let mut input_lines = Vec::new();
    for (line, &file_line) in source.body.lines.iter().zip(&source.line_numbers) {
        if line.text().contains(wanted)
            && let Some(input_line) = origin.input_line(file_line)
        {
            input_lines.push(input_line);
        }
    }
    input_lines
}

fn write_records(
    out: &mut Output<impl Write>,
    timeline: &Timeline,
    instruction: usize,
    events: &[HistoryEvent],
) -> io::Result<()> {
    for event in events {
        let fields = Fields {
            instruction,
            event: event.what,
            text: text_at(timeline, event.place),
            expansion: expansion_texts(timeline, event),
            guess: event.guessed,
        };
        out.record(timeline, event.stage, fields)?;
    }
    Ok(())
}

fn write_text(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    events: &[HistoryEvent],
) -> io::Result<()> {
    let function = out.paint(BOLD, format!("@{}", timeline.display_name()));
    let origin = match model.file_line(timeline, events[0].place) {
        Some(line) => format!("  line {line} of the file"),
        None => String::new(),
    };
    out.line(format!("{function}{}", out.paint(DIM, origin)))?;

    let pass_of = |event: &HistoryEvent| timeline.stages[event.stage].label();
    let pass_width = events.iter().map(|event| pass_of(event).len()).max().unwrap_or(0);
    for event in events {
        let mut texts = expansion_texts(timeline, event);
        if texts.is_empty() {
            texts.push(text_at(timeline, event.place));
        }
        let mut margin = format!("  {:pass_width$}  {:EVENT_WIDTH$}", pass_of(event), event.describe());
        for text in texts {
            out.line(format!("{margin}  {text}"))?;
            margin = " ".repeat(margin.len());
        }
    }
    out.line("")
}

fn text_at(timeline: &Timeline, place: Place) -> &str {
    timeline.stages[place.stage].body.lines[place.line].text().trim()
}

fn expansion_texts<'a>(timeline: &'a Timeline, event: &HistoryEvent) -> Vec<&'a str> {
    event.expansion.iter().map(|&line| text_at(timeline, Place { stage: event.stage, line })).collect()
}
