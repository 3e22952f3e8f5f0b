//! Waits and the memory operations that they are for. Those that go with the cursor's line are pointed out.

use ratatui::text::Span;

use super::{Column, GutterRow, spaced};
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::glyphs;

struct Waits {
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Waits { width: view.columns().waits })
}

impl Column for Waits {
    fn topic(&self) -> Topic {
        Topic::Waits
    }

    fn width(&self) -> usize {
        spaced(self.width)
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let (Some(waits), Some((_, at))) = (row.shown.side.waits(), row.marked_instr()) else { return };
        let glyph = match waits.wait(at) {
            Some(_) => glyphs::WAIT,
            None if !waits.counters_of(at).is_empty() => glyphs::OPERATION,
            None => return,
        };
        let viewport = view.app.viewport();
        let goes_with = |cursor| waits.ends_of(at).contains(&cursor) || waits.ends_of(cursor).contains(&at);
        let is_pointed_out = viewport.cursor().pane == row.shown.pane
            && viewport.marked_instr().is_some_and(|(_, cursor)| goes_with(cursor));
        if is_pointed_out {
            spans.push(view.painter.span(Role::Warning, format!("{glyph}←")));
        } else {
            spans.push(view.painter.span(Role::Dim, glyph));
        }
    }
}
