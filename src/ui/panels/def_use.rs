//! Where a register is written and read.

use super::refusals::{self, NO_CODE};
use crate::app::{Action, App, Direction, List, Viewport};
use crate::mir::InstrIdx;
use crate::model::{Query, flags_read};
use crate::target::RegPart;
use crate::ui::panel::{Next, Response};
use crate::ui::widgets::listing::{go_or_pick_instrs, line_item};
use crate::ui::widgets::{Picker, Prompt, refuse};
use crate::view::{Text, Tone};

pub const NO_REGISTER: &str = "the cursor is on no register that mirdbg follows";

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Defs => follow_value(app, Direction::Backward),
        Action::NextUse => follow_value(app, Direction::Forward),
        Action::FlagSource => go_to_flag_source(app),
        Action::Refs => Response::open(Prompt::suggesting("defs and uses of: ", suggestion(app.viewport()), list_refs)),
        _ => Response::NotMine,
    }
}

/// The lanes that the operand under the cursor names, and what the user would call them.
pub fn cursor_part(viewport: &Viewport) -> Option<(RegPart, String)> {
    let operand = viewport.cursor_register()?;
    let part = operand.part?;
    Some((part, operand.name_for(part)))
}

/// Back to the defs that reach the cursor, or on to the next uses.
fn follow_value(app: &mut App, direction: Direction) -> Response {
    let (Some((part, name)), Some((stage, at))) = (cursor_part(app.viewport()), app.viewport().marked_instr()) else {
        app.say(Tone::Dim, NO_REGISTER);
        return Response::Done;
    };
    let instrs = match direction {
        Direction::Backward => stage.writers_and_calls(at, part),
        Direction::Forward => stage.next_uses(at, part),
    };
    match direction {
        Direction::Backward => {
            let if_none = format!("nothing in this function writes {name} before here");
            go_or_pick_instrs(app, &format!("defs of {name} that reach here"), &instrs, &if_none)
        }
        Direction::Forward => go_or_pick_instrs(
            app,
            &format!("next uses of {name}"),
            &instrs,
            &format!("nothing reads {name} after here"),
        ),
    }
}

/// To what wrote the flags that the cursor's instruction reads, or else its modes.
fn go_to_flag_source(app: &mut App) -> Response {
    let Some((stage, at)) = app.viewport().marked_instr() else { return refusals::no_instruction(app) };
    let flags = flags_read(&stage.function, at);
    if flags.is_empty() {
        let reason = if stage.function.target.registers().are_modelled() {
            "this instruction reads no flag or mode register"
        } else {
            "the flag registers of this target are not modelled"
        };
        app.say(Tone::Dim, reason);
        return Response::Done;
    }
    let writers = flags.iter().flat_map(|flag| stage.writers_and_calls(at, RegPart::unit(flag.unit)));
    let mut writers: Vec<InstrIdx> = writers.collect();
    writers.sort_unstable();
    writers.dedup();
    let names = flags.iter().map(|flag| flag.name).collect::<Vec<_>>().join(" or ");
    let if_none = format!("nothing in this function writes {names} before here");
    go_or_pick_instrs(app, &format!("writes of {names} that reach here"), &writers, &if_none)
}

/// A register that is not followed can still be found by its name.
fn suggestion(viewport: &Viewport) -> String {
    match (cursor_part(viewport), viewport.cursor_register()) {
        (Some((_, name)), _) => name,
        (None, Some(operand)) => operand.name().into(),
        (None, None) => String::new(),
    }
}

fn list_refs(name: &str, app: &mut App) -> Next {
    if name.is_empty() {
        return Next::Close;
    }
    let query = match Query::parse(name) {
        Ok(query) => query,
        Err(error) => return refuse(app, error.to_string()),
    };
    let Some(side) = app.viewport().cursor_side() else { return refuse(app, NO_CODE) };
    let references = query.references(side.stage(), side.function());
    if references.is_empty() {
        return refuse(app, format!("no instruction names `{name}` at this stage"));
    }
    let cursor = app.viewport().cursor();
    let mut items = Vec::new();
    for reference in &references {
        let role = Text::new(Tone::Note, format!("{:5}", reference.hits.role()));
        items.push(line_item(side, cursor.pane, reference.line, role));
    }
    let selected = references.iter().position(|reference| reference.line >= cursor.line).unwrap_or(0);
    let list = List::new(format!("defs and uses of {name}"), items).starting_on(selected);
    Next::Replace(Box::new(Picker::new(list)))
}
