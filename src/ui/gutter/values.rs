//! What each instruction computed for one thread, and whether the other stage computed the same.

use ratatui::text::Span;

use super::{Column, GutterRow, Head, spaced};
use crate::app::{Runs, ShownStep};
use crate::simulate::Product;
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::in_thread;

struct Values {
    width: usize,
    thread: usize,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Values { width: view.columns().values, thread: view.app.debugger().thread() })
}

impl Column for Values {
    fn topic(&self) -> Topic {
        Topic::Values
    }

    fn width(&self) -> usize {
        spaced(self.width)
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let has_threads =
            view.app.timeline().is_none_or(|timeline| !timeline.hint.likely_architecture().waves.is_empty());
        let name = if has_threads { format!(" thread {} ", self.thread) } else { " values ".into() };
        let name = view.painter.span(Role::Note, name);
        vec![Head { offset: self.width as isize - name.width() as isize, name }]
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let debugger = view.app.debugger();
        let Some((_, at)) = row.marked_instr() else { return };
        let (Some(runs), Some(shown)) = (debugger.runs(), debugger.shown_step(row.shown.pane, at)) else { return };
        let room = self.width - 1;
        let text = match shown.recording.product(shown.at.step) {
            Product::Value(reading) => in_thread(&reading, self.thread, debugger.format(), room),
            Product::Branch { is_taken: true } => "taken".into(),
            Product::Branch { is_taken: false } => "not taken".into(),
            Product::Nothing => return,
        };
        let is_number = !text.starts_with(char::is_alphabetic);
        let (mark, role) = match self.mark(runs, shown) {
            '≠' => ('≠', Role::Error),
            '*' => ('*', Role::Warning),
            ' ' if is_number => (' ', Role::Note),
            mark => (mark, Role::Dim),
        };
        spans.push(view.painter.span(role, format!("{text:>room$}{mark}")));
    }
}

impl Values {
    fn mark(&self, runs: &Runs, shown: ShownStep) -> char {
        if shown.recording.is_guess(shown.at.step) {
            '?'
        } else if shown.is_from_other_round {
            '\''
        } else if runs.differing_threads(shown.at) >> self.thread & 1 == 1 {
            '≠'
        } else if runs.first_difference(shown.at.pane, shown.recording.instr_of(shown.at.step)).is_some() {
            '*'
        } else {
            ' '
        }
    }
}
