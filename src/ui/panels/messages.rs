//! All that llc said, and all that mirdbg assumed.

use ratatui::buffer::Buffer;

use crate::app::{Action, App};
use crate::load::Loaded;
use crate::ui::hints::Hint;
use crate::ui::keys::Press;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom, Response};
use crate::ui::widgets::{Page, wrap_for_page};
use crate::view::{Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Messages => open_messages(app),
        _ => Response::NotMine,
    }
}

fn open_messages(app: &mut App) -> Response {
    let texts = texts(app.session().latest_attempt());
    if texts.is_empty() {
        app.say(Tone::Dim, "there are no messages");
        return Response::Done;
    }
    Response::open(Messages { texts, page: Page::default() })
}

fn texts(loaded: &Loaded) -> Vec<Text> {
    let mut texts = Vec::new();
    if let Some(error) = &loaded.error {
        texts.push(Text::new(Tone::Error, error));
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

struct Messages {
    texts: Vec<Text>,
    page: Page,
}

impl Popup for Messages {
    fn press(&mut self, press: Press, _app: &mut App) -> Next {
        self.page.press(press)
    }

    fn scroll(&mut self, rows: isize) {
        self.page.scroll(rows);
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        Page::hints()
    }

    fn lay_out(&mut self, room: PopupRoom, _app: &App, painter: &Painter) {
        let lines = self.texts.iter().flat_map(|text| wrap_for_page(text, room.body, painter)).collect();
        self.page.lay_out(room.body, "messages", lines);
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}
