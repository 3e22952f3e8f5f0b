//! The sentences below the code: a broken save, the finding at hand, FileCheck's diagnostic, and notices.

use ratatui::text::Line;

use super::painter::{Painter, wrap};
use crate::app::{App, Pane, Text, Tone};
use crate::check::Severity;
use crate::lit::Outcome;
use crate::load::Loaded;
use crate::view::glyphs;

/// The most pressing first.
pub fn lines(app: &App, painter: &Painter, width: usize) -> Vec<Line<'static>> {
    let message = app.message.as_ref().map(|(text, tone)| Text::new(*tone, painter.keymap.expand(text)));
    let stale = app.broken.iter().flat_map(|broken| failure(broken, "stale: this is the last good run. "));
    let own_failure = Some(&app.loaded)
        .filter(|loaded| loaded.error.is_some() || !loaded.run.diagnostics.is_empty() && app.broken.is_none());
    let mut texts: Vec<Text> = message
        .into_iter()
        .chain(stale)
        .chain(own_failure.into_iter().flat_map(|loaded| failure(loaded, "")))
        .collect();
    if app.broken.is_none() {
        texts.extend(finding(app).into_iter().chain(file_check(app, painter)).chain(notice(app, painter)));
    }
    texts.iter().flat_map(|text| wrap(&painter.line(text), width, 2).into_iter().take(4)).collect()
}

/// Why a load gave nothing, with the offending line.
fn failure(loaded: &Loaded, start: &str) -> Vec<Text> {
    let diagnostic = loaded.run.all_diagnostics().next();
    let reason = loaded
        .error
        .clone()
        .or(diagnostic.map(|diagnostic| format!("llc: {}", diagnostic.message)))
        .unwrap_or_else(|| "the file defines no function".into());
    let tone = if diagnostic.is_some_and(|diagnostic| diagnostic.expected) { Tone::Note } else { Tone::Error };
    let quoted = diagnostic.and_then(|diagnostic| match diagnostic.file_line {
        Some(number) => Some(format!("  line {number}: {}", loaded.info.file_line(number)?.trim())),
        None => Some(format!("  {}", diagnostic.instruction.as_ref()?)),
    });
    [Text::new(tone, format!("✗ {start}")).and(Tone::Plain, reason)]
        .into_iter()
        .chain(quoted.map(|line| Text::new(Tone::Dim, line)))
        .collect()
}

/// The finding on the cursor's line, else the gravest that is new in this stage.
fn finding(app: &App) -> Vec<Text> {
    let Some((scene, timeline)) = app.scene.as_ref().zip(app.timeline()) else { return Vec::new() };
    let on_line = app.cursor_side().map(|side| app.faults_on(app.cursor.pane, side)).unwrap_or_default();
    let on_line = on_line.into_iter().filter(|(_, fault)| fault.lines().any(|line| line == app.cursor.line));
    let at_cursor =
        on_line.max_by_key(|(finding, fault)| (fault.line == Some(app.cursor.line), fault.severity, finding.stage));
    let in_stage = || {
        let all = app
            .faults_on(Pane::Right, &scene.right)
            .into_iter()
            .rev()
            .filter(|(finding, _)| finding.fault.severity > Severity::Note || finding.stage == scene.right.at);
        all.max_by_key(|(finding, fault)| (finding.stage == scene.right.at, fault.severity))
    };
    let Some((finding, fault)) = at_cursor.or_else(in_stage) else { return Vec::new() };
    let message = if finding.stage == scene.right.at { &finding.fault.message } else { &fault.message };
    let speaker = if fault.rule.source() == "llc" { "llc: " } else { "" };
    let line = finding.file_line.map(|line| format!(" Line {line} of the file.")).unwrap_or_default();
    let text = Text::new(fault.severity.into(), format!("{} {speaker}", glyphs::severity(fault.severity)))
        .and(Tone::Plain, format!("{message}. "));
    let mut texts = vec![text.and(Tone::Dim, format!("{}{line} [{}]", finding.course(timeline), fault.rule.name()))];
    let part = fault.related.iter().find(|related| at_cursor.is_some() && related.0 == app.cursor.line);
    texts.extend(
        part.map(|(_, part)| {
            Text::new(fault.severity.into(), "→ ").and(Tone::Plain, format!("this instruction {part}"))
        }),
    );
    let refused =
        finding.file_line.filter(|_| fault.line.is_none()).and_then(|number| app.loaded.info.file_line(number));
    texts.extend(refused.map(|text| Text::new(Tone::Dim, format!("  {}", text.trim()))));
    texts
}

fn file_check(app: &App, painter: &Painter) -> Option<Text> {
    let Outcome::Failed(mismatch, _) = app.outcome()? else { return None };
    let line = mismatch
        .check_line
        .and_then(|number| Some(format!("line {number}: {}", app.loaded.info.file_line(number)?.trim())));
    let text =
        Text::new(Tone::Error, "✗ FileCheck fails at ").and(Tone::Plain, line.unwrap_or(mismatch.message.clone()));
    Some(text.and(Tone::Dim, painter.keymap.expand("  {filecheck} shows the output")))
}

fn notice(app: &App, painter: &Painter) -> Option<Text> {
    let notices = &app.loaded.info.notices;
    let more =
        if notices.len() > 1 { format!("{{messages}} shows {} more, ", notices.len() - 1) } else { String::new() };
    let text = Text::new(Tone::Note, "i ").and(Tone::Plain, notices.last().filter(|_| !app.switches.hide_notices)?);
    Some(text.and(Tone::Dim, painter.keymap.expand(&format!("  ({more}{{dismiss}} hides)"))))
}
