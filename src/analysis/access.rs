//! Which lanes each instruction reads, writes and discards. A bundle acts as one instruction, at its head.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Moves;
use crate::mir::{BlockIdx, Flags, Function, Instr, InstrIdx};
use crate::target::{LaneMask, Op, Reg, RegRange};

/// A register's dense number within one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub var: Var,
    pub at: InstrIdx,
    pub read: LaneMask,
    pub write: LaneMask,
    /// Lanes that lose their value without getting another: by `undef` on a partial def, or by a call.
    pub discard: LaneMask,
}

impl Access {
    pub fn overwritten(&self) -> LaneMask {
        self.write | self.discard
    }
}

#[derive(Default)]
pub struct Accesses {
    /// In the order of the instructions.
    pub all: Vec<Access>,
    pub regs: Vec<Reg>,
    /// For each block, what PHIs read at its end.
    pub phi_reads: Vec<Vec<(Var, LaneMask, InstrIdx)>>,
    vars: FxHashMap<Reg, Var>,
    instr_starts: Vec<u32>,
    /// Positions in `all`, grouped by variable.
    by_var: Vec<u32>,
    var_starts: Vec<u32>,
}

impl Accesses {
    pub fn new(function: &Function, moves: &Moves) -> Self {
        let mut this = Self { phi_reads: vec![Vec::new(); function.block_count()], ..Self::default() };
        let units = units_if_calls(function);
        for at in function.instr_indices() {
            this.instr_starts.push(this.all.len() as u32);
            for member in function.bundle(at) {
                this.add_instr(function, moves, at, function.instr(member), &units);
            }
        }
        this.instr_starts.push(this.all.len() as u32);
        this.group_by_var();
        this
    }

    fn add_instr(&mut self, function: &Function, moves: &Moves, head: InstrIdx, instr: &Instr, units: &[Reg]) {
        if instr.op == Op::Debug {
            return;
        }
        // A bundle's header repeats its members' physical operands, widened to whole tuples.
        let operands = || instr.regs().filter(|reg| instr.op != Op::Bundle || reg.reg.is_virtual());
        let ranges = |def: bool| {
            operands().filter(move |reg| reg.is_def() == def).filter_map(|reg| Some((reg, function.range(reg)?)))
        };
        if instr.op == Op::Phi {
            for (value, number) in instr.incoming().filter(|(value, _)| value.reads()) {
                let (Some(range), Some(from)) = (function.range(value), function.block_numbered(number)) else {
                    continue;
                };
                for (reg, lanes) in range.parts() {
                    let var = self.intern(reg);
                    self.phi_reads[from.index()].push((var, lanes, head));
                }
            }
        } else {
            ranges(false).filter(|(reg, _)| reg.reads()).for_each(|(_, range)| self.add_read(head, range));
        }
        for &unit in instr.clobbers().into_iter().flat_map(|mask| units.iter().filter(|&&unit| mask.clobbers(unit))) {
            self.entry(head, unit).discard = LaneMask::lane(0);
        }
        for (reg, range) in ranges(true) {
            let undef = reg.flags.has(Flags::UNDEF);
            // A subregister that is not modelled is part of the one lane, so the rest of that lane is kept.
            if reg.has_index
                && !undef
                && range == function.whole(reg.reg)
                && (reg.lanes.is_none() || !function.target.is_amdgpu())
            {
                self.add_read(head, range);
            }
            self.add_write(head, range);
            if undef && reg.reg.is_virtual() {
                self.entry(head, reg.reg).discard = function.whole(reg.reg).lanes.mask();
            }
        }
        match (instr.op, moves.spill(function, instr)) {
            (Op::Spill { store: true, .. } | Op::Scratch { store: true }, Some((slot, _))) => {
                self.add_write(head, slot)
            }
            (_, Some((slot, _))) => self.add_read(head, slot),
            _ => {}
        }
        let first = self.instr_starts[head.index()] as usize;
        self.all[first..].iter_mut().for_each(|access| access.discard &= !access.write);
    }

