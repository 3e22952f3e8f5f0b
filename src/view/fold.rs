//! Shortens a line of MIR by what says nothing new. Half of all lines pass 80 columns otherwise.

use std::borrow::Cow;
use std::ops::Range;

use super::decoded::decoding_edits;
use crate::diff::words;
use crate::mir::{Instr, Line, RegFlags, Statement};
use crate::target::{Architecture, Op, Target};

/// No screen shows more of one line, and a huge constant must not stall a frame.
const MOST_SYMBOLS: usize = 20_000;
/// Nor is more of its text looked at.
const MOST_BYTES: usize = 32 << 10;
const TAB_WIDTH: usize = 4;

/// How much of a line of MIR is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brevity {
    Exact,
    /// Nothing, but registers are written as in assembly.
    ShortNames,
    Folded,
    /// Also the classes of results, and the `%subreg.` before an index.
    Brief,
}

/// A character on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub glyph: char,
    /// The byte of the exact text that it stands for. `None` for an indent, and for the sign of what is left out.
    pub offset: Option<usize>,
}

impl Symbol {
    pub const ELLIPSIS: Self = Self { glyph: '…', offset: None };
    pub const INDENT: Self = Self { glyph: ' ', offset: None };
}

/// Some text to show, and the part of the exact line that it stands for.
pub(super) struct Piece<'a> {
    source: Range<usize>,
    /// The byte that all of the text stands for. `None` if each stands for its own.
    offset: Option<usize>,
    text: Cow<'a, str>,
}

impl<'a> Piece<'a> {
    fn verbatim(text: &'a str, source: Range<usize>) -> Self {
        Self { text: text[source.clone()].into(), source, offset: None }
    }

    /// All of `s[4:5]` stands for the first letter of `$sgpr4_sgpr5`, and takes its colour.
    fn replacing(source: Range<usize>, text: impl Into<Cow<'a, str>>) -> Self {
        Self::standing_for(source.start + 1, source, text)
    }

    pub fn standing_for(offset: usize, source: Range<usize>, text: impl Into<Cow<'a, str>>) -> Self {
        Self { source, offset: Some(offset), text: text.into() }
    }

    pub fn omitting(source: Range<usize>) -> Self {
        Self::replacing(source, "")
    }
}

/// As much of a line as is ever shown.
pub fn shown_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}

/// Ranges of a line, which may be thousands, in a form that is quick to ask.
pub(super) struct RangeSet {
    /// For each byte of the part that is shown, up to the end of the last range.
    is_covered: Vec<bool>,
}

impl RangeSet {
    pub fn new(ranges: &[Range<usize>]) -> Self {
        let length = ranges.iter().map(|range| range.end).max().unwrap_or(0).min(MOST_BYTES);
        let mut is_covered = vec![false; length];
        for range in ranges {
            is_covered[range.start.min(length)..range.end.min(length)].fill(true);
        }
        Self { is_covered }
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        self.is_covered.iter().take(range.end).skip(range.start).any(|&is_covered| is_covered)
    }
}

/// The characters of a line. `target` is given for the lines of a machine block, and only those are shortened.
/// Nothing that `kept` touches is left out.
pub fn symbols(line: &Line, target: Option<Target>, brevity: Brevity, kept: &[Range<usize>]) -> Vec<Symbol> {
    let text = shown_part(line.text());
    let edits = match (target, brevity) {
        (None, _) | (_, Brevity::Exact) => Vec::new(),
        (Some(target), Brevity::ShortNames) => short_names(text, target.architecture),
        (Some(target), _) => folding_edits(line, target, brevity, kept),
    };
    let mut symbols = Vec::with_capacity(text.len().min(MOST_SYMBOLS));
    for piece in apply(text, edits) {
        for (within, glyph) in piece.text.char_indices() {
            if symbols.len() >= MOST_SYMBOLS {
                symbols.push(Symbol::ELLIPSIS);
                return symbols;
            }
            let offset = piece.offset.unwrap_or(piece.source.start + within);
            let offset = Some(offset.min(text.len() - 1));
            if glyph == '\t' {
                symbols.extend([Symbol { glyph: ' ', offset }; TAB_WIDTH]);
            } else {
                symbols.push(Symbol { glyph, offset });
            }
        }
    }
    if text.len() < line.text().len() {
        symbols.push(Symbol::ELLIPSIS);
    }
    symbols
}

