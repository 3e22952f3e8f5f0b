//! Search within the scene. A register's name finds its aliases too.

use std::ops::Range;

use super::overlay::Question;
use super::{App, Pane, Side, Tone};
use crate::model::Query;

pub struct Search {
    pub text: String,
    register: Option<Query>,
}

impl Search {
    /// Where it matches in a line's exact text.
    pub fn ranges(&self, side: &Side, line: usize) -> Vec<Range<usize>> {
        let Some(text) = side.line(line).map(|line| line.text()) else { return Vec::new() };
        if let Some(query) = self.register.as_ref().filter(|_| side.stage().form != crate::trace::Form::Ir) {
            return query
                .hits(side.stage(), side.analysed.as_ref().map(|stage| &*stage.function), line)
                .ranges
                .into_vec();
        }
        let text = if self.text.chars().any(char::is_uppercase) {
            text.into()
        } else {
            std::borrow::Cow::from(text.to_ascii_lowercase())
        };
        text.match_indices(&self.text).map(|(at, found)| at..at + found.len()).collect()
    }
}

impl App {
    pub(super) fn ask_search(&mut self) {
        self.ask(Question::Search, "");
    }

    pub(super) fn start_search(&mut self, text: &str) {
        if !text.is_empty() {
            self.search =
                Some(Search { text: text.into(), register: Query::parse(text).ok().filter(Query::has_aliases) });
        }
        self.go_to_match(true, !text.is_empty());
    }

    pub(super) fn go_to_match(&mut self, forward: bool, from_here: bool) {
        let (Some(scene), Some(search)) = (&self.scene, &self.search) else {
            return self.say(Tone::Dim, "{search} starts a search");
        };
        let on_row = |row: usize| {
            let mut lines = [self.preferred_pane, self.preferred_pane.other()]
                .into_iter()
                .filter_map(|pane| Some((pane, pane.line_in(&scene.rows[row])?)));
            lines
                .find(|&(pane, line): &(Pane, usize)| {
                    scene.side(pane).is_some_and(|side| !search.ranges(side, line).is_empty())
                })
                .map(|found| (row, found))
        };
        let (matches, here): (Vec<_>, _) = ((0..scene.rows.len()).filter_map(on_row).collect(), self.cursor_row());
        let next = match forward {
            true => matches.iter().position(|found| found.0 > here || from_here && found.0 == here).unwrap_or(0),
            false => matches.iter().rposition(|found| found.0 < here).unwrap_or(matches.len().saturating_sub(1)),
        };
        let Some(&(_, (pane, line))) = matches.get(next) else {
            return self.say(Tone::Warning, format!("no match for `{}` at this stage", search.text));
        };
        let (text, first) = (
            format!("match {} of {} for `{}`", next + 1, matches.len(), search.text),
            scene.side(pane).map(|side| search.ranges(side, line)[0].start),
        );
        self.leap(pane, line);
        self.select_register_at(first);
        self.say(Tone::Dim, text);
    }
}
