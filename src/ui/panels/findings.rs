//! Going from finding to finding, and the list of them all.

use crate::app::{Action, App, Choice, Item, List, RunFinding};
use crate::check::Severity;
use crate::mir::LineIdx;
use crate::trace::StageIdx;
use crate::ui::panel::Response;
use crate::ui::widgets::Picker;
use crate::view::{Text, Tone, glyphs};

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::NextFinding => go_to_next(app),
        Action::Findings => return list(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

/// Two columns for the start of an item of any list.
pub fn severity_mark(severity: Option<Severity>) -> Text {
    match severity {
        Some(severity) => Text::new(severity.into(), format!("{} ", glyphs::severity(severity))),
        None => Text::new(Tone::Plain, "  "),
    }
}

/// The order in which findings are visited.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct VisitingOrder {
    function_position: usize,
    stage: StageIdx,
    line: LineIdx,
}

impl VisitingOrder {
    fn of(found: &RunFinding) -> Self {
        let place = found.place();
        Self { function_position: found.function_position, stage: place.stage, line: place.line }
    }

    fn of_cursor(app: &App) -> Option<Self> {
        let functions = &app.session().run().functions;
        let function_position = functions.iter().position(|timeline| timeline.name == app.position().function())?;
        Some(Self { function_position, stage: app.position().stage(), line: app.viewport().cursor().line })
    }
}

/// After the last comes the first. Notes are visited only if there is nothing graver.
fn go_to_next(app: &mut App) {
    let mut findings = app.session().findings();
    let is_grave = |found: &RunFinding| found.finding.fault.severity > Severity::Note;
    if findings.iter().any(is_grave) {
        findings.retain(is_grave);
    }
    findings.sort_by_key(VisitingOrder::of);
    let cursor = VisitingOrder::of_cursor(app);
    let later = findings.iter().find(|found| Some(VisitingOrder::of(found)) > cursor);
    let Some(next) = later.or(findings.first()) else {
        say_there_are_none(app);
        return;
    };
    let function = next.timeline.name.clone();
    let place = next.place();
    app.jump(&function, place);
}

fn list(app: &mut App) -> Response {
    let items: Vec<Item> = app.session().findings().iter().map(item).collect();
    if items.is_empty() {
        say_there_are_none(app);
        return Response::Done;
    }
    Response::open(Picker::new(List::new("findings", items)))
}

fn item(found: &RunFinding) -> Item {
    let RunFinding { timeline, finding, .. } = found;
    let fault = &finding.fault;
    let text =
        Text::new(fault.severity.into(), format!("{} {} ", glyphs::severity(fault.severity), finding.rule.name()))
            .and(Tone::Dim, format!("@{} {}  ", timeline.display_name(), timeline.stages[finding.stage].label()))
            .and(Tone::Plain, &fault.message);
    let choice = Choice::Place { function: timeline.name.clone(), place: found.place() };
    Item::new(text, choice).with_note(format!("{}. {}", fault.message, finding.course(timeline)))
}

fn say_there_are_none(app: &mut App) {
    if app.session().is_fully_checked() {
        app.say(Tone::Good, "no findings");
    } else {
        app.say(Tone::Dim, "no findings so far; still checking");
    }
}
