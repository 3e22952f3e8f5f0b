//! The lines of a scene as the screen sets them.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Scene, SceneLine};
use crate::diff::{Change, Mark, Row};
use crate::view::{CodeText, Importance, Pane, RowIdx, is_move_note, marks_to_keep, shown_part};

/// However low the screen, a changed line may take this many rows.
const LEAST_ROWS_FOR_A_LINE: usize = 8;

pub struct SetLine<'a> {
    pub at: SceneLine,
    pub text: CodeText<'a>,
    /// The words in which it differs from its counterpart.
    pub changes: Vec<Mark>,
}

/// The changed lines that have been set so far. Comparing two huge lines takes longer than a frame may.
#[derive(Default)]
pub struct MarkedLines(Mutex<FxHashMap<SceneLine, MarkedLine>>);

#[derive(Default)]
struct MarkedLine {
    kept: Vec<Range<usize>>,
    changes: Vec<Mark>,
}

impl Scene {
    /// `None` if the row has no line of this side.
    pub fn set_line(&self, row: &Row, pane: Pane) -> Option<SetLine<'_>> {
        let at = SceneLine { pane, line: pane.line_in(row)? };
        let side = self.side(pane)?;
        let importance = match row.change {
            Change::Added | Change::Removed => Importance::Whole,
            _ if row.moved && self.is_code(at) => Importance::Whole,
            Change::Changed | Change::Flags | Change::Renumbered => Importance::Marks,
            Change::Kept | Change::Translated if pane == Pane::Right && self.is_instruction_selection() => {
                if self.is_code(at) { Importance::Whole } else { Importance::Context }
            }
            Change::Kept | Change::Translated => Importance::Context,
        };
        let mut set = SetLine { at, text: side.code_text(at.line, importance)?, changes: Vec::new() };
        if matches!(row.change, Change::Changed | Change::Flags | Change::Renumbered) {
            self.mark_changes(&mut set);
        }
        Some(set)
    }

    fn mark_changes(&self, set: &mut SetLine) {
        let mut known = self.marked_lines.0.lock().unwrap_or_else(PoisonError::into_inner);
        let marked = known.entry(set.at).or_insert_with(|| self.marked_line(set));
        set.text.kept = marked.kept.clone();
        set.changes = marked.changes.clone();
    }

    fn marked_line(&self, set: &SetLine) -> MarkedLine {
        let (Some(diff), Some(other)) = (&self.diff, self.counterpart(set.at)) else { return MarkedLine::default() };
        let Some(other_line) = self.side(other.pane).and_then(|side| side.line(other.line)) else {
            return MarkedLine::default();
        };
        let [old, new] =
            if set.at.pane == Pane::Left { [set.text.line, other_line] } else { [other_line, set.text.line] };
        let marks = diff.changed_words(old.text(), new.text());
        let [old_kept, new_kept] = marks_to_keep([old, new], set.text.target.map(|target| target.architecture), &marks);
        let [old_marks, new_marks] = marks;
        let (mut kept, mut changes) =
            if set.at.pane == Pane::Left { (old_kept, old_marks) } else { (new_kept, new_marks) };
        let shown_length = shown_part(set.text.line.text()).len();
        kept.retain(|range| range.start < shown_length);
        changes.retain(|mark| mark.range.start < shown_length);
        MarkedLine { kept, changes }
    }

    /// The sides whose lines a row shows as code.
    pub fn panes_on(&self, row: &Row) -> &'static [Pane] {
        if !self.is_unified() {
            &[Pane::Left, Pane::Right]
        } else if is_move_note(row) {
            &[]
        } else if row.new.is_some() {
            &[Pane::Right]
        } else {
            &[Pane::Left]
        }
    }

    /// How many lines of the screen a row takes. It depends on the scene alone, and so never on the cursor.
    pub fn height_of(&self, index: RowIdx) -> usize {
        let (Some(row), Some(known)) = (self.rows.get(index), self.heights.get(index)) else { return 1 };
        usize::from(*known.get_or_init(|| self.measure_height(row)))
    }

    fn measure_height(&self, row: &Row) -> u16 {
        let most_rows = self.layout.room.rows.max(LEAST_ROWS_FOR_A_LINE);
        let mut height = 1;
        for &pane in self.panes_on(row) {
            if let Some(set) = self.set_line(row, pane)
                && set.text.importance != Importance::Context
            {
                height = height.max(set.text.rows(self.layout.brevity, self.layout.code_width(pane), most_rows).len());
            }
        }
        height as u16
    }
}
