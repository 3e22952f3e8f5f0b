//! Goes to peak pressure, and lists what is live there.

use super::refusals;
use crate::analysis::Analysed;
use crate::app::{Action, App, Choice, Item, List, SceneLine};
use crate::mir::LineIdx;
use crate::model::Peak;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::ui::widgets::listing::line_item;
use crate::view::{Text, Tone, counted};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Peak => go_to_peak(app),
        _ => Response::NotMine,
    }
}

fn go_to_peak(app: &mut App) -> Response {
    let cursor = app.viewport().cursor();
    let Some(side) = app.viewport().cursor_side() else { return refusals::no_mir(app) };
    let Some(stage) = &side.analysed else { return refusals::no_mir(app) };
    let Some(peak) = next_peak(stage, cursor.line) else {
        app.say(Tone::Dim, why_no_peak(stage));
        return Response::Done;
    };
    let peak_line = SceneLine { line: stage.function.line_of(peak.at), ..cursor };
    let mut items = Vec::new();
    for live in peak.live_registers(stage) {
        let start = Text::new(Tone::Plain, format!("{:9}", live.name)).and(Tone::Note, format!("{:3}  ", live.size));
        items.push(match live.def {
            Some(def) => line_item(side, cursor.pane, stage.function.line_of(def), start),
            None => Item::new(start.and(Tone::Dim, "live on entry"), Choice::Line(peak_line)),
        });
    }
    app.jump_in_scene(peak_line);
    let title = format!("live at the peak of {}", counted(peak.count as usize, peak.file.name));
    let heads = vec![Text::new(Tone::Dim, "register size def")];
    Response::open(Picker::new(List::new(title, items).under(heads)))
}

/// From one file's peak, the key goes on to the next file's.
fn next_peak(stage: &Analysed, cursor_line: LineIdx) -> Option<Peak> {
    let peaks = Peak::all(stage);
    let next = match peaks.iter().rposition(|peak| stage.function.line_of(peak.at) == cursor_line) {
        Some(current) => (current + 1) % peaks.len(),
        None => 0,
    };
    peaks.get(next).copied()
}

fn why_no_peak(stage: &Analysed) -> String {
    let names: Vec<&str> = stage.function.target.registers().files().iter().map(|file| file.name).collect();
    match names.split_last() {
        None => refusals::NO_PRESSURE.into(),
        Some((only, [])) => format!("no {only} is live at this stage"),
        Some((last, others)) => format!("no {} or {last} is live at this stage", others.join(", ")),
    }
}
