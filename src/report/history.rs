//! `mirdbg history`: what each pass did to the instructions that match.

use std::io::{self, Write};

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::output::{BOLD, DIM};
use super::{Output, Selection};
use crate::model::{HistoryEvent, HistoryKind, Model, Place};
use crate::trace::{Form, Timeline};

#[derive(Serialize)]
struct Fields<'a> {
    /// Which of the function's matches the step belongs to.
    instruction: usize,
    event: HistoryKind,
    text: &'a str,
    expansion: Vec<&'a str>,
    guess: bool,
}

/// Gives how many instructions matched.
pub fn history(out: &mut Output<impl Write>, model: &Model, selection: &Selection, wanted: &str) -> io::Result<usize> {
    let mut count = 0;
    for (timeline, stages) in selection.stages() {
        for (number, steps) in histories(model, timeline, &stages, wanted).into_iter().enumerate() {
            count += 1;
            write_steps(out, model, timeline, number, &steps)?;
        }
    }
    Ok(count)
}

fn histories(model: &Model, timeline: &Timeline, stages: &[usize], wanted: &str) -> Vec<Vec<HistoryEvent>> {
    // The user may quote the file, whose register numbers are not llc's.
    let origin = model.origin(timeline);
    let in_file = timeline.source.iter().flat_map(|source| source.body.lines.iter().zip(&source.line_numbers));
    let in_file: Vec<usize> = in_file
        .filter(|(line, _)| line.text().contains(wanted))
        .filter_map(|(_, &number)| origin.as_ref()?.input_line(number))
        .collect();
    let (mut found, mut told) = (Vec::new(), FxHashSet::default());
    for &stage in stages {
        let (own, function) = (&timeline.stages[stage], model.function(&timeline.stages[stage]));
        let is_code = |&line: &usize| {
            function.as_ref().map_or(own.form != Form::Mir, |function| function.instr_on_line(line).is_some())
        };
        let matches =
            |&line: &usize| own.body.lines[line].text().contains(wanted) || stage == 0 && in_file.contains(&line);
        for line in (0..own.body.lines.len()).filter(matches).filter(is_code) {
            let steps = model.history(timeline, Place { stage, line });
            // Its last step up to this stage stands for the instruction, whichever stage it was found in.
            let latest = steps.iter().rfind(|step| step.stage <= stage).map(|step| (step.place.stage, step.place.line));
            if latest.is_none_or(|latest| !told.contains(&latest)) {
                told.extend(steps.iter().map(|step| (step.place.stage, step.place.line)));
                found.push(steps);
            }
        }
    }
    found
}

fn write_steps(
    out: &mut Output<impl Write>,
    model: &Model,
    timeline: &Timeline,
    number: usize,
    steps: &[HistoryEvent],
) -> io::Result<()> {
    let text = |stage: usize, line: usize| timeline.stages[stage].body.lines[line].text().trim();
    let width = steps.iter().map(|step| timeline.stages[step.stage].label().len()).max().unwrap_or(0);
    if !out.json {
        let line = model
            .file_line(timeline, steps[0].place)
            .map(|line| format!("  line {line} of the file"))
            .unwrap_or_default();
        out.line(format!("{}{}", out.paint(BOLD, format!("@{}", timeline.display_name())), out.paint(DIM, line)))?;
    }
    for step in steps {
        let (own, expansion): (_, Vec<_>) = (
            text(step.place.stage, step.place.line),
            step.expansion.iter().map(|&line| text(step.stage, line)).collect(),
        );
        if out.json {
            out.record(
                Some((timeline, step.stage)),
                Fields { instruction: number, event: step.what, text: own, expansion, guess: step.guessed },
            )?;
            continue;
        }
        let mut start = format!("  {:width$}  {:18}", timeline.stages[step.stage].label(), step.describe());
        for text in if expansion.is_empty() { vec![own] } else { expansion } {
            out.line(format!("{start}  {text}"))?;
            start = " ".repeat(start.len());
        }
    }
    if out.json { Ok(()) } else { out.line("") }
}
