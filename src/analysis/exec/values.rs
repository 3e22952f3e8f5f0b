//! What kind of value each slot holds: a constant, a mask of known descent, or something foreign.

use super::program::{Input, Rule, Step};
use super::slice::{EXEC_SLOT, Slice};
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
    let options = |value: Value| value.constant().map_or([0, u32::MAX], |bits| [bits; 2]);
    let results = options(a).map(|a| options(b).map(|b| op.word(a, b)));
    let inverts = op.bit(false, false) || op == BitOp::XOR && [a, b].iter().any(|v| v.constant() == Some(u32::MAX));
    let condition_last = |mask: Value, condition: Value| match (mask, condition) {
        _ if mask == Value::Lost || condition == Value::Lost => Value::Lost,
        (Value::Const(..), _) => {
            if condition == Value::Quad {
                Value::Quad
            } else {
                Value::Mask
            }
        }
        _ => mask,
    };
    match op {
        _ if results.as_flattened().iter().all(|&bits| bits == results[0][0]) => Value::Const(results[0][0], at),
        // Any condition may narrow a mask, which keeps its descent.
        BitOp::AND if a.is_modelled() && b.is_modelled() => condition_last(a.max(b), a.min(b)),
        BitOp::AND => condition_last(a.min(b), a.max(b)),
        BitOp::ANDN2 => condition_last(a, b),
        BitOp::ANDN1 => condition_last(b, a),
        _ => Some(a.mixed().max(b.mixed())).filter(|&value| !inverts || value != Value::Quad).unwrap_or(Value::Mask),
    }
}

pub struct Values {
    /// Exec at the start of each block.
    pub at_start: Vec<Value>,
    /// For each step, its result.
    pub after: Vec<Value>,
    /// For each step, its first input that is not exec.
    pub incoming: Vec<Value>,
    /// For each step, whether the thread that carries its value is known to be active.
    pub carried: Vec<bool>,
}

impl Values {
    pub fn new(stage: &Analysed, slice: &Slice) -> Self {
        let (blocks, steps) = (slice.blocks.len(), slice.steps.len());
        let lost = |count| vec![Value::Lost; count];
        let mut this =
            Self { at_start: lost(blocks), after: lost(steps), incoming: lost(steps), carried: vec![false; steps] };
        let mut entering: Vec<Vec<Value>> = vec![Vec::new(); blocks];
        let Some(entry) = entering.first_mut() else { return this };
        entry
            .extend(slice.given.iter().map(|&given| if given { Value::Foreign(None) } else { Value::Undefined(None) }));
        entry[EXEC_SLOT as usize] = Value::Mask;
        let mut slots = Vec::new();
        stage.cfg().forward([BlockIdx(0)], |block, changed| {
            slots.clone_from(&entering[block.index()]);
            slots.resize(slice.blocks[block.index()].slot_count, Value::Lost);
            this.at_start[block.index()] = slots[0];
            slice.steps_of(block).for_each(|(position, step)| this.apply(position, step, &mut slots));
            for edge in &slice.blocks[block.index()].edges {
                let arriving = edge.slots.iter().map(|&slot| slots[slot as usize]);
                let known = &mut entering[edge.to.index()];
                let joined: Vec<Value> = if known.is_empty() {
                    arriving.collect()
                } else {
                    arriving.zip(&*known).map(|(a, &b)| a.join(b)).collect()
                };
                if joined != *known {
                    *known = joined;
                    changed.push(edge.to);
                }
            }
        });
        this
    }

    fn apply(&mut self, position: usize, step: &Step, slots: &mut [Value]) {
        let [a, b] = step.inputs.map(|input| match input {
            Input::At(slot) => slots[slot as usize],
            Input::Const(bits) => Value::Const(bits, step.at),
            Input::Foreign => Value::Foreign(Some(step.at)),
            Input::Undefined => Value::Undefined(Some(step.at)),
        });
        let mut result = match step.rule {
            Rule::Copy => a,
            Rule::Logic(op) => logic(op, a, b, step.at),
            Rule::Within if a.constant().is_some() => Value::Mask,
            Rule::Within => a,
            Rule::Around if matches!(a.constant(), Some(0 | u32::MAX)) => a,
            Rule::Around => a.max(Value::Quad),
            Rule::Either => a.join(b),
            Rule::Given => Value::Mask,
            Rule::CarriedBy(thread) => {
                self.carried[position] = b.constant().is_some_and(|exec| exec >> thread & 1 == 1);
                if self.carried[position] { a } else { Value::Foreign(Some(step.at)) }
            }
        };
        if step.to == EXEC_SLOT && !result.is_modelled() {
            result = Value::Lost;
        }
        self.incoming[position] = if step.inputs[0] == Input::At(EXEC_SLOT) { b } else { a };
        self.after[position] = result;
        slots[step.to as usize] = result;
    }
}
