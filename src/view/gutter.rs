//! The exec gutter of one line.

use crate::analysis::Analysed;
use crate::analysis::exec::{Dependence, Kind, Role, dependence};

pub struct ExecGutter {
    /// One for each enclosing region, and the mark of an instruction that saves or changes exec.
    pub rails: String,
    /// The mask that was started from, then each narrowing. Empty for a line that is no instruction.
    pub terms: Vec<String>,
    pub kind: Kind,
    /// Whether the instruction depends on exec.
    pub dependence: char,
}

impl ExecGutter {
    pub const LEGEND: [(char, &'static str); 10] = [
        ('┃', "inside a divergent branch or loop"),
        ('◇', "saves exec"),
        ('┏', "narrows exec"),
        ('┣', "switches to the else arm"),
        ('┫', "takes threads out of a loop"),
        ('┗', "restores exec"),
        ('◆', "sets exec to something else"),
        ('•', "depends on exec; unmarked code ignores it"),
        ('○', "reads or writes exec as a value"),
        ('∘', "generic code, not yet scalar or vector"),
    ];

    /// `None` where the target has no exec, and above the first block.
    pub fn of(stage: &Analysed, line: usize) -> Option<Self> {
        let (exec, function) = (stage.exec()?, &*stage.function);
        let rails = |count: u32| "┃".repeat(count as usize);
        let Some(at) = function.instr_on_line(line) else {
            let block = function.block_on_line(line)?;
            let earlier = function.instrs_of(block).take_while(|&at| function.line_of(at) < line).last();
            let mark = earlier.map_or(exec.at_start(block), |at| exec.before(at));
            return Some(Self { rails: rails(exec.depth(mark)), terms: Vec::new(), kind: mark.kind, dependence: ' ' });
        };
        let mark = exec.before(at);
        let (depth, outer) = (exec.depth(mark), exec.depth(mark).saturating_sub(1));
        let rails = match exec.role(at) {
            None => rails(depth),
            Some(Role::Save) => rails(depth) + "◇",
            Some(Role::Narrow) => rails(depth) + "┏",
            Some(Role::Set(_)) => rails(depth) + "◆",
            Some(Role::Else) => rails(outer) + "┣",
            Some(Role::LoopExit) => rails(outer) + "┫",
            Some(Role::Restore) => {
                let next = function
                    .instrs_of(function.block_of(at))
                    .nth((at.0 + 1 - function.block(function.block_of(at)).instrs.start) as usize);
                rails(next.map_or(outer, |next| exec.depth(exec.before(next)))) + "┗"
            }
        };
        let dependence = match dependence(function, at) {
            Dependence::Masked => '•',
            Dependence::Operand => '○',
            Dependence::Undecided => '∘',
            Dependence::Ignores => ' ',
        };
        Some(Self { rails, terms: exec.label_terms(stage, mark), kind: mark.kind, dependence })
    }

    /// The whole mask if it fits, else its last narrowing: the rails show the rest.
    pub fn label(&self, width: usize) -> String {
        let whole = self.terms.join(" & ");
        match &self.terms[..] {
            [_, .., last] if whole.len() > width => format!("&{last}"),
            _ => whole,
        }
    }
}
