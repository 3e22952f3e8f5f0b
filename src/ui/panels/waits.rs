//! Goes between a wait and the memory operations that it waits for.

use super::refusals;
use crate::analysis::waits::{Wait, Waits};
use crate::app::{Action, App, List, Side};
use crate::mir::InstrIdx;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::ui::widgets::listing::{go_or_pick_instrs, line_item};
use crate::view::{Pane, Text, Tone};

pub fn act(action: Action, app: &mut App) -> Response {
    if action != Action::Waits {
        return Response::NotMine;
    }
    let viewport = app.viewport();
    let (Some(side), Some((stage, at))) = (viewport.cursor_side(), viewport.marked_instr()) else {
        return refusals::no_instruction(app);
    };
    let Some(waits) = side.waits() else {
        let reason = match (stage.function.target.architecture.counters, stage.waits()) {
            (None, _) => "this target's instructions wait for memory by themselves",
            (_, None) => "waits cannot be read without the processor; give -mcpu after --",
            _ => "this stage has no waits; si-insert-waitcnts adds them",
        };
        app.say(Tone::Dim, reason);
        return Response::Done;
    };
    match waits.wait(at) {
        Some(wait) if wait.awaited.len() > 1 => {
            Response::open(Picker::new(list(side, viewport.cursor().pane, waits, at, wait)))
        }
        Some(wait) => {
            let if_none = if wait.awaits_caller { FOR_CALLER } else { "nothing is outstanding that this waits for" };
            let awaited = wait.awaited.clone();
            go_or_pick_instrs(app, "operations that this waits for", &awaited, if_none)
        }
        None => {
            let is_operation = !waits.counters_of(at).is_empty();
            let if_none =
                if is_operation { "no wait is for this operation" } else { "this is no wait and no memory operation" };
            let ends = waits.ends_of(at).to_vec();
            go_or_pick_instrs(app, "waits for this operation", &ends, if_none)
        }
    }
}

const FOR_CALLER: &str = "this waits for what the caller left outstanding";

fn list(side: &Side, pane: Pane, waits: &Waits, at: InstrIdx, wait: &Wait) -> List {
    let item = |at: InstrIdx, part: &str| {
        Some(line_item(side, pane, side.line_showing(at)?, Text::new(Tone::Note, format!("{part:11}"))))
    };
    let mut items = Vec::new();
    for &operation in &wait.awaited {
        let is_limited = |counter: &_| wait.limits.iter().any(|(own, _)| own == counter);
        let counter = waits.counters_of(operation).into_iter().find(is_limited);
        items.extend(item(operation, counter.map_or("", |counter| counter.name)));
    }
    let need = side.marked_stage().and_then(|stage| waits.first_need(&stage.function, at));
    items.extend(need.and_then(|need| item(need, "first need")));
    List::new("what this waits for", items)
}
