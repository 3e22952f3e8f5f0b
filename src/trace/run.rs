//! Runs, timelines and stages. A run is cheap to clone, so readers take snapshots while it grows.

use std::sync::Arc;

use color_eyre::eyre::{Result, bail};

use super::Diagnostic;
use crate::mir::{Body, SourceFunction};
use crate::target::Wave;
use crate::text::Fingerprint;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Ir,
    Mir,
    Asm,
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

    pub fn input() -> Arc<Self> {
        Self::new("input", "the function as llc read it")
    }
}

/// What flags and attributes say about the target. What they leave open is read off the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hint {
    pub amdgpu: Option<bool>,
    pub wave: Option<Wave>,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub pass: Arc<Pass>,
    /// From 1.
    pub occurrence: u32,
    pub form: Form,
    pub body: Arc<Body>,
    pub hint: Hint,
    pub changed: bool,
    /// Equal for stages of which every analysis gives the same result.
    pub key: Fingerprint,
}

impl Stage {
    pub fn new(pass: Arc<Pass>, form: Form, body: Arc<Body>, hint: Hint) -> Self {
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

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub name: String,
    pub hint: Hint,
    pub stages: Vec<Stage>,
    pub diagnostics: Vec<Diagnostic>,
    /// The function as the user's `.mir` file has it.
    pub source: Option<Arc<SourceFunction>>,
    /// The line of a `.ll` file at which it is defined.
    pub defined_at: Option<usize>,
    /// Whether llc has printed any stage of it.
    pub compiled: bool,
    /// Whether no more stages will come.
    pub complete: bool,
    /// From this stage on, the passes were chosen by mirdbg and llc could not finish them. Nothing there is a finding.
    pub unfit_from: Option<usize>,
}

impl Timeline {
    /// Adds a stage, and gives its index.
    pub fn push(&mut self, pass: Arc<Pass>, form: Form, body: Arc<Body>) -> usize {
        let earlier = self.stages.iter().rfind(|stage| stage.pass.name == pass.name);
        let occurrence = earlier.map_or(1, |stage| stage.occurrence + 1);
        self.stages.push(match self.stages.last().filter(|last| last.form == form && last.body.key == body.key) {
            Some(same) => Stage { pass, occurrence, changed: false, ..same.clone() },
            None => Stage { occurrence, ..Stage::new(pass, form, body, self.hint) },
        });
        self.stages.len() - 1
    }

    pub fn push_unchanged(&mut self, pass: Arc<Pass>) -> Option<usize> {
        let last = self.stages.last()?;
        Some(self.push(pass, last.form, last.body.clone()))
    }

    pub fn changed_stages(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.stages.len()).filter(|&at| self.stages[at].changed)
    }

    /// The stage that last changed the function, up to and including this one.
    pub fn last_change(&self, stage: usize) -> usize {
        self.stages[..=stage].iter().rposition(|stage| stage.changed).unwrap_or(0)
    }

    /// Finds `greedy`, `greedy#3` or `last`.
    pub fn find_stage(&self, wanted: &str) -> Option<usize> {
        if wanted == "last" {
            return self.stages.len().checked_sub(1);
        }
        let numbered = wanted.rsplit_once('#').and_then(|(name, number)| Some((name, number.parse().ok()?)));
        let (name, occurrence) = numbered.unwrap_or((wanted, 1));
        self.stages.iter().position(|stage| stage.pass.name == name && stage.occurrence == occurrence)
    }

    /// The name as the programmer wrote it, if it is a mangled C++ or Rust name.
    pub fn demangled(&self) -> Option<String> {
        // Legacy Rust names are valid C++ names too, but end in a hash.
        let rust = rustc_demangle::try_demangle(&self.name)
            .ok()
            .filter(|_| self.name.contains("17h") || self.name.starts_with("_R"));
        let cpp = || cpp_demangle::Symbol::new(self.name.as_bytes()).ok()?.demangle().ok();
        let name = rust
            .map(|name| format!("{name:#}"))
            .or_else(|| self.name.trim_start_matches('_').starts_with('Z').then(cpp)?)?;
        Some(crate::text::printable(&name).into_owned())
    }

    pub fn display_name(&self) -> String {
        self.demangled().unwrap_or_else(|| self.name.clone())
    }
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

    /// Finds a function as a user names it: with or without `@`, mangled or not, with or without its parameters.
    pub fn find(&self, wanted: &str) -> Result<&Arc<Timeline>> {
        let demangled = |timeline: &&Arc<Timeline>| {
            timeline.demangled().is_some_and(|name| name == wanted || name.split('(').next() == Some(wanted))
        };
        let found = self.function(wanted).or_else(|| self.function(wanted.strip_prefix('@')?));
        match found.or_else(|| self.functions.iter().find(demangled)) {
            Some(timeline) => Ok(timeline),
            None => bail!(
                "no function is named `{wanted}`; there are: {}",
                listing(self.functions.iter().map(|timeline| timeline.display_name()))
            ),
        }
    }

    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().chain(self.functions.iter().flat_map(|timeline| &timeline.diagnostics))
    }

    /// The message for a `-p` that none of these functions has.
    pub fn no_such_pass<'a>(wanted: &str, functions: impl Iterator<Item = &'a Arc<Timeline>>) -> String {
        let mut seen = rustc_hash::FxHashSet::default();
        let labels = functions
            .flat_map(|timeline| &timeline.stages)
            .map(Stage::label)
            .filter(|label| seen.insert(label.clone()));
        format!("no pass is named `{wanted}`; there are: {}", listing(labels))
    }
}

fn listing(names: impl Iterator<Item = String>) -> String {
    const MOST_LISTED: usize = 200;
    let names: Vec<String> = names.collect();
    match names.len().checked_sub(MOST_LISTED) {
        _ if names.is_empty() => "none".into(),
        Some(more @ 1..) => format!("{} and {more} more", names[..MOST_LISTED].join(", ")),
        _ => names.join(", "),
    }
}
