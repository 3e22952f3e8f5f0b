//! The keys that choose the stages in the two panes.

use super::entries::{changed_spills, is_of_interest, longest_changed_label, shown_verdict, summary_at};
use crate::app::{Action, App, Choice, Direction, Item, Left, List};
use crate::mir::indices;
use crate::plan::InputKind;
use crate::trace::{StageIdx, Timeline};
use crate::ui::panel::Response;
use crate::ui::panels::findings::severity_mark;
use crate::ui::panels::refusals;
use crate::ui::widgets::Picker;
use crate::view::{Text, Tone, counted, glyphs, verdict_in_words};

/// With the marks and spaces around a pass's name.
const SUMMARY_WIDTH: usize = 22;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stops {
    OfInterest,
    All,
}

pub fn act(action: Action, app: &mut App) -> Response {
    match action {
        Action::NextPass => step(app, Direction::Forward, Stops::OfInterest),
        Action::PreviousPass => step(app, Direction::Backward, Stops::OfInterest),
        Action::NextAnyPass => step(app, Direction::Forward, Stops::All),
        Action::PreviousAnyPass => step(app, Direction::Backward, Stops::All),
        Action::PickPass => return pick_pass(app),
        Action::GoOn => app.go_on(),
        Action::LoadIr => toggle_ir_passes(app),
        Action::FixLeft => toggle_fixed_left(app),
        Action::Baseline => toggle_baseline(app),
        _ => return Response::NotMine,
    }
    Response::Done
}

fn step(app: &mut App, direction: Direction, stops: Stops) {
    let Some(timeline) = app.timeline() else {
        app.say(Tone::Dim, refusals::NO_CODE);
        return;
    };
    let current = app.position().stage();
    let is_stop = |stage: &StageIdx| stops == Stops::All || is_of_interest(app, timeline, *stage);
    let next = match direction {
        Direction::Forward => timeline.stages_after(current).find(is_stop),
        Direction::Backward => indices(StageIdx::FIRST..current).rfind(is_stop),
    };
    match next {
        Some(stage) => app.go_to_stage(stage),
        None => app.say(Tone::Dim, why_no_step(app, timeline, direction)),
    }
}

fn why_no_step(app: &App, timeline: &Timeline, direction: Direction) -> &'static str {
    if direction == Direction::Backward {
        "this is the first stage"
    } else if !timeline.complete && !app.session().shown().done {
        "llc has not got further yet"
    } else if app.session().info().stops_early {
        "the RUN line's passes end here; {go-on} goes on to assembly"
    } else {
        "no later pass changes this function"
    }
}

fn pick_pass(app: &mut App) -> Response {
    let Some(timeline) = app.timeline() else { return refusals::no_mir(app) };
    let reviews = app.session().reviews();
    let width = longest_changed_label(timeline);
    let mut items = Vec::new();
    for (at, stage) in timeline.stages.iter_enumerated() {
        let label = stage.label();
        let mark = severity_mark(reviews.gravest_at(timeline, at));
        let mut text = if app.shows_change(timeline, at) {
            mark.and(Tone::Plain, format!("{label:width$}  {}", summary_at(app, timeline, at)))
        } else {
            mark.and(Tone::Dim, format!("{label:width$}  unchanged"))
        };
        let mut note = stage.pass.title.clone();
        if let Some(counts) = changed_spills(app, timeline, at) {
            note += &format!(
                ". It leaves {} and {}",
                counted(counts.spills as usize, "spill"),
                counted(counts.reloads as usize, "reload")
            );
        }
        if let Some(verdict) = shown_verdict(app, timeline, at) {
            let padding = (width + SUMMARY_WIDTH).saturating_sub(text.char_count());
            text = text.and(verdict.into(), format!("{:padding$} {} {}", "", glyphs::verdict(verdict), verdict.name()));
            note = format!("{note}. {}", verdict_in_words(verdict).plain());
        }
        items.push(Item::new(text, Choice::Stage(at)).named(label).with_note(note));
    }
    if app.session().info().stops_early {
        items.push(Item::new(Text::new(Tone::Note, "  go on to assembly (asm)"), Choice::GoOn));
    }
    Response::open(Picker::new(List::new("passes", items).starting_on(app.position().stage().index())))
}

fn toggle_ir_passes(app: &mut App) {
    match app.session().info().kind {
        InputKind::Ir | InputKind::Bitcode => app.rerun(|request| request.ir = !request.ir),
        _ => app.say(Tone::Dim, "only a .ll or .bc file has IR passes to load"),
    }
}

fn toggle_fixed_left(app: &mut App) {
    if let Left::Fixed(_) = app.position().left() {
        app.set_left(Left::Previous);
        app.say(Tone::Dim, "the left pane shows the stage before again");
    } else {
        app.set_left(Left::Fixed(app.position().stage()));
        app.say(Tone::Dim, "this stage stays on the left while you step; {fix-left} lets it go");
    }
}

/// Where the two runs agree at this pass, it goes to the pass at which they part.
fn toggle_baseline(app: &mut App) {
    if app.position().left() == Left::Baseline {
        app.set_left(Left::Previous);
        return;
    }
    let Some(pairing) = app.pairing() else {
        app.say(Tone::Dim, "there is no other run of this function yet; save the file or rebuild llc to get one");
        return;
    };
    let current = app.position().stage();
    let differs_here = pairing.differs[current];
    let parting = pairing.parting;
    app.set_left(Left::Baseline);
    match parting {
        Some(_) if differs_here => app.go_to_first_change_in(current),
        Some(parting) => app.go_to_first_change_in(parting.this),
        None => app.say(Tone::Good, "every pass gives the same as in the other run"),
    }
}
