//! Search within the scene. The code panel marks the matches.

use crate::app::{Action, App, SearchMatch};
use crate::model::Search;
use crate::ui::panel::{Next, Response};
use crate::ui::widgets::Prompt;
use crate::view::{RowIdx, Tone};

/// Which match to go to, seen from the cursor. Past either end, the search goes round.
#[derive(Clone, Copy)]
enum Wanted {
    AtOrBelow,
    Below,
    Above,
}

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Search => return Response::open(Prompt::editing("/", String::new(), start_search)),
        Action::NextMatch => go_to_match(app, Wanted::Below),
        Action::PreviousMatch => go_to_match(app, Wanted::Above),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// An empty answer repeats the last search.
fn start_search(text: &str, app: &mut App) -> Next {
    if text.is_empty() {
        go_to_match(app, Wanted::Below);
    } else {
        app.search = Some(Search::new(text));
        go_to_match(app, Wanted::AtOrBelow);
    }
    Next::Close
}

fn go_to_match(app: &mut App, wanted: Wanted) {
    let (Some(search), Some(_)) = (&app.search, app.viewport().scene()) else {
        app.say(Tone::Dim, "{search} starts a search");
        return;
    };
    let matches = app.viewport().matches(search);
    if matches.is_empty() {
        app.say(Tone::Warning, format!("no match for `{}` at this stage", search.text()));
        return;
    }
    let position = position_of(wanted, &matches, app.viewport().cursor_row());
    app.say(Tone::Dim, format!("match {} of {} for `{}`", position + 1, matches.len(), search.text()));
    let found = &matches[position];
    app.jump_in_scene(found.line);
    app.move_cursor(|viewport| viewport.select_register_at(found.offset));
}

fn position_of(wanted: Wanted, matches: &[SearchMatch], cursor: RowIdx) -> usize {
    match wanted {
        Wanted::AtOrBelow => matches.iter().position(|found| found.row >= cursor).unwrap_or(0),
        Wanted::Below => matches.iter().position(|found| found.row > cursor).unwrap_or(0),
        Wanted::Above => matches.iter().rposition(|found| found.row < cursor).unwrap_or(matches.len() - 1),
    }
}
