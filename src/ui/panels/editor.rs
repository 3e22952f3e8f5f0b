//! Opens the input in the user's editor.

use std::path::PathBuf;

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

/// At what most needs an edit: the line that is refused, else `line_in_view`, else the instruction under the cursor.
pub fn open_editor(app: &mut App, line_in_view: Option<usize>) {
    if line_in_view.is_none()
        && let Some((path, line)) = place_in_source(app)
    {
        app.emit(Effect::Edit { path, line });
        return;
    }
    let Some(path) = app.session().request().input.file() else {
        app.say(Tone::Dim, "there is no file to edit; save the input as one, and open that");
        return;
    };
    let refused = app.session().latest_attempt().run.all_diagnostics().find_map(|diagnostic| diagnostic.file_line);
    let line = refused.or(line_in_view).or(app.detail().file_line).or(function_line(app)).unwrap_or(1);
    app.emit(Effect::Edit { path: path.into(), line });
}

/// For a `.mir` or `.ll` file there is none, unless the user has opened the source pane.
fn place_in_source(app: &App) -> Option<(PathBuf, usize)> {
    let info = &app.session().latest_attempt().info;
    if let Some(error) = info.compile_error() {
        return Some((error.file.clone(), error.line));
    }
    if info.build.is_none() && !app.shows_source() {
        return None;
    }
    let position = app.source_position()?;
    Some((app.source_file(position)?.path.clone()?, position.line as usize))
}

fn function_line(app: &App) -> Option<usize> {
    app.timeline()?.defined_at
}
