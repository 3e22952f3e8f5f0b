//! What each pass did to the instruction or the block under the cursor.

use super::refusals;
use crate::app::{Action, App, Choice, Item, List};
use crate::mir::LineIdx;
use crate::model::{Anchor, BlockEvent, HistoryEvent, HistoryKind, Model, Place};
use crate::trace::{Form, Timeline};
use crate::ui::panel::Response;
use crate::view::{Text, Tone, folded};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::History => ask_for_history(app),
        Action::BlockHistory => ask_for_block_history(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// On a line of MIR that is no instruction, the block is what is meant.
fn ask_for_history(app: &mut App) {
    let line = match app.cursor_anchor() {
        Some(line) if app.viewport().cursor_fold().is_none() => line,
        _ => {
            refusals::no_instruction(app);
            return;
        }
    };
    if line.stage().form == Form::Mir && app.viewport().cursor_instr().is_none() {
        ask_for_block_history(app);
    } else {
        app.work_out_list(move |model| line_history(model, &line));
    }
}

fn ask_for_block_history(app: &mut App) {
    match cursor_block(app) {
        Some((header, number)) => app.work_out_list(move |model| block_history(model, &header, number)),
        None => app.say(Tone::Dim, "the cursor is in no machine block"),
    }
}

/// Its header and its number.
fn cursor_block(app: &App) -> Option<(Anchor, u32)> {
    let mut anchor = app.cursor_anchor()?;
    let function = app.viewport().cursor_side()?.function()?;
    let block = function.block_on_line(anchor.place.line)?;
    anchor.place.line = function.header_line(block);
    Some((anchor, function.block(block).number))
}

fn line_history(model: &Model, line: &Anchor) -> List {
    let timeline = &line.timeline;
    let events = model.history(timeline, line.place);
    let width = events.iter().map(|event| timeline.stages[event.stage].label().len()).max().unwrap_or(0);
    let mut items = Vec::new();
    let mut selected = 0;
    for event in &events {
        if event.stage <= line.place.stage {
            selected = items.len();
        }
        let mut start = format!("{:width$}  {:19}", timeline.stages[event.stage].label(), event.describe());
        let lines = if event.expansion.is_empty() { &[event.place.line][..] } else { &event.expansion };
        for &line in lines {
            items.push(event_item(model, timeline, event, line, &start));
            // The further lines of an expansion stand under the first.
            start = " ".repeat(start.len());
        }
    }
    List::new("history", items).starting_on(selected)
}

fn event_item(model: &Model, timeline: &Timeline, event: &HistoryEvent, line: LineIdx, start: &str) -> Item {
    let stage = &timeline.stages[event.place.stage];
    let source = &stage.body.lines[line];
    let exact = source.text().trim();
    let code = model.function(stage).map_or_else(|| exact.into(), |function| folded(source, function.target));
    // A deleted line is shown as it last was, and leads to where it would stand.
    let (tone, line) = match event.what {
        HistoryKind::Deleted => (Tone::Dim, model.follow(timeline, event.place, event.stage)),
        _ => (Tone::Code(stage.form), line),
    };
    let choice = Choice::Place { function: timeline.name.clone(), place: Place { stage: event.stage, line } };
    Item::new(Text::new(Tone::Note, start).and(tone, code), choice).with_note(exact)
}

fn block_history(model: &Model, header: &Anchor, number: u32) -> List {
    let timeline = &header.timeline;
    let events = model.block_history(timeline, header.place);
    let width = events.iter().map(|event| timeline.stages[event.place.stage].label().len()).max().unwrap_or(0);
    let mut items = Vec::new();
    let mut selected = 0;
    for BlockEvent { what, place, summary } in events {
        if place.stage <= header.place.stage {
            selected = items.len();
        }
        let start = format!("{:width$}  {:9}", timeline.stages[place.stage].label(), what.name());
        let text = Text::new(Tone::Note, start).and(Tone::Plain, summary.to_string());
        items.push(Item::new(text, Choice::Place { function: timeline.name.clone(), place }));
    }
    List::new(format!("history of bb.{number}"), items).starting_on(selected)
}
