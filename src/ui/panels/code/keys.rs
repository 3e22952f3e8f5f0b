//! The keys that move the cursor through the code, and those that change how it is shown.

use crate::app::{Action, App, Direction, Effect, Viewport};
use crate::model::linked_headers;
use crate::ui::panel::Response;
use crate::ui::widgets::listing::go_or_pick;
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    // One row stays in view from page to page.
    let page = app.viewport().height().max(2) as isize - 1;
    let half_page = page / 2 + 1;
    match action {
        Action::Down => app.move_cursor(|viewport| viewport.move_by(1)),
        Action::Up => app.move_cursor(|viewport| viewport.move_by(-1)),
        Action::Top => app.move_cursor(|viewport| viewport.move_by(isize::MIN)),
        Action::Bottom => app.move_cursor(|viewport| viewport.move_by(isize::MAX)),
        Action::PageDown => app.move_cursor(|viewport| viewport.scroll_by(page)),
        Action::PageUp => app.move_cursor(|viewport| viewport.scroll_by(-page)),
        Action::HalfDown => app.move_cursor(|viewport| viewport.scroll_by(half_page)),
        Action::HalfUp => app.move_cursor(|viewport| viewport.scroll_by(-half_page)),
        Action::NextChange => go_to_change(app, Direction::Forward),
        Action::PreviousChange => go_to_change(app, Direction::Backward),
        Action::NextRegister => app.step_register(Direction::Forward),
        Action::PreviousRegister => app.step_register(Direction::Backward),
        Action::OtherPane => go_to_other_pane(app),
        Action::ScrollRight => app.scroll_sideways(Direction::Forward),
        Action::ScrollLeft => app.scroll_sideways(Direction::Backward),
        Action::Follow => return follow_branch(app),
        Action::Back => app.jump_back(),
        Action::Copy => copy_line(app),
        Action::Exact => app.switches.exact = !app.switches.exact,
        Action::Blame => app.switches.blame = !app.switches.blame,
        Action::Pressure => app.switches.flip_pressure = !app.switches.flip_pressure,
        Action::Unified => app.switches.flip_unified = !app.switches.flip_unified,
        _ => return Response::NotMine,
    }
    Response::Done
}

fn go_to_change(app: &mut App, direction: Direction) {
    let Some(scene) = app.viewport().scene() else { return };
    if let Some(line) = app.viewport().next_change(direction) {
        app.move_cursor(|viewport| viewport.reveal_with_context(line));
    } else if scene.hunks.is_empty() {
        app.say(Tone::Dim, "nothing changed here");
    } else if direction == Direction::Forward {
        app.say(Tone::Dim, "no further change in this pass");
    } else {
        app.say(Tone::Dim, "no earlier change in this pass");
    }
}

fn go_to_other_pane(app: &mut App) {
    if app.viewport().scene().is_none_or(|scene| scene.left.is_none()) {
        return;
    }
    let has_counterpart = app.move_cursor(Viewport::switch_pane);
    if !has_counterpart {
        app.say(Tone::Dim, "the other side has no such line");
    }
}

fn follow_branch(app: &mut App) -> Response {
    let viewport = app.viewport();
    let Some(function) = viewport.cursor_side().and_then(|side| side.function()) else { return Response::Done };
    let Some(headers) = linked_headers(function, viewport.cursor().line) else { return Response::Done };
    go_or_pick(app, "blocks", &headers, "this line names no block")
}

fn copy_line(app: &mut App) {
    let viewport = app.viewport();
    let Some(line) = viewport.cursor_side().and_then(|side| side.line(viewport.cursor().line)) else { return };
    app.emit(Effect::Copy(line.text().trim().into()));
    app.say(Tone::Good, "copied the line");
}
