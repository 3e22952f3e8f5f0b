//! The exec gutter of one line.

use super::counted;
use crate::analysis::Analysed;
use crate::analysis::exec::{Dependence, Exec, Kind, Role, dependence};
use crate::mir::{Function, InstrIdx, LineIdx};
use crate::model::{instr_above, next_in_block};
use crate::target::Op;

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
        ('•', "runs for each active thread"),
        ('○', "uses exec as a value"),
        ('∘', "generic code, not yet scalar or vector"),
    ];

    /// `None` where the target has no exec, and above the first block.
    pub fn of(stage: &Analysed, line: LineIdx) -> Option<Self> {
        let exec = stage.exec()?;
        let function = &*stage.function;
        let Some(at) = function.instr_on_line(line) else { return Self::between_instrs(function, exec, line) };
        let mark = exec.before(at);
        let dependence = dependence_glyph(dependence(function, at));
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

fn dependence_glyph(dependence: Dependence) -> char {
    match dependence {
        Dependence::Masked => '•',
        Dependence::Operand => '○',
        Dependence::Undecided => '∘',
        Dependence::Ignores => ' ',
    }
}

/// Which threads a mask holds. `terms` are those of its label, or only the last of them.
pub fn mask_in_words(kind: Kind, terms: &[String]) -> String {
    let mut clauses = Vec::new();
    for term in terms {
        clauses.push(match term.as_str() {
            "entry" | "all" | "wqm" | "mask" | "none" => continue,
            "inactive" => "that were inactive".into(),
            "live" => "not killed or demoted".into(),
            "same" => "that share this round's value".into(),
            "cmpx" => "that passed a compare".into(),
            "?" | "~?" => "of some narrowing".into(),
            _ => match (term.strip_prefix("loop"), term.strip_prefix('~')) {
                (Some(header), _) => format!("still in the loop at bb.{header}"),
                (None, Some(condition)) => format!("where {condition} was false"),
                (None, None) => format!("where {term} was true"),
            },
        });
    }
    match kind {
        Kind::Entry => "the threads that entered the function".into(),
        Kind::All => "every thread".into(),
        Kind::None => "no thread".into(),
        Kind::Constant(mask) => format!("a constant, {}", counted(mask.count_ones() as usize, "thread")),
        Kind::Unknown => "not known".into(),
        Kind::Wqm if clauses.is_empty() => "whole quads".into(),
        Kind::Partial | Kind::Other if clauses.is_empty() => "some other set of threads".into(),
        Kind::Partial | Kind::Wqm | Kind::Other => format!("threads {}", clauses.join(" and ")),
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
    pub rails: usize,
    pub whole_label: usize,
    /// Of a label that is cut down to its last narrowing.
    pub short_label: usize,
    has_other_mask_than_entry: bool,
    /// That of the first instruction.
    dependence: Option<char>,
    has_other_dependence: bool,
}

impl ExecExtent {
    pub fn of(stage: &Analysed) -> Self {
        let mut extent = Self::default();
        let Some(exec) = stage.exec() else { return extent };
        let function = &*stage.function;
        let mut previous_mark = None;
        for at in function.instr_indices() {
            let mark = exec.before(at);
            if exec.role(at).is_some() {
                extent.rails = extent.rails.max(instr_rails(function, exec, at).chars().count());
            }
            if !extent.has_other_dependence && function.op(at) != Op::Debug {
                extent.note_dependence(dependence_glyph(dependence(function, at)));
            }
            if previous_mark.replace(mark) == Some(mark) {
                continue;
            }
            let terms = exec.label_terms(stage, mark);
            let short_label = match &terms[..] {
                [] => 0,
                [only] => only.len(),
                [.., last] => "&".len() + last.len(),
            };
            extent.rails = extent.rails.max(exec.depth(mark) as usize);
            extent.whole_label = extent.whole_label.max(terms.join(AND).len());
            extent.short_label = extent.short_label.max(short_label);
            extent.has_other_mask_than_entry |= mark.kind != Kind::Entry;
        }
        extent
    }

    fn note_dependence(&mut self, glyph: char) {
        self.has_other_dependence |= *self.dependence.get_or_insert(glyph) != glyph;
    }

    pub fn max(mut self, other: Self) -> Self {
        self.rails = self.rails.max(other.rails);
        self.whole_label = self.whole_label.max(other.whole_label);
        self.short_label = self.short_label.max(other.short_label);
        self.has_other_mask_than_entry |= other.has_other_mask_than_entry;
        self.has_other_dependence |= other.has_other_dependence;
        if let Some(glyph) = other.dependence {
            self.note_dependence(glyph);
        }
        self
    }

    pub fn is_entry_throughout(&self) -> bool {
        self.whole_label > 0 && !self.has_other_mask_than_entry
    }

    pub fn dependence_varies(&self) -> bool {
        self.has_other_dependence
    }
}
