//! The top line, which says what is shown and how the run stands, and the bottom line of keys.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::painter::{Painter, fit, shorten};
use super::theme::Role;
use crate::app::{Action, App, Overlay};
use crate::check::Severity;
use crate::lit::Outcome;
use crate::plan::InputKind;
use crate::view::counted;

pub fn draw(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
    buffer.set_style(area, painter.style(Role::Bar));
    let (area, info) = (area.inner(Margin::new(1, 0)), &app.loaded.info);
    let part = |rank: u8, role: Role, text: String| (rank, Line::from(painter.span(role, text)));
    let room = usize::from(area.width) / 3;
    let file = app.start.request.input.name();
    let mut parts = vec![part(3, Role::Title, shorten(file.rsplit('/').next().unwrap_or_default(), room))];
    if let Some(timeline) = app.timeline() {
        let functions = &app.loaded.run.functions;
        let position = functions.iter().position(|other| other.name == timeline.name).unwrap_or(0) + 1;
        let count = if functions.len() > 1 { format!(" {position}/{}", functions.len()) } else { String::new() };
        parts.push(part(0, Role::Text, format!("@{}{count}", shorten(&timeline.display_name(), room + 8))));
    }
    let wave = app
        .scene
        .as_ref()
        .and_then(|scene| scene.right.analysed.as_ref()?.function.target.wave())
        .map(|wave| format!("wave{}", wave.threads()));
    parts.push(part(
        5,
        Role::BarDim,
        [info.args.value("mcpu").map(String::from), wave].into_iter().flatten().collect::<Vec<_>>().join(" "),
    ));
    let origin = info
        .llc
        .as_ref()
        .map(|llc| format!("llc {}", llc.version))
        .or((info.kind == InputKind::Log).then(|| "log".into()));
    parts.push(part(6, Role::BarDim, origin.or(app.loaded.done.then(|| "as written".into())).unwrap_or_default()));
    let run_count = info.run_lines.len();
    parts.extend(
        info.run_line
            .filter(|_| run_count > 1)
            .map(|position| part(2, Role::BarDim, format!("RUN {}/{run_count}", position + 1))),
    );
    if info.run_line.is_some_and(|position| info.run_lines[position].check.is_some()) && info.llc.is_some() {
        let (role, sign) = match app.outcome().map(Outcome::passes).filter(|_| !app.awaits_outcome()) {
            Some(Some(true)) => (Role::Good, "✓"),
            Some(Some(false)) => (Role::Error, "✗"),
            Some(None) => (Role::BarDim, "not run"),
            None => (Role::BarDim, "…"),
        };
        parts.push(part(1, role, format!("FileCheck {sign}")));
    }
    parts.extend(info.failed_as_expected.then(|| part(2, Role::Note, "fails as expected".into())));
    for (severity, role) in [(Severity::Error, Role::Error), (Severity::Warning, Role::Warning)] {
        let count = app.all_findings().filter(|(_, finding)| finding.fault.severity == severity).count();
        parts.extend((count > 0).then(|| part(1, role, counted(count, severity.name()))));
    }
    let (role, state) = state(app);
    let state = Line::from(painter.span(role, state)).right_aligned();
    let gap = if area.width < 100 { 2 } else { 3 };
    fit(parts, gap, usize::from(area.width).saturating_sub(state.width() + gap)).render(area, buffer);
    state.render(area, buffer);
}

fn state(app: &App) -> (Role, String) {
    let loading = app.incoming.as_ref().or(Some(&app.loaded).filter(|loaded| !loaded.done));
    let (checked, all) = (app.checked_count(), app.loaded.run.functions.len());
    match loading {
        Some(loaded) => {
            let stages: usize =
                loaded.run.functions.iter().map(|timeline| timeline.stages.len().saturating_sub(1)).sum();
            let verb = if app.incoming.is_some() {
                "reloading"
            } else if app.loaded.info.kind == InputKind::Log {
                "reading"
            } else {
                "running llc"
            };
            (Role::Warning, if stages == 0 { format!("{verb}…") } else { format!("{verb}… {stages}") })
        }
        None if app.broken.is_some() => (Role::Error, "✗ stale".into()),
        None if app.is_busy() => (Role::Warning, "working…".into()),
        None if app.awaits_outcome() => (Role::Warning, "checking…".into()),
        None if checked < all => {
            (Role::Warning, if all > 1 { format!("checking… {checked}/{all}") } else { "checking…".into() })
        }
        None if app.start.watch && (app.start.request.input.file().is_some() || app.loaded.info.llc.is_some()) => {
            (Role::Good, "● watching".into())
        }
        None => (Role::BarDim, "done".into()),
    }
}

