//! Where the view goes by itself while a run comes in, until the user takes over.

use super::{App, Effect, Left, RunFinding, SceneLine};
use crate::check::Severity;
use crate::mir::LineIdx;
use crate::model::{PairedFunction, first_stage_of_interest};
use crate::plan::InputKind;
use crate::trace::{Run, StageIdx};
use crate::view::{Pane, Tone};

/// Goes to what `-f` and `-p` name, else to the first finding, else to the first change.
pub fn steer(app: &mut App) {
    if !app.position.is_opening() || app.session.incoming().is_some() {
        return;
    }
    if let Some(wanted) = &app.session.request().focus {
        match app.session.run().find(wanted) {
            Ok(timeline) => app.go_to_function(&timeline.name.clone()),
            Err(error) if has_all_stages(app) => {
                app.emit(Effect::Fail(error.to_string()));
                return;
            }
            Err(_) => {}
        }
    }
    if let Some(pass) = app.position.opening_pass().map(String::from) {
        open_at_pass(app, &pass);
    } else if !app.session.is_comparison() {
        open_at_finding_or_change(app);
    }
}

/// Only then is a name that the run lacks a mistake of the user's.
fn has_all_stages(app: &App) -> bool {
    app.session.shown().done && !app.session.info().failed
}

fn open_at_pass(app: &mut App, pass: &str) {
    let mut candidates = Vec::from_iter(app.timeline().cloned());
    if has_all_stages(app) && app.session.request().focus.is_none() {
        candidates.extend_from_slice(&app.session.run().functions);
    }
    for timeline in &candidates {
        let Some(stage) = timeline.find_stage(pass) else { continue };
        if !app.position.is_at(&timeline.name, stage) {
            app.go_to_function(&timeline.name);
            app.go_to_first_change_in(stage);
        }
        return;
    }
    if !has_all_stages(app) {
        return;
    }
    if has_unloaded_ir_passes(app) {
        app.rerun(|request| request.ir = true);
    } else {
        app.emit(Effect::Fail(Run::no_such_pass(pass, candidates.iter())));
    }
}

fn has_unloaded_ir_passes(app: &App) -> bool {
    let info = app.session.info();
    matches!(info.kind, InputKind::Ir | InputKind::Bitcode) && info.llc.is_some() && !app.session.request().ir
}

fn open_at_finding_or_change(app: &mut App) {
    if let Some(found) = finding_to_open_at(app) {
        let function = found.timeline.name.clone();
        let place = found.place();
        // While a scene is on its way, the cursor still stands in the one before.
        let cursor_is_elsewhere = !app.is_busy()
            && place.line > LineIdx::FIRST
            && app.viewport.cursor() != SceneLine { pane: Pane::Right, line: place.line };
        if !app.position.is_at(&function, place.stage) || cursor_is_elsewhere {
            app.jump(&function, place);
        }
    } else if let Some(timeline) = app.timeline() {
        let stage = first_stage_of_interest(timeline);
        if stage != app.position.stage() {
            app.go_to_first_change_in(stage);
        }
    }
}

/// Errors come first, and of those the ones in the function in view.
fn finding_to_open_at(app: &App) -> Option<RunFinding<'_>> {
    let mut findings = app.session.findings();
    findings.retain(|found| is_worth_opening_at(app, found));
    findings.into_iter().min_by_key(|found| {
        (found.finding.fault.severity != Severity::Error, found.timeline.name != app.position.function())
    })
}

fn is_worth_opening_at(app: &App, found: &RunFinding) -> bool {
    let RunFinding { timeline, finding, .. } = found;
    let is_from_llc = finding.rule.is_llcs();
    // Many tests are written with faults that their pass does not mind, and there the pass is of more interest.
    let a_pass_may_change_it = timeline.changed_stages().nth(1).is_some() || !timeline.complete;
    if finding.stage == StageIdx::FIRST && !is_from_llc && a_pass_may_change_it {
        return false;
    }
    let is_in_view = timeline.name == app.position.function();
    match finding.fault.severity {
        Severity::Note => is_from_llc,
        Severity::Warning => is_in_view,
        Severity::Error => is_in_view || app.session.request().focus.is_none(),
    }
}

/// A comparison opens at the first function that differs, unless `-f` names one.
pub fn seeks_differing_function(app: &App) -> bool {
    app.position.is_opening() && app.session.is_comparison() && app.session.request().focus.is_none()
}

/// Where two runs first differ.
pub struct Parting {
    function: String,
    stage: StageIdx,
}

impl Parting {
    pub fn of(paired: &PairedFunction) -> Option<Self> {
        Some(Self { function: paired.own.name.clone(), stage: paired.pairing.parting?.this })
    }
}

/// Puts the other run on the left, and goes to where the two part, unless `-p` names a pass.
pub fn steer_comparison(app: &mut App, parting: Option<Parting>) {
    if !app.position.is_opening() || !app.session.is_comparison() {
        return;
    }
    app.position.set_left(Left::Baseline);
    if app.position.opening_pass().is_some() {
        return;
    }
    let Some(parting) = parting else {
        app.say(Tone::Good, "no difference between the two runs");
        return;
    };
    app.position.end_opening();
    app.go_to_function(&parting.function);
    app.go_to_first_change_in(parting.stage);
}
