//! One or two stages with all that drawing them needs, built off the UI thread.

use std::sync::Arc;

use crate::analysis::Analysed;
use crate::diff::{Change, Diff, Numbering, Row};
use crate::mir::{InstrIdx, Line, Operand, RegOperand};
use crate::model::{Model, Place};
use crate::target::Op;
use crate::text::Fingerprint;
use crate::trace::{Form, Stage, Timeline};

const BRANCH_COLUMNS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Left,
    Right,
}

impl Pane {
    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    pub fn line_in(self, row: &Row) -> Option<usize> {
        if self == Self::Left { row.old } else { row.new }
    }
}

/// A branch, from row to row.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// From 0, next to the code. Short edges lie inside long ones.
    pub column: usize,
}

pub struct Side {
    pub timeline: Arc<Timeline>,
    pub at: usize,
    pub analysed: Option<Arc<Analysed>>,
    /// For each line.
    pub row_of: Vec<usize>,
    pub edges: Vec<Edge>,
    pub deepest: u32,
    pub longest_label: usize,
    pub longest_term: usize,
}

impl Side {
    fn new(model: &Model, (timeline, at): (Arc<Timeline>, usize)) -> Self {
        let analysed = model.analysed(&timeline.stages[at]);
        let mut side = Self {
            timeline,
            at,
            analysed,
            row_of: Vec::new(),
            edges: Vec::new(),
            deepest: 0,
            longest_label: 0,
            longest_term: 0,
        };
        let Some(stage) = &side.analysed else { return side };
        stage.pressures();
        if let Some(exec) = stage.exec() {
            let mut marks: Vec<_> = stage.function.instr_indices().map(|at| exec.before(at)).collect();
            marks.dedup();
            for mark in marks {
                let terms = exec.label_terms(stage, mark);
                side.deepest = side.deepest.max(exec.depth(mark));
                side.longest_label = side.longest_label.max(terms.iter().map(|term| term.len() + 3).sum::<usize>() - 3);
                side.longest_term =
                    side.longest_term.max(terms.last().map_or(0, |last| last.len() + usize::from(terms.len() > 1)));
            }
        }
        side
    }

    fn place_in(&mut self, rows: &[Row], pane: Pane) {
        self.row_of = vec![0; self.stage().body.lines.len()];
        rows.iter()
            .enumerate()
            .filter_map(|(row, own)| Some((row, pane.line_in(own)?)))
            .for_each(|(row, line)| self.row_of[line] = row);
        // A line that is folded away goes with the one above it.
        (1..self.row_of.len()).for_each(|line| self.row_of[line] = self.row_of[line].max(self.row_of[line - 1]));
        let Some(function) = self.analysed.as_ref().map(|stage| &*stage.function) else { return };
        let branches = function
            .instr_indices()
            .filter(|&at| function.outline(at).branches && function.op(at) != Op::Bundle)
            .flat_map(|at| function.instr(at).branch_targets().map(move |number| (at, number)));
        // A jump to the very next line needs no rail.
        let ends = branches.filter_map(|(at, number)| {
            Some((function.line_of(at), function.block(function.block_numbered(number)?).lines.start as usize))
        });
        let mut ends: Vec<_> =
            ends.filter(|(from, to)| from + 1 != *to).map(|(from, to)| (self.row_of[from], self.row_of[to])).collect();
        ends.sort_by_key(|(from, to)| from.abs_diff(*to));
        let mut taken = [(); BRANCH_COLUMNS].map(|()| std::collections::BTreeMap::<usize, usize>::new());
        for (from, to) in ends {
            let (first, last) = (from.min(to), from.max(to));
            let column =
                taken.iter().position(|column| column.range(..=last).next_back().is_none_or(|(_, &end)| end < first));
            if let Some(column) = column {
                taken[column].insert(first, last);
                self.edges.push(Edge { from, to, column });
            }
        }
    }

    pub fn stage(&self) -> &Stage {
        &self.timeline.stages[self.at]
    }

    pub fn line(&self, line: usize) -> Option<&Line> {
        self.stage().body.lines.get(line)
    }

    pub fn instr(&self, line: usize) -> Option<(&Analysed, InstrIdx)> {
        let stage = self.analysed.as_deref()?;
        Some((stage, stage.function.instr_on_line(line)?))
    }

    /// The operands that the cursor can stand on, each with its position. `exec` and `mode` on every line are not.
    pub fn registers(&self, line: usize) -> Vec<(usize, &Operand, &RegOperand)> {
        let Some((stage, at)) = self.instr(line) else { return Vec::new() };
        let is_routine = |reg: &RegOperand| {
            reg.is_implicit() && (reg.reg.is_exec() || reg.name.of(stage.function.text(at)) == "$mode")
        };
        let operands = stage.function.instr(at).operands.iter().enumerate();
        operands
            .filter_map(|(position, operand)| Some((position, operand, operand.reg().filter(|reg| !is_routine(reg))?)))
            .collect()
    }
}

/// What a scene shows. Equal keys need no new scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub function: String,
    /// Each side's position and content.
    pub sides: [Option<(usize, Fingerprint)>; 2],
    pub left_is_foreign: bool,
    pub unified: bool,
    pub exact: bool,
    pub blame: bool,
}

/// A line in some run, perhaps an earlier one.
#[derive(Clone)]
pub struct Anchor {
    pub timeline: Arc<Timeline>,
    pub place: Place,
}

