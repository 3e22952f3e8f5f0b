//! A question on the bottom line.

use ratatui::buffer::Buffer;
use ratatui::layout::Position;
use tui_input::InputRequest;

use super::field::Field;
use crate::app::App;
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::lines::padded;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom};
use crate::view::Tone;

/// Gets the answer without the spaces around it. To refuse it, return [`refuse`].
type OnAnswer = fn(&str, &mut App) -> Next;

/// Says why, and leaves the prompt open with its text, to be put right.
pub fn refuse(app: &mut App, reason: impl Into<String>) -> Next {
    app.say(Tone::Warning, reason);
    Next::Stay
}

pub struct Prompt {
    field: Field,
    /// The text is only a suggestion so far, which typing replaces.
    is_suggestion: bool,
    on_answer: OnAnswer,
}

impl Prompt {
    pub fn suggesting(label: &'static str, suggestion: String, on_answer: OnAnswer) -> Self {
        Self { field: Field::new(label, suggestion), is_suggestion: true, on_answer }
    }

    /// Typing adds to `text`.
    pub fn editing(label: &'static str, text: String, on_answer: OnAnswer) -> Self {
        Self { field: Field::new(label, text), is_suggestion: false, on_answer }
    }

    fn edit(&mut self, request: InputRequest) {
        if self.is_suggestion && matches!(request, InputRequest::InsertChar(_)) {
            self.field.clear();
        }
        self.is_suggestion = false;
        self.field.edit(request);
    }
}

impl Popup for Prompt {
    fn press(&mut self, press: Press, app: &mut App) -> Next {
        // The reason for a refusal has been read by now.
        app.remark = None;
        match press.in_field() {
            Some(Typed::Cancel) => return Next::Close,
            Some(Typed::Accept) => return (self.on_answer)(self.field.text().trim(), app),
            Some(Typed::Edit(request)) => self.edit(request),
            Some(Typed::Move(_)) | None => {}
        }
        Next::Stay
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        Vec::new()
    }

    fn lay_out(&mut self, room: PopupRoom, _app: &App, _painter: &Painter) {
        self.field.lay_out(padded(room.bottom_line));
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.field.draw(buffer, painter);
    }

    fn caret(&self) -> Option<Position> {
        Some(self.field.caret())
    }
}
