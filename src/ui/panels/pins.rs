//! Pinning a value, at the cursor or by name. The gutter and the inspector show the pins.

use super::def_use::{NO_REGISTER, cursor_part};
use crate::app::{Action, App};
use crate::model::{Anchor, Place, Query};
use crate::target::RegPart;
use crate::ui::panel::{Next, Response};
use crate::ui::widgets::{Prompt, refuse};
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::Pin => toggle_pin(app),
        Action::PinByName => {
            let suggestion = cursor_part(app.viewport()).map(|(_, name)| name).unwrap_or_default();
            return Response::open(Prompt::suggesting("pin: ", suggestion, pin_named));
        }
        _ => return Response::NotMine,
    }
    Response::Done
}

fn toggle_pin(app: &mut App) {
    let Some((part, name)) = cursor_part(app.viewport()) else {
        app.say(Tone::Dim, NO_REGISTER);
        return;
    };
    let was_pinned = app.unpin(part);
    if !was_pinned && let Some(anchor) = anchor_in_mir(app) {
        app.pin(name, anchor, part);
    }
}

/// A value is followed from MIR, also where the cursor is in the assembly.
fn anchor_in_mir(app: &App) -> Option<Anchor> {
    let (side, anchor) = (app.viewport().cursor_side()?, app.cursor_anchor()?);
    let (_, line) = side.marked_line(anchor.place.line)?;
    Some(Anchor { place: Place { stage: side.marked_at(), line }, ..anchor })
}

fn pin_named(name: &str, app: &mut App) -> Next {
    if name.is_empty() {
        return Next::Close;
    }
    match nearest_reference(name, app) {
        Some((anchor, part)) => app.pin(name.into(), anchor, part),
        None => return refuse(app, format!("no instruction of this stage names the register `{name}`")),
    }
    Next::Close
}

/// A physical register holds many values in turn, and the one nearest to the cursor is meant.
fn nearest_reference(name: &str, app: &App) -> Option<(Anchor, RegPart)> {
    let query = Query::parse(name).ok()?;
    let side = app.viewport().cursor_side()?;
    let function = &*side.marked_stage()?.function;
    let mut anchor = anchor_in_mir(app)?;
    let references = query.references(anchor.stage(), Some(function));
    anchor.place.line =
        references.iter().min_by_key(|reference| reference.line.raw().abs_diff(anchor.place.line.raw()))?.line;
    Some((anchor, query.part(function)?))
}