impl Anchor {
    /// The same line in another run or a later snapshot of the function.
    pub fn within(&self, model: &Model, timeline: &Timeline, fallback: usize) -> Place {
        let own = &self.timeline.stages[self.place.stage];
        let stage = timeline.find_stage(&own.label()).unwrap_or(fallback);
        let new = &timeline.stages[stage];
        let line = if new.body.key == own.body.key {
            self.place.line
        } else {
            model.carry(own, new, &model.diff(own, new, Numbering::Separate), self.place.line)
        };
        Place { stage, line }
    }
}

/// Where the cursor goes in a new scene.
#[derive(Clone)]
pub enum Landing {
    FirstChange,
    Line(Pane, usize),
    Follow(Anchor),
}

pub struct Scene {
    pub left: Option<Side>,
    pub right: Side,
    /// The left side is another run's.
    pub left_is_foreign: bool,
    pub diff: Option<Arc<Diff>>,
    pub rows: Vec<Row>,
    /// The first row of each run of changed rows.
    pub hunks: Vec<usize>,
    pub unified: bool,
    /// For each line of the right side, the stage that last changed it.
    pub blame: Option<Vec<usize>>,
}

impl Scene {
    pub fn new(model: &Model, key: &Key, left: Option<(Arc<Timeline>, usize)>, right: (Arc<Timeline>, usize)) -> Self {
        let (own, numbering) =
            (&right.0.stages[right.1], if key.left_is_foreign { Numbering::Separate } else { Numbering::Shared });
        let diff = || left.as_ref().map(|(timeline, at)| model.diff(&timeline.stages[*at], own, numbering));
        let sides =
            || rayon::join(|| left.clone().map(|left| Side::new(model, left)), || Side::new(model, right.clone()));
        let (diff, (mut left, mut right)) = rayon::join(diff, sides);
        let mut rows =
            diff.as_ref().map_or_else(|| (0..own.body.lines.len()).map(Row::alone).collect(), |diff| diff.rows());
        let is_folded = |row: &Row| {
            !key.exact
                && (!row.is_change() || row.change == Change::Renumbered && !row.moved)
                && row.new.is_some_and(|line| says_nothing(own.body.lines[line].text()))
        };
        rows.retain(|row| !is_folded(row));
        if key.unified {
            rows = rows.into_iter().flat_map(one_above_the_other).flatten().collect();
            left = left.filter(|left| left.stage().form == right.stage().form);
        }
        left.iter_mut().for_each(|left| left.place_in(&rows, Pane::Left));
        right.place_in(&rows, Pane::Right);
        let hunks =
            (0..rows.len()).filter(|&row| rows[row].is_change() && (row == 0 || !rows[row - 1].is_change())).collect();
        let blame = key.blame.then(|| model.blame(&right.timeline, right.at));
        Self { left, right, left_is_foreign: key.left_is_foreign, diff, rows, hunks, unified: key.unified, blame }
    }

    pub fn side(&self, pane: Pane) -> Option<&Side> {
        if pane == Pane::Left { self.left.as_ref() } else { Some(&self.right) }
    }

    /// The line of the other pane that this one is paired with.
    pub fn counterpart(&self, pane: Pane, line: usize) -> Option<usize> {
        let diff = self.diff.as_ref().filter(|_| self.left.is_some())?;
        if pane == Pane::Left { diff.new_of(line) } else { diff.old_of(line) }
    }

    /// The line that the cursor takes on a row.
    pub fn on_row(&self, row: usize, preferred: Pane) -> Option<(Pane, usize)> {
        let preferred = if self.unified { Pane::Right } else { preferred };
        [preferred, preferred.other()].into_iter().find_map(|pane| Some((pane, pane.line_in(self.rows.get(row)?)?)))
    }

    pub fn land(&self, model: &Model, landing: &Landing) -> (Pane, usize) {
        let (timeline, at) = (&self.right.timeline, self.right.at);
        let is_ir = |timeline: &Timeline, stage: usize| timeline.stages[stage].form == Form::Ir;
        match landing {
            Landing::Line(pane, line) if self.side(*pane).is_some() => (*pane, *line),
            Landing::Follow(anchor) if is_ir(&anchor.timeline, anchor.place.stage) == is_ir(timeline, at) => {
                (Pane::Right, model.follow(timeline, anchor.within(model, timeline, at), at))
            }
            _ => {
                let is_code = |&(pane, line): &(Pane, usize)| {
                    self.side(pane).is_some_and(|side| side.instr(line).is_some() || side.analysed.is_none())
                };
                let lines = |changed: bool| {
                    (0..self.rows.len())
                        .filter(move |&row| !changed || self.rows[row].is_change())
                        .filter_map(|row| self.on_row(row, Pane::Right))
                };
                lines(true)
                    .find(is_code)
                    .or_else(|| lines(true).next())
                    .or_else(|| lines(false).find(is_code))
                    .unwrap_or((Pane::Right, 0))
            }
        }
    }
}

/// The branch rails show where control comes from, and shrink-wrapping is rare.
fn says_nothing(text: &str) -> bool {
    text.starts_with("; predecessors:") || text == "save/restore points:" || text.ends_with(" points are empty")
}

/// In one pane, a line that changed takes two rows.
fn one_above_the_other(row: Row) -> [Option<Row>; 2] {
    let (old, new) = (row.old.map(|_| Row { new: None, ..row }), row.new.map(|_| Row { old: None, ..row }));
    match row.change {
        Change::Translated => [None, new],
        _ if row.is_change() => [old, new],
        _ => [Some(row), None],
    }
}