    fn add_read(&mut self, head: InstrIdx, range: RegRange) {
        for (reg, lanes) in range.parts() {
            let access = self.entry(head, reg);
            // Physical registers in a bundle are read in order, whether or not they are marked `internal`.
            access.read |= if reg.is_virtual() { lanes } else { lanes & !access.write };
        }
    }

    fn add_write(&mut self, head: InstrIdx, range: RegRange) {
        range.parts().for_each(|(reg, lanes)| self.entry(head, reg).write |= lanes);
    }

    fn entry(&mut self, at: InstrIdx, reg: Reg) -> &mut Access {
        let (var, first) = (self.intern(reg), self.instr_starts[at.index()] as usize);
        let position = self.all[first..].iter().position(|access| access.var == var).unwrap_or_else(|| {
            self.all.push(Access { var, at, read: LaneMask::NONE, write: LaneMask::NONE, discard: LaneMask::NONE });
            self.all.len() - 1 - first
        });
        &mut self.all[first + position]
    }

    fn intern(&mut self, reg: Reg) -> Var {
        *self.vars.entry(reg).or_insert_with(|| {
            self.regs.push(reg);
            Var(self.regs.len() as u32 - 1)
        })
    }

    fn group_by_var(&mut self) {
        self.all.shrink_to_fit();
        self.var_starts = vec![0; self.regs.len() + 1];
        self.all.iter().for_each(|access| self.var_starts[access.var.index() + 1] += 1);
        (0..self.regs.len()).for_each(|var| self.var_starts[var + 1] += self.var_starts[var]);
        let mut next = self.var_starts.clone();
        self.by_var = vec![0; self.all.len()];
        for (position, access) in (0..).zip(&self.all) {
            self.by_var[next[access.var.index()] as usize] = position;
            next[access.var.index()] += 1;
        }
    }

    pub fn var(&self, reg: Reg) -> Option<Var> {
        self.vars.get(&reg).copied()
    }

    pub fn reg(&self, var: Var) -> Reg {
        self.regs[var.index()]
    }

    /// The positions in `all` for a run of instructions.
    pub fn positions(&self, instrs: Range<u32>) -> Range<usize> {
        self.instr_starts[instrs.start as usize] as usize..self.instr_starts[instrs.end as usize] as usize
    }

    pub fn of_block(&self, function: &Function, block: BlockIdx) -> Range<usize> {
        self.positions(function.block(block).instrs.clone())
    }

    /// The positions of all accesses to one variable.
    pub fn of_var(&self, var: Var) -> &[u32] {
        &self.by_var[self.var_starts[var.index()] as usize..self.var_starts[var.index() + 1] as usize]
    }

    /// The positions of the accesses to one variable in a run of instructions.
    pub fn of_var_in(&self, var: Var, instrs: Range<u32>) -> impl DoubleEndedIterator<Item = usize> {
        let (wanted, own) = (self.positions(instrs), self.of_var(var));
        let bound = |limit: usize| own.partition_point(|&position| (position as usize) < limit);
        own[bound(wanted.start)..bound(wanted.end.max(wanted.start))].iter().map(|&position| position as usize)
    }
}

/// The physical units that the function names, which are all that a call's clobbers matter for.
fn units_if_calls(function: &Function) -> Vec<Reg> {
    let instrs = || function.instr_indices().map(|at| function.instr(at));
    if !function.instr_indices().any(|at| function.outline(at).has_regmask) {
        return Vec::new();
    }
    let ranges = instrs().flat_map(Instr::regs).filter(|reg| reg.reg.is_unit()).filter_map(|reg| function.range(reg));
    let mut units: Vec<Reg> = ranges.flat_map(RegRange::parts).map(|(unit, _)| unit).collect();
    units.sort_unstable();
    units.dedup();
    units
}
