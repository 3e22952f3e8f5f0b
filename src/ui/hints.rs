//! The bottom line: the keys that apply now, as many as fit.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use super::lines::{Part, bar_gap, fit, padded};
use super::painter::Painter;
use super::theme::Role;
use crate::app::{Action, App};

pub struct Hint {
    keys: String,
    text: &'static str,
    /// As in [`Part`].
    rank: u8,
}

impl Hint {
    /// For a key that cannot be rebound.
    pub fn fixed(keys: &str, text: &'static str) -> Self {
        Self { keys: keys.into(), text, rank: 0 }
    }

    pub fn bound(painter: &Painter, actions: &[Action], text: &'static str) -> Self {
        let keys = actions.iter().filter_map(|&action| painter.keymap.keys(action).next()).collect();
        Self { keys, text, rank: 0 }
    }
}

pub fn draw(hints: Vec<Hint>, area: Rect, buffer: &mut Buffer, painter: &Painter) {
    buffer.set_style(area, painter.style(Role::Bar));
    let area = padded(area);
    let mut parts = Vec::new();
    for hint in hints {
        let spans = vec![painter.span(Role::Key, hint.keys), painter.span(Role::BarDim, format!(" {}", hint.text))];
        parts.push(Part::new(hint.rank, spans));
    }
    fit(parts, bar_gap(area), area.width.into()).render(area, buffer);
}

/// Those for when no popup is open.
pub fn for_code(app: &App, painter: &Painter) -> Vec<Hint> {
    let session = app.session();
    let viewport = app.viewport();
    let mut hints = Vec::new();
    let mut add = |rank: u8, actions: &[Action], text: &'static str| {
        hints.push(Hint { rank, ..Hint::bound(painter, actions, text) });
    };

    add(0, &[Action::PreviousPass, Action::NextPass], "pass");
    if viewport.scene().is_some_and(|scene| !scene.hunks.is_empty()) {
        add(1, &[Action::NextChange, Action::PreviousChange], "change");
    }
    if !session.findings().is_empty() {
        add(1, &[Action::NextFinding], "finding");
    }
    if app.search.is_some() {
        add(2, &[Action::NextMatch, Action::PreviousMatch], "match");
    }
    if app.pairing().is_some_and(|pairing| pairing.parting.is_some()) {
        add(2, &[Action::Baseline], session.baseline_name());
    }
    if let Some((stage, at)) = viewport.cursor_instr() {
        if stage.function.instr(at).branch_targets().next().is_some() {
            add(4, &[Action::Follow], "follow");
        }
        if stage.exec().is_some_and(|exec| exec.role(at).is_some()) {
            add(4, &[Action::Partner], "save/restore");
        }
        if viewport.cursor_register().is_some() {
            add(6, &[Action::NextRegister, Action::PreviousRegister], "register");
            add(5, &[Action::Pin], "pin");
            add(7, &[Action::Chart], "lanes");
        }
        add(5, &[Action::History], "history");
    }
    add(6, &[Action::Search], "search");
    if session.run().functions.len() > 1 {
        add(3, &[Action::PickFunction], "function");
    }
    if session.info().run_lines.len() > 1 {
        add(4, &[Action::PickRun], "RUN");
    }
    add(8, &[Action::Exact], if app.switches.exact { "fold" } else { "exact" });
    add(0, &[Action::Help], "help");
    add(3, &[Action::Quit], "quit");
    hints
}
