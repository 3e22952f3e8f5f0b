//! Lines of code as the items of a list.

use super::Picker;
use crate::app::{App, Choice, Item, List, SceneLine, Side};
use crate::mir::LineIdx;
use crate::ui::panel::Response;
use crate::view::{Pane, Text, Tone, folded};

/// `start`, then the line's block, then its code. `side` is that of `pane`.
pub fn line_item(side: &Side, pane: Pane, line: LineIdx, start: Text) -> Item {
    let block = match side.instr(line) {
        Some((stage, at)) => format!("bb.{}", stage.function.block_number_of(at)),
        None => String::new(),
    };
    let exact = side.line(line).map_or("", |line| line.text().trim());
    let code = match (side.line(line), side.function()) {
        (Some(line), Some(function)) => folded(line, function.target.architecture),
        _ => exact.to_owned(),
    };
    let text = start.and(Tone::Dim, format!("{block:7}")).and(Tone::Code(side.stage().form), code);
    Item::new(text, Choice::Line(SceneLine { pane, line })).with_note(exact)
}

/// Goes to the one line of the cursor's pane, or lists several, or says `if_none`.
pub fn go_or_pick(app: &mut App, title: &str, lines: &[LineIdx], if_none: &str) -> Response {
    let Some(side) = app.viewport().cursor_side() else { return Response::Done };
    let pane = app.viewport().cursor().pane;
    match *lines {
        [] => app.say(Tone::Dim, if_none),
        [line] if app.viewport().cursor().line == line => {
            app.say(Tone::Dim, format!("this line is the only one of the {title}"))
        }
        [line] => app.jump_in_scene(SceneLine { pane, line }),
        _ => {
            let items = lines.iter().map(|&line| line_item(side, pane, line, Text::default())).collect();
            return Response::open(Picker::new(List::new(title, items)));
        }
    }
    Response::Done
}
