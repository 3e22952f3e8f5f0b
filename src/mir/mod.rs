//! From text to a [`Function`]: the grammar of a line, `.mir` documents, blocks and the control-flow graph. No IO.

mod body;
mod cfg;
mod document;
mod function;
mod grammar;
mod instr;
mod line;
#[cfg(test)]
pub mod testing;

pub use body::{Body, Properties};
pub use cfg::{Cfg, LoopIdx};
pub use document::{Document, SourceFunction};
pub use function::{BlockIdx, Function, InstrIdx};
pub use instr::{Flags, Instr, Operand, OperandKind, Outline, RegOperand};
pub use line::{Interner, Line, Syntax};
