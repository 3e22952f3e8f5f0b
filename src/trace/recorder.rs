//! Turns the events of a log into timelines: decides which pass each change and each diagnostic belongs to.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::banner::When;
use super::diagnostic::is_verifier;
use super::splitter::Dump;
use super::{Diagnostic, DiagnosticKind, Event, Form, Hint, Pass, Run, Timeline, assembly};
use crate::mir::{Body, Document, Interner, Line, Syntax};
use crate::text::Fingerprint;

const MOST_STRAYS: usize = 200;

/// Which of the dumps are wanted.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub skip_ir: bool,
    pub skip_mir: bool,
    /// The one function that llc was asked to print.
    pub only: Option<String>,
    /// What `-passes=` lists, since that pass manager prints class names.
    pub listed: Vec<String>,
    /// For functions that the run does not hold yet.
    pub hint: Hint,
    /// The pass that stands for `machineinstr-printer`'s dump, where the run goes on from an earlier one.
    pub resumed_as: Option<Arc<Pass>>,
}

#[derive(Clone, Default)]
pub struct Recorder {
    scope: Scope,
    positions: FxHashMap<String, usize>,
    /// Equal bodies are stored once, however often a log repeats them.
    bodies: FxHashMap<Fingerprint, Arc<Body>>,
    /// For each function, the pass whose "before" dump came last, while no "after" dump has.
    running: FxHashMap<usize, Arc<Pass>>,
    /// A pass that changed something without printing the function: a loop pass or a module pass.
    unseen: Option<Arc<Pass>>,
    latest: Option<usize>,
    loose: Option<Dump>,
    /// llc prints an error before the banner of its pass.
    waiting: Vec<Diagnostic>,
    names: FxHashMap<String, Arc<Pass>>,
    pub strays: Vec<String>,
    pub notices: Vec<String>,
}

fn is_bookkeeping(pass: &Pass) -> bool {
    let printers = [
        "machineinstr-printer",
        "MIR Printing Pass",
        "mir-printer",
        "PrintMIRPass",
        "PrintMIRPreparePass",
        "FreeMachineFunctionPass",
    ];
    is_verifier(&pass.name) || printers.contains(&pass.name.as_str())
}

impl Recorder {
    pub fn new(run: &Run, scope: Scope) -> Self {
        let positions = run.functions.iter().map(|timeline| timeline.name.clone()).zip(0..).collect();
        Self { scope, positions, ..Self::default() }
    }

    /// The function's position, unless its timeline is closed.
    fn position(&mut self, run: &mut Run, name: &str) -> Option<usize> {
        if self.scope.only.as_ref().is_some_and(|only| only != name) {
            return None;
        }
        let position = self.positions.get(name).copied().unwrap_or_else(|| {
            run.functions.push(Arc::new(Timeline { name: name.into(), hint: self.scope.hint, ..Timeline::default() }));
            self.positions.insert(name.into(), run.functions.len() - 1);
            run.functions.len() - 1
        });
        (!run.functions[position].complete).then_some(position)
    }

    pub fn record(&mut self, run: &mut Run, event: Event) {
        match event {
            Event::Dump(when, pass, dump) => self.dump(run, when, pass, dump),
            Event::Unchanged(pass, function) => {
                self.names.entry(pass.title.clone()).or_insert_with(|| pass.clone());
                let known = self.positions.get(&function).copied().filter(|&at| !run.functions[at].complete);
                if let Some(position) = known.filter(|_| !is_bookkeeping(&pass) && !self.scope.skip_mir) {
                    let timeline = Arc::make_mut(&mut run.functions[position]);
                    timeline.compiled = true;
                    timeline.push_unchanged(self.as_listed(timeline, pass));
                    self.stage_added(run, position);
                }
            }
            Event::Excerpt(when, pass, lines) => self.excerpt(run, when, pass, &lines),
            Event::Loose(dump) => self.loose = Some(dump),
            Event::Diagnostic(diagnostic) => self.waiting.push(diagnostic),
            Event::Stray(line) => self.strays.extend((self.strays.len() < MOST_STRAYS).then_some(line)),
            Event::Cut(function) => self.notices.push(format!("a dump of `{function}` stops short, and is left out")),
        }
    }

