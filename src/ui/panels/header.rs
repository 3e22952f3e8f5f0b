//! The top line, which says what is shown and how the run stands. Its keys are those for the session as a whole.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::app::{Action, App, Effect, Session};
use crate::check::Severity;
use crate::lit::Outcome;
use crate::load::Loaded;
use crate::plan::InputKind;
use crate::ui::lines::{Part, bar_gap, fit, padded};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::theme::Role;
use crate::view::{counted, shorten};

pub struct Header;

impl Panel for Header {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        match action {
            Action::Reload => app.files_changed(),
            Action::Suspend => app.emit(Effect::Suspend),
            Action::Quit => app.emit(Effect::Quit),
            _ => return Response::NotMine,
        }
        Response::Done
    }

    fn dock(&mut self, _screen: Rect, _app: &App, _painter: &Painter) -> Dock {
        Dock::Top(1)
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, app: &App, painter: &Painter) {
        buffer.set_style(area, painter.style(Role::Bar));
        let area = padded(area);
        let width = usize::from(area.width);
        let mut parts = subject(app, painter, width / 3);
        parts.extend(verdicts(app.session(), painter));
        let state = Line::from(state(app, painter)).right_aligned();
        let gap = bar_gap(area);
        fit(parts, gap, width.saturating_sub(state.width() + gap)).render(area, buffer);
        state.render(area, buffer);
    }
}

/// The file, the function, the target, llc and the RUN line.
fn subject(app: &App, painter: &Painter, name_width: usize) -> Vec<Part> {
    let session = app.session();
    let path = session.request().input.name();
    let file_name = path.rsplit('/').next().unwrap_or_default();
    let mut parts = vec![painter.part(3, Role::Title, shorten(file_name, name_width))];
    if let Some(timeline) = app.timeline() {
        let functions = &session.run().functions;
        let mut text = format!("@{}", shorten(&timeline.display_name(), name_width + 8));
        if functions.len() > 1 {
            let position = functions.iter().position(|other| other.name == timeline.name).unwrap_or(0);
            text += &format!(" {}/{}", position + 1, functions.len());
        }
        parts.push(painter.part(0, Role::Text, text));
    }
    parts.push(painter.part(5, Role::BarDim, target(app)));
    parts.push(painter.part(6, Role::BarDim, origin(session.shown())));
    let info = session.info();
    if let Some(position) = info.run_line
        && info.run_lines.len() > 1
    {
        parts.push(painter.part(2, Role::BarDim, format!("RUN {}/{}", position + 1, info.run_lines.len())));
    }
    parts
}

fn target(app: &App) -> String {
    let mut words = Vec::new();
    // A function's own `"target-cpu"` outranks the flag.
    let of_function = app.timeline().and_then(|timeline| timeline.hint.subtarget.processor());
    if let Some(processor) = of_function.or(app.session().info().args.value("mcpu")) {
        words.push(processor.to_owned());
    }
    if let Some(function) = app.viewport().scene().and_then(|scene| scene.right.function()) {
        words.extend(function.target.wave.map(|wave| format!("wave{}", wave.threads())));
    }
    words.join(" ")
}

/// Where the stages come from.
fn origin(loaded: &Loaded) -> String {
    if let Some(back_end) = loaded.info.back_end() {
        format!("{} {}", loaded.info.back_end_name(), back_end.version)
    } else if loaded.info.kind == InputKind::Log {
        "log".into()
    } else if loaded.done && loaded.error.is_none() {
        "as written".into()
    } else {
        String::new()
    }
}

fn verdicts(session: &Session, painter: &Painter) -> Vec<Part> {
    let info = session.info();
    let mut parts = Vec::new();
    let has_file_check = info.run_line.is_some_and(|position| info.run_lines[position].has_file_check);
    if has_file_check && info.llc.is_some() {
        let (role, sign) = file_check_sign(session);
        parts.push(painter.part(1, role, format!("FileCheck {sign}")));
    }
    if info.failed_as_expected {
        parts.push(painter.part(2, Role::Note, "fails as expected"));
    }
    let findings = session.findings();
    for severity in [Severity::Error, Severity::Warning] {
        let count = findings.iter().filter(|found| found.finding.fault.severity == severity).count();
        if count > 0 {
            parts.push(painter.part(1, Role::of_tone(severity.into()), counted(count, severity.name())));
        }
    }
    parts
}

fn file_check_sign(session: &Session) -> (Role, &'static str) {
    match session.outcome() {
        Some(outcome) if !session.awaits_outcome() => match outcome.passes() {
            Some(true) => (Role::Good, "✓"),
            Some(false) => (Role::Error, "✗"),
            None if matches!(outcome, Outcome::ExpectedFailure(_)) => (Role::Note, "XFAIL"),
            None if matches!(outcome, Outcome::NotRun(_)) => (Role::BarDim, "not run"),
            None => (Role::BarDim, "not judged"),
        },
        None if !session.awaits_outcome() => (Role::BarDim, "not run"),
        _ => (Role::BarDim, "…"),
    }
}

/// What mirdbg is doing, or else whether it watches.
fn state(app: &App, painter: &Painter) -> Span<'static> {
    let session = app.session();
    if let Some(progress) = loading_progress(session) {
        return painter.span(Role::Warning, progress);
    }
    let checked = session.checked_count();
    let functions = session.run().functions.len();
    let has_files_to_watch = session.request().input.file().is_some() || session.info().llc.is_some();
    if session.broken().is_some() {
        painter.span(Role::Error, "✗ stale")
    } else if app.is_busy() {
        painter.span(Role::Warning, "working…")
    } else if session.awaits_outcome() || checked < functions && functions == 1 {
        painter.span(Role::Warning, "checking…")
    } else if checked < functions {
        painter.span(Role::Warning, format!("checking… {checked}/{functions}"))
    } else if session.is_watching() && has_files_to_watch {
        painter.span(Role::Good, "● watching")
    } else {
        painter.span(Role::BarDim, "done")
    }
}

/// `None` if no load is in progress.
fn loading_progress(session: &Session) -> Option<String> {
    let (verb, loaded) = match session.incoming() {
        Some(incoming) => ("reloading", incoming),
        None if session.shown().done => return None,
        None if session.shown().is_verifying => return Some("verifying…".into()),
        None if session.info().kind == InputKind::Log => ("reading", session.shown()),
        None if session.info().build.is_some() => ("compiling", session.shown()),
        None => ("running llc", session.shown()),
    };
    let passes: usize = loaded.run.functions.iter().map(|timeline| timeline.stages.len().saturating_sub(1)).sum();
    Some(if passes == 0 { format!("{verb}…") } else { format!("{verb}… {passes}") })
}
