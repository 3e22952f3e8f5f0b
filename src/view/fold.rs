//! Shortens a line of MIR by what says nothing new. Half of all lines pass 80 columns otherwise.

use std::borrow::Cow;
use std::ops::Range;

use crate::diff::{Mark, words};
use crate::mir::{Flags, Instr, Line, OperandKind, Syntax};
use crate::target::{Reg, RegRange};

/// Some text to show, and the part of the exact line that it stands for.
pub struct Piece<'a> {
    pub source: Range<usize>,
    pub text: Cow<'a, str>,
}

type Edit = (Range<usize>, String);

/// Nothing that a mark touches is left out.
pub fn fold<'a>(line: &'a Line, amdgpu: bool, marks: &[Mark]) -> Vec<Piece<'a>> {
    let text = line.text();
    let mut edits: Vec<Edit> = Vec::new();
    match line.syntax() {
        Syntax::Instr(instr) if !instr.opcode.name.is_empty() => fold_instr(instr, text, &mut edits),
        Syntax::Successors(_) => {
            edits.extend(
                text.match_indices("(0x")
                    .filter_map(|(at, _)| Some((at..at + text[at..].find(')')? + 1, String::new()))),
            );
        }
        Syntax::LiveIns(_) => {
            let zeros = |at: usize| at..at + text[at..].bytes().take_while(|&digit| digit == b'0').count();
            edits.extend(text.match_indices(":0x").map(|(at, _)| (zeros(at + ":0x".len()), String::new())));
        }
        _ => {}
    }
    let is_marked =
        |range: &Range<usize>| marks.iter().any(|mark| mark.range.start < range.end && range.start < mark.range.end);
    edits.retain(|(range, _)| !is_marked(range));
    // The comment only repeats the branch weights.
    edits.extend(
        text.find(';')
            .filter(|_| matches!(line.syntax(), Syntax::Successors(_)))
            .map(|at| (at..text.len(), String::new())),
    );
    let short =
        |(range, word): (Range<usize>, &str)| Some((range, RegRange::amdgpu(word.strip_prefix('$')?)?.short_name()));
    edits.extend(words(text).filter(|_| amdgpu).filter_map(short));
    edits.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
    let (mut pieces, mut at) = (Vec::new(), 0);
    for (range, replacement) in edits.into_iter().chain([(text.len()..text.len(), String::new())]) {
        if range.start >= at {
            pieces.push(Piece { source: at..range.start, text: text[at..range.start].into() });
            at = range.end;
            pieces.push(Piece { source: range, text: replacement.into() });
        }
    }
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

/// The folded line as plain text, for a list.
pub fn folded(line: &Line, amdgpu: bool) -> String {
    fold(line, amdgpu, &[]).iter().map(|piece| &*piece.text).collect()
}

fn fold_instr(instr: &Instr, text: &str, edits: &mut Vec<Edit>) {
    let mut drop = |range: Range<usize>| edits.push((range, String::new()));
    let mut end = instr.opcode_span.end as usize;
    for operand in &instr.operands {
        let range = operand.span.range();
        let is_routine = operand.reg().is_some_and(|reg| {
            let state = reg.reg.is_exec() || matches!(reg.name.of(text), "$mode" | "$flat_scr");
            reg.is_implicit() && (state || reg.reg == Reg::SCC && reg.flags.has(Flags::DEAD))
        });
        if is_routine || operand.is_annotation(text) {
            drop(end..range.end);
        } else if let Some(reg) = operand.reg().filter(|reg| !reg.is_def()) {
            drop(reg.name.end as usize..range.end);
        }
        end = end.max(range.end);
    }
    words(text)
        .filter(|word| matches!(word.1, "renamable" | "nofpexcept"))
        .for_each(|(range, _)| drop(range.start..(range.end + 1).min(text.len())));
    let tail = end..text.trim_end_matches(['{', ' ']).len().max(end);
    let names_slot = instr.operands.iter().any(|operand| matches!(operand.kind, OperandKind::Slot(_)));
    edits.push((
        tail,
        instr
            .memory_slot
            .filter(|_| !names_slot)
            .map(|(slot, lane)| format!(" :: {slot}+{}", 4 * u32::from(lane)).trim_end_matches("+0").into())
            .unwrap_or_default(),
    ));
    let masks = instr.operands.iter().filter(|operand| operand.span.of(text).starts_with("<regmask"));
    edits.extend(masks.map(|operand| (operand.span.range(), "<regmask>".into())));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::changed_words;
    use crate::mir::Interner;

    fn folded(text: &str, marks: &[Mark]) -> String {
        fold(&Interner::default().line(text), true, marks).iter().map(|piece| &*piece.text).collect()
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
        assert_eq!(folded(new, &changed_words(old, new)[1]), "OP %1:vgpr_32, implicit-def dead scc");
    }
}