    /// Such a pass names no function, so it is taken to work on the last one that was printed.
    fn excerpt(&mut self, run: &mut Run, when: When, pass: Arc<Pass>, lines: &[Line]) {
        let Some(position) = self.latest.filter(|_| !self.scope.skip_ir && self.unseen.is_none()) else { return };
        let timeline = Arc::make_mut(&mut run.functions[position]);
        let Some(last) = timeline.stages.last().filter(|last| last.form == Form::Ir) else { return };
        let known: FxHashSet<Fingerprint> = last.body.lines.iter().map(Line::key).collect();
        let finished = match (when, lines.iter().all(|line| known.contains(&line.key()))) {
            (When::After, false) => return self.unseen = Some(pass),
            (When::After, true) => {
                self.running.remove(&position);
                Some(pass)
            }
            (_, true) => self.running.insert(position, pass.clone()).filter(|earlier| earlier.name != pass.name),
            (_, false) => None,
        };
        if let Some(pass) = finished.filter(|pass| pass.name != last.pass.name) {
            timeline.push_unchanged(pass);
        }
    }

    fn dump(&mut self, run: &mut Run, when: When, pass: Arc<Pass>, dump: Dump) {
        self.names.entry(pass.title.clone()).or_insert_with(|| pass.clone());
        let past_ir =
            |&position: &usize| run.functions[position].stages.last().is_some_and(|stage| stage.form != Form::Ir);
        if dump.form == Form::Ir && self.positions.get(&dump.function).is_some_and(past_ir) {
            // A module pass among the machine passes prints the IR, which it does not change.
            self.unseen =
                Some(pass).filter(|pass| when == When::After && pass.name.contains("outliner")).or(self.unseen.take());
            return;
        }
        let skipped = if dump.form == Form::Ir { self.scope.skip_ir } else { self.scope.skip_mir };
        let Some(position) = (!skipped).then(|| self.position(run, &dump.function)).flatten() else { return };
        let timeline = Arc::make_mut(&mut run.functions[position]);
        let (form, body) = (dump.form, self.stored(timeline, dump.body));
        let differs = timeline.stages.last().is_none_or(|last| last.body.key != body.key);
        let running = self.running.remove(&position);
        // llc 14 verifies a function, and prints it, before the first pass.
        let when = if is_bookkeeping(&pass) && !timeline.compiled && form == Form::Mir { When::Start } else { when };
        match when {
            // The file's own text gives way to llc's reading of it.
            When::Start | When::Before
                if !timeline.compiled && timeline.stages.iter().all(|stage| stage.form == form) =>
            {
                timeline.stages.clear();
                timeline.push(Pass::input(), form, body);
                self.running.extend((when == When::Before && !self.scope.skip_mir).then_some((position, pass)));
            }
            When::Start => {
                _ = self.scope.resumed_as.clone().filter(|_| differs).map(|pass| timeline.push(pass, form, body))
            }
            // Instruction selection starts from a machine function without blocks.
            When::Before if form == Form::Mir && body.code_start() == body.lines.len() => {
                _ = self.running.insert(position, pass)
            }
            When::Before => {
                let earlier = if timeline.stages.is_empty() {
                    Some(Pass::input())
                } else {
                    running.filter(|pass| !is_bookkeeping(pass))
                };
                let between = || {
                    differs.then(|| {
                        self.unseen
                            .clone()
                            .unwrap_or_else(|| Pass::new("(earlier passes)", "passes that the log leaves out"))
                    })
                };
                earlier.or_else(between).map(|earlier| timeline.push(earlier, form, body));
                self.running.extend((!self.scope.skip_mir).then_some((position, pass)));
            }
            When::After if is_bookkeeping(&pass) && (!differs || self.scope.resumed_as.is_some()) => {}
            When::After => {
                if let Some(hidden) = differs.then(|| self.hidden_pass(timeline, &pass, form, &body)).flatten() {
                    timeline.push(hidden, form, body.clone());
                }
                if !is_bookkeeping(&pass) || timeline.stages.last().is_none_or(|last| last.body.key != body.key) {
                    timeline.push(self.as_listed(timeline, pass), form, body);
                }
            }
        }
        timeline.compiled = true;
        self.stage_added(run, position);
    }

