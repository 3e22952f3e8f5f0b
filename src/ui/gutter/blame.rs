//! The pass that made or last changed each line.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, spaced};
use crate::model;
use crate::trace::StageIdx;
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::{Pane, shorten};

struct Blame {
    label_width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Blame { label_width: if view.shows(Pane::Right) { view.columns().blame } else { 0 } })
}

impl Column for Blame {
    fn topic(&self) -> Topic {
        Topic::Blame
    }

    fn width(&self) -> usize {
        spaced(self.label_width)
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let name = if view.app.switches.blame == Some(model::Blame::Maker) { " made by " } else { " changed by " };
        vec![Head { offset: 0, name: view.painter.span(Role::Dim, name) }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let Some(stage) = blamed_stage(view, row) else { return };
        let side = row.shown.side;
        let label = shorten(&side.timeline.stages[stage].label(), self.label_width);
        let role = if stage == side.at { Role::Changed } else { Role::Dim };
        spans.push(view.painter.span(role, label));
    }
}

fn blamed_stage(view: &PaneView, row: GutterRow) -> Option<StageIdx> {
    if row.shown.pane != Pane::Right {
        return None;
    }
    view.scene.blame.as_ref()?.get(row.line?).copied()
}
