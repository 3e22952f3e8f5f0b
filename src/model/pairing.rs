//! Sets two pipelines side by side, though passes were added, dropped or renamed, and finds where they part.
//!
//! Both runs are walked together from one pass that they share to the next. That gives a path of points at which the
//! two should hold the same function, and they part at the first point where they do not.

use index_vec::{IndexSlice, IndexVec};
use rustc_hash::FxHashSet;

use super::Model;
use crate::diff::{Strictness, common_subsequence};
use crate::mir::indices;
use crate::text::Fingerprint;
use crate::trace::{Form, Stage, StageIdx, Timeline};

pub struct Pairing {
    /// For each stage of this run, the stage of the other that stands at the same point.
    pub other: IndexVec<StageIdx, StageIdx>,
    /// For each stage of this run, whether the two differ there by more than renumbering.
    pub differs: IndexVec<StageIdx, bool>,
    /// The first stage of each run at which they differ, and whether it is the other run's pass that makes them.
    pub parting: Option<Parting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parting {
    pub this: StageIdx,
    pub other: StageIdx,
    /// The pass runs in the other pipeline only.
    pub by_other: bool,
}

/// A stage of each run.
#[derive(Clone, Copy)]
struct Point {
    this: StageIdx,
    other: StageIdx,
}

#[derive(Clone, Copy)]
struct Waypoint {
    point: Point,
    /// Only the other run advanced to get here.
    by_other: bool,
}

impl Model {
    pub fn pairing(&self, this: &Timeline, other: &Timeline, strictness: Strictness) -> Pairing {
        let mut pairing = Pairing { other: IndexVec::new(), differs: IndexVec::new(), parting: None };
        if this.stages.is_empty() || other.stages.is_empty() {
            return pairing;
        }
        let runs = Runs { this: self.side(this, strictness), other: self.side(other, strictness) };
        let path = runs.path();
        if let Some(&Waypoint { point, by_other }) = path.iter().find(|waypoint| runs.differ_at(waypoint.point)) {
            pairing.parting = Some(Parting { this: point.this, other: point.other, by_other });
        }

        let last_stage_reached = path.last().map_or(StageIdx::FIRST, |waypoint| waypoint.point.this);
        for stage in this.stages.indices() {
            let Some(waypoint) = path.iter().rfind(|waypoint| waypoint.point.this <= stage) else {
                // The other run starts later.
                pairing.other.push(StageIdx::FIRST);
                pairing.differs.push(false);
                continue;
            };
            let point = Point { this: stage, other: waypoint.point.other };
            let other_has_ended = stage > last_stage_reached && runs.other.may_be_cut();
            pairing.other.push(point.other);
            pairing.differs.push(!other_has_ended && runs.differ_at(point));
        }
        pairing
    }

    fn side<'a>(&self, timeline: &'a Timeline, strictness: Strictness) -> Side<'a> {
        let keys = timeline.stages.iter().map(|stage| self.canonical_key(stage, strictness)).collect();
        Side { timeline, keys }
    }
}

/// One of the two runs. It has at least one stage.
struct Side<'a> {
    timeline: &'a Timeline,
    /// The canonical key of each stage.
    keys: IndexVec<StageIdx, Fingerprint>,
}

impl<'a> Side<'a> {
    fn stages(&self) -> &'a IndexSlice<StageIdx, [Stage]> {
        &self.timeline.stages
    }

    /// A log has no assembly, and may start and stop anywhere.
    fn may_be_cut(&self) -> bool {
        let has_assembly = self.stages().last().is_some_and(|last| last.form == Form::Asm);
        self.timeline.module.is_none() && !has_assembly
    }

    fn first_stage_after_ir(&self) -> StageIdx {
        self.stages().position(|stage| stage.form != Form::Ir).unwrap_or(StageIdx::FIRST)
    }

    /// The first stage of this run with the pass of another run's stage.
    fn first_stage_like(&self, foreign: &Stage) -> Option<StageIdx> {
        if foreign.pass.name == "input" {
            return None;
        }
        self.stages().position(|stage| stage.pass.name == foreign.pass.name)
    }

    fn times_run(&self, name: &str) -> usize {
        self.stages().iter().filter(|stage| common_name(stage) == name).count()
    }

    /// The stages that changed something or whose pass is among `names`, and the names of their passes.
    fn landmarks(&self, names: &FxHashSet<&str>) -> (Vec<StageIdx>, Vec<&'a str>) {
        let mut positions = Vec::new();
        let mut own_names = Vec::new();
        for (position, stage) in self.stages().iter_enumerated() {
            if stage.changed || names.contains(common_name(stage)) {
                positions.push(position);
                own_names.push(common_name(stage));
            }
        }
        (positions, own_names)
    }

    /// The first stage after `stage` and before `end` that differs from it by more than renumbering.
    fn next_change(&self, stage: StageIdx, end: StageIdx) -> Option<StageIdx> {
        indices(stage + 1..end).find(|&later| self.keys[later] != self.keys[stage])
    }
}

