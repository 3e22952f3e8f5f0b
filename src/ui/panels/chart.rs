//! The lane chart: the lanes of the pinned values across, and the instructions that touch them down.

use super::refusals;
use crate::app::{Action, App, List, ShownPin};
use crate::model::{HeldValue, lines_accessing};
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::ui::widgets::listing::line_item;
use crate::view::{Text, Tone, glyphs};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Chart => open_chart(app),
        _ => Response::NotMine,
    }
}

fn open_chart(app: &mut App) -> Response {
    let Some(side) = app.viewport().cursor_side() else { return refusals::no_mir(app) };
    let Some(stage) = &side.analysed else { return refusals::no_mir(app) };
    let mut pins = app.pins().shown_on(side);
    if pins.is_empty() {
        pins.extend(cursor_register_as_pin(app));
    }
    let values: Vec<&HeldValue> = pins.iter().map(|pin| &pin.value).collect();
    let lines = lines_accessing(stage, &values);
    if lines.is_empty() {
        app.say(Tone::Dim, "there is nothing to chart: put the cursor on a register, or pin one with {pin}");
        return Response::Done;
    }

    let cursor = app.viewport().cursor();
    let mut items = Vec::new();
    for &line in &lines {
        let strips = across(&pins, |pin| pin.value.cells_on_line(stage, line).into_iter().map(glyphs::cell).collect());
        items.push(line_item(side, cursor.pane, line, strips));
    }
    let selected = lines.iter().rposition(|&line| line <= cursor.line).unwrap_or(0);
    Response::open(Picker::new(List::new("lane chart", items).under(heads(&pins)).starting_on(selected)))
}

fn cursor_register_as_pin(app: &App) -> Option<ShownPin> {
    let part = app.viewport().cursor_register()?.strip?;
    Some(ShownPin { name: part.short_name(), colour: 0, part, value: HeldValue::in_register(part) })
}

/// One row of the chart, with a column for each pin.
fn across(pins: &[ShownPin], column: impl Fn(&ShownPin) -> String) -> Text {
    let mut row = Text::default();
    for pin in pins {
        let width = pin.value.lane_count.max(pin.name.len());
        row = row.and(Tone::Pin(pin.colour), format!("{:width$}  ", column(pin)));
    }
    row
}

/// The names, and below them the number of each lane, written downwards.
fn heads(pins: &[ShownPin]) -> Vec<Text> {
    let mut heads = vec![across(pins, |pin| pin.name.clone())];
    if pins.iter().any(|pin| pin.value.lane_count > 10) {
        heads.push(across(pins, |pin| lane_numbers(pin).map(tens_digit).collect()));
    }
    heads.push(across(pins, |pin| lane_numbers(pin).map(|lane| (lane % 10).to_string()).collect()));
    heads
}

fn lane_numbers(pin: &ShownPin) -> impl Iterator<Item = usize> {
    let first = usize::from(pin.part.lanes().first_lane().unwrap_or(0));
    first..first + pin.value.lane_count
}

/// It is written only where it changes.
fn tens_digit(lane: usize) -> String {
    if lane > 0 && lane.is_multiple_of(10) { (lane / 10).to_string() } else { " ".into() }
}
