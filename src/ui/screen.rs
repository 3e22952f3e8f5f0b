//! Lays the screen out, and remembers where things are, for the mouse.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::widgets::{Block, Paragraph, Widget, Wrap};

use super::code::{self, Spot};
use super::painter::Painter;
use super::pass_list::{self, Stop};
use super::theme::Role;
use super::{banner, header, inspector, popups};
use crate::app::{App, Typed};
use crate::view::glyphs;

const LEAST_WIDTH_FOR_TWO_PANES: u16 = 110;
const LEAST_WIDTH_FOR_PASS_LIST: u16 = 140;
const LEAST_SIZE: (u16, u16) = (30, 9);
const WHEEL_ROWS: isize = 3;

pub fn is_narrow(width: u16) -> bool {
    width < LEAST_WIDTH_FOR_TWO_PANES
}

#[derive(Default)]
pub struct Screen {
    stops: Vec<(Rect, Stop)>,
    spots: Vec<Spot>,
    /// Each row of an open list, with how far it is from the selected one.
    choices: Vec<(Rect, isize)>,
    pass_list: Rect,
}

impl Screen {
    pub fn draw(&mut self, frame: &mut Frame, app: &mut App, painter: &Painter) {
        let area = frame.area();
        Block::new().style(painter.style(Role::Text)).render(area, frame.buffer_mut());
        if area.width < LEAST_SIZE.0 || area.height < LEAST_SIZE.1 {
            *self = Self::default();
            return Paragraph::new("The terminal is too small for mirdbg.")
                .wrap(Wrap { trim: true })
                .render(area, frame.buffer_mut());
        }
        let has_list = (area.width >= LEAST_WIDTH_FOR_PASS_LIST) != app.switches.flip_pass_list;
        let mut banner = banner::lines(app, painter, usize::from(area.width) - 2);
        banner.truncate(usize::from(area.height / 4));
        let heights = [1, u16::from(!has_list), 0, banner.len() as u16, 2, 1].map(Constraint::Length);
        let [top, strip, middle, below, details, bottom] =
            Layout::vertical([&heights[..2], &[Constraint::Fill(1)], &heights[3..]].concat()).areas(area);
        let list_width = if has_list { pass_list::width(app, area.width) } else { 0 };
        let [list, panes] = Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(middle);
        app.set_height(usize::from(panes.height.saturating_sub(2)));

        let (buffer, padded) = (frame.buffer_mut(), |area: Rect| area.inner(Margin::new(1, 0)));
        header::draw(top, buffer, app, painter);
        self.pass_list = if has_list { list } else { strip };
        self.stops = if has_list {
            pass_list::draw(list, buffer, app, painter)
        } else {
            pass_list::draw_strip(padded(strip), buffer, app, painter)
        };
        self.spots = code::draw(panes, buffer, app, painter);
        Paragraph::new(banner).render(padded(below), buffer);
        Paragraph::new(inspector::lines(app, painter, usize::from(area.width) - 2)).render(padded(details), buffer);
        header::draw_hints(bottom, buffer, app, painter);
        let drawn = popups::draw(middle.union(strip).union(details), bottom, buffer, app, painter);
        if !painter.unicode {
            for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
                cell.set_char(cell.symbol().chars().next().map_or(' ', glyphs::ascii));
            }
        }
        self.choices = drawn.choices;
        drawn.caret.into_iter().for_each(|caret| frame.set_cursor_position(caret));
    }

    pub fn mouse(&self, mouse: MouseEvent, app: &mut App) {
        let (position, sideways) =
            (Position::new(mouse.column, mouse.row), mouse.modifiers.contains(KeyModifiers::SHIFT));
        let wheel = |down: bool| if down { WHEEL_ROWS } else { -WHEEL_ROWS };
        match (mouse.kind, app.overlay.is_some()) {
            (kind @ (MouseEventKind::ScrollDown | MouseEventKind::ScrollUp), overlaid) => {
                let down = kind == MouseEventKind::ScrollDown;
                app.touch();
                match () {
                    () if overlaid => app.typed(Typed::Move(wheel(down))),
                    () if self.pass_list.contains(position) => {
                        app.act(if down { crate::app::Action::NextPass } else { crate::app::Action::PreviousPass })
                    }
                    () if sideways => app.scroll_sideways(down),
                    () => app.scroll_by(wheel(down)),
                }
            }
            (kind @ (MouseEventKind::ScrollRight | MouseEventKind::ScrollLeft), false) => {
                app.scroll_sideways(kind == MouseEventKind::ScrollRight)
            }
            (MouseEventKind::Down(MouseButton::Left), true) => {
                match self.choices.iter().find(|(area, _)| area.contains(position)) {
                    Some(&(_, distance)) => {
                        [Typed::Move(distance), Typed::Accept].into_iter().for_each(|typed| app.typed(typed))
                    }
                    None => app.typed(Typed::Cancel),
                }
            }
            (MouseEventKind::Down(MouseButton::Left), false) => self.click(position, app),
            _ => {}
        }
    }

    fn click(&self, position: Position, app: &mut App) {
        app.touch();
        match self.stops.iter().find(|(area, _)| area.contains(position)) {
            Some((_, Stop::Stage(stage))) => app.go_to_stage(*stage),
            Some((_, Stop::GoOn)) => app.go_on(),
            None => self
                .spots
                .iter()
                .filter(|spot| spot.area.contains(position))
                .for_each(|spot| app.click(spot.pane, spot.row, spot.offset_at(position.x))),
        }
    }
}
