//! Runs, timelines and stages. A run is cheap to clone, so readers take snapshots while it grows.

use std::sync::{Arc, OnceLock};

use color_eyre::eyre::{Result, bail};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::Diagnostic;
use super::debug_info::Nodes;
use crate::mir::{Body, SourceFunction, SourcePosition, claimed_architecture, indices};
use crate::target::{Launch, TargetHint};
use crate::text::{Fingerprint, printable};

const AS_WRITTEN: &str = "the function as the file has it";

index_vec::define_index_type! {
    /// A stage's position in one timeline.
    pub struct StageIdx = u32;
    DEFAULT = StageIdx::FIRST;
}

impl StageIdx {
    pub const FIRST: Self = Self::from_raw_unchecked(0);

    /// `None` for the first stage.
    pub fn previous(self) -> Option<Self> {
        self.raw().checked_sub(1).map(Self::from_raw_unchecked)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Ir,
    Mir,
    Asm,
}

impl Form {
    /// Whether a line of IR or assembly holds only debug information. In MIR, the opcode tells.
    pub fn is_debug_line(self, line: &str) -> bool {
        let text = line.trim_start();
        if self == Form::Ir {
            return text.starts_with("#dbg_") || text.contains("call void @llvm.dbg.");
        }
        let comment = text.trim_start_matches([';', '#', '/', '@', ' ']);
        comment.starts_with("DEBUG_VALUE:") || comment.starts_with("DEBUG_LABEL:") || text.starts_with(".loc\t")
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Pass {
    /// As llc takes it, else as llc prints it.
    pub name: String,
    pub title: String,
}

impl Pass {
    pub fn new(name: &str, title: &str) -> Arc<Self> {
        Arc::new(Self { name: name.into(), title: title.into() })
    }

    /// By llc's name, or by the class that the new pass manager prints.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.title == name && name.contains("Pass")
    }

    /// Stands for `input` until llc has printed its own reading.
    pub fn as_written() -> Arc<Self> {
        Self::new("input", AS_WRITTEN)
    }

    pub fn is_as_written(&self) -> bool {
        self.title == AS_WRITTEN
    }

    pub fn input() -> Arc<Self> {
        Self::new("input", "the function as llc read it")
    }
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub pass: Arc<Pass>,
    /// From 1.
    pub occurrence: u32,
    pub form: Form,
    pub body: Arc<Body>,
    pub hint: TargetHint,
    pub changed: bool,
    /// Equal for stages of which every analysis gives the same result.
    pub key: Fingerprint,
}

impl Stage {
    pub fn new(pass: Arc<Pass>, form: Form, body: Arc<Body>, hint: TargetHint) -> Self {
        let key = Fingerprint::of((body.key, form, hint, &body.properties));
        Self { pass, occurrence: 1, form, body, hint, changed: true, key }
    }

    /// `greedy`, then `greedy#2`.
    pub fn label(&self) -> String {
        match self.occurrence {
            1 => self.pass.name.clone(),
            n => format!("{}#{n}", self.pass.name),
        }
    }
}

/// The IR of the user's file, which says what a dump leaves out.
#[derive(Debug)]
pub struct IrModule {
    /// All of the file.
    pub text: Arc<str>,
    /// That of llc's flags, or else the module's own.
    pub triple: String,
    debug_nodes: OnceLock<Nodes>,
}

impl IrModule {
    pub fn new(text: Arc<str>, triple: String) -> Self {
        Self { text, triple, debug_nodes: OnceLock::new() }
    }

    /// Those of one of its own lines. llc numbers the metadata anew, so this does not hold for what llc prints.
    pub fn source_positions(&self, line: &str) -> Vec<SourcePosition> {
        self.debug_nodes.get_or_init(|| Nodes::of(&self.text)).positions(&self.text, line)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub name: String,
    pub hint: TargetHint,
    /// `None` for bitcode and for a log, which do not show the function's attributes.
    pub launch: Option<Launch>,
    pub stages: IndexVec<StageIdx, Stage>,
    pub diagnostics: Vec<Diagnostic>,
    /// The function as the user's `.mir` file has it.
    pub source: Option<Arc<SourceFunction>>,
    /// The line of the user's file at which it is defined.
    pub defined_at: Option<usize>,
    /// `None` for bitcode and for a log.
    pub module: Option<Arc<IrModule>>,
    /// Whether llc has printed any stage of it.
    pub compiled: bool,
    /// Whether no more stages will come.
    pub complete: bool,
    /// From this stage on, the passes were chosen by mirdbg and llc could not finish them. Nothing there is a finding.
    pub unfit_from: Option<StageIdx>,
}

impl Timeline {
    /// Adds a stage, and gives its index.
    pub fn push(&mut self, pass: Arc<Pass>, form: Form, body: Arc<Body>) -> StageIdx {
        let earlier = self.stages.iter().rfind(|stage| stage.pass.name == pass.name);
        let occurrence = earlier.map_or(1, |stage| stage.occurrence + 1);
        // The assembly, and the last few stages of a small function, do not show whose they are.
        if form == Form::Mir && self.hint.architecture.is_none() {
            self.hint.architecture = claimed_architecture(&body);
        }
        let stage = match self.stages.last() {
            Some(last) if last.form == form && last.body.key == body.key => {
                Stage { pass, occurrence, changed: false, ..last.clone() }
            }
            _ => Stage { occurrence, ..Stage::new(pass, form, body, self.hint) },
        };
        self.stages.push(stage)
    }

