//! The exec mask: a rail for each enclosing region, the mask's label, and whether the instruction depends on it.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, is_roomy};
use crate::ui::lines::blank;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::{ExecGutter, shorten};

const LEAST_LABEL_WIDTH: usize = "entry".len();
const MOST_SHORT_LABEL_WIDTH: usize = 18;
/// The mark of dependence, and a space after each of the three parts.
const FIXED_WIDTH: usize = 4;

#[derive(Default)]
struct Exec {
    rails_width: usize,
    label_width: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    if !view.has_exec() {
        return Box::new(Exec::default());
    }
    let extent = view.exec_extent();
    let label_width = if extent.whole_label <= view.width / 5 {
        extent.whole_label.max(LEAST_LABEL_WIDTH)
    } else {
        extent.short_label.clamp(LEAST_LABEL_WIDTH, MOST_SHORT_LABEL_WIDTH)
    };
    let most_rails = if is_roomy(view) { 8 } else { 4 };
    // An instruction that changes exec has its mark beside the innermost rail.
    Box::new(Exec { rails_width: (extent.depth + 1).min(most_rails), label_width })
}

impl Column for Exec {
    fn width(&self) -> usize {
        if self.label_width == 0 { 0 } else { self.rails_width + self.label_width + FIXED_WIDTH }
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        if self.width() == 0 {
            return Vec::new();
        }
        vec![Head { offset: self.rails_width as isize, name: view.painter.span(Role::Dim, " exec ") }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let Some(gutter) = gutter_of(row) else {
            spans.push(blank(self.width()));
            return;
        };
        // Deeper than there is room for, the innermost rails are the ones to keep.
        let excess = gutter.rails.chars().count().saturating_sub(self.rails_width);
        let rails: String = gutter.rails.chars().skip(excess).collect();
        let label = shorten(&gutter.label(self.label_width), self.label_width);
        spans.push(view.painter.span(Role::Rail, format!("{rails:0$} ", self.rails_width)));
        spans.push(view.painter.span(Role::of_exec(gutter.kind), format!("{label:0$}", self.label_width)));
        spans.push(view.painter.span(Role::Dim, format!(" {} ", gutter.dependence)));
    }
}

fn gutter_of(row: GutterRow) -> Option<ExecGutter> {
    ExecGutter::of(row.shown.side.analysed.as_ref()?, row.line?)
}
