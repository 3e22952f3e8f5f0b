//! What a function's registers are: their banks, widths and names, and the lanes that an operand stands for.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Extent, Function, Instr, InstrFlags, RegOperand};
use crate::target::{Bank, Effects, LaneMask, Reg, RegPart, RegisterFile, SubregIndex};

/// What the code shows of a CPU's physical registers.
#[derive(Debug, Default)]
pub(super) struct PhysicalUse {
    /// The units that are reserved in this function, though not in all.
    reserved: Vec<Reg>,
    /// For the first unit of each register, how many of its lanes the widest operand reaches.
    widths: FxHashMap<Reg, u8>,
}

impl PhysicalUse {
    fn of(function: &Function) -> Self {
        let mut found = Self::default();
        let registers = function.target.registers();
        if !registers.has_uneven_lanes() {
            return found;
        }
        for part in function.instrs().flat_map(Instr::regs).filter_map(RegOperand::physical) {
            for (unit, _) in part.pieces() {
                let register = registers.register_of(unit);
                let width = found.widths.entry(register.reg).or_default();
                let own_lane = register.gather(|other| lane_if(other == unit)).last_lane().unwrap_or(0);
                *width = (*width).max(own_lane + 1);
            }
        }
        let convention = function.target.convention();
        let mut reserved = convention.reserved_by(function.target.subtarget);
        reserved.extend(convention.sometimes_reserved().into_iter().filter(|&part| is_kept_aside(function, part)));
        found.reserved = reserved.into_iter().flat_map(RegPart::pieces).map(|(unit, _)| unit).collect();
        found
    }
}

/// The units of a physical register of which `index` selects some half.
fn selected_units(register: RegPart, index: LaneMask) -> Vec<Reg> {
    register.scatter(index).filter(|(_, lanes)| lanes.any()).map(|(unit, _)| unit).collect()
}

fn lane_if(is_wanted: bool) -> LaneMask {
    if is_wanted { LaneMask::lane(0) } else { LaneMask::NONE }
}

/// Whether nothing writes the register, or the prologue sets it up as the frame pointer.
fn is_kept_aside(function: &Function, register: RegPart) -> bool {
    let writes = |instr: &&Instr| instr.defs().filter_map(RegOperand::physical).any(|def| def.overlaps(register));
    let mut writers = function.instrs().filter(writes).filter(|instr| !instr.opcode.has(Effects::INLINE_ASSEMBLY));
    let is_listed =
        || function.entry().is_some_and(|entry| function.live_ins(entry).iter().any(|own| own.0 == register.reg));
    match writers.next() {
        Some(first) => first.flags.contains(InstrFlags::FRAME_SETUP),
        None => !is_listed(),
    }
}

impl Function {
    fn physical_use(&self) -> &PhysicalUse {
        self.physical_use.get_or_init(|| PhysicalUse::of(self))
    }

    pub fn bank(&self, reg: Reg) -> Option<Bank> {
        if reg.is_unit() {
            let is_kept_aside = self.physical_use().reserved.contains(&reg);
            Some(if is_kept_aside { Bank::Special } else { self.target.registers().bank_of(reg) })
        } else if reg.is_virtual() {
            self.class(reg).bank
        } else {
            None
        }
    }

