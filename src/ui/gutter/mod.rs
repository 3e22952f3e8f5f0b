//! The columns to the left of the code. The scene's layout has chosen their widths.

mod blame;
mod branches;
mod exec;
mod lanes;
mod pins;
mod pressure;
mod values;
mod waits;

use ratatui::text::Span;

use super::legend::Topic;
use super::lines::blank;
use super::panels::{PaneView, ShownSide};
use crate::analysis::Analysed;
use crate::mir::{InstrIdx, LineIdx};
use crate::view::RowIdx;

/// From left to right.
const COLUMNS: &[NewColumn] = &[
    blame::column,
    exec::column,
    waits::column,
    pressure::column,
    lanes::column,
    pins::column,
    branches::column,
    values::column,
];

/// This is called once for each frame.
type NewColumn = fn(&PaneView) -> Box<dyn Column>;

trait Column {
    /// Under which the help explains its marks.
    fn topic(&self) -> Topic;

    /// With the space that follows it. At 0 it is left out.
    fn width(&self) -> usize;

    /// Its names, for the pane's bottom border.
    fn heads(&self, _view: &PaneView) -> Vec<Head> {
        Vec::new()
    }

    /// Adds spans of at most its width.
    fn draw(&self, view: &PaneView, row: GutterRow, spans: &mut Vec<Span<'static>>);
}

/// What one column shows on one line of the screen.
pub struct Marks {
    pub topic: Topic,
    pub spans: Vec<Span<'static>>,
}

/// The row that a column is drawn for.
#[derive(Clone, Copy)]
pub struct GutterRow<'a> {
    pub shown: &'a ShownSide<'a>,
    pub index: RowIdx,
    /// `None` where only the other side has a line, and beside a fold, a note or the rest of a wrapped line.
    pub line: Option<LineIdx>,
    /// It stands between this row and the next.
    pub is_below_row: bool,
}

impl<'a> GutterRow<'a> {
    fn marked_line(self) -> Option<(&'a Analysed, LineIdx)> {
        self.shown.side.marked_line(self.line?)
    }

    fn marked_instr(self) -> Option<(&'a Analysed, InstrIdx)> {
        self.shown.side.marked_instr(self.line?)
    }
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
            if column.width() == 0 {
                continue;
            }
            for head in column.heads(view) {
                heads.push((start.saturating_add_signed(head.offset), head.name));
            }
            start += column.width();
        }
        heads
    }

    pub fn marks(&self, view: &PaneView, row: GutterRow) -> Vec<Marks> {
        let mut marks = Vec::new();
        for column in &self.columns {
            if column.width() == 0 {
                continue;
            }
            let mut spans = Vec::new();
            column.draw(view, row, &mut spans);
            let drawn: usize = spans.iter().map(Span::width).sum();
            spans.push(blank(column.width().saturating_sub(drawn)));
            marks.push(Marks { topic: column.topic(), spans });
        }
        marks
    }
}

/// The room that a column of this width takes, with the space after it.
fn spaced(width: usize) -> usize {
    if width == 0 { 0 } else { width + 1 }
}
