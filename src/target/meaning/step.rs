//! The steps that an instruction is made of. Each runs for all threads, on a number of at most 64 bits.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::CellIdx;
use crate::target::{Name, Reg};

/// The result of an earlier step of the same instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Temp {
    pub step: u32,
    pub bits: u8,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub operation: Operation,
    /// The width of its result, or of what it writes.
    pub bits: u8,
}

#[derive(Clone, Debug)]
pub enum Operation {
    Constant(u64),
    /// Arbitrary bits, on which nothing may depend.
    Undefined,
    ThreadNumber,
    /// A constant for each thread.
    ByThread(Box<[u8]>),
    /// The mask of the threads that the instruction runs for.
    Active,
    Read {
        cell: CellIdx,
        shift: u8,
    },
    /// A vector register changes only in the active threads, unless `all_threads` is set.
    Write {
        cell: CellIdx,
        shift: u8,
        from: Temp,
        all_threads: bool,
    },
    /// Some bits of a number, with zeros above its end.
    Extract {
        from: Temp,
        shift: u8,
    },
    SignExtend(Temp),
    Join {
        low: Temp,
        high: Temp,
    },
    Int(IntOp, Temp, Temp),
    Float(FloatOp, [Temp; 3]),
    Convert(Conversion, Temp),
    Select {
        condition: Temp,
        yes: Temp,
        no: Temp,
    },
    /// The same bits, but undefined where `when` holds.
    Spoil {
        value: Temp,
        when: Temp,
    },
    /// `value`, unless any of its bits is undefined.
    Otherwise {
        value: Temp,
        fallback: Temp,
    },
    /// The same value, which another stage may compute differently where `when` holds.
    Doubt {
        value: Temp,
        when: Temp,
        doubt: Doubt,
    },
    /// The mask of the active threads in which a bit is set.
    Ballot(Temp),
    /// Each thread's own bit of a mask.
    OwnBit(Temp),
    /// The first active thread's value, with the doubt that holds if the others' differ.
    FirstActive(Temp, Signature),
    FromThread {
        value: Temp,
        thread: Temp,
    },
    /// Each active thread sends its value. The last sender wins, and a thread to which none sends gets 0.
    ToThread {
        value: Temp,
        thread: Temp,
    },
    /// Stands for a function that is not modelled.
    Hash(Temp, Temp),
    /// A number of the kind that the inputs have, picked by a hash.
    Seeded(Temp),
    SlotAddress(Reg),
    SymbolAddress(Name),
    /// The place in the global offset table that holds a symbol's address.
    SymbolEntry(Name),
    Load(Place),
    Store(Place, Temp),
    /// Something that the outside sees, with its labelled operands. Its result counts each thread's events of this name.
    Event {
        name: Name,
        kind: EventKind,
        operands: SmallVec<[(Name, Temp); 2]>,
    },
    /// An effect that is not modelled, after which all that the run does rests on the doubt.
    UnknownEffect(Doubt),
    /// The instruction's further steps run only if this holds.
    SkipUnless(Temp),
    /// To the block that an entry of a jump table stands for.
    Jump(Temp),
    Branch {
        when: Temp,
        block: u32,
    },
    End {
        when: Temp,
        ending: Ending,
    },
}

/// No store and no other event may move across a barrier or a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Plain,
    /// A store that is not modelled. Its one operand is a hash of all its inputs, and any two may change places.
    Unordered,
    Barrier,
    /// What was stored from the stack pointer on goes to the callee.
    Call,
    /// What was stored over the function's own stack arguments goes to the callee.
    TailCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    UnsignedMulHigh,
    SignedMulHigh,
    /// Division by zero gives an undefined result.
    UnsignedDiv,
    SignedDiv,
    And,
    Or,
    Xor,
    /// A shift by the width or more gives an undefined result.
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    Equal,
    UnsignedLess,
    SignedLess,
    /// These four ignore their second operand. A count of zeros in 0 is the width.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    Reverse,
}

/// The width of the first operand gives the format. Rounding is to nearest, and denormal numbers are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    Sqrt,
    /// A NaN loses to a number.
    Min,
    Max,
    Floor,
    Ceil,
    Truncate,
    RoundToEven,
    /// Multiplies by a power of two, whose exponent is an integer.
    Scale,
    /// Changes only what a float mode may change.
    Canonicalize,
    /// A bit for how two numbers compare: 1 equal, 2 greater, 4 less, 8 unordered.
    Relation,
    /// One of ten bits: signalling NaN, quiet NaN, and then from negative infinity up to positive.
    Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Unsigned,
    Signed,
    Float,
}

/// A float that is too large for an integer gives the nearest one, and a NaN gives 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub from: Format,
    pub to: Format,
}

/// Names something that is not modelled exactly. Two stages that use it equally often are taken to mean the same by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub name: Name,
    /// Of the name, and of whatever else tells its uses apart.
    pub hash: u64,
}

impl Signature {
    pub fn named(name: &str) -> Self {
        Self { name: Name::new(name), hash: stable_hash(name) }
    }

    pub fn of_call_results() -> Self {
        Self::named("the result of a call")
    }

    pub fn with(self, detail: u64) -> Self {
        let mut hasher = FxHasher::with_seed(self.hash as usize);
        hasher.write_u64(detail);
        Self { hash: hasher.finish(), ..self }
    }
}

/// The same in every process, which the number of a [`Name`] is not.
pub fn stable_hash(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The value is only a hash.
    Opaque(Signature),
    /// The value is a legal one, and a pass that rewrites the operation may choose another.
    Inexact(Signature),
    /// The input breaks a promise such as `nsw`.
    BrokenPromise,
    /// A NaN's bits, a denormal number or the sign of a zero, which the function's float mode decides.
    FloatMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    Global,
    /// Global memory that does not change while the function runs.
    Constant,
    /// What a workgroup shares.
    Local,
    /// What all workgroups share, apart from global memory.
    Region,
    /// Each thread's own, with its stack.
    Private,
    /// Global memory, with a window on local memory and one on private memory.
    Flat,
}

impl Space {
    /// The upper half of the flat addresses in each window.
    pub const LOCAL_WINDOW: u64 = 0x5A00_0001;
    pub const PRIVATE_WINDOW: u64 = 0x5A00_0002;

    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Region => "region",
            Self::Private => "private",
            Self::Flat => "flat",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub space: Space,
    pub address: Temp,
    pub is_volatile: bool,
    /// Inactive threads access it too.
    pub all_threads: bool,
    /// Tells apart the pointers that the source took to be different ones. 0 if it is not known.
    pub pointer: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The caller goes on, and expects its registers back.
    Return,
    /// Other code goes on with the results, and expects nothing else.
    HandOver,
    /// The wave is done.
    Stop,
    /// The simulator cannot go on, for this reason.
    Stuck(Name),
}

/// The threads for which all that feeds an instruction must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Widening {
    /// Each group of four that has an active thread.
    Quads,
    Wave,
}
