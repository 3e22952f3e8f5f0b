//! How many registers of each file are live after each instruction.

use ratatui::text::Span;

use super::{Column, GutterRow, Head};
use crate::target::RegisterFile;
use crate::ui::panels::PaneView;
use crate::ui::theme::Role;

const LEAST_PANE_WIDTH: usize = 100;

struct Count {
    file: &'static RegisterFile,
    digits: usize,
}

struct Pressure {
    counts: Vec<Count>,
}

pub(super) fn column(view: &PaneView) -> Box<dyn Column> {
    let is_wanted = (view.width >= LEAST_PANE_WIDTH) != view.app.switches.flip_pressure;
    let mut counts = Vec::new();
    if is_wanted && let Some(any_stage) = view.analysed().next() {
        for file in any_stage.function.target.registers().files() {
            let peak = view.analysed().map(|stage| stage.pressures().peak.of(file)).max().unwrap_or(0);
            if peak > 0 || !file.is_rare {
                counts.push(Count { file, digits: peak.to_string().len() });
            }
        }
    }
    Box::new(Pressure { counts })
}

impl Count {
    fn span(&self, view: &PaneView, text: &str) -> Span<'static> {
        view.painter.span(Role::Pressure, format!("{text:>0$} ", self.digits))
    }
}

impl Column for Pressure {
    fn width(&self) -> usize {
        self.counts.iter().map(|count| count.digits + 1).sum()
    }

    fn heads(&self, view: &PaneView) -> Vec<Head> {
        let mut heads = Vec::new();
        let mut offset = 0;
        for count in &self.counts {
            heads.push(Head { offset, name: count.span(view, count.file.letter) });
            offset += count.digits as isize + 1;
        }
        heads
    }

    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>) {
        let instr = row.line.and_then(|line| row.shown.side.instr(line));
        for count in &self.counts {
            let text = match instr {
                Some((stage, at)) => stage.pressures().after(at).of(count.file).to_string(),
                None => String::new(),
            };
            spans.push(count.span(view, &text));
        }
    }
}
