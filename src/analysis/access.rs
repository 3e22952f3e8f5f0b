//! Which lanes each instruction reads, writes and discards. A bundle acts as one instruction, at its head.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Moves;
use super::unnamed::Unnamed;
use crate::mir::{BlockIdx, Function, Instr, InstrIdx, InstrRange, RegFlags, RegOperand, Traits};
use crate::target::{LaneMask, Op, Reg, RegPart};

index_vec::define_index_type! {
    /// A register's dense number within one function.
    pub struct Var = u32;
}

index_vec::define_index_type! {
    /// Accesses are numbered in the order of their instructions.
    pub struct AccessIdx = u32;
}

/// All that one instruction does to one register.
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

/// What a PHI reads at the end of one of its predecessors.
#[derive(Clone, Copy, Debug)]
pub struct PhiRead {
    pub var: Var,
    pub lanes: LaneMask,
    pub phi: InstrIdx,
}

#[derive(Default)]
pub struct Accesses {
    pub all: IndexVec<AccessIdx, Access>,
    pub regs: IndexVec<Var, Reg>,
    pub phi_reads: IndexVec<BlockIdx, Vec<PhiRead>>,
    pub(super) unnamed: Unnamed,
    vars: FxHashMap<Reg, Var>,
    /// The first access of each instruction, and then the end of them all.
    instr_starts: IndexVec<InstrIdx, AccessIdx>,
    by_var: Vec<AccessIdx>,
    /// Where each variable starts in `by_var`, and then the end of them all.
    var_starts: IndexVec<Var, usize>,
}

impl Accesses {
    pub fn new(function: &Function, moves: &Moves) -> Self {
        let mut this = Self { phi_reads: index_vec![Vec::new(); function.block_count()], ..Self::default() };
        let units = units_if_calls(function);
        let unnamed = Unnamed::new(function);
        for head in function.instr_indices() {
            this.instr_starts.push(this.all.next_idx());
            for member in function.bundle(head).filter(|&member| function.op(member) != Op::Debug) {
                for part in unnamed.writes(member) {
                    this.add_write(function, head, part);
                }
                this.add_instr(function, moves, head, function.instr(member), &units);
                for part in unnamed.reads(function, member) {
                    this.add_read(function, head, part);
                }
            }
        }
        this.instr_starts.push(this.all.next_idx());
        this.all.shrink_to_fit();
        this.group_by_var();
        this.unnamed = unnamed;
        this
    }

    fn add_instr(&mut self, function: &Function, moves: &Moves, head: InstrIdx, instr: &Instr, units: &[Reg]) {
        // A bundle's header repeats its members' physical operands, widened to whole tuples.
        let counts = |operand: &&RegOperand| instr.op != Op::Bundle || operand.reg.is_virtual();
        if instr.op == Op::Phi {
            self.add_phi_reads(function, head, instr);
        } else {
            for part in function.parts(instr.reads().filter(counts)) {
                self.add_read(function, head, part);
            }
        }
        if let Some(clobbers) = instr.clobbers() {
            for &unit in units.iter().filter(|&&unit| clobbers.contains(unit)) {
                self.entry(head, unit).discard = LaneMask::lane(0);
            }
        }
        for def in instr.defs().filter(counts) {
            self.add_def(function, head, def);
        }
        for access in moves.slots().accesses(function, instr) {
            if access.is_store {
                self.add_write(function, head, access.part);
            } else {
                self.add_read(function, head, access.part);
            }
        }
        for access in &mut self.all[self.instr_starts[head]..] {
            access.discard &= !access.write;
        }
    }

    fn add_phi_reads(&mut self, function: &Function, phi: InstrIdx, instr: &Instr) {
        for (value, number) in instr.incoming().filter(|(value, _)| value.reads()) {
            let (Some(part), Some(from)) = (function.part(value), function.block_numbered(number)) else { continue };
            for (reg, lanes) in part.pieces() {
                let var = self.intern(reg);
                self.phi_reads[from].push(PhiRead { var, lanes, phi });
            }
        }
    }

    fn add_def(&mut self, function: &Function, head: InstrIdx, def: &RegOperand) {
        let Some(part) = function.part(def) else { return };
        let is_undef = def.has(RegFlags::UNDEF);
        // %0.sub_eq = …, where the index is not modelled: it is some of the one lane, and the rest is kept.
        if function.has_unknown_index(def) && !is_undef {
            self.add_read(function, head, part);
        }
        self.add_write(function, head, part);
        for cleared in function.cleared_by(part) {
            self.add_write(function, head, cleared);
        }
        // undef %0.sub1 = …
        if is_undef && def.reg.is_virtual() {
            self.entry(head, def.reg).discard = function.whole(def.reg).lanes();
        }
    }

