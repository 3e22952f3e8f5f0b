//! The function's instructions, registers, spills and waves after each pass, and which passes raised them.

use std::sync::Arc;

use super::refusals::NO_CODE;
use crate::app::{Action, App, Choice, Item, List};
use crate::diff::Strictness;
use crate::model::Model;
use crate::trace::{Form, StageIdx, Timeline};
use crate::ui::panel::Response;
use crate::view::costs::{OtherRun, Remark, drift_in_words, outcome, remarks, table};
use crate::view::{Text, Tone};

/// The other run of `compare`, or the build before the last change.
struct Baseline {
    timeline: Arc<Timeline>,
    strictness: Strictness,
    /// Of this run and the other.
    names: [String; 2],
}

pub fn act(action: Action, app: &mut App) -> Response {
    if action != Action::Resources {
        return Response::NotMine;
    }
    match app.timeline().cloned() {
        None => app.say(Tone::Dim, NO_CODE),
        Some(timeline) if timeline.stages.iter().all(|stage| stage.form != Form::Mir) => {
            app.say(Tone::Dim, "this function has no machine code yet");
        }
        Some(timeline) => {
            let (baseline, current) = (baseline(app, &timeline), app.position().stage());
            app.work_out_list(move |model| list(model, &timeline, baseline, current));
        }
    }
    Response::Done
}

fn baseline(app: &App, timeline: &Timeline) -> Option<Baseline> {
    let session = app.session();
    let loaded = session.baseline().loaded()?;
    let names = match session.run_names() {
        Some(names) => [names.own, names.other],
        None => ["this build".into(), "the previous".into()],
    };
    let strictness = session.info().strictness_against(&loaded.info);
    Some(Baseline { timeline: loaded.run.function(&timeline.name)?.clone(), strictness, names })
}

fn list(model: &Model, timeline: &Timeline, baseline: Option<Baseline>, current: StageIdx) -> List {
    let costs = model.costs(timeline);
    let mut remarks = remarks(timeline, &costs);
    let mut title = "resources".to_owned();
    let mut start = remarks.last().map_or(current, |remark| remark.stage);

    let beside = baseline.as_ref().map(|baseline| {
        (baseline, model.costs(&baseline.timeline), model.pairing(timeline, &baseline.timeline, baseline.strictness))
    });
    let mut other = None;
    if let Some((Baseline { timeline: theirs, names, .. }, their_costs, pairing)) = &beside {
        title += &format!(": {}/{}", names[0], names[1]);
        other = Some(OtherRun { timeline: theirs, costs: their_costs, pairing });
        if let Some(drift) = costs.drift(their_costs, pairing) {
            remarks =
                vec![Remark { stage: drift.stage, text: drift_in_words(timeline, &drift, [&names[0], &names[1]]) }];
            start = drift.stage;
        }
    }

    let marked: Vec<StageIdx> = remarks.iter().map(|remark| remark.stage).collect();
    let table = table(timeline, &costs, other, &marked);
    let selected = table.rows.iter().rposition(|&(stage, _)| stage <= start).unwrap_or(0);
    let outcome = outcome(&costs);
    let mut items = Vec::new();
    for (stage, text) in table.rows {
        let own: Vec<&str> = remarks.iter().filter(|own| own.stage == stage).map(|own| own.text.as_str()).collect();
        let note = match costs.at(stage) {
            _ if !own.is_empty() => own.join(" "),
            Some(cost) if cost.is_overstated => "Pressure before coalescing overstates: copies count too.".into(),
            Some(_) => outcome.clone().unwrap_or_default(),
            None => "These are llc's own figures. Its SGPRs include those that the hardware keeps.".into(),
        };
        items.push(Item::new(text, Choice::Stage(stage)).named(timeline.stages[stage].label()).with_note(note));
    }
    let headline = outcome.as_deref().and_then(|text| text.split_inclusive(". ").next());
    let heads = headline.map(|text| Text::new(Tone::Note, text.trim_end())).into_iter().chain([table.head]).collect();
    List::new(title, items).under(heads).starting_on(selected)
}
