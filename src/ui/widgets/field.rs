//! One line to type in, after a label.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::{Paragraph, Widget};
use tui_input::{Input, InputRequest};

use crate::ui::painter::Painter;
use crate::ui::theme::Role;

pub struct Field {
    label: &'static str,
    input: Input,
    label_area: Rect,
    text_area: Rect,
    /// The columns of text that are scrolled out to the left.
    scroll: usize,
}

impl Field {
    pub fn new(label: &'static str, text: String) -> Self {
        Self { label, input: Input::new(text), label_area: Rect::ZERO, text_area: Rect::ZERO, scroll: 0 }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn clear(&mut self) {
        self.input.reset();
    }

    /// Says whether the text changed.
    pub fn edit(&mut self, request: InputRequest) -> bool {
        self.input.handle(request).is_some_and(|change| change.value)
    }

    pub fn lay_out(&mut self, area: Rect) {
        let label_width = Constraint::Length(self.label.len() as u16);
        let [label_area, text_area] = Layout::horizontal([label_width, Constraint::Fill(1)]).areas(area);
        self.label_area = label_area;
        self.text_area = text_area;
        // The caret needs a column of its own after the text.
        self.scroll = self.input.visual_scroll(usize::from(text_area.width).saturating_sub(1));
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        painter.span(Role::Key, self.label).render(self.label_area, buffer);
        Paragraph::new(self.text()).scroll((0, self.scroll as u16)).render(self.text_area, buffer);
    }

    pub fn caret(&self) -> Position {
        let column = self.input.visual_cursor().saturating_sub(self.scroll);
        Position::new(self.text_area.x + column as u16, self.text_area.y)
    }
}
