//! The keys that change how the code is shown.

use crate::app::{Action, App, Viewport};
use crate::model::{Blame, DebugLines};
use crate::ui::panel::Response;
use crate::ui::panels::refusals;
use crate::view::{Tone, counted};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Exact => toggle_exact(app),
        Action::OpenFold => open_fold(app),
        Action::AllFolds => toggle_all_folds(app),
        Action::DebugLines => toggle_debug_lines(app),
        Action::Blame => toggle_blame(app, Blame::LastChange),
        Action::BlameMaker => toggle_blame(app, Blame::Maker),
        Action::Pressure => toggle_pressure(app),
        Action::Unified => toggle_unified(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

fn toggle_exact(app: &mut App) {
    app.switches.exact = !app.switches.exact;
    if app.viewport().scene().is_none_or(|scene| scene.sides().all(|side| side.analysed.is_none())) {
        app.say(Tone::Dim, "this takes effect on MIR; other lines are always exact");
    }
}

fn open_fold(app: &mut App) {
    if app.move_cursor(Viewport::open_nearest_fold) {
        return;
    }
    if app.viewport().has_folds() {
        app.say(Tone::Dim, "no fold is in view; {all-folds} opens all");
    } else {
        app.say(Tone::Dim, "no lines are folded here");
    }
}

fn toggle_all_folds(app: &mut App) {
    let viewport = app.viewport();
    let has_runs_to_fold = viewport.scene().is_some_and(|scene| !scene.folds.all().is_empty());
    // Once the user has opened the last fold by hand, what is left to do is to fold them again.
    let opens = !viewport.are_all_folds_open() && (viewport.has_folds() || !has_runs_to_fold);
    app.move_cursor(|viewport| viewport.set_all_folds_open(opens));
    app.unfold_findings();
    if opens {
        app.say(Tone::Dim, "all lines are shown, in the other passes too");
    } else {
        app.say(Tone::Dim, "long runs of unchanged lines are folded");
    }
}

fn toggle_debug_lines(app: &mut App) {
    if app.switches.debug_lines == DebugLines::Shown {
        app.switches.debug_lines = DebugLines::Hidden;
        app.say(Tone::Dim, "debug instructions are hidden, and not counted");
        return;
    }
    app.switches.debug_lines = DebugLines::Shown;
    let count = app.viewport().scene().map_or(0, |scene| scene.right.hidden_lines.len());
    app.say(Tone::Dim, format!("this stage has {}; they are shown and counted", counted(count, "debug instruction")));
}

fn toggle_blame(app: &mut App, kind: Blame) {
    if app.viewport().scene().is_none() {
        app.say(Tone::Dim, refusals::NO_CODE);
        return;
    }
    app.switches.blame = if app.switches.blame == Some(kind) { None } else { Some(kind) };
}

fn toggle_pressure(app: &mut App) {
    let Some(scene) = app.viewport().scene() else {
        app.say(Tone::Dim, refusals::NO_CODE);
        return;
    };
    if scene.sides().all(|side| side.analysed.is_none()) {
        refusals::no_mir(app);
    } else if scene.gutter_content.pressure.is_empty() {
        app.say(Tone::Dim, refusals::NO_PRESSURE);
    } else {
        app.switches.pressure = Some(scene.layout.columns.pressure.is_empty());
    }
}

/// Going back to what the content would choose leaves the later passes to their content too.
fn toggle_unified(app: &mut App) {
    match app.viewport().scene() {
        Some(scene) if scene.diff.is_some() => {
            let is_wanted = !scene.is_unified();
            app.switches.unified = if is_wanted == scene.layout.is_unified_by_content { None } else { Some(is_wanted) };
        }
        _ => app.say(Tone::Dim, "there is no other stage to show beside this one"),
    }
}
