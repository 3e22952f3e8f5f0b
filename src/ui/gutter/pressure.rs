//! How many registers of each file are live after each instruction.

use ratatui::text::Span;

use super::{Column, GutterRow, Head};
use crate::ui::legend::Topic;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;
use crate::view::PressureColumn;

struct Pressure {
    counts: Vec<PressureColumn>,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    Box::new(Pressure { counts: view.columns().pressure.clone() })
}

fn count_span(view: &PaneView, count: &PressureColumn, text: &str) -> Span<'static> {
    view.painter.span(Role::Pressure, format!("{text:>0$} ", count.digits))
}

impl Column for Pressure {
    fn topic(&self) -> Topic {
        Topic::Pressure
    }

    fn width(&self) -> usize {
        self.counts.iter().map(|count| count.digits + 1).sum()
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let mut heads = Vec::new();
        let mut offset = 0;
        for count in &self.counts {
            heads.push(Head { offset, name: count_span(view, count, count.file.letter) });
            offset += count.digits as isize + 1;
        }
        heads
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let instr = row.marked_instr();
        for count in &self.counts {
            let text = match instr {
                Some((stage, at)) => stage.pressures().after(at).of(count.file).to_string(),
                None => String::new(),
            };
            spans.push(count_span(view, count, &text));
        }
    }
}
