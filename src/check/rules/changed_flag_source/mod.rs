//! A pass made a surviving instruction read a flag, or exec, from an instruction that computes something else.
//!
//! ```text
//! S_CMP_EQ_U32 %0, 0, implicit-def $scc        S_CMP_EQ_U32 %0, 0, implicit-def $scc
//!                                              %2 = S_ADD_I32 %1, 8, implicit-def $scc
//! S_CBRANCH_SCC1 %bb.2, implicit $scc          S_CBRANCH_SCC1 %bb.2, implicit $scc
//! ```
//!
//! For each reader that both stages have, the defs that reach it before the pass are set against those after it. A new
//! def is a *stranger* if it can stand for none of the old ones. Passes often replace a compare by something
//! equivalent, so most of this module lists the ways in which one def may stand for another. `cpu` has those for a
//! CPU's flags.

mod cpu;

use index_vec::IndexVec;

use crate::analysis::Analysed;
use crate::analysis::exec::{Dependence, Kind, dependence};
use crate::check::subject::Subject;
use crate::check::{Fault, Severity};
use crate::diff::Diff;
use crate::mir::{Function, Instr, InstrIdx, RegFlags, Traits};
use crate::target::{Effects, FlagKind, FlagRegister, Op, RegPart};

/// How many defs a walk back from an instruction keeps at each step.
const MOST_ON_ONE_LINK: usize = 16;

/// Two stages, and the way between them.
struct Transition<'a> {
    subject: &'a Subject<'a>,
    old: &'a Analysed,
    new: &'a Analysed,
    diff: &'a Diff,
}

/// One instruction in both stages.
#[derive(Clone, Copy)]
struct Survivor {
    old: InstrIdx,
    new: InstrIdx,
}

pub fn check(subject: &Subject) -> Vec<Fault> {
    let mut faults = Vec::new();
    let Some(previous) = subject.previous() else { return faults };
    let summary = previous.diff.summary;
    if summary.added + summary.removed + summary.moved + summary.changed == 0 {
        return faults;
    }
    let function = subject.function;
    let transition = Transition { subject, old: &previous.stage, new: subject.stage, diff: &previous.diff };
    let old_writers = latest_exec_writers(&previous.stage.function);
    let new_writers = latest_exec_writers(function);
    for new in subject.instrs() {
        let Some(old) = transition.paired_with(new) else { continue };
        let has_same_exec_writer =
            old_writers[old] == new_writers[new].and_then(|writer| transition.paired_with(writer));
        if has_same_exec_writer && !function.has(new, Traits::READS_FLAG) || transition.surely_was(new).is_none() {
            continue;
        }
        let reader = Survivor { old, new };
        for flag in function.target.registers().flags() {
            faults.extend(transition.flag_fault(reader, flag));
        }
        faults.extend(transition.exec_fault(reader, old_writers[old], new_writers[new]));
    }
    // One lost write of exec changes the mask of all that follows it.
    faults.dedup_by(|later, first| later.related == first.related);
    faults
}

/// For each instruction, the last one above it in its block that writes exec.
fn latest_exec_writers(function: &Function) -> IndexVec<InstrIdx, Option<InstrIdx>> {
    let mut writers = IndexVec::with_capacity(function.instr_count());
    for block in function.block_indices() {
        let mut latest = None;
        for at in function.instrs_of(block) {
            writers.push(latest);
            if function.has(at, Traits::WRITES_EXEC) {
                latest = Some(at);
            }
        }
    }
    writers
}

fn reads_flag(function: &Function, at: InstrIdx, flag: &FlagRegister) -> bool {
    function.op(at) != Op::Bundle && function.instr(at).reads().any(|operand| operand.reg == flag.unit)
}

/// A pass that must clobber SCC saves it as a mask, and tests that to get it back: `dead %1 = S_AND_B64 %0, $exec`.
fn tests_saved_flag(instr: &Instr) -> bool {
    matches!(instr.op, Op::Logic(_)) && instr.result().is_some_and(|result| result.has(RegFlags::DEAD))
}

/// `$scc = COPY %0` means `S_AND_B64 %0, $exec`, and a pass writes that out.
fn lowers_copy(old: &Instr, new: &Instr) -> bool {
    if old.op != Op::Move {
        return false;
    }
    let Some(copied) = old.source_regs().next() else { return false };
    matches!(new.op, Op::Logic(_)) && new.source_regs().all(|source| source.reg == copied.reg || source.reg.is_exec())
}

/// Whether the flag that it writes says if its result is zero. So does the carry of `S_ADD_U32 %0, 1`.
fn flag_tells_of_zero(instr: &Instr) -> bool {
    instr.opcode.has(Effects::FLAG_TESTS_RESULT)
        || instr.opcode.has(Effects::FLAG_IS_CARRY) && instr.sources().any(|source| source.imm() == Some(1))
}

