//! What the passes did to a line or a block, over a whole timeline.

mod expansion;
mod follow;

use std::sync::Arc;

use super::Model;
use crate::diff::{Change, Diff, Summary};
use crate::mir::Function;
use crate::trace::{Form, Stage, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub stage: usize,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HistoryKind {
    Input,
    Made,
    Changed,
    Flags,
    Renumbered,
    Moved,
    Expanded,
    Deleted,
    Emitted,
}

impl HistoryKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Made => "made",
            Self::Changed => "changed",
            Self::Flags => "flags",
            Self::Renumbered => "renumbered",
            Self::Moved => "moved",
            Self::Expanded => "expanded",
            Self::Deleted => "deleted",
            Self::Emitted => "emitted",
        }
    }

    fn of_birth(birth: Place) -> Self {
        if birth.stage == 0 { Self::Input } else { Self::Made }
    }

    /// What a pass did to a line that it kept. `None` if it left the line alone.
    fn of_paired_line(diff: &Diff, new_line: usize) -> Option<Self> {
        match diff.change(new_line) {
            Change::Translated => Some(Self::Emitted),
            Change::Changed => Some(Self::Changed),
            _ if diff.is_moved(new_line) => Some(Self::Moved),
            Change::Flags => Some(Self::Flags),
            Change::Renumbered => Some(Self::Renumbered),
            Change::Kept | Change::Added | Change::Removed => None,
        }
    }
}

/// What one pass did to an instruction.
#[derive(Clone, Debug)]
pub struct HistoryEvent {
    pub what: HistoryKind,
    /// Where it stands afterwards; for a deleted one, where it stood before.
    pub place: Place,
    /// The stage of the pass.
    pub stage: usize,
    /// All that it was expanded to.
    pub expansion: Vec<usize>,
    pub guessed: bool,
}

impl HistoryEvent {
    fn new(what: HistoryKind, place: Place) -> Self {
        Self { what, place, stage: place.stage, expansion: Vec::new(), guessed: false }
    }

    pub fn describe(&self) -> String {
        let name = self.what.name();
        if self.guessed { format!("{name} (a guess)") } else { name.to_owned() }
    }
}

/// A pass that changed the function.
struct Transition<'a> {
    /// The position of `new` in its timeline.
    stage: usize,
    old: &'a Stage,
    new: &'a Stage,
    diff: Arc<Diff>,
}

impl Transition<'_> {
    fn keeps_form(&self) -> bool {
        self.old.form == self.new.form
    }
}

impl Model {
    /// `None` for the first stage, and where nothing changed.
    fn transition<'a>(&self, timeline: &'a Timeline, stage: usize) -> Option<Transition<'a>> {
        let diff = self.step(timeline, stage)?;
        Some(Transition { stage, old: &timeline.stages[stage - 1], new: &timeline.stages[stage], diff })
    }

    /// What each pass did to the line at `through`.
    pub fn history(&self, timeline: &Timeline, through: Place) -> Vec<HistoryEvent> {
        let mut place = self.birth(timeline, through);
        let mut events = vec![HistoryEvent::new(HistoryKind::of_birth(place), place)];
        for stage in place.stage + 1..timeline.stages.len() {
            let Some(transition) = self.transition(timeline, stage) else { continue };
            let diff = &transition.diff;

            // MIR can be followed into assembly, but IR not into MIR.
            let can_follow = transition.keeps_form() || transition.old.form == Form::Mir;
            if can_follow && let Some(line) = diff.new_of(place.line) {
                place = Place { stage, line };
                if let Some(what) = HistoryKind::of_paired_line(diff, line) {
                    events.push(HistoryEvent { guessed: diff.is_guess(line), ..HistoryEvent::new(what, place) });
                }
                continue;
            }

            let mut expansion = self.replacements(transition.old, transition.new, diff, place.line);
            let Some(&likeliest) = expansion.first() else {
                // Between two languages, a line without a partner is only lost from sight.
                if transition.keeps_form() {
                    events.push(HistoryEvent { stage, ..HistoryEvent::new(HistoryKind::Deleted, place) });
                }
                break;
            };
            // Of the parts, go on with the one that leads to the line that was asked about.
            let line = if stage <= through.stage { self.follow(timeline, through, stage) } else { likeliest };
            place = Place { stage, line };
            expansion.sort_unstable();
            events.push(HistoryEvent { what: HistoryKind::Expanded, place, stage, expansion, guessed: true });
        }
        events
    }

    /// For each pass that touched the block with this header: where the header stands, and what was done.
    pub fn block_history(&self, timeline: &Timeline, header: Place) -> Vec<(Place, HistoryKind, Summary)> {
        let mut place = self.birth(timeline, header);
        let mut events = vec![(place, HistoryKind::of_birth(place), Summary::default())];
        for stage in place.stage + 1..timeline.stages.len() {
            let Some(Transition { old, new, diff, .. }) = self.transition(timeline, stage) else { continue };
            let (Some(old), Some(new)) = (self.function(old), self.function(new)) else { break };
            let Some(line) = diff.new_of(place.line) else {
                let nearest = Place { stage, line: diff.new_gap(place.line).start };
                events.push((nearest, HistoryKind::Deleted, Summary::default()));
                break;
            };
            let summary = diff.summary_of(instruction_lines(&old, place.line), instruction_lines(&new, line));
            place = Place { stage, line };
            if summary != Summary::default() {
                events.push((place, HistoryKind::Changed, summary));
            }
        }
        events
    }

    /// For each line of a stage, the stage that last made, changed or moved it.
    pub fn blame(&self, timeline: &Timeline, last_stage: usize) -> Vec<usize> {
        let mut blame = vec![0; timeline.stages[0].body.lines.len()];
        for stage in 1..=last_stage {
            let Some(diff) = self.step(timeline, stage) else { continue };
            let mut new_blame = Vec::with_capacity(diff.line_count());
            for line in 0..diff.line_count() {
                let is_untouched =
                    matches!(diff.change(line), Change::Kept | Change::Renumbered) && !diff.is_moved(line);
                match diff.old_of(line) {
                    Some(old_line) if is_untouched => new_blame.push(blame[old_line]),
                    _ => new_blame.push(stage),
                }
            }
            blame = new_blame;
        }
        blame
    }

    /// For each changed stage in turn, an id for each line. A line keeps its id for as long as it is followed.
    pub fn ids<'a>(&'a self, timeline: &'a Timeline) -> impl Iterator<Item = (usize, Vec<u32>)> {
        let mut old_ids: Vec<u32> = Vec::new();
        let mut unused_id = 0;
        timeline.changed_stages().map(move |stage| {
            let transition = self.transition(timeline, stage).filter(Transition::keeps_form);
            let mut ids = Vec::new();
            for line in 0..timeline.stages[stage].body.lines.len() {
                match transition.as_ref().and_then(|transition| transition.diff.old_of(line)) {
                    Some(old_line) => ids.push(old_ids[old_line]),
                    None => {
                        ids.push(unused_id);
                        unused_id += 1;
                    }
                }
            }
            old_ids.clone_from(&ids);
            (stage, ids)
        })
    }
}

/// The lines of the instructions in the block with this header.
fn instruction_lines(function: &Function, header_line: usize) -> Vec<usize> {
    let Some(block) = function.block_on_line(header_line) else { return Vec::new() };
    function.instrs_of(block).map(|instr| function.line_of(instr)).collect()
}
