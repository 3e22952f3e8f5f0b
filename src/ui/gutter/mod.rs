//! The columns to the left of the code.

mod blame;
mod branches;
mod exec;
mod lanes;
mod pins;
mod pressure;

use ratatui::text::Span;

use super::panels::{PaneView, ShownSide};
use crate::mir::LineIdx;
use crate::view::RowIdx;

/// From left to right.
const COLUMNS: &[NewColumn] =
    &[blame::column, exec::column, pressure::column, lanes::column, pins::column, branches::column];

/// Sizes a column for a pane. This happens once for each frame.
type NewColumn = fn(&PaneView) -> Box<dyn Column>;

trait Column {
    /// With the space that follows it. At 0 it is left out.
    fn width(&self) -> usize;

    /// Its names, for the pane's bottom border.
    fn heads(&self, _view: &PaneView) -> Vec<Head> {
        Vec::new()
    }

    /// Adds spans of exactly its width.
    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>);
}

/// The row that a column is drawn for.
#[derive(Clone, Copy)]
pub struct GutterRow<'a> {
    pub shown: &'a ShownSide<'a>,
    pub index: RowIdx,
    /// `None` where only the other side has a line.
    pub line: Option<LineIdx>,
}

struct Head {
    /// From the start of its column.
    offset: isize,
    name: Span<'static>,
}

pub struct Gutter {
    columns: Vec<Box<dyn Column>>,
}

impl Gutter {
    pub fn new(view: &PaneView) -> Self {
        Self { columns: COLUMNS.iter().map(|new_column| new_column(view)).collect() }
    }

    /// Each name, with how far from the start of the gutter it stands.
    pub fn heads(&self, view: &PaneView) -> Vec<(usize, Span<'static>)> {
        let mut heads = Vec::new();
        let mut start: usize = 0;
        for column in &self.columns {
            for head in column.heads(view) {
                heads.push((start.saturating_add_signed(head.offset), head.name));
            }
            start += column.width();
        }
        heads
    }

    pub fn spans(&self, view: &PaneView, row: GutterRow) -> Vec<Span<'static>> {
        let mut spans = Vec::new();
        for column in &self.columns {
            if column.width() > 0 {
                column.draw(view, row, &mut spans);
            }
        }
        spans
    }
}

/// Whether the columns may take their usual widths.
fn is_roomy(view: &PaneView) -> bool {
    view.width >= 70
}
