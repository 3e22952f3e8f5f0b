//! Lines of code as the items of a list.

use super::Picker;
use crate::app::{App, Choice, Item, List, SceneLine, Side};
use crate::mir::{InstrIdx, LineIdx};
use crate::ui::panel::Response;
use crate::view::{Pane, Text, Tone, folded};

/// `start`, then the line's block, then its code. `side` is that of `pane`.
pub fn line_item(side: &Side, pane: Pane, line: LineIdx, start: Text) -> Item {
    let block = match side.marked_instr(line) {
        Some((stage, at)) => format!("bb.{}", stage.function.block_number_of(at)),
        None => String::new(),
    };
    let exact = side.line(line).map_or("", |line| line.text().trim());
    let code = match (side.line(line), side.function()) {
        (Some(line), Some(function)) => folded(line, function.target),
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

/// The same for instructions, which in the assembly stand for their lines there.
pub fn go_or_pick_instrs(app: &mut App, title: &str, instrs: &[InstrIdx], if_none: &str) -> Response {
    let side = app.viewport().cursor_side();
    let lines: Vec<LineIdx> = instrs.iter().filter_map(|&at| side?.line_showing(at)).collect();
    let if_none = if instrs.is_empty() { if_none } else { "the instruction has no line in the assembly" };
    go_or_pick(app, title, &lines, if_none)
}
