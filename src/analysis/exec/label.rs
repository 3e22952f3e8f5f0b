//! A mask in a few characters: `entry & %2 & ~s[6:7]`.

use super::regions::{Condition, Mode, Shape};
use super::{Exec, Kind, Mark};
use crate::analysis::Analysed;
use crate::mir::Function;
use crate::target::Op;

impl Exec {
    pub fn label(&self, stage: &Analysed, mark: Mark) -> String {
        self.label_terms(stage, mark).join(" & ")
    }

    /// The mask that was started from, then each narrowing of it.
    pub fn label_terms(&self, stage: &Analysed, mark: Mark) -> Vec<String> {
        let mut base = match mark.kind {
            Kind::Constant(mask) => return vec![format!("{mask:#x}")],
            Kind::Unknown => return vec!["?".into()],
            Kind::Entry | Kind::All | Kind::None => return vec![mark.kind.name().into()],
            Kind::Partial => "entry",
            Kind::Wqm => "wqm",
            Kind::Other => "mask",
        };
        let regions = &self.low.regions;
        let mut terms = Vec::new();
        for region in regions.outwards(mark.region).map(|region| regions.region(region)) {
            match region.shape {
                Shape::Branch { condition, negated } => {
                    terms.push(format!("{}{}", ["", "~"][usize::from(negated)], name(&stage.function, condition)))
                }
                Shape::Loop(inner) => {
                    terms.push(format!("loop{}", stage.function.block(stage.cfg().header(inner)).number))
                }
                Shape::Round => terms.push("same".into()),
                Shape::Mode(Mode::Dropped)
                    if !terms.iter().any(|term| term == "live") && mark.kind == Kind::Partial =>
                {
                    terms.push("live".into())
                }
                Shape::Mode(mode @ (Mode::WholeWave | Mode::Inverted | Mode::Constant | Mode::Replaced))
                    if mark.kind == Kind::Other =>
                {
                    base = match mode {
                        Mode::WholeWave => "all",
                        Mode::Inverted => "inactive",
                        _ => base,
                    };
                    break;
                }
                _ => {}
            }
        }
        if terms.is_empty() && mark.kind == Kind::Partial {
            terms.push("?".into());
        }
        terms.push(base.into());
        terms.reverse();
        terms
    }
}

fn name(function: &Function, condition: Condition) -> String {
    let Condition::Operand(at, unit) = condition else { return "?".into() };
    let instr = function.instr(at);
    let operands = instr.sources().filter_map(|operand| operand.reg()).filter(|reg| !reg.reg.is_exec());
    let operand =
        operands.filter(|reg| unit.is_none_or(|unit| unit == reg.reg)).last().filter(|_| instr.op != Op::ThreadTest);
    match operand.map(|operand| (operand, function.range(operand))) {
        Some((_, Some(range))) if range.reg.is_unit() => range.short_name(),
        Some((operand, _)) => operand.name.of(function.text(at)).into(),
        None if instr.op == Op::ThreadTest => "cmpx".into(),
        None => "?".into(),
    }
}
