//! Breaks a line of code into rows, between its operands where it can.

use unicode_width::UnicodeWidthChar;

use super::Symbol;

/// Of the rows after the first.
const HANGING_INDENT: usize = 3;

pub fn symbols_width(symbols: &[Symbol]) -> usize {
    symbols.iter().map(|symbol| symbol.glyph.width().unwrap_or(0)).sum()
}

/// The least width at which no word has to be broken.
pub(super) fn least_wrapping_width(symbols: &[Symbol]) -> usize {
    let longest_word = symbols.split(|symbol| symbol.glyph == ' ').map(symbols_width).max().unwrap_or(0);
    symbols_width(symbols).min(HANGING_INDENT + longest_word)
}

/// There is at least one row.
pub fn wrapped(symbols: &[Symbol], width: usize) -> Vec<Vec<Symbol>> {
    let mut rows = Vec::new();
    let mut rest = symbols;
    while !rest.is_empty() || rows.is_empty() {
        let indent = if rows.is_empty() { 0 } else { HANGING_INDENT.min(width / 4) };
        let (taken, after) = rest.split_at(row_length(rest, width - indent));
        let mut row = vec![Symbol::INDENT; indent];
        row.extend_from_slice(taken);
        rows.push(row);
        let spaces = after.iter().take_while(|symbol| symbol.glyph == ' ').count();
        rest = &after[spaces..];
    }
    rows
}

/// Ends a row that is too long with `…`.
pub fn cut_off(row: &mut Vec<Symbol>, width: usize) {
    row.truncate(fitting_count(row, width.saturating_sub(1)));
    row.push(Symbol::ELLIPSIS);
}

fn fitting_count(symbols: &[Symbol], width: usize) -> usize {
    let mut used = 0;
    for (count, symbol) in symbols.iter().enumerate() {
        used += symbol.glyph.width().unwrap_or(0);
        if used > width {
            return count;
        }
    }
    symbols.len()
}

fn row_length(symbols: &[Symbol], width: usize) -> usize {
    // Each row takes at least one, or the line would never end.
    let fitting = fitting_count(symbols, width).max(1);
    if fitting >= symbols.len() {
        return symbols.len();
    }
    let mut last_space = None;
    for position in (1..=fitting).rev() {
        if symbols[position].glyph != ' ' {
            continue;
        }
        // `killed %3` stays together, unless that would waste most of the row.
        if symbols[position - 1].glyph == ',' && position > fitting / 3 {
            return position;
        }
        last_space = last_space.or(Some(position));
    }
    last_space.unwrap_or(fitting)
}
