//! Where the view goes by itself while a run comes in, until the user takes over.

use std::sync::Arc;

use super::{App, Effect, Left, RunFinding, SceneLine};
use crate::check::Severity;
use crate::mir::LineIdx;
use crate::model::{PairedFunction, first_stage_of_interest};
use crate::plan::InputKind;
use crate::trace::{Form, Run, StageIdx, Timeline};
use crate::view::{Pane, Tone};

/// Goes to what `-f` and `-p` name, else to the first finding, else to the first change.
pub fn steer(app: &mut App) {
    if !app.position.is_opening() || app.session.incoming().is_some() {
        return;
    }
    if let Some(wanted) = &app.session.request().focus {
        match app.session.run().find(wanted) {
            Ok(timeline) => app.go_to_function(&timeline.name.clone()),
            Err(error) if is_final(app) => {
                app.emit(Effect::Fail(error.to_string()));
                return;
            }
            Err(_) => {}
        }
    }
    if app.session.request().focus.is_none() {
        leave_function_without_mir(app);
    }
    if let Some(pass) = app.position.opening_pass().map(String::from) {
        open_at_pass(app, &pass);
    } else if !app.session.is_comparison() {
        open_at_finding_or_change(app);
    }
}

/// A log often starts with the IR of a function that is inlined and never compiled.
fn leave_function_without_mir(app: &mut App) {
    let reaches_mir = |timeline: &Timeline| timeline.stages.iter().any(|stage| stage.form == Form::Mir);
    let is_free_to_choose = app.session.info().kind == InputKind::Log && app.position.opening_pass().is_none();
    if !is_free_to_choose || app.timeline().is_some_and(|timeline| reaches_mir(timeline)) {
        return;
    }
    if let Some(timeline) = app.session.run().functions.iter().find(|timeline| reaches_mir(timeline)) {
        app.go_to_function(&timeline.name.clone());
    }
}

/// What `-f` or `-p` names and the run lacks, while the view is still to go there.
pub fn missing_name(app: &App) -> Option<String> {
    if !app.position.is_opening() {
        return None;
    }
    let run = app.session.run();
    let mut candidates = run.functions.as_slice();
    if let Some(wanted) = &app.session.request().focus {
        let Ok(timeline) = run.find(wanted) else { return Some(format!("@{}", wanted.trim_start_matches('@'))) };
        candidates = std::slice::from_ref(timeline);
    }
    let pass = app.position.opening_pass()?;
    let is_there = candidates.iter().any(|timeline| timeline.find_stage(pass).is_some());
    if is_there || Run::complete_pass(pass, candidates).is_ok() { None } else { Some(pass.into()) }
}

/// Only then is a name that the run lacks a mistake of the user's.
fn is_final(app: &App) -> bool {
    has_all_stages(app) && !app.session.info().is_growing && !app.session.has_rebuilt()
}

fn has_all_stages(app: &App) -> bool {
    app.session.shown().done && !app.session.info().failed
}

fn open_at_pass(app: &mut App, pass: &str) {
    let mut candidates = Vec::from_iter(app.timeline().cloned());
    if has_all_stages(app) && app.session.request().focus.is_none() {
        candidates.extend_from_slice(&app.session.run().functions);
    }
    if go_to_pass(app, &candidates, pass) || !app.session.shown().done {
        return;
    }
    // The name may be the whole name of an IR pass, which outranks a part of another's.
    if has_all_stages(app) && has_unloaded_ir_passes(app) {
        app.rerun(|request| request.ir = true);
        return;
    }
    match Run::complete_pass(pass, &candidates) {
        Ok(label) => {
            go_to_pass(app, &candidates, &label);
        }
        Err(error) if is_final(app) => app.emit(Effect::Fail(error.to_string())),
        Err(_) => {}
    }
}

/// Says whether any of the functions has the pass. Of several runs, it takes the first that changed something.
fn go_to_pass(app: &mut App, candidates: &[Arc<Timeline>], pass: &str) -> bool {
    for timeline in candidates {
        let first_change = timeline.runs_of(pass).into_iter().find(|&stage| timeline.stages[stage].changed);
        let Some(stage) = first_change.or(timeline.find_stage(pass)) else { continue };
        if !app.position.is_at(&timeline.name, stage) {
            app.go_to_function(&timeline.name);
            app.go_to_first_change_in(stage);
        }
        return true;
    }
    false
}

fn has_unloaded_ir_passes(app: &App) -> bool {
    let info = app.session.info();
    matches!(info.kind, InputKind::Ir | InputKind::Bitcode) && info.back_end().is_some() && !app.session.request().ir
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
        let first = first_stage_of_interest(timeline);
        let is_worth_seeing = |&stage: &StageIdx| stage >= first && app.shows_change(timeline, stage);
        let stage = timeline.changed_stages().find(is_worth_seeing).unwrap_or(first);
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