    /// `SIFoldOperandsPass` under the name that llc takes, `si-fold-operands`.
    fn as_listed(&self, timeline: &Timeline, pass: Arc<Pass>) -> Arc<Pass> {
        let letters = |name: &str| name.trim_end_matches("Pass").replace('-', "").to_ascii_lowercase();
        let listed = &self.scope.listed;
        let is_plain = timeline.source.is_some() && listed.iter().all(|name| !name.contains(['<', '(']));
        let in_turn = || listed.get(timeline.stages.len().checked_sub(1)?).filter(|_| is_plain);
        let name = listed.iter().find(|name| letters(name) == letters(&pass.name)).or_else(in_turn);
        name.map_or_else(|| pass.clone(), |name| Pass::new(name, &pass.title))
    }

    /// The pass that really made a change which first shows in the dump after `pass`.
    fn hidden_pass(&mut self, timeline: &mut Timeline, pass: &Pass, form: Form, body: &Body) -> Option<Arc<Pass>> {
        if form == Form::Ir {
            let unseen = self.unseen.take()?;
            // Its earlier runs on this function, which changed nothing, are the same stage.
            timeline.stages.pop_if(|last| !last.changed && last.pass.name == unseen.name);
            return Some(Pass::new(&unseen.name, &format!("{}, as seen after {}", unseen.title, pass.name)));
        }
        let outlined =
            |body: &Body| body.lines.iter().filter(|line| line.text().contains("@OUTLINED_FUNCTION")).count();
        let before = timeline.stages.last().filter(|last| last.form == Form::Mir);
        let by_outliner = match before {
            // Counting is left to the few runs that have such functions.
            Some(last) => {
                (self.unseen.is_some() || self.names.contains_key("Machine Outliner"))
                    && outlined(body) > outlined(&last.body)
            }
            None => timeline.name.starts_with("OUTLINED_FUNCTION"),
        };
        (by_outliner && !pass.name.contains("outliner")).then(outliner)
    }

    fn stored(&mut self, timeline: &Timeline, mut body: Body) -> Arc<Body> {
        body.properties
            .defined_on_entry
            .extend(timeline.source.iter().flat_map(|source| &source.body.properties.defined_on_entry));
        match self.bodies.get(&body.key).filter(|known| known.properties == body.properties) {
            Some(known) => known.clone(),
            None => self.bodies.entry(body.key).insert_entry(Arc::new(body)).get().clone(),
        }
    }

    fn stage_added(&mut self, run: &mut Run, position: usize) {
        self.latest = Some(position);
        for diagnostic in std::mem::take(&mut self.waiting) {
            let own = diagnostic.function.as_ref().is_none_or(|name| *name == run.functions[position].name);
            match diagnostic.kind {
                DiagnosticKind::Error
                    if !own && self.positions.contains_key(diagnostic.function.as_deref().unwrap_or_default()) =>
                {
                    self.waiting.push(diagnostic)
                }
                _ => self.attach(run, diagnostic),
            }
        }
    }

    /// The titles of passes that diagnostics name and no banner has.
    pub fn unknown_titles(&self) -> impl Iterator<Item = &str> {
        self.waiting
            .iter()
            .filter_map(|diagnostic| diagnostic.pass_title.as_deref())
            .filter(|title| !self.names.contains_key(*title))
    }

    pub fn learn_name(&mut self, pass: Arc<Pass>) {
        self.names.entry(pass.title.clone()).or_insert(pass);
    }

    /// The diagnostics that have no stage yet.
    pub fn waiting(&mut self) -> &mut Vec<Diagnostic> {
        &mut self.waiting
    }

    pub fn finish(&mut self, run: &mut Run) {
        std::mem::take(&mut self.waiting).into_iter().for_each(|diagnostic| self.attach(run, diagnostic));
        if let Some(dump) = self.loose.take().filter(|dump| !self.positions.contains_key(&dump.function)) {
            self.dump(run, When::Start, Pass::input(), dump);
        }
    }

