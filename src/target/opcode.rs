//! The record of an opcode. It is decoded once from the name, and the analyses read the record and never the name.

use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{BitOp, generic};

/// The part that an opcode plays in the analyses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A line that the grammar did not understand.
    Unparsed,
    Debug,
    Bundle,
    ImplicitDef,
    /// `KILL`: no code, only a change of liveness.
    LivenessMarker,
    Phi,
    RegSequence,
    InsertSubreg,
    /// Puts its source into a wider register, whose other bits are known.
    SubregToReg,
    ExtractSubreg,
    /// A copy or move of its one source, which may be an immediate.
    Move,
    /// Two moves in one instruction.
    DualMove,
    /// A copy that is later wrapped in `exec = -1`.
    WholeWaveMove,
    /// A spill or reload pseudo. Scalar and whole-wave ones do not depend on exec.
    Spill {
        store: bool,
        masked: bool,
    },
    /// A plain load or store, such as a spill or reload is or becomes. It is one only if it names a stack slot.
    Scratch {
        store: bool,
    },
    WriteLane,
    ReadLane,
    Not,
    Logic(BitOp),
    /// `dst = exec; exec = src OP exec`
    SaveExec(BitOp),
    /// `dst = exec = src OP exec`
    WriteExec(BitOp),
    /// `dst = flag ? a : b`, for the whole wave. Without `b`, it keeps `dst`.
    Select,
    /// Turns on each quad of a mask that has a thread on.
    WholeQuad,
    /// A vector compare or carry-out: its scalar result is 0 for inactive threads.
    ThreadTest,
    If,
    Else,
    IfBreak,
    Loop,
    EndCf,
    /// `dst = exec; exec = -1`
    EnterWholeWave,
    /// `dst = exec; exec = wqm(exec)`
    EnterWholeQuad,
    /// `exec = imm`
    InitExec,
    InitExecFromInput,
    /// A kill or demote.
    DropThreads,
    /// A pseudo that lists exec as written and leaves it as it was.
    KeepsExec,
    BranchIfNoThread,
    BranchIfAnyThread,
    /// Control never falls through it.
    Barrier,
    /// Leaves a function whose caller expects its exec back, or on a CPU its callee-saved registers.
    Return,
    Other,
}

impl Op {
    pub fn falls_through(self) -> bool {
        !matches!(self, Self::Barrier | Self::Return)
    }

    /// Whether it is a spill, or may be what one became.
    pub fn may_store_to_slot(self) -> bool {
        matches!(self, Self::Spill { store: true, .. } | Self::Scratch { store: true })
    }

    /// Whether it is a reload, or may be what one became.
    pub fn may_load_from_slot(self) -> bool {
        matches!(self, Self::Spill { store: false, .. } | Self::Scratch { store: false })
    }
}

bitflags::bitflags! {
    /// What is known about an opcode besides its [`Op`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        /// One of GlobalISel's.
        const GENERIC = 1;
        /// Its first source names an intrinsic, which says what it does.
        const CALLS_INTRINSIC = 1 << 1;
        const INLINE_ASSEMBLY = 1 << 2;
        /// LLVM's own `COPY`, which may yet be coalesced away.
        const PLAIN_COPY = 1 << 3;
        /// Passes make and delete these in great numbers, and they all look alike.
        const BOOKKEEPING = 1 << 4;
        /// Runs once for the wave, whatever exec is, unless it writes a vector register.
        const SCALAR = 1 << 5;
        /// A thread's result depends on the registers of other threads.
        const CROSSES_THREADS = 1 << 6;
        /// Gives the whole wave the value of its first active thread.
        const READS_FIRST_THREAD = 1 << 7;
        /// A scalar compare: the flag is all that it writes.
        const COMPARES = 1 << 8;
        /// The flag that it writes means "the result is not zero".
        const FLAG_TESTS_RESULT = 1 << 9;
        /// An unsigned addition whose flag is the carry.
        const FLAG_IS_CARRY = 1 << 10;
        /// Its immediate has 16 bits and a sign, and may be printed without the sign.
        const SHORT_IMMEDIATE = 1 << 11;
        /// A block among its operands is an address to compute with, and no branch target.
        const TAKES_BLOCK_ADDRESS = 1 << 12;
        /// The mask that it sets holds for the rest of the function.
        const SETS_MASK_FOR_GOOD = 1 << 13;
        /// Jumps to the address in a register, which may be the return address.
        const JUMPS_TO_REGISTER = 1 << 14;
        /// Ends a shader that other code goes on from.
        const RETURNS_TO_EPILOG = 1 << 15;
        /// The register allocator's own pseudo for a spill or reload.
        const SPILL_PSEUDO = 1 << 16;
        /// Hands the wave on to another function, with whatever mask was set just before it.
        const TAKES_ANY_MASK = 1 << 17;
        /// Each active thread also changes memory, though it is no store or atomic by name.
        const STORES_TOO = 1 << 18;
        /// It names its sources only to keep them, and computes nothing from them.
        const ONLY_KEEPS = 1 << 19;
        /// It reads one element of a tuple, or keeps all but one.
        const INDEXES_TUPLE = 1 << 20;
        /// A plain load or store of two registers.
        const MOVES_PAIR = 1 << 21;
        /// Makes room for a call's arguments. The other gives it back, and says how much of it the callee did.
        const OPENS_CALL_FRAME = 1 << 22;
        const CLOSES_CALL_FRAME = 1 << 23;
        /// It may add to a counter of outstanding operations, or wait for one.
        const COUNTS = 1 << 24;
        /// The assembly has at most a comment, a label or a directive for it.
        const EMITS_NO_CODE = 1 << 25;
        /// It tells a debugger or an unwinder how the frame stands.
        const DESCRIBES_FRAME = 1 << 26;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Global,
    /// Any address space, told by the address.
    Flat,
    /// Through a descriptor.
    Buffer,
    /// Each thread's own stack.
    Scratch,
    /// What a workgroup shares.
    Local,
    /// One access for the whole wave.
    Scalar,
    Image,
    /// A shader's output.
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryAccess {
    Load,
    Store,
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub kind: MemoryKind,
    pub access: MemoryAccess,
}

/// How an instruction that is no plain move hands lanes on to its result without computing from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Its result is its first register, for some threads or for all: `WQM`, `V_READFIRSTLANE_B32`.
    FirstSource,
    /// Two results, each the other's source.
    Swap,
    /// Each half of the result is the half of one source that a modifier selects.
    Halves,
    /// Of two operations in one, the first is a move of the first source.
    FirstOfTwo,
    /// The second is a move of the last source.
    SecondOfTwo,
    /// The upper half of a 64-bit source has a bearing only on the upper half of the result.
    UpperHalf,
}

