//! Lanes that are read but hold nothing.
//!
//! Liveness counts a copy as a write. This forward dataflow looks through copies, spills and PHIs: the copy of an
//! empty lane is an empty lane. Only an instruction that computes with a lane reads it.
//!
//! The lattice is a [`Vacancy`] for each register. Where paths meet, a lane may be empty if it may be on any of them,
//! and surely is if it surely is on all. A move carries its source's vacancy, a discard makes lanes empty, and any
//! other write fills them. It cannot know which paths are feasible, so only `surely` is a proof.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::Var;
use super::lane_set::lanes_in;
use super::{Analysed, Source, Transfer, passed_on};
use crate::mir::{BlockIdx, Instr, InstrIdx};
use crate::target::{Effects, LaneMask, Op, Reg, RegPart};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vacancy {
    /// Empty on some path.
    pub maybe: LaneMask,
    /// Empty on every path.
    pub surely: LaneMask,
    /// Undefined on purpose on some path, by `IMPLICIT_DEF` or an `undef` operand.
    pub blank: LaneMask,
}

impl Vacancy {
    const BLANK: Self = Self { maybe: LaneMask::NONE, surely: LaneMask::NONE, blank: LaneMask::ALL };
    const EMPTY: Self = Self { maybe: LaneMask::ALL, surely: LaneMask::ALL, blank: LaneMask::NONE };

    fn map(self, change: impl Fn(LaneMask) -> LaneMask) -> Self {
        Self { maybe: change(self.maybe), surely: change(self.surely), blank: change(self.blank) }
    }

    fn only(self, lanes: LaneMask) -> Self {
        self.map(|mask| mask & lanes)
    }

    fn union(self, other: Self) -> Self {
        Self { maybe: self.maybe | other.maybe, surely: self.surely | other.surely, blank: self.blank | other.blank }
    }

    fn join(self, other: Self) -> Self {
        Self { surely: self.surely & other.surely, ..self.union(other) }
    }

    /// For lanes that have no counterparts where they go: all are vacant there if all of `part` is, and otherwise none.
    fn as_a_whole(self, part: RegPart) -> Self {
        self.map(|mask| if mask.contains(part.own_index()) { LaneMask::ALL } else { LaneMask::NONE })
    }

    fn is_none(self) -> bool {
        (self.maybe | self.blank).is_empty()
    }
}

/// A read of lanes that may be empty or blank. Its masks count from the operand's first lane.
#[derive(Debug)]
pub struct VacantRead {
    pub at: InstrIdx,
    pub part: RegPart,
    pub is_implicit: bool,
    pub vacancy: Vacancy,
}

/// Only the registers with a vacancy, of which correct code has few or none.
type State = FxHashMap<Var, Vacancy>;

#[derive(Default)]
pub struct Holes {
    pub reads: Vec<VacantRead>,
    /// For each access that may read an empty lane, copies included: those lanes.
    maybe_empty: FxHashMap<(InstrIdx, Reg), LaneMask>,
}

struct Walk<'a> {
    stage: &'a Analysed,
    /// What an instruction gives that leaves its result undefined on purpose.
    blank: Vacancy,
    /// `None` for a block that has not been reached.
    leaving: IndexVec<BlockIdx, Option<State>>,
}

impl Holes {
    /// Leaves `blank` lanes out. They are many, and cost most of the time.
    pub fn new(stage: &Analysed) -> Self {
        Self::find(stage, Vacancy::default())
    }

    pub fn with_blanks(stage: &Analysed) -> Self {
        Self::find(stage, Vacancy::BLANK)
    }

    fn find(stage: &Analysed, blank: Vacancy) -> Self {
        let function = &*stage.function;
        let mut walk = Walk { stage, blank, leaving: index_vec![None; function.block_count()] };
        stage.cfg().forward(function.entry(), |block, changed| {
            let leaving = Some(walk.block(block, None));
            if leaving != walk.leaving[block] {
                walk.leaving[block] = leaving;
                changed.extend(&function.block(block).successors);
            }
        });
        // Only now do the states hold on every path.
        let mut holes = Self::default();
        for block in function.block_indices().filter(|&block| stage.cfg().is_reachable(block)) {
            walk.block(block, Some(&mut holes));
        }
        tracing::trace!(reads = ?holes.reads);
        holes
    }

