//! Sets a line of code in cells: folded, indented, scrolled sideways, and cut off at the edge.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthChar;

use super::row::ShownLine;
use super::styles::LineStyles;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{Piece, fold};

const TAB_WIDTH: usize = 4;

struct Glyph {
    x: u16,
    symbol: char,
    style: Style,
    /// The byte of the exact text that it stands for.
    offset: usize,
}

pub struct CodeLine {
    area: Rect,
    glyphs: Vec<Glyph>,
    /// The column after the last glyph.
    end: u16,
    is_cut_off: bool,
}

impl CodeLine {
    pub fn new(area: Rect, line: &ShownLine) -> Option<Self> {
        let side = line.shown.side;
        let source = side.line(line.line)?;
        let text = source.text();
        let styles = LineStyles::new(line, text);
        let is_in_block = side.function().is_some_and(|function| function.block_on_line(line.line).is_some());
        let pieces = match side.function() {
            Some(function) if is_in_block && !line.view.app.switches.exact => {
                fold(source, function.target.architecture, &styles.marks)
            }
            _ => vec![Piece::verbatim(text, 0..text.len())],
        };
        // Comments, and what stands above the first block, are of interest only where they changed.
        let is_aside = side.function().is_some() && (!is_in_block || text.starts_with(';')) && !line.row.is_change();
        let overlay = if is_aside { line.view.painter.style(Role::Dim) } else { Style::new() };

        let indent = if is_in_block { indent_in_block(line, text) } else { 0 };
        let sideways = line.view.app.viewport().sideways();
        let start = area.x + indent.saturating_sub(sideways) as u16;
        let mut code = Self { area, glyphs: Vec::new(), end: start, is_cut_off: false };
        for (symbol, offset) in symbols(&pieces, text.len()).skip(sideways.saturating_sub(indent)) {
            code.push(symbol, styles.by_byte[offset].patch(overlay), offset);
            if code.is_cut_off {
                break;
            }
        }
        Some(code)
    }

    fn push(&mut self, symbol: char, style: Style, offset: usize) {
        let width = symbol.width().unwrap_or(0) as u16;
        if width == 0 {
            return;
        }
        if self.end + width > self.area.right() {
            self.is_cut_off = true;
            return;
        }
        self.glyphs.push(Glyph { x: self.end, symbol, style, offset });
        self.end += width;
    }

    /// The indent counts as the first byte.
    pub fn offset_at(&self, x: u16) -> Option<usize> {
        if x < self.area.x || x >= self.end {
            return None;
        }
        Some(self.glyphs.iter().rfind(|glyph| glyph.x <= x).map_or(0, |glyph| glyph.offset))
    }

    pub fn draw(&self, buffer: &mut Buffer, painter: &Painter) {
        for glyph in &self.glyphs {
            buffer[(glyph.x, self.area.y)].set_char(glyph.symbol).set_style(glyph.style);
        }
        if self.is_cut_off && self.area.width > 0 {
            buffer[(self.area.right() - 1, self.area.y)].set_char('…').set_style(painter.style(Role::Dim));
        }
    }
}

fn indent_in_block(line: &ShownLine, text: &str) -> usize {
    let is_in_bundle = line.shown.side.instr(line.line).is_some_and(|(stage, at)| stage.function.bundle_head(at) != at);
    if text.starts_with("bb.") {
        0
    } else if is_in_bundle {
        3
    } else {
        1
    }
}

/// Each character with the byte of the exact text that it stands for. It is lazy, since a line may be huge.
fn symbols<'a>(pieces: &'a [Piece], text_length: usize) -> impl Iterator<Item = (char, usize)> + 'a {
    let in_piece = move |piece: &'a Piece| {
        let is_verbatim = piece.text.len() == piece.source.len();
        piece.text.char_indices().map(move |(within, symbol)| {
            // All of `s[4:5]` stands for the first letter of `$sgpr4_sgpr5`, and takes its colour.
            let offset = piece.source.start + if is_verbatim { within } else { 1 };
            (symbol, offset.min(text_length - 1))
        })
    };
    pieces.iter().flat_map(in_piece).flat_map(|(symbol, offset)| match symbol {
        '\t' => std::iter::repeat_n((' ', offset), TAB_WIDTH),
        _ => std::iter::repeat_n((symbol, offset), 1),
    })
}
