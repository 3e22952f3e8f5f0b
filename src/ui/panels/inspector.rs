//! Two lines about the instruction under the cursor: its mask, and its register.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::{Paragraph, Widget};

use crate::analysis::exec::{Dependence, Exec, Kind, dependence};
use crate::analysis::{Analysed, Cell};
use crate::app::{App, SceneLine, ShownPin, Side, Viewport};
use crate::diff::Change;
use crate::mir::{Function, InstrIdx};
use crate::model::{lanes_in_state, live_lanes_after};
use crate::target::Registers;
use crate::ui::lines::{Part, fit, padded};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel};
use crate::ui::theme::Role;
use crate::view::{Pane, brief_lanes, glyphs};

const GAP: usize = 3;

pub struct Inspector;

impl Panel for Inspector {
    fn dock(&mut self, _screen: Rect, _app: &App, _painter: &Painter) -> Dock {
        Dock::Bottom(2)
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
        let Some(side) = app.viewport().cursor_side() else { return };
        let mut first = Vec::new();
        let mut second = Vec::new();
        if let Some((stage, at)) = app.viewport().cursor_instr() {
            first = mask_parts(stage, at, painter);
            second = register_parts(stage, at, app, painter);
        }
        if let Some(fate) = fate(app.viewport()) {
            first.push(painter.part(1, Role::Dim, fate));
        }
        if let Some(line) = app.detail().file_line {
            first.push(painter.part(2, Role::Dim, format!("file line {line}")));
        }
        for pin in app.pins().shown_on(side) {
            second.push(painter.part(0, Role::of_pin(pin.colour), pin_text(&pin, side)));
        }
        let area = padded(area);
        let width = usize::from(area.width);
        Paragraph::new(vec![fit(first, GAP, width), fit(second, GAP, width)]).render(area, buffer);
    }
}

fn mask_parts(stage: &Analysed, at: InstrIdx, painter: &Painter) -> Vec<Part> {
    let Some(exec) = stage.exec() else { return Vec::new() };
    let mark = exec.before(at);
    let label = painter.span(Role::of_exec(mark.kind), exec.label(stage, mark));
    let dependence = match dependence(&stage.function, at) {
        Dependence::Masked => "runs for each active thread",
        Dependence::Operand => "uses exec as a value",
        Dependence::Ignores => "ignores exec",
        Dependence::Undecided => "",
    };
    vec![
        Part::new(0, vec![painter.span(Role::Dim, "exec "), label]),
        painter.part(4, Role::Dim, region_text(&stage.function, exec, at)),
        painter.part(5, Role::Dim, dependence),
        painter.part(3, Role::Pressure, pressure_text(stage, at)),
    ]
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

/// What this pass did to the line, where the sign does not say it all.
fn fate(viewport: &Viewport) -> Option<String> {
    let scene = viewport.scene()?;
    let diff = scene.diff.as_ref()?;
    let cursor = viewport.cursor();
    let other = scene.counterpart(cursor)?;
    let new_line = if cursor.pane == Pane::Right { cursor.line } else { other.line };
    if diff.is_moved(new_line) {
        return move_text(viewport, other);
    }
    match diff.change(new_line) {
        Change::Changed if diff.is_guess(new_line) => Some("the pairing is a guess".into()),
        Change::Flags => Some("only flags changed".into()),
        Change::Renumbered => Some("only renumbered".into()),
        _ => None,
    }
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

fn register_parts(stage: &Analysed, at: InstrIdx, app: &App, painter: &Painter) -> Vec<Part> {
    let Some(operand) = app.viewport().cursor_register() else { return Vec::new() };
    let Some(whole) = stage.function.strip_part(operand.register) else {
        let spans = vec![painter.span(Role::Title, operand.name()), painter.span(Role::Dim, "  not followed")];
        return vec![Part::new(0, spans)];
    };
    let mut parts =
        vec![painter.part(0, Role::Title, operand.name_for(whole)), painter.part(6, Role::Dim, operand.class())];
    if let Some(name) = &app.detail().earlier_name {
        parts.push(painter.part(1, Role::Note, name));
    }
    let registers = stage.function.target.registers();
    parts.extend(lane_parts(&stage.cells(at, whole), registers, painter));
    if registers.are_modelled() {
        let live = live_lanes_after(stage, at, whole);
        if live.any() {
            let lanes = painter.span(Role::LaneLive, format!("{} {live}", brief_lanes(registers, live)));
            parts.push(Part::new(3, vec![painter.span(Role::Dim, "live after "), lanes]));
        }
    }
    parts
}

/// `sub0 last read`, and so on for each state that some lane is in.
fn lane_parts(cells: &[Cell], registers: &dyn Registers, painter: &Painter) -> Vec<Part> {
    let is_tuple = cells.len() > 1;
    let mut parts = Vec::new();
    for (state, words) in glyphs::CELLS {
        let lanes = lanes_in_state(cells, state);
        // A tuple's live lanes are told after these, with their mask.
        if lanes.is_empty() || is_tuple && state == Cell::Live {
            continue;
        }
        let rank = if matches!(state, Cell::Dead | Cell::Undefined) { 5 } else { 2 };
        let text = if is_tuple { format!("{} {words}", brief_lanes(registers, lanes)) } else { words.to_owned() };
        parts.push(painter.part(rank, Role::Text, text));
    }
    parts
}

/// `● %5 → s13, %stack.0`.
fn pin_text(pin: &ShownPin, side: &Side) -> String {
    const MOST_NAMED: usize = 4;
    let names: Vec<String> = pin.value.holders.iter().map(|holder| holder.name(side.function())).collect();
    let place = match &names[..] {
        [] => " is nowhere here".to_owned(),
        [only] if *only == pin.name => String::new(),
        few if few.len() <= MOST_NAMED => format!(" → {}", few.join(", ")),
        many => format!(" → {}, …", many[..MOST_NAMED].join(", ")),
    };
    format!("● {}{place}", pin.name)
}
