//! What a target says about memory operations that finish after later instructions have begun, and the waits for them.

use smallvec::SmallVec;

use super::{Opcode, Subtarget};

/// It counts the operations of some kinds that have not finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter {
    /// As the assembler has it: `vmcnt`.
    pub name: &'static str,
    /// While it holds this many, no further operation begins.
    pub capacity: u8,
    /// Whether a function waits for it to reach 0 when it is entered, and before it returns.
    pub is_drained_by_calls: bool,
}

/// The operations on one counter that have the same queue finish in the order in which they began.
pub type Queue = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counted {
    pub counter: Counter,
    /// `None` if it may finish before or after any other.
    pub queue: Option<Queue>,
    /// Otherwise it is known not to go this way, and only takes a place in the queue.
    pub takes_time: bool,
    /// It counts only until the operation has read its sources, which says nothing of its result.
    pub is_for_sources: bool,
}

/// What an instruction sets going.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub counts: SmallVec<[Counted; 2]>,
    /// Those with the same queue here write their results in order, so one may overwrite the other's.
    pub result_queue: Option<Queue>,
    /// Until it is off this counter, it may have gone another way, which keeps no order with that queue.
    pub other_way: Option<Counter>,
    /// It loads into the workgroup's memory, and not into a register.
    pub fills_local_memory: bool,
    /// It only invalidates a cache, which no fence needs to wait for.
    pub only_invalidates: bool,
    /// It only writes a cache back, so there is as much to wait for as was stored before.
    pub only_writes_back: bool,
}

/// Each counter, with how many operations the wait leaves outstanding on it.
pub type Limits = SmallVec<[(Counter, u8); 3]>;

/// An instruction, as far as its counters depend on it.
pub struct Counting<'a> {
    pub opcode: &'a Opcode,
    pub subtarget: Subtarget,
    /// The explicit operands that are no results, where they are numbers.
    pub numbers: &'a [Option<i64>],
    pub has_result: bool,
    /// Those of its memory operands.
    pub address_spaces: &'a [u32],
    pub text: &'a str,
}

pub trait Counters: Sync {
    fn all(&self, subtarget: Subtarget) -> &'static [Counter];

    /// Whether the processor is known. Otherwise its waits cannot be read, and nothing is said of them.
    fn are_known(&self, subtarget: Subtarget) -> bool;

    fn traffic(&self, instr: &Counting) -> Traffic;

    /// `None` unless it is a wait.
    fn limits(&self, instr: &Counting) -> Option<Limits>;

    /// Whether this is the pass after which no wait may be missing.
    fn are_inserted_by(&self, pass: &str) -> bool;

    /// Whether an access to this address space may go to the workgroup's memory.
    fn may_be_local(&self, address_space: u32) -> bool;
}
