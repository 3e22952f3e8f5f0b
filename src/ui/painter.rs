//! What every part of the screen draws with: the theme, the highlighter and the names of keys.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};

use super::Keymap;
use super::highlight::{HIGHLIGHTED_BYTES, Highlighter};
use super::lines::Part;
use super::theme::{Role, Theme};
use crate::diff::Summary;
use crate::trace::Form;
use crate::view::{Text, Tone, glyphs};

pub struct Painter {
    pub theme: Theme,
    pub keymap: Keymap,
    pub unicode: bool,
    highlighter: Highlighter,
}

impl Painter {
    pub fn new(theme: Theme, keymap: Keymap) -> Self {
        Self { theme, keymap, unicode: glyphs::locale_has_unicode(), highlighter: Highlighter::new() }
    }

    /// Loads the MIR grammar while the input is still being read.
    pub fn warm_up(&self) {
        self.syntax(Form::Mir, "%0:vgpr_32 = COPY $vgpr0");
    }

    pub fn style(&self, role: Role) -> Style {
        self.theme.style(role)
    }

    pub fn span(&self, role: Role, text: impl Into<String>) -> Span<'static> {
        // Plain text takes the colours of what it stands on, be that a bar or a popup.
        let style = if role == Role::Text { Style::new() } else { self.style(role) };
        Span::styled(text.into(), style)
    }

    pub fn toned(&self, tone: Tone, text: impl Into<String>) -> Span<'static> {
        self.span(Role::of_tone(tone), text)
    }

    pub fn part(&self, rank: u8, role: Role, text: impl Into<String>) -> Part {
        Part::new(rank, self.span(role, text))
    }

    /// ` +3 ~1`, each term in the colour of its sign.
    pub fn summary(&self, summary: Summary) -> Vec<Span<'static>> {
        summary.terms().map(|(sign, count)| self.span(Role::of_sign(sign), format!(" {sign}{count}"))).collect()
    }

    /// A style for each byte.
    pub fn syntax(&self, form: Form, text: &str) -> Vec<Style> {
        let mut styles = vec![Style::new(); text.len()];
        for (range, style) in self.highlighter.line(&self.theme, form, text) {
            styles[range].fill(style);
        }
        styles
    }

    pub fn line(&self, text: &Text) -> Line<'static> {
        let mut line = Line::default();
        for (tone, part) in text.parts() {
            let part = part.replace('\t', " ");
            let Tone::Code(form) = tone else {
                line.push_span(self.toned(tone, part));
                continue;
            };
            let styles = self.syntax(form, &part);
            for (offset, symbol) in part.char_indices().take(HIGHLIGHTED_BYTES) {
                line.push_span(Span::styled(symbol.to_string(), styles[offset]));
            }
        }
        line
    }

    /// `role` is [`Role::Border`] or [`Role::BorderFocus`].
    pub fn border(&self, role: Role) -> Block<'static> {
        Block::bordered().border_type(BorderType::Rounded).border_style(self.style(role))
    }
}
