//! The keys that show values, step through a run, and choose its thread and its inputs.

use super::threads;
use crate::app::{Action, App, Direction, RunStep};
use crate::model::Model;
use crate::simulate::{End, Given, Origin, StepIdx};
use crate::ui::panel::{Next, Response};
use crate::ui::panels::refusals;
use crate::ui::widgets::{Picker, Prompt, refuse};
use crate::view::Tone;

pub fn act(action: Action, app: &mut App) -> Response {
    if !action.is_about_runs() {
        return Response::NotMine;
    }
    if action == Action::Values && app.switches.values {
        app.switches.values = false;
        return Response::Done;
    }
    let Some(stage) = app.viewport().cursor_side().and_then(|side| side.marked_stage()) else {
        return refusals::no_mir(app);
    };
    let architecture = stage.function.target.architecture;
    if !architecture.semantics.is_modelled() {
        app.say(
            Tone::Dim,
            format!("the instructions of {} are not modelled, so nothing can be run", architecture.title()),
        );
        return Response::Done;
    }
    match action {
        Action::Threads | Action::NextThread | Action::PreviousThread if architecture.waves.is_empty() => {
            app.say(Tone::Dim, format!("a run on {} has only one thread", architecture.name));
        }
        Action::Inputs => {
            return Response::open(Prompt::editing("inputs: ", app.inputs().given.to_string(), set_inputs));
        }
        // Any of these keys shows the values first.
        _ if !app.switches.values => app.switches.values = true,
        Action::NumberFormat => next_format(app),
        Action::NextThread => step_thread(app, Direction::Forward),
        Action::PreviousThread => step_thread(app, Direction::Backward),
        Action::StepOn => step(app, Direction::Forward),
        Action::StepBack => step(app, Direction::Backward),
        Action::NextRound => step_round(app, Direction::Forward),
        Action::PreviousRound => step_round(app, Direction::Backward),
        Action::Producer => go_to_producer(app),
        _ => match app.cursor_step() {
            Some(shown) => return Response::open(Picker::new(threads::table(app, shown))),
            None => app.say(Tone::Dim, why_no_step(app)),
        },
    }
    Response::Done
}

/// Why the cursor's line has no values.
pub(super) fn why_no_step(app: &App) -> String {
    match (app.cursor_recording(), app.viewport().marked_instr()) {
        (None, _) => "only MIR of a target that is modelled can be run".into(),
        (Some(_), None) => "the cursor is on no instruction; {step-on} starts at the first".into(),
        (Some(_), Some(_)) => "this instruction does not run on these inputs; {inputs} sets others".into(),
    }
}

fn next_format(app: &mut App) {
    let format = app.debugger().format().next();
    app.set_number_format(format);
    app.say(Tone::Dim, format!("values are shown as {}", format.name()));
}

fn step_thread(app: &mut App, direction: Direction) {
    let Some(recording) = app.cursor_recording() else { return };
    let distance = if direction == Direction::Forward { 1 } else { recording.threads - 1 };
    app.pick_thread((app.debugger().thread() + distance) % recording.threads);
}

fn neighbour(position: usize, direction: Direction) -> Option<usize> {
    match direction {
        Direction::Forward => Some(position + 1),
        Direction::Backward => position.checked_sub(1),
    }
}

/// From a line that did not run, it goes to the start of the run, or back to its end.
fn step(app: &mut App, direction: Direction) {
    let pane = app.viewport().cursor().pane;
    let Some(recording) = app.cursor_recording() else { return };
    let count = recording.step_count();
    let next = match (app.cursor_step(), direction) {
        (Some(shown), _) => neighbour(shown.at.step.index(), direction),
        (None, Direction::Forward) => Some(0),
        (None, Direction::Backward) => count.checked_sub(1),
    };
    match (next, recording.end) {
        (Some(next), _) if next < count => app.go_to_step(RunStep { pane, step: StepIdx::new(next) }),
        (None, _) => app.say(Tone::Dim, "the run starts here"),
        (Some(_), End::Returned) => app.say(Tone::Dim, "the run ends here"),
        (Some(_), end) => app.say(Tone::Dim, format!("this is the last step that was kept: the run {end}")),
    }
}

fn step_round(app: &mut App, direction: Direction) {
    let Some(shown) = app.cursor_step() else {
        app.say(Tone::Dim, why_no_step(app));
        return;
    };
    let rounds = shown.rounds();
    match neighbour(shown.recording.round_of(shown.at.step), direction).and_then(|round| rounds.get(round)) {
        Some(&step) => app.go_to_step(RunStep { step, ..shown.at }),
        None if rounds.len() == 1 => app.say(Tone::Dim, "this instruction runs only once"),
        None if direction == Direction::Forward => app.say(Tone::Dim, "this is the last time that it runs"),
        None => app.say(Tone::Dim, "this is the first time that it runs"),
    }
}

fn go_to_producer(app: &mut App) {
    let Some(shown) = app.cursor_step() else {
        app.say(Tone::Dim, why_no_step(app));
        return;
    };
    let Some(operand) = app.viewport().cursor_register() else {
        app.say(Tone::Dim, "the cursor is on no register");
        return;
    };
    let (name, thread) = (operand.name(), app.debugger().thread());
    let remark = match shown.recording.origin(shown.at.step, operand.position, thread) {
        Some(Origin::Step(step)) => {
            app.jump_to_step(RunStep { step, ..shown.at });
            return;
        }
        Some(Origin::Entry) if shown.recording.threads == 1 => {
            "no instruction wrote this value: it was there on entry".into()
        }
        Some(Origin::Entry) => format!("in thread {thread}, no instruction wrote this value: it was there on entry"),
        Some(Origin::InitialMemory) if shown.recording.threads == 1 => {
            format!("the function has not stored where {name} is loaded from")
        }
        Some(Origin::InitialMemory) => format!("thread {thread} has not stored where {name} is loaded from"),
        None if operand.is_def => {
            format!("this instruction computes {name}; {{next-register}} goes to its sources")
        }
        None => format!("{name} is not modelled"),
    };
    app.say(Tone::Dim, remark);
}

/// An empty answer goes back to the inputs that mirdbg started with.
fn set_inputs(text: &str, app: &mut App) -> Next {
    const EXAMPLE: &str = "inputs look like v0=1,2,3 exec=0xf arg0=0x1000 0x1000=7,8 seed=3";
    if text.is_empty() {
        app.set_inputs(None);
        return Next::Close;
    }
    let given: Given = match text.parse() {
        Ok(given) => given,
        Err(error) => return refuse(app, format!("{error}; {EXAMPLE}")),
    };
    let timelines = Vec::from_iter(app.timeline().map(|timeline| &**timeline));
    if let Err(error) = given.check(&Model::default(), &timelines) {
        return refuse(app, error);
    }
    app.set_inputs(Some(given));
    Next::Close
}
