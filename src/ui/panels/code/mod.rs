//! The code: before and after, side by side or in one pane.

mod border;
mod keys;
mod line;
mod notes;
mod row;
mod styles;
mod switches;
mod view;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Flex, Layout, Position, Rect};
use ratatui::text::Span;
use ratatui::widgets::{Block, Paragraph, Widget, Wrap};

pub use row::change_sign;
pub use view::{PaneView, ShownSide};

use crate::app::{Action, App};
use crate::ui::gutter::Gutter;
use crate::ui::legend::Topic;
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::theme::Role;
use crate::view::{Pane, Room};
use row::RowLayout;

const BORDERS: u16 = 2;
/// What the other panels and the borders usually take.
const ROWS_AROUND_CODE: u16 = 9;

#[derive(Default)]
pub struct Code {
    /// Empty while there is no code to show.
    panes: Vec<PaneLayout>,
    screen_height: u16,
}

impl Panel for Code {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        match switches::act(action, app) {
            Response::NotMine => keys::act(action, app),
            response => response,
        }
    }

    fn dock(&mut self, screen: Rect, _app: &App, _painter: &Painter) -> Dock {
        self.screen_height = screen.height;
        Dock::Rest
    }

    fn lay_out(&mut self, area: Rect, app: &mut App, painter: &Painter) {
        app.set_room(Room {
            width: area.width.into(),
            rows: self.screen_height.saturating_sub(ROWS_AROUND_CODE).into(),
        });
        app.set_height(area.height.saturating_sub(BORDERS).into());
        self.panes = lay_out_panes(area, app, painter);
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
        if self.panes.is_empty() {
            draw_empty(area, buffer, app, painter);
        }
        for pane in &self.panes {
            pane.draw(buffer, painter);
        }
    }

    fn click(&mut self, position: Position, app: &mut App) {
        let mut rows = self.panes.iter().flat_map(|pane| &pane.rows);
        let Some(row) = rows.find(|row| row.area.contains(position)) else { return };
        app.move_cursor(|viewport| {
            viewport.go_to_row_in(row.pane, row.index);
            if viewport.cursor_fold().is_some() {
                viewport.open_nearest_fold();
            } else if let Some(offset) = row.offset_at(position.x) {
                viewport.select_operand_at(offset);
            }
        });
    }
}

fn lay_out_panes(area: Rect, app: &App, painter: &Painter) -> Vec<PaneLayout> {
    let Some(scene) = app.viewport().scene() else { return Vec::new() };
    if scene.rows.is_empty() {
        return Vec::new();
    }
    let pane = |area: Rect, panes: &[Pane]| {
        PaneLayout::new(area, &PaneView::new(app, scene, painter, panes, area.width.saturating_sub(BORDERS).into()))
    };
    match scene.layout.left_width {
        None => vec![pane(area, &[Pane::Right, Pane::Left])],
        Some(left_width) => {
            // After the terminal has shrunk, the scene is still that of the old size for a moment.
            let left_width = (left_width as u16).min(area.width * 3 / 4);
            let [left, right] = Layout::horizontal([Constraint::Length(left_width), Constraint::Fill(1)]).areas(area);
            vec![pane(left, &[Pane::Left]), pane(right, &[Pane::Right])]
        }
    }
}

/// What the gutter and the code show under each topic, line by line.
pub fn marks_on_screen(app: &App, painter: &Painter) -> Vec<(Topic, String)> {
    let Some(scene) = app.viewport().scene() else { return Vec::new() };
    let area = Rect::new(0, 0, scene.layout.room.width as u16, app.viewport().height() as u16 + BORDERS);
    let panes = lay_out_panes(area, app, painter);
    panes.iter().flat_map(|pane| &pane.rows).flat_map(RowLayout::marks).collect()
}

struct PaneLayout {
    area: Rect,
    border: Block<'static>,
    /// The names of the gutter's columns, each with the screen column at which it starts.
    heads: Vec<(u16, Span<'static>)>,
    rows: Vec<RowLayout>,
}

impl PaneLayout {
    fn new(area: Rect, view: &PaneView) -> Self {
        let border = border::around(view);
        let inner = border.inner(area);
        let gutter = Gutter::new(view);
        let mut heads = Vec::new();
        let mut end = 0;
        for (offset, name) in gutter.heads(view) {
            // The name of a narrow column may reach into the next.
            let start = offset.max(end);
            end = start + name.width();
            // The right half of the border is for the position.
            if end < view.width / 2 {
                heads.push((inner.x + start as u16, name));
            }
        }
        let mut areas = inner.rows();
        let mut rows = Vec::new();
        for visible in view.app.viewport().visible_rows() {
            let own: Vec<Rect> = areas.by_ref().take(visible.height).collect();
            rows.extend(RowLayout::all_of(&own, view, &gutter, &visible));
        }
        Self { area, border, heads, rows }
    }

    fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        (&self.border).render(self.area, buffer);
        let inner = self.border.inner(self.area);
        for (x, name) in &self.heads {
            buffer.set_span(*x, inner.bottom(), name, inner.width);
        }
        for row in &self.rows {
            row.draw(buffer, painter);
        }
    }
}

fn draw_empty(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
    let border = painter.border(Role::BorderFocus);
    let [middle] = Layout::vertical([Constraint::Length(3)]).flex(Flex::Center).areas(border.inner(area));
    border.render(area, buffer);
    Paragraph::new(painter.span(Role::Dim, why_empty(app))).centered().wrap(Wrap { trim: true }).render(middle, buffer);
}

fn why_empty(app: &App) -> String {
    let session = app.session();
    if app.is_busy() || !session.shown().done {
        format!("Reading {}…", session.request().input.name())
    } else if app.viewport().scene().is_some() {
        "This function has no code at this stage.".into()
    } else if session.info().compile_error().is_some() {
        "The source does not compile.".into()
    } else if session.info().failed {
        "llc failed before it reached any function.".into()
    } else {
        "This file defines no function.".into()
    }
}
