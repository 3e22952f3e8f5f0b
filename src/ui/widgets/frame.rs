//! The border around a popup.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::shorten;

/// The border, and a blank column inside it.
const MARGIN: Margin = Margin::new(2, 1);

#[derive(Default)]
pub struct PopupFrame {
    area: Rect,
    title: String,
    footer: String,
}

impl PopupFrame {
    /// The most columns that a popup in this room has for its content.
    pub fn most_width(room: Rect) -> usize {
        room.inner(MARGIN).width.into()
    }

    pub fn most_height(room: Rect) -> usize {
        room.inner(MARGIN).height.into()
    }

    /// In the middle of `room`, around content of this size, or as much of it as fits.
    pub fn around(room: Rect, title: &str, width: usize, height: usize) -> Self {
        let with_margins = |inner: usize, margin: u16| {
            Constraint::Length(u16::try_from(inner).unwrap_or(u16::MAX).saturating_add(2 * margin))
        };
        let outer_width = with_margins(width.max(title.len()), MARGIN.horizontal);
        let area = room.centered(outer_width, with_margins(height, MARGIN.vertical));
        Self { area, title: shorten(title, Self::most_width(area)), footer: String::new() }
    }

    pub fn set_footer(&mut self, footer: String) {
        self.footer = footer;
    }

    pub fn inner(&self) -> Rect {
        self.area.inner(MARGIN)
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        Clear.render(self.area, buffer);
        painter
            .border(Role::BorderFocus)
            .style(painter.style(Role::Popup))
            .title(painter.span(Role::Title, format!(" {} ", self.title)))
            .title_bottom(Line::from(painter.span(Role::Dim, &self.footer)).right_aligned())
            .render(self.area, buffer);
    }
}