    pub fn push_unchanged(&mut self, pass: Arc<Pass>) -> Option<StageIdx> {
        let last = self.stages.last()?;
        Some(self.push(pass, last.form, last.body.clone()))
    }

    /// Whether the last stage has this code.
    pub(super) fn ends_with(&self, body: &Body) -> bool {
        self.stages.last().is_some_and(|last| last.body.key == body.key)
    }

    pub fn changed_stages(&self) -> impl DoubleEndedIterator<Item = StageIdx> + Clone {
        self.stages.indices().filter(|&at| self.stages[at].changed)
    }

    pub fn stages_after(&self, stage: StageIdx) -> impl DoubleEndedIterator<Item = StageIdx> + use<> {
        indices(stage + 1..self.stages.len_idx())
    }

    /// The stage that last changed the function, up to and including this one.
    pub fn last_change(&self, stage: StageIdx) -> StageIdx {
        self.stages[..=stage].rposition(|stage| stage.changed).unwrap_or(StageIdx::FIRST)
    }

    /// The stage of the pass that inserts the waits for memory, on a target that has one.
    pub fn wait_stage(&self) -> Option<StageIdx> {
        let counters = self.hint.architecture?.counters?;
        self.stages.position(|stage| counters.are_inserted_by(&stage.pass.name))
    }

    /// The stage of the pass that sets the type of vectors, on a target that has one.
    pub fn vector_type_stage(&self) -> Option<StageIdx> {
        let passes = self.hint.architecture?.vector_type.as_ref()?.inserting_passes;
        self.stages.position(|stage| passes.contains(&stage.pass.name.as_str()))
    }

    pub fn coalescing_stage(&self) -> Option<StageIdx> {
        let names = ["register-coalescer", "simple-register-coalescing", "RegisterCoalescerPass"];
        self.stages.position(|stage| names.contains(&stage.pass.name.as_str()))
    }

    /// Finds `greedy`, `greedy#3` or `last`.
    pub fn find_stage(&self, wanted: &str) -> Option<StageIdx> {
        if wanted == "last" {
            return self.stages.indices().next_back();
        }
        let (name, occurrence) = split_occurrence(wanted).unwrap_or((wanted, 1));
        self.stages.position(|stage| stage.pass.is_called(name) && stage.occurrence == occurrence)
    }

    /// The stages of all runs of a pass. There are none for `greedy#3`, which names one run.
    pub fn runs_of(&self, pass: &str) -> Vec<StageIdx> {
        self.stages.indices().filter(|&stage| self.stages[stage].pass.is_called(pass)).collect()
    }

    /// The name as the programmer wrote it, if it is a mangled C++ or Rust name.
    pub fn demangled(&self) -> Option<String> {
        let name = demangle_rust(&self.name).or_else(|| demangle_cpp(&self.name))?;
        Some(printable(&name).into_owned())
    }

    pub fn display_name(&self) -> String {
        self.demangled().unwrap_or_else(|| self.name.clone())
    }
}

/// Splits `greedy#3`.
fn split_occurrence(label: &str) -> Option<(&str, u32)> {
    let (name, number) = label.rsplit_once('#')?;
    Some((name, number.parse().ok()?))
}

fn demangle_rust(name: &str) -> Option<String> {
    // Legacy Rust names are valid C++ names too, but end in a hash: `17h0123456789abcdefE`.
    if !name.contains("17h") && !name.starts_with("_R") {
        return None;
    }
    let demangled = rustc_demangle::try_demangle(name).ok()?;
    Some(format!("{demangled:#}"))
}

fn demangle_cpp(name: &str) -> Option<String> {
    // The demangler also takes bare types, and would show a function `i` as `int`.
    if !name.trim_start_matches('_').starts_with('Z') {
        return None;
    }
    cpp_demangle::Symbol::new(name.as_bytes()).ok()?.demangle().ok()
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub functions: Vec<Arc<Timeline>>,
    /// Those that name no function.
    pub diagnostics: Vec<Diagnostic>,
}

impl Run {
    pub fn function(&self, name: &str) -> Option<&Arc<Timeline>> {
        self.functions.iter().find(|timeline| timeline.name == name)
    }

