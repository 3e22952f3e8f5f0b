//! The source line that the cursor's instruction comes from, and the instructions of a source line.

use std::sync::Arc;

use super::{App, Job, Message, Queue, SceneLine, Side, WantedMatch};
use crate::load::SourceFile;
use crate::mir::{LineIdx, SourcePosition, indices};
use crate::model::Location;
use crate::view::{Pane, Search};

#[derive(Default)]
pub struct SourceView {
    /// `None` leaves it to the kind of input.
    is_wanted: Option<bool>,
    /// That of the cursor's line.
    location: Location,
    /// Which of its positions the user has gone to.
    chosen: Option<usize>,
    /// That of the nearest line that has one. It is what the pane shows beside an instruction that has none.
    nearest: Location,
}

impl App {
    /// The pane is open from the start for a source file that was compiled with line tables.
    pub fn shows_source(&self) -> bool {
        self.source.is_wanted.unwrap_or(self.session.info().build.as_ref().is_some_and(|build| build.has_line_tables))
    }

    pub fn toggle_source(&mut self) {
        self.source.is_wanted = Some(!self.shows_source());
        self.follow_cursor_in_source();
    }

    pub fn cursor_location(&self) -> &Location {
        &self.source.location
    }

    /// `None` until it has been looked for.
    pub fn source_file(&self, position: SourcePosition) -> Option<Arc<SourceFile>> {
        self.session.info().source_files.get(position.file)
    }

    /// Of the cursor's positions, the usual one, unless the user has gone to another.
    pub fn source_position(&self) -> Option<SourcePosition> {
        self.source.location.positions().nth(self.source_depth())
    }

    /// What the pane is to show, also if the cursor's line has no position.
    pub fn nearest_source_position(&self) -> Option<SourcePosition> {
        let nearest = &self.source.nearest;
        self.source_position().or_else(|| nearest.positions().nth(self.usual_depth(nearest)))
    }

    /// How many inlined calls lie within the position in view.
    pub fn source_depth(&self) -> usize {
        self.source.chosen.unwrap_or_else(|| self.usual_depth(&self.source.location))
    }

    /// That of the marked line, else of the innermost in the user's own files, else of the innermost that can be shown.
    fn usual_depth(&self, location: &Location) -> usize {
        if let Some(marked) = self.marked_source_line()
            && let Some(depth) = location.positions().position(|own| own.is_on_line_of(marked))
        {
            return depth;
        }
        let first_where = |holds: fn(&SourceFile) -> bool| {
            location.positions().position(|own| self.source_file(own).is_some_and(|file| holds(&file)))
        };
        first_where(|file| file.is_users).or_else(|| first_where(|file| file.path.is_some())).unwrap_or(0)
    }

    /// Goes to the call at which the line in view was inlined, and from the outermost round to the innermost. Says
    /// whether there is any.
    pub fn step_out_of_inlined(&mut self) -> bool {
        let count = self.source.location.positions().count();
        if count < 2 {
            return false;
        }
        self.source.chosen = Some((self.source_depth() + 1) % count);
        self.source.is_wanted = Some(true);
        true
    }

    /// The line of the source whose instructions are marked.
    pub fn marked_source_line(&self) -> Option<SourcePosition> {
        self.search()?.source_line()
    }

    /// It is a search, so the keys for the next match go through the instructions.
    pub fn mark_source_line(&mut self, line: SourcePosition) {
        self.set_search(Some(Search::for_source_line(line)));
        self.unfold_marked_lines();
        self.go_to_match(WantedMatch::AtOrBelow);
    }

    pub(super) fn unfold_marked_lines(&mut self) {
        let (Some(marked), Some(scene)) = (self.marked_source_line(), self.viewport.scene()) else {
            return;
        };
        let mut lines = Vec::new();
        for line in scene.right.stage().body.lines.indices() {
            if scene.right.location(line).involves(marked) {
                lines.push(SceneLine { pane: Pane::Right, line });
            }
        }
        self.viewport.keep_open(&lines);
    }

    pub(super) fn follow_cursor_in_source(&mut self) {
        let cursor = self.viewport.cursor().line;
        self.source.nearest =
            self.viewport.cursor_side().map(|side| nearest_location(side, cursor)).unwrap_or_default();
        let location = match self.viewport.cursor_side() {
            Some(side) if self.viewport.cursor_fold().is_none() => side.location(cursor),
            _ => Location::default(),
        };
        if location != self.source.location {
            self.source.location = location;
            self.source.chosen = None;
        }
        let mut unread: Vec<SourcePosition> = self.source.nearest.positions().collect();
        unread.retain(|&position| self.source_file(position).is_none());
        if !unread.is_empty() {
            let files = self.session.info().source_files.clone();
            let job = Job::new(Queue::Query, "source files", move |_, _| {
                for position in unread {
                    files.read(position.file);
                }
                Message::SourceRead
            });
            self.start(Some(job));
        }
    }
}

/// Copies and reloads stand before the instruction that they serve, so the lines below come first.
fn nearest_location(side: &Side, line: LineIdx) -> Location {
    const MOST_LINES_SEARCHED: usize = 200;
    let below = indices(line..side.stage().body.lines.len_idx()).take(MOST_LINES_SEARCHED);
    let above = indices(LineIdx::FIRST..line).rev().take(MOST_LINES_SEARCHED);
    let mut locations = below.chain(above).map(|line| side.location(line));
    locations.find(|location| location.positions().next().is_some()).unwrap_or_default()
}
