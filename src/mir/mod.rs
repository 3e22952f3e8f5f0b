//! From text to a [`Function`]. No IO.
//!
//! The grammar reads a line into names and numbers, and knows no target. A function resolves those names against its
//! target, and arranges the lines into blocks.

mod body;
mod cfg;
mod document;
mod evidence;
mod flags;
mod function;
mod grammar;
mod indices;
mod instr;
mod line;
mod literal;
mod location;
mod memory_operand;
mod operand;
mod registers;
mod resolve;
mod syntax;
mod tables;
#[cfg(test)]
pub mod testing;

pub use body::{Body, LineIdx, Properties};
pub use cfg::{Cfg, LoopIdx};
pub use document::{Document, SourceFunction};
pub use evidence::claimed_architecture;
pub use flags::RegFlags;
pub use function::{BlockIdx, Function, InstrIdx, InstrRange};
pub use grammar::is_reserved_name;
pub use indices::indices;
pub use instr::{Instr, Traits};
pub use line::{Interner, Line, Statement};
pub use literal::{Literal, Referent, typed_constant};
pub use location::SourcePosition;
pub use memory_operand::{MemoryFlags, Pointer};
pub use operand::{Extent, Operand, OperandKind, RegOperand};
pub use tables::{FrameObject, Tables};

pub use crate::target::InstrFlags;