/// The keys that apply now, as many as fit.
pub fn draw_hints(area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
    buffer.set_style(area, painter.style(Role::Bar));
    let hint = |rank: u8, key: String, text: &str| {
        (rank, Line::from(vec![painter.span(Role::Key, key), painter.span(Role::BarDim, format!(" {text}"))]))
    };
    let bound = |rank: u8, actions: &[Action], text: &str| {
        hint(rank, actions.iter().filter_map(|&action| painter.keymap.keys(action).next()).collect(), text)
    };
    let fixed = |hints: &[(&str, &str)]| hints.iter().map(|(key, text)| hint(0, (*key).into(), text)).collect();
    let instr = app.cursor_side().and_then(|side| side.instr(app.cursor.line));
    let hints = match &app.overlay {
        Some(Overlay::Prompt(..)) => return,
        Some(Overlay::Picker(_)) => fixed(&[("type", "to filter"), ("↑↓", "move"), ("Enter", "go"), ("Esc", "close")]),
        Some(Overlay::Command) => fixed(&[("y", "copy"), ("e", "edit the flags"), ("Esc", "close")]),
        Some(Overlay::FileCheck { .. }) => vec![
            hint(0, "↑↓".into(), "scroll the output"),
            bound(0, &[Action::Edit], "edit the CHECK line"),
            hint(0, "Esc".into(), "close"),
        ],
        Some(_) => fixed(&[("↑↓", "scroll"), ("Esc", "close")]),
        None => [
            Some(bound(0, &[Action::PreviousPass, Action::NextPass], "pass")),
            app.scene
                .as_ref()
                .filter(|scene| !scene.hunks.is_empty())
                .map(|_| bound(1, &[Action::NextChange, Action::PreviousChange], "change")),
            app.all_findings().next().map(|_| bound(1, &[Action::NextFinding], "finding")),
            app.search.as_ref().map(|_| bound(2, &[Action::NextMatch, Action::PreviousMatch], "match")),
            app.pairing().and_then(|pairing| pairing.parting).map(|_| {
                bound(2, &[Action::Baseline], if app.start.other.is_some() { "other run" } else { "previous build" })
            }),
            instr
                .filter(|(stage, at)| stage.function.instr(*at).branch_targets().next().is_some())
                .map(|_| bound(4, &[Action::Follow], "follow")),
            instr.and_then(|(stage, at)| stage.exec()?.role(at)).map(|_| bound(4, &[Action::Partner], "save/restore")),
            app.cursor_register().map(|_| bound(6, &[Action::NextRegister, Action::PreviousRegister], "register")),
            app.cursor_register().map(|_| bound(5, &[Action::Pin], "pin")),
            app.cursor_register().map(|_| bound(7, &[Action::Chart], "lanes")),
            instr.map(|_| bound(5, &[Action::History], "history")),
            Some(bound(6, &[Action::Search], "search")),
            (app.loaded.run.functions.len() > 1).then(|| bound(3, &[Action::PickFunction], "function")),
            (app.loaded.info.run_lines.len() > 1).then(|| bound(4, &[Action::PickRun], "RUN")),
            Some(bound(8, &[Action::Exact], if app.switches.exact { "fold" } else { "exact" })),
            Some(bound(0, &[Action::Help], "help")),
            Some(bound(3, &[Action::Quit], "quit")),
        ]
        .into_iter()
        .flatten()
        .collect(),
    };
    let area = area.inner(Margin::new(1, 0));
    fit(hints, if area.width < 100 { 2 } else { 3 }, area.width.into()).render(area, buffer);
}
