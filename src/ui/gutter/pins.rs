//! A lane strip for each pinned value, in the pin's colour.

use ratatui::text::Span;

use super::{Column, GutterRow, spaced};
use crate::analysis::Cell;
use crate::ui::legend::Topic;
use crate::ui::lines::blank;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::lane_strip;

struct Pins {
    widths: Vec<usize>,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Pins { widths: view.columns().pins.clone() })
}

impl Column for Pins {
    fn topic(&self) -> Topic {
        Topic::Lanes
    }

    fn width(&self) -> usize {
        self.widths.iter().copied().map(spaced).sum()
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let Some((stage, line)) = row.marked_line() else { return };
        for (pin, &width) in row.shown.pins.iter().zip(&self.widths) {
            let mut drawn = 0;
            for piece in lane_strip(&pin.value.cells_on_line(stage, line), width) {
                let is_faint = matches!(piece.cell, None | Some(Cell::Dead | Cell::WrittenDead | Cell::Undefined));
                let span =
                    view.painter.span(if is_faint { Role::LaneDead } else { Role::of_pin(pin.colour) }, piece.text);
                drawn += span.width();
                spans.push(span);
            }
            spans.push(blank(spaced(width).saturating_sub(drawn)));
        }
    }
}
