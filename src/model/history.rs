//! Follows a line from stage to stage.

use super::Model;
use crate::diff::{Change, Diff, Summary};
use crate::mir::{Function, Instr};
use crate::trace::{Stage, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    pub fn describe(&self) -> String {
        format!("{}{}", self.what.name(), if self.guessed { " (a guess)" } else { "" })
    }
}

impl HistoryKind {
    pub fn name(self) -> &'static str {
        ["input", "made", "changed", "flags", "renumbered", "moved", "expanded", "deleted", "emitted"][self as usize]
    }
}

/// Those of the unpaired `candidates` that took the place of `instr`: all of them if it was the only one to go, else
/// those that share a register with it. The one that writes its result comes first.
fn related<'a>(instr: &Instr, candidates: impl Iterator<Item = (usize, &'a Instr)>, alone: bool) -> Vec<usize> {
    const MOST_CANDIDATES: usize = 512;
    let named = |instr: &'_ Instr, other: &Instr| {
        instr.regs().any(|a| !a.is_implicit() && other.regs().any(|b| a.reg == b.reg && !b.is_implicit()))
    };
    let both_write_exec = |other: &Instr| instr.writes_exec() && other.writes_exec();
    let mut found: Vec<_> = candidates
        .take(MOST_CANDIDATES)
        .filter(|(_, other)| alone || named(instr, other) || both_write_exec(other))
        .collect();
    let result = instr.result().map(|result| result.reg);
    found.sort_by_key(|(_, other)| {
        (
            !both_write_exec(other),
            result.is_none() || other.result().map(|result| result.reg) != result,
            !named(instr, other),
        )
    });
    found.into_iter().map(|(line, _)| line).collect()
}

fn instrs(function: &Function, lines: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, &Instr)> {
    lines.filter_map(|line| Some((line, function.instr(function.instr_on_line(line)?))))
}

impl Model {
    /// The new instructions that replaced a deleted one, the likeliest first.
    pub fn replacements(&self, old: &Stage, new: &Stage, diff: &Diff, line: usize) -> Vec<usize> {
        let Some((old, new)) = self.function(old).zip(self.function(new)) else { return Vec::new() };
        let Some(at) = old.instr_on_line(line) else { return Vec::new() };
        let gap = diff.new_gap(line);
        let gone = |line: &usize| diff.new_of(*line).is_none();
        let alone = !gap.is_empty() && instrs(&old, diff.old_gap(gap.start).filter(gone)).nth(1).is_none();
        related(old.instr(at), instrs(&new, gap.filter(|&line| diff.old_of(line).is_none())), alone)
    }

    /// The deleted instruction that a new one is part of the expansion of.
    fn expanded_from(&self, old: &Stage, new: &Stage, diff: &Diff, line: usize) -> Option<usize> {
        let (before, after) = self.function(old).zip(self.function(new))?;
        let gone = instrs(&before, diff.old_gap(line).filter(|&line| diff.new_of(line).is_none()));
        let mut candidates = related(after.instr(after.instr_on_line(line)?), gone, true).into_iter().take(8);
        candidates.find(|&candidate| self.replacements(old, new, diff, candidate).contains(&line))
    }

    /// The line of `new` that is, replaced, or stands nearest to a line of `old`.
    pub fn carry(&self, old: &Stage, new: &Stage, diff: &Diff, line: usize) -> usize {
        let replacement = || self.replacements(old, new, diff, line).first().copied();
        diff.new_of(line)
            .or_else(replacement)
            .unwrap_or_else(|| diff.new_gap(line).start.min(diff.line_count().saturating_sub(1)))
    }

    /// The line in stage `to` that is, replaced, or stands nearest to this one.
    pub fn follow(&self, timeline: &Timeline, from: Place, to: usize) -> usize {
        let (stages, mut line) = (&timeline.stages, from.line);
        for (stage, diff) in (from.stage + 1..=to).filter_map(|stage| Some((stage, self.step(timeline, stage)?))) {
            line = self.carry(&stages[stage - 1], &stages[stage], &diff, line);
        }
        for (stage, diff) in (to + 1..=from.stage).rev().filter_map(|stage| Some((stage, self.step(timeline, stage)?)))
        {
            let nearest = || diff.old_gap(line).start.min(stages[stage - 1].body.lines.len().saturating_sub(1));
            line = diff
                .old_of(line)
                .or_else(|| self.expanded_from(&stages[stage - 1], &stages[stage], &diff, line))
                .unwrap_or_else(nearest);
        }
        line
    }

    /// Where an instruction, or the one that it was expanded from, first stands.
    pub fn birth(&self, timeline: &Timeline, from: Place) -> Place {
        let mut place = Place { stage: timeline.last_change(from.stage), line: from.line };
        while let Some(diff) = self.step(timeline, place.stage) {
            let (old, new) = (&timeline.stages[place.stage - 1], &timeline.stages[place.stage]);
            let earlier = diff.old_of(place.line).or_else(|| self.expanded_from(old, new, &diff, place.line));
            let Some(line) =
                earlier.filter(|_| old.form != crate::trace::Form::Ir || new.form == crate::trace::Form::Ir)
            else {
                break;
            };
            place = Place { stage: timeline.last_change(place.stage - 1), line };
        }
        place
    }