    fn add_read(&mut self, function: &Function, head: InstrIdx, part: RegPart) {
        for (reg, lanes) in part.pieces().filter(|&(reg, _)| !function.is_constant(reg)) {
            let access = self.entry(head, reg);
            // Physical registers in a bundle are read in order, whether or not they are marked `internal`.
            access.read |= if reg.is_virtual() { lanes } else { lanes & !access.write };
        }
    }

    fn add_write(&mut self, function: &Function, head: InstrIdx, part: RegPart) {
        for (reg, lanes) in part.pieces().filter(|&(reg, _)| !function.is_constant(reg)) {
            self.entry(head, reg).write |= lanes;
        }
    }

    /// The access of the latest instruction to a register.
    fn entry(&mut self, at: InstrIdx, reg: Reg) -> &mut Access {
        let var = self.intern(reg);
        let first = self.instr_starts[at];
        let index = match self.all[first..].iter().position(|access| access.var == var) {
            Some(position) => first + position,
            None => {
                self.all.push(Access { var, at, read: LaneMask::NONE, write: LaneMask::NONE, discard: LaneMask::NONE })
            }
        };
        &mut self.all[index]
    }

    fn intern(&mut self, reg: Reg) -> Var {
        *self.vars.entry(reg).or_insert_with(|| self.regs.push(reg))
    }

    /// A counting sort, which keeps each variable's accesses in order.
    fn group_by_var(&mut self) {
        self.var_starts = index_vec![0; self.regs.len() + 1];
        for access in &self.all {
            self.var_starts[access.var + 1] += 1;
        }
        for var in self.regs.indices() {
            self.var_starts[var + 1] += self.var_starts[var];
        }
        let mut next = self.var_starts.clone();
        self.by_var = vec![AccessIdx::new(0); self.all.len()];
        for (index, access) in self.all.iter_enumerated() {
            self.by_var[next[access.var]] = index;
            next[access.var] += 1;
        }
    }

    pub fn var(&self, reg: Reg) -> Option<Var> {
        self.vars.get(&reg).copied()
    }

    pub fn reg(&self, var: Var) -> Reg {
        self.regs[var]
    }

    pub fn of_instrs(&self, instrs: InstrRange) -> impl DoubleEndedIterator<Item = (AccessIdx, &Access)> + Clone {
        let (start, end) = (self.instr_starts[instrs.start], self.instr_starts[instrs.end]);
        (start.raw()..end.raw()).map(AccessIdx::from_raw_unchecked).zip(&self.all[start..end])
    }

    pub fn of_instr(&self, at: InstrIdx) -> impl DoubleEndedIterator<Item = (AccessIdx, &Access)> + Clone {
        self.of_instrs(InstrRange::only(at))
    }

    pub fn of_reg(&self, reg: Reg) -> impl Iterator<Item = &Access> {
        let indices = self.var(reg).map(|var| self.indices_of(var)).unwrap_or_default();
        indices.iter().map(|&index| &self.all[index])
    }

    pub fn of_var_in(&self, var: Var, instrs: InstrRange) -> impl DoubleEndedIterator<Item = (AccessIdx, &Access)> {
        let own = self.indices_of(var);
        let count_before = |at: InstrIdx| own.partition_point(|&index| index < self.instr_starts[at]);
        let start = count_before(instrs.start);
        let end = count_before(instrs.end).max(start);
        own[start..end].iter().map(|&index| (index, &self.all[index]))
    }

    fn indices_of(&self, var: Var) -> &[AccessIdx] {
        &self.by_var[self.var_starts[var]..self.var_starts[var + 1]]
    }
}

/// The physical units that the function names, which are all that a call's clobbers matter for.
fn units_if_calls(function: &Function) -> Vec<Reg> {
    if !function.any_instr_has(Traits::HAS_REGMASK) {
        return Vec::new();
    }
    let parts = function.instrs().flat_map(Instr::regs).filter_map(RegOperand::physical);
    let mut units: Vec<Reg> = parts.flat_map(RegPart::pieces).map(|(unit, _)| unit).collect();
    // A frame pointer outlives even a call that preserves nothing.
    units.retain(|&unit| function.is_reserved(unit) == function.target.convention().is_reserved(unit));
    units.sort_unstable();
    units.dedup();
    units
}
