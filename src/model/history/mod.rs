//! What the passes did to a line or a block, over a whole timeline.

mod blame;
mod expansion;
mod follow;

use std::sync::Arc;

use index_vec::IndexVec;

pub use blame::Blame;

use super::Model;
use crate::diff::{Change, Diff, Summary};
use crate::mir::{Function, LineIdx};
use crate::trace::{Form, Stage, StageIdx, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub stage: StageIdx,
    pub line: LineIdx,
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
        if birth.stage == StageIdx::FIRST { Self::Input } else { Self::Made }
    }

    /// What a pass did to a line that it kept. `None` if it left the line alone.
    fn of_paired_line(diff: &Diff, new_line: LineIdx) -> Option<Self> {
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
    pub stage: StageIdx,
    /// All that it was expanded to.
    pub expansion: Vec<LineIdx>,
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

/// What one pass did to a block.
#[derive(Clone, Copy, Debug)]
pub struct BlockEvent {
    pub what: HistoryKind,
    /// Where its header stands afterwards; for a deleted block, the nearest line.
    pub place: Place,
    /// What was done to its instructions.
    pub summary: Summary,
}

/// A pass that changed the function.
struct Transition<'a> {
    /// The position of `new` in its timeline.
    stage: StageIdx,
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
    fn transition<'a>(&self, timeline: &'a Timeline, stage: StageIdx) -> Option<Transition<'a>> {
        let diff = self.step(timeline, stage)?;
        Some(Transition { stage, old: &timeline.stages[stage - 1], new: &timeline.stages[stage], diff })
    }

    /// What each pass did to the line at `through`.
    pub fn history(&self, timeline: &Timeline, through: Place) -> Vec<HistoryEvent> {
        let mut place = self.birth(timeline, through);
        let mut events = vec![HistoryEvent::new(HistoryKind::of_birth(place), place)];
        for stage in timeline.stages_after(place.stage) {
            let Some(transition) = self.transition(timeline, stage) else { continue };
            let diff = &transition.diff;

            // MIR can be followed into assembly, but IR not into MIR.
            let can_follow = transition.keeps_form() || transition.old.form == Form::Mir;
            if can_follow && let Some(line) = diff.new_of(place.line) {
                // Of several lines of assembly, the one that was asked about is meant.
                let mut expansion = if transition.keeps_form() { Vec::new() } else { diff.translations_of(place.line) };
                let line =
                    if stage == through.stage && expansion.contains(&through.line) { through.line } else { line };
                if expansion.len() == 1 {
                    expansion.clear();
                }
                place = Place { stage, line };
                if let Some(what) = HistoryKind::of_paired_line(diff, line) {
                    events.push(HistoryEvent { what, place, stage, expansion, guessed: diff.is_guess(line) });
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

    /// What each pass did to the block with this header.
    pub fn block_history(&self, timeline: &Timeline, header: Place) -> Vec<BlockEvent> {
        let mut place = self.birth(timeline, header);
        let mut events = vec![BlockEvent { what: HistoryKind::of_birth(place), place, summary: Summary::default() }];
        for stage in timeline.stages_after(place.stage) {
            let Some(Transition { old, new, diff, .. }) = self.transition(timeline, stage) else { continue };
            let (Some(old), Some(new)) = (self.function(old), self.function(new)) else { break };
            let Some(line) = diff.new_of(place.line) else {
                let nearest = Place { stage, line: diff.new_gap(place.line).start };
                events.push(BlockEvent { what: HistoryKind::Deleted, place: nearest, summary: Summary::default() });
                break;
            };
            let summary = diff.summary_of(instruction_lines(&old, place.line), instruction_lines(&new, line));
            place = Place { stage, line };
            if summary != Summary::default() {
                events.push(BlockEvent { what: HistoryKind::Changed, place, summary });
            }
        }
        events
    }

    /// For each changed stage in turn, an id for each line. A line keeps its id for as long as it is followed.
    pub fn ids<'a>(&'a self, timeline: &'a Timeline) -> impl Iterator<Item = (StageIdx, IndexVec<LineIdx, u32>)> {
        let mut old_ids: IndexVec<LineIdx, u32> = IndexVec::new();
        let mut unused_id = 0;
        timeline.changed_stages().map(move |stage| {
            let transition = self.transition(timeline, stage).filter(Transition::keeps_form);
            let mut ids = IndexVec::new();
            for line in timeline.stages[stage].body.lines.indices() {
                match transition.as_ref().and_then(|transition| transition.diff.old_of(line)) {
                    Some(old_line) => {
                        ids.push(old_ids[old_line]);
                    }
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
fn instruction_lines(function: &Function, header_line: LineIdx) -> Vec<LineIdx> {
    let Some(block) = function.block_on_line(header_line) else { return Vec::new() };
    function.instrs_of(block).map(|instr| function.line_of(instr)).collect()
}
