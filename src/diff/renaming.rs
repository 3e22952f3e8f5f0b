//! What paired instructions tell about where registers went.
//!
//! If `%3 = V_NOT_B32 %1` became `$vgpr2 = V_NOT_B32 $vgpr0`, then `%3` went to `$vgpr2` and `%1` to `$vgpr0`.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::machine;
use super::pairs::Pairs;
use crate::mir::{Function, Instr, Operand, RegOperand};
use crate::target::Lane;

/// Bounds the work on a register that was split into very many.
const MOST_DESTINATIONS: usize = 8;

/// The operand of `new` that stands for operand `position` of `old`, also where a pass swapped the sources.
pub fn counterpart(old: &Instr, position: usize, new: &Instr) -> Option<usize> {
    let wanted = old.operands.get(position)?.reg()?;
    let is_wanted = |operand: &Operand| operand.reg().is_some_and(|reg| same_access(reg, wanted));
    if new.operands.get(position).is_some_and(is_wanted) {
        return Some(position);
    }
    // `ADD %1, %2` became `ADD %2, %1`.
    if let Some(elsewhere) = new.operands.iter().position(is_wanted) {
        return Some(elsewhere);
    }

    // `ADD %1, %2` became `ADD %7, %2`: the register in its place, unless that is another of the old operands.
    let in_place = new.operands.get(position)?.reg()?;
    let is_result = position == 0 && wanted.is_def();
    let positions_agree = machine::same_opcode(old, new) || is_result;
    let same_role = in_place.is_def() == wanted.is_def() && in_place.is_implicit() == wanted.is_implicit();
    let is_another_operand = in_place.reg.is_virtual() && old.regs().any(|other| same_access(other, in_place));
    if positions_agree && same_role && !is_another_operand { Some(position) } else { None }
}

fn same_access(first: &RegOperand, second: &RegOperand) -> bool {
    machine::register_key(first) == machine::register_key(second) && first.is_def() == second.is_def()
}

/// The registers that stand in the same place of two instructions.
pub fn registers_in_same_place<'a>(
    old: &'a Instr,
    new: &'a Instr,
) -> impl Iterator<Item = (&'a RegOperand, &'a RegOperand)> {
    old.operands.iter().zip(&new.operands).filter_map(|(from, to)| Some((from.reg()?, to.reg()?)))
}

/// Where each lane of an old register went. One lane may go to several places, as when a range is split.
#[derive(Default)]
pub struct Renaming {
    destinations: FxHashMap<Lane, SmallVec<[Lane; 1]>>,
}

impl Renaming {
    pub fn learn(old: &Function, new: &Function, pairs: &Pairs) -> Self {
        let mut renaming = Self::default();
        for (old_instr, new_instr) in pairs.instrs(old, new) {
            if old_instr.exact_key == new_instr.exact_key {
                continue;
            }
            for (from, to) in registers_in_same_place(old_instr, new_instr) {
                let Some(lanes) = machine::renamed_lanes(old, from, new, to) else { continue };
                for (old_lane, new_lane) in lanes {
                    renaming.add(old_lane, new_lane);
                }
            }
        }
        renaming
    }

    fn add(&mut self, old_lane: Lane, new_lane: Lane) {
        let known = self.destinations.entry(old_lane).or_default();
        if !known.contains(&new_lane) && known.len() < MOST_DESTINATIONS {
            known.push(new_lane);
        }
    }

    /// Where the operand's first lane is afterwards. `None` if it went to several places.
    fn destination(&self, function: &Function, operand: &RegOperand) -> Option<Lane> {
        let lane = machine::first_lane_or_register(function, operand);
        match self.destinations.get(&lane).map(SmallVec::as_slice) {
            None => Some(lane),
            Some([only]) => Some(*only),
            Some(_) => None,
        }
    }

    /// A key of the instruction with its registers renamed. `None` if one of them went to several places.
    pub fn key_after(&self, function: &Function, instr: &Instr) -> Option<u64> {
        let mut hasher = FxHasher::default();
        instr.shape_key.hash(&mut hasher);
        for operand in instr.regs().filter(|operand| !operand.is_implicit()) {
            self.destination(function, operand)?.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    /// Whether `to` is among the places that `from` went to.
    pub fn maps(&self, old: &Function, from: &RegOperand, new: &Function, to: &RegOperand) -> bool {
        // Finding an operand's lanes takes a look-up, and most passes rename nothing.
        if self.destinations.is_empty() {
            return false;
        }
        let Some(old_lane) = machine::first_lane(old, from) else { return false };
        let Some(new_lane) = machine::first_lane(new, to) else { return false };
        self.destinations.get(&old_lane).is_some_and(|known| known.contains(&new_lane))
    }

    /// Whether both sides of a copy became the same register, so that it was most likely deleted.
    pub fn is_identity_copy(&self, function: &Function, instr: &Instr) -> bool {
        if !machine::is_copy(instr) {
            return false;
        }
        let mut registers = instr.regs();
        let (Some(result), Some(source)) = (registers.next(), registers.next()) else { return false };
        let destination = self.destination(function, result);
        destination.is_some() && destination == self.destination(function, source)
    }
}
