//! What paired instructions tell about the renaming of registers and blocks.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::pairs::Pairs;
use crate::mir::{Function, Instr, Operand, RegOperand, Syntax};
use crate::target::{Lane, Reg};

/// The two instructions of each pair.
fn paired_instrs<'a>(
    old: &'a Function,
    new: &'a Function,
    pairs: &Pairs,
) -> impl Iterator<Item = (&'a Instr, &'a Instr)> {
    let starts = (old.body.code_start(), new.body.code_start());
    let in_code = pairs.iter().filter(move |&(a, b)| a >= starts.0 && b >= starts.1);
    in_code.filter_map(|(a, b)| Some((old.body.lines[a].instr()?, new.body.lines[b].instr()?)))
}

/// The operand of `new` that stands for operand `position` of `old`, also where a pass swapped the sources.
pub fn counterpart(old: &Instr, position: usize, new: &Instr) -> Option<usize> {
    let wanted = old.operands.get(position)?.reg()?;
    let same = |a: &RegOperand, b: &RegOperand| (a.reg, a.lanes, a.is_def()) == (b.reg, b.lanes, b.is_def());
    let in_place = new.operands.get(position).and_then(Operand::reg).filter(|reg| reg.is_def() == wanted.is_def());
    if in_place.is_some_and(|reg| same(reg, wanted)) {
        return Some(position);
    }
    let elsewhere = new.operands.iter().position(|operand| operand.reg().is_some_and(|reg| same(reg, wanted)));
    let comparable = std::ptr::eq(old.opcode, new.opcode) || position == 0 && wanted.is_def();
    let taken = |reg: &RegOperand| old.regs().any(|other| same(other, reg)) && reg.reg.is_virtual();
    elsewhere.or(in_place
        .filter(|reg| comparable && !taken(reg) && reg.is_implicit() == wanted.is_implicit())
        .map(|_| position))
}

/// Where each lane of an old register went. One lane may go to several places, as when a range is split.
#[derive(Default)]
pub struct Renaming {
    lanes: FxHashMap<Lane, SmallVec<[Lane; 1]>>,
}

impl Renaming {
    pub fn learn(old: &Function, new: &Function, pairs: &Pairs) -> Self {
        let mut this = Self::default();
        for (a, b) in paired_instrs(old, new, pairs).filter(|(a, b)| a.exact_key != b.exact_key) {
            for (x, y) in a.operands.iter().zip(&b.operands).filter_map(|(x, y)| Some((x.reg()?, y.reg()?))) {
                let Some((from, to)) =
                    old.range(x).zip(new.range(y)).filter(|(from, to)| from.reg.is_virtual() && from != to)
                else {
                    continue;
                };
                for n in 0..from.lane_count().min(to.lane_count()) {
                    let known = this.lanes.entry(from.place(n)).or_default();
                    if !known.contains(&to.place(n)) && known.len() < 8 {
                        known.push(to.place(n));
                    }
                }
            }
        }
        this
    }

    fn after(&self, function: &Function, operand: &RegOperand) -> Option<Lane> {
        let own = function.range(operand).map_or((operand.reg, 0), |range| range.place(0));
        match self.lanes.get(&own).map(SmallVec::as_slice) {
            None => Some(own),
            Some([only]) => Some(*only),
            Some(_) => None,
        }
    }

