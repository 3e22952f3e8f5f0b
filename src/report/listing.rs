//! A diff as text, side by side or in one column.

use std::io::{self, Write};

use clap::builder::styling::Style;
use unicode_width::UnicodeWidthStr;

use super::Output;
use super::output::{CYAN, DIM, GREEN, RED, YELLOW};
use crate::diff::{Change, Diff, Mark, Row};
use crate::mir::LineIdx;
use crate::trace::Stage;
use crate::view::glyphs;

/// A longer left side pushes its right side out, so that nothing is cut off.
const WIDEST_COLUMN: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub unified: bool,
    /// Unchanged lines around each change.
    pub context: usize,
}

/// The texts of a row.
struct Sides {
    old: Option<String>,
    new: Option<String>,
}

pub(super) fn write_diff(
    out: &mut Output<impl Write>,
    old: &Stage,
    new: &Stage,
    diff: &Diff,
    layout: Layout,
) -> io::Result<()> {
    write_rows(out, [old, new], diff, &diff.rows(), layout)
}

/// Two runs number their registers and blocks each in their own way, so a line that differs only in that is context.
pub(super) fn write_diff_of_runs(
    out: &mut Output<impl Write>,
    stages: [&Stage; 2],
    diff: &Diff,
    layout: Layout,
) -> io::Result<()> {
    let mut rows = diff.rows();
    for row in rows.iter_mut().filter(|row| row.change == Change::Renumbered) {
        row.change = Change::Kept;
    }
    write_rows(out, stages, diff, &rows, layout)
}

fn write_rows(
    out: &mut Output<impl Write>,
    [old, new]: [&Stage; 2],
    diff: &Diff,
    rows: &[Row],
    layout: Layout,
) -> io::Result<()> {
    if old.form != new.form {
        for line in &new.body.lines {
            out.line(format!("  {}", line.text()))?;
        }
        return out.line("");
    }
    let is_shown = rows_near_changes(rows, layout.context);
    let left_width = left_width(old, rows, &is_shown);
    let mut block_header = String::new();
    for (index, row) in rows.iter().enumerate() {
        let sides = Sides { old: text_of(old, row.old), new: text_of(new, row.new) };
        let follows_hidden_rows = index > 0 && !is_shown[index - 1];
        if is_shown[index] && follows_hidden_rows {
            out.painted_line(CYAN, format!("@@ {block_header}"))?;
        }
        if let Some(text) = &sides.new
            && text.starts_with("bb.")
        {
            block_header.clone_from(text);
        }
        if !is_shown[index] {
            continue;
        }
        if layout.unified {
            write_in_one_column(out, diff, row, sides)?;
        } else {
            write_side_by_side(out, diff, row, sides, left_width)?;
        }
    }
    out.line("")
}

/// A tab has no width that the columns could count on.
fn text_of(stage: &Stage, line: Option<LineIdx>) -> Option<String> {
    Some(stage.body.lines[line?].text().replace('\t', " "))
}

fn rows_near_changes(rows: &[Row], context: usize) -> Vec<bool> {
    let mut is_near = vec![false; rows.len()];
    for (index, row) in rows.iter().enumerate() {
        if row.is_change() {
            let first = index.saturating_sub(context);
            let last = index.saturating_add(context).min(rows.len() - 1);
            is_near[first..=last].fill(true);
        }
    }
    is_near
}

fn left_width(old: &Stage, rows: &[Row], is_shown: &[bool]) -> usize {
    let mut widest = 0;
    for (row, &is_shown) in rows.iter().zip(is_shown) {
        if is_shown && let Some(text) = text_of(old, row.old) {
            widest = widest.max(text.width());
        }
    }
    widest.min(WIDEST_COLUMN)
}

fn write_side_by_side(
    out: &mut Output<impl Write>,
    diff: &Diff,
    row: &Row,
    sides: Sides,
    left_width: usize,
) -> io::Result<()> {
    // Measured before painting, since escape sequences take no room.
    let old_width = sides.old.as_deref().unwrap_or_default().width();
    let padding = " ".repeat(left_width.saturating_sub(old_width));
    let Sides { old, new } = painted(out, diff, row, sides);
    let divider = out.paint(YELLOW, format!("│{}", glyphs::change(row)));
    out.line(format!("{}{padding} {divider} {}", old.unwrap_or_default(), new.unwrap_or_default()))
}

fn write_in_one_column(out: &mut Output<impl Write>, diff: &Diff, row: &Row, sides: Sides) -> io::Result<()> {
    let Sides { old, new } = painted(out, diff, row, sides);
    if !row.is_change() {
        return out.line(format!("  {}", new.unwrap_or_default()));
    }
    let remark = if row.moved { out.paint(DIM, "   (moved)") } else { String::new() };
    if let Some(text) = old {
        out.line(format!("{}{text}{remark}", out.paint(RED, "- ")))?;
    }
    if let Some(text) = new {
        out.line(format!("{}{text}{remark}", out.paint(GREEN, "+ ")))?;
    }
    Ok(())
}

/// Colours the words that differ, or the whole of a line that only one side has.
fn painted(out: &Output<impl Write>, diff: &Diff, row: &Row, sides: Sides) -> Sides {
    if !out.color || !row.is_change() {
        return sides;
    }
    if let (Some(old), Some(new)) = (&sides.old, &sides.new) {
        let [old_marks, new_marks] = diff.changed_words(old, new);
        return Sides {
            old: Some(paint_marks(out, RED.bold(), old, old_marks)),
            new: Some(paint_marks(out, GREEN.bold(), new, new_marks)),
        };
    }
    let paint_whole = |style: Style, text: String| out.paint(if row.moved { CYAN } else { style }, text);
    Sides { old: sides.old.map(|text| paint_whole(RED, text)), new: sides.new.map(|text| paint_whole(GREEN, text)) }
}

fn paint_marks(out: &Output<impl Write>, style: Style, text: &str, marks: Vec<Mark>) -> String {
    out.paint_ranges(style, text, marks.into_iter().map(|mark| mark.range))
}
