//! Stages as text: the exec gutter, the code, and then the lanes as a comment.

use std::io::{self, Write};

use index_vec::IndexVec;

use crate::analysis::Analysed;
use crate::mir::{Function, InstrIdx, LineIdx};
use crate::model::Model;
use crate::report::Output;
use crate::report::output::{CYAN, DIM};
use crate::target::RegPart;
use crate::trace::{StageIdx, Timeline};
use crate::view::{ExecGutter, glyphs};

const WIDEST_LABEL: usize = 28;

pub fn write(out: &mut Output<impl Write>, model: &Model, timeline: &Timeline, stages: &[StageIdx]) -> io::Result<()> {
    for &position in stages {
        let stage = &timeline.stages[position];
        out.heading(timeline, position, out.paint(DIM, &stage.pass.title))?;
        if let Some(analysed) = model.analysed(stage) {
            write_mir(out, &analysed)?;
        } else {
            for line in &stage.body.lines {
                out.line(line.text())?;
            }
        }
        out.line("")?;
    }
    Ok(())
}

fn write_mir(out: &mut Output<impl Write>, analysed: &Analysed) -> io::Result<()> {
    let function = &*analysed.function;
    let gutters = gutters(analysed);
    for (index, line) in function.body.lines.iter_enumerated() {
        let gutter = match &gutters {
            Some(gutters) => out.paint(CYAN, &gutters[index]),
            None => String::new(),
        };
        let is_inside_block = function.block_on_line(index).is_some() && !line.text().starts_with("bb.");
        let indent = if is_inside_block { "  " } else { "" };
        let lanes = match function.instr_on_line(index) {
            Some(instr) => lane_marks(analysed, instr),
            None => String::new(),
        };
        out.line(format!("{gutter}{indent}{}{}", line.text(), out.paint(DIM, lanes)))?;
    }
    Ok(())
}

/// The exec gutter of each line, all of one width. `None` if no line has one.
fn gutters(analysed: &Analysed) -> Option<IndexVec<LineIdx, String>> {
    let lines = analysed.function.body.lines.indices();
    let gutters: Vec<Option<ExecGutter>> = lines.map(|line| ExecGutter::of(analysed, line)).collect();
    let rails_width = gutters.iter().flatten().map(|gutter| gutter.rails.chars().count()).max()?;
    let label_width = gutters.iter().flatten().map(|gutter| gutter.label(WIDEST_LABEL).len()).max()?;
    let columns =
        |rails: &str, label: &str, dependence: char| format!("{rails:rails_width$} {label:label_width$} {dependence} ");
    let padded = gutters.iter().map(|gutter| match gutter {
        Some(gutter) => columns(&gutter.rails, &gutter.label(WIDEST_LABEL), gutter.dependence),
        None => columns("", "", ' '),
    });
    Some(padded.collect())
}

/// The lane strip of each register that the instruction names.
fn lane_marks(analysed: &Analysed, instr: InstrIdx) -> String {
    let parts = parts_with_strips(&analysed.function, instr);
    if parts.is_empty() {
        return String::new();
    }
    let mut marks = String::from("   ;");
    for part in parts {
        let cells: String = analysed.cells(instr, part).into_iter().map(glyphs::cell).collect();
        marks += &format!(" {}[{cells}]", part.short_name());
    }
    marks
}

/// Exec has the gutter, and needs no strip.
fn parts_with_strips(function: &Function, instr: InstrIdx) -> Vec<RegPart> {
    let mut parts = Vec::new();
    for operand in function.instr(instr).regs() {
        if !operand.reg.is_exec()
            && let Some(part) = function.strip_part(operand)
            && !parts.contains(&part)
        {
            parts.push(part);
        }
    }
    parts
}
