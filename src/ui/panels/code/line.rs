//! Sets a line of code in cells: shortened and wrapped to fit its pane, or whole and scrolled sideways.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthChar;

use super::styles::LineStyles;
use super::{PaneView, ShownSide};
use crate::app::SetLine;
use crate::diff::Row;
use crate::ui::theme::Role;
use crate::view::{CodeText, Importance, Symbol, cut_off, symbols_width};

/// A line with all that decides how it looks.
pub struct ShownLine<'a> {
    pub view: &'a PaneView<'a>,
    pub shown: &'a ShownSide<'a>,
    pub row: &'a Row,
    pub set: SetLine<'a>,
    pub has_cursor: bool,
}

/// What one line of the screen shows of it.
pub struct CodeLine {
    symbols: Vec<(Symbol, Style)>,
}

impl CodeLine {
    /// At most `height` of them.
    pub fn all_of(line: &ShownLine, height: usize) -> Vec<Self> {
        let painter = line.view.painter;
        let text = &line.set.text;
        let styles = LineStyles::new(line);
        // Comments, and what stands above the first block, are of interest only where they changed.
        let is_comment_or_frame = text.target.is_none() || text.line.text().starts_with(';');
        let is_aside = line.shown.side.function().is_some() && is_comment_or_frame && !line.row.is_change();
        let overlay = if is_aside { painter.style(Role::Dim) } else { Style::new() };
        let styled = |symbol: Symbol| match symbol.offset {
            Some(offset) => (symbol, styles.by_byte[offset].patch(overlay)),
            None => (symbol, painter.style(Role::Dim)),
        };
        let rows = rows(line, &styles, height);
        rows.into_iter().map(|row| Self { symbols: row.into_iter().map(styled).collect() }).collect()
    }

    pub fn text(&self) -> String {
        self.symbols.iter().map(|(symbol, _)| symbol.glyph).collect()
    }

    /// The byte of the exact text that this column of the code shows.
    pub fn offset_at(&self, column: usize) -> Option<usize> {
        let mut end = 0;
        for (symbol, _) in &self.symbols {
            end += symbol.glyph.width().unwrap_or(0);
            if column < end {
                return symbol.offset;
            }
        }
        None
    }

    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        let mut x = area.x;
        for (symbol, style) in &self.symbols {
            let width = symbol.glyph.width().unwrap_or(0) as u16;
            if x + width > area.right() {
                return;
            }
            if width > 0 {
                buffer[(x, area.y)].set_char(symbol.glyph).set_style(*style);
            }
            x += width;
        }
    }
}

fn rows(line: &ShownLine, styles: &LineStyles, height: usize) -> Vec<Vec<Symbol>> {
    let layout = &line.view.scene.layout;
    let width = layout.code_width(line.shown.pane);
    let text = &line.set.text;
    let kept = [&text.kept[..], &styles.pointed_out].concat();
    let importance = if text.importance == Importance::Whole { Importance::Whole } else { Importance::Marks };
    let with_pointers = CodeText { kept, importance, ..*text };

    let sideways = line.view.app.viewport().sideways();
    if sideways > 0 {
        let mut row: Vec<Symbol> = with_pointers.whole(layout.brevity).into_iter().skip(sideways).collect();
        if symbols_width(&row) > width {
            cut_off(&mut row, width);
        }
        return vec![row];
    }
    // A fault or a match is brought into view too, but the row does not grow for it, and loses no change to it.
    if !styles.pointed_out.is_empty() {
        let rows = with_pointers.rows(layout.brevity, width, height + 1);
        if rows.len() <= height {
            return rows;
        }
    }
    text.rows(layout.brevity, width, height)
}
