//! Turns the events of a log into timelines: decides which pass each change and each diagnostic belongs to.
//!
//! This file holds the state. `stages` takes the dumps, `diagnostics` the errors, and `output` what llc wrote at last.

mod class_names;
mod diagnostics;
mod output;
mod stages;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::banner::When;
use super::splitter::Dump;
use super::{Diagnostic, Event, Form, Pass, Run, Timeline};
use crate::mir::Body;
use crate::target::TargetHint;
use crate::text::{Fingerprint, abridged};
use diagnostics::Counts;

const MOST_STRAY_LINES: usize = 200;
const MOST_NOTICES: usize = 200;

/// Which of the dumps are wanted.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub skip_ir: bool,
    pub skip_mir: bool,
    /// The functions that llc was asked to print, if not all.
    pub only: Option<Arc<FxHashSet<String>>>,
    /// What `-passes=` lists, since that pass manager prints class names.
    pub listed: Vec<String>,
    /// For functions that the run does not hold yet.
    pub hint: TargetHint,
    /// The pass that stands for `machineinstr-printer`'s dump, where the run goes on from an earlier one.
    pub resumed_as: Option<Arc<Pass>>,
    /// Stages come from `-print-changed`. The dumps before passes are there only to show what the outliner did.
    pub watches_outliner: bool,
}

impl Scope {
    /// The value of `only` for one function.
    pub fn just(function: &str) -> Option<Arc<FxHashSet<String>>> {
        Some(Arc::new(FxHashSet::from_iter([function.to_owned()])))
    }

    fn includes(&self, function: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(function))
    }
}

/// All that a log told.
pub struct Recording {
    pub run: Run,
    /// What was left out.
    pub notices: Vec<String>,
    /// The first of the lines that belong to no dump and no diagnostic.
    pub stray_lines: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Recorder {
    run: Run,
    scope: Scope,
    /// Where each function stands in `run.functions`.
    positions: FxHashMap<String, usize>,
    /// Equal bodies are stored once, however often a log repeats them.
    bodies: FxHashMap<Fingerprint, Arc<Body>>,
    /// A diagnostic names its pass by title only.
    passes_by_title: FxHashMap<String, Arc<Pass>>,
    /// For each function, the pass whose "before" dump came last, while no "after" dump has.
    running_passes: FxHashMap<usize, Arc<Pass>>,
    /// A pass that changed something without printing the function: a loop pass or a module pass.
    unseen_pass: Option<Arc<Pass>>,
    /// The position of the function that was printed last.
    latest_function: Option<usize>,
    dump_without_banner: Option<Dump>,
    /// llc prints an error before the banner of its pass, so it waits here for that stage.
    unplaced_diagnostics: Vec<Diagnostic>,
    diagnostic_counts: Counts,
    stray_lines: Vec<String>,
    notices: Vec<String>,
    has_diff_dumps: bool,
}

impl Recorder {
    /// The stages will follow those that `run` has.
    pub fn new(run: Run, scope: Scope) -> Self {
        let mut positions = FxHashMap::default();
        for (position, timeline) in run.functions.iter().enumerate() {
            positions.insert(timeline.name.clone(), position);
        }
        Self { run, scope, positions, ..Self::default() }
    }

    pub fn run_so_far(&self) -> &Run {
        &self.run
    }

    pub fn has_diff_dumps(&self) -> bool {
        self.has_diff_dumps
    }

    pub fn stray_lines(&self) -> &[String] {
        &self.stray_lines
    }

    pub fn record(&mut self, event: Event) {
        match event {
            Event::Dump { when, pass, dump } => self.record_dump(when, pass, dump),
            Event::Unchanged { pass, function } => self.record_unchanged(pass, &function),
            Event::Excerpt { when, pass, lines } => self.record_excerpt(when, pass, &lines),
            Event::DumpWithoutBanner(dump) => self.dump_without_banner = Some(dump),
            Event::CutDump { function } => {
                if self.notices.len() < MOST_NOTICES {
                    self.notices.push(format!("a dump of `{}` stops short, and is left out", abridged(function)));
                }
            }
            Event::DiffDump => self.has_diff_dumps = true,
            Event::Diagnostic(diagnostic) => self.record_diagnostic(diagnostic),
            Event::StrayLine(line) => {
                if self.stray_lines.len() < MOST_STRAY_LINES {
                    self.stray_lines.push(abridged(line));
                }
            }
        }
    }

