//! Which passes are listed, and how each is written.

use ratatui::text::Line;

use crate::analysis::SpillCounts;
use crate::app::{App, Left};
use crate::diff::Summary;
use crate::model::Waves;
use crate::simulate::Verdict;
use crate::trace::{StageIdx, Timeline};
use crate::ui::painter::Painter;
use crate::ui::theme::Role;
use crate::view::{glyphs, shorten};

/// The few passes that a test names are all of interest, changed or not.
const MOST_LISTED_IN_FULL: usize = 4;

pub enum Entry {
    Stage(StageIdx),
    GoOn,
}

/// Whether a stage always has a row of its own, and is stepped to.
pub fn is_of_interest(app: &App, timeline: &Timeline, stage: StageIdx) -> bool {
    let parting = app.pairing().and_then(|pairing| pairing.parting);
    let is_parting = app.position().left() == Left::Baseline && parting.is_some_and(|parting| parting.this == stage);
    let has_diagnostic = timeline.diagnostics.iter().any(|diagnostic| diagnostic.stage == stage);
    let has_finding = app.session().reviews().gravest_at(timeline, stage).is_some();
    app.shows_change(timeline, stage) || is_parting || has_diagnostic || has_finding
}

/// It is empty until the review has got that far.
pub fn summary_at(app: &App, timeline: &Timeline, stage: StageIdx) -> Summary {
    app.session().reviews().summary_at(timeline, stage, app.switches.debug_lines).unwrap_or_default()
}

pub fn entries(app: &App, timeline: &Timeline) -> Vec<Entry> {
    let lists_all = timeline.stages.len() <= MOST_LISTED_IN_FULL;
    let mut entries = Vec::new();
    for stage in timeline.stages.indices() {
        if lists_all || stage == app.position().stage() || is_of_interest(app, timeline, stage) {
            entries.push(Entry::Stage(stage));
        }
    }
    let shown = app.session().shown();
    if shown.info.stops_early && shown.done && !shown.info.failed {
        entries.push(Entry::GoOn);
    }
    entries
}

/// On a target that is not modelled, every pass would have the same mark.
pub fn shown_verdict<'a>(app: &'a App, timeline: &Timeline, stage: StageIdx) -> Option<&'a Verdict> {
    if !timeline.hint.likely_architecture().semantics.is_modelled() {
        return None;
    }
    app.session().reviews().verdict_at(timeline, stage)
}

/// How many spills and reloads a stage has, if its pass changed that.
pub fn changed_spills(app: &App, timeline: &Timeline, stage: StageIdx) -> Option<SpillCounts> {
    let digests = &app.session().reviews().of(timeline)?.digests;
    let counts = digests.get(stage)?.resources?.spills?;
    let before = stage.previous().map(|previous| digests[previous].spills()).unwrap_or_default();
    if counts == before { None } else { Some(counts) }
}

/// The waves after a pass that changed them. Figures before coalescing overstate, and would change for no reason.
fn changed_waves(app: &App, timeline: &Timeline, stage: StageIdx) -> Option<Waves> {
    let digests = &app.session().reviews().of(timeline)?.digests;
    let (before, after) = (digests.get(stage.previous()?)?.waves()?, digests.get(stage)?.waves()?);
    let is_trusted = timeline.coalescing_stage().is_none_or(|coalescer| stage > coalescer);
    if is_trusted && before.occupancy.waves != after.occupancy.waves { Some(after) } else { None }
}

pub fn longest_changed_label(timeline: &Timeline) -> usize {
    timeline.changed_stages().map(|stage| timeline.stages[stage].label().len()).max().unwrap_or(0)
}

/// A stage's name, cut to `most` columns, with its marks.
pub fn marked_name(app: &App, painter: &Painter, timeline: &Timeline, stage: StageIdx, most: usize) -> Line<'static> {
    let own = &timeline.stages[stage];
    let role = if app.shows_change(timeline, stage) { Role::Text } else { Role::Dim };
    let mut name = Line::from(painter.span(role, shorten(&own.label(), most)));
    if let Some(severity) = app.session().reviews().gravest_at(timeline, stage) {
        name.push_span(painter.toned(severity.into(), format!(" {}", glyphs::severity(severity))));
    }
    if app.pairing().is_some_and(|pairing| pairing.differs[stage]) {
        name.push_span(painter.span(Role::Warning, " ≠"));
    }
    if app.position().left() == Left::Fixed(stage) {
        name.push_span(painter.span(Role::Note, " ="));
    }
    if let Some(counts) = changed_spills(app, timeline, stage) {
        name.push_span(painter.span(Role::Pressure, format!(" ↓{}↑{}", counts.spills, counts.reloads)));
    }
    if let Some(waves) = changed_waves(app, timeline, stage) {
        name.push_span(painter.span(Role::Pressure, format!(" [{}w]", waves.figure())));
    }
    // Many tests do nothing that a run could observe, and the same mark on every row would say nothing.
    let mut all = app.session().reviews().verdicts_of(timeline).into_iter().flat_map(|verdicts| &verdicts.stages);
    if let Some(verdict) = shown_verdict(app, timeline, stage)
        && all.any(|judged| !matches!(judged.verdict, None | Some(Verdict::Vacuous)))
    {
        name.push_span(painter.toned(verdict.into(), format!(" {}", glyphs::verdict(verdict))));
    }
    name
}

pub fn go_on_text(painter: &Painter) -> String {
    painter.keymap.expand("{go-on}: on to assembly")
}