    fn attach(&mut self, run: &mut Run, mut diagnostic: Diagnostic) {
        let in_file = |line: usize| {
            run.functions
                .iter()
                .rposition(|timeline| timeline.source.as_ref().is_some_and(|source| source.first_line <= line))
        };
        let named = diagnostic
            .function
            .clone()
            .filter(|name| diagnostic.kind != DiagnosticKind::Error || self.positions.contains_key(name));
        let position = match named {
            Some(name) => self.position(run, &name),
            None => self.latest.or_else(|| in_file(diagnostic.file_line?)),
        };
        let Some(timeline) = position.map(|position| Arc::make_mut(&mut run.functions[position])) else {
            return run.diagnostics.push(diagnostic);
        };
        let shown =
            self.loose.take_if(|dump| diagnostic.kind == DiagnosticKind::Verifier && dump.function == timeline.name);
        let shown = shown.map(|dump| self.stored(timeline, dump.body));
        let last_title = timeline.stages.last().map(|stage| stage.pass.title.clone());
        let differs =
            shown.as_ref().is_some_and(|body| timeline.stages.last().is_none_or(|last| last.body.key != body.key));
        let is_new = |title: &&String| {
            diagnostic.kind == DiagnosticKind::Crash
                || differs
                || last_title.as_ref() != Some(title) && self.is_pass(title)
        };
        let pass = diagnostic
            .pass_title
            .as_ref()
            .filter(is_new)
            .map(|title| self.names.get(title).cloned().unwrap_or_else(|| Pass::new(title, title)));
        match (pass, shown) {
            (Some(pass), Some(body)) => _ = timeline.push(pass, Form::Mir, body),
            (Some(pass), None) => _ = timeline.push_unchanged(pass),
            (None, Some(body)) if !timeline.compiled => {
                timeline.stages.retain(|stage| stage.form == Form::Ir);
                timeline.push(Pass::input(), Form::Mir, body);
            }
            _ => {}
        }
        if timeline.stages.is_empty() {
            timeline.push(Pass::input(), Form::Ir, Arc::new(Body::new(Vec::new(), Default::default())));
        }
        diagnostic.stage = timeline.stages.len() - 1;
        diagnostic.function = Some(timeline.name.clone());
        timeline.diagnostics.push(diagnostic);
    }

    /// The verifier's banners also name points of the pipeline, such as "Instruction Selection".
    fn is_pass(&self, title: &str) -> bool {
        self.names.contains_key(title)
    }

    /// Takes what llc wrote as its result, which is the truth: module passes print no machine dumps.
    pub fn result(&mut self, run: &mut Run, text: &str) {
        let mut interner = Interner::default();
        if !text.starts_with("---") {
            for (position, lines) in assembly::functions(text, &self.positions) {
                let body = Body::new(lines.into_iter().map(|line| interner.line(line)).collect(), Default::default());
                let timeline = &run.functions[position];
                if !timeline.complete && self.scope.only.as_ref().is_none_or(|only| *only == timeline.name) {
                    Arc::make_mut(&mut run.functions[position]).push(
                        Pass::new("asm", "the assembly that llc wrote"),
                        Form::Asm,
                        Arc::new(body),
                    );
                }
            }
            return;
        }
        for written in
            Document::parse(text, &mut interner).functions.into_iter().filter(|written| !written.body.lines.is_empty())
        {
            let Some(position) = self.position(run, &written.name) else { continue };
            let timeline = Arc::make_mut(&mut run.functions[position]);
            if timeline
                .stages
                .last()
                .is_none_or(|last| last.form != Form::Mir || !opcodes(&last.body).eq(opcodes(&written.body)))
            {
                let by_outliner = written.name.starts_with("OUTLINED_FUNCTION")
                    || written.body.lines.iter().any(|line| line.text().contains("@OUTLINED_FUNCTION"));
                let pass = if by_outliner {
                    outliner()
                } else {
                    Pass::new("output", "what llc wrote, after passes that print no dump")
                };
                timeline.push(pass, Form::Mir, written.body);
            }
        }
    }
}

fn outliner() -> Arc<Pass> {
    Pass::new("machine-outliner", "Machine Outliner")
}

fn opcodes(body: &Body) -> impl Iterator<Item = &str> {
    body.lines[body.code_start()..]
        .iter()
        .filter_map(|line| if let Syntax::Instr(instr) = line.syntax() { Some(instr.opcode.name) } else { None })
}
