//! Why a key does nothing here, for the reasons that several keys share.

use crate::app::App;
use crate::trace::Form;
use crate::ui::panel::Response;
use crate::view::Tone;

pub const NO_CODE: &str = "there is no code in view";
pub const NO_PRESSURE: &str = "pressure is not counted on this target";

pub fn no_mir(app: &mut App) -> Response {
    let reason = match app.viewport().cursor_side().map(|side| side.stage().form) {
        Some(Form::Ir) => "this works on machine code, and the cursor is in IR",
        Some(Form::Asm) => "this works on MIR, and the cursor is in the assembly",
        Some(Form::Mir) | None => NO_CODE,
    };
    app.say(Tone::Dim, reason);
    Response::Done
}

pub fn no_instruction(app: &mut App) -> Response {
    if app.viewport().cursor_fold().is_some() {
        app.say(Tone::Dim, "the cursor is on folded lines; {open-fold} opens them");
    } else if app.viewport().cursor_side().is_some_and(|side| side.marked_stage().is_some()) {
        app.say(Tone::Dim, "the cursor is on no instruction");
    } else {
        return no_mir(app);
    }
    Response::Done
}
