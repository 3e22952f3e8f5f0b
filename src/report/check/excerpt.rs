//! The code around a fault, with the exec mask beside each instruction.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::analysis::Analysed;
use crate::check::Fault;
use crate::mir::{Function, LineIdx, indices};
use crate::report::Output;
use crate::report::output::{CYAN, DIM, severity_style};
use crate::view::ExecGutter;

const WIDEST_LABEL: usize = 32;

pub fn write(out: &mut Output<impl Write>, analysed: &Analysed, fault: &Fault) -> io::Result<()> {
    let function = &*analysed.function;
    let is_instr = |line: LineIdx| function.instr_on_line(line).is_some();
    let style = severity_style(fault.severity);
    let lines = lines_to_show(function, fault);
    let width = lines.iter().map(|&line| exec_label(analysed, line).len()).max().unwrap_or(0);
    // What stands before a remark, in place of the marker and the label.
    let margin = format!("    {:width$} │   ", "");

    let mut previous_line = None;
    for line in lines {
        let skips_instrs = previous_line.is_some_and(|previous| indices(previous + 1..line).any(is_instr));
        if skips_instrs && is_instr(line) {
            out.painted_line(DIM, format!("{margin}…"))?;
        }
        previous_line = Some(line);

        let is_faulty = fault.line == Some(line);
        let marker = if is_faulty { out.paint(style, ">") } else { " ".into() };
        let label = out.paint(CYAN, format!("{:width$}", exec_label(analysed, line)));
        let indent = if is_instr(line) { "  " } else { "" };
        out.line(format!("  {marker} {label} │ {indent}{}", function.body.lines[line].text()))?;

        if is_faulty && let Some(operand) = &fault.operand {
            let carets = out.paint(style, "^".repeat(operand.len()));
            out.line(format!("{margin}{}{carets}", " ".repeat(operand.start)))?;
        }
        for related in &fault.related {
            if related.line == line {
                out.line(format!("{margin}{}", out.paint(DIM, format!("^ {}", related.part))))?;
            }
        }
    }
    Ok(())
}

/// Each line that the fault names, the instructions next to it, and the header of its block.
fn lines_to_show(function: &Function, fault: &Fault) -> BTreeSet<LineIdx> {
    let mut lines = BTreeSet::new();
    for line in fault.lines() {
        lines.insert(line);
        let Some(block) = function.block_on_line(line) else { continue };
        lines.insert(function.header_line(block));
        for neighbour in [line.previous().unwrap_or(line), line + 1] {
            if function.instr_on_line(neighbour).is_some() && function.block_on_line(neighbour) == Some(block) {
                lines.insert(neighbour);
            }
        }
    }
    lines
}

fn exec_label(analysed: &Analysed, line: LineIdx) -> String {
    match ExecGutter::of(analysed, line) {
        Some(gutter) => gutter.label(WIDEST_LABEL),
        None => String::new(),
    }
}
