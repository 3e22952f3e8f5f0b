//! A rail from each branch to its target. Those of the cursor's row are lit.

use ratatui::text::Span;

use super::{Column, GutterRow, is_roomy};
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;

struct Branches {
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    let rails = view.sides.iter().flat_map(|shown| &shown.side.branch_rails);
    let needed = rails.map(|rail| rail.column + 1).max().unwrap_or(0);
    Box::new(Branches { width: if is_roomy(view) { needed } else { needed.min(1) } })
}

impl Column for Branches {
    fn width(&self) -> usize {
        self.width
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        // In one pane, the rails of the new code run on past the old lines.
        let side = if view.scene.unified { &view.scene.right } else { row.shown.side };
        let cursor = view.app.viewport().cursor_row();
        let mut cells = vec![Span::raw(" "); self.width];
        for rail in &side.branch_rails {
            if rail.column < self.width
                && let Some(glyph) = rail.glyph_on(row.index)
            {
                let role = if rail.from == cursor || rail.to == cursor { Role::BorderFocus } else { Role::Border };
                cells[self.width - 1 - rail.column] = view.painter.span(role, glyph);
            }
        }
        spans.extend(cells);
    }
}
