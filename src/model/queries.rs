//! Parsed functions, analyses and diffs, computed on demand and found again by content. A reload thus reuses all that
//! it left unchanged.

use std::sync::Arc;

use super::Memo;
use crate::analysis::{Analysed, Pressure};
use crate::diff::{Diff, Numbering, Strictness, Summary, canonical_key};
use crate::mir::Function;
use crate::target::{Target, Wave};
use crate::text::Fingerprint;
use crate::trace::{Form, Stage, Timeline};

/// What the pass list shows of a stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digest {
    /// `None` where there is nothing in the same language to compare with.
    pub summary: Option<Summary>,
    pub peak: Option<Pressure>,
}

pub struct Model {
    functions: Memo<Fingerprint, Arc<Function>>,
    analyses: Memo<Fingerprint, Arc<Analysed>>,
    diffs: Memo<(Fingerprint, Fingerprint, Numbering), Arc<Diff>>,
    digests: Memo<(Option<Fingerprint>, Fingerprint), Digest>,
    canonical_keys: Memo<(Fingerprint, bool), Fingerprint>,
}

impl Default for Model {
    /// The bounds are in lines, or in entries where those are small.
    fn default() -> Self {
        Self {
            functions: Memo::new(120_000),
            analyses: Memo::new(60_000),
            diffs: Memo::new(2_000_000),
            digests: Memo::new(200_000),
            canonical_keys: Memo::new(200_000),
        }
    }
}

fn weight(stage: &Stage) -> usize {
    const OVERHEAD: usize = 32;
    stage.body.lines.len() + OVERHEAD
}

impl Model {
    /// `None` unless the stage is MIR.
    pub fn function(&self, stage: &Stage) -> Option<Arc<Function>> {
        let parse = || {
            let mut function = Function::new(stage.body.clone(), Target::Amdgpu(Wave::W64));
            function.target = match stage.hint.amdgpu.unwrap_or_else(|| function.looks_like_amdgpu()) {
                true => Target::Amdgpu(stage.hint.wave.or_else(|| function.evident_wave()).unwrap_or(Wave::W64)),
                false => Target::Other,
            };
            Arc::new(function)
        };
        (stage.form == Form::Mir).then(|| self.functions.get(stage.key, weight(stage), parse))
    }

    pub fn analysed(&self, stage: &Stage) -> Option<Arc<Analysed>> {
        let function = self.function(stage)?;
        Some(self.analyses.get(stage.key, weight(stage), || Arc::new(Analysed::new(function))))
    }

    pub fn diff(&self, old: &Stage, new: &Stage, numbering: Numbering) -> Arc<Diff> {
        // A function that was printed as a file and read again has other numbers.
        let reread = old.body.properties.file_syntax != new.body.properties.file_syntax || new.pass.name == "reread";
        let numbering = if reread { Numbering::Separate } else { numbering };
        self.diffs.get((old.key, new.key, numbering), weight(new), || {
            Arc::new(match self.function(old).zip(self.function(new)) {
                Some((old, new)) => Diff::of_functions(&old, &new, numbering),
                None if old.form == new.form => Diff::of_texts(&old.body, &new.body),
                None => Diff::of_translation(&old.body, &new.body),
            })
        })
    }

    /// What the pass of this stage did. `None` for the first stage, and where nothing changed.
    pub fn step(&self, timeline: &Timeline, stage: usize) -> Option<Arc<Diff>> {
        let (old, new) = (&timeline.stages[stage.checked_sub(1)?], &timeline.stages[stage]);
        new.changed.then(|| self.diff(old, new, Numbering::Shared))
    }

    pub fn digest(&self, timeline: &Timeline, at: usize) -> Digest {
        let stage = &timeline.stages[at];
        let previous =
            at.checked_sub(1).map(|before| &timeline.stages[before]).filter(|previous| previous.form == stage.form);
        if !stage.changed {
            return Digest { summary: Some(Summary::default()), ..self.digest(timeline, timeline.last_change(at)) };
        }
        self.digests.get((previous.map(|previous| previous.key), stage.key), 1, || Digest {
            summary: previous.and_then(|_| self.step(timeline, at)).map(|diff| diff.summary),
            peak: self
                .analysed(stage)
                .filter(|stage| stage.function.target.is_amdgpu())
                .map(|stage| stage.pressures().peak),
        })
    }

    /// Equal for stages that differ only by renumbering.
    pub fn canonical_key(&self, stage: &Stage, strictness: Strictness) -> Fingerprint {
        let key = (stage.key, strictness == Strictness::Code);
        self.canonical_keys.get(key, 1, || canonical_key(&stage.body, stage.form == Form::Mir, strictness))
    }
}
