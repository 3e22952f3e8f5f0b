//! Targets as data: registers, opcodes, calling conventions and processors.
//!
//! Each target answers the same questions, through the traits that [`Architecture`] lists, and keeps its answers in a
//! folder of its own. Nothing outside this layer names a target's registers or opcodes.

mod aarch64;
mod amdgpu;
mod architecture;
mod arm;
mod assembly;
mod bit_op;
mod calls;
mod counters;
mod cpu;
mod decoding;
mod generic;
mod instr_flags;
mod lanes;
pub mod meaning;
mod name;
mod occupancy;
mod opcode;
mod part;
mod reg;
mod registers;
mod riscv;
mod subtarget;
mod unmodelled;
mod wave;
mod x86;

pub use architecture::{Architecture, Recognition, Sign, VectorType};
pub use assembly::{Assembly, OperandRoles, Unnamed};
pub use bit_op::BitOp;
pub use calls::{CallingConvention, Clobbers, Implied, RegMask};
pub use counters::{Counter, Counters, Counting, Limits, Queue, Traffic};
pub use cpu::{Cpu, VECTOR_SCALE};
pub use decoding::{Decoded, Decoding, Encoded, Showing, decode_fence};
pub use generic::capture_name;
pub use instr_flags::InstrFlags;
pub use lanes::LaneMask;
pub use name::Name;
pub use occupancy::{Demand, Launch, Limit, Occupancy, StatedFigures};
pub use opcode::{Copying, Effects, Layout, Memory, MemoryAccess, MemoryKind, Op, Opcode, Opcodes, Passing};
pub use part::{Lane, RegPart};
pub use reg::Reg;
pub use registers::{
    Bank, FileIdx, FlagKind, FlagRegister, GenericType, RegClass, RegisterFile, Registers, SubregIndex,
};
pub use subtarget::{Subtarget, Target, TargetHint};
pub use wave::Wave;

/// Every target that has a folder here. Where several recognise a file, the first is taken.
static ARCHITECTURES: [&Architecture; 5] =
    [&amdgpu::ARCHITECTURE, &x86::ARCHITECTURE, &aarch64::ARCHITECTURE, &riscv::ARCHITECTURE, &arm::ARCHITECTURE];
