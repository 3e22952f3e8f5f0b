//! What the inspector says of a wait, and of a memory operation that is waited for.

use crate::analysis::waits::{Wait, Waits};
use crate::app::App;
use crate::mir::{Function, InstrIdx};
use crate::target::Effects;
use crate::ui::lines::Part;
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{counted, glyphs};

pub fn parts(app: &App, painter: &Painter) -> Vec<Part> {
    let viewport = app.viewport();
    let (Some(waits), Some((stage, at))) =
        (viewport.cursor_side().and_then(|side| side.waits()), viewport.marked_instr())
    else {
        return Vec::new();
    };
    let function = &*stage.function;
    let part = |rank: u8, glyph: char, text: String| {
        Part::new(rank, vec![painter.span(Role::Note, format!("{glyph} ")), painter.span(Role::Text, text)])
    };
    if let Some(wait) = waits.wait(at) {
        let mut parts = vec![part(0, glyphs::WAIT, format!("waits for {}", awaited_text(function, at, wait)))];
        if let Some(need) = waits.first_need(function, at) {
            parts.push(painter.part(1, Role::Text, format!("first needed by {}", instr_text(function, need, at))));
        }
        return parts;
    }
    operation_text(function, waits, at).map(|text| part(1, glyphs::OPERATION, text)).into_iter().collect()
}

fn awaited_text(function: &Function, at: InstrIdx, wait: &Wait) -> String {
    match wait.awaited[..] {
        [] if wait.awaits_caller => "what the caller left outstanding".into(),
        [] => "nothing of this function".into(),
        [only] => instr_text(function, only, at),
        [first, ..] => {
            format!("{}, from {}", counted(wait.awaited.len(), "operation"), instr_text(function, first, at))
        }
    }
}

fn operation_text(function: &Function, waits: &Waits, at: InstrIdx) -> Option<String> {
    let counters: Vec<&str> = waits.counters_of(at).iter().map(|counter| counter.name).collect();
    if counters.is_empty() {
        return None;
    }
    let end = match waits.ends_of(at) {
        [] => "never awaited".into(),
        &[only] => format!("awaited {}", place_text(function, only, at)),
        several => format!("awaited in {} places", several.len()),
    };
    Some(format!("on {}, {end}", counters.join(" and ")))
}

fn instr_text(function: &Function, at: InstrIdx, cursor: InstrIdx) -> String {
    format!("{} {}", function.instr(at).opcode.name, place_text(function, at, cursor))
}

/// `3 below`, or `in bb.2`.
fn place_text(function: &Function, at: InstrIdx, cursor: InstrIdx) -> String {
    if function.block_of(at) != function.block_of(cursor) {
        return format!("in bb.{}", function.block_number_of(at));
    }
    let between = function.instrs_around(at).before(at.max(cursor)).after(at.min(cursor)).iter();
    let distance = 1 + between.filter(|&own| !function.instr(own).opcode.has(Effects::EMITS_NO_CODE)).count();
    if at == cursor { "here".into() } else { format!("{distance} {}", if at < cursor { "above" } else { "below" }) }
}
