//! The way back from llc's stages to the lines and register numbers of the user's file. llc renumbers on loading.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Model, Place};
use crate::diff::{Diff, Numbering, words};
use crate::mir::{Function, LineIdx, SourceFunction};
use crate::target::Reg;
use crate::trace::{Form, Pass, Stage, StageIdx, Timeline};

pub struct Origin {
    source: Arc<SourceFunction>,
    /// The function stands in the user's file, and not in one that a program made.
    is_in_users_file: bool,
    /// From the file to the first stage.
    diff: Arc<Diff>,
    /// llc's name, and the file's, where they differ.
    names_in_file: FxHashMap<Reg, Reg>,
}

impl Origin {
    /// The line of the file for a line of the first stage.
    pub fn line(&self, input_line: LineIdx) -> Option<usize> {
        if !self.is_in_users_file {
            return None;
        }
        let source_line = self.diff.old_of(input_line)?;
        Some(self.source.line_numbers[source_line])
    }

    /// The reverse of [`Self::line`].
    pub fn input_line(&self, file_line: usize) -> Option<LineIdx> {
        let source_line = self.source.line_numbers.binary_search(&file_line).ok()?;
        self.diff.new_of(source_line)
    }

    /// The file's name for a register of the first stage, if it has another.
    pub fn name_in_file(&self, reg: Reg) -> Option<Reg> {
        self.names_in_file.get(&reg).copied()
    }

    /// For a name such as `%2`, if llc and the file mean different registers by it.
    pub fn both_meanings(&self, word: &str) -> Option<String> {
        let reg = virtual_register(word.trim())?;
        let mut clauses = Vec::new();
        if let Some(in_file) = self.name_in_file(reg) {
            clauses.push(format!("llc's {reg} is the file's {in_file}"));
        }
        let renamed = self.names_in_file.iter().filter(|(_, in_file)| **in_file == reg);
        if let Some(in_llc) = renamed.map(|(&in_llc, _)| in_llc).min() {
            clauses.push(format!("the file's {reg} is llc's {in_llc}"));
        }
        if clauses.is_empty() { None } else { Some(format!("{}; these are llc's numbers", clauses.join(", and "))) }
    }

    /// Adds the file's names for the registers that a message mentions.
    pub fn explain(&self, message: &str) -> String {
        let mut notes: Vec<String> = Vec::new();
        for (_, word) in words(message) {
            let Some(reg) = virtual_register(word) else { continue };
            let Some(name_in_file) = self.name_in_file(reg) else { continue };
            let note = format!("{reg} is {name_in_file}");
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        if notes.is_empty() {
            return message.to_owned();
        }
        format!("{message} (in the file, {})", notes.join(" and "))
    }
}

/// The register of `%5` or `%5.sub1`.
fn virtual_register(word: &str) -> Option<Reg> {
    let name = word.strip_prefix('%')?.split('.').next()?;
    Some(Reg::virtual_named(name))
}

impl Model {
    /// `None` unless the function comes from a `.mir` file.
    pub fn origin(&self, timeline: &Timeline) -> Option<Origin> {
        let source = timeline.source.clone()?;
        let input = timeline.stages.first()?;
        let function = self.function(input)?;
        let as_written = Stage::new(Pass::input(), Form::Mir, source.body.clone(), input.hint);
        let diff = self.diff(&as_written, input, Numbering::Separate);
        let names_in_file = names_in_file(&source, &function, &diff);
        Some(Origin { source, is_in_users_file: timeline.defined_at.is_some(), diff, names_in_file })
    }

    /// The line of the user's file that an instruction comes from, if it does.
    pub fn file_line(&self, timeline: &Timeline, place: Place) -> Option<usize> {
        let birth = self.birth(timeline, place);
        if birth.stage != StageIdx::FIRST {
            return None;
        }
        self.origin(timeline)?.line(birth.line)
    }
}

fn names_in_file(source: &SourceFunction, input: &Function, diff: &Diff) -> FxHashMap<Reg, Reg> {
    let mut names = FxHashMap::default();
    for instr in input.instr_indices() {
        let Some(source_line) = diff.old_of(input.line_of(instr)) else { continue };
        let Some(source_instr) = source.body.lines[source_line].instr(input.target.architecture) else { continue };
        for (read, written) in input.instr(instr).regs().zip(source_instr.regs()) {
            if read.reg.is_virtual() && written.reg.is_virtual() && read.reg != written.reg {
                names.insert(read.reg, written.reg);
            }
        }
    }
    names
}