    /// The register file whose pressure it adds to.
    pub fn file_of(&self, reg: Reg) -> Option<&'static RegisterFile> {
        self.target.registers().files().get(self.bank(reg)?.file()?.index())
    }

    /// Whether it holds a value for each thread.
    pub fn is_vector(&self, reg: Reg) -> bool {
        self.bank(reg).is_some_and(Bank::is_vector)
    }

    /// Whether it is a unit that always holds a value, without being listed anywhere.
    pub fn is_reserved(&self, reg: Reg) -> bool {
        reg.is_unit() && (self.target.convention().is_reserved(reg) || self.physical_use().reserved.contains(&reg))
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        reg.is_unit() && self.target.registers().is_constant(reg)
    }

    /// See [`crate::target::Registers::has_uneven_lanes`].
    pub fn has_uneven_lanes(&self) -> bool {
        self.target.registers().has_uneven_lanes()
    }

    /// All of a virtual register. Where its width is not known or not modelled, it has one lane.
    pub fn whole(&self, reg: Reg) -> RegPart {
        match self.class(reg).halves {
            0 => RegPart::new(reg, LaneMask::lane(0)),
            halves => RegPart::new(reg, LaneMask::first_halves(halves.into())),
        }
    }

    /// The lanes that an index selects in a virtual register. `None` if that is not known.
    pub fn lanes_of(&self, reg: Reg, index: SubregIndex) -> Option<LaneMask> {
        if index.family == 0 { Some(index.lanes) } else { self.target.registers().lanes_of(self.class(reg), index) }
    }

    /// The same within all of a register, virtual or physical.
    pub fn select(&self, whole: RegPart, index: SubregIndex) -> Option<RegPart> {
        let lanes = if whole.reg.is_virtual() { self.lanes_of(whole.reg, index)? } else { index.lanes };
        Some(whole.select(lanes))
    }

    /// Whether the operand has an index of which it is not known what it selects.
    pub fn has_unknown_index(&self, operand: &RegOperand) -> bool {
        match operand.extent {
            Extent::Index(index) => self.lanes_of(operand.reg, index).is_none(),
            extent => extent == Extent::UnknownIndex,
        }
    }

    /// What an operand names, if the analyses follow its register.
    pub fn part(&self, operand: &RegOperand) -> Option<RegPart> {
        match operand.extent {
            Extent::Physical(part) => Some(*part),
            Extent::Index(index) if let Some(lanes) = self.lanes_of(operand.reg, index) => {
                Some(RegPart::new(operand.reg, lanes))
            }
            _ if operand.reg.is_virtual() => Some(self.whole(operand.reg)),
            _ => None,
        }
    }

    /// What these operands name, without the registers that the analyses do not follow.
    pub fn parts<'a>(&self, operands: impl Iterator<Item = &'a RegOperand>) -> impl Iterator<Item = RegPart> {
        operands.filter_map(|operand| self.part(operand))
    }

    pub fn result_part(&self, instr: &Instr) -> Option<RegPart> {
        self.part(instr.result()?)
    }

    /// What a write of `written` overwrites besides: the upper half of `$rax`, for `$eax`.
    pub fn cleared_by(&self, written: RegPart) -> SmallVec<[RegPart; 1]> {
        let registers = self.target.registers();
        if written.reg.is_unit() {
            return registers.cleared_units(written);
        }
        let mut cleared = SmallVec::new();
        if written.reg.is_virtual() && registers.has_uneven_lanes() {
            let lanes = registers.cleared_lanes(self.class(written.reg), written.lanes());
            if lanes.any() {
                cleared.push(RegPart::new(written.reg, lanes));
            }
        }
        cleared
    }

    /// For each register that a tuple has, the index that selects it. A single register gives one.
    pub fn members(&self, part: RegPart) -> SmallVec<[LaneMask; 4]> {
        let registers = self.target.registers();
        let width = registers.lanes_per_register(self.class(part.reg));
        let member_of = |n: u8| match part.lane(n) {
            lane if lane.reg.is_unit() => (registers.register_of(lane.reg).reg, 0),
            lane => (lane.reg, lane.number / width),
        };
        let mut members: SmallVec<[LaneMask; 4]> = SmallVec::new();
        for n in 0..part.lane_count() {
            let lane = LaneMask::lane(n) & part.own_index();
            match members.last_mut() {
                Some(last) if member_of(n - 1) == member_of(n) => *last |= lane,
                _ => members.push(lane),
            }
        }
        members
    }

    /// What a lane strip shows for an operand: all of a virtual register, and as much of a physical one as the function
    /// names anywhere.
    pub fn strip_part(&self, operand: &RegOperand) -> Option<RegPart> {
        if operand.reg.is_virtual() {
            return Some(self.whole(operand.reg));
        }
        let part = operand.physical()?;
        Some(if self.has_uneven_lanes() && self.members(part).len() == 1 {
            self.named_register(part.reg)
        } else {
            part
        })
    }

    /// As much of a unit's register as the function names anywhere.
    pub fn named_register(&self, unit: Reg) -> RegPart {
        let register = self.target.registers().register_of(unit);
        match self.physical_use().widths.get(&register.reg) {
            Some(&width) => register.select(LaneMask::run(0, width)),
            None => register,
        }
    }

    /// Names the lanes that `index` selects within a register, without the register if it is virtual.
    pub fn lane_names(&self, whole: RegPart, index: LaneMask) -> String {
        let registers = self.target.registers();
        if whole.reg.is_unit() && registers.has_uneven_lanes() {
            return registers.unit_names(&selected_units(whole, index));
        }
        registers.lane_names(self.class(whole.reg), index)
    }

    /// `%1`, `%1.sub2`, `%1 (sub0, sub2)`, `%stack.0` or `$vgpr3`.
    pub fn name_of(&self, reg: Reg, lanes: LaneMask) -> String {
        if reg.is_unit() {
            return self.target.registers().unit_names(&[reg]);
        }
        if !reg.is_virtual() || lanes.contains(self.whole(reg).lanes()) {
            return reg.to_string();
        }
        let names = self.lane_names(self.whole(reg), lanes);
        if names.contains([' ', '…']) { format!("{reg} ({names})") } else { format!("{reg}.{names}") }
    }

    /// Names what `index` selects within an operand.
    pub fn name_within(&self, part: RegPart, index: LaneMask) -> String {
        if self.has_uneven_lanes() && part.reg.is_unit() && index.contains(part.own_index()) {
            return part.short_name();
        }
        if !part.reg.is_unit() {
            return self.name_of(part.reg, part.select(index).lanes() & part.lanes());
        }
        self.target.registers().unit_names(&selected_units(part, index))
    }
}
