//! The lane strip of the register under the cursor.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, is_roomy};
use crate::model::cells_on_line;
use crate::target::RegPart;
use crate::ui::lines::blank;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::glyphs;

/// Most registers are no wider, so that the code stays put as the cursor moves.
const USUAL_LANES: usize = 4;

struct Lanes {
    register: Option<RegPart>,
    width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    let register = register_to_show(view);
    if view.analysed().next().is_none() {
        return Box::new(Lanes { register, width: 0 });
    }
    let least_lanes = if !view.has_exec() {
        1
    } else if is_roomy(view) {
        USUAL_LANES
    } else {
        2
    };
    let lanes = register.map_or(0, |part| usize::from(part.lane_count()));
    Box::new(Lanes { register, width: lanes.max(least_lanes) + 1 })
}

fn register_to_show(view: &PaneView) -> Option<RegPart> {
    let viewport = view.app.viewport();
    let part = viewport.cursor_side()?.function()?.strip_part(viewport.cursor_register()?.register)?;
    if usize::from(part.lane_count()) <= USUAL_LANES {
        return Some(part);
    }
    // Two long strips would leave no room for the code. So it is shown in one pane only, and not beside its own pin.
    let cursor_side = view.shown_side(viewport.cursor().pane)?;
    let is_pinned = cursor_side.pins.iter().any(|pin| pin.value.is_held_by(part));
    if is_pinned { None } else { Some(part) }
}

impl Column for Lanes {
    fn width(&self) -> usize {
        self.width
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let Some(part) = self.register else { return Vec::new() };
        // The name itself is to start above the first lane.
        vec![Head { offset: -1, name: view.painter.span(Role::LaneLive, format!(" {} ", part.short_name())) }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let mut cells = Vec::new();
        if let Some(part) = self.register
            && let Some(stage) = &row.shown.side.analysed
            && let Some(line) = row.line
        {
            cells = cells_on_line(stage, line, part);
        }
        for &cell in &cells {
            spans.push(view.painter.span(Role::of_cell(cell), glyphs::cell(cell)));
        }
        spans.push(blank(self.width - cells.len()));
    }
}
