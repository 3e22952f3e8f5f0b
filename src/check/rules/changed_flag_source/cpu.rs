//! The rule for a CPU's condition flags, and for its mode registers.

use super::{MOST_ON_ONE_LINK, Survivor, Transition};
use crate::analysis::Analysed;
use crate::check::{Fault, Severity};
use crate::mir::{Instr, InstrIdx, Operand};
use crate::target::{FlagRegister, Op, Reg, RegPart};

/// A selector copies or extends a value only a few times on its way to a compare.
const MOST_LINKS: usize = 4;

/// Where a value comes from: an instruction, or else the register in which the function was given it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    Instr(InstrIdx),
    Given(Reg),
}

/// What an operand's value comes from, through copies.
fn roots(stage: &Analysed, at: InstrIdx, part: RegPart, links: usize) -> Vec<Root> {
    let function = &*stage.function;
    let defs = stage.reaching_defs(at, part);
    if defs.is_empty() {
        return vec![Root::Given(part.reg)];
    }
    let mut found = Vec::new();
    for def in defs {
        found.push(Root::Instr(def));
        if links == 0 {
            continue;
        }
        let transfers = stage.moves().transfers(function, def);
        for source in transfers.iter().filter_map(|transfer| transfer.from.lanes()) {
            found.extend(roots(stage, def, source, links - 1));
        }
    }
    found
}

fn roots_of_sources(stage: &Analysed, at: InstrIdx) -> Vec<Vec<Root>> {
    let function = &*stage.function;
    let sources = function.parts(function.instr(at).source_regs().filter(|source| source.reads()));
    sources.filter(|part| !function.is_constant(part.reg)).map(|part| roots(stage, at, part, MOST_LINKS)).collect()
}

fn immediates(instr: &Instr) -> Vec<i64> {
    instr.sources().filter_map(Operand::imm).collect()
}

