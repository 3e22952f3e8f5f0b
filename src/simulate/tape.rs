//! All that happened in one run, action by action.

use index_vec::IndexVec;

use super::outcome::When;
use super::word::{Value, Word};
use crate::mir::BlockIdx;
use crate::target::meaning::{CellIdx, Space};

/// Bounds the memory of a tape. A value for each of 64 threads takes 1.5 kB.
const MOST_VECTORS: usize = 60_000;

/// One action.
pub struct Moment {
    pub when: When,
    /// Whether it stands for its instruction, which may have other actions before and after it.
    pub is_main: bool,
    pub active: u64,
    /// The run came here by a value that is undefined or not modelled.
    pub is_guess: bool,
    /// `None` unless it is a branch.
    pub is_taken: Option<bool>,
    pub reads: Vec<CellIdx>,
    pub writes: Vec<CellIdx>,
    pub accesses: Vec<Access>,
}

/// A load or store of at most 32 bits.
pub struct Access {
    pub is_store: bool,
    pub space: Space,
    pub address: Value,
    pub address_bits: u8,
    pub value: Value,
    pub bits: u8,
    /// For each thread that loads what it stored, the tick of that store.
    pub stored_at: Vec<(usize, u32)>,
}

struct Write {
    tick: u32,
    threads: u64,
    value: Value,
}

#[derive(Default)]
pub struct Tape {
    /// The one with tick 1 comes first.
    pub moments: Vec<Moment>,
    /// Each block that was entered, with how many actions had run by then.
    pub visits: Vec<(BlockIdx, u32)>,
    on_entry: IndexVec<CellIdx, Value>,
    writes: IndexVec<CellIdx, Vec<Write>>,
    only_thread: Option<usize>,
    vector_count: usize,
}

impl Moment {
    pub fn new(when: When, is_main: bool, active: u64, is_guess: bool) -> Self {
        Self {
            when,
            is_main,
            active,
            is_guess,
            is_taken: None,
            reads: Vec::new(),
            writes: Vec::new(),
            accesses: Vec::new(),
        }
    }
}

impl Access {
    pub fn store_seen_by(&self, thread: usize) -> Option<u32> {
        self.stored_at.iter().find(|(own, _)| *own == thread).map(|&(_, tick)| tick)
    }
}

/// Writing.
impl Tape {
    pub fn new(on_entry: IndexVec<CellIdx, Value>, only_thread: Option<usize>) -> Self {
        Self { writes: on_entry.iter().map(|_| Vec::new()).collect(), on_entry, only_thread, ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        self.vector_count > MOST_VECTORS
    }

    pub fn begin(&mut self, moment: Moment) {
        self.moments.push(moment);
    }

    pub fn note_branch(&mut self, is_taken: bool) {
        if let Some(moment) = self.moments.last_mut() {
            moment.is_taken = Some(is_taken);
        }
    }

    pub fn note_read(&mut self, cell: CellIdx) {
        if let Some(moment) = self.moments.last_mut() {
            moment.reads.push(cell);
        }
    }

    pub fn note_write(&mut self, cell: CellIdx, threads: u64, value: &Value) {
        let value = self.kept(value);
        if let Some(moment) = self.moments.last_mut() {
            moment.writes.push(cell);
            self.writes[cell].push(Write { tick: moment.when.tick, threads, value });
        }
    }

    pub fn note_access(&mut self, mut access: Access) {
        access.address = self.kept(&access.address);
        access.value = self.kept(&access.value);
        access.stored_at.retain(|&(thread, _)| self.only_thread.is_none_or(|only| only == thread));
        if let Some(moment) = self.moments.last_mut() {
            moment.accesses.push(access);
        }
    }

    fn kept(&mut self, value: &Value) -> Value {
        if let Some(thread) = self.only_thread {
            return Value::Same(value.of(thread));
        }
        self.vector_count += usize::from(matches!(value, Value::Each(_)));
        value.clone()
    }
}

/// Reading.
impl Tape {
    pub fn moment(&self, tick: u32) -> &Moment {
        &self.moments[tick as usize - 1]
    }

    fn writes_before(&self, cell: CellIdx, tick: u32) -> &[Write] {
        let writes = &self.writes[cell];
        &writes[..writes.partition_point(|write| write.tick < tick)]
    }

    pub fn value_before(&self, cell: CellIdx, tick: u32) -> &Value {
        self.writes_before(cell, tick).last().map_or(&self.on_entry[cell], |write| &write.value)
    }

    /// The tick at which a thread last wrote a cell. `None` if it is as it was on entry.
    pub fn writer_before(&self, cell: CellIdx, tick: u32, thread: usize) -> Option<u32> {
        let write = self.writes_before(cell, tick).iter().rfind(|write| write.threads >> thread & 1 == 1)?;
        Some(write.tick)
    }

    /// Each word that a thread took from a register or from memory at this tick, with the tick that put it there.
    pub fn sources(&self, tick: u32, thread: usize) -> Vec<(Word, Option<u32>)> {
        let moment = self.moment(tick);
        let mut sources = Vec::new();
        for &cell in &moment.reads {
            sources.push((self.value_before(cell, tick).of(thread), self.writer_before(cell, tick, thread)));
        }
        for load in moment.accesses.iter().filter(|access| !access.is_store) {
            sources.push((load.value.of(thread), load.store_seen_by(thread)));
        }
        sources
    }

    /// Each word that a thread put into a register or into memory at this tick.
    pub fn results(&self, tick: u32, thread: usize) -> Vec<Word> {
        let moment = self.moment(tick);
        let written = moment.writes.iter().map(|&cell| self.value_before(cell, tick + 1));
        let stored = moment.accesses.iter().filter(|access| access.is_store).map(|store| &store.value);
        written.chain(stored).map(|value| value.of(thread)).collect()
    }

    /// Every word that a thread read, loaded or wrote.
    pub fn words_of(&self, thread: usize) -> Vec<Word> {
        let mut words = Vec::new();
        for moment in &self.moments {
            words.extend(moment.reads.iter().map(|&cell| self.value_before(cell, moment.when.tick).of(thread)));
            let loads = moment.accesses.iter().filter(|access| !access.is_store);
            words.extend(loads.map(|load| load.value.of(thread)));
        }
        let own_writes = self.writes.iter().flatten().filter(|write| write.threads >> thread & 1 == 1);
        words.extend(own_writes.map(|write| write.value.of(thread)));
        words
    }
}
