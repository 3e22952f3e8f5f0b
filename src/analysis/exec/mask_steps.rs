//! Lowers the instructions that compute masks.

use super::lowering::Lowering;
use super::program::{EXEC_PLACES, Formula, Input, Place, PlaceIdx};
use crate::analysis::Source;
use crate::mir::{Instr, Operand};
use crate::target::{BitOp, Effects, Op, RegPart};

/// The input for each half of a mask.
type Mask = [Input<PlaceIdx>; 2];

const EXEC: Mask = [Input::At(EXEC_PLACES[0]), Input::At(EXEC_PLACES[1])];
const ONES: Mask = [Input::Const(u32::MAX); 2];
const FOREIGN: Mask = [Input::Foreign; 2];

/// A formula with its inputs, for a mask that is `width` lanes wide.
#[derive(Clone, Copy)]
struct Expression {
    width: u8,
    formula: Formula,
    a: Mask,
    b: Mask,
}

impl Expression {
    fn unary(width: u8, formula: Formula, a: Mask) -> Self {
        Self { width, formula, a, b: FOREIGN }
    }

    fn copy(width: u8, a: Mask) -> Self {
        Self::unary(width, Formula::Copy, a)
    }

    fn logic(width: u8, op: BitOp, a: Mask, b: Mask) -> Self {
        Self { width, formula: Formula::Logic(op), a, b }
    }

    fn inputs(self, half: u8) -> [Input<PlaceIdx>; 2] {
        [self.a[usize::from(half)], self.b[usize::from(half)]]
    }
}

/// The threads for which the condition equals `killvalue` are dropped.
fn drops_nothing(instr: &Instr) -> bool {
    let truth = |name: &str| Some(instr.operand(name)?.imm()? != 0);
    truth("src").zip(truth("killvalue")).is_some_and(|(condition, fatal)| condition != fatal)
}

