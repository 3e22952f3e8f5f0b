//! The sentences below the code: a broken save, the finding at hand, FileCheck's diagnostic, and notices.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::file_check::failing_function;
use super::pass_list::shown_verdict;
use crate::app::{Action, App, Session, Sighting};
use crate::check::Severity;
use crate::lit::Outcome;
use crate::load::Loaded;
use crate::simulate::Verdict;
use crate::trace::{Diagnostic, StageIdx};
use crate::ui::lines::{padded, wrap};
use crate::ui::painter::Painter;
use crate::ui::panel::{Dock, Panel, Response};
use crate::ui::{Keymap, hints};
use crate::view::{Pane, Text, Tone, glyphs, verdict_in_words};

const MOST_ROWS_OF_ONE_TEXT: usize = 4;

#[derive(Default)]
pub struct Banner {
    rows: Vec<Line<'static>>,
}

impl Panel for Banner {
    fn act(&mut self, action: Action, app: &mut App) -> Response {
        match action {
            Action::Dismiss => app.dismiss(),
            _ => return Response::NotMine,
        }
        Response::Done
    }

    /// It is as high as what it has to say, up to a quarter of the screen.
    fn dock(&mut self, screen: Rect, app: &App, painter: &Painter) -> Dock {
        self.rows.clear();
        for text in texts(app, painter, screen) {
            let rows = wrap(&painter.line(&text), padded(screen).width.into(), 2);
            self.rows.extend(rows.into_iter().take(MOST_ROWS_OF_ONE_TEXT));
        }
        self.rows.truncate(usize::from(screen.height / 4));
        Dock::Bottom(self.rows.len() as u16)
    }

    fn draw(&self, area: Rect, buffer: &mut Buffer, _app: &App, _painter: &Painter) {
        Paragraph::new(self.rows.clone()).render(padded(area), buffer);
    }
}

/// The most pressing first.
fn texts(app: &App, painter: &Painter, screen: Rect) -> Vec<Text> {
    let keymap = &painter.keymap;
    let session = app.session();
    let shown = session.shown();
    let mut texts = Vec::new();
    if let Some(remark) = &app.remark
        && hints::remark(app, painter, screen).is_none()
    {
        texts.push(Text::new(remark.tone, keymap.expand(&remark.text)));
    }
    if let Some(broken) = session.broken() {
        texts.extend(failure(broken, "stale: this is the last good run. "));
        if shown.error.is_some() {
            texts.extend(failure(shown, ""));
        }
        return texts;
    }
    if let Some(name) = app.missing_place() {
        let text = format!("{name} is not in this run. The view goes there once it is, unless you step away.");
        texts.push(Text::new(Tone::Warning, text));
    }
    if shown.error.is_some() || !shown.run.diagnostics.is_empty() {
        texts.extend(failure(shown, ""));
    }
    let about_finding = finding(app);
    let about_runs = verdict(app, &about_finding);
    texts.extend(about_finding.into_iter().chain(about_runs));
    texts.extend(file_check(session, keymap));
    texts.extend(notice(session, keymap));
    texts
}

/// Why a load gave nothing, with the offending line.
fn failure(loaded: &Loaded, start: &str) -> Vec<Text> {
    if let Some(error) = loaded.info.compile_error() {
        let mut texts = vec![Text::new(Tone::Error, format!("✗ {start}")).and(Tone::Plain, &error.message)];
        texts.extend(error.text.iter().map(|text| Text::new(Tone::Dim, format!("  line {}: {text}", error.line))));
        return texts;
    }
    let diagnostic = loaded.run.all_diagnostics().next();
    let reason = match (&loaded.error, diagnostic) {
        (Some(error), _) => error.replace('\n', " "),
        (None, Some(diagnostic)) => format!("{}: {}", loaded.info.back_end_name(), diagnostic.message),
        (None, None) => "the file defines no function".into(),
    };
    let tone = if diagnostic.is_some_and(|diagnostic| diagnostic.expected) { Tone::Note } else { Tone::Error };
    let mut texts = vec![Text::new(tone, format!("✗ {start}")).and(Tone::Plain, reason)];
    if let Some(line) = diagnostic.and_then(|diagnostic| offending_line(loaded, diagnostic)) {
        texts.push(Text::new(Tone::Dim, format!("  {line}")));
    }
    texts
}

fn offending_line(loaded: &Loaded, diagnostic: &Diagnostic) -> Option<String> {
    match diagnostic.file_line {
        Some(number) => quoted_line(loaded, number),
        None => diagnostic.instruction.clone(),
    }
}

fn quoted_line(loaded: &Loaded, number: usize) -> Option<String> {
    Some(format!("line {number}: {}", loaded.info.file_line(number)?.trim()))
}

