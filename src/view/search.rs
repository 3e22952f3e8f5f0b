//! Finds text in a line, as llc printed it or as the screen shows it. A register's name finds its aliases too.

use std::ops::Range;

use super::{Brevity, CodeText, Symbol, symbols};
use crate::mir::{Function, LineIdx, SourcePosition};
use crate::model::Query;
use crate::trace::{Form, Stage};

#[derive(Clone)]
pub struct Search {
    text: String,
    register: Option<Query>,
    /// The text with one space for each run of them, since the screen shows a tab as several.
    wanted: Vec<char>,
    minds_case: bool,
    /// It finds the instructions of this line, and no text.
    source_line: Option<SourcePosition>,
}

impl Search {
    pub fn new(text: &str) -> Self {
        // `%5 = COPY` and `%5:vreg_64` start as a register does, and are text.
        let is_one_name = !text.contains([' ', ',', '(']) && (!text.contains(':') || text.ends_with(']'));
        let register = if is_one_name || text.starts_with('{') { Query::parse(text).ok() } else { None };
        let wanted = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
        Self {
            text: text.into(),
            register,
            wanted,
            minds_case: text.chars().any(char::is_uppercase),
            source_line: None,
        }
    }

    pub fn for_source_line(line: SourcePosition) -> Self {
        Self { source_line: Some(line), ..Self::new(&line.without_column().to_string()) }
    }

    pub fn source_line(&self) -> Option<SourcePosition> {
        self.source_line
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The parts of the exact text that match. `function` is that of a MIR stage, and `shown` is `line` on the screen.
    pub fn ranges(
        &self,
        stage: &Stage,
        function: Option<&Function>,
        line: LineIdx,
        shown: &CodeText,
        brevity: Brevity,
    ) -> Vec<Range<usize>> {
        // In IR, `%3` is a value and `v1` may be any name.
        if let Some(query) = &self.register
            && stage.form != Form::Ir
            && query.has_aliases(function.map_or(stage.hint.likely_architecture(), |own| own.target.architecture))
        {
            let hits = query.hits(stage, function, line).ranges.into_vec();
            // `liveins:` shows registers too, though it is no instruction.
            if !hits.is_empty() || function.is_none_or(|function| function.instr_on_line(line).is_some()) {
                return hits;
            }
            return self.whole_words(shown, brevity);
        }
        let on_screen = self.find(&shown.whole(brevity), shown.line.text());
        if !on_screen.is_empty() || shown.target.is_none() {
            return on_screen;
        }
        // The same search must hold at another size of the terminal, in the inspector, and for text from a dump.
        for other in [Brevity::Exact, Brevity::ShortNames, Brevity::Folded, Brevity::Brief] {
            let found = self.find(&symbols(shown.line, shown.target, other, &[]), shown.line.text());
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// `s1` is not to find `s10`.
    fn whole_words(&self, shown: &CodeText, brevity: Brevity) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for word in shown.whole(brevity).split(|symbol| matches!(symbol.glyph, ' ' | ',')) {
            if word.len() == self.wanted.len() {
                ranges.extend(self.find(word, shown.line.text()));
            }
        }
        ranges
    }

    /// A match gives several ranges where it passes over something that is folded away.
    fn find(&self, symbols: &[Symbol], text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut symbols = symbols.to_vec();
        symbols.dedup_by(|next, own| next.glyph == ' ' && own.glyph == ' ');
        for window in symbols.windows(self.wanted.len().max(1)) {
            if !window.iter().zip(&self.wanted).all(|(symbol, &wanted)| self.is_equal(symbol.glyph, wanted)) {
                continue;
            }
            for offset in window.iter().filter_map(|symbol| symbol.offset) {
                let end = text.ceil_char_boundary(offset + 1);
                match ranges.last_mut() {
                    Some(last) if (last.start..=last.end).contains(&offset) => last.end = last.end.max(end),
                    _ => ranges.push(offset..end),
                }
            }
        }
        ranges
    }

    fn is_equal(&self, glyph: char, wanted: char) -> bool {
        if self.minds_case { glyph == wanted } else { glyph.eq_ignore_ascii_case(&wanted) }
    }
}
