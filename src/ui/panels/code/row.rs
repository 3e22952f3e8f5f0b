//! One row of a pane: the gutter, two signs, and the code.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::line::CodeLine;
use super::{PaneView, ShownSide};
use crate::diff::{Change, Row};
use crate::mir::LineIdx;
use crate::ui::gutter::{Gutter, GutterRow};
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{Pane, RowIdx, glyphs};

/// A line with all that decides how it looks.
pub struct ShownLine<'a> {
    pub view: &'a PaneView<'a>,
    pub shown: &'a ShownSide<'a>,
    pub row: &'a Row,
    pub line: LineIdx,
    pub has_cursor: bool,
}

pub struct RowLayout {
    pub area: Rect,
    pub pane: Pane,
    pub index: RowIdx,
    /// All that stands before the code.
    margin: Line<'static>,
    /// A background, and what it covers.
    tint: Option<(Role, Rect)>,
    code: Option<CodeLine>,
}

impl RowLayout {
    pub fn new(area: Rect, view: &PaneView, gutter: &Gutter, index: RowIdx, row: &Row) -> Self {
        let shown = view.sides.iter().find(|shown| shown.pane.line_in(row).is_some()).unwrap_or(view.main_side());
        let line = shown.pane.line_in(row);
        let has_cursor = view.has_cursor() && index == view.app.viewport().cursor_row();

        let mut margin = Line::from(gutter.spans(view, GutterRow { shown, index, line }));
        let finding = line.and_then(|line| finding_sign(view, shown, line));
        let cursor = view.painter.span(Role::Title, if has_cursor { "▸" } else { " " });
        margin.push_span(finding.unwrap_or(cursor));
        let change = change_sign(view, shown.pane, row);
        margin.push_span(view.painter.span(Role::of_sign(change), change));

        let margin_width = (margin.width() as u16).min(area.width);
        let code_area = Rect { x: area.x + margin_width, width: area.width - margin_width, ..area };
        let tint = match (row.change, line) {
            _ if has_cursor => Some((Role::Cursor, area)),
            (Change::Added, Some(_)) => Some((Role::AddedLine, code_area)),
            (Change::Removed, Some(_)) => Some((Role::RemovedLine, code_area)),
            _ => None,
        };
        let code = line.and_then(|line| CodeLine::new(code_area, &ShownLine { view, shown, row, line, has_cursor }));
        Self { area, pane: shown.pane, index, margin, tint, code }
    }

    /// The byte of the line's exact text that a column of the screen shows.
    pub fn offset_at(&self, x: u16) -> Option<usize> {
        self.code.as_ref()?.offset_at(x)
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        (&self.margin).render(self.area, buffer);
        if let Some((role, area)) = self.tint {
            buffer.set_style(area, painter.style(role));
        }
        if let Some(code) = &self.code {
            code.draw(buffer, painter);
        }
    }
}

/// The gravest finding on the line, else an arrow if the line plays a part in one.
fn finding_sign(view: &PaneView, shown: &ShownSide, line: LineIdx) -> Option<Span<'static>> {
    let on_line = shown.faults.iter().filter(|fault| fault.line == Some(line));
    if let Some(severity) = on_line.map(|fault| fault.severity).max() {
        return Some(view.painter.toned(severity.into(), glyphs::severity(severity)));
    }
    let fault = shown.faults.iter().find(|fault| fault.lines().any(|involved| involved == line))?;
    Some(view.painter.toned(fault.severity.into(), '→'))
}

fn change_sign(view: &PaneView, pane: Pane, row: &Row) -> char {
    if pane.line_in(row).is_none() {
        return ' ';
    }
    let is_old_form = view.scene.unified && pane == Pane::Left;
    match glyphs::change(row) {
        '~' | '^' | '#' if is_old_form => '-',
        sign => sign,
    }
}
