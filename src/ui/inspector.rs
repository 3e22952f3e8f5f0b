//! Two lines about the instruction under the cursor: its mask, and its register.

use ratatui::text::Line;

use super::gutter::exec_role;
use super::painter::{Painter, fit, pin_role};
use super::theme::Role;
use crate::analysis::exec::{Dependence, Kind, dependence};
use crate::analysis::{Analysed, Cell};
use crate::app::{App, Pane, Side};
use crate::diff::Change;
use crate::mir::InstrIdx;
use crate::target::LaneMask;
use crate::view::glyphs;

type Parts = Vec<(u8, Line<'static>)>;

pub fn lines(app: &App, painter: &Painter, width: usize) -> Vec<Line<'static>> {
    let Some(side) = app.cursor_side() else { return Vec::new() };
    let dim = |rank: u8, text: String| (rank, Line::from(painter.span(Role::Dim, text)));
    let (mut first, mut second) = (Parts::new(), Parts::new());
    if let Some((stage, at)) = side.instr(app.cursor.line) {
        first = mask(painter, stage, at);
        second = register(app, painter, stage, at);
    }
    first.extend(fate(app).map(|text| dim(1, text)));
    first.extend(app.detail.file_line.map(|line| dim(2, format!("file line {line}"))));
    second.extend(pins(app, painter, side));
    vec![fit(first, 3, width), fit(second, 3, width)]
}

fn mask(painter: &Painter, stage: &Analysed, at: InstrIdx) -> Parts {
    let Some(exec) = stage.exec() else { return Parts::new() };
    let (function, mark) = (&*stage.function, exec.before(at));
    let dim = |rank: u8, text: String| (rank, Line::from(painter.span(Role::Dim, text)));
    let opened = exec.opened_at(mark);
    let region = opened.map(|opened| {
        let closed = exec.closed_at(opened).map(|closed| format!(", until bb.{}", function.block_number_of(closed)));
        format!(
            "{} in bb.{}{}",
            if mark.kind == Kind::Partial { "narrowed" } else { "set" },
            function.block_number_of(opened),
            closed.unwrap_or_default()
        )
    });
    let dependence = match dependence(function, at) {
        Dependence::Masked => "runs for each active thread",
        Dependence::Operand => "uses exec as a value",
        Dependence::Ignores => "ignores exec",
        Dependence::Undecided => "",
    };
    let pressure = stage.pressures().after(at);
    let agprs = if stage.pressures().peak.agpr > 0 { format!(" agpr {}", pressure.agpr) } else { String::new() };
    vec![
        (0, vec![painter.span(Role::Dim, "exec "), painter.span(exec_role(mark.kind), exec.label(stage, mark))].into()),
        dim(4, region.unwrap_or_default()),
        dim(5, dependence.into()),
        (3, painter.span(Role::Pressure, format!("sgpr {} vgpr {}{agprs}", pressure.sgpr, pressure.vgpr)).into()),
    ]
}

/// What this pass did to the line, where the sign does not say it all.
fn fate(app: &App) -> Option<String> {
    let (scene, cursor) = (app.scene.as_ref()?, app.cursor);
    let (diff, other) = (scene.diff.as_ref()?, scene.counterpart(cursor.pane, cursor.line)?);
    let (side, new) = (scene.side(cursor.pane.other())?, if cursor.pane == Pane::Right { cursor.line } else { other });
    if diff.is_moved(new) {
        let block = side
            .instr(other)
            .map(|(stage, at)| format!(" in bb.{}", stage.function.block_number_of(at)))
            .unwrap_or_default();
        let (row, here) = (side.row_of[other], app.cursor_row());
        let way = if cursor.pane == Pane::Right { "from" } else { "to" };
        return Some(format!(
            "moved {way} {} rows {}{block}",
            row.abs_diff(here),
            if row < here { "above" } else { "below" }
        ));
    }
    let text = match diff.change(new) {
        Change::Changed if diff.is_guess(new) => "the pairing is a guess",
        Change::Flags => "only flags changed",
        Change::Renumbered => "only renumbered",
        _ => return None,
    };
    Some(text.into())
}

fn register(app: &App, painter: &Painter, stage: &Analysed, at: InstrIdx) -> Parts {
    let Some((_, operand, reg)) = app.cursor_register() else { return Parts::new() };
    let (function, text) = (&*stage.function, stage.function.text(at));
    let class = text[reg.name.end as usize..operand.span.end as usize].trim_start_matches(':');
    let name = reg.name.of(text);
    let Some(whole) = function.strip_range(reg) else {
        return vec![(0, vec![painter.span(Role::Title, name), painter.span(Role::Dim, "  not followed")].into())];
    };
    let name = if whole.reg.is_unit() { whole.short_name() } else { name.into() };
    let mut parts: Parts =
        vec![(0, painter.span(Role::Title, name).into()), (6, painter.span(Role::Dim, class).into())];
    parts.extend(app.detail.came_from.clone().map(|text| (1, painter.span(Role::Note, text).into())));
    let cells = stage.cells(at, whole);
    let lanes = |wanted: Cell| {
        (0u8..)
            .zip(&cells)
            .filter(|(_, cell)| **cell == wanted)
            .fold(LaneMask::NONE, |mask, (lane, _)| mask | LaneMask::lane(lane))
    };
    let is_tuple = cells.len() > 1;
    for (cell, state) in
        glyphs::CELLS.into_iter().filter(|(cell, _)| lanes(*cell).any() && !(is_tuple && *cell == Cell::Live))
    {
        let rank = if matches!(cell, Cell::Dead | Cell::Undefined) { 5 } else { 2 };
        parts.push((
            rank,
            painter
                .span(Role::Text, if is_tuple { format!("{} {state}", brief(lanes(cell))) } else { state.into() })
                .into(),
        ));
    }
    if function.target.is_amdgpu() {
        let of_lane = |lane: u8| {
            let (part, lanes) = whole.lane(lane);
            let live = stage.liveness().live_after(function, at, part) & lanes;
            if part.is_unit() { LaneMask(live.0 << (2 * lane)) } else { live }
        };
        let live = (0..whole.lane_count()).map(of_lane).fold(LaneMask::NONE, |all, lanes| all | lanes);
        parts.extend(live.any().then(|| {
            (
                3,
                vec![
                    painter.span(Role::Dim, "live after "),
                    painter.span(Role::LaneLive, format!("{} {live}", brief(live))),
                ]
                .into(),
            )
        }));
    }
    parts
}

/// Lanes by name, with long runs as `sub4…sub31`.
fn brief(lanes: LaneMask) -> String {
    let run = |name: &str| match name.split('_').collect::<Vec<_>>()[..] {
        [first, _, _, _, .., last] => format!("{first}…{last}"),
        _ => name.into(),
    };
    lanes.names().split(", ").map(run).collect::<Vec<_>>().join(", ")
}

fn pins(app: &App, painter: &Painter, side: &Side) -> Parts {
    const MOST_NAMED: usize = 4;
    let function = side.analysed.as_ref().map(|stage| &*stage.function);
    let part = |pin: &crate::app::Pin| {
        let names: Vec<String> = pin.holders(side).into_iter().map(|holder| holder.name(function)).collect();
        let place = match &names[..] {
            [] => " is nowhere here".into(),
            [only] if *only == pin.name => String::new(),
            all => format!(
                " → {}{}",
                all[..all.len().min(MOST_NAMED)].join(", "),
                if all.len() > MOST_NAMED { ", …" } else { "" }
            ),
        };
        (0, painter.span(pin_role(pin.colour), format!("● {}{place}", pin.name)).into())
    };
    app.pins.iter().map(part).collect()
}
