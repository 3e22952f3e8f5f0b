//! What kind of value each slot holds: a constant, a mask of known descent, or something foreign.
//!
//! This is constant propagation over the slice, on the lattice [`Value`]. Where paths meet, the more ignorant value
//! wins. It proves constants, and tells where an unknown mask came from.

use index_vec::{IndexVec, index_vec};

use super::program::{Formula, Input, Step};
use super::slice::{EXEC_SLOT, Slice, Slot, StepIdx};
use crate::analysis::Analysed;
use crate::mir::{BlockIdx, InstrIdx};
use crate::target::BitOp;

/// In rising order of ignorance. The instruction is where the value was made; `None` is the function's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Const(u32, InstrIdx),
    /// Made from exec, compares and constants.
    Mask,
    /// Made from a whole-quad mask.
    Quad,
    /// Written by something that is not modelled.
    Foreign(Option<InstrIdx>),
    Undefined(Option<InstrIdx>),
    /// Made from an exec that was foreign or undefined.
    Lost,
}

impl Value {
    pub fn constant(self) -> Option<u32> {
        if let Self::Const(bits, _) = self { Some(bits) } else { None }
    }

    pub fn is_modelled(self) -> bool {
        self <= Self::Quad
    }

    /// What is left of a constant once it is mixed with something else.
    fn mixed(self) -> Self {
        match self {
            Self::Const(0 | u32::MAX, _) => Self::Mask,
            Self::Const(_, at) => Self::Foreign(Some(at)),
            other => other,
        }
    }

    fn join(self, other: Self) -> Self {
        let same = self.constant().is_some() && self.constant() == other.constant();
        if same { self.max(other) } else { self.mixed().max(other.mixed()) }
    }
}

fn logic(op: BitOp, a: Value, b: Value, at: InstrIdx) -> Value {
    // The result is a constant if it is the same at both extremes of each input that is not.
    let extremes = |value: Value| value.constant().map_or([0, u32::MAX], |bits| [bits; 2]);
    let results = extremes(a).map(|a| extremes(b).map(|b| op.word(a, b)));
    if results.as_flattened().iter().all(|&bits| bits == results[0][0]) {
        return Value::Const(results[0][0], at);
    }
    match op {
        BitOp::AND if a.is_modelled() && b.is_modelled() => narrowed(a.max(b), a.min(b)),
        BitOp::AND => narrowed(a.min(b), a.max(b)),
        BitOp::ANDN2 => narrowed(a, b),
        BitOp::ANDN1 => narrowed(b, a),
        _ => {
            let mixed = a.mixed().max(b.mixed());
            let has_ones = a.constant() == Some(u32::MAX) || b.constant() == Some(u32::MAX);
            let inverts = op.bit(false, false) || op == BitOp::XOR && has_ones;
            // What a whole-quad mask leaves out is not what the mode asked for.
            if inverts && mixed == Value::Quad { Value::Mask } else { mixed }
        }
    }
}

/// Any condition may narrow a mask, which keeps its descent: `$exec = S_AND_B64 $exec, %loaded`.
fn narrowed(mask: Value, condition: Value) -> Value {
    match (mask, condition) {
        (Value::Lost, _) | (_, Value::Lost) => Value::Lost,
        (Value::Const(..), Value::Quad) => Value::Quad,
        (Value::Const(..), _) => Value::Mask,
        _ => mask,
    }
}

type Slots = IndexVec<Slot, Value>;

pub struct Values {
    /// Exec at the start of each block.
    pub at_start: IndexVec<BlockIdx, Value>,
    /// Each step's result.
    pub after: IndexVec<StepIdx, Value>,
    /// Each step's first input that is not exec.
    pub incoming: IndexVec<StepIdx, Value>,
    /// Whether the thread that carries a step's value is known to be active.
    pub is_carried: IndexVec<StepIdx, bool>,
}

impl Values {
    pub fn new(stage: &Analysed, slice: &Slice) -> Self {
        let mut this = Self {
            at_start: index_vec![Value::Lost; slice.blocks.len()],
            after: index_vec![Value::Lost; slice.steps.len()],
            incoming: index_vec![Value::Lost; slice.steps.len()],
            is_carried: index_vec![false; slice.steps.len()],
        };
        let Some(entry) = stage.function.entry() else { return this };
        // Empty for a block that has not been reached.
        let mut entering: IndexVec<BlockIdx, Slots> = index_vec![Slots::new(); slice.blocks.len()];
        let on_entry = |&is_given: &bool| if is_given { Value::Foreign(None) } else { Value::Undefined(None) };
        entering[entry] = slice.given.iter().map(on_entry).collect();
        entering[entry][EXEC_SLOT] = Value::Mask;
        let mut slots = Slots::new();
        stage.cfg().forward([entry], |block, changed| {
            slots.clone_from(&entering[block]);
            slots.resize(slice.blocks[block].slot_count, Value::Lost);
            this.at_start[block] = slots[EXEC_SLOT];
            for (index, step) in slice.steps_of(block) {
                this.apply(index, step, &mut slots);
            }
            for edge in &slice.blocks[block].edges {
                let mut joined: Slots = edge.slots.iter().map(|&slot| slots[slot]).collect();
                for (arriving, &known) in joined.iter_mut().zip(&entering[edge.to]) {
                    *arriving = arriving.join(known);
                }
                if joined != entering[edge.to] {
                    entering[edge.to] = joined;
                    changed.push(edge.to);
                }
            }
        });
        this
    }

    fn apply(&mut self, index: StepIdx, step: &Step<Slot>, slots: &mut Slots) {
        let [a, b] = step.inputs.map(|input| match input {
            Input::At(slot) => slots[slot],
            Input::Const(bits) => Value::Const(bits, step.at),
            Input::Foreign => Value::Foreign(Some(step.at)),
            Input::Undefined => Value::Undefined(Some(step.at)),
        });
        let mut result = match step.formula {
            Formula::Copy => a,
            Formula::Logic(op) => logic(op, a, b, step.at),
            Formula::Within if a.constant().is_some() => Value::Mask,
            Formula::Within => a,
            Formula::Around if matches!(a.constant(), Some(0 | u32::MAX)) => a,
            Formula::Around => a.max(Value::Quad),
            Formula::Either => a.join(b),
            Formula::Given => Value::Mask,
            Formula::CarriedBy(thread) => {
                self.is_carried[index] = b.constant().is_some_and(|exec| exec >> thread & 1 == 1);
                if self.is_carried[index] { a } else { Value::Foreign(Some(step.at)) }
            }
        };
        if step.to == EXEC_SLOT && !result.is_modelled() {
            result = Value::Lost;
        }
        self.incoming[index] = if step.inputs[0] == Input::At(EXEC_SLOT) { b } else { a };
        self.after[index] = result;
        slots[step.to] = result;
    }
}
