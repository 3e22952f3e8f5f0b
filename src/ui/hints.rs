//! The bottom line: the keys that apply now, as many as fit.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use super::lines::{Part, bar_gap, fit, padded};
use super::painter::Painter;
use super::theme::Role;
use crate::app::{Action, App};
use crate::model::flags_read;
use crate::target::FlagKind;
use crate::view::Tone;

pub struct Hint {
    keys: String,
    text: String,
    /// As in [`Part`].
    rank: u8,
    is_remark: bool,
}

impl Hint {
    /// For a key that cannot be rebound.
    pub fn fixed(keys: &str, text: &'static str) -> Self {
        Self { keys: keys.into(), text: text.into(), rank: 0, is_remark: false }
    }

    pub fn bound(painter: &Painter, actions: &[Action], text: &'static str) -> Self {
        let keys = actions.iter().filter_map(|&action| painter.keymap.keys(action).next()).collect();
        Self { keys, text: text.into(), rank: 0, is_remark: false }
    }
}

pub fn draw(hints: Vec<Hint>, area: Rect, buffer: &mut Buffer, painter: &Painter) {
    buffer.set_style(area, painter.style(Role::Bar));
    let area = padded(area);
    let mut parts = Vec::new();
    for hint in hints {
        if hint.is_remark {
            parts.push(Part::new(hint.rank, painter.span(Role::Bar, hint.text)));
            continue;
        }
        let spans = vec![painter.span(Role::Key, hint.keys), painter.span(Role::BarDim, format!(" {}", hint.text))];
        parts.push(Part::new(hint.rank, spans));
    }
    fit(parts, bar_gap(area), area.width.into()).render(area, buffer);
}

/// A passing remark that fits stands on this line, since the banner would have to push the code aside for it.
pub fn remark(app: &App, painter: &Painter, screen: Rect) -> Option<String> {
    let remark = app.remark.as_ref()?;
    let text = painter.keymap.expand(&remark.text);
    let fits = text.chars().count() <= usize::from(padded(screen).width);
    if remark.tone == Tone::Dim && fits { Some(text) } else { None }
}

/// Those for when no popup is open.
pub fn for_code(app: &App, painter: &Painter, screen: Rect) -> Vec<Hint> {
    let session = app.session();
    let viewport = app.viewport();
    let mut hints = Vec::new();
    if let Some(text) = remark(app, painter, screen) {
        hints.push(Hint { keys: String::new(), text, rank: 0, is_remark: true });
    }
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
    if app.switches.values {
        add(1, &[Action::StepOn, Action::StepBack], "step");
        if app
            .cursor_step()
            .is_some_and(|shown| shown.recording.rounds(shown.recording.instr_of(shown.at.step)).len() > 1)
        {
            add(1, &[Action::PreviousRound, Action::NextRound], "round");
        }
        if viewport.marked_instr().is_some_and(|(stage, _)| stage.function.target.wave.is_some()) {
            add(2, &[Action::Threads], "threads");
        }
        add(2, &[Action::Inputs], "inputs");
        add(2, &[Action::Producer], "writer");
        add(3, &[Action::NumberFormat], app.debugger().format().next().name());
        add(3, &[Action::Values], "hide values");
    } else if viewport
        .marked_instr()
        .is_some_and(|(stage, _)| stage.function.target.architecture.semantics.is_modelled())
    {
        let verdicts = app.timeline().and_then(|timeline| session.reviews().verdicts_of(timeline));
        let has_witness = verdicts.is_some_and(|verdicts| verdicts.witnesses().next().is_some());
        add(if has_witness { 1 } else { 4 }, &[Action::Values], "values");
    }
    if app.source_position().is_some() {
        if app.shows_source() {
            add(2, &[Action::MarkSourceLine], "mark line");
            add(4, &[Action::PickSourceLine], "pick line");
        } else {
            add(3, &[Action::Source], "source");
        }
    }
    if app.search().is_some() {
        add(2, &[Action::NextMatch, Action::PreviousMatch], "match");
    }
    if viewport.visible_rows().iter().any(|row| row.fold.is_some()) {
        add(2, &[Action::OpenFold, Action::AllFolds], "unfold");
    }
    if app.pairing().is_some_and(|pairing| pairing.parting.is_some()) {
        add(2, &[Action::Baseline], session.baseline_name());
    }
    if let Some((stage, at)) = viewport.marked_instr() {
        let waits = viewport.cursor_side().and_then(|side| side.waits());
        if waits.is_some_and(|waits| waits.wait(at).is_some() || !waits.ends_of(at).is_empty()) {
            add(2, &[Action::Waits], "wait");
        }
        if viewport.cursor_instr().is_some() && stage.function.instr(at).sources().any(|source| source.imm().is_some())
        {
            add(7, &[Action::NextOperand], "operand");
        }
        if viewport.cursor_instr().is_some() && stage.function.instr(at).branch_targets().next().is_some() {
            add(4, &[Action::Follow], "follow");
        }
        if stage.exec().is_some_and(|exec| exec.role(at).is_some()) {
            add(4, &[Action::Partner], "save/restore");
        }
        if flags_read(&stage.function, at).iter().any(|flag| flag.kind != FlagKind::Mask) {
            add(4, &[Action::FlagSource], "flags");
        }
        if viewport.cursor_register().is_some() {
            add(6, &[Action::NextRegister, Action::PreviousRegister], "register");
        }
        if viewport.cursor_register().is_some_and(|operand| operand.part.is_some()) {
            add(5, &[Action::Pin], "pin");
            add(7, &[Action::Chart], "lanes");
        }
        add(5, &[Action::History], "history");
    }
    if viewport.cursor_side().and_then(|side| side.function()).is_some_and(|function| function.block_count() > 1) {
        add(3, &[Action::Outline], "outline");
    }
    if viewport.cursor_side().is_some_and(|side| side.marked_stage().is_some()) {
        add(6, &[Action::Resources], "resources");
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
