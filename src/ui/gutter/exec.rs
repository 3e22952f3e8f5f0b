//! The exec mask: a rail for each enclosing region, the mask's label, and whether the instruction depends on it.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, spaced};
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::{ExecGutter, shorten};

struct Exec {
    rails_width: usize,
    label_width: usize,
    dependence_width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    let columns = view.columns();
    Box::new(Exec { rails_width: columns.rails, label_width: columns.mask, dependence_width: columns.dependence })
}

impl Column for Exec {
    fn topic(&self) -> Topic {
        Topic::Exec
    }

    fn width(&self) -> usize {
        spaced(self.rails_width) + spaced(self.label_width) + spaced(self.dependence_width)
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        if self.label_width == 0 {
            return Vec::new();
        }
        vec![Head { offset: self.rails_width as isize, name: view.painter.span(Role::Dim, " exec ") }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let Some(gutter) = gutter_of(row) else { return };
        if self.rails_width > 0 {
            // Deeper than there is room for, the innermost rails are the ones to keep.
            let excess = gutter.rails.chars().count().saturating_sub(self.rails_width);
            let rails: String = gutter.rails.chars().skip(excess).collect();
            spans.push(view.painter.span(Role::Rail, format!("{rails:0$} ", self.rails_width)));
        }
        if self.label_width > 0 {
            let label = shorten(&gutter.label(self.label_width), self.label_width);
            spans.push(view.painter.span(Role::of_exec(gutter.kind), format!("{label:0$} ", self.label_width)));
        }
        if self.dependence_width > 0 {
            spans.push(view.painter.span(Role::Dim, gutter.dependence));
        }
    }
}

fn gutter_of(row: GutterRow) -> Option<ExecGutter> {
    let (stage, line) = row.marked_line()?;
    ExecGutter::of(stage, line)
}