impl Transition<'_> {
    fn paired_with(&self, new: InstrIdx) -> Option<InstrIdx> {
        self.old.function.instr_on_line(self.diff.old_of(self.new.function.line_of(new))?)
    }

    /// The same instruction in the old stage, if it kept its opcode and is no guess.
    fn surely_was(&self, new: InstrIdx) -> Option<InstrIdx> {
        let old = self.paired_with(new)?;
        let kept_opcode = self.old.function.instr(old).opcode.is(self.new.function.instr(new).opcode);
        if kept_opcode && !self.diff.is_guess(self.new.function.line_of(new)) { Some(old) } else { None }
    }

    fn survives(&self, old: InstrIdx) -> bool {
        self.diff.new_of(self.old.function.line_of(old)).is_some()
    }

    fn is_moved(&self, new: InstrIdx) -> bool {
        self.diff.is_moved(self.new.function.line_of(new))
    }

    fn flag_fault(&self, reader: Survivor, flag: &FlagRegister) -> Option<Fault> {
        let function = &*self.new.function;
        if !reads_flag(function, reader.new, flag) || !reads_flag(&self.old.function, reader.old, flag) {
            return None;
        }
        match flag.kind {
            FlagKind::Conditions => return self.conditions_fault(reader, flag),
            FlagKind::Mode(managing_pass) => return self.mode_fault(reader, flag, managing_pass),
            FlagKind::OneBit | FlagKind::Mask => {}
        }
        let old_defs = self.old.reaching_defs(reader.old, RegPart::unit(flag.unit));
        let new_defs = self.new.reaching_defs(reader.new, RegPart::unit(flag.unit));
        let old_def = self.old.function.instr(*old_defs.first()?);
        let stranger = new_defs.iter().copied().find(|&def| self.is_stranger(def, &old_defs, flag))?;
        let has_left_its_def = !old_defs.iter().any(|&def| self.is_still_beside(def, reader));
        if self.may_be_another(reader.new, &old_defs) || has_left_its_def && self.may_be_its_twin(reader) {
            return None;
        }
        let message = format!(
            "{} read the {} of {}, and now reads that of {}, which computes something else",
            self.subject.opcode(reader.new),
            flag.name,
            old_def.opcode.name,
            self.subject.opcode(stranger)
        );
        // A compare may have been proved redundant in a way that is not known here.
        let is_proved = old_defs.len() == 1
            && new_defs.len() == 1
            && flag.kind == FlagKind::OneBit
            && !old_def.opcode.has(Effects::COMPARES);
        let fault = Fault::new(if is_proved { Severity::Error } else { Severity::Warning }, message);
        Some(fault.at(function, reader.new).with(function, Some(stranger), "is what it reads now"))
    }

    /// Whether a def of the new stage computes another flag than all that the reader had before.
    fn is_stranger(&self, def: InstrIdx, old_defs: &[InstrIdx], flag: &FlagRegister) -> bool {
        if let Some(old) = self.surely_was(def) {
            return old_defs
                .iter()
                .all(|&lost| lost != old && !self.may_give_same_flag(lost, Survivor { old, new: def }, flag));
        }
        // A def that this pass made may well compute the same as one that it replaces. One that it only put in between
        // clobbers the flag: $sgpr4 = S_ADD_I32 $sgpr32, 8, implicit-def $scc
        let instr = self.new.function.instr(def);
        let is_inserted = self.paired_with(def).is_none() && old_defs.iter().all(|&old| self.survives(old));
        is_inserted
            && flag.kind == FlagKind::OneBit
            && instr.result().is_some()
            && !self.subject.is_move(def)
            && !tests_saved_flag(instr)
            && !old_defs.iter().any(|&old| lowers_copy(self.old.function.instr(old), instr))
    }

    /// Whether the reader may have been paired with the wrong instruction.
    fn may_be_another(&self, reader: InstrIdx, old_defs: &[InstrIdx]) -> bool {
        let function = &*self.new.function;
        let instr = function.instr(reader);
        // Of two equal readers that a scheduler moved, either may be the one that this was.
        let is_twin = |other: InstrIdx| other != reader && function.instr(other).exact_key == instr.exact_key;
        if self.diff.summary.moved > 0 && function.instrs_around(reader).iter().any(is_twin) {
            return true;
        }
        // A pass that rewrites branches makes them anew, so one that seems to have left its def is another.
        instr.is_branch() && self.is_moved(reader) && old_defs.iter().any(|&old| self.survives(old))
    }

    fn rearranges_blocks(&self) -> bool {
        let branches = |function: &Function| -> Vec<_> {
            function.instrs_with(Traits::BRANCHES).map(|at| function.instr(at).exact_key).collect()
        };
        branches(&self.old.function) != branches(&self.new.function)
    }

    /// Whether an instruction of the old stage survives, and in the reader's block.
    fn is_still_beside(&self, old: InstrIdx, reader: Survivor) -> bool {
        let function = &*self.new.function;
        let kept = self.diff.new_of(self.old.function.line_of(old)).and_then(|line| function.instr_on_line(line));
        kept.is_some_and(|kept| function.block_of(kept) == function.block_of(reader.new))
    }

    /// Where blocks were rearranged, the pairing may have taken the reader for its like in another block.
    fn may_be_its_twin(&self, reader: Survivor) -> bool {
        let function = &*self.old.function;
        let instr = function.instr(reader.old);
        let is_twin = |other: InstrIdx| {
            let own = function.instr(other);
            let is_alike = own.exact_key == instr.exact_key || instr.is_branch() && own.shape_key == instr.shape_key;
            other != reader.old && is_alike
        };
        self.rearranges_blocks() && function.instr_indices().any(is_twin)
    }

    /// Whether `kept` may give the flag that `lost`, of the old stage, gave.
    fn may_give_same_flag(&self, lost: InstrIdx, kept: Survivor, flag: &FlagRegister) -> bool {
        let lost_instr = self.old.function.instr(lost);
        let kept_instr = self.old.function.instr(kept.old);
        let was_rewritten = self.new.function.instr(kept.new).shape_key != kept_instr.shape_key;
        if was_rewritten || matches!(lost_instr.op, Op::ImplicitDef | Op::LivenessMarker) {
            return true;
        }
        !self.survives(lost)
            && (lost_instr.shape_key == kept_instr.shape_key || self.only_repeats(lost, kept.old, flag))
    }

    /// Whether `def` is a compare, copy or mask of what `source` gave, and so redundant. Both are in the old stage.
    ///
    /// ```text
    /// %1 = S_AND_B32 %0, 3, implicit-def $scc
    /// S_CMP_LG_U32 %1, 0, implicit-def $scc
    /// ```
    fn only_repeats(&self, def: InstrIdx, source: InstrIdx, flag: &FlagRegister) -> bool {
        const MOST_LINKS: usize = 4;
        let function = &*self.old.function;
        let any_result_tells = flag.kind != FlagKind::OneBit || flag_tells_of_zero(function.instr(source));
        let mut frontier = vec![def];
        for _ in 0..MOST_LINKS {
            let mut next = Vec::new();
            for at in frontier {
                for part in function.parts(function.instr(at).reads().filter(|operand| !operand.reg.is_exec())) {
                    let defs = self.old.reaching_defs(at, part);
                    if defs.contains(&source) && (any_result_tells || part.reg == flag.unit) {
                        return true;
                    }
                    next.extend(defs.into_iter().take(2));
                }
            }
            next.truncate(MOST_ON_ONE_LINK);
            frontier = next;
        }
        false
    }

    /// For an instruction that crossed a write of exec within its block, or lost the one above it.
    fn exec_fault(
        &self,
        reader: Survivor,
        old_writer: Option<InstrIdx>,
        new_writer: Option<InstrIdx>,
    ) -> Option<Fault> {
        let function = &*self.new.function;
        let old_function = &*self.old.function;
        let new_writer_was = match new_writer {
            Some(writer) => Some(self.surely_was(writer)?),
            None => None,
        };
        if new_writer_was == old_writer || dependence(function, reader.new) != Dependence::Masked {
            return None;
        }
        // These take effect at the top of their block, wherever they stand in it.
        if new_writer_was.is_some_and(|writer| matches!(old_function.op(writer), Op::EndCf | Op::Else)) {
            return None;
        }
        let new_header = function.header_line(function.block_of(reader.new));
        if self.diff.old_of(new_header) != Some(old_function.header_line(old_function.block_of(reader.old))) {
            return None;
        }
        let (old_exec, new_exec) = (self.old.exec()?, self.new.exec()?);
        let (old_mark, new_mark) = (old_exec.before(reader.old), new_exec.before(reader.new));
        let (old_depth, new_depth) = (old_exec.depth(old_mark), new_exec.depth(new_mark));
        let is_known = old_mark.kind != Kind::Unknown && new_mark.kind != Kind::Unknown;
        let differs = old_mark.kind != new_mark.kind || old_depth != new_depth;
        // Arithmetic may run for more threads, or be moved to where fewer need it.
        let lost_threads = new_mark.kind.is_within_entry() && new_depth > old_depth && !self.is_moved(reader.new);
        let instr = function.instr(reader.new);
        let matters = instr.opcode.is_vector_store() || instr.op == Op::ThreadTest || lost_threads;
        if !is_known || !differs || !matters || self.may_be_its_twin(reader) {
            return None;
        }
        let message = format!(
            "{} ran under `{}`, and now runs under {}",
            instr.opcode.name,
            old_exec.label(self.old, old_mark),
            self.subject.mask(reader.new)
        );
        let setter = new_exec.opened_at(new_mark).or(new_writer);
        let fault = Fault::new(Severity::Warning, message).at(function, reader.new);
        Some(fault.with(function, setter, "sets the mask that it runs under now"))
    }
}
