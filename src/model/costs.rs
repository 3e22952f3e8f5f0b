//! The resources of a function over its pipeline: which passes raised them for good, and where two runs drift apart.

use super::{Digest, Model, Pairing, Resources};
use crate::target::RegisterFile;
use crate::trace::{StageIdx, Timeline};

/// The figures of one stage of MIR.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub stage: StageIdx,
    pub resources: Resources,
    digest: Digest,
    /// Until they are coalesced, a value and its copies all count.
    pub is_overstated: bool,
    lowers_frame: bool,
}

impl Cost {
    /// On a CPU, this is the peak pressure at every stage.
    pub fn count(&self, file: &RegisterFile) -> Option<u32> {
        match self.resources.registers {
            Some(registers) => registers.by_file().iter().find(|(own, _)| *own == file).map(|&(_, count)| count),
            None if self.resources.has_waves => None,
            None => Some(self.digest.peak?.of(file)),
        }
    }

    pub fn spills(&self) -> u32 {
        self.digest.spills().spills
    }

    pub fn reloads(&self) -> u32 {
        self.digest.spills().reloads
    }

    pub fn waves(&self) -> Option<u32> {
        Some(self.resources.waves?.occupancy.waves)
    }

    pub fn has_virtual_registers(&self) -> bool {
        self.resources.registers.is_some_and(|registers| registers.has_virtual_registers)
    }
}

/// What one pass did to the count of a file.
#[derive(Clone, Copy, Debug)]
pub struct CountChange {
    pub file: &'static RegisterFile,
    pub before: Cost,
    pub after: Cost,
}

impl CountChange {
    pub fn counts(&self) -> (u32, u32) {
        (self.before.count(self.file).unwrap_or(0), self.after.count(self.file).unwrap_or(0))
    }
}

pub struct Costs {
    /// One for each stage of MIR, in order.
    pub stages: Vec<Cost>,
    /// Those that the function uses, the one that most often runs out first.
    pub files: Vec<&'static RegisterFile>,
}

impl Model {
    pub fn costs(&self, timeline: &Timeline) -> Costs {
        let coalescer = timeline.coalescing_stage();
        let mut costs = Costs { stages: Vec::new(), files: Vec::new() };
        for stage in timeline.stages.indices() {
            let digest = self.digest(timeline, stage);
            let Some(resources) = digest.resources else { continue };
            let is_overstated = coalescer.is_some_and(|coalescer| stage < coalescer);
            let lowers_frame = timeline.stages[stage].pass.name.to_ascii_lowercase().starts_with("prolog");
            costs.stages.push(Cost { stage, resources, digest, is_overstated, lowers_frame });
        }
        let peak = costs.stages.iter().find_map(|cost| cost.digest.peak).unwrap_or_default();
        let is_used =
            |file: &&RegisterFile| costs.stages.iter().any(|cost| cost.count(file).is_some_and(|count| count > 0));
        let mut files: Vec<_> = peak.by_file().map(|(file, _)| file).filter(is_used).collect();
        files.sort_by_key(|file| file.scarcity_rank);
        costs.files = files;
        costs
    }
}

impl Costs {
    pub fn at(&self, stage: StageIdx) -> Option<&Cost> {
        self.stages.iter().find(|cost| cost.stage == stage)
    }

    /// The passes that added spills, each with the file whose pressure it lowered most.
    pub fn spilling_passes(&self) -> Vec<CountChange> {
        let mut changes = Vec::new();
        for pair in self.stages.windows(2).filter(|pair| pair[1].spills() > pair[0].spills()) {
            let of_file = |&file: &&'static RegisterFile| CountChange { file, before: pair[0], after: pair[1] };
            let relief = |change: &CountChange| change.counts().0.saturating_sub(change.counts().1);
            // Lowering the frame saves registers and splits wide spills, which has nothing to do with pressure.
            let is_relief = |change: &CountChange| relief(change) > 0 && !change.after.lowers_frame;
            changes.extend(self.files.iter().rev().map(of_file).filter(is_relief).max_by_key(relief));
        }
        changes
    }

