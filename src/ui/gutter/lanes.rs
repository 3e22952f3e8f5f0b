//! The lane strip of the register under the cursor. On the other side, it is that of the register paired with it.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, spaced};
use crate::analysis::Cell;
use crate::model::cells_on_line;
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::lane_strip;

struct Lanes {
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Lanes { width: view.columns().lanes })
}

impl Column for Lanes {
    fn topic(&self) -> Topic {
        Topic::Lanes
    }

    fn width(&self) -> usize {
        spaced(self.width)
    }

    /// In one pane, the old lines may show another register than the new: `%2→%5`.
    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let mut names: Vec<String> =
            view.sides.iter().rev().filter_map(|shown| Some(shown.strip?.short_name())).collect();
        names.dedup();
        if names.is_empty() {
            return Vec::new();
        }
        // The name itself is to start above the first lane.
        vec![Head { offset: -1, name: view.painter.span(Role::LaneLive, format!(" {} ", names.join("→"))) }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let (Some(part), Some((stage, line))) = (row.shown.strip, row.marked_line()) else {
            return;
        };
        for piece in lane_strip(&cells_on_line(stage, line, part), self.width) {
            let role = match piece.cell {
                None | Some(Cell::Undefined) => Role::Faded,
                Some(cell) => Role::of_cell(cell),
            };
            spans.push(view.painter.span(role, piece.text));
        }
    }
}
