//! The marks on the cursor's line, in words.

use crate::analysis::Analysed;
use crate::analysis::exec::{Exec, Kind};
use crate::app::{App, SceneLine, Viewport};
use crate::diff::Change;
use crate::mir::{Function, InstrIdx};
use crate::ui::lines::Part;
use crate::ui::painter::Painter;
use crate::ui::panels::code::change_sign;
use crate::ui::theme::Role;
use crate::view::{ExecGutter, Pane, mask_in_words};

/// Below this, only the last term of a mask is explained, as only that is in the gutter.
const LEAST_WIDTH_FOR_WHOLE_MASK: usize = 130;

/// Those of ranks 0 and 1 explain a glyph.
pub fn parts(app: &App, painter: &Painter, width: usize) -> Vec<Part> {
    let viewport = app.viewport();
    let mut parts = Vec::new();
    if let Some((stage, at)) = viewport.marked_instr() {
        parts = exec_parts(stage, at, painter, width);
    }
    if let Some((sign, meaning)) = change_in_words(viewport) {
        // `+` and `-` need no explaining as much as the others do.
        let rank = if matches!(sign, '+' | '-' | '~') && !meaning.contains("guess") { 4 } else { 1 };
        parts.push(explained(painter, rank, Role::of_sign(sign), sign, &meaning));
    }
    if let Some((stage, at)) = viewport.marked_instr() {
        if let Some(exec) = stage.exec() {
            parts.push(painter.part(5, Role::Dim, region_text(&stage.function, exec, at)));
        }
        parts.push(painter.part(3, Role::Pressure, pressure_text(stage, at)));
    }
    if let (None, Some((stage, at))) = (viewport.cursor_instr(), viewport.marked_instr()) {
        parts.push(painter.part(2, Role::Dim, format!("printed for {}", stage.function.instr(at).opcode.name)));
    }
    if let Some(location) = app.cursor_location().in_short(if width >= LEAST_WIDTH_FOR_WHOLE_MASK { 2 } else { 1 }) {
        parts.push(painter.part(2, Role::Note, location));
    }
    if let Some(line) = app.detail().file_line {
        parts.push(painter.part(2, Role::Dim, format!("file line {line}")));
    }
    parts
}

fn explained(painter: &Painter, rank: u8, role: Role, mark: impl Into<String>, meaning: &str) -> Part {
    Part::new(rank, vec![painter.span(role, mark), painter.span(Role::Dim, format!(" {meaning}"))])
}

fn exec_parts(stage: &Analysed, at: InstrIdx, painter: &Painter, width: usize) -> Vec<Part> {
    let Some(gutter) = ExecGutter::of(stage, stage.function.line_of(at)) else { return Vec::new() };
    let (label, terms) = if width >= LEAST_WIDTH_FOR_WHOLE_MASK && gutter.terms.len() <= 3 {
        (gutter.label(usize::MAX), &gutter.terms[..])
    } else {
        (gutter.label(0), &gutter.terms[gutter.terms.len().saturating_sub(1)..])
    };
    let mut mask = vec![painter.span(Role::Dim, "exec "), painter.span(Role::of_exec(gutter.kind), label)];
    if gutter.kind != Kind::Entry {
        mask.push(painter.span(Role::Dim, format!(": {}", mask_in_words(gutter.kind, terms))));
    }
    let mut parts = vec![Part::new(0, mask)];
    for (glyph, meaning) in ExecGutter::LEGEND {
        // The mask has told of the rails.
        if glyph != '┃' && (gutter.rails.ends_with(glyph) || gutter.dependence == glyph) {
            parts.push(explained(painter, 1, Role::Rail, glyph, meaning));
        }
    }
    if gutter.dependence == ' ' {
        parts.push(painter.part(6, Role::Dim, "ignores exec"));
    }
    parts
}

/// `narrowed in bb.0, until bb.2`.
fn region_text(function: &Function, exec: &Exec, at: InstrIdx) -> String {
    let mark = exec.before(at);
    let Some(opened) = exec.opened_at(mark) else { return String::new() };
    let verb = if mark.kind == Kind::Partial { "narrowed" } else { "set" };
    let mut text = format!("{verb} in bb.{}", function.block_number_of(opened));
    if let Some(closed) = exec.closed_at(opened) {
        text += &format!(", until bb.{}", function.block_number_of(closed));
    }
    text
}

fn pressure_text(stage: &Analysed, at: InstrIdx) -> String {
    let pressures = stage.pressures();
    let mut counts = Vec::new();
    for (file, count) in pressures.after(at).by_file() {
        if !file.is_rare || pressures.peak.of(file) > 0 {
            counts.push(format!("{} {count}", file.key));
        }
    }
    counts.join(" ")
}

/// The sign on the cursor's row, and what this pass did to the line.
fn change_in_words(viewport: &Viewport) -> Option<(char, String)> {
    let scene = viewport.scene()?;
    let row = scene.rows.get(viewport.cursor_row())?;
    if !row.is_change() || viewport.cursor_fold().is_some() {
        return None;
    }
    let cursor = viewport.cursor();
    let sign = change_sign(scene.is_unified(), cursor.pane, row);
    let Some(other) = scene.counterpart(cursor) else {
        return Some((sign, if row.change == Change::Added { "added" } else { "removed" }.into()));
    };
    let mut meaning = match row.change {
        _ if row.moved => move_text(viewport, other)?,
        _ if sign == '-' => "the old form of the line below".into(),
        Change::Flags => "only flags changed".into(),
        Change::Renumbered => "only renumbered".into(),
        _ => "changed".into(),
    };
    if row.moved && row.change == Change::Changed {
        meaning += ", and changed";
    }
    let new_line = if cursor.pane == Pane::Right { cursor.line } else { other.line };
    if row.change == Change::Changed && scene.diff.as_ref()?.is_guess(new_line) {
        meaning += "; the pairing is a guess";
    }
    Some((sign, meaning))
}

/// `moved from 3 rows above in bb.1`.
fn move_text(viewport: &Viewport, other_end: SceneLine) -> Option<String> {
    let side = viewport.scene()?.side(other_end.pane)?;
    let there = side.row_of(other_end.line)?.index();
    let here = viewport.cursor_row().index();
    let preposition = if other_end.pane == Pane::Left { "from" } else { "to" };
    let way = if there < here { "above" } else { "below" };
    let mut text = format!("moved {preposition} {} rows {way}", there.abs_diff(here));
    if let Some((stage, at)) = side.instr(other_end.line) {
        text += &format!(" in bb.{}", stage.function.block_number_of(at));
    }
    Some(text)
}
