//! Finds text in a line. A register's name finds its aliases too.

use std::borrow::Cow;
use std::ops::Range;

use super::Query;
use crate::mir::{Function, LineIdx};
use crate::trace::{Form, Stage};

pub struct Search {
    text: String,
    register: Option<Query>,
}

impl Search {
    pub fn new(text: &str) -> Self {
        let register = Query::parse(text).ok().filter(Query::has_aliases);
        Self { text: text.into(), register }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it matches in a line's exact text. `function` is that of a MIR stage.
    pub fn ranges(&self, stage: &Stage, function: Option<&Function>, line: LineIdx) -> Vec<Range<usize>> {
        let Some(own) = stage.body.lines.get(line) else { return Vec::new() };
        // In IR, `%3` is a value and `v1` may be any name.
        if let Some(query) = &self.register
            && stage.form != Form::Ir
        {
            return query.hits(stage, function, line).ranges.into_vec();
        }
        let minds_case = self.text.chars().any(char::is_uppercase);
        let text = if minds_case { Cow::from(own.text()) } else { Cow::from(own.text().to_ascii_lowercase()) };
        text.match_indices(&self.text).map(|(start, found)| start..start + found.len()).collect()
    }
}
