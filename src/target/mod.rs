//! Facts about targets, as data: register files, lane masks, and what an opcode does.

mod calls;
mod lanes;
mod machine;
mod opcode;
mod register;

pub use calls::Clobbers;
pub use lanes::{LaneMask, LaneRange};
pub use machine::{Target, Wave};
pub use opcode::{BitOp, Op, Opcode};
pub use register::{Bank, Lane, Reg, RegClass, RegRange};
