//! All that llc said, and all that mirdbg assumed.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::app::{Action, App};
use crate::load::Loaded;
use crate::ui::painter::Painter;
use crate::ui::panel::Response;
use crate::ui::widgets::{Reader, wrap_for_page};
use crate::view::{Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Messages => open_messages(app),
        _ => Response::NotMine,
    }
}

fn open_messages(app: &mut App) -> Response {
    if texts(app.session().latest_attempt()).is_empty() {
        app.say(Tone::Dim, "there are no messages");
        return Response::Done;
    }
    Response::open(Reader::new("messages", page))
}

fn page(room: Rect, app: &App, painter: &Painter) -> Vec<Line<'static>> {
    texts(app.session().latest_attempt()).iter().flat_map(|text| wrap_for_page(text, room, painter)).collect()
}

fn texts(loaded: &Loaded) -> Vec<Text> {
    let mut texts = Vec::new();
    if let Some(error) = &loaded.error {
        texts.extend(error.lines().map(|line| Text::new(Tone::Error, line)));
    }
    for diagnostic in loaded.run.all_diagnostics() {
        let tone = if diagnostic.expected { Tone::Note } else { Tone::Error };
        let function = diagnostic.function.as_ref().map(|name| format!(" (@{name})")).unwrap_or_default();
        let speaker = if diagnostic.is_second_opinion { "llc, which mirdbg asked to verify" } else { "llc" };
        texts.push(Text::new(tone, format!("{speaker}: {}{function}", diagnostic.message)));
        for line in &diagnostic.detail {
            texts.push(Text::new(Tone::Dim, line));
        }
    }
    for notice in &loaded.info.notices {
        texts.push(Text::new(Tone::Note, "note: ").and(Tone::Plain, notice));
    }
    texts
}
