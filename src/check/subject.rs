//! What every rule is given. Each analysis is computed only if some rule asks for it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::table::Needs;
use crate::analysis::exec::{Exec, Mode};
use crate::analysis::{Analysed, Holes};
use crate::diff::Diff;
use crate::mir::{Function, InstrIdx};
use crate::model::Model;
use crate::target::Op;
use crate::trace::{Form, StageIdx, Timeline};

/// The stage before, and how it became this one.
pub struct Previous {
    pub stage: Arc<Analysed>,
    pub diff: Arc<Diff>,
}

pub struct Subject<'a> {
    pub stage: &'a Analysed,
    pub function: &'a Function,
    model: &'a Model,
    timeline: &'a Timeline,
    position: StageIdx,
    holes: OnceCell<Holes>,
    previous: OnceCell<Option<Previous>>,
}

impl<'a> Subject<'a> {
    /// `stage` is the one at `position` in the timeline.
    pub fn new(stage: &'a Analysed, model: &'a Model, timeline: &'a Timeline, position: StageIdx) -> Self {
        let function = &*stage.function;
        Self { stage, function, model, timeline, position, holes: OnceCell::new(), previous: OnceCell::new() }
    }

    pub(super) fn available(&self) -> Needs {
        let mut available = Needs::met_by_passes(self.timeline, self.position);
        available.set(Needs::EXEC, self.function.target.wave.is_some());
        available.set(Needs::LANES, self.function.target.registers().are_modelled());
        available.set(
            Needs::TWO_STAGES,
            self.position > StageIdx::FIRST && self.timeline.stages[self.position - 1].form == Form::Mir,
        );
        available
    }

    /// For a rule that needs [`Needs::EXEC`]. Any other asks the stage, which may have none.
    pub fn exec(&self) -> &'a Exec {
        self.stage.exec().expect("the rule runs only on a target with exec")
    }

    pub fn holes(&self) -> &Holes {
        self.holes.get_or_init(|| Holes::new(self.stage))
    }

    pub fn previous(&self) -> Option<&Previous> {
        let find = || {
            let stage = self.model.analysed(&self.timeline.stages[self.position.previous()?])?;
            Some(Previous { stage, diff: self.model.step(self.timeline, self.position)? })
        };
        self.previous.get_or_init(find).as_ref()
    }

    /// Whether this is where a log starts, at some pass after instruction selection.
    pub fn lacks_history(&self) -> bool {
        self.position == StageIdx::FIRST && self.timeline.source.is_none() && self.timeline.compiled
    }

    /// The instructions that can run.
    pub fn instrs(&self) -> impl Iterator<Item = InstrIdx> {
        let blocks = self.function.block_indices().filter(|&block| self.stage.cfg().is_reachable(block));
        blocks.flat_map(|block| self.function.instrs_of(block))
    }

    /// Whether the instruction only carries values about.
    pub fn is_move(&self, at: InstrIdx) -> bool {
        self.function.op(at) == Op::Phi
            || self.stage.moves().transfers(self.function, at).iter().any(|transfer| transfer.from.lanes().is_some())
    }

    /// Whether the instruction runs for threads that were turned on for whole-wave code.
    pub fn is_whole_wave(&self, at: InstrIdx) -> bool {
        matches!(self.exec().mode(self.exec().before(at)), Some(Mode::WholeWave | Mode::Inverted))
    }

    /// The mask that an instruction runs under, for a message.
    pub fn mask(&self, at: InstrIdx) -> String {
        format!("`{}`", self.exec().label(self.stage, self.exec().before(at)))
    }

    pub fn block(&self, at: InstrIdx) -> String {
        format!("bb.{}", self.function.block_number_of(at))
    }

    pub fn opcode(&self, at: InstrIdx) -> &'static str {
        self.function.instr(at).opcode.name
    }

    /// The name of the pass that made this stage.
    pub fn pass(&self) -> &str {
        &self.timeline.stages[self.position].pass.name
    }
}
