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
        let is_narrowed = mark.kind == Kind::Partial || mark.kind == Kind::Wqm && !mark.is_whole_quads;
        let regions = &self.low.regions;
        // From the innermost outwards.
        let mut terms: Vec<String> = Vec::new();
        for region in regions.outwards(mark.region) {
            match (regions.tree[region].shape, mark.kind) {
                (Shape::Branch { condition, negated }, _) => {
                    let sign = if negated { "~" } else { "" };
                    terms.push(format!("{sign}{}", condition_name(&stage.function, condition)));
                }
                (Shape::Loop(inner), _) => {
                    terms.push(format!("loop{}", stage.function.block(stage.cfg().header(inner)).number));
                }
                (Shape::Round, _) => terms.push("same".into()),
                (Shape::Mode(Mode::Dropped), _) if is_narrowed && !terms.iter().any(|term| term == "live") => {
                    terms.push("live".into());
                }
                // What lies further out no longer limits the mask.
                (Shape::Mode(Mode::WholeWave), Kind::Other) => {
                    base = "all";
                    break;
                }
                (Shape::Mode(Mode::Inverted), Kind::Other) => {
                    base = "inactive";
                    break;
                }
                (Shape::Mode(Mode::Constant | Mode::Replaced), Kind::Other) => break,
                _ => {}
            }
        }
        if terms.is_empty() && is_narrowed {
            terms.push("?".into());
        }
        terms.push(base.into());
        terms.reverse();
        terms
    }
}

fn condition_name(function: &Function, condition: Condition) -> String {
    let Condition::Operand(at, wanted) = condition else { return "?".into() };
    let instr = function.instr(at);
    if instr.op == Op::ThreadTest {
        return "cmpx".into();
    }
    let candidates = instr.source_regs().filter(|operand| !operand.reg.is_exec());
    let Some(operand) = candidates.filter(|operand| wanted.is_none_or(|wanted| wanted == operand.reg)).last() else {
        return "?".into();
    };
    match operand.physical() {
        Some(register) => register.short_name(),
        None => operand.name.of(function.text(at)).into(),
    }
}