fn folding_edits<'a>(line: &'a Line, target: Target, brevity: Brevity, kept: &[Range<usize>]) -> Vec<Piece<'a>> {
    let (text, architecture) = (shown_part(line.text()), target.architecture);
    let mut edits = match line.statement(architecture) {
        Statement::Instr(instr) if instr.op != Op::Unparsed => instr_edits(instr, line.text(), architecture, brevity),
        Statement::Successors(_) => branch_weights(text),
        Statement::LiveIns(_) => leading_zeros(text),
        _ => Vec::new(),
    };
    let kept = RangeSet::new(kept);
    edits.retain(|edit| edit.source.end <= text.len() && !kept.touches(&edit.source));
    // The comment only repeats the branch weights.
    if matches!(line.statement(architecture), Statement::Successors(_))
        && let Some(comment) = text.find(';')
    {
        edits.push(Piece::omitting(comment..text.len()));
    }
    if text.len() == line.text().len()
        && let Some(instr) = line.instr(architecture)
    {
        edits.extend(decoding_edits(instr, text, target, &kept));
    }
    edits.extend(short_names(text, architecture));
    edits
}

/// AMDGPU's registers are written as in assembly. MIR's names for a CPU's are short already.
fn short_names<'a>(text: &'a str, architecture: &Architecture) -> Vec<Piece<'a>> {
    let mut edits = Vec::new();
    if architecture.registers.has_uneven_lanes() {
        return edits;
    }
    for (range, word) in words(text) {
        if let Some(register) = word.strip_prefix('$').and_then(|name| architecture.registers.physical(name)) {
            edits.push(Piece::replacing(range, register.short_name()));
        }
    }
    edits
}

/// The folded line as plain text, for a list.
pub fn folded(line: &Line, target: Target) -> String {
    symbols(line, Some(target), Brevity::Folded, &[]).iter().map(|symbol| symbol.glyph).collect()
}

/// Of edits that overlap, the one that starts first holds, and of those the longest. One that only inserts overlaps none.
fn apply<'a>(text: &'a str, mut edits: Vec<Piece<'a>>) -> Vec<Piece<'a>> {
    edits.sort_by_key(|edit| (edit.source.start, !edit.source.is_empty(), std::cmp::Reverse(edit.source.end)));
    let mut pieces = Vec::new();
    let mut done = 0;
    for edit in edits {
        if edit.source.start >= done {
            pieces.push(Piece::verbatim(text, done..edit.source.start));
            done = edit.source.end;
            pieces.push(edit);
        }
    }
    pieces.push(Piece::verbatim(text, done..text.len()));
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

/// `successors: %bb.1(0x40000000)` becomes `successors: %bb.1`.
fn branch_weights(text: &str) -> Vec<Piece<'_>> {
    let mut edits = Vec::new();
    for (start, _) in text.match_indices("(0x") {
        if let Some(close) = text[start..].find(')') {
            edits.push(Piece::omitting(start..start + close + 1));
        }
    }
    edits
}

/// The lane mask `:0x000000000000000F` becomes `:0xF`.
fn leading_zeros(text: &str) -> Vec<Piece<'_>> {
    let mut edits = Vec::new();
    for (start, prefix) in text.match_indices(":0x") {
        let digits = start + prefix.len();
        let zeros = text[digits..].bytes().take_while(|&digit| digit == b'0').count();
        edits.push(Piece::omitting(digits..digits + zeros));
    }
    edits
}

