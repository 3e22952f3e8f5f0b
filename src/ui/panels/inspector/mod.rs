//! What is known of the cursor's line: all of its text, its marks in words, its operands and its register.

mod marks;
mod operands;
mod register;
mod waits;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::app::App;
use crate::ui::lines::{fit, padded, take_overflow};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, is_low};
use crate::ui::theme::Role;
use crate::view::{Brevity, Importance, Symbol, cut_off, symbols, wrapped};

const GAP: usize = 3;
/// The marks and the register.
const ROWS_OF_WORDS: usize = 2;
const LEAST_HEIGHT_FOR_THE_LINE: u16 = 14;

#[derive(Default)]
pub struct Inspector {
    rows: Vec<Line<'static>>,
}

impl Panel for Inspector {
    fn dock(&mut self, screen: Rect, app: &App, painter: &Painter) -> Dock {
        let width = usize::from(padded(screen).width);
        self.rows.clear();
        if screen.height >= LEAST_HEIGHT_FOR_THE_LINE {
            // The room is kept for all lines of the scene, so that the code stays put as the cursor moves.
            let most_reserved = if is_low(screen) { 2 } else { 3 };
            let usual_width = app.viewport().scene().map_or(0, |scene| scene.usual_line_width);
            let reserved = (usual_width + width / 8).div_ceil(width).clamp(1, most_reserved);
            // A long line may take more, but not the rows that the code needs to show it.
            let viewport = app.viewport();
            let spare = viewport
                .scene()
                .map_or(0, |scene| scene.layout.room.rows.saturating_sub(scene.height_of(viewport.cursor_row())));
            self.rows = whole_line(app, painter, width, reserved, usize::from(screen.height / 3).min(reserved + spare));
            self.rows.resize(self.rows.len().max(reserved), Line::default());
        }
        // On a low screen, the values take the place of the words.
        if !app.switches.values || !is_low(screen) {
            self.rows.extend(words(app, painter, width));
        }
        Dock::Bottom(self.rows.len() as u16)
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, _app: &App, _painter: &Painter) {
        Paragraph::new(self.rows.clone()).render(padded(area), buffer);
    }
}

fn words(app: &App, painter: &Painter, width: usize) -> [Line<'static>; ROWS_OF_WORDS] {
    let mut first = marks::parts(app, painter, width);
    // What a glyph means must be told, if need be at the cost of the register's details.
    let mut second = take_overflow(&mut first, 1, GAP, width);
    second.extend(waits::parts(app, painter));
    second.extend(operands::parts(app, painter));
    second.extend(register::parts(app, painter));
    [fit(first, GAP, width), fit(second, GAP, width)]
}

/// As llc printed it, or with short names of registers if only that fits the rows which are kept for it.
fn whole_line(app: &App, painter: &Painter, width: usize, reserved: usize, most_rows: usize) -> Vec<Line<'static>> {
    let viewport = app.viewport();
    if viewport.cursor_fold().is_some() {
        let advice = painter.keymap.expand("folded lines: {open-fold} opens these, and {all-folds} all");
        return vec![painter.span(Role::Dim, advice).into()];
    }
    let Some(side) = viewport.cursor_side() else { return Vec::new() };
    let Some(text) = side.code_text(viewport.cursor().line, Importance::Whole) else { return Vec::new() };
    let rows_in = |brevity: Brevity| {
        let whole = symbols(text.line, text.target, brevity, &[]);
        let indent = whole.iter().take_while(|symbol| symbol.glyph == ' ').count();
        wrapped(&whole[indent..], width)
    };
    let mut rows = rows_in(Brevity::Exact);
    if rows.len() > reserved && !app.switches.exact {
        rows = rows_in(Brevity::ShortNames);
    }
    if rows.len() > most_rows {
        rows.truncate(most_rows);
        cut_off(&mut rows[most_rows - 1], width);
    }

    let mut styles = painter.syntax(side.stage().form, text.line.text());
    if let Some(span) = viewport.cursor_span() {
        for style in styles.iter_mut().take(span.end).skip(span.start) {
            *style = style.underlined().bold();
        }
    }
    let span = |symbol: &Symbol| {
        Span::styled(symbol.glyph.to_string(), symbol.offset.map_or(painter.style(Role::Dim), |offset| styles[offset]))
    };
    rows.iter().map(|row| row.iter().map(span).collect()).collect()
}
