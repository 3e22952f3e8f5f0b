//! Lines to read, in a frame that scrolls if they do not fit.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::PopupFrame;
use crate::app::App;
use crate::ui::hints::Hint;
use crate::ui::keys::{Press, Typed};
use crate::ui::lines::wrap;
use crate::ui::painter::Painter;
use crate::ui::panel::{Next, Popup, PopupRoom};
use crate::view::Text;

/// Longer lines of prose are hard to read.
const MOST_TEXT_WIDTH: usize = 120;

pub fn wrap_for_page(text: &Text, room: Rect, painter: &Painter) -> Vec<Line<'static>> {
    wrap(&painter.line(text), PopupFrame::most_width(room).min(MOST_TEXT_WIDTH), 2)
}

#[derive(Default)]
pub struct Page {
    /// The first line that is shown. Laying out brings it within bounds.
    first_line: usize,
    frame: PopupFrame,
    visible: Vec<Line<'static>>,
}

impl Page {
    pub fn hints() -> Vec<Hint> {
        vec![Hint::fixed("↑↓", "scroll"), Hint::fixed("Esc", "close")]
    }

    pub fn press(&mut self, press: Press) -> Next {
        match press.on_page() {
            Some(Typed::Accept | Typed::Cancel) => return Next::Close,
            Some(Typed::Move(rows)) => self.scroll(rows),
            Some(Typed::Edit(_)) | None => {}
        }
        Next::Stay
    }

    pub fn scroll(&mut self, rows: isize) {
        self.first_line = self.first_line.saturating_add_signed(rows);
    }

    pub fn lay_out(&mut self, room: Rect, title: &str, lines: Vec<Line<'static>>) {
        let width = lines.iter().map(Line::width).max().unwrap_or(0);
        let height = lines.len().min(PopupFrame::most_height(room));
        self.first_line = self.first_line.min(lines.len() - height);
        self.frame = PopupFrame::around(room, title, width, height);
        if height < lines.len() {
            self.frame.set_footer(format!(" {}-{} of {} ", self.first_line + 1, self.first_line + height, lines.len()));
        }
        self.visible = lines.into_iter().skip(self.first_line).take(height).collect();
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.frame.draw(buffer, painter);
        Paragraph::new(self.visible.clone()).render(self.frame.inner(), buffer);
    }
}

/// Gives the lines of a page that has this room.
type Content = fn(Rect, &App, &Painter) -> Vec<Line<'static>>;

/// A popup that is a page and no more.
pub struct Reader {
    title: &'static str,
    content: Content,
    page: Page,
}

impl Reader {
    pub fn new(title: &'static str, content: Content) -> Self {
        Self { title, content, page: Page::default() }
    }
}

impl Popup for Reader {
    fn press(&mut self, press: Press, _app: &mut App) -> Next {
        self.page.press(press)
    }

    fn scroll(&mut self, rows: isize) {
        self.page.scroll(rows);
    }

    fn hints(&self, _painter: &Painter) -> Vec<Hint> {
        Page::hints()
    }

    fn lay_out(&mut self, room: PopupRoom, app: &App, painter: &Painter) {
        self.page.lay_out(room.body, self.title, (self.content)(room.body, app, painter));
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        self.page.draw(buffer, painter);
    }
}
