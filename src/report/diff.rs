//! `mirdbg diff`: what passes changed.

use std::io::{self, Write};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::output::{CYAN, DIM, GREEN, RED, YELLOW};
use super::{Output, Selection};
use crate::diff::{Change, Diff, Row, changed_words};
use crate::model::Model;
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

#[derive(Serialize)]
struct Fields<'a> {
    rows: Vec<JsonRow<'a>>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    change: Change,
    moved: bool,
    before: Option<&'a str>,
    after: Option<&'a str>,
}

pub fn diff(out: &mut Output<impl Write>, model: &Model, selection: &Selection, layout: Layout) -> io::Result<()> {
    for (timeline, stages) in selection.stages() {
        if let ([only], false) = (&stages[..], out.json || stages.iter().any(|&at| model.step(timeline, at).is_some()))
        {
            out.heading(timeline, *only, if *only == 0 { "no pass changed it" } else { "changed nothing" })?;
        }
        for (at, diff) in stages.into_iter().filter_map(|at| Some((at, model.step(timeline, at)?))) {
            let (old, new) = (&timeline.stages[at - 1], &timeline.stages[at]);
            if out.json {
                let text = |stage: &'_ Stage, line: Option<usize>| line.map(|line| stage.body.lines[line].clone());
                let rows: Vec<_> = diff
                    .rows()
                    .into_iter()
                    .filter(Row::is_change)
                    .map(|row| (row, text(old, row.old), text(new, row.new)))
                    .collect();
                let rows = rows.iter().map(|(row, old, new)| JsonRow {
                    change: row.change,
                    moved: row.moved,
                    before: old.as_ref().map(|line| line.text()),
                    after: new.as_ref().map(|line| line.text()),
                });
                out.record(Some((timeline, at)), Fields { rows: rows.collect() })?;
            } else {
                out.heading(timeline, at, diff.summary)?;
                write_diff(out, [old, new], &diff, layout)?;
            }
        }
    }
    Ok(())
}

pub(super) fn write_diff(
    out: &mut Output<impl Write>,
    [old, new]: [&Stage; 2],
    diff: &Diff,
    layout: Layout,
) -> io::Result<()> {
    if old.form != new.form {
        new.body.lines.iter().try_for_each(|line| out.line(format!("  {}", line.text())))?;
        return out.line("");
    }
    let rows = diff.rows();
    let mut shown = vec![false; rows.len()];
    for at in (0..rows.len()).filter(|&at| rows[at].is_change()) {
        shown[at.saturating_sub(layout.context)..at.saturating_add(layout.context).saturating_add(1).min(rows.len())]
            .fill(true);
    }
    let text =
        |stage: &'_ Stage, line: Option<usize>| line.map(|line| stage.body.lines[line].text().replace('\t', " "));
    let widths =
        rows.iter().zip(&shown).filter(|(_, shown)| **shown).filter_map(|(row, _)| Some(text(old, row.old)?.width()));
    let width = widths.max().unwrap_or(0).min(WIDEST_COLUMN);
    let mut block = None;
    for (at, row) in rows.iter().enumerate() {
        let (before, after) = (text(old, row.old), text(new, row.new));
        if shown[at] && at > 0 && !shown[at - 1] {
            out.line(out.paint(CYAN, format!("@@ {}", block.as_deref().unwrap_or_default())))?;
        }
        block = after.clone().filter(|text| text.starts_with("bb.")).or(block);
        if !shown[at] {
            continue;
        }
        let padding = " ".repeat(width.saturating_sub(before.as_deref().map_or(0, |text| text.width())));
        let [before, after] = painted(out, row, [before, after]);
        if !layout.unified {
            out.line(format!(
                "{}{padding} {} {}",
                before.unwrap_or_default(),
                out.paint(YELLOW, format!("│{}", glyphs::change(row))),
                after.unwrap_or_default()
            ))?;
        } else if row.is_change() {
            let moved = if row.moved { out.paint(DIM, "   (moved)") } else { String::new() };
            before.into_iter().try_for_each(|text| out.line(format!("{}{text}{moved}", out.paint(RED, "- "))))?;
            after.into_iter().try_for_each(|text| out.line(format!("{}{text}{moved}", out.paint(GREEN, "+ "))))?;
        } else {
            out.line(format!("  {}", after.unwrap_or_default()))?;
        }
    }
    out.line("")
}

/// Colours the words that differ, or the whole of a line that only one side has.
fn painted(out: &Output<impl Write>, row: &Row, texts: [Option<String>; 2]) -> [Option<String>; 2] {
    match texts {
        texts if !out.color || !row.is_change() => texts,
        [Some(old), Some(new)] => {
            let [old_marks, new_marks] = changed_words(&old, &new);
            [(old, old_marks, RED), (new, new_marks, GREEN)].map(|(mut text, marks, style)| {
                marks.into_iter().rev().for_each(|mark| {
                    text.replace_range(mark.range.clone(), &out.paint(style.bold(), &text[mark.range]))
                });
                Some(text)
            })
        }
        [old, new] => {
            [(old, RED), (new, GREEN)].map(|(text, style)| Some(out.paint(if row.moved { CYAN } else { style }, text?)))
        }
    }
}
