//! The keys that move the cursor through the code.

use crate::app::{Action, App, Direction, Effect, Viewport};
use crate::model::linked_headers;
use crate::ui::panel::Response;
use crate::ui::panels::refusals;
use crate::ui::widgets::listing::go_or_pick;
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    use Direction::{Backward, Forward};
    // One line stays in view from page to page.
    let page = app.viewport().height().max(2) - 1;
    let half_page = page / 2 + 1;
    match action {
        Action::Down => go(app, Forward, |viewport| viewport.move_by(1)),
        Action::Up => go(app, Backward, |viewport| viewport.move_by(-1)),
        Action::Top => go(app, Backward, |viewport| viewport.move_by(isize::MIN)),
        Action::Bottom => go(app, Forward, |viewport| viewport.move_by(isize::MAX)),
        Action::PageDown => scroll(app, Forward, page),
        Action::PageUp => scroll(app, Backward, page),
        Action::HalfDown => scroll(app, Forward, half_page),
        Action::HalfUp => scroll(app, Backward, half_page),
        Action::NextChange => go_to_change(app, Forward),
        Action::PreviousChange => go_to_change(app, Backward),
        Action::NextRegister => step_register(app, Forward),
        Action::PreviousRegister => step_register(app, Backward),
        Action::NextOperand => step_operand(app),
        Action::OtherPane => go_to_other_pane(app),
        Action::ScrollRight => app.scroll_sideways(Forward),
        Action::ScrollLeft => app.scroll_sideways(Backward),
        Action::Follow => return follow(app),
        Action::Back => app.jump_back(),
        Action::Copy => copy_line(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

fn go(app: &mut App, direction: Direction, movement: impl FnOnce(&mut Viewport)) {
    let viewport = app.viewport();
    if viewport.scene().is_none() {
        app.say(Tone::Dim, refusals::NO_CODE);
    } else if viewport.neighbour(viewport.cursor_row(), direction).is_some() {
        app.move_cursor(movement);
    } else if direction == Direction::Forward {
        app.say(Tone::Dim, "this is the last line");
    } else {
        app.say(Tone::Dim, "this is the first line");
    }
}

fn scroll(app: &mut App, direction: Direction, lines: usize) {
    go(app, direction, |viewport| viewport.scroll_by(viewport.rows_in(lines, direction)));
}

fn go_to_change(app: &mut App, direction: Direction) {
    if let Some(row) = app.viewport().next_change(direction) {
        app.move_cursor(|viewport| viewport.reveal_with_context(row));
    } else if app.viewport().scene().is_none_or(|scene| scene.hunks.is_empty()) {
        app.say(Tone::Dim, "nothing changed here");
    } else if direction == Direction::Forward {
        app.say(Tone::Dim, "no further change in this pass");
    } else {
        app.say(Tone::Dim, "no earlier change in this pass");
    }
}

fn step_register(app: &mut App, direction: Direction) {
    match app.viewport().registers_on_cursor_line().len() {
        0 if app.viewport().marked_instr().is_none() => {
            refusals::no_instruction(app);
        }
        0 => app.say(Tone::Dim, "this instruction names no register"),
        1 => app.say(Tone::Dim, "this instruction names no other register"),
        _ => app.step_register(direction),
    }
}

fn step_operand(app: &mut App) {
    if app.viewport().cursor_side().is_none_or(|side| side.analysed.is_none()) {
        refusals::no_mir(app);
    } else if app.viewport().cursor_instr().is_none() {
        refusals::no_instruction(app);
    } else if !app.move_cursor(Viewport::step_operand) {
        app.say(Tone::Dim, "this instruction has no source operand");
    }
}

fn go_to_other_pane(app: &mut App) {
    if app.viewport().scene().is_none_or(|scene| scene.left.is_none()) {
        app.say(Tone::Dim, "only one stage is in view");
        return;
    }
    let before = app.viewport().cursor();
    let has_counterpart = app.move_cursor(Viewport::switch_pane);
    if !has_counterpart {
        app.say(Tone::Dim, "the other side has no such line");
    } else if app.viewport().cursor() == before {
        app.say(Tone::Dim, "in one pane, both sides share this line");
    }
}

fn follow(app: &mut App) -> Response {
    let viewport = app.viewport();
    if viewport.cursor_fold().is_some() {
        app.move_cursor(Viewport::open_nearest_fold);
        return Response::Done;
    }
    let Some(function) = viewport.cursor_side().and_then(|side| side.function()) else { return refusals::no_mir(app) };
    let headers = linked_headers(function, viewport.cursor().line).unwrap_or_default();
    go_or_pick(app, "blocks", &headers, "this line names no block")
}

fn copy_line(app: &mut App) {
    let viewport = app.viewport();
    match viewport.cursor_side().and_then(|side| side.line(viewport.cursor().line)) {
        Some(line) if viewport.cursor_fold().is_none() => {
            app.emit(Effect::Copy(line.text().trim().into()));
            app.say(Tone::Good, "copied the line");
        }
        _ => {
            refusals::no_instruction(app);
        }
    }
}
