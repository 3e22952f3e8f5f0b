//! The search in force, and its matches in the scene. They are found on another thread.

use std::sync::Arc;

use super::latest::{Latest, Ticket};
use super::{App, Job, Message, Queue, Scene, SceneLine};
use crate::view::{Importance, Pane, RowIdx, Search, Tone, counted};

/// Which match to go to, seen from the cursor. Past either end, the search goes round.
#[derive(Clone, Copy, Debug)]
pub enum WantedMatch {
    AtOrBelow,
    Below,
    Above,
}

struct SearchMatch {
    row: RowIdx,
    line: SceneLine,
    /// The byte of the line's exact text at which it starts.
    offset: usize,
}

pub struct Matches {
    /// The first on each row, from the top.
    shown: Vec<SearchMatch>,
    /// Among the debug instructions that are hidden.
    hidden_count: usize,
}

#[derive(Default)]
pub struct Searching {
    search: Option<Search>,
    /// `None` until they are known for this search and this scene.
    matches: Option<Matches>,
    requests: Latest,
}

impl Searching {
    pub fn is_awaited(&self) -> bool {
        self.requests.is_awaited()
    }

    /// They hold for one scene only.
    pub fn forget_matches(&mut self) {
        self.matches = None;
        self.requests.cancel();
    }
}

impl App {
    pub fn search(&self) -> Option<&Search> {
        self.searching.search.as_ref()
    }

    pub fn set_search(&mut self, search: Option<Search>) {
        self.searching.search = search;
        self.searching.forget_matches();
    }

    pub fn go_to_match(&mut self, wanted: WantedMatch) {
        let (Some(search), Some(scene)) = (self.searching.search.clone(), self.viewport.shared_scene()) else {
            self.say(Tone::Dim, "{search} starts a search");
            return;
        };
        let Some(matches) = &self.searching.matches else {
            let job = matches_job(search, scene, self.viewport.cursor().pane, self.searching.requests.issue(), wanted);
            self.start(Some(job));
            return;
        };
        let hidden = match matches.hidden_count {
            0 => String::new(),
            count => format!("; {{debug-lines}} shows {} with it", counted(count, "hidden debug instruction")),
        };
        if matches.shown.is_empty() {
            self.say(Tone::Warning, format!("no match for `{}` at this stage{hidden}", search.text()));
            return;
        }
        let position = position_of(wanted, &matches.shown, self.viewport.cursor_row());
        let SearchMatch { row, line, offset } = matches.shown[position];
        self.say(
            Tone::Dim,
            format!("match {} of {} for `{}`{hidden}", position + 1, matches.shown.len(), search.text()),
        );
        self.position.depart(self.cursor_anchor());
        self.move_cursor(|viewport| {
            viewport.reveal_row(row, line.pane);
            viewport.select_operand_at(offset);
        });
    }

    pub(super) fn receive_matches(&mut self, ticket: Ticket, matches: Matches, wanted: WantedMatch) {
        if self.searching.requests.accept(ticket) {
            self.searching.matches = Some(matches);
            self.go_to_match(wanted);
        }
    }
}

fn matches_job(search: Search, scene: Arc<Scene>, preferred: Pane, ticket: Ticket, wanted: WantedMatch) -> Job {
    Job::new(Queue::Query, "search", move |_, _| Message::Matches(ticket, find(&search, &scene, preferred), wanted))
}

fn find(search: &Search, scene: &Scene, preferred: Pane) -> Matches {
    let brevity = scene.layout.brevity;
    let mut shown = Vec::new();
    for (index, row) in scene.rows.iter() {
        for pane in [preferred, preferred.other()] {
            if scene.panes_on(row).contains(&pane)
                && let (Some(side), Some(set)) = (scene.side(pane), scene.set_line(row, pane))
                && let Some(first) = side.matches(search, set.at.line, &set.text, brevity).first()
            {
                shown.push(SearchMatch { row: index, line: set.at, offset: first.start });
                break;
            }
        }
    }
    let right = &scene.right;
    let mut hidden_count = 0;
    for &line in &right.hidden_lines {
        if let Some(text) = right.code_text(line, Importance::Context)
            && !right.matches(search, line, &text, brevity).is_empty()
        {
            hidden_count += 1;
        }
    }
    Matches { shown, hidden_count }
}

fn position_of(wanted: WantedMatch, matches: &[SearchMatch], cursor: RowIdx) -> usize {
    match wanted {
        WantedMatch::AtOrBelow => matches.iter().position(|found| found.row >= cursor).unwrap_or(0),
        WantedMatch::Below => matches.iter().position(|found| found.row > cursor).unwrap_or(0),
        WantedMatch::Above => matches.iter().rposition(|found| found.row < cursor).unwrap_or(matches.len() - 1),
    }
}