    /// The file that limits the waves at the end, if it is a file that does.
    pub fn limiting_file(&self) -> Option<&'static RegisterFile> {
        let limit = self.stages.last()?.resources.waves?.occupancy.limit;
        self.files.iter().copied().find(|file| limit.is_of(file))
    }

    pub fn scarcest_file(&self) -> Option<&'static RegisterFile> {
        self.limiting_file().or(self.files.first().copied())
    }

    /// The passes up to `end` after which the count never again fell to what it was before them.
    pub fn lasting_rises(&self, file: &'static RegisterFile, end: StageIdx) -> Vec<CountChange> {
        let trusted: Vec<&Cost> = self.stages.iter().filter(|cost| !cost.is_overstated && cost.stage <= end).collect();
        let mut rises = Vec::new();
        let mut least_since = u32::MAX;
        for pair in trusted.windows(2).rev() {
            let (Some(before), Some(after)) = (pair[0].count(file), pair[1].count(file)) else { break };
            least_since = least_since.min(after);
            if before < least_since {
                rises.push(CountChange { file, before: *pair[0], after: *pair[1] });
            }
        }
        rises.reverse();
        rises
    }

    /// The weightiest figure in which the runs end differently, and the pass from which one stays worse in it.
    pub fn drift(&self, other: &Self, pairing: &Pairing) -> Option<Drift> {
        let mut pairs: Vec<(&Cost, &Cost)> = Vec::new();
        for own in &self.stages {
            if let Some(&stage) = pairing.other.get(own.stage)
                && let Some(theirs) = other.at(stage)
            {
                pairs.push((own, theirs));
            }
        }
        let mut measures = vec![Measure::Waves, Measure::Spills];
        measures.extend(self.files.iter().map(|&file| Measure::Registers(file)));
        measures.push(Measure::Instructions);
        for measure in measures {
            let &(own_last, their_last) = pairs.last()?;
            let Some(is_own_worse) = measure.is_worse_in(own_last, their_last) else { continue };
            let is_as_in_the_end =
                |&&(own, theirs): &&(&Cost, &Cost)| measure.is_worse_in(own, theirs) == Some(is_own_worse);
            let &(own, theirs) = pairs.iter().rev().take_while(is_as_in_the_end).last()?;
            let there = [measure.of(own)?, measure.of(theirs)?];
            let in_the_end = [measure.of(own_last)?, measure.of(their_last)?];
            return Some(Drift { measure, is_own_worse, stage: own.stage, there, in_the_end });
        }
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Waves,
    Spills,
    Reloads,
    Registers(&'static RegisterFile),
    Instructions,
}

impl Measure {
    pub fn of(self, cost: &Cost) -> Option<u32> {
        match self {
            Self::Waves => cost.waves(),
            Self::Spills => Some(cost.spills()),
            Self::Reloads => Some(cost.reloads()),
            Self::Registers(file) => cost.count(file),
            Self::Instructions => Some(cost.resources.instructions),
        }
    }

    /// Whether `own` has the worse figure. `None` if the two are equal, or if they are missing or overstated.
    fn is_worse_in(self, own: &Cost, theirs: &Cost) -> Option<bool> {
        let is_trusted = !own.is_overstated || matches!(self, Self::Spills | Self::Instructions);
        let own = self.of(own)?;
        let theirs = self.of(theirs)?;
        if !is_trusted || own == theirs {
            return None;
        }
        Some(if self == Self::Waves { own < theirs } else { own > theirs })
    }

    pub fn name(self) -> String {
        match self {
            Self::Waves => "waves".into(),
            Self::Spills => "spills".into(),
            Self::Reloads => "reloads".into(),
            Self::Registers(file) => format!("{}s", file.name),
            Self::Instructions => "instructions".into(),
        }
    }
}

/// The figures are this run's, and then the other's.
#[derive(Clone, Copy, Debug)]
pub struct Drift {
    pub measure: Measure,
    pub is_own_worse: bool,
    /// Of this run.
    pub stage: StageIdx,
    pub there: [u32; 2],
    pub in_the_end: [u32; 2],
}
