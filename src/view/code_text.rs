//! Makes one line of code fit its pane, without losing what the pass did to it.
//!
//! Operands that did not change give way to `…`, from the right and only as many as must. What is still too long is
//! wrapped:
//!
//! ```text
//! %30 = GLOBAL_LOAD_DWORDX2 %43, -2048, 0, 0
//! %30 = GLOBAL_LOAD_DWORDX2 %43, -2048, …
//! %30 = GLOBAL_LOAD_DWORDX2 %43,
//!    -2048, 0, 0
//! ```

use std::ops::Range;

use super::fold::{RangeSet, shown_part};
use super::wrap::cut_off;
use super::{Brevity, Symbol, symbols, symbols_width, wrapped};
use crate::diff::Mark;
use crate::mir::{Instr, Line};
use crate::target::{Architecture, Op, Target};

/// How much of a line the reader must see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Importance {
    /// It did not change, and gets one row.
    Context,
    /// Its results, its opcode, and the operands that are marked.
    Marks,
    /// It was added, removed or moved.
    Whole,
}

pub struct CodeText<'a> {
    pub line: &'a Line,
    /// Given for the lines of a machine block.
    pub target: Option<Target>,
    pub indent: usize,
    pub importance: Importance,
    /// The parts of the exact text that are never left out.
    pub kept: Vec<Range<usize>>,
}

impl CodeText<'_> {
    /// On one row, with all its operands.
    pub fn whole(&self, brevity: Brevity) -> Vec<Symbol> {
        let mut whole = vec![Symbol::INDENT; self.indent];
        whole.extend(symbols(self.line, self.target, brevity, &self.kept));
        whole
    }

    /// The width of the whole line, and its width without all that may give way.
    pub fn widths(&self, brevity: Brevity) -> [usize; 2] {
        let whole = self.whole(brevity);
        let operands = self.operands(&whole, brevity);
        [symbols_width(&whole), symbols_width(&without(&whole, &operands, usize::MAX))]
    }

    /// As few rows as its importance allows, and on those as much as fits. Past `most_rows` it is cut off.
    pub fn rows(&self, brevity: Brevity, width: usize, most_rows: usize) -> Vec<Vec<Symbol>> {
        let whole = self.whole(brevity);
        if symbols_width(&whole) <= width {
            return vec![whole];
        }
        let operands = self.operands(&whole, brevity);
        let rows_without = |count: usize| wrapped(&without(&whole, &operands, count), width);
        let spare_count = operands.iter().filter(|operand| operand.may_give_way).count();
        let fewest_rows = rows_without(spare_count).len();
        let most_rows = if self.importance == Importance::Context { 1 } else { most_rows.max(1) };
        if fewest_rows > 1 && most_rows == 1 {
            let mut row = without(&whole, &operands, spare_count);
            cut_off(&mut row, width);
            return vec![row];
        }
        let counts: Vec<usize> = (0..spare_count).collect();
        let mut rows = rows_without(counts.partition_point(|&count| rows_without(count).len() > fewest_rows));
        if rows.len() > most_rows {
            rows.truncate(most_rows);
            cut_off(&mut rows[most_rows - 1], width);
        }
        rows
    }

    fn operands(&self, whole: &[Symbol], brevity: Brevity) -> Vec<ShownOperand> {
        let mut operands: Vec<ShownOperand> = Vec::new();
        if self.importance == Importance::Whole || brevity == Brevity::Exact {
            return operands;
        }
        let ranges = match self.target.and_then(|target| self.line.instr(target.architecture)) {
            Some(instr) if instr.op != Op::Unparsed => source_ranges(instr),
            _ => ranges_between_commas(shown_part(self.line.text())),
        };
        // The symbols are in the order of the text, but for the sign at the end of a huge line.
        let position_of = |offset: usize| {
            let code = &whole[self.indent..];
            self.indent + code.partition_point(|symbol| symbol.offset.is_some_and(|own| own < offset))
        };
        let kept = RangeSet::new(&self.kept);
        let shown_length = shown_part(self.line.text()).len();
        for range in ranges.into_iter().take_while(|range| range.start < shown_length) {
            let is_kept = kept.touches(&range);
            let mut symbols = position_of(range.start)..position_of(range.end);
            // What stands for the memory operands brings its own space.
            while !symbols.is_empty() && whole[symbols.start].glyph == ' ' {
                symbols.start += 1;
            }
            match operands.last_mut() {
                _ if symbols.is_empty() => {}
                // The `-` of `-%5` was an operand of its own.
                Some(modifier) if modifier.symbols.end == symbols.start => {
                    modifier.symbols.end = symbols.end;
                    modifier.may_give_way &= !is_kept;
                }
                _ => operands.push(ShownOperand { symbols, may_give_way: !is_kept }),
            }
        }
        operands
    }
}

struct ShownOperand {
    /// Positions in the whole line's symbols.
    symbols: Range<usize>,
    may_give_way: bool,
}

/// The operands to the right of the opcode.
fn source_ranges(instr: &Instr) -> Vec<Range<usize>> {
    let opcode_end = instr.opcode_span.range().end;
    let mut ranges: Vec<Range<usize>> = instr.operands.iter().map(|operand| operand.span.range()).collect();
    ranges.retain(|range| range.start >= opcode_end);
    let operands_end = ranges.last().map_or(opcode_end, |last| last.end);
    if !instr.memory_span.range().is_empty() {
        ranges.push(operands_end..instr.memory_span.range().end);
    }
    ranges
}

/// For a line that is not parsed. What comes before its first comma says what it is, and stays.
fn ranges_between_commas(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (comma, separator) in text.match_indices(", ") {
        if let Some(last) = ranges.last_mut() {
            last.end = comma;
        }
        ranges.push(comma + separator.len()..text.len());
    }
    ranges
}

