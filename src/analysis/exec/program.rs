//! The mask program: assignments between 32-bit places that may hold half of a mask.

use std::ops::Range;

use index_vec::IndexVec;

use crate::mir::{BlockIdx, InstrIdx};
use crate::target::{BitOp, Lane};

index_vec::define_index_type! {
    pub struct PlaceIdx = u32;
}

/// The low and the high half of exec.
pub const EXEC_PLACES: [PlaceIdx; 2] = [PlaceIdx::from_raw_unchecked(0), PlaceIdx::from_raw_unchecked(1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Scalar(Lane),
    /// What one thread holds in a vector lane, which is where a spilled SGPR is kept.
    Thread(Lane, u8),
    /// A PHI's value on its way along the edge.
    Incoming(Lane),
    Temporary(u8),
}

/// `P` says where a value is: in a place of the program, or in a slot of a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input<P> {
    At(P),
    Const(u32),
    /// Made by something that is not modelled.
    Foreign,
    Undefined,
}

impl<P> Input<P> {
    pub fn at(self) -> Option<P> {
        match self {
            Self::At(place) => Some(place),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<u32> {
        match self {
            Self::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn map<Q>(self, convert: impl FnOnce(P) -> Q) -> Input<Q> {
        match self {
            Self::At(place) => Input::At(convert(place)),
            Self::Const(bits) => Input::Const(bits),
            Self::Foreign => Input::Foreign,
            Self::Undefined => Input::Undefined,
        }
    }
}

/// How a result follows from the inputs `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// `a`
    Copy,
    Logic(BitOp),
    /// `a & anything`
    Within,
    /// `a | anything`, as whole-quad mode gives.
    Around,
    /// `a` or `b`, chosen for the whole wave.
    Either,
    /// Some mask that the function sets on purpose.
    Given,
    /// `a`, if this thread is active in the exec half `b`.
    CarriedBy(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step<P> {
    /// The instruction that it is part of.
    pub at: InstrIdx,
    pub to: P,
    pub formula: Formula,
    pub inputs: [Input<P>; 2],
}

#[derive(Default)]
pub struct Program {
    pub places: IndexVec<PlaceIdx, Place>,
    pub steps: Vec<Step<PlaceIdx>>,
    /// Positions in `steps`.
    pub blocks: IndexVec<BlockIdx, Range<usize>>,
    pub gave_up: bool,
}