impl Transition<'_> {
    pub(super) fn conditions_fault(&self, reader: Survivor, flag: &FlagRegister) -> Option<Fault> {
        let old_defs = self.old.writers_and_calls(reader.old, RegPart::unit(flag.unit));
        let new_defs = self.new.writers_and_calls(reader.new, RegPart::unit(flag.unit));
        let &first = old_defs.first()?;
        let is_stranger = |&def: &InstrIdx| old_defs.iter().all(|&old| !self.may_stand_for(def, old, reader));
        let stranger = new_defs.iter().copied().find(is_stranger)?;
        if self.may_be_another(reader.new, &old_defs) || self.may_be_of_another_block(reader, first) {
            return None;
        }
        // A compare that is gone may have been proved redundant in a way that is not known here.
        let is_proved = old_defs.len() == 1 && new_defs.len() == 1 && self.survives(first);
        let severity = if is_proved { Severity::Error } else { Severity::Warning };
        Some(self.fault(reader, flag, Some(first), Some(stranger), severity))
    }

    /// A pass that rearranges blocks makes its branches anew and merges what is alike, so the pairing proves nothing
    /// unless the reader still shares a block with what it read.
    fn may_be_of_another_block(&self, reader: Survivor, old_def: InstrIdx) -> bool {
        let is_branch = self.new.function.instr(reader.new).is_branch();
        self.rearranges_blocks() && (is_branch || !self.is_still_beside(old_def, reader))
    }

    /// Whether `def`, of the new stage, may give the reader the flags that `lost` gave it.
    fn may_stand_for(&self, def: InstrIdx, lost: InstrIdx, reader: Survivor) -> bool {
        let (old_function, function) = (&*self.old.function, &*self.new.function);
        let (lost_instr, instr) = (old_function.instr(lost), function.instr(def));
        // Flags that were copied or undefined are made anew in some other way.
        if self.paired_with(def) == Some(lost)
            || matches!(lost_instr.op, Op::Move | Op::ImplicitDef | Op::LivenessMarker)
        {
            return true;
        }
        let kept = self.surely_was(def).filter(|&kept| old_function.instr(kept).shape_key == instr.shape_key);
        let Some(kept) = kept else {
            // The pass made or rewrote it. That is a replacement or a duplicate, unless it only stands in between.
            return !self.is_untouched(lost) || instr.shape_key == lost_instr.shape_key || instr.op == Op::Move;
        };
        let lost_roots = roots_of_sources(self.old, lost);
        let is_same_reader = old_function.instr(reader.old).shape_key == function.instr(reader.new).shape_key;
        if lost_instr.opcode.is(instr.opcode) && is_same_reader {
            // CMP32rr %0, %1 twice. Or the two are the same line, which the pairing may have mixed up.
            let has_same_inputs =
                immediates(lost_instr) == immediates(instr) && self.may_have_same_inputs(lost, kept, MOST_LINKS);
            let tests_result = lost_roots.iter().flatten().any(|&root| root == Root::Instr(kept));
            return has_same_inputs
                || !self.survives(lost) && tests_result
                || lost_instr.exact_key == instr.exact_key && self.survives(lost);
        }
        let kept_roots = roots_of_sources(self.old, kept);
        let is_shared = |own: &Vec<Root>| kept_roots.iter().flatten().any(|root| own.contains(root));
        // %1 = SUB32rr %0, %2 serves for CMP32rr %0, %2, and for TEST32rr %1, %1.
        !self.is_untouched(lost) && (lost_roots.iter().any(is_shared) || self.feeds(kept, lost))
    }

    /// Whether each value that `lost` read may be one that `kept` reads. Both are in the old stage.
    ///
    /// A pass that drops a repeated compare also drops the repeated code that leads up to it:
    ///
    /// ```text
    /// %1 = AND32ri %0, 7     %3 = AND32ri %0, 7
    /// CMP32ri %1, 3          CMP32ri %3, 3
    /// ```
    fn may_have_same_inputs(&self, lost: InstrIdx, kept: InstrIdx, links: usize) -> bool {
        let kept_roots = roots_of_sources(self.old, kept).concat();
        let is_shared = |&own: &Root| kept_roots.iter().any(|&other| self.may_be_same_value(own, other, links));
        roots_of_sources(self.old, lost).iter().all(|roots| roots.iter().any(is_shared))
    }

    fn may_be_same_value(&self, first: Root, second: Root, links: usize) -> bool {
        if first == second {
            return true;
        }
        let (Root::Instr(first), Root::Instr(second)) = (first, second) else { return false };
        let instr = self.old.function.instr(first);
        if instr.op == Op::Phi || instr.shape_key != self.old.function.instr(second).shape_key {
            return false;
        }
        // Two loads or calls may give different values, unless the pass knew better and dropped one.
        let only_computes = instr.memory_operands.is_empty() && instr.clobbers().is_none();
        if !only_computes && self.survives(first) && self.survives(second) {
            return false;
        }
        links == 0 || self.may_have_same_inputs(first, second, links - 1)
    }

    /// Whether the instruction is still there, with the same operation.
    fn is_untouched(&self, old: InstrIdx) -> bool {
        let line = self.diff.new_of(self.old.function.line_of(old));
        let new = line.and_then(|line| self.new.function.instr_on_line(line));
        new.is_some_and(|new| self.surely_was(new).is_some())
    }

    /// Whether `user` computes from what `source` gave, in a few steps. Both are in the old stage.
    fn feeds(&self, source: InstrIdx, user: InstrIdx) -> bool {
        let function = &*self.old.function;
        let mut frontier = vec![user];
        for _ in 0..2 * MOST_LINKS {
            let mut next = Vec::new();
            for at in frontier {
                next.extend(
                    function.parts(function.instr(at).reads()).flat_map(|part| self.old.reaching_defs(at, part)),
                );
            }
            if next.contains(&source) {
                return true;
            }
            next.truncate(MOST_ON_ONE_LINK);
            frontier = next;
        }
        false
    }

    /// `managing_pass` is a part of the name of the passes that drop the writes which are not needed.
    pub(super) fn mode_fault(
        &self,
        reader: Survivor,
        flag: &FlagRegister,
        managing_pass: Option<&str>,
    ) -> Option<Fault> {
        if managing_pass.is_some_and(|name| self.subject.pass().contains(name)) {
            return None;
        }
        let mode = RegPart::unit(flag.unit);
        let old_defs = self.old.reaching_defs(reader.old, mode);
        let new_defs = self.new.reaching_defs(reader.new, mode);
        // A write that the pass made or changed may set the same mode, and so may a twin of the old one.
        for &def in &new_defs {
            let kept = self.surely_was(def)?;
            let shape = self.new.function.instr(def).shape_key;
            if shape != self.old.function.instr(kept).shape_key
                || old_defs.iter().any(|&old| self.sets_same_mode(old, kept))
            {
                return None;
            }
        }
        if old_defs.is_empty() && new_defs.is_empty() || self.may_be_another(reader.new, &old_defs) {
            return None;
        }
        let is_proved = old_defs.len() <= 1 && new_defs.len() <= 1 && old_defs.iter().all(|&old| self.survives(old));
        let severity = if is_proved { Severity::Error } else { Severity::Warning };
        Some(self.fault(reader, flag, old_defs.first().copied(), new_defs.first().copied(), severity))
    }

    fn sets_same_mode(&self, first: InstrIdx, second: InstrIdx) -> bool {
        let function = &*self.old.function;
        let others = roots_of_sources(self.old, second);
        let is_shared = |own: &Vec<Root>| others.iter().flatten().any(|root| own.contains(root));
        first == second
            || function.instr(first).exact_key == function.instr(second).exact_key
            || function.instr(first).shape_key == function.instr(second).shape_key
                && roots_of_sources(self.old, first).iter().all(is_shared)
    }

    fn fault(
        &self,
        reader: Survivor,
        flag: &FlagRegister,
        old_def: Option<InstrIdx>,
        new_def: Option<InstrIdx>,
        severity: Severity,
    ) -> Fault {
        let function = &*self.new.function;
        let before = old_def.map_or("the function's caller", |def| self.old.function.instr(def).opcode.name);
        let now = match new_def {
            Some(def) if function.instr(def).clobbers().is_some() => "has a call in between, which clobbers it".into(),
            Some(def) if self.subject.opcode(def) == before => format!("reads that of another {before}"),
            Some(def) => format!("reads that of {}, which computes something else", self.subject.opcode(def)),
            None => "reads that of the function's caller".into(),
        };
        let message = format!("{} read the {} of {before}, and now {now}", self.subject.opcode(reader.new), flag.name);
        Fault::new(severity, message).at(function, reader.new).with(function, new_def, "is what it reads now")
    }
}
