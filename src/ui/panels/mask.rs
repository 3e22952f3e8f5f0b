//! The exec mask under the cursor: what formed it, and where it is saved and restored.

use super::refusals;
use crate::analysis::exec::Kind;
use crate::app::{Action, App, List, SceneLine};
use crate::model::mask_steps;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::ui::widgets::listing::line_item;
use crate::view::{Text, Tone};

const NO_EXEC: &str = "this target has no exec mask";

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Partner => go_to_partner(app),
        Action::Explain => return explain(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

fn go_to_partner(app: &mut App) {
    match (partner_line(app), app.viewport().marked_instr()) {
        (Some(partner), _) => app.jump_in_scene(partner),
        (None, None) => {
            refusals::no_instruction(app);
        }
        (None, Some((stage, _))) if stage.exec().is_none() => app.say(Tone::Dim, NO_EXEC),
        (None, Some(_)) => app.say(Tone::Dim, "no save or restore of exec goes with this line"),
    }
}

fn partner_line(app: &App) -> Option<SceneLine> {
    let (stage, at) = app.viewport().marked_instr()?;
    let partner = stage.exec()?.partner(at)?;
    Some(SceneLine { line: app.viewport().cursor_side()?.line_showing(partner)?, ..app.viewport().cursor() })
}

fn explain(app: &mut App) -> Response {
    let viewport = app.viewport();
    let (Some(side), Some((stage, at))) = (viewport.cursor_side(), viewport.marked_instr()) else {
        return refusals::no_instruction(app);
    };
    let Some(exec) = stage.exec() else {
        app.say(Tone::Dim, NO_EXEC);
        return Response::Done;
    };
    let mark = exec.before(at);
    if mark.kind == Kind::Entry {
        app.say(Tone::Dim, "exec is provably the mask that the function was entered with");
        return Response::Done;
    }
    let mut items = Vec::new();
    for step in mask_steps(stage, exec, at) {
        let part = Text::new(Tone::Note, format!("{:10}", step.part));
        items.extend(side.line_showing(step.at).map(|line| line_item(side, viewport.cursor().pane, line, part)));
    }
    if items.is_empty() {
        app.say(Tone::Dim, "exec differs between the paths to here, and no one instruction formed it");
        return Response::Done;
    }
    Response::open(Picker::new(List::new(format!("what formed {}", exec.label(stage, mark)), items)))
}