fn instr_edits<'a>(instr: &Instr, text: &'a str, architecture: &Architecture, brevity: Brevity) -> Vec<Piece<'a>> {
    const INDEX_PREFIX: &str = "%subreg.";
    let mut edits = Vec::new();
    let mut operands_end = instr.opcode_span.range().end;
    let shown = shown_part(text);
    let operands =
        &instr.operands[..instr.operands.partition_point(|operand| operand.span.range().start < shown.len())];
    for operand in operands {
        let end = operand.span.range().end;
        let is_routine = operand.reg().is_some_and(|register| {
            let is_dead = register.has(RegFlags::DEAD);
            register.implicit_name(text).is_some_and(|name| architecture.registers.is_routine(name, is_dead))
        });
        if is_routine || operand.is_debug_note() {
            // The comma before it goes too.
            edits.push(Piece::omitting(operands_end..end));
        } else if let Some(register) = operand.reg()
            && (!register.is_def() || brevity == Brevity::Brief)
        {
            // The def of `%1:vreg_64` has told its class already.
            edits.push(Piece::omitting(register.name.range().end..end));
        } else if brevity == Brevity::Brief && operand.span.of(text).starts_with(INDEX_PREFIX) {
            let start = operand.span.range().start;
            edits.push(Piece::omitting(start..start + INDEX_PREFIX.len()));
        }
        operands_end = operands_end.max(end);
    }
    for (range, word) in words(shown) {
        if matches!(word, "renamable" | "nofpexcept") {
            let with_space = (range.end + 1).min(text.len());
            edits.push(Piece::omitting(range.start..with_space));
        }
    }
    let before_bundle_brace = text.trim_end_matches(['{', ' ']).len();
    edits.push(Piece::replacing(operands_end..before_bundle_brace.max(operands_end), memory_summary(instr)));
    for operand in operands {
        if operand.span.of(text).starts_with("<regmask") {
            edits.push(Piece::replacing(operand.span.range(), "<regmask>"));
        }
    }
    edits
}

/// Once frame indices are gone, only `:: (store (s32) into %stack.0 + 4)` tells the slot. It becomes `:: %stack.0+4`.
fn memory_summary(instr: &Instr) -> String {
    const LANE_BYTES: u32 = 4;
    if instr.slot_operands().next().is_some() {
        return String::new();
    }
    match instr.memory_slot() {
        None => String::new(),
        Some((slot, 0)) => format!(" :: {slot}"),
        Some((slot, lane)) => format!(" :: {slot}+{}", LANE_BYTES * u32::from(lane)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::changed_words;
    use crate::mir::Interner;

    fn shortened(text: &str, brevity: Brevity, kept: &[Range<usize>]) -> String {
        let line = Interner::default().line(text);
        symbols(&line, Some(crate::mir::testing::gfx900()), brevity, kept).iter().map(|symbol| symbol.glyph).collect()
    }

    fn folded(text: &str, kept: &[Range<usize>]) -> String {
        shortened(text, Brevity::Folded, kept)
    }

    #[test]
    fn a_brief_line_has_no_classes() {
        let text = "%2:vreg_64 = REG_SEQUENCE %0:vgpr_32, %subreg.sub0";
        assert_eq!(shortened(text, Brevity::Brief, &[]), "%2 = REG_SEQUENCE %0, sub0");
    }

    #[test]
    fn routine_parts_go() {
        let text = "renamable $sgpr4_sgpr5 = OP %1.sub0:vreg_64, killed $vcc, implicit-def dead $scc, implicit $exec :: (load (s32))";
        assert_eq!(folded(text, &[]), "s[4:5] = OP %1.sub0, killed vcc");
        assert_eq!(
            folded("successors: %bb.1(0x40000000), %bb.2(0x40000000); %bb.1(50.00%)", &[]),
            "successors: %bb.1, %bb.2"
        );
    }

    #[test]
    fn a_changed_part_stays() {
        let (old, new) = ("OP %1:sreg_32, implicit $exec", "OP %1:vgpr_32, implicit $exec, implicit-def dead $scc");
        let kept: Vec<_> = changed_words(old, new)[1].iter().map(|mark| mark.range.clone()).collect();
        assert_eq!(folded(new, &kept), "OP %1:vgpr_32, implicit-def dead scc");
    }
}
