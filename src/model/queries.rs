//! Functions, analyses and diffs, computed on demand and found again by content. A reload thus reuses all that it left
//! unchanged.

use std::sync::Arc;

use super::assembly::pair_with_assembly;
use super::{Memo, ReadSummaries, Resources, Waves};
use crate::analysis::{Analysed, Pressure, SpillCounts};
use crate::diff::{Diff, Numbering, Strictness, Summary, canonical_key};
use crate::mir::Function;
use crate::text::Fingerprint;
use crate::trace::{Form, Stage, StageIdx, Timeline};

/// What the pass list shows of a stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digest {
    /// `None` where there is nothing in the same language to compare with.
    pub summary: Option<Summary>,
    /// As the screen counts. It holds only where there is a `summary`.
    pub read_summaries: ReadSummaries,
    /// `None` where registers are not modelled.
    pub peak: Option<Pressure>,
    /// `None` unless it is MIR.
    pub resources: Option<Resources>,
}

impl Digest {
    pub fn spills(&self) -> SpillCounts {
        self.resources.and_then(|resources| resources.spills).unwrap_or_default()
    }

    pub fn waves(&self) -> Option<Waves> {
        self.resources?.waves
    }
}

/// Answers every question about stages, and remembers the answers within a bound.
pub struct Model {
    functions: Memo<Fingerprint, Arc<Function>>,
    analyses: Memo<Fingerprint, Arc<Analysed>>,
    diffs: Memo<(Fingerprint, Fingerprint, Numbering), Arc<Diff>>,
    digests: Memo<(Option<Fingerprint>, Fingerprint), Digest>,
    canonical_keys: Memo<(Fingerprint, Strictness), Fingerprint>,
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
        if stage.form != Form::Mir {
            return None;
        }
        Some(self.functions.get(stage.key, weight(stage), || Arc::new(Function::new(stage.body.clone(), stage.hint))))
    }

    pub fn analysed(&self, stage: &Stage) -> Option<Arc<Analysed>> {
        let function = self.function(stage)?;
        Some(self.analyses.get(stage.key, weight(stage), || Arc::new(Analysed::new(function))))
    }

    /// Makes a stage the last one used. While one core works on a large stage, the others push it out of the store.
    pub fn keep(&self, stage: &Stage, analysed: &Arc<Analysed>) {
        self.functions.get(stage.key, weight(stage), || analysed.function.clone());
        self.analyses.get(stage.key, weight(stage), || analysed.clone());
    }

    pub fn diff(&self, old: &Stage, new: &Stage, numbering: Numbering) -> Arc<Diff> {
        // A function that was printed as a file and read again has other numbers.
        let was_reread =
            old.body.properties.file_syntax != new.body.properties.file_syntax || new.pass.name == "reread";
        let numbering = if was_reread { Numbering::Separate } else { numbering };
        self.diffs.get((old.key, new.key, numbering), weight(new), || {
            Arc::new(match (self.function(old), self.function(new)) {
                (Some(old), Some(new)) => Diff::of_functions(&old, &new, numbering),
                (Some(function), None) if new.form == Form::Asm => {
                    Diff::of_translation(&old.body, &new.body, &pair_with_assembly(&function, &new.body))
                }
                _ if old.form == Form::Ir && new.form == Form::Ir => Diff::of_ir(&old.body, &new.body),
                _ if old.form == new.form => Diff::of_texts(&old.body, &new.body),
                _ => Diff::of_translation(&old.body, &new.body, &[]),
            })
        })
    }

    /// What the pass of this stage did. `None` for the first stage, and where nothing changed.
    pub fn step(&self, timeline: &Timeline, stage: StageIdx) -> Option<Arc<Diff>> {
        let old = &timeline.stages[stage.previous()?];
        let new = &timeline.stages[stage];
        if new.changed { Some(self.diff(old, new, Numbering::Shared)) } else { None }
    }

    pub fn digest(&self, timeline: &Timeline, stage: StageIdx) -> Digest {
        let new = &timeline.stages[stage];
        if !new.changed {
            let last = self.digest(timeline, timeline.last_change(stage));
            return Digest { summary: Some(Summary::default()), read_summaries: ReadSummaries::default(), ..last };
        }
        let old = timeline.stages[..stage].last().filter(|old| old.form == new.form);
        let digest = self.digests.get((old.map(|old| old.key), new.key), 1, || Digest {
            summary: old.map(|old| self.diff(old, new, Numbering::Shared).summary),
            read_summaries: old.map(|old| self.read_summaries(old, new)).unwrap_or_default(),
            peak: self.peak_pressure(new),
            resources: self.analysed(new).map(|stage| Resources::of(&stage)),
        });
        Digest { resources: digest.resources.map(|resources| resources.with_waves(timeline)), ..digest }
    }

    fn peak_pressure(&self, stage: &Stage) -> Option<Pressure> {
        let analysed = self.analysed(stage)?;
        if analysed.function.target.registers().are_modelled() { Some(analysed.pressures().peak) } else { None }
    }

    /// Equal for stages that differ only by renumbering.
    pub fn canonical_key(&self, stage: &Stage, strictness: Strictness) -> Fingerprint {
        self.canonical_keys
            .get((stage.key, strictness), 1, || canonical_key(&stage.body, stage.form == Form::Mir, strictness))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::testing::function;
    use crate::trace::Pass;

    #[test]
    fn a_large_stage_that_was_pushed_out_can_be_kept() {
        let mut timeline = Timeline::default();
        for number in 0..5 {
            let body = format!("bb.0:\n{}", format!("S_NOP {number}\n").repeat(20_000));
            timeline.push(Pass::new("pass", ""), Form::Mir, function(&body).body.clone());
        }
        let (model, first) = (Model::default(), &timeline.stages[StageIdx::FIRST]);
        let first_after_all = || {
            let analysed = model.analysed(first).unwrap();
            for stage in &timeline.stages {
                model.analysed(stage);
            }
            analysed
        };
        assert!(!Arc::ptr_eq(&first_after_all(), &model.analysed(first).unwrap()));
        let analysed = first_after_all();
        model.keep(first, &analysed);
        assert!(Arc::ptr_eq(&analysed, &model.analysed(first).unwrap()));
    }
}