/// When an instruction that can compute something is only a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copying {
    /// `ORRv16i8 $q1, $q1`
    SourcesAreEqual,
    /// `ADDI $x10, 0`
    ImmediatesAreZero,
    /// `ORRXrs $xzr, $x1, 0`
    FirstIsZero,
}

/// LLVM's names for the explicit operands that follow the results, in order.
pub type Layout = Vec<&'static str>;

#[derive(Debug, PartialEq, Eq)]
pub struct Opcode {
    pub name: &'static str,
    /// The name without what only says how it is encoded: `V_ADD_U32` for `V_ADD_U32_e64`.
    pub stem: &'static str,
    pub op: Op,
    pub effects: Effects,
    /// The width of the value that it works on, or that it loads or stores.
    pub bits: Option<u16>,
    pub memory: Option<Memory>,
    pub passing: Option<Passing>,
    pub copying: Option<Copying>,
    /// Of a move or a plain store, the position among its sources of the first that it moves or stores.
    pub data: u8,
    /// The operands that it may have. LLVM versions differ, so there may be several layouts, each of another length.
    pub layouts: Vec<Layout>,
}

impl Opcode {
    /// Stands for the opcode of a line that was not understood.
    pub const UNPARSED: &'static Self = &Self::new("", Op::Unparsed);

    pub(super) const fn new(name: &'static str, op: Op) -> Self {
        Self {
            name,
            stem: name,
            op,
            effects: Effects::empty(),
            bits: None,
            memory: None,
            passing: None,
            copying: None,
            data: 0,
            layouts: Vec::new(),
        }
    }

    pub fn has(&self, effects: Effects) -> bool {
        self.effects.intersects(effects)
    }

    pub fn is_generic(&self) -> bool {
        self.has(Effects::GENERIC)
    }

    /// Whether each active thread writes memory or an export target.
    pub fn is_vector_store(&self) -> bool {
        let stores = |memory: Memory| memory.kind != MemoryKind::Scalar && memory.access != MemoryAccess::Load;
        self.memory.is_some_and(stores) || self.has(Effects::STORES_TOO)
    }

    /// Records are stored once, so this is the same as comparing names within one target.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// What every target says about its opcodes.
pub trait Opcodes: Sync {
    /// For a name that is not one of LLVM's own.
    fn decode(&self, name: &'static str) -> Opcode;

    /// What an instruction that calls this intrinsic does.
    fn op_of_intrinsic(&self, _name: &str) -> Option<Op> {
        None
    }
}

/// The records of one target. They live as long as the process.
pub struct OpcodeTable {
    opcodes: &'static dyn Opcodes,
    decoded: RwLock<FxHashMap<&'static str, &'static Opcode>>,
}

impl OpcodeTable {
    pub(super) const fn new(opcodes: &'static dyn Opcodes) -> Self {
        Self { opcodes, decoded: RwLock::new(FxHashMap::with_hasher(FxBuildHasher)) }
    }

    pub fn named(&self, name: &str) -> &'static Opcode {
        if let Some(known) = self.decoded.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return known;
        }
        let name: &'static str = String::from(name).leak();
        let mut opcode = generic::decode(name).unwrap_or_else(|| self.opcodes.decode(name));
        opcode.effects |= generic::effects(name);
        let mut decoded = self.decoded.write().unwrap_or_else(PoisonError::into_inner);
        decoded.entry(name).or_insert_with(|| Box::leak(Box::new(opcode)))
    }

    pub fn op_of_intrinsic(&self, name: &str) -> Option<Op> {
        self.opcodes.op_of_intrinsic(name)
    }
}