    /// `output` is the MIR or assembly that llc wrote, if that is known.
    pub fn finish(mut self, output: Option<&str>) -> Recording {
        for diagnostic in std::mem::take(&mut self.unplaced_diagnostics) {
            self.place_diagnostic(diagnostic);
        }
        self.notices.extend(self.diagnostic_counts.notice());
        // A log may hold nothing but one function, as `MF.dump()` prints it.
        if let Some(dump) = self.dump_without_banner.take()
            && !self.positions.contains_key(&dump.function)
        {
            self.record_dump(When::Start, Pass::input(), dump);
        }
        if let Some(output) = output {
            self.record_output(output);
        }
        Recording { run: self.run, notices: self.notices, stray_lines: self.stray_lines }
    }

    /// Notes which name goes with the pass's title.
    pub fn learn_pass(&mut self, pass: &Arc<Pass>) {
        if !self.passes_by_title.contains_key(&pass.title) {
            self.passes_by_title.insert(pass.title.clone(), pass.clone());
        }
    }

    fn timeline(&self, position: usize) -> &Timeline {
        &self.run.functions[position]
    }

    /// Copies the timeline if a snapshot shares it.
    fn timeline_mut(&mut self, position: usize) -> &mut Timeline {
        Arc::make_mut(&mut self.run.functions[position])
    }

    /// The position of the function's timeline, which is added if it is new. `None` if it is to get no stages.
    fn open_timeline(&mut self, name: &str) -> Option<usize> {
        if !self.scope.includes(name) {
            return None;
        }
        if let Some(&position) = self.positions.get(name) {
            return if self.timeline(position).complete { None } else { Some(position) };
        }
        let position = self.run.functions.len();
        let timeline = Timeline { name: name.into(), hint: self.scope.hint, ..Timeline::default() };
        self.run.functions.push(Arc::new(timeline));
        self.positions.insert(name.into(), position);
        Some(position)
    }

    /// The one stored copy of a body of the function at `position`.
    fn shared_body(&mut self, position: usize, mut body: Body) -> Arc<Body> {
        // A dump leaves out `machineFunctionInfo`, which names registers that are set on entry.
        if let Some(source) = &self.timeline(position).source {
            body.properties.defined_on_entry.extend(&source.body.properties.defined_on_entry);
        }
        body.properties.variables = variables(self.timeline(position), &body);
        if let Some(known) = self.bodies.get(&body.key)
            && known.properties == body.properties
        {
            return known.clone();
        }
        let body = Arc::new(body);
        self.bodies.insert(body.key, body.clone());
        body
    }
}

/// A dump does not say which stack objects are spill slots. They are those that come once the code has left SSA form.
fn variables(timeline: &Timeline, body: &Body) -> Option<u32> {
    let last = timeline.stages.last().filter(|stage| stage.form == Form::Mir).map(|stage| &stage.body);
    let source = timeline.source.as_ref().map(|source| &source.body);
    let known = last.or(source).and_then(|earlier| earlier.properties.variables);
    let objects = |body: &Body| {
        let frame = body.tables().frame;
        frame.iter().filter(|object| !object.slot.is_fixed_slot()).count() as u32
    };
    // The splitter sets `variables` only for a dump whose header says `IsSSA`.
    let is_ssa = body.properties.variables.is_some() && !body.properties.file_syntax;
    match (known, last) {
        // Code without virtual registers may count as SSA, though it has spills.
        (Some(_), Some(last)) if is_ssa && objects(body) > objects(last) => Some(objects(body)),
        (None, _) if is_ssa => Some(objects(body)),
        _ => known.or(body.properties.variables),
    }
}