/// Leaves out the last `count` of the operands that may give way. Neighbours share one `…`.
fn without(whole: &[Symbol], operands: &[ShownOperand], mut count: usize) -> Vec<Symbol> {
    // From right to left.
    let mut gaps: Vec<Range<usize>> = Vec::new();
    let mut adjoins_gap = false;
    for operand in operands.iter().rev() {
        if !operand.may_give_way || count == 0 {
            adjoins_gap = false;
            continue;
        }
        match gaps.last_mut() {
            Some(gap) if adjoins_gap => gap.start = operand.symbols.start,
            _ => gaps.push(operand.symbols.clone()),
        }
        adjoins_gap = true;
        count -= 1;
    }
    let mut shorter = Vec::with_capacity(whole.len());
    let mut done = 0;
    // A lone `0` is no wider than the sign for it.
    for gap in gaps.into_iter().rev().filter(|gap| gap.len() > 1) {
        shorter.extend_from_slice(&whole[done..gap.start]);
        shorter.push(Symbol::ELLIPSIS);
        done = gap.end;
    }
    shorter.extend_from_slice(&whole[done..]);
    shorter
}

/// Of the changed words of an old line and a new one, those that must be shown.
///
/// The allocator drops the class of each register that it replaces, and marks the new one `renamable`. That says
/// nothing beside the new name, and would unfold every line. Neither does a new class on a use, if the line has another
/// change to show, since the def tells it.
pub fn marks_to_keep(
    lines: [&Line; 2],
    architecture: Option<&'static Architecture>,
    marks: &[Vec<Mark>; 2],
) -> [Vec<Range<usize>>; 2] {
    let mut telling = [Vec::new(), Vec::new()];
    for ((line, marks), telling) in lines.into_iter().zip(marks).zip(&mut telling) {
        let instr = architecture.and_then(|architecture| line.instr(architecture));
        for mark in marks {
            if !instr.is_some_and(|instr| is_incidental(instr, line.text(), mark, marks)) {
                telling.push(mark.range.clone());
            }
        }
    }
    if telling.iter().all(Vec::is_empty) {
        return marks.each_ref().map(|marks| marks.iter().map(|mark| mark.range.clone()).collect());
    }
    telling
}

/// Operands and marks are in the order of the text, and a line may have thousands of each.
fn is_incidental(instr: &Instr, text: &str, mark: &Mark, all_marks: &[Mark]) -> bool {
    if &text[mark.range.clone()] == "renamable" {
        return true;
    }
    let operand =
        instr.operands.get(instr.operands.partition_point(|operand| operand.span.range().end <= mark.range.start));
    let operand = operand.filter(|operand| operand.span.range().contains(&mark.range.start));
    let Some(register) = operand.and_then(|operand| operand.reg()) else { return false };
    let name = register.name.range();
    let is_class = mark.range.start >= name.end && !text[name.end..mark.range.end].contains("tied-def");
    let is_replaced = all_marks.binary_search_by_key(&name.start, |other| other.range.start).is_ok();
    is_class && (is_replaced || !register.is_def())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::changed_words;
    use crate::mir::Interner;
    use crate::mir::testing::{amdgpu, gfx900};

    /// The rows of the new line.
    fn rows(old: &str, new: &str, importance: Importance, width: usize) -> Vec<String> {
        let [old_line, line] = [old, new].map(|text| Interner::default().line(text));
        let [_, kept] = marks_to_keep([&old_line, &line], Some(amdgpu()), &changed_words(old, new));
        let text = CodeText { line: &line, target: Some(gfx900()), indent: 0, importance, kept };
        let rows = text.rows(Brevity::Folded, width, 9);
        rows.iter().map(|row| row.iter().map(|symbol| symbol.glyph).collect()).collect()
    }

    #[test]
    fn unchanged_operands_give_way_from_the_right_and_then_it_wraps() {
        let at =
            |width| rows("%1 = OP %20, %30, 0, 10, 20", "%1 = OP %20, %30, -2048, 10, 20", Importance::Marks, width);
        assert_eq!(at(31), ["%1 = OP %20, %30, -2048, 10, 20"]);
        assert_eq!(at(30), ["%1 = OP %20, %30, -2048, 10, …"]);
        assert_eq!(at(20), ["%1 = OP …, -2048, …"]);
        assert_eq!(at(18), ["%1 = OP %20, %30,", "   -2048, 10, 20"]);
    }

    #[test]
    fn an_added_line_wraps_and_context_does_not() {
        let line = "%1 = LONG_NAME %20, killed %30";
        assert_eq!(rows(line, line, Importance::Whole, 27), ["%1 = LONG_NAME %20,", "   killed %30"]);
        assert_eq!(rows(line, line, Importance::Context, 27), ["%1 = LONG_NAME %20, …"]);
        assert_eq!(rows(line, line, Importance::Context, 10), ["%1 = LONG…"]);
    }

    #[test]
    fn rewriting_registers_unfolds_nothing_but_a_lone_change_shows() {
        let virtual_form = "%1:vgpr_32 = OP %0:vgpr_32, implicit $exec";
        let assigned = "renamable $vgpr1 = OP killed renamable $vgpr0, implicit $exec";
        assert_eq!(rows(virtual_form, assigned, Importance::Marks, 80), ["v1 = OP killed v0"]);
        assert_eq!(rows(assigned, virtual_form, Importance::Marks, 80), ["%1:vgpr_32 = OP %0"]);
        assert_eq!(rows("OP $vgpr0", "OP renamable $vgpr0", Importance::Marks, 80), ["OP renamable v0"]);
        assert_eq!(rows("OP %0:sreg_32", "OP %0:vgpr_32", Importance::Marks, 80), ["OP %0:vgpr_32"]);
    }
}