/// One that is about the cursor's line outranks one in which that line only plays a part.
fn sighting_at_cursor(app: &App) -> Option<Sighting<'_>> {
    let cursor = app.viewport().cursor();
    let mut sightings = app.sightings_in(cursor.pane);
    sightings.retain(|seen| seen.fault.lines().any(|line| line == cursor.line));
    sightings.into_iter().max_by_key(|seen| {
        let is_about_line = seen.fault.line == Some(cursor.line);
        (is_about_line, (seen.fault.severity, seen.finding.stage))
    })
}

/// One that is new in this stage outranks a graver one that is not. A note is told only where it is new.
fn sighting_in_stage(app: &App, stage: StageIdx) -> Option<Sighting<'_>> {
    let mut sightings = app.sightings_in(Pane::Right);
    sightings.retain(|seen| seen.finding.fault.severity > Severity::Note || seen.finding.stage == stage);
    // Of equals `max_by_key` takes the last, and the first is wanted.
    sightings.into_iter().rev().max_by_key(|seen| (seen.finding.stage == stage, seen.fault.severity))
}

/// The finding on the cursor's line, else the one that matters most in this stage.
fn finding(app: &App) -> Vec<Text> {
    let (Some(scene), Some(timeline)) = (app.viewport().scene(), app.timeline()) else { return Vec::new() };
    let stage = scene.right.at;
    let at_cursor = sighting_at_cursor(app);
    let Some(Sighting { finding, fault }) = at_cursor.or_else(|| sighting_in_stage(app, stage)) else {
        return Vec::new();
    };

    let tone = Tone::from(fault.severity);
    let speaker = if finding.rule.is_llcs() { "llc: " } else { "" };
    let message = if finding.stage == stage { &finding.fault.message } else { &fault.message };
    let file_line = finding.file_line.map(|line| format!(" Line {line} of the file.")).unwrap_or_default();
    let source = finding.location.in_short(1).map(|words| format!(" From {words}.")).unwrap_or_default();
    let sentence = Text::new(tone, format!("{} {speaker}", glyphs::severity(fault.severity)))
        .and(Tone::Plain, format!("{message}. "))
        .and(Tone::Dim, format!("{}{file_line}{source} [{}]", finding.course(timeline), finding.rule.name()));
    let mut texts = vec![sentence];

    if at_cursor.is_some()
        && let Some(related) = fault.related.iter().find(|related| related.line == app.viewport().cursor().line)
    {
        texts.push(Text::new(tone, "→ ").and(Tone::Plain, format!("this instruction {}", related.part)));
    }
    // A line that llc refused stands in no stage.
    if fault.line.is_none()
        && let Some(number) = finding.file_line
        && let Some(refused) = app.session().info().file_line(number)
    {
        texts.push(Text::new(Tone::Dim, format!("  {}", refused.trim())));
    }
    texts
}

/// What stood in the way of judging this pass, or the difference if no finding has told it.
fn verdict(app: &App, told: &[Text]) -> Option<Text> {
    let verdict = shown_verdict(app, app.timeline()?, app.viewport().scene()?.right.at)?;
    let is_told = |sentence: &str| told.iter().any(|text| text.plain().contains(sentence));
    match verdict {
        Verdict::Differs(witness) if !is_told(&witness.sentence) => Some(verdict_in_words(verdict)),
        Verdict::Unknown(_) => Some(verdict_in_words(verdict)),
        _ => None,
    }
}

fn file_check(session: &Session, keymap: &Keymap) -> Option<Text> {
    let Outcome::Failed(mismatch, _) = session.outcome()? else { return None };
    let check_line = mismatch.check_line.and_then(|number| quoted_line(session.shown(), number));
    let (place, keys) = match failing_function(session) {
        Some(timeline) => {
            (format!("in @{} ", timeline.display_name()), "  {failing-check} goes there, {filecheck} shows the output")
        }
        None => (String::new(), "  {filecheck} shows the output"),
    };
    let text = Text::new(Tone::Error, format!("✗ FileCheck fails {place}at "))
        .and(Tone::Plain, check_line.unwrap_or_else(|| mismatch.message.clone()))
        .and(Tone::Dim, keymap.expand(keys));
    Some(text)
}

fn notice(session: &Session, keymap: &Keymap) -> Option<Text> {
    let (last, earlier) = session.notices().split_last()?;
    let keys = match earlier.len() {
        0 => "  ({dismiss} hides)".to_owned(),
        more => format!("  ({{messages}} shows {more} more, {{dismiss}} hides)"),
    };
    Some(Text::new(Tone::Note, "i ").and(Tone::Plain, last).and(Tone::Dim, keymap.expand(&keys)))
}
