//! Lanes that are read but hold nothing.
//!
//! Liveness counts a copy as a write. This forward dataflow looks through copies, spills and PHIs: the copy of an
//! empty lane is an empty lane. Only an instruction that computes with a lane reads it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::Var;
use super::liveness::lanes_in;
use super::{Analysed, Source};
use crate::mir::{BlockIdx, InstrIdx};
use crate::target::{LaneMask, Op, Reg, RegRange, Wave};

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

    fn is_none(self) -> bool {
        (self.maybe | self.blank).is_empty()
    }
}

/// A read of lanes that may be empty or blank. Its masks count from the operand's first lane.
#[derive(Debug)]
pub struct VacantRead {
    pub at: InstrIdx,
    pub range: RegRange,
    pub implicit: bool,
    pub vacancy: Vacancy,
}

type State = FxHashMap<Var, Vacancy>;

pub struct Holes {
    pub reads: Vec<VacantRead>,
    /// For each access that may read an empty lane, copies included: those lanes.
    maybe_empty: FxHashMap<(InstrIdx, Reg), LaneMask>,
}

struct Walk<'a> {
    stage: &'a Analysed,
    /// What an instruction gives that leaves its result undefined on purpose.
    blank: Vacancy,
    outs: Vec<Option<State>>,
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
        let mut walk = Walk { stage, blank, outs: vec![None; function.block_count()] };
        stage.cfg().forward(function.block_indices().take(1), |block, changed| {
            let out = Some(walk.block(block, None));
            if out != walk.outs[block.index()] {
                walk.outs[block.index()] = out;
                changed.extend(&function.block(block).successors);
            }
        });
        let mut holes = Self { reads: Vec::new(), maybe_empty: FxHashMap::default() };
        for block in function.block_indices().filter(|&block| stage.cfg().is_reachable(block)) {
            walk.block(block, Some(&mut holes));
        }
        holes
    }

    pub fn maybe_empty(&self, head: InstrIdx, reg: Reg) -> LaneMask {
        self.maybe_empty.get(&(head, reg)).copied().unwrap_or_default()
    }
}