    /// What each pass did to the line at `through`.
    pub fn history(&self, timeline: &Timeline, through: Place) -> Vec<HistoryEvent> {
        let mut place = self.birth(timeline, through);
        let what = if place.stage == 0 { HistoryKind::Input } else { HistoryKind::Made };
        let mut steps = vec![HistoryEvent { what, place, stage: place.stage, expansion: Vec::new(), guessed: false }];
        for (stage, diff) in
            (place.stage + 1..timeline.stages.len()).filter_map(|stage| Some((stage, self.step(timeline, stage)?)))
        {
            let (old, new) = (&timeline.stages[stage - 1], &timeline.stages[stage]);
            let Some(line) =
                diff.new_of(place.line).filter(|_| old.form == new.form || old.form == crate::trace::Form::Mir)
            else {
                let mut expansion = self.replacements(old, new, &diff, place.line);
                let Some(&likeliest) = expansion.first() else {
                    steps.extend((old.form == new.form).then_some(HistoryEvent {
                        what: HistoryKind::Deleted,
                        place,
                        stage,
                        expansion,
                        guessed: false,
                    }));
                    break;
                };
                place = Place {
                    stage,
                    line: if stage <= through.stage { self.follow(timeline, through, stage) } else { likeliest },
                };
                expansion.sort_unstable();
                steps.push(HistoryEvent { what: HistoryKind::Expanded, place, stage, expansion, guessed: true });
                continue;
            };
            place = Place { stage, line };
            let what = match diff.change(line) {
                Change::Translated => HistoryKind::Emitted,
                Change::Changed => HistoryKind::Changed,
                _ if diff.is_moved(line) => HistoryKind::Moved,
                Change::Flags => HistoryKind::Flags,
                Change::Renumbered => HistoryKind::Renumbered,
                _ => continue,
            };
            steps.push(HistoryEvent { what, place, stage, expansion: Vec::new(), guessed: diff.is_guess(line) });
        }
        steps
    }

    /// For each pass that touched the block with this header: where the header stands, and what was done.
    pub fn block_history(&self, timeline: &Timeline, header: Place) -> Vec<(Place, HistoryKind, Summary)> {
        let mut place = self.birth(timeline, header);
        let mut found =
            vec![(place, if place.stage == 0 { HistoryKind::Input } else { HistoryKind::Made }, Summary::default())];
        for (stage, diff) in
            (place.stage + 1..timeline.stages.len()).filter_map(|stage| Some((stage, self.step(timeline, stage)?)))
        {
            let Some((old, new)) =
                self.function(&timeline.stages[stage - 1]).zip(self.function(&timeline.stages[stage]))
            else {
                break;
            };
            let lines = |function: &'_ Function, header: usize| -> Vec<usize> {
                function
                    .block_on_line(header)
                    .into_iter()
                    .flat_map(|block| function.instrs_of(block))
                    .map(|at| function.line_of(at))
                    .collect()
            };
            let Some(line) = diff.new_of(place.line) else {
                found.push((
                    Place { stage, line: diff.new_gap(place.line).start },
                    HistoryKind::Deleted,
                    Summary::default(),
                ));
                break;
            };
            let summary = diff.summary_of(lines(&old, place.line), lines(&new, line));
            place = Place { stage, line };
            found.extend((summary != Summary::default()).then_some((place, HistoryKind::Changed, summary)));
        }
        found
    }

    /// For each line of a stage, the stage that last made, changed or moved it.
    pub fn blame(&self, timeline: &Timeline, stage: usize) -> Vec<usize> {
        let mut blame = vec![0; timeline.stages[0].body.lines.len()];
        for (at, diff) in (1..=stage).filter_map(|at| Some((at, self.step(timeline, at)?))) {
            let untouched =
                |line: &usize| matches!(diff.change(*line), Change::Kept | Change::Renumbered) && !diff.is_moved(*line);
            blame = (0..diff.line_count())
                .map(|line| {
                    Some(line).filter(untouched).and_then(|line| diff.old_of(line)).map_or(at, |old| blame[old])
                })
                .collect();
        }
        blame
    }

    /// For each changed stage in turn, an id for each line. A line keeps its id for as long as it is followed.
    pub fn ids<'a>(&'a self, timeline: &'a Timeline) -> impl Iterator<Item = (usize, Vec<u32>)> {
        let (mut ids, mut next) = (Vec::new(), 0..);
        timeline.changed_stages().map(move |stage| {
            let diff =
                self.step(timeline, stage).filter(|_| timeline.stages[stage - 1].form == timeline.stages[stage].form);
            let id =
                |line| diff.as_ref().and_then(|diff| diff.old_of(line)).map(|old| ids[old]).or_else(|| next.next());
            ids = (0..timeline.stages[stage].body.lines.len()).filter_map(id).collect();
            (stage, ids.clone())
        })
    }
}