/// One name for the passes that go by two. Others that were renamed pair up by standing between the same neighbours.
fn common_name(stage: &Stage) -> &str {
    match stage.pass.name.as_str() {
        "simple-register-coalescing" => "register-coalescer",
        "amdgpu-regbankselect" => "regbankselect",
        name => name,
    }
}

/// Only `-print-changed` shows the flags that these analyses set. The other dumps give them to a neighbour.
fn is_missing_from_some_dumps(stage: &Stage) -> bool {
    matches!(stage.pass.name.as_str(), "liveintervals" | "slotindexes" | "(earlier passes)")
}

struct Runs<'a> {
    this: Side<'a>,
    other: Side<'a>,
}

impl Runs<'_> {
    fn differ_at(&self, point: Point) -> bool {
        if self.this.keys[point.this] == self.other.keys[point.other] {
            return false;
        }
        let this = &self.this.stages()[point.this];
        let other = &self.other.stages()[point.other];
        this.pass.name == other.pass.name || !(is_missing_from_some_dumps(this) || is_missing_from_some_dumps(other))
    }

    /// Only one of the runs may have its IR stages loaded, and a log may start at any pass.
    fn start(&self) -> Point {
        let Self { this, other } = self;
        if this.stages()[StageIdx::FIRST].form == other.stages()[StageIdx::FIRST].form
            && !this.may_be_cut()
            && !other.may_be_cut()
        {
            return Point { this: StageIdx::FIRST, other: StageIdx::FIRST };
        }
        let first = Point { this: this.first_stage_after_ir(), other: other.first_stage_after_ir() };
        if other.may_be_cut()
            && let Some(stage) = this.first_stage_like(&other.stages()[first.other])
        {
            return Point { this: stage, ..first };
        }
        if this.may_be_cut()
            && let Some(stage) = other.first_stage_like(&this.stages()[first.this])
        {
            return Point { other: stage, ..first };
        }
        first
    }

    /// The points at which both have just run the same pass, in order.
    fn shared_passes(&self) -> Vec<Point> {
        // Passes that changed nothing in either run would only mislead the pairing.
        let all_stages = self.this.stages().iter().chain(self.other.stages());
        let mut names: FxHashSet<&str> = all_stages.filter(|stage| stage.changed).map(common_name).collect();
        // Where one run repeats a pass more often, as it may the allocator, only the changes say which run is which.
        names.retain(|name| self.this.times_run(name) == self.other.times_run(name));

        let (these_stages, these_names) = self.this.landmarks(&names);
        let (other_stages, other_names) = self.other.landmarks(&names);
        let shared = common_subsequence(these_names, other_names);
        shared.into_iter().map(|(this, other)| Point { this: these_stages[this], other: other_stages[other] }).collect()
    }

    fn path(&self) -> Vec<Waypoint> {
        let start = self.start();
        let mut path = vec![Waypoint { point: start, by_other: false }];
        let mut reached = start;
        for shared in self.shared_passes() {
            if shared.this <= start.this || shared.other <= start.other {
                continue;
            }
            self.walk_unshared_passes(&mut path, reached, shared);
            path.push(Waypoint { point: shared, by_other: false });
            reached = shared;
        }
        let past_the_end = Point { this: self.this.keys.len_idx(), other: self.other.keys.len_idx() };
        self.walk_unshared_passes(&mut path, reached, past_the_end);
        path
    }

    /// Between two shared passes, the runs advance together while both change something, and then one alone.
    fn walk_unshared_passes(&self, path: &mut Vec<Waypoint>, mut point: Point, end: Point) {
        // After the end of a log, what the other run goes on to do is no difference.
        let is_last_stretch = end.this == self.this.keys.len_idx();
        let this_may_go_alone = !(is_last_stretch && self.other.may_be_cut());
        let other_may_go_alone = !(is_last_stretch && self.this.may_be_cut());
        loop {
            let this_next = self.this.next_change(point.this, end.this);
            let other_next = self.other.next_change(point.other, end.other);
            point = match (this_next, other_next) {
                (Some(this), Some(other)) => Point { this, other },
                (Some(this), None) if this_may_go_alone => Point { this, ..point },
                (None, Some(other)) if other_may_go_alone => Point { other, ..point },
                _ => return,
            };
            path.push(Waypoint { point, by_other: this_next.is_none() });
        }
    }
}
