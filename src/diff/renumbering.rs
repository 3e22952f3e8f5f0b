//! Tells a register or block that only got another number from one that was replaced.
//!
//! If every `%1` became `%7`, and every `%7` was `%1`, the register was renumbered. If just one `%1` did, or if `%2`
//! became `%7` too, the instruction now reads another value.

use rustc_hash::FxHashMap;

use super::machine;
use super::pairs::Pairs;
use super::renaming::registers_in_same_place;
use super::words::{block_number, register_and_index};
use crate::mir::{Function, LineIdx, Statement};
use crate::target::Reg;

/// The virtual registers and blocks that only got another number: each stands for exactly one on the other side.
pub struct Renumbering {
    new_of_old: Counterparts,
    old_of_new: Counterparts,
    /// The new number for each old one.
    blocks: FxHashMap<u32, u32>,
}

impl Renumbering {
    pub fn new(old: &Function, new: &Function, pairs: &Pairs) -> Self {
        let mut renumbering = Self {
            new_of_old: Counterparts::default(),
            old_of_new: Counterparts::default(),
            blocks: block_numbers(old, new, pairs),
        };
        renumbering.learn_from_changed_instrs(old, new, pairs);
        if !renumbering.new_of_old.is_empty() {
            renumbering.rule_out_those_that_stay(old, new, pairs);
            renumbering.new_of_old.rule_out_unpaired_results(old, |old_line| pairs.new_of(old_line).is_some());
            renumbering.old_of_new.rule_out_unpaired_results(new, |new_line| pairs.old_of(new_line).is_some());
        }
        renumbering
    }

    fn learn_from_changed_instrs(&mut self, old: &Function, new: &Function, pairs: &Pairs) {
        for (old_instr, new_instr) in pairs.instrs(old, new) {
            if old_instr.exact_key == new_instr.exact_key || !machine::same_opcode(old_instr, new_instr) {
                continue;
            }
            for (from, to) in registers_in_same_place(old_instr, new_instr) {
                if from.reg.is_virtual() && to.reg.is_virtual() {
                    self.new_of_old.add(from.reg, to.reg);
                    self.old_of_new.add(to.reg, from.reg);
                }
            }
        }
    }

    /// A register that also stays itself somewhere was replaced, not renumbered.
    fn rule_out_those_that_stay(&mut self, old: &Function, new: &Function, pairs: &Pairs) {
        for (old_instr, new_instr) in pairs.instrs(old, new) {
            if old_instr.exact_key != new_instr.exact_key {
                continue;
            }
            for operand in old_instr.regs().filter(|operand| operand.reg.is_virtual()) {
                self.new_of_old.note_that_it_stays(operand.reg);
                self.old_of_new.note_that_it_stays(operand.reg);
            }
        }
    }

    /// Whether the word `to` is the word `from` under its new number.
    pub fn renames(&self, from: &str, to: &str) -> bool {
        if let (Some(old_number), Some(new_number)) = (parse_block(from), parse_block(to)) {
            return self.blocks.get(&old_number) == Some(&new_number);
        }
        let Some((old_reg, old_index)) = parse_register(from) else { return false };
        let Some((new_reg, new_index)) = parse_register(to) else { return false };
        old_index == new_index
            && self.new_of_old.only(old_reg) == Some(new_reg)
            && self.old_of_new.only(new_reg) == Some(old_reg)
    }
}

/// What the registers of one side stand for on the other.
#[derive(Default)]
struct Counterparts(FxHashMap<Reg, Counterpart>);

#[derive(Clone, Copy, PartialEq)]
enum Counterpart {
    One(Reg),
    Several,
}

impl Counterparts {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn only(&self, reg: Reg) -> Option<Reg> {
        match self.0.get(&reg)? {
            Counterpart::One(other) => Some(*other),
            Counterpart::Several => None,
        }
    }

    fn add(&mut self, reg: Reg, other: Reg) {
        let known = self.0.entry(reg).or_insert(Counterpart::One(other));
        if *known != Counterpart::One(other) {
            *known = Counterpart::Several;
        }
    }

    fn note_that_it_stays(&mut self, reg: Reg) {
        if self.0.contains_key(&reg) {
            self.add(reg, reg);
        }
    }

    /// A register whose def was made or deleted was split from another, or merged into one.
    fn rule_out_unpaired_results(&mut self, function: &Function, is_paired: impl Fn(LineIdx) -> bool) {
        for instr in function.instr_indices() {
            if is_paired(function.line_of(instr)) {
                continue;
            }
            for def in function.instr(instr).defs() {
                self.0.remove(&def.reg);
            }
        }
    }
}

fn block_numbers(old: &Function, new: &Function, pairs: &Pairs) -> FxHashMap<u32, u32> {
    let mut numbers = FxHashMap::default();
    for block in old.block_indices() {
        let block = old.block(block);
        if let Some(new_line) = pairs.new_of(block.lines.start)
            && let Statement::Header(new_number) = new.statement(new_line)
        {
            numbers.insert(block.number, *new_number);
        }
    }
    numbers
}

fn parse_block(word: &str) -> Option<u32> {
    block_number(word)?.parse().ok()
}

/// A virtual register and its subregister index.
fn parse_register(word: &str) -> Option<(Reg, &str)> {
    if word.contains("stack.") {
        return None;
    }
    let (name, index) = register_and_index(word)?;
    Some((Reg::virtual_named(name), index))
}