impl Walk<'_> {
    fn entering(&self, block: BlockIdx) -> State {
        let liveness = self.stage.liveness();
        let needed = &liveness.needed_in[block.index()];
        let undefined = |&(var, lanes): &(Var, LaneMask)| {
            (var, Vacancy::EMPTY.only(lanes & !lanes_in(&liveness.defined_on_entry, var)))
        };
        let tracks_units = self.stage.function.body.properties.tracks_liveness;
        let is_listed = |entry: &&(Var, LaneMask)| tracks_units || !liveness.accesses.reg(entry.0).is_unit();
        let start: Option<State> = (block.0 == 0).then(|| needed.iter().filter(is_listed).map(undefined).collect());
        let from =
            self.stage.function.block(block).predecessors.iter().filter_map(|from| self.outs[from.index()].as_ref());
        let from = from.chain(&start);
        let joined = |&var: &Var| {
            let each = from.clone().map(|state| state.get(&var).copied().unwrap_or_default());
            (var, each.reduce(Vacancy::join).unwrap_or_default().only(lanes_in(needed, var)))
        };
        from.clone().flat_map(State::keys).map(joined).filter(|(_, vacancy)| !vacancy.is_none()).collect()
    }

    fn block(&self, block: BlockIdx, mut report: Option<&mut Holes>) -> State {
        let (function, liveness) = (&*self.stage.function, self.stage.liveness());
        let accesses = &liveness.accesses;
        let mut state = self.entering(block);
        for head in function.instrs_of(block).filter(|&at| function.bundle_head(at) == at) {
            let positions = accesses.positions(head.0..head.0 + 1);
            let is_clear = state.is_empty() && function.bundle(head).nth(1).is_none();
            if let Some(holes) = report.as_deref_mut().filter(|_| !state.is_empty()) {
                for access in &accesses.all[positions.clone()] {
                    let empty = state.get(&access.var).map(|vacancy| vacancy.maybe & access.read);
                    holes.maybe_empty.extend(empty.map(|lanes| ((head, accesses.reg(access.var)), lanes)));
                }
            }
            for at in function.bundle(head).filter(|&at| !is_clear || function.op(at) != Op::Other) {
                self.instr(at, &mut state, report.as_deref_mut());
            }
            for position in positions {
                let access = &accesses.all[position];
                if access.discard.any() || state.contains_key(&access.var) {
                    let kept = state.get(&access.var).copied().unwrap_or_default().only(!access.discard);
                    let vacancy = kept.union(Vacancy::EMPTY.only(access.discard)).only(liveness.needed_after[position]);
                    if vacancy.is_none() {
                        state.remove(&access.var)
                    } else {
                        state.insert(access.var, vacancy)
                    };
                }
            }
        }
        state
    }

    fn instr(&self, at: InstrIdx, state: &mut State, report: Option<&mut Holes>) {
        let function = &*self.stage.function;
        let instr = function.instr(at);
        let mut results: SmallVec<[(RegRange, Vacancy); 2]> = SmallVec::new();
        let source = |state: &State, from: Source| match from {
            Source::Lanes(range) => self.read(state, range),
            Source::Undef => self.blank,
            _ => Vacancy::default(),
        };
        let defs = || instr.defs().filter_map(|def| function.range(def));
        let transfers = self.stage.moves().transfers(function, at);
        match instr.op {
            Op::Debug | Op::Bundle => return,
            Op::ImplicitDef | Op::LivenessMarker => results.extend(defs().map(|range| (range, self.blank))),
            Op::Phi => {
                let incoming = instr.incoming().filter_map(|(value, number)| {
                    let out = self.outs[function.block_numbered(number)?.index()].as_ref()?;
                    Some(if value.reads() { self.read(out, function.range(value)?) } else { self.blank })
                });
                let joined = incoming.reduce(Vacancy::join).unwrap_or_default();
                results.extend(defs().map(|range| (range, joined)));
            }
            _ if !transfers.is_empty() => {
                // A piece of an expanded copy names the whole tuple as an implicit def: what it skips is blank.
                for range in instr.defs().filter(|def| def.is_implicit()).filter_map(|def| function.range(def)) {
                    let old = self.read(state, range);
                    results.push((range, self.blank.only(old.maybe | old.blank)));
                }
                if instr.op == Op::RegSequence {
                    results.extend(defs().map(|range| (range, self.blank)));
                }
                results.extend(transfers.iter().map(|transfer| (transfer.to, source(state, transfer.from))));
            }
            _ => {
                if let Some(holes) = report.filter(|_| !state.is_empty()) {
                    self.report(at, state, holes);
                }
                results.extend(defs().filter(|_| !state.is_empty()).map(|range| (range, Vacancy::default())));
            }
        }
        results.into_iter().for_each(|(range, vacancy)| self.write(state, range, vacancy));
    }

    fn report(&self, at: InstrIdx, state: &State, holes: &mut Holes) {
        let function = &*self.stage.function;
        let instr = function.instr(at);
        // `V_WRITELANE` carries the other threads along, and an SGPR that is saved for the caller.
        // Wave32 code may name all of vcc.
        let carried = |reg: Reg| instr.op == Op::WriteLane && (function.is_vector(reg) || reg.is_unit());
        let is_wave32 = function.target.wave() == Some(Wave::W32);
        for operand in instr.regs().filter(|operand| operand.reads() && !carried(operand.reg)) {
            let Some(range) = function.range(operand) else { continue };
            let range = if is_wave32 && range.reg == Reg::VCC_LO && operand.is_implicit() {
                RegRange::units(range.reg, 1)
            } else {
                range
            };
            let vacancy = self.read(state, range);
            if !vacancy.is_none() {
                holes.reads.push(VacantRead { at, range, implicit: operand.is_implicit(), vacancy });
            }
        }
    }

    fn read(&self, state: &State, range: RegRange) -> Vacancy {
        if state.is_empty() {
            return Vacancy::default();
        }
        let accesses = &self.stage.liveness().accesses;
        let placed =
            range.parts().zip(0u32..).filter_map(|((reg, lanes), unit)| {
                let vacancy = state.get(&accesses.var(reg)?)?.only(lanes);
                Some(vacancy.map(|mask| {
                    LaneMask((mask.0 << (2 * unit)).checked_shr(range.lanes.first_half.into()).unwrap_or(0))
                }))
            });
        placed.fold(Vacancy::default(), Vacancy::union)
    }

    fn write(&self, state: &mut State, range: RegRange, vacancy: Vacancy) {
        if state.is_empty() && vacancy.is_none() {
            return;
        }
        for ((reg, lanes), unit) in range.parts().zip(0u32..) {
            let Some(var) = self.stage.liveness().accesses.var(reg) else { continue };
            let new = vacancy
                .map(|mask| LaneMask(mask.0.checked_shl(range.lanes.first_half.into()).unwrap_or(0) >> (2 * unit)));
            let new = state.get(&var).copied().unwrap_or_default().only(!lanes).union(new.only(lanes));
            if new.is_none() {
                state.remove(&var)
            } else {
                state.insert(var, new)
            };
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
