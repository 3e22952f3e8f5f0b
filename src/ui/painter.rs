//! What every part of the screen draws with: the theme, the highlighter and the names of keys.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};
use unicode_width::UnicodeWidthChar;

use super::Keymap;
use super::highlight::{HIGHLIGHTED_BYTES, Highlighter, Language};
use super::theme::{Role, Theme};
use crate::app::{Text, Tone};
use crate::trace::Form;

pub struct Painter {
    pub theme: Theme,
    pub keymap: Keymap,
    pub unicode: bool,
    highlighter: Highlighter,
}

pub fn pin_role(colour: usize) -> Role {
    [Role::Pin1, Role::Pin2, Role::Pin3, Role::Pin4][colour % 4]
}

impl Painter {
    pub fn new(theme: Theme, keymap: Keymap) -> Self {
        Self { theme, keymap, unicode: crate::view::glyphs::locale_has_unicode(), highlighter: Highlighter::new() }
    }

    /// Loads the MIR grammar while the input is still being read.
    pub fn warm_up(&self) {
        self.syntax(Form::Mir, "%0:vgpr_32 = COPY $vgpr0");
    }

    pub fn style(&self, role: Role) -> Style {
        self.theme.style(role)
    }

    pub fn span(&self, role: Role, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), if role == Role::Text { Style::new() } else { self.style(role) })
    }

    pub fn toned(&self, tone: Tone, text: impl Into<String>) -> Span<'static> {
        let role = match tone {
            Tone::Plain | Tone::Code(_) => Role::Text,
            Tone::Dim => Role::Dim,
            Tone::Good => Role::Good,
            Tone::Note => Role::Note,
            Tone::Warning => Role::Warning,
            Tone::Error => Role::Error,
            Tone::Pin(colour) => pin_role(colour),
        };
        self.span(role, text)
    }

    /// A style for each byte.
    pub fn syntax(&self, form: Form, text: &str) -> Vec<Style> {
        let language = [Language::Ir, Language::Mir, Language::Asm][form as usize];
        let mut styles = vec![Style::new(); text.len()];
        for (range, style) in self.highlighter.line(&self.theme, language, text) {
            styles[range].fill(style);
        }
        styles
    }

    pub fn line(&self, text: &Text) -> Line<'static> {
        let mut line = Line::default();
        for (tone, part) in &text.0 {
            let part = part.replace('\t', " ");
            match *tone {
                Tone::Code(form) => {
                    let styles = self.syntax(form, &part);
                    line.extend(
                        part.char_indices()
                            .take(HIGHLIGHTED_BYTES)
                            .map(|(at, c)| Span::styled(c.to_string(), styles[at])),
                    );
                }
                tone => line.push_span(self.toned(tone, part)),
            }
        }
        line
    }

    pub fn frame(&self, focused: bool) -> Block<'static> {
        Block::bordered().border_type(BorderType::Rounded).border_style(self.style(if focused {
            Role::BorderFocus
        } else {
            Role::Border
        }))
    }
}

/// Breaks a line at spaces, or anywhere if it has none. Later rows are indented.
pub fn wrap(line: &Line<'_>, width: usize, indent: usize) -> Vec<Line<'static>> {
    let chars: Vec<(char, Style)> =
        line.spans.iter().flat_map(|span| span.content.chars().map(|c| (c, span.style))).collect();
    let (mut rows, mut rest) = (Vec::new(), &chars[..]);
    while !rest.is_empty() || rows.is_empty() {
        let margin = if rows.is_empty() { 0 } else { indent };
        let widths = rest.iter().scan(margin, |used, (c, _)| {
            *used += c.width().unwrap_or(0);
            Some(*used)
        });
        let fits = widths.take_while(|&used| used <= width).count().max(1).min(rest.len());
        let space = || rest[..=fits].iter().rposition(|(c, _)| *c == ' ').filter(|&at| at > fits / 3);
        let end = if fits == rest.len() { fits } else { space().unwrap_or(fits) };
        let spans = rest[..end]
            .chunk_by(|a, b| a.1 == b.1)
            .map(|run| Span::styled(run.iter().map(|(c, _)| c).collect::<String>(), run[0].1));
        rows.push([Span::raw(" ".repeat(margin))].into_iter().chain(spans).collect());
        rest = &rest[end + rest[end..].iter().take_while(|(c, _)| *c == ' ').count()..];
    }
    rows
}

/// Joins as many parts as fit, giving up first those with the highest number.
pub fn fit(mut parts: Vec<(u8, Line<'static>)>, gap: usize, width: usize) -> Line<'static> {
    parts.retain(|(_, part)| part.width() > 0);
    while parts.len() > 1 && parts.iter().map(|(_, part)| part.width() + gap).sum::<usize>() > width + gap {
        let least = (0..parts.len()).max_by_key(|&at| parts[at].0).unwrap_or(0);
        parts.remove(least);
    }
    let spaced = parts.into_iter().enumerate().flat_map(|(at, (_, part))| {
        [Span::raw(" ".repeat(if at == 0 { 0 } else { gap }))].into_iter().chain(part.spans)
    });
    spaced.collect()
}

/// Cuts the middle out of a name that is too long.
pub fn shorten(name: &str, most: usize) -> String {
    let chars: Vec<char> = name.chars().collect();
    if chars.len() <= most {
        name.into()
    } else {
        chars[..most / 2].iter().chain(&['…']).chain(&chars[chars.len() - most.saturating_sub(1) / 2..]).collect()
    }
}
