//! One line of a pane on the screen: the gutter, two signs, and the code or a note.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::line::{CodeLine, ShownLine};
use super::{PaneView, ShownSide, notes};
use crate::app::VisibleRow;
use crate::diff::{Change, Row};
use crate::mir::LineIdx;
use crate::ui::gutter::{Gutter, GutterRow, Marks};
use crate::ui::legend::Topic;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{Pane, RowIdx, glyphs, is_move_note};

pub struct RowLayout {
    pub area: Rect,
    pub pane: Pane,
    pub index: RowIdx,
    /// All that stands before the code.
    margin: Vec<Marks>,
    code_area: Rect,
    /// A background, and what it covers.
    tint: Option<(Role, Rect)>,
    content: Content,
}

enum Content {
    Nothing,
    Code(CodeLine),
    Note(Span<'static>),
}

impl RowLayout {
    /// One for each of `areas`. A wrapped row has several.
    pub fn all_of(areas: &[Rect], view: &PaneView, gutter: &Gutter, visible: &VisibleRow) -> Vec<Self> {
        let index = visible.index;
        let Some(row) = view.scene.rows.get(index) else { return Vec::new() };
        let shown = view.sides.iter().find(|shown| shown.pane.line_in(row).is_some()).unwrap_or(view.main_side());
        let has_cursor = view.has_cursor() && index == view.app.viewport().cursor_row();
        let note = match visible.fold {
            Some(fold) => Some(notes::for_fold(view, fold)),
            None if view.scene.is_unified() && is_move_note(row) => notes::for_move(view, index, row),
            None => None,
        };
        let line = if note.is_some() { None } else { shown.pane.line_in(row) };
        let mut contents = Vec::from_iter(note.map(Content::Note));
        if line.is_some()
            && let Some(set) = view.scene.set_line(row, shown.pane)
        {
            let code = CodeLine::all_of(&ShownLine { view, shown, row, set, has_cursor }, visible.height);
            contents.extend(code.into_iter().map(Content::Code));
        }

        let mut contents = contents.into_iter();
        let mut layouts = Vec::new();
        for (position, &area) in areas.iter().enumerate() {
            let content = contents.next().unwrap_or(Content::Nothing);
            let is_first = position == 0;
            let gutter_row = match visible.fold {
                // Only the rails that come out below the fold are drawn beside it.
                Some(fold) => GutterRow { shown, index: fold.rows.end - 1, line: None, is_below_row: true },
                None if is_first => GutterRow { shown, index, line, is_below_row: false },
                None => GutterRow { shown, index, line: None, is_below_row: true },
            };
            let mut margin = gutter.marks(view, gutter_row);
            margin.extend(signs(view, gutter_row, row, has_cursor && is_first, &content));

            let margin_width: usize = margin.iter().flat_map(|marks| &marks.spans).map(Span::width).sum();
            let margin_width = (margin_width as u16).min(area.width);
            let code_area = Rect { x: area.x + margin_width, width: area.width - margin_width, ..area };
            let tint = match (row.change, &content) {
                _ if has_cursor => Some((Role::Cursor, area)),
                (Change::Added, Content::Code(_)) => Some((Role::AddedLine, code_area)),
                (Change::Removed, Content::Code(_)) => Some((Role::RemovedLine, code_area)),
                _ => None,
            };
            layouts.push(Self { area, pane: shown.pane, index, margin, code_area, tint, content });
        }
        layouts
    }

    /// The byte of the line's exact text that a column of the screen shows.
    pub fn offset_at(&self, x: u16) -> Option<usize> {
        let Content::Code(code) = &self.content else { return None };
        code.offset_at(x.checked_sub(self.code_area.x)?.into())
    }

    /// What it shows under each topic.
    pub fn marks(&self) -> Vec<(Topic, String)> {
        let mut marks = Vec::new();
        for own in &self.margin {
            marks.push((own.topic, own.spans.iter().map(|span| &*span.content).collect()));
        }
        match &self.content {
            Content::Nothing => {}
            Content::Code(code) => marks.push((Topic::Shortening, code.text())),
            Content::Note(note) => marks.push((Topic::Shortening, note.content.to_string())),
        }
        marks
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        Line::from_iter(self.margin.iter().flat_map(|marks| marks.spans.iter().cloned())).render(self.area, buffer);
        if let Some((role, area)) = self.tint {
            buffer.set_style(area, painter.style(role));
        }
        match &self.content {
            Content::Nothing => {}
            Content::Code(code) => code.draw(self.code_area, buffer),
            Content::Note(note) => note.render(self.code_area, buffer),
        }
    }
}

/// One for a finding, the cursor or a marked source line, and one for the change.
fn signs(view: &PaneView, at: GutterRow, row: &Row, has_cursor: bool, content: &Content) -> [Marks; 2] {
    let finding = at.line.and_then(|line| finding_sign(view, at.shown, line));
    let marked_line = view.app.marked_source_line();
    let cursor = match (at.line, marked_line) {
        _ if has_cursor => view.painter.span(Role::Title, "▸"),
        (Some(line), Some(marked)) if at.shown.side.location(line).involves(marked) => {
            view.painter.span(Role::Note, "»")
        }
        _ => view.painter.span(Role::Title, " "),
    };
    let (topic, sign) = match (at.line, content) {
        (Some(_), _) => (Topic::Changes, change_sign(view.scene.is_unified(), at.shown.pane, row)),
        (None, Content::Code(_)) => (Topic::Shortening, '↳'),
        (None, _) => (Topic::Changes, ' '),
    };
    [
        Marks { topic: Topic::Findings, spans: vec![finding.unwrap_or(cursor)] },
        Marks { topic, spans: vec![view.painter.span(Role::of_sign(sign), sign)] },
    ]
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

pub fn change_sign(is_unified: bool, pane: Pane, row: &Row) -> char {
    let is_old_form = is_unified && pane == Pane::Left;
    match glyphs::change(row) {
        '~' | '^' | '#' if is_old_form => '-',
        sign => sign,
    }
}
