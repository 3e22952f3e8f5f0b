//! The pass that last changed each line.

use ratatui::text::Span;

use super::{Column, GutterRow};
use crate::trace::StageIdx;
use crate::ui::lines::blank;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::{Pane, shorten};

struct Blame {
    label_width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    let mut longest = 0;
    if view.scene.blame.is_some() && view.shows(Pane::Right) {
        let right = &view.scene.right;
        for stage in right.timeline.changed_stages().take_while(|&stage| stage <= right.at) {
            longest = longest.max(right.timeline.stages[stage].label().len());
        }
    }
    Box::new(Blame { label_width: longest.min(view.width / 3) })
}

impl Column for Blame {
    fn width(&self) -> usize {
        if self.label_width == 0 { 0 } else { self.label_width + 1 }
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let Some(stage) = blamed_stage(view, row) else {
            spans.push(blank(self.width()).style(view.painter.style(Role::Dim)));
            return;
        };
        let side = row.shown.side;
        let label = shorten(&side.timeline.stages[stage].label(), self.label_width);
        let role = if stage == side.at { Role::Changed } else { Role::Dim };
        spans.push(view.painter.span(role, format!("{label:0$} ", self.label_width)));
    }
}

fn blamed_stage(view: &PaneView, row: GutterRow) -> Option<StageIdx> {
    if row.shown.pane != Pane::Right {
        return None;
    }
    view.scene.blame.as_ref()?.get(row.line?).copied()
}