    pub fn maybe_empty(&self, head: InstrIdx, reg: Reg) -> LaneMask {
        self.maybe_empty.get(&(head, reg)).copied().unwrap_or_default()
    }
}

fn vacancy_of(state: &State, var: Var) -> Vacancy {
    state.get(&var).copied().unwrap_or_default()
}

fn set_vacancy(state: &mut State, var: Var, vacancy: Vacancy) {
    if vacancy.is_none() {
        state.remove(&var);
    } else {
        state.insert(var, vacancy);
    }
}

impl Walk<'_> {
    fn on_function_entry(&self) -> State {
        let liveness = self.stage.liveness();
        let tracks_units = self.stage.function.body.properties.tracks_liveness;
        let mut state = State::default();
        for &(var, lanes) in liveness.needed_in[BlockIdx::ENTRY].iter() {
            let reg = liveness.accesses.reg(var);
            // A CPU's passes may drop the memory operand that is all that shows a store to a slot.
            let may_hide_stores = reg.is_slot() && self.stage.function.has_uneven_lanes();
            if (tracks_units || !reg.is_unit()) && !may_hide_stores {
                state.insert(var, Vacancy::EMPTY.only(lanes & !lanes_in(&liveness.defined_on_entry, var)));
            }
        }
        state
    }

    fn entering(&self, block: BlockIdx) -> State {
        let on_function_entry = if block == BlockIdx::ENTRY { Some(self.on_function_entry()) } else { None };
        let predecessors = self.stage.function.block(block).predecessors.iter();
        let arriving = predecessors.filter_map(|&from| self.leaving[from].as_ref()).chain(&on_function_entry);
        let needed = &self.stage.liveness().needed_in[block];
        let mut joined = State::default();
        for &var in arriving.clone().flat_map(State::keys) {
            let vacancy =
                arriving.clone().map(|state| vacancy_of(state, var)).reduce(Vacancy::join).unwrap_or_default();
            set_vacancy(&mut joined, var, vacancy.only(lanes_in(needed, var)));
        }
        joined
    }

    /// Gives the state at the block's end, and adds what it finds on the way to `report`.
    fn block(&self, block: BlockIdx, mut report: Option<&mut Holes>) -> State {
        let function = &*self.stage.function;
        let mut state = self.entering(block);
        for head in function.instrs_of(block).filter(|&at| function.bundle_head(at) == at) {
            if let Some(holes) = report.as_deref_mut() {
                self.report_accesses(head, &state, holes);
            }
            // Most instructions compute something while nothing is vacant, and change nothing here.
            let changes_nothing = state.is_empty() && function.op(head) == Op::Other && !function.is_in_bundle(head);
            if !changes_nothing {
                for at in function.bundle(head) {
                    self.instr(at, &mut state, report.as_deref_mut());
                }
            }
            self.apply_discards(head, &mut state);
        }
        state
    }

    /// Also forgets the lanes that nothing needs any more, which keeps the state small.
    fn apply_discards(&self, head: InstrIdx, state: &mut State) {
        let liveness = self.stage.liveness();
        for (position, access) in liveness.accesses.of_instr(head) {
            if access.discard.any() || state.contains_key(&access.var) {
                let kept = vacancy_of(state, access.var).only(!access.discard);
                let vacancy = kept.union(Vacancy::EMPTY.only(access.discard));
                set_vacancy(state, access.var, vacancy.only(liveness.needed_after[position]));
            }
        }
    }

    fn instr(&self, at: InstrIdx, state: &mut State, report: Option<&mut Holes>) {
        let function = &*self.stage.function;
        let instr = function.instr(at);
        let transfers = self.stage.moves().transfers(function, at);
        for part in self.stage.liveness().accesses.unnamed.writes(at) {
            self.write(state, part, Vacancy::default());
        }
        let slots = self.stage.moves().slots().accesses(function, instr);
        for stored in slots.iter().filter(|access| access.is_store) {
            self.write(state, stored.part, Vacancy::default());
        }
        // VSTMDIA %stack.0, 14, $noreg, %0.dsub_0, %0.dsub_1
        let only_spills =
            !slots.is_empty() && slots.iter().all(|access| access.is_store) && instr.defs().next().is_none();
        let vacancy = match instr.op {
            Op::Debug | Op::Bundle => return,
            // %0 = IMPLICIT_DEF
            Op::ImplicitDef | Op::LivenessMarker => self.blank,
            // %2 = PHI %0, %bb.0, undef %1, %bb.1
            Op::Phi => self.incoming(instr),
            _ if !transfers.is_empty() => {
                self.carry(instr, &transfers, state);
                return;
            }
            _ if only_spills => return,
            _ => {
                let passed = passed_on(function, instr);
                if let Some(holes) = report
                    && passed.as_ref().is_none_or(|passed| passed.computes_too)
                {
                    self.report_reads(at, state, passed.as_ref().map_or(&[], |passed| &passed.transfers), holes);
                }
                if let Some(passed) = passed {
                    self.carry(instr, &passed.transfers, state);
                    return;
                }
                Vacancy::default()
            }
        };
        for part in function.parts(instr.defs()) {
            self.write(state, part, vacancy);
        }
    }

    fn incoming(&self, phi: &Instr) -> Vacancy {
        let function = &*self.stage.function;
        let each = phi.incoming().filter_map(|(value, number)| {
            let state = self.leaving[function.block_numbered(number)?].as_ref()?;
            Some(if value.reads() { self.read(state, function.part(value)?) } else { self.blank })
        });
        each.reduce(Vacancy::join).unwrap_or_default()
    }

    /// Reads all that a move carries before it writes any, since its operands may overlap.
    fn carry(&self, instr: &Instr, transfers: &[Transfer], state: &mut State) {
        let function = &*self.stage.function;
        let mut results: SmallVec<[(RegPart, Vacancy); 2]> = SmallVec::new();
        // A piece of an expanded copy names the whole tuple, and what the copy skips is blank:
        // $vgpr0 = V_MOV_B32_e32 $vgpr2, implicit-def $vgpr0_vgpr1
        for tuple in function.parts(instr.defs().filter(|def| def.is_implicit())) {
            let old = self.read(state, tuple);
            results.push((tuple, self.blank.only(old.maybe | old.blank)));
        }
        // So is what this leaves out: %2:vreg_96 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
        if instr.op == Op::RegSequence {
            results.extend(function.parts(instr.defs()).map(|part| (part, self.blank)));
        }
        for transfer in transfers {
            let vacancy = match transfer.from {
                Source::Lanes(part) if function.has_uneven_lanes() && part.lane_count() != transfer.to.lane_count() => {
                    self.read(state, part).as_a_whole(part)
                }
                Source::Lanes(part) => self.read(state, part),
                Source::Undef => self.blank,
                Source::Immediate(_) | Source::Opaque => Vacancy::default(),
            };
            results.push((transfer.to, vacancy));
        }
        for (part, vacancy) in results {
            self.write(state, part, vacancy);
        }
    }

    fn report_accesses(&self, head: InstrIdx, state: &State, holes: &mut Holes) {
        if state.is_empty() {
            return;
        }
        let accesses = &self.stage.liveness().accesses;
        for (_, access) in accesses.of_instr(head) {
            if let Some(vacancy) = state.get(&access.var) {
                holes.maybe_empty.insert((head, accesses.reg(access.var)), vacancy.maybe & access.read);
            }
        }
    }

    /// It does not compute from the sources of `passed`.
    fn report_reads(&self, at: InstrIdx, state: &State, passed: &[Transfer], holes: &mut Holes) {
        let function = &*self.stage.function;
        let instr = function.instr(at);
        if instr.opcode.has(Effects::ONLY_KEEPS) {
            return;
        }
        for operand in instr.reads() {
            // A piece of an expanded copy names the whole tuple.
            if !passed.is_empty() && operand.is_implicit() && function.is_vector(operand.reg) {
                continue;
            }
            // This only carries the other threads along, and perhaps an SGPR that is saved for the caller:
            // $vgpr40 = V_WRITELANE_B32 $sgpr36, 0, $vgpr40
            if instr.op == Op::WriteLane && (operand.reg.is_unit() || function.is_vector(operand.reg)) {
                continue;
            }
            let Some(mut part) = function.part(operand) else { continue };
            // S_CBRANCH_VCCNZ %bb.1, implicit $vcc, in wave32 code.
            if let Some(wave) = function.target.wave
                && operand.is_implicit()
                && part.pieces().any(|(unit, _)| wave.is_unused(unit))
            {
                part = wave.used_part(part);
            }
            let mut vacancy = self.read(state, part);
            if vacancy.is_none() || instr.opcode.has(Effects::INDEXES_TUPLE) && vacancy.surely != part.own_index() {
                continue;
            }
            for member in function.members(part) {
                let is_passed =
                    passed.iter().filter_map(|own| own.from.lanes()).any(|from| from.overlaps(part.select(member)));
                // A narrow value is widened by reading its whole register, with whatever is in the rest.
                let is_widened = vacancy.maybe.overlaps(member) && !vacancy.maybe.contains(member);
                if is_passed || is_widened && !self.was_cut_by_call(at, part.select(vacancy.maybe & member)) {
                    vacancy = vacancy.only(!member);
                }
            }
            if !vacancy.is_none() {
                holes.reads.push(VacantRead { at, part, is_implicit: operand.is_implicit(), vacancy });
            }
        }
    }

    /// A call may preserve only the low part of a register, as `$d8` is of `$q8`.
    fn was_cut_by_call(&self, at: InstrIdx, lost: RegPart) -> bool {
        let (unit, lanes) = lost.piece(0);
        unit.is_unit() && self.stage.function.has_uneven_lanes() && {
            let register = self.stage.function.target.registers().register_of(unit);
            let is_lost_alone = |call: &InstrIdx| {
                let instr = self.stage.function.instr(*call);
                instr.clobbers().is_some_and(|clobbers| !clobbers.contains(register.reg))
            };
            self.stage.origins(at, unit, lanes).discards.iter().any(is_lost_alone)
        }
    }

    /// Counted from the first lane of `part`.
    fn read(&self, state: &State, part: RegPart) -> Vacancy {
        if state.is_empty() {
            return Vacancy::default();
        }
        let accesses = &self.stage.liveness().accesses;
        let of = |reg: Reg| accesses.var(reg).map(|var| vacancy_of(state, var)).unwrap_or_default();
        if part.pieces().all(|(reg, _)| of(reg).is_none()) {
            return Vacancy::default();
        }
        Vacancy {
            maybe: part.gather(|reg| of(reg).maybe),
            surely: part.gather(|reg| of(reg).surely),
            blank: part.gather(|reg| of(reg).blank),
        }
    }

    fn write(&self, state: &mut State, part: RegPart, vacancy: Vacancy) {
        if state.is_empty() && vacancy.is_none() {
            return;
        }
        for cleared in self.stage.function.cleared_by(part) {
            self.write_exactly(state, cleared, vacancy.as_a_whole(part));
        }
        self.write_exactly(state, part, vacancy);
    }

    fn write_exactly(&self, state: &mut State, part: RegPart, vacancy: Vacancy) {
        let scattered = part.scatter(vacancy.maybe).zip(part.scatter(vacancy.surely)).zip(part.scatter(vacancy.blank));
        for ((reg, lanes), (((_, maybe), (_, surely)), (_, blank))) in part.pieces().zip(scattered) {
            let Some(var) = self.stage.liveness().accesses.var(reg) else { continue };
            let kept = vacancy_of(state, var).only(!lanes);
            set_vacancy(state, var, kept.union(Vacancy { maybe, surely, blank }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::analysed;

    fn vacancies(body: &str) -> Vec<(u64, u64, u64)> {
        Holes::with_blanks(&analysed(body))
            .reads
            .iter()
            .map(|r| (r.vacancy.maybe.0, r.vacancy.surely.0, r.vacancy.blank.0))
            .collect()
    }

    #[test]
    fn an_empty_lane_stays_empty_through_copies_and_spills() {
        let body = "bb.0:\nundef %0.sub0:vreg_64 = A\nSI_SPILL_V64_SAVE %0, %stack.0\n\
                    $vgpr2_vgpr3 = SI_SPILL_V64_RESTORE %stack.0\nUSE $vgpr2\nUSE $vgpr2_vgpr3\nUSE $vgpr3";
        assert_eq!(vacancies(body), [(0xC, 0xC, 0), (3, 3, 0)]);
    }

    #[test]
    fn one_path_and_intent_are_told_apart() {
        assert_eq!(vacancies("bb.0:\nCOND %bb.2\nbb.1:\n%0:vgpr_32 = A\nbb.2:\nUSE %0"), [(3, 0, 0)]);
        assert_eq!(vacancies("bb.0:\n%0:vgpr_32 = IMPLICIT_DEF\nUSE %0"), [(0, 0, 3)]);
    }
}
