//! The passes of the function in view: a list beside the code, or on a smaller screen a strip above it.

mod column;
mod entries;
mod keys;
mod strip;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, Widget};

pub use entries::shown_verdict;

use crate::app::{Action, App, Choice, Direction};
use crate::ui::lines::padded;
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::theme::Role;

const LEAST_SCREEN_WIDTH_FOR_COLUMN: u16 = 140;

#[derive(Default)]
pub struct PassList {
    /// The user has reversed what the size of the terminal would choose.
    is_flipped: bool,
    is_column: bool,
    layout: PassListLayout,
}

#[derive(Default)]
struct PassListLayout {
    border: Option<Block<'static>>,
    labels: Vec<Label>,
}

/// A row of the column, or an entry of the strip.
#[derive(Default)]
struct Label {
    area: Rect,
    left: Line<'static>,
    right: Line<'static>,
    is_current: bool,
    on_click: Option<Choice>,
}

impl Panel for PassList {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        if action == Action::PassList {
            self.is_flipped = !self.is_flipped;
            return Response::Done;
        }
        keys::act(action, app)
    }

    fn dock(&mut self, screen: Rect, app: &App, _painter: &Painter) -> Dock {
        self.is_column = (screen.width >= LEAST_SCREEN_WIDTH_FOR_COLUMN) != self.is_flipped;
        if self.is_column { Dock::Left(column::width(app, screen.width)) } else { Dock::Top(1) }
    }

    fn lay_out(&mut self, area: Rect, app: &mut App, painter: &Painter) {
        self.layout = if self.is_column {
            column::lay_out(area, app, painter)
        } else {
            strip::lay_out(padded(area), app, painter)
        };
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, _app: &App, painter: &Painter) {
        if let Some(border) = &self.layout.border {
            border.render(area, buffer);
        }
        for label in &self.layout.labels {
            (&label.left).render(label.area, buffer);
            label.right.clone().right_aligned().render(label.area, buffer);
            if label.is_current {
                buffer.set_style(label.area, painter.style(Role::Selection));
            }
        }
    }

    fn click(&mut self, position: Position, app: &mut App) {
        for label in &self.layout.labels {
            if let Some(choice) = &label.on_click
                && label.area.contains(position)
            {
                app.choose(choice.clone());
                return;
            }
        }
    }

    fn wheel_action(&self, direction: Direction) -> Option<Action> {
        match direction {
            Direction::Forward => Some(Action::NextPass),
            Direction::Backward => Some(Action::PreviousPass),
        }
    }
}
