//! What the inspector says of the register under the cursor, and of the pins.

use crate::analysis::{Analysed, Cell};
use crate::app::{App, ShownPin, Side};
use crate::mir::InstrIdx;
use crate::model::{holder_names, lanes_in_state, live_lanes_after};
use crate::target::LaneMask;
use crate::ui::lines::Part;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{brief_lanes, glyphs};

pub fn parts(app: &App, painter: &Painter) -> Vec<Part> {
    let Some(side) = app.viewport().cursor_side() else { return Vec::new() };
    let mut parts = match app.viewport().marked_instr() {
        Some((stage, at)) => register_parts(stage, at, app, painter),
        None => Vec::new(),
    };
    for pin in app.pins().shown_on(side) {
        parts.push(painter.part(0, Role::of_pin(pin.colour), pin_text(&pin, side)));
    }
    parts
}

fn register_parts(stage: &Analysed, at: InstrIdx, app: &App, painter: &Painter) -> Vec<Part> {
    let Some(operand) = app.viewport().cursor_register() else { return Vec::new() };
    let function = &*stage.function;
    let Some(whole) = operand.strip else {
        let reason = if operand.reg.is_slot() {
            "it is no spill slot, or some accesses to it cannot be seen"
        } else if function.target.registers().are_modelled() {
            "this register is not modelled"
        } else {
            "this target's physical registers and subregisters are not modelled"
        };
        let remark = painter.span(Role::Dim, format!("  not followed: {reason}"));
        return vec![Part::new(0, vec![painter.span(Role::Title, operand.name()), remark])];
    };
    let mut parts =
        vec![painter.part(0, Role::Title, operand.name_for(whole)), painter.part(6, Role::Dim, operand.class())];
    if let Some(name) = &app.detail().earlier_name {
        parts.push(painter.part(1, Role::Note, name));
    }
    if function.has_uneven_lanes() && function.is_reserved(whole.reg) {
        parts.push(painter.part(2, Role::Dim, if function.is_constant(whole.reg) { "constant" } else { "reserved" }));
        return parts;
    }
    let names = |lanes: LaneMask| brief_lanes(&function.lane_names(whole, lanes));
    let mut cells = stage.cells(at, whole).into_vec();
    // The lanes of a CPU's register mostly fare alike, and a slot's have no names.
    if function.has_uneven_lanes() && (whole.reg.is_slot() || cells.iter().all(|&cell| cell == cells[0])) {
        cells.truncate(1);
    }
    parts.extend(lane_parts(&cells, &names, painter));
    let live = live_lanes_after(stage, at, whole);
    if function.target.registers().are_modelled() && live.any() && (cells.len() > 1 || !function.has_uneven_lanes()) {
        // Only here are the lanes numbered as LLVM's are.
        let mask = if function.has_uneven_lanes() { String::new() } else { format!(" {live}") };
        let lanes = painter.span(Role::LaneLive, format!("{}{mask}", names(live)));
        parts.push(Part::new(3, vec![painter.span(Role::Dim, "live after "), lanes]));
    }
    parts
}

/// `sub0 last read`, and so on for each state that some lane is in.
fn lane_parts(cells: &[Cell], names: &dyn Fn(LaneMask) -> String, painter: &Painter) -> Vec<Part> {
    let is_tuple = cells.len() > 1;
    let mut parts = Vec::new();
    for (state, words) in glyphs::CELLS {
        let lanes = lanes_in_state(cells, state);
        // A tuple's live lanes are told after these, with their mask.
        if lanes.is_empty() || is_tuple && state == Cell::Live {
            continue;
        }
        let rank = if matches!(state, Cell::Dead | Cell::Undefined) { 5 } else { 2 };
        let text = if is_tuple { format!("{} {words}", names(lanes)) } else { words.to_owned() };
        let glyph = if state == Cell::Undefined { String::new() } else { format!("{} ", glyphs::cell(state)) };
        parts.push(Part::new(rank, vec![painter.span(Role::of_cell(state), glyph), painter.span(Role::Text, text)]));
    }
    parts
}

/// `● %5 → s13, %stack.0`.
fn pin_text(pin: &ShownPin, side: &Side) -> String {
    const MOST_NAMED: usize = 4;
    let names = holder_names(&pin.value.holders, side.marked_stage().map(|stage| &*stage.function));
    let place = match &names[..] {
        [] => " is nowhere here".to_owned(),
        [only] if *only == pin.name => String::new(),
        few if few.len() <= MOST_NAMED => format!(" → {}", few.join(", ")),
        many => format!(" → {}, …", many[..MOST_NAMED].join(", ")),
    };
    format!("● {}{place}", pin.name)
}
