//! Search within the scene. The code panel marks the matches.

use crate::app::{Action, App, WantedMatch};
use crate::ui::panel::{Next, Response};
use crate::ui::widgets::Prompt;
use crate::view::Search;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Search => return Response::open(Prompt::editing("/", String::new(), start_search)),
        Action::NextMatch => app.go_to_match(WantedMatch::Below),
        Action::PreviousMatch => app.go_to_match(WantedMatch::Above),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// An empty answer repeats the last search.
fn start_search(text: &str, app: &mut App) -> Next {
    if text.is_empty() {
        app.go_to_match(WantedMatch::Below);
    } else {
        app.set_search(Some(Search::new(text)));
        app.go_to_match(WantedMatch::AtOrBelow);
    }
    Next::Close
}