impl Lowering<'_> {
    pub(super) fn mask(&mut self, operand: Option<&Operand>, width: u8) -> Mask {
        let from = operand.map_or(Source::Opaque, |operand| Source::of(self.function, operand));
        [0, 1].map(|half| if half < width { self.input(from, half, width) } else { Input::Foreign })
    }

    /// Assigns to each half of `to`. A register of another width gets nothing that is known.
    fn assign(&mut self, to: Option<RegPart>, value: Expression) {
        let Some(to) = to.filter(|to| self.is_scalar(to.reg)) else { return };
        for n in 0..to.lane_count() {
            if to.lanes().is_whole_lanes(value.width) {
                self.step(Place::Scalar(to.lane(n)), value.formula, value.inputs(n));
            } else {
                self.copy(Place::Scalar(to.lane(n)), Input::Foreign);
            }
        }
    }

    fn assign_exec(&mut self, value: Expression) {
        self.assign(Some(self.wave.exec_part(value.width)), value);
    }

    pub(super) fn lose_exec(&mut self) {
        self.assign_exec(Expression::copy(2, FOREIGN));
    }

    /// Keeps a value that the same instruction goes on to overwrite.
    fn temporary(&mut self, value: Expression) -> Mask {
        let mut kept = FOREIGN;
        for half in 0..value.width {
            kept[usize::from(half)] = match value.inputs(half) {
                [constant @ Input::Const(_), _] if value.formula == Formula::Copy => constant,
                inputs => {
                    self.step(Place::Temporary(half), value.formula, inputs);
                    Input::At(self.place(Place::Temporary(half)))
                }
            };
        }
        kept
    }

    pub(super) fn mask_steps(&mut self, instr: &Instr) {
        let wave = self.wave.mask_units;
        match instr.op {
            Op::Logic(_) | Op::Select | Op::Not | Op::WholeQuad => self.scalar_operation(instr),
            Op::SaveExec(op) | Op::WriteExec(op) => self.operation_on_exec(instr, op),
            Op::ThreadTest => self.thread_test(instr),
            Op::If | Op::Else | Op::IfBreak | Op::Loop | Op::EndCf => self.control_flow_pseudo(instr),
            // %0 = ENTER_STRICT_WWM -1
            Op::EnterWholeWave => {
                self.assign(self.function.result_part(instr), Expression::copy(wave, EXEC));
                self.assign_exec(Expression::copy(wave, ONES));
            }
            // %0 = ENTER_STRICT_WQM -1
            Op::EnterWholeQuad => {
                self.assign(self.function.result_part(instr), Expression::copy(wave, EXEC));
                self.assign_exec(Expression::unary(wave, Formula::Around, EXEC));
            }
            // SI_INIT_EXEC 255
            Op::InitExec => {
                let value = self.mask(instr.source(0), wave);
                self.assign_exec(Expression::copy(wave, value));
            }
            // SI_INIT_EXEC_FROM_INPUT %0, 8
            Op::InitExecFromInput => self.give_exec(),
            // $exec = S_BFM_B64 %0, 0
            Op::Other if instr.opcode.has(Effects::SETS_MASK_FOR_GOOD) && instr.writes_exec() => self.give_exec(),
            // SI_DEMOTE_I1 -1, 0
            Op::DropThreads if drops_nothing(instr) => {}
            // SI_KILL_I1_TERMINATOR %0, 0
            Op::DropThreads => self.assign_exec(Expression::unary(wave, Formula::Within, EXEC)),
            // A line that is not understood, and that may name exec.
            Op::Unparsed if self.function.text(self.at).to_ascii_lowercase().contains("exec") => self.lose_exec(),
            _ => {}
        }
    }

    /// For a mask that the function sets on purpose.
    pub(super) fn give_exec(&mut self) {
        self.assign_exec(Expression::unary(self.wave.mask_units, Formula::Given, FOREIGN));
    }

    fn scalar_operation(&mut self, instr: &Instr) {
        let result = self.function.result_part(instr);
        let width = result.map_or(self.wave.mask_units, |result| result.lane_count().min(2));
        let a = self.mask(instr.source(0), width);
        // $exec = S_CMOV_B64 -1 keeps what it had otherwise.
        let b = self.mask(instr.source(1).or(instr.operands.first()), width);
        let value = match instr.op {
            // %2 = S_AND_B64 %0, %1
            Op::Logic(op) => Expression::logic(width, op, a, b),
            // %2 = S_CSELECT_B64 %0, %1, implicit $scc
            Op::Select => Expression { width, formula: Formula::Either, a, b },
            // $exec = S_NOT_B64 $exec
            Op::Not => Expression::logic(width, BitOp::XOR, a, ONES),
            // $exec = S_WQM_B64 $exec
            _ => Expression::unary(width, Formula::Around, a),
        };
        self.assign(result, value);
    }

    /// `%1 = S_AND_SAVEEXEC_B64 %0` gives the old exec, and `%1 = S_ANDN2_WREXEC_B64 %0` the new one.
    fn operation_on_exec(&mut self, instr: &Instr, op: BitOp) {
        let width = if instr.opcode.bits == Some(32) { 1 } else { 2 };
        let result = self.function.result_part(instr);
        let source = self.mask(instr.source(0), width);
        let source = self.temporary(Expression::copy(width, source));
        if matches!(instr.op, Op::SaveExec(_)) {
            self.assign(result, Expression::copy(width, EXEC));
            self.assign_exec(Expression::logic(width, op, source, EXEC));
        } else {
            self.assign_exec(Expression::logic(width, op, source, EXEC));
            self.assign(result, Expression::copy(width, EXEC));
        }
    }

    /// `%2 = V_CMP_EQ_U32_e64 %0, %1, implicit $exec` has no bit set for an inactive thread.
    fn thread_test(&mut self, instr: &Instr) {
        for part in self.function.parts(instr.defs().filter(|def| !def.reg.is_exec())) {
            self.assign(
                Some(self.wave.used_part(part)),
                Expression::unary(self.wave.mask_units, Formula::Within, EXEC),
            );
        }
        // V_CMPX_EQ_U32_nosdst_e64 0, %0, implicit-def $exec
        if instr.writes_exec() {
            self.assign_exec(Expression::unary(2, Formula::Within, EXEC));
        }
    }

    fn control_flow_pseudo(&mut self, instr: &Instr) {
        let wave = self.wave.mask_units;
        let first = self.mask(instr.source(0), wave);
        // As an intrinsic, `if` gives a boolean first and the mask last.
        let result = instr.explicit_defs().last().and_then(|def| self.function.part(def));
        match instr.op {
            // %skipping = SI_IF %condition, %bb.2
            Op::If => {
                let before = self.temporary(Expression::copy(wave, EXEC));
                self.assign_exec(Expression::logic(wave, BitOp::AND, EXEC, first));
                self.assign(result, Expression::logic(wave, BitOp::XOR, before, EXEC));
            }
            // %done = SI_ELSE %skipping, %bb.4
            Op::Else => {
                let before = self.temporary(Expression::copy(wave, EXEC));
                self.assign_exec(Expression::logic(wave, BitOp::ANDN2, first, EXEC));
                self.assign(result, Expression::copy(wave, before));
            }
            // %left = SI_IF_BREAK %condition, %left_so_far
            Op::IfBreak => {
                let left_so_far = self.mask(instr.source(1), wave);
                let leaving = self.temporary(Expression::logic(wave, BitOp::AND, EXEC, first));
                self.assign(result, Expression::logic(wave, BitOp::OR, leaving, left_so_far));
            }
            // SI_LOOP %left, %bb.1
            Op::Loop => self.assign_exec(Expression::logic(wave, BitOp::ANDN2, EXEC, first)),
            // SI_END_CF %skipping
            _ => self.assign_exec(Expression::logic(wave, BitOp::OR, EXEC, first)),
        }
    }
}
