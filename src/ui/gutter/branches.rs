//! A rail from each branch to its target. Those of the cursor's row are lit.

use ratatui::text::Span;

use super::{Column, GutterRow};
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;

struct Branches {
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Branches { width: view.columns().branches })
}

impl Column for Branches {
    fn topic(&self) -> Topic {
        Topic::Branches
    }

    fn width(&self) -> usize {
        self.width
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        // In one pane, the rails of the new code run on past the old lines.
        let side = if view.scene.is_unified() { &view.scene.right } else { row.shown.side };
        let cursor = view.app.viewport().cursor_row();
        let mut cells = vec![Span::raw(" "); self.width];
        for rail in &side.branch_rails {
            let glyph = if row.is_below_row { rail.glyph_below(row.index) } else { rail.glyph_on(row.index) };
            if rail.column < self.width
                && let Some(glyph) = glyph
            {
                let role = if rail.from == cursor || rail.to == cursor { Role::BorderFocus } else { Role::Border };
                cells[self.width - 1 - rail.column] = view.painter.span(role, glyph);
            }
        }
        spans.extend(cells);
    }
}
