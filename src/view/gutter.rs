//! The exec gutter of one line.

use crate::analysis::Analysed;
use crate::analysis::exec::{Dependence, Exec, Kind, Role, dependence};
use crate::mir::{Function, InstrIdx, LineIdx};
use crate::model::{instr_above, next_in_block};

const AND: &str = " & ";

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
    pub fn of(stage: &Analysed, line: LineIdx) -> Option<Self> {
        let exec = stage.exec()?;
        let function = &*stage.function;
        let Some(at) = function.instr_on_line(line) else { return Self::between_instrs(function, exec, line) };
        let mark = exec.before(at);
        let dependence = match dependence(function, at) {
            Dependence::Masked => '•',
            Dependence::Operand => '○',
            Dependence::Undecided => '∘',
            Dependence::Ignores => ' ',
        };
        let terms = exec.label_terms(stage, mark);
        Some(Self { rails: instr_rails(function, exec, at), terms, kind: mark.kind, dependence })
    }

    fn between_instrs(function: &Function, exec: &Exec, line: LineIdx) -> Option<Self> {
        let block = function.block_on_line(line)?;
        let mark = match instr_above(function, block, line) {
            Some(above) => exec.before(above),
            None => exec.at_start(block),
        };
        Some(Self { rails: rails(exec.depth(mark)), terms: Vec::new(), kind: mark.kind, dependence: ' ' })
    }

    /// The whole mask if it fits, else its last narrowing: the rails show the rest.
    pub fn label(&self, width: usize) -> String {
        let whole = self.terms.join(AND);
        match &self.terms[..] {
            [_, .., last] if whole.len() > width => format!("&{last}"),
            _ => whole,
        }
    }
}

fn rails(depth: u32) -> String {
    "┃".repeat(depth as usize)
}

fn instr_rails(function: &Function, exec: &Exec, at: InstrIdx) -> String {
    let depth = exec.depth(exec.before(at));
    let outer_depth = depth.saturating_sub(1);
    match exec.role(at) {
        None => rails(depth),
        Some(Role::Save) => rails(depth) + "◇",
        Some(Role::Narrow) => rails(depth) + "┏",
        Some(Role::Set(_)) => rails(depth) + "◆",
        Some(Role::Else) => rails(outer_depth) + "┣",
        Some(Role::LoopExit) => rails(outer_depth) + "┫",
        // One restore may close several regions at once.
        Some(Role::Restore) => match next_in_block(function, at) {
            Some(next) => rails(exec.depth(exec.before(next))) + "┗",
            None => rails(outer_depth) + "┗",
        },
    }
}

/// The most room that the exec gutter of any line of a stage takes. All is 0 where the target has no exec.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExecExtent {
    pub depth: usize,
    pub whole_label: usize,
    /// Of a label that is cut down to its last narrowing.
    pub short_label: usize,
}

impl ExecExtent {
    pub fn of(stage: &Analysed) -> Self {
        let mut extent = Self::default();
        let Some(exec) = stage.exec() else { return extent };
        let mut marks: Vec<_> = stage.function.instr_indices().map(|at| exec.before(at)).collect();
        marks.dedup();
        for mark in marks {
            let terms = exec.label_terms(stage, mark);
            let short_label = match &terms[..] {
                [] => 0,
                [only] => only.len(),
                [.., last] => "&".len() + last.len(),
            };
            let depth = exec.depth(mark) as usize;
            extent = extent.max(Self { depth, whole_label: terms.join(AND).len(), short_label });
        }
        extent
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            whole_label: self.whole_label.max(other.whole_label),
            short_label: self.short_label.max(other.short_label),
        }
    }
}
