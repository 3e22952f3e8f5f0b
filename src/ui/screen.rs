//! Shares the screen out among the panels, and hands each key and click to the one that it is for.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect, Size};
use ratatui::widgets::{Block, Paragraph, Widget, Wrap};

use super::keys::Press;
use super::painter::Painter;
use super::panel::{Dock, Next, Panel, Popup, PopupRoom, Response};
use super::theme::Role;
use super::widgets::Picker;
use super::{hints, panels};
use crate::app::{Action, App, Direction, List};
use crate::view::{Tone, glyphs};

const LEAST_SIZE: Size = Size { width: 30, height: 9 };
const WHEEL_ROWS: isize = 3;

struct PlacedPanel {
    panel: Box<dyn Panel>,
    /// `None` while it is hidden.
    area: Option<Rect>,
}

pub struct Screen {
    panels: Vec<PlacedPanel>,
    popup: Option<Box<dyn Popup>>,
    area: Rect,
}

/// Showing.
impl Screen {
    pub fn new() -> Self {
        let panels = panels::all().into_iter().map(|panel| PlacedPanel { panel, area: None }).collect();
        Self { panels, popup: None, area: Rect::ZERO }
    }

    pub fn lay_out(&mut self, area: Rect, app: &mut App, painter: &Painter) {
        self.area = area;
        if self.is_too_small() {
            for placed in &mut self.panels {
                placed.area = None;
            }
            return;
        }
        // The last line is for hints.
        let mut free = Rect { height: area.height - 1, ..area };
        for placed in &mut self.panels {
            placed.area = carve(&mut free, placed.panel.dock(area, app, painter));
            if let Some(own) = placed.area {
                placed.panel.lay_out(own, app, painter);
            }
        }
        let room = self.popup_room();
        if let Some(popup) = &mut self.popup {
            popup.lay_out(room, app, painter);
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, app: &App, painter: &Painter) {
        Block::new().style(painter.style(Role::Text)).render(self.area, buffer);
        if self.is_too_small() {
            Paragraph::new("The terminal is too small for mirdbg.").wrap(Wrap { trim: true }).render(self.area, buffer);
            return;
        }
        for placed in &self.panels {
            if let Some(area) = placed.area {
                placed.panel.draw(area, buffer, app, painter);
            }
        }
        let bottom_line = self.popup_room().bottom_line;
        if let Some(popup) = &self.popup {
            hints::draw(popup.hints(painter), bottom_line, buffer, painter);
            popup.draw(buffer, painter);
        } else {
            hints::draw(hints::for_code(app, painter, self.area), bottom_line, buffer, painter);
        }
        if !painter.unicode {
            replace_with_ascii(buffer);
        }
    }

    /// As it was last laid out.
    pub fn area(&self) -> Rect {
        self.area
    }

    pub fn caret(&self) -> Option<Position> {
        if self.is_too_small() { None } else { self.popup.as_ref()?.caret() }
    }

    fn is_too_small(&self) -> bool {
        self.area.width < LEAST_SIZE.width || self.area.height < LEAST_SIZE.height
    }

    fn popup_room(&self) -> PopupRoom {
        let [_, body, bottom_line] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(self.area);
        PopupRoom { body, bottom_line }
    }
}

/// Keys and the mouse.
impl Screen {
    pub fn has_popup(&self) -> bool {
        self.popup.is_some()
    }

    pub fn offer(&mut self, list: List) {
        self.popup = Some(Box::new(Picker::new(list)));
    }

    pub fn press(&mut self, press: Press, app: &mut App) {
        if let Some(popup) = &mut self.popup
            && press.action != Some(Action::Suspend)
        {
            let next = popup.press(press, app);
            self.go_on_to(next);
        } else if let Some(action) = press.action {
            self.act(action, app);
        } else {
            app.say(Tone::Dim, format!("`{}` is not bound to anything; {{help}} lists the keys", press.key));
        }
        app.refresh();
    }

    pub fn mouse(&mut self, mouse: MouseEvent, app: &mut App) {
        let position = Position::new(mouse.column, mouse.row);
        let is_shifted = mouse.modifiers.contains(KeyModifiers::SHIFT);
        match mouse.kind {
            MouseEventKind::ScrollDown => self.wheel(position, Direction::Forward, is_shifted, app),
            MouseEventKind::ScrollUp => self.wheel(position, Direction::Backward, is_shifted, app),
            MouseEventKind::ScrollRight if !self.has_popup() => app.scroll_sideways(Direction::Forward),
            MouseEventKind::ScrollLeft if !self.has_popup() => app.scroll_sideways(Direction::Backward),
            MouseEventKind::Down(MouseButton::Left) => self.click(position, app),
            _ => {}
        }
        app.refresh();
    }

    fn act(&mut self, action: Action, app: &mut App) {
        app.begin(action);
        for placed in &mut self.panels {
            match placed.panel.act(action, app) {
                Response::NotMine => {}
                Response::Done => return,
                Response::Open(popup) => {
                    self.popup = Some(popup);
                    return;
                }
            }
        }
    }

    fn wheel(&mut self, position: Position, direction: Direction, is_sideways: bool, app: &mut App) {
        let rows = match direction {
            Direction::Forward => WHEEL_ROWS,
            Direction::Backward => -WHEEL_ROWS,
        };
        app.touch();
        if let Some(popup) = &mut self.popup {
            popup.scroll(rows);
        } else if let Some(action) = self.panel_at(position).and_then(|panel| panel.wheel_action(direction)) {
            self.act(action, app);
        } else if is_sideways {
            app.scroll_sideways(direction);
        } else {
            app.move_cursor(|viewport| viewport.scroll_by(rows));
        }
    }

    fn click(&mut self, position: Position, app: &mut App) {
        let is_too_small = self.is_too_small();
        if let Some(popup) = &mut self.popup {
            // A popup that is not shown has nothing to click on.
            let next = if is_too_small { Next::Close } else { popup.click(position, app) };
            self.go_on_to(next);
            return;
        }
        app.touch();
        if let Some(panel) = self.panel_at(position) {
            panel.click(position, app);
        }
    }

    fn panel_at(&mut self, position: Position) -> Option<&mut Box<dyn Panel>> {
        let placed = self.panels.iter_mut().find(|placed| placed.area.is_some_and(|area| area.contains(position)))?;
        Some(&mut placed.panel)
    }

    fn go_on_to(&mut self, next: Next) {
        match next {
            Next::Stay => {}
            Next::Close => self.popup = None,
            Next::Replace(popup) => self.popup = Some(popup),
        }
    }
}

/// Cuts a panel's room off what is still free.
fn carve(free: &mut Rect, dock: Dock) -> Option<Rect> {
    let mut own = *free;
    match dock {
        Dock::Hidden => return None,
        Dock::Top(rows) => {
            own.height = rows.min(free.height);
            free.y += own.height;
            free.height -= own.height;
        }
        Dock::Bottom(rows) => {
            own.height = rows.min(free.height);
            free.height -= own.height;
            own.y = free.bottom();
        }
        Dock::Left(columns) => {
            own.width = columns.min(free.width);
            free.x += own.width;
            free.width -= own.width;
        }
        Dock::Rest => *free = Rect::ZERO,
    }
    Some(own)
}

fn replace_with_ascii(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        if !cell.symbol().is_ascii() {
            cell.set_char(cell.symbol().chars().next().map_or(' ', glyphs::ascii));
        }
    }
}