    /// A key of the instruction with its registers renamed. `None` if one of them went to several places.
    pub fn key_after(&self, function: &Function, instr: &Instr) -> Option<u64> {
        let mut hasher = FxHasher::default();
        instr.shape_key.hash(&mut hasher);
        for operand in instr.regs().filter(|operand| !operand.is_implicit()) {
            self.after(function, operand)?.hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    pub fn maps(&self, [old, new]: [&Function; 2], from: &Operand, to: &Operand) -> bool {
        let place = |function: &Function, operand: &Operand| function.range(operand.reg()?).map(|range| range.place(0));
        let places = (!self.lanes.is_empty()).then(|| place(old, from).zip(place(new, to))).flatten();
        places.is_some_and(|(from, to)| self.lanes.get(&from).is_some_and(|known| known.contains(&to)))
    }

    /// Whether both sides of a copy became the same register, so that it was most likely deleted.
    pub fn is_identity_copy(&self, function: &Function, instr: &Instr) -> bool {
        let mut places = instr.regs().map(|operand| self.after(function, operand));
        instr.opcode.name == "COPY" && places.next().flatten().is_some_and(|to| places.next().flatten() == Some(to))
    }
}

/// The virtual registers and blocks that only got another number: each stands for exactly one on the other side.
pub struct Renumbering {
    /// `None` where a register has several counterparts.
    forward: FxHashMap<Reg, Option<Reg>>,
    backward: FxHashMap<Reg, Option<Reg>>,
    blocks: FxHashMap<u32, u32>,
}

impl Renumbering {
    pub fn new(old: &Function, new: &Function, pairs: &Pairs) -> Self {
        let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
        let regs = |(a, b): (&'_ Instr, &'_ Instr)| -> SmallVec<[(Reg, Reg); 8]> {
            let both = a.operands.iter().zip(&b.operands).filter_map(|(x, y)| Some((x.reg()?.reg, y.reg()?.reg)));
            both.filter(|(x, y)| x.is_virtual() && y.is_virtual() && std::ptr::eq(a.opcode, b.opcode)).collect()
        };
        let note = |map: &mut FxHashMap<Reg, Option<Reg>>, from, to| {
            _ = map.entry(from).or_insert(Some(to)).take_if(|known| *known != to)
        };
        for (from, to) in paired_instrs(old, new, pairs).filter(|(a, b)| a.exact_key != b.exact_key).flat_map(regs) {
            note(&mut forward, from, to);
            note(&mut backward, to, from);
        }
        // A register that also stays itself somewhere was replaced, not renumbered. So was one that merged into another.
        if !forward.is_empty() {
            for instr in paired_instrs(old, new, pairs).filter(|(a, b)| a.exact_key == b.exact_key).map(|pair| pair.0) {
                for reg in instr.regs().map(|operand| operand.reg).filter(|reg| reg.is_virtual()) {
                    [&mut forward, &mut backward]
                        .into_iter()
                        .filter_map(|map| map.get_mut(&reg))
                        .for_each(|known| *known = known.filter(|&k| k == reg));
                }
            }
            let made_or_deleted = |function: &'_ Function, paired: &dyn Fn(usize) -> bool| -> Vec<Reg> {
                let lone = function.instr_indices().filter(|&at| !paired(function.line_of(at)));
                lone.flat_map(|at| function.instr(at).defs().map(|def| def.reg)).collect()
            };
            made_or_deleted(old, &|at| pairs.new_of(at).is_some()).into_iter().for_each(|reg| _ = forward.remove(&reg));
            made_or_deleted(new, &|at| pairs.old_of(at).is_some())
                .into_iter()
                .for_each(|reg| _ = backward.remove(&reg));
        }
        let number = |line| {
            if let Syntax::Header(number) = new.body.lines[line as usize].syntax() { Some(*number) } else { None }
        };
        let blocks = old.block_indices().map(|block| old.block(block));
        let blocks = blocks
            .filter_map(|block| Some((block.number, number(pairs.new_of(block.lines.start as usize)? as u32)?)))
            .collect();
        Self { forward, backward, blocks }
    }

    /// Whether the word `to` is the word `from` under its new number.
    pub fn renames(&self, from: &str, to: &str) -> bool {
        let block = |word: &'_ str| -> Option<u32> {
            word.trim_start_matches('%').strip_prefix("bb.")?.split('.').next()?.parse().ok()
        };
        if let (Some(from), Some(to)) = (block(from), block(to)) {
            return self.blocks.get(&from) == Some(&to);
        }
        fn register(word: &str) -> Option<(Reg, &str)> {
            let name = word.strip_prefix('%').filter(|name| !name.contains("stack."))?;
            let (name, index) = name.split_once('.').unwrap_or((name, ""));
            Some((Reg::virtual_named(name), index))
        }
        register(from).zip(register(to)).is_some_and(|((a, old_index), (b, new_index))| {
            old_index == new_index && self.forward.get(&a) == Some(&Some(b)) && self.backward.get(&b) == Some(&Some(a))
        })
    }
}