    /// Finds a function as a user names it: with or without `@`, mangled or not, with or without its parameters,
    /// or by a part of its name that no other has.
    pub fn find(&self, wanted: &str) -> Result<&Arc<Timeline>> {
        if let Some(timeline) = self.function(wanted) {
            return Ok(timeline);
        }
        if let Some(name) = wanted.strip_prefix('@')
            && let Some(timeline) = self.function(name)
        {
            return Ok(timeline);
        }
        for timeline in &self.functions {
            if let Some(name) = timeline.demangled()
                && (name == wanted || name.split('(').next() == Some(wanted))
            {
                return Ok(timeline);
            }
        }
        self.find_by_part(wanted)
    }

    fn find_by_part(&self, wanted: &str) -> Result<&Arc<Timeline>> {
        let part = wanted.strip_prefix('@').unwrap_or(wanted);
        let mut holders = Vec::new();
        for timeline in &self.functions {
            if !part.is_empty() && (timeline.name.contains(part) || timeline.display_name().contains(part)) {
                holders.push(timeline);
            }
        }
        if let [only] = holders[..] {
            return Ok(only);
        }
        if !holders.is_empty() {
            let names: Vec<String> = holders.iter().map(|timeline| timeline.display_name()).collect();
            bail!("no function is named `{wanted}`, and it is a part of several names: {}", listing(&names));
        }
        let names: Vec<String> = self.functions.iter().map(|timeline| timeline.display_name()).collect();
        bail!("no function is named `{wanted}`; there are: {}", listing(&names))
    }

    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(self.functions.iter().flat_map(|timeline| &timeline.diagnostics))
    }

    /// Calls `change` on each list of diagnostics that holds any. The other timelines stay shared with snapshots.
    pub fn change_diagnostics(&mut self, change: impl Fn(&mut Vec<Diagnostic>)) {
        change(&mut self.diagnostics);
        for timeline in &mut self.functions {
            if !timeline.diagnostics.is_empty() {
                change(&mut Arc::make_mut(timeline).diagnostics);
            }
        }
    }

    /// Says that no more stages will come for the function `only`, or else for any.
    pub fn mark_complete(&mut self, only: Option<&str>) {
        for timeline in &mut self.functions {
            if !timeline.complete && only.is_none_or(|name| name == timeline.name) {
                Arc::make_mut(timeline).complete = true;
            }
        }
    }

    /// The label of the one pass that has `wanted` as a part of its name, as `greedy#3` for `gree#3`.
    pub fn complete_pass(wanted: &str, functions: &[Arc<Timeline>]) -> Result<String> {
        let part = split_occurrence(wanted).map_or(wanted, |(part, _)| part);
        let mut names: Vec<String> = Vec::new();
        for stage in functions.iter().flat_map(|timeline| &timeline.stages) {
            if !part.is_empty() && stage.pass.name.contains(part) && !names.contains(&stage.pass.name) {
                names.push(stage.pass.name.clone());
            }
        }
        // `greedy#9` asks for a run that is not there, and means no other pass.
        let is_whole_name = names.iter().any(|name| name == part);
        if names.len() > 1 && !is_whole_name {
            bail!("no pass is named `{wanted}`, and it is a part of several names: {}", listing(&names));
        }
        if let [name] = &names[..] {
            let label = format!("{name}{}", &wanted[part.len()..]);
            if functions.iter().any(|timeline| timeline.find_stage(&label).is_some()) {
                return Ok(label);
            }
        }
        bail!("{}", Self::no_such_pass(wanted, functions.iter()))
    }

    /// The message for a `-p` that none of these functions has.
    fn no_such_pass<'a>(wanted: &str, functions: impl Iterator<Item = &'a Arc<Timeline>>) -> String {
        let mut seen = FxHashSet::default();
        let mut labels = Vec::new();
        for stage in functions.flat_map(|timeline| &timeline.stages) {
            if seen.insert(stage.label()) {
                labels.push(stage.label());
            }
        }
        format!("no pass is named `{wanted}`; there are: {}", listing(&labels))
    }
}

fn listing(names: &[String]) -> String {
    const MOST_LISTED: usize = 200;
    if names.is_empty() {
        "none".into()
    } else if names.len() > MOST_LISTED {
        format!("{} and {} more", names[..MOST_LISTED].join(", "), names.len() - MOST_LISTED)
    } else {
        names.join(", ")
    }
}
