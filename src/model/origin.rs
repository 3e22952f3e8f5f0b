//! The way back from llc's stages to the lines and register numbers of the user's file. llc renumbers on loading.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Model, Place};
use crate::diff::{Diff, Numbering, words};
use crate::mir::SourceFunction;
use crate::target::Reg;
use crate::trace::{Form, Pass, Stage, Timeline};

pub struct Origin {
    source: Arc<SourceFunction>,
    /// From the file to the first stage.
    diff: Arc<Diff>,
    /// llc's name, and the file's, where they differ.
    renamed: FxHashMap<Reg, Reg>,
}

impl Origin {
    /// The line of the file for a line of the first stage.
    pub fn line(&self, input_line: usize) -> Option<usize> {
        Some(self.source.line_numbers[self.diff.old_of(input_line)?])
    }

    /// The reverse of [`Self::line`].
    pub fn input_line(&self, file_line: usize) -> Option<usize> {
        self.diff.new_of(self.source.line_numbers.binary_search(&file_line).ok()?)
    }

    /// The file's name for a register of the first stage, if it has another.
    pub fn name_in_file(&self, reg: Reg) -> Option<Reg> {
        self.renamed.get(&reg).copied()
    }

    /// Adds the file's names for the registers that a message mentions.
    pub fn explain(&self, message: &str) -> String {
        let names =
            words(message).filter_map(|(_, word)| word.strip_prefix('%')?.split('.').next()).map(Reg::virtual_named);
        let mut notes: Vec<String> = Vec::new();
        for note in names.filter_map(|reg| Some(format!("{reg} is {}", self.name_in_file(reg)?))) {
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        if notes.is_empty() { message.into() } else { format!("{message} (in the file, {})", notes.join(" and ")) }
    }
}

impl Model {
    /// `None` unless the function comes from a `.mir` file.
    pub fn origin(&self, timeline: &Timeline) -> Option<Origin> {
        let (source, input) = (timeline.source.clone()?, timeline.stages.first()?);
        let written = Stage::new(Pass::input(), Form::Mir, source.body.clone(), input.hint);
        let (diff, function) = (self.diff(&written, input, Numbering::Separate), self.function(input)?);
        let mut renamed = FxHashMap::default();
        for at in function.instr_indices() {
            let Some(own) = diff.old_of(function.line_of(at)).and_then(|line| source.body.lines[line].instr()) else {
                continue;
            };
            let both = function.instr(at).regs().zip(own.regs()).map(|(read, own)| (read.reg, own.reg));
            renamed.extend(both.filter(|(read, own)| read.is_virtual() && own.is_virtual() && read != own));
        }
        Some(Origin { source, diff, renamed })
    }

    /// The line of the user's file that an instruction comes from, if it does.
    pub fn file_line(&self, timeline: &Timeline, place: Place) -> Option<usize> {
        let birth = self.birth(timeline, place);
        self.origin(timeline).filter(|_| birth.stage == 0)?.line(birth.line)
    }
}
