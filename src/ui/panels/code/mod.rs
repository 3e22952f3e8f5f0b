//! The code: before and after, side by side or in one pane.

mod border;
mod keys;
mod line;
mod row;
mod styles;
mod view;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Flex, Layout, Position, Rect};
use ratatui::text::Span;
use ratatui::widgets::{Block, Paragraph, Widget, Wrap};

pub use view::{PaneView, ShownSide};

use crate::app::{Action, App};
use crate::ui::gutter::Gutter;
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::theme::Role;
use crate::view::Pane;
use row::RowLayout;

const BORDERS: u16 = 2;

#[derive(Default)]
pub struct Code {
    /// Empty while there is no code to show.
    panes: Vec<PaneLayout>,
}

impl Panel for Code {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        keys::act(action, app)
    }

    fn dock(&mut self, _screen: Rect, _app: &App, _painter: &Painter) -> Dock {
        Dock::Rest
    }

    fn lay_out(&mut self, area: Rect, app: &mut App, painter: &Painter) {
        app.set_height(area.height.saturating_sub(BORDERS).into());
        self.panes.clear();
        let Some(scene) = app.viewport().scene() else { return };
        if scene.rows.is_empty() {
            return;
        }
        let mut add = |area: Rect, panes: &[Pane]| {
            let view = PaneView::new(app, scene, painter, panes, area.width.saturating_sub(BORDERS).into());
            self.panes.push(PaneLayout::new(area, &view));
        };
        if scene.left.is_none() {
            add(area, &[Pane::Right]);
        } else if scene.unified {
            add(area, &[Pane::Right, Pane::Left]);
        } else {
            let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
            add(left, &[Pane::Left]);
            add(right, &[Pane::Right]);
        }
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
            if let Some(offset) = row.offset_at(position.x) {
                viewport.select_register_at(offset);
            }
        });
    }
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
        for (offset, name) in gutter.heads(view) {
            // The right half of the border is for the position.
            if offset + name.width() < view.width / 2 {
                heads.push((inner.x + offset as u16, name));
            }
        }
        let visible = view.scene.rows.window(view.app.viewport().top(), inner.height.into());
        let mut rows = Vec::new();
        for ((index, row), area) in visible.zip(inner.rows()) {
            rows.push(RowLayout::new(area, view, &gutter, index, row));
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
    } else if session.info().failed {
        "llc failed before it reached any function.".into()
    } else {
        "This file defines no function.".into()
    }
}
