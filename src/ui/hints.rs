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
    let mut list = HintList { app, painter, hints: Vec::new() };
    if let Some(text) = remark(app, painter, screen) {
        list.hints.push(Hint { keys: String::new(), text, rank: 0, is_remark: true });
    }
    list.add_for_passes();
    list.add_for_values();
    list.add_for_source();
    list.add_for_scene();
    list.add_for_instruction();
    list.add_general();
    list.hints
}

/// From left to right.
struct HintList<'a> {
    app: &'a App,
    painter: &'a Painter,
    hints: Vec<Hint>,
}

impl HintList<'_> {
    fn add(&mut self, rank: u8, actions: &[Action], text: &'static str) {
        self.hints.push(Hint { rank, ..Hint::bound(self.painter, actions, text) });
    }

    fn add_for_passes(&mut self) {
        self.add(0, &[Action::PreviousPass, Action::NextPass], "pass");
        if self.app.viewport().scene().is_some_and(|scene| !scene.hunks.is_empty()) {
            self.add(1, &[Action::NextChange, Action::PreviousChange], "change");
        }
        if !self.app.session().findings().is_empty() {
            self.add(1, &[Action::NextFinding], "finding");
        }
    }

    fn add_for_values(&mut self) {
        let app = self.app;
        let target = app.viewport().marked_instr().map(|(stage, _)| stage.function.target);
        if !app.switches.values {
            if target.is_some_and(|target| target.architecture.semantics.is_modelled()) {
                let has_witness = app.verdicts().is_some_and(|verdicts| verdicts.witnesses().next().is_some());
                self.add(if has_witness { 1 } else { 4 }, &[Action::Values], "values");
            }
            return;
        }
        self.add(1, &[Action::StepOn, Action::StepBack], "step");
        if app.cursor_step().is_some_and(|shown| shown.rounds().len() > 1) {
            self.add(1, &[Action::PreviousRound, Action::NextRound], "round");
        }
        if target.is_some_and(|target| target.wave.is_some()) {
            self.add(2, &[Action::Threads], "threads");
        }
        self.add(2, &[Action::Inputs], "inputs");
        self.add(2, &[Action::Producer], "writer");
        self.add(3, &[Action::NumberFormat], app.debugger().format().next().name());
        self.add(3, &[Action::Values], "hide values");
    }

    fn add_for_source(&mut self) {
        if self.app.source_position().is_none() {
            return;
        }
        if self.app.shows_source() {
            self.add(2, &[Action::MarkSourceLine], "mark line");
            self.add(4, &[Action::PickSourceLine], "pick line");
        } else {
            self.add(3, &[Action::Source], "source");
        }
    }

    fn add_for_scene(&mut self) {
        let app = self.app;
        if app.search().is_some() {
            self.add(2, &[Action::NextMatch, Action::PreviousMatch], "match");
        }
        if app.viewport().visible_rows().iter().any(|row| row.fold.is_some()) {
            self.add(2, &[Action::OpenFold, Action::AllFolds], "unfold");
        }
        if app.pairing().is_some_and(|pairing| pairing.parting.is_some()) {
            self.add(2, &[Action::Baseline], app.session().baseline_name());
        }
    }

    fn add_for_instruction(&mut self) {
        let viewport = self.app.viewport();
        let Some((stage, at)) = viewport.marked_instr() else { return };
        let instr = stage.function.instr(at);
        let is_in_mir = viewport.cursor_instr().is_some();
        let waits = viewport.cursor_side().and_then(|side| side.waits());
        if waits.is_some_and(|waits| waits.wait(at).is_some() || !waits.ends_of(at).is_empty()) {
            self.add(2, &[Action::Waits], "wait");
        }
        if is_in_mir && instr.sources().any(|source| source.imm().is_some()) {
            self.add(7, &[Action::NextOperand], "operand");
        }
        if is_in_mir && instr.branch_targets().next().is_some() {
            self.add(4, &[Action::Follow], "follow");
        }
        if stage.exec().is_some_and(|exec| exec.role(at).is_some()) {
            self.add(4, &[Action::Partner], "save/restore");
        }
        if flags_read(&stage.function, at).iter().any(|flag| flag.kind != FlagKind::Mask) {
            self.add(4, &[Action::FlagSource], "flags");
        }
        if let Some(operand) = viewport.cursor_register() {
            self.add(6, &[Action::NextRegister, Action::PreviousRegister], "register");
            if operand.part.is_some() {
                self.add(5, &[Action::Pin], "pin");
                self.add(7, &[Action::Chart], "lanes");
            }
        }
        self.add(5, &[Action::History], "history");
    }

    fn add_general(&mut self) {
        let app = self.app;
        if let Some(side) = app.viewport().cursor_side() {
            if side.function().is_some_and(|function| function.block_count() > 1) {
                self.add(3, &[Action::Outline], "outline");
            }
            if side.marked_stage().is_some() {
                self.add(6, &[Action::Resources], "resources");
            }
        }
        self.add(6, &[Action::Search], "search");
        if app.session().run().functions.len() > 1 {
            self.add(3, &[Action::PickFunction], "function");
        }
        if app.session().info().run_lines.len() > 1 {
            self.add(4, &[Action::PickRun], "RUN");
        }
        self.add(8, &[Action::Exact], if app.switches.exact { "fold" } else { "exact" });
        self.add(0, &[Action::Help], "help");
        self.add(3, &[Action::Quit], "quit");
    }
}
