//! The rules. Each reads the analyses of one stage, and one reads the stage before it too.

mod changed_flag_source;
mod exec_restore;
mod inactive_threads;
mod not_checked;
mod stale_kill;
mod temporal_divergence;
mod undef_flag_missing;
mod undefined_lane;
mod whole_wave;

use super::Fault;
use crate::analysis::exec::Exec;
use crate::analysis::{Analysed, Holes};
use crate::diff::Diff;
use crate::mir::{Function, InstrIdx};
use crate::target::{LaneMask, Op, Reg, RegRange};

/// More faults of one rule in one stage tell nothing new, and following them would cost much.
const MOST_FAULTS_OF_A_RULE: usize = 200;

/// What every rule is given.
struct Subject<'a> {
    stage: &'a Analysed,
    function: &'a Function,
    exec: &'a Exec,
    holes: Holes,
    /// The stage before, and how it became this one.
    step: Option<(&'a Analysed, &'a Diff)>,
}

pub fn apply(stage: &Analysed, step: Option<(&Analysed, &Diff)>) -> Vec<Fault> {
    let Some(exec) = stage.exec() else { return Vec::new() };
    let subject = Subject { stage, function: &stage.function, exec, holes: Holes::new(stage), step };
    if let Some(note) = not_checked::unreadable(&subject) {
        return vec![note];
    }
    let rules: [fn(&Subject) -> Vec<Fault>; 11] = [
        inactive_threads::check,
        exec_restore::returns,
        exec_restore::restores,
        whole_wave::stores,
        whole_wave::moves,
        undefined_lane::check,
        undef_flag_missing::check,
        stale_kill::check,
        changed_flag_source::check,
        temporal_divergence::check,
        not_checked::too_intricate,
    ];
    let limited = |mut faults: Vec<Fault>| {
        faults.sort_by_key(|fault| (std::cmp::Reverse(fault.severity), fault.line));
        faults.dedup_by_key(|fault| fault.line);
        faults.into_iter().take(MOST_FAULTS_OF_A_RULE)
    };
    rules.into_iter().flat_map(|rule| limited(rule(&subject))).collect()
}

impl Subject<'_> {
    /// The instructions that can run.
    fn instrs(&self) -> impl Iterator<Item = InstrIdx> {
        let blocks = self.function.block_indices().filter(|&block| self.stage.cfg().is_reachable(block));
        blocks.flat_map(|block| self.function.instrs_of(block))
    }

    /// The mask that an instruction runs under, for a message.
    fn mask(&self, at: InstrIdx) -> String {
        format!("`{}`", self.exec.label(self.stage, self.exec.before(at)))
    }

    fn block(&self, at: InstrIdx) -> String {
        format!("bb.{}", self.function.block_number_of(at))
    }

    fn opcode(&self, at: InstrIdx) -> &'static str {
        self.function.instr(at).opcode.name
    }

    /// Whether the instruction only carries values about.
    fn is_move(&self, at: InstrIdx) -> bool {
        self.function.op(at) == Op::Phi
            || self.stage.moves().transfers(self.function, at).iter().any(|transfer| transfer.from.lanes().is_some())
    }

    /// `%1`, `%1.sub2`, `%stack.0` or `$vgpr3`.
    fn name(&self, reg: Reg, lanes: LaneMask) -> String {
        let is_whole = !reg.is_virtual() || self.function.whole(reg).lanes.mask() & !lanes == LaneMask::NONE;
        match lanes.names() {
            _ if is_whole => reg.to_string(),
            names if names.contains(',') => format!("{reg} ({names})"),
            names => format!("{reg}.{names}"),
        }
    }

    /// Names the parts of a register operand that `lanes` picks, counted from its first lane.
    fn name_within(&self, range: RegRange, lanes: LaneMask) -> String {
        if range.reg.is_unit() {
            return lanes.lanes().map(|lane| range.reg.offset(lane).to_string()).collect::<Vec<_>>().join(", ");
        }
        self.name(range.reg, LaneMask(lanes.0.checked_shl(range.lanes.first_half.into()).unwrap_or(0)))
    }
}
