//! Opens the input in the user's editor.

use crate::app::{Action, App, Effect};
use crate::ui::panel::Response;
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Edit => open_editor(app, None),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// At what most needs an edit: the line that llc refuses, else `line_in_view`, else the instruction under the cursor.
pub fn open_editor(app: &mut App, line_in_view: Option<usize>) {
    let Some(path) = app.session().request().input.file() else {
        app.say(Tone::Dim, "the input is no file");
        return;
    };
    let refused = app.session().latest_attempt().run.all_diagnostics().find_map(|diagnostic| diagnostic.file_line);
    let line = refused.or(line_in_view).or(app.detail().file_line).or(function_line(app)).unwrap_or(1);
    app.emit(Effect::Edit { path: path.into(), line });
}

fn function_line(app: &App) -> Option<usize> {
    app.timeline()?.defined_at
}
