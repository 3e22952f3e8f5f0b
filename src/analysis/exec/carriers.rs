//! The vector lanes that may hold spilled scalars, and in which threads.
//!
//! ```text
//! $vgpr40 = V_WRITELANE_B32 $sgpr4, 3, $vgpr40       thread 3 of v40 is a carrier
//! SI_SPILL_WWM_V32_SAVE $vgpr40, %stack.0            and so is thread 3 of the slot
//! ```

use rustc_hash::FxHashMap;

use crate::analysis::Analysed;
use crate::mir::{Function, Instr};
use crate::target::{Lane, Op};

/// For each lane, one bit for each thread.
#[derive(Default)]
pub struct Carriers(FxHashMap<Lane, u64>);

/// The thread that a lane read or write names, if it is a constant.
pub fn named_thread(instr: &Instr) -> Option<u8> {
    u8::try_from(instr.source(1)?.imm()?).ok().filter(|&thread| thread < 64)
}

/// The lane that a lane write takes the other threads from.
pub fn other_threads_source(function: &Function, instr: &Instr) -> Option<Lane> {
    Some(function.part(instr.source(2)?.reg()?)?.lane(0))
}

impl Carriers {
    pub fn new(stage: &Analysed) -> Self {
        let function = &*stage.function;
        let mut carriers = Self::default();
        let mut copied_to = FxHashMap::<Lane, Vec<Lane>>::default();
        for at in function.instr_indices().filter(|&at| function.op(at) == Op::WriteLane) {
            let instr = function.instr(at);
            let Some(to) = function.result_part(instr).map(|part| part.lane(0)) else { continue };
            *carriers.0.entry(to).or_default() |= named_thread(instr).map_or(0, |thread| 1 << thread);
            if let Some(from) = other_threads_source(function, instr) {
                copied_to.entry(from).or_default().push(to);
            }
        }
        if carriers.0.is_empty() {
            return carriers;
        }
        for transfer in function.instr_indices().flat_map(|at| stage.moves().transfers(function, at)) {
            if let Some(from) = transfer.from.lanes()
                && transfer.to.lane_count() == 1
            {
                copied_to.entry(from.lane(0)).or_default().push(transfer.to.lane(0));
            }
        }
        carriers.spread(&copied_to);
        carriers
    }

    fn spread(&mut self, copied_to: &FxHashMap<Lane, Vec<Lane>>) {
        let mut work: Vec<Lane> = self.lanes().collect();
        while let Some(from) = work.pop() {
            let threads = self.0[&from];
            for &to in copied_to.get(&from).into_iter().flatten() {
                let known = self.0.entry(to).or_default();
                if threads & !*known != 0 {
                    *known |= threads;
                    work.push(to);
                }
            }
        }
    }

    pub fn lanes(&self) -> impl Iterator<Item = Lane> {
        self.0.keys().copied()
    }

    fn thread_bits(&self, lane: Lane) -> u64 {
        // Most functions spill no scalar, and are spared the hashing.
        if self.0.is_empty() { 0 } else { self.0.get(&lane).copied().unwrap_or(0) }
    }

    pub fn threads_of(&self, lane: Lane) -> impl Iterator<Item = u8> + use<> {
        let bits = self.thread_bits(lane);
        (0..64 - bits.leading_zeros() as u8).filter(move |thread| bits >> thread & 1 == 1)
    }

    pub fn carries(&self, lane: Lane, thread: u8) -> bool {
        self.thread_bits(lane) >> thread & 1 == 1
    }

    pub fn carries_any(&self, lane: Lane) -> bool {
        self.thread_bits(lane) != 0
    }
}
