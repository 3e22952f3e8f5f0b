//! Makes styled lines fit their room.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

/// Less a column on either side.
pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

pub fn blank(width: usize) -> Span<'static> {
    Span::raw(" ".repeat(width))
}

/// The space between the parts of the top or the bottom line.
pub fn bar_gap(area: Rect) -> usize {
    if area.width < 100 { 2 } else { 3 }
}

/// A piece of a line that may be left out.
pub struct Part {
    /// The highest is the first to go.
    rank: u8,
    line: Line<'static>,
}

impl Part {
    pub fn new(rank: u8, line: impl Into<Line<'static>>) -> Self {
        Self { rank, line: line.into() }
    }
}

/// Joins as many parts as fit. Of parts with the same rank, the last goes first.
pub fn fit(mut parts: Vec<Part>, gap: usize, width: usize) -> Line<'static> {
    parts.retain(|part| part.line.width() > 0);
    while parts.len() > 1 && joined_width(&parts, gap) > width {
        let least_needed = (0..parts.len()).max_by_key(|&position| parts[position].rank).unwrap_or(0);
        parts.remove(least_needed);
    }
    let mut line = Line::default();
    for part in parts {
        if !line.spans.is_empty() {
            line.push_span(blank(gap));
        }
        line.extend(part.line.spans);
    }
    line
}

/// Takes out the parts of at most this rank that would not fit even without all others.
pub fn take_overflow(parts: &mut Vec<Part>, rank: u8, gap: usize, width: usize) -> Vec<Part> {
    let mut overflow = Vec::new();
    let mut used = 0;
    for part in std::mem::take(parts) {
        if part.rank <= rank && used > 0 && used + part.line.width() > width {
            overflow.push(part);
            continue;
        }
        if part.rank <= rank {
            used += part.line.width() + gap;
        }
        parts.push(part);
    }
    overflow
}

fn joined_width(parts: &[Part], gap: usize) -> usize {
    parts.iter().map(|part| part.line.width()).sum::<usize>() + gap * (parts.len() - 1)
}

#[derive(Clone, Copy)]
struct StyledChar {
    symbol: char,
    style: Style,
}

/// Breaks a line at spaces, or anywhere if it has none. Later rows are indented.
pub fn wrap(line: &Line<'_>, width: usize, indent: usize) -> Vec<Line<'static>> {
    let mut chars = Vec::new();
    for span in &line.spans {
        chars.extend(span.content.chars().map(|symbol| StyledChar { symbol, style: span.style }));
    }
    let mut rows = Vec::new();
    let mut rest = &chars[..];
    while !rest.is_empty() || rows.is_empty() {
        let margin = if rows.is_empty() { 0 } else { indent };
        let (taken, after) = rest.split_at(row_length(rest, margin, width));
        let mut row = Line::from(blank(margin));
        for run in taken.chunk_by(|own, next| own.style == next.style) {
            row.push_span(Span::styled(run.iter().map(|own| own.symbol).collect::<String>(), run[0].style));
        }
        rows.push(row);
        let spaces = after.iter().take_while(|own| own.symbol == ' ').count();
        rest = &after[spaces..];
    }
    rows
}

/// How many of `chars` go on one row.
fn row_length(chars: &[StyledChar], margin: usize, width: usize) -> usize {
    let mut used = margin;
    let mut fitting = 0;
    for own in chars {
        used += own.symbol.width().unwrap_or(0);
        if used > width {
            break;
        }
        fitting += 1;
    }
    // Each row takes at least one, or the line would never end.
    let fitting = fitting.max(1);
    if fitting >= chars.len() {
        return chars.len();
    }
    match chars[..=fitting].iter().rposition(|own| own.symbol == ' ') {
        // A break near the start would waste most of the row.
        Some(space) if space > fitting / 3 => space,
        _ => fitting,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        wrap(&Line::from(text), width, 2).iter().map(Line::to_string).collect()
    }

    #[test]
    fn lines_break_at_spaces_or_else_anywhere() {
        assert_eq!(wrapped("one two three", 8), ["one two", "  three"]);
        assert_eq!(wrapped("a bcdefghijk", 8), ["a bcdefg", "  hijk"]);
        assert_eq!(wrapped("", 8), [""]);
    }

    #[test]
    fn the_highest_rank_goes_first() {
        let fitted =
            |width| fit(vec![Part::new(1, "aa"), Part::new(2, "bb"), Part::new(0, "cc")], 1, width).to_string();
        assert_eq!([8, 7, 4, 0].map(fitted), ["aa bb cc", "aa cc", "cc", "cc"]);
    }
}
