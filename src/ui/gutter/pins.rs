//! A lane strip for each pinned value, in the pin's colour.

use ratatui::text::Span;

use super::{Column, GutterRow};
use crate::analysis::Cell;
use crate::ui::lines::blank;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::glyphs;

struct Pins {
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    // Each side has the same pins, though in other registers.
    let width = match view.sides.iter().find(|shown| shown.side.analysed.is_some()) {
        Some(shown) => shown.pins.iter().map(|pin| pin.value.lane_count + 1).sum(),
        None => 0,
    };
    Box::new(Pins { width })
}

impl Column for Pins {
    fn width(&self) -> usize {
        self.width
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let (Some(stage), Some(line)) = (&row.shown.side.analysed, row.line) else {
            spans.push(blank(self.width));
            return;
        };
        for pin in &row.shown.pins {
            for cell in pin.value.cells_on_line(stage, line) {
                let is_dead = matches!(cell, Cell::Dead | Cell::WrittenDead);
                let role = if is_dead { Role::LaneDead } else { Role::of_pin(pin.colour) };
                spans.push(view.painter.span(role, glyphs::cell(cell)));
            }
            spans.push(blank(1));
        }
    }
}
